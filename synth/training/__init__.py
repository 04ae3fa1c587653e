"""Trains pose networks and runs them."""
