"""Follows the subject among unlabelled detections, and smooths their keypoints (Wade et al. 2023)."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from pykalman import KalmanFilter
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import cdist

from synth.evaluation.predictions import Detection
from synth.geometry.arrays import Array, length

LEAST_CONFIDENCE = 0.3
LONGEST_LOSS = 0.5
"""Seconds."""
JERK, PIXEL_NOISE = 300.0, 0.01
"""The smoother's model, in body heights: white jerk per s³ and √Hz, and the noise of a measurement."""
FIRST_VARIANCES = 1, 10, 1000
"""Of a track's first position, velocity and acceleration, in body heights and seconds."""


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


def smooth(track: Array, rate: float) -> Array:
    """A constant-acceleration Kalman smoother over positions (F, 2), which bridges NaN.

    Its result is the likeliest track, which one sparse solve finds far sooner than a filter run forwards and backwards.
    Only the ratios of the model's noises count, so the positions may be in any unit.
    """
    known = np.flatnonzero(np.isfinite(track[:, 0]))
    if len(known) < 3:
        return np.full_like(track, np.nan)
    span = slice(known[0], known[-1] + 1)
    frames, measured = span.stop - span.start, np.nan_to_num(track[span] - track[known[0]])
    step = np.array([[1, 1, 1 / 2], [0, 1, 1], [0, 0, 1]])  # time is counted in frames, which keeps the scales alike
    wander = JERK**2 / rate**5 * np.array([[1 / 20, 1 / 8, 1 / 6], [1 / 8, 1 / 3, 1 / 2], [1 / 6, 1 / 2, 1]])
    whiten = np.linalg.inv(np.linalg.cholesky(wander))
    later, earlier = (sparse.eye_array(frames - 1, frames, k=shift) for shift in (1, 0))
    surprises = sparse.kron(later, whiten) - sparse.kron(earlier, whiten @ step)
    precision = np.kron(np.isfinite(track[span, 0]), [PIXEL_NOISE**-2, 0, 0])
    precision[:3] += rate ** np.array([0.0, 2, 4]) / FIRST_VARIANCES
    pulls = np.kron(measured, [[PIXEL_NOISE**-2], [0], [0]])
    states = spsolve((surprises.T @ surprises + sparse.diags_array(precision)).tocsc(), pulls)
    result = np.full_like(track, np.nan)
    result[span] = track[known[0]] + states[::3]
    for before, after in itertools.pairwise(known):
        if after - before > LONGEST_LOSS * rate:
            result[before + 1 : after] = np.nan
    return result
