"""Scoring predictions, agreement statistics, and the training comparison."""
