"""Moved."""

from synth.training.tracker import Tracker
from synth.vision.detector import detect_people, load_detector

__all__ = ["Tracker", "detect_people", "load_detector"]
