"""People's silhouettes from a fixed camera, by background subtraction, and the features of their shape."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError

LONGEST_SIDE = 640
"""Larger pictures are reduced to this for the background model."""
FEWEST_FRAMES, MOST_FRAMES = 5, 64
SMALLEST_SHARE = 0.002
"""Of the picture. A smaller blob is noise."""
BANDS = 12
_ANGLES = np.arange(8) * np.pi / 4
_MOMENTS = "nu20", "nu11", "nu02", "nu30", "nu21", "nu12", "nu03"


class Background:
    """A mixture of Gaussians for each pixel of one fixed view (Zivkovic 2004), learnt from all of its frames."""

    def __init__(self, frames: Iterable[Array], name: str) -> None:
        kept, step = [], 1
        for index, frame in enumerate(frames):
            if index % step == 0:
                kept.append(_reduced(frame))
            if len(kept) == MOST_FRAMES:
                kept, step = kept[::2], 2 * step
        if len(kept) < FEWEST_FRAMES:
            raise SynthError(
                f"A silhouette needs at least {FEWEST_FRAMES} frames from one fixed camera, and {name} has "
                f"{len(kept)}. Give a video, a folder of its frames, or a dataset of sequences."
            )
        self._model = cv2.createBackgroundSubtractorMOG2(varThreshold=32)
        self._model.setBackgroundRatio(0.5)  # a person lingers too long for the usual 0.9
        for seen, row in enumerate(np.random.default_rng(0).permutation(len(kept)), 1):
            self._model.apply(kept[row], learningRate=1 / seen)

    def silhouettes(self, frame: Array) -> list[Array]:
        """A mask (height, width) for each moving thing that is at least a third of the size of the largest."""
        moving = (self._model.apply(_reduced(frame), learningRate=0) == 255).astype(np.uint8)  # shadows are 127
        moving = cv2.morphologyEx(cv2.medianBlur(moving, 3), cv2.MORPH_CLOSE, np.ones((5, 5)))
        outlines = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(moving, outlines, -1, 1, cv2.FILLED)
        joined = cv2.dilate(moving, np.ones((max(moving.shape) // 20 | 1, 5)))  # clothes can match the background
        blobs = cv2.connectedComponents(joined)[1] * moving
        areas = np.bincount(blobs.ravel())[1:]
        large = np.flatnonzero(areas > max(areas.max(initial=0) / 3, SMALLEST_SHARE * moving.size)) + 1
        size = frame.shape[1::-1]
        return [
            cv2.resize((blobs == blob).astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) for blob in large
        ]


def _reduced(frame: Array) -> Array:
    scale = min(LONGEST_SIDE / max(frame.shape), 1)
    return cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Silhouette:
    """A mask's centroid (x, y) and longer side in pixels, and features that depend on neither."""

    centroid: Array
    size: float
    features: Array

    @classmethod
    def of(cls, mask: Array) -> "Silhouette":
        """Fuses the eight-star with the mask's moments, proportions and outline in horizontal bands."""
        left, top, width, height = cv2.boundingRect(mask)
        mask, size = np.ascontiguousarray(mask[top : top + height, left : left + width]), max(width, height)
        moments, points = cv2.moments(mask, True), cv2.findNonZero(mask)[:, 0]
        centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        hull = cv2.convexHull(points)
        proportions = width / size, height / size, moments["m00"] / size**2, cv2.contourArea(hull) / size**2
        offsets = (points - centroid) / size
        bands = np.zeros((BANDS, 3))
        for band, own in enumerate(np.split(offsets[:, 0], np.searchsorted(points[:, 1], _edges(height)))):
            bands[band] = (own.min(), own.max(), len(own) * BANDS / height / size) if len(own) else 0
        features = eight_star(offsets), [moments[name] for name in _MOMENTS], proportions, bands
        return cls(centroid + (left, top), size, np.concatenate([np.ravel(each) for each in features]))


def _edges(height: int) -> Array:
    return np.linspace(0, height, BANDS + 1)[1:-1]


def eight_star(offsets: Array) -> Array:
    """(8, 2) for the extreme point in each direction, from +X toward +Y: its distance, and its angle from there.

    `offsets` (N, 2) are a shape's points from its centroid. Where a straight edge ties, its middle counts.
    """
    reach = offsets @ np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
    extreme = reach > reach.max(0) - 1e-9
    turned = offsets @ (1, 1j) @ extreme / extreme.sum(0) * np.exp(-1j * _ANGLES)
    return np.c_[np.abs(turned), np.angle(turned)]
