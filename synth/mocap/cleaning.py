"""Drops spikes, bridges short gaps and removes noise from marker trajectories."""

from itertools import pairwise

import numpy as np
from scipy import linalg, ndimage

from synth.geometry.arrays import Array, Points, interpolated, length, present, runs

LONGEST_BRIDGE = 0.1
CUTOFF_HZ = 15
LARGEST_SMOOTHING = 0.003
"""The filter moves no sample farther, so it neither rounds off an impact nor rings where a label jumps."""
SMALLEST_SPIKE = 0.02


def clean(positions: Points, rate: float) -> Array:
    """Cleans positions (F, M, 3), in metres, in place. Returns (F, M) which samples were spikes."""
    spikes = np.zeros(positions.shape[:2], bool)
    for track, flags in zip(positions.swapaxes(0, 1), spikes.T, strict=True):
        flags[:] = _spikes(track)
        track[flags] = np.nan
        _bridge(track, rate)
        for run in runs(present(track)):
            if rate > 2.5 * CUTOFF_HZ and run.stop - run.start > 12:
                change = _lowpass(track[run], rate) - track[run]
                track[run] += change * (LARGEST_SMOOTHING / np.maximum(length(change), LARGEST_SMOOTHING))[:, None]
    return spikes


def _lowpass(track: Points, rate: float) -> Points:
    """A second-order Butterworth filter, run both ways. SciPy's takes longer to import than a walk takes to fit."""
    warped = np.tan(np.pi * CUTOFF_HZ / rate)
    feedback = np.array([1, -2, 1]) + np.sqrt(2) * warped * np.array([1, 0, -1]) + warped**2 * np.array([1, 2, 1])
    values = np.pad(track, ((9, 9), (0, 0)), "reflect", reflect_type="odd").astype(float)
    bands = np.tile(feedback[:, None], len(values))
    for _ in range(2):
        fed = ndimage.convolve1d(values - values[0], warped**2 * np.array([1, 2, 1]), 0, mode="constant", origin=-1)
        values = (values[0] + linalg.solve_banded((2, 0), bands, fed, check_finite=False))[::-1]
    return values[9:-9]


def _pace(track: Points) -> tuple[Array, Array]:
    """The length of each step, and of the usual one around it."""
    steps = length(np.diff(track, axis=0))
    return steps, ndimage.median_filter(np.nan_to_num(steps), 9, mode="mirror") if len(steps) > 8 else steps


def leaps(track: Points) -> Array:
    """The frames after which a marker moves much faster than it does around them."""
    steps, usual = _pace(track)
    return np.flatnonzero(steps > SMALLEST_SPIKE + 2.5 * usual)


def _spikes(track: Points) -> Array:
    """Up to three samples that leap away from the path and back."""
    spikes, usual = np.zeros(len(track), bool), _pace(track)[1]
    for out, back in pairwise(leaps(track)):
        samples = back - out
        if (
            samples <= 3
            and length(track[back + 1] - track[out]) < (samples + 1) * 1.5 * usual[out] + SMALLEST_SPIKE / 2
        ):
            spikes[out + 1 : back + 1] = True
    return spikes


def _bridge(track: Points, rate: float) -> None:
    seen = present(track)
    gaps = [g for g in runs(~seen) if g.start > 0 and g.stop < len(seen) and g.stop - g.start <= LONGEST_BRIDGE * rate]
    if gaps and seen.sum() > 3:
        from scipy.interpolate import CubicSpline  # slow to import, and many recordings have no gaps

        frames = np.r_[tuple(gaps)]
        known = np.flatnonzero(seen)
        straight = interpolated(frames, known, track[known])
        bend = CubicSpline(known, track[known])(frames) - straight
        span = np.diff(known)[np.searchsorted(known, frames) - 1] / rate
        possible = length(bend) < 0.002 + 60 * span**2 / 8  # a bend that 60 m/s² could make; else an end is mislabelled
        track[frames[possible]] = (straight + bend)[possible]
