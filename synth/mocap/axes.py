"""Finds a recording's units and up axis from the body in it, since files often state them wrongly."""

from dataclasses import replace

import numpy as np

from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, median, present, single, spread, unit
from synth.mocap.marker_map import FOOT
from synth.mocap.names import segment_of
from synth.mocap.trial import Trial

METRES = {"mm": 0.001, "cm": 0.01, "dm": 0.1, "m": 1.0, "in": 0.0254}
USUAL_SIZE, SIZE_RANGE = 0.62, (0.12, 1.3)
"""Four fifths of a person's markers lie within this distance of their middle, in metres."""
Z_UP = {
    "+Z": np.eye(3),
    "+Y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "+X": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "-Z": np.diag([1.0, -1, -1]),
    "-Y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-X": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}
"""For each up axis, the rotation that takes it to Z."""


def find_units(points: Points, declared: str) -> str:
    """The stated units if they give markers (F, M, 3) the size of a person, and otherwise those that do."""
    distances = median(length(points - median(points.swapaxes(0, 1))[:, None]))
    size = float(np.nanpercentile(distances, 80)) if np.isfinite(distances).any() else 0.0
    if SIZE_RANGE[0] < size * METRES.get(declared, 0) < SIZE_RANGE[1] or not size:
        return declared if declared in METRES else "mm"
    unlikely = {"mm": 0, "cm": 0, "m": 0, "in": 0.4}
    return min(unlikely, key=lambda name: unlikely[name] + abs(np.log(size * METRES[name] / USUAL_SIZE)))


def turned_upright(trial: Trial, mirror: bool = False) -> Trial:
    """The trial with Z up, if its legs tell what is up. `mirror` makes left-handed axes right-handed."""
    rows = spread(np.arange(len(trial.positions)), 2000)
    up = _find_up({place: track[rows] for place, track in trial.tracks().items()})
    turn = np.eye(4)
    turn[:3, :3] = np.diag([1, -1 if mirror else 1, 1]) @ Z_UP[up or "+Z"]
    return replace(
        trial,
        positions=trial.positions if (turn == np.eye(4)).all() else trial.positions @ single(turn[:3, :3].T),
        source_to_world=turn @ trial.source_to_world,
        up=up or trial.up,
    )


def _find_up(landmarks: dict[str, Points]) -> str | None:
    waist = [name for name in landmarks if segment_of(name) == 0]
    pelvis = _centre(landmarks, waist or [f"{side}_thigh" for side in SIDES])
    feet = [_centre(landmarks, [f"{side}_{name}" for name in (*FOOT, "ankle_lateral", "foot")]) for side in SIDES]
    legs = np.stack([pelvis - foot for foot in np.broadcast_arrays(pelvis, *feet)[1:]])
    if not present(legs).any():
        top = _centre(landmarks, ["c7", "jugular_notch", *(f"{side}_acromion" for side in SIDES)])
        trunk = median(top - (pelvis if present(pelvis).any() else _centre(landmarks, ["t10", "xiphoid"])))
        return max(Z_UP, key=lambda name: Z_UP[name][2] @ trunk) if present(trunk) else None
    points = np.stack(list(landmarks.values()), 1)[present(legs).any(0)]
    standing = {name: _standing(landmarks, legs, turn[2]) for name, turn in Z_UP.items()}
    lowest = {name: np.nanmin(points @ turn[2], axis=1) for name, turn in Z_UP.items()}
    likeliest = max(standing, key=standing.__getitem__)
    # By posture alone, someone who lies flat stands along a level axis. A steady floor at zero gives that away.
    floors = [name for name in ("+Z", "+Y") if np.percentile(np.abs(lowest[name] - 0.02), 90) < 0.04]
    if floors and np.percentile(np.abs(lowest[likeliest]), 10) > 0.6 and np.ptp(lowest[likeliest]) < 0.3:
        return floors[0]
    if standing[likeliest] > 0.7:
        return likeliest
    return min(Z_UP, key=lambda name: _unlike_a_floor(lowest[name]) - 4 * min(standing[name], 0.7))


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
