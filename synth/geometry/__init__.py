"""Vector algebra and the camera model."""
