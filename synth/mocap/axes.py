"""Finds a recording's units and up axis from the body in it, since files often state them wrongly."""

import numpy as np

from synth.config.tables import SIDES, unsided
from synth.geometry.arrays import Array, Points, length, median, present, unit
from synth.mocap.marker_map import FOOT, PELVIS_BACK, PELVIS_FRONT

METRES = {"mm": 0.001, "cm": 0.01, "dm": 0.1, "m": 1.0, "in": 0.0254}
USUAL_LEG, LEG_RANGE = 0.9, (0.3, 1.4)
Z_UP = {
    "+Z": np.eye(3),
    "+Y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "+X": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "-Z": np.diag([1.0, -1, -1]),
    "-Y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-X": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}
"""For each up axis, the rotation that takes it to Z."""


def find_units_and_up(landmarks: dict[str, Points], declared: str) -> tuple[str, str | None]:
    """The up axis is None when there are no legs to tell it by."""
    waist = [name for name in landmarks if unsided(name) in (*PELVIS_FRONT, *PELVIS_BACK, "sacrum", "pelvis")]
    pelvis = _centre(landmarks, waist or [f"{side}_thigh" for side in SIDES])
    feet = [_centre(landmarks, [f"{side}_{name}" for name in (*FOOT, "ankle_lateral", "foot")]) for side in SIDES]
    legs = np.stack([pelvis - foot for foot in np.broadcast_arrays(pelvis, *feet)[1:]])
    if not present(legs).any():
        return declared if declared in METRES else "mm", None
    leg = float(np.nanpercentile(length(legs), 80))
    units = declared
    if not LEG_RANGE[0] < leg * METRES.get(declared, 0) < LEG_RANGE[1]:
        units = min(("mm", "cm", "m", "in"), key=lambda name: abs(np.log(max(leg, 1e-9) * METRES[name] / USUAL_LEG)))

    points = np.stack(list(landmarks.values()), 1)[present(legs).any(0)] * METRES[units]
    standing = {name: _standing(landmarks, legs, turn[2]) for name, turn in Z_UP.items()}
    lowest = {name: np.nanmin(points @ turn[2], axis=1) for name, turn in Z_UP.items()}
    likeliest = max(standing, key=standing.__getitem__)
    # By posture alone, someone who lies flat stands along a level axis. A steady floor at zero gives that away.
    floors = [name for name in ("+Z", "+Y") if np.percentile(np.abs(lowest[name] - 0.02), 90) < 0.04]
    if floors and np.percentile(np.abs(lowest[likeliest]), 10) > 0.6 and np.ptp(lowest[likeliest]) < 0.3:
        return units, floors[0]
    if standing[likeliest] > 0.7:
        return units, likeliest
    return units, min(Z_UP, key=lambda name: _unlike_a_floor(lowest[name]) - 4 * min(standing[name], 0.7))


def _centre(landmarks: dict[str, Points], names: list[str]) -> Points:
    tracks = [landmarks[name] for name in names if name in landmarks]
    return median(np.stack(tracks)) if tracks else np.full((1, 3), np.nan)


def _standing(landmarks: dict[str, Points], legs: Points, up: Array) -> float:
    """The share of frames in which a leg points along the axis, over a flat foot."""
    stands = unit(legs) @ up > 0.75
    for index, side in enumerate(SIDES):
        sole = _centre(landmarks, [f"{side}_{name}" for name in FOOT[1:]]) - _centre(landmarks, [f"{side}_heel"])
        stands[index] &= ~(np.abs(unit(sole) @ up) > 0.45)
    return float(stands.any(0).sum() / present(legs).any(0).sum())


def _unlike_a_floor(lowest: Array) -> float:
    """A floor keeps the lowest marker steady, and is usually at zero."""
    return float(np.log(np.ptp(np.percentile(lowest, [20, 80])) + 0.005) - 2 * (abs(np.median(lowest)) < 0.1))
