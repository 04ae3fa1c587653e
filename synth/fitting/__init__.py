"""Trial to Motion: a body shape, a pose for each frame and a quality report."""
