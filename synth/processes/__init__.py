"""Runs functions in child processes, so that a crash, a hang or a leak cannot harm the caller."""
