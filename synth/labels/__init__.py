"""Shot to keypoints, occlusion and masks, from the geometry that is rendered."""
