"""Kept until benchmarks/occlusion.py has moved to `clip.FittedTrial`."""
