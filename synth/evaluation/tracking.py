"""Follows the subject among unlabelled detections, and smooths their keypoints (Wade et al. 2023)."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from pykalman import KalmanFilter
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from synth.evaluation.predictions import Detection
from synth.geometry.arrays import Array, length

LEAST_CONFIDENCE = 0.3
LONGEST_LOSS = 0.5
"""Seconds."""
JERK, PIXEL_NOISE = 300.0, 0.01
"""The smoother's model, in body heights: white jerk per s³ and √Hz, and the noise of a measurement."""


@dataclass
class _Track:
    mean: Array
    covariance: Array
    found: dict[int, Detection] = field(default_factory=dict)


def _summary(detection: Detection) -> Array:
    """The median point, and the size."""
    points = detection.keypoints[np.isfinite(detection.keypoints[:, 0]), :2]
    return np.r_[np.median(points, axis=0), np.ptp(points, axis=0).max() + 1]


def follow(frames: list[list[Detection]], rate: float) -> dict[int, Detection]:
    """By frame, the detections of whoever moves most."""
    step = np.kron([[1, 1], [0, 1]], np.eye(3))
    model = KalmanFilter(step, np.eye(3, 6), np.diag([1, 1, 1, 0.3, 0.3, 0.1]), 25 * np.eye(3))
    tracks: list[_Track] = []
    for frame, everything in enumerate(frames):
        detections = [
            each for each in everything if each.score >= LEAST_CONFIDENCE and np.isfinite(each.keypoints).any()
        ]
        live = [track for track in tracks if frame - next(reversed(track.found)) <= LONGEST_LOSS * rate + 1]
        seen = np.reshape([_summary(each) for each in detections], (-1, 3))
        costs = cdist(np.reshape([(step @ track.mean)[:3] for track in live], (-1, 3)), seen) / seen[:, 2]
        pairs = {
            row: column
            for row, column in zip(*linear_sum_assignment(costs.clip(max=1)), strict=True)
            if costs[row, column] < 0.6
        }
        for row, track in enumerate(live):
            track.mean, track.covariance = model.filter_update(
                track.mean, track.covariance, seen[pairs[row]] if row in pairs else None
            )
            if row in pairs:
                track.found[frame] = detections[pairs[row]]
        tracks += [
            _Track(np.r_[seen[c], 0, 0, 0], 25 * np.eye(6), {frame: each})
            for c, each in enumerate(detections)
            if c not in pairs.values()
        ]

    def movement(track: _Track) -> float:
        """Of the limbs too, since someone on a treadmill or facing the camera hardly crosses the image."""
        path = np.array([each.keypoints[:, :2] for each in track.found.values()])[:: max(1, round(rate / 10))]
        return float(np.nansum(length(np.diff(path, axis=0))))

    return max(tracks, key=movement).found if tracks else {}


def smooth(track: Array, rate: float, height: float) -> Array:
    """A constant-acceleration Kalman filter forwards and backwards over positions (F, 2), which bridges NaN."""
    known = np.flatnonzero(np.isfinite(track[:, 0]))
    if len(known) < 3:
        return np.full_like(track, np.nan)
    dt = 1 / rate
    step = np.array([[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]])
    wander = JERK**2 * np.array(
        [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
    )
    model = KalmanFilter(
        np.kron(step, np.eye(2)),
        np.eye(2, 6),
        np.kron(wander, np.eye(2)),
        PIXEL_NOISE**2 * np.eye(2),
        initial_state_mean=np.r_[track[known[0]] / height, np.zeros(4)],
        initial_state_covariance=np.diag([1, 1, 10, 10, 1000, 1000]),
    )
    span = slice(known[0], known[-1] + 1)
    result = np.full_like(track, np.nan)
    result[span] = height * model.smooth(np.ma.masked_invalid(track[span] / height))[0][:, :2]
    for before, after in itertools.pairwise(known):
        if after - before > LONGEST_LOSS * rate:
            result[before + 1 : after] = np.nan
    return result
