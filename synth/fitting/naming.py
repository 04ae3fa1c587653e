"""Checks what the labels say against the geometry: swapped sides, and names that mean another place."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENT
from synth.body.model import Body, Shape
from synth.config.tables import SIDES, mirrored, unsided
from synth.fitting.calibration import MarkerModel, shape_for_legs
from synth.fitting.solver import costs, solve, solve_afresh
from synth.geometry.arrays import Array, Points, length, median, present
from synth.mocap.marker_map import FOOT, PELVIS_BACK, PELVIS_FRONT, missing_landmarks
from synth.mocap.names import WANDS
from synth.mocap.trial import Marker, Trial

FRAMES = 6
SCALE = 0.06
MARGIN = 5.0
"""How much lower another reading's cost must be, in each frame, to overrule the labels."""
_SWAPPED_FROM = (
    "pelvis",
    "abdomen",
    "head",
    "left_clavicle",
    "left_upper_arm",
    "left_thigh",
    "left_shank",
    "left_foot",
)
"""The sides may be swapped on one of these segments and on all beyond it."""

Reading = tuple[str | None, ...]
"""A place for each marker."""


def key_frames(trial: Trial, count: int) -> Array:
    """Frames spread through the trial, each the most complete of its stretch."""
    seen = present(trial.positions)
    score = seen @ [_worth(marker.place) for marker in trial.markers]
    usable = np.flatnonzero(score >= 0.75 * score.max())
    stretches = np.array_split(usable, min(count, len(usable)))
    return np.array(
        [np.roll(part, len(part) // 2)[np.roll(score[part], len(part) // 2).argmax()] for part in stretches]
    )


def _worth(place: str | None) -> float:
    essential = (*PELVIS_FRONT, *PELVIS_BACK, *FOOT, "sacrum", "knee_lateral", "ankle_lateral")
    return 0.0 if place is None else 3.0 if unsided(place) in essential else 1.0


def rough_shape(body: Body, trial: Trial) -> Shape:
    """From the length of the legs alone. Distances within one side survive a swap of sides."""
    at = {marker.place: trial.positions[:, column] for column, marker in enumerate(trial.markers)}
    shanks, thighs = [], []
    for side in SIDES:
        knee, ankle = at[f"{side}_knee_lateral"], at[f"{side}_ankle_lateral"]
        front = next(at[name] for name in (f"{side}_{end}" for end in PELVIS_FRONT) if name in at)
        shanks.append(length(knee - ankle))
        thighs.append(length(knee - front))
    shank = float(np.nan_to_num(median(np.concatenate(shanks)), nan=0.4))
    thigh = float(np.nan_to_num(0.86 * median(np.concatenate(thighs)), nan=shank))
    return shape_for_legs(body, (np.clip(thigh, 0.9 * shank, 1.15 * shank) + shank) / 2, shank)


def check_names(body: Body, trial: Trial, radius: float) -> Trial:
    """The trial with each marker's place as the geometry has it."""
    if missing_landmarks(trial.places):
        return trial
    positions = trial.positions[key_frames(trial, FRAMES)]
    shape = rough_shape(body, trial)
    reading: Reading = tuple(marker.place for marker in trial.markers)
    for _ in range(8):
        better = _improve(MarkerModel.bare(body, shape, radius, _landmarks(trial.markers)), trial, positions, reading)
        if better == reading:
            break
        reading = better
    markers = [
        m if new == m.place else replace(m, places=(new or "",)) for m, new in zip(trial.markers, reading, strict=True)
    ]
    return replace(trial, markers=tuple(markers))


def _landmarks(markers: tuple[Marker, ...]) -> list[str]:
    places = {twin for marker in markers for place in marker.places for twin in (place, mirrored(place))}
    return [name for name in LANDMARKS if name in places]


def _improve(model: MarkerModel, trial: Trial, positions: Points, reading: Reading) -> Reading:
    """The best reading that is one change away, if it is clearly better."""
    names = [site.landmark or "" for site in model.sites]
    kinematics = replace(model.kinematics, sigma=np.array([0.012 + 0.6 * LANDMARKS[name].slack for name in names]))

    def arrange(readings: list[Reading]) -> Points:
        padded = np.pad(positions, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        return np.concatenate([padded[:, [r.index(name) if name in r else -1 for name in names]] for r in readings])

    observed = arrange([reading])
    pose = solve(kinematics, observed, solve_afresh(kinematics, observed), [SCALE] * 4)
    errors = np.nan_to_num(median(length(observed - kinematics.points(pose))))
    worst = [names[index] for index in np.argsort(-errors / kinematics.sigma)[:4] if errors[index] > 0.04]
    readings = list(dict.fromkeys([reading, *_changes(reading, trial.markers, worst)]))
    observed = arrange(readings)
    poses = solve(kinematics, observed, solve_afresh(kinematics, observed), [SCALE] * 4)
    cost = costs(kinematics, observed, poses, SCALE).reshape(len(readings), -1)
    gains = np.median(cost[0] - cost, axis=1)
    return readings[gains.argmax()] if gains.max() > MARGIN else reading


def _segment(place: str) -> int:
    return LANDMARKS[place].segment if place in LANDMARKS else SEGMENT[WANDS.get(place, place)]


def _changes(reading: Reading, markers: tuple[Marker, ...], worst: list[str]) -> list[Reading]:
    def renamed(names: dict[str, str]) -> Reading:
        return tuple(names.get(place or "", place) for place in reading)

    def swapped(pairs: list[tuple[str, str]]) -> Reading:
        return renamed(dict(pairs) | {b: a for a, b in pairs})

    places = [place for place in reading if place]
    left = sorted(
        {place if place.startswith("left") else mirrored(place) for place in places if mirrored(place) != place}
    )
    groups = [[place] for place in left if place in LANDMARKS and {place, mirrored(place)} & set(worst)]
    for top in _SWAPPED_FROM:
        groups.append([place for place in left if MOVED_BY[_segment(place), SEGMENT[top]]])
    groups += [[place for place in left if _segment(place) == 0]]
    groups += [[place for place in left if not MOVED_BY[_segment(place), SEGMENT["abdomen"]]]]
    changes = [swapped([(place, mirrored(place)) for place in group]) for group in groups]
    pairs = [(p, p.replace(a, b)) for p in places for a, b in (("lateral", "medial"), ("radial", "ulnar")) if a in p]
    changes += [swapped([pair]) for pair in [*pairs, *combinations(worst, 2)] if set(pair) <= set(places)]

    others = {
        (place, other)
        for place, marker in zip(reading, markers, strict=True)
        for meant in marker.places
        if place in LANDMARKS and place
        for other in (meant, mirrored(meant))
        if other in LANDMARKS and other not in places and other.split("_")[0] == place.split("_")[0]
    }
    for place, other in sorted(others):  # a lab means the same by a name on both sides
        changes.append(
            renamed({place: other} | ({} if mirrored(other) in places else {mirrored(place): mirrored(other)}))
        )
    return changes
