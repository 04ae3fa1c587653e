"""Reads the calibration files that labs have into OpenCV's camera model."""
