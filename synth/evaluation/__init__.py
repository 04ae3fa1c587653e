"""Scores an estimator's predictions on a dataset."""
