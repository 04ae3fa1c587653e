"""Follows people from frame to frame by their keypoints."""

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.training.inference import locate_in
from synth.training.network import KEYPOINT_THRESHOLD, PoseNetwork
from synth.vision.detector import detect_people

DETECT_EVERY, SEARCH_EVERY = 30, 5
"""Frames between detections, while someone is followed and while nobody is."""


class Tracker:
    """Runs a network on a video's frames, in order. Between detections, each box moves with its keypoints."""

    def __init__(self, network: PoseNetwork) -> None:
        self.network, self.since_detection = network, DETECT_EVERY
        self.boxes = self.margins = np.zeros((0, 4))

    def __call__(self, frame: Array) -> tuple[Array, Array]:
        """The boxes in this frame, and `locate_in`'s result for them."""
        if detecting := self.since_detection >= (DETECT_EVERY if len(self.boxes) else SEARCH_EVERY):
            self.boxes, self.since_detection = detect_people(frame), 0
        self.since_detection += 1
        boxes, located = self.boxes, locate_in(self.network, frame, self.boxes)
        own = located[:, : len(self.network.layout.points.names)]
        low, high = own[..., :2].min(1), own[..., :2].max(1)
        if detecting:
            self.margins = np.c_[low - boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - high].clip(min=0)
        low, high = low - self.margins[:, :2], high + self.margins[:, 2:]
        followed = np.flatnonzero((own[..., 2] > KEYPOINT_THRESHOLD).mean(1) >= 0.25)
        moved, scores = np.c_[low, high - low][followed], own[followed, :, 2].mean(1)
        apart = list(cv2.dnn.NMSBoxes(moved.tolist(), scores.tolist(), 0, 0.8))  # two boxes may settle on one person
        if len(apart) < len(boxes) and not detecting:
            self.since_detection = max(self.since_detection, DETECT_EVERY - SEARCH_EVERY)
        self.boxes, self.margins = moved[sorted(apart)], self.margins[followed[sorted(apart)]]
        return boxes, located
