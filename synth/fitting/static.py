"""Joins a static trial's markers to those of a moving trial."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import mirrored, unsided
from synth.geometry.arrays import Array, length, median
from synth.mocap.names import SURE
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

SAME_SET = 0.7
SAME_MARKERS = 0.012
"""Distances between markers on one segment agree this well, in metres, when nobody has moved the markers."""
OTHER_MARKERS = 0.04
"""Skin moves markers by up to 25 mm in a jump. Beyond this, they are someone else's or were put on again."""
_LONG_BONES = {("knee_lateral", "ankle_lateral"), ("elbow_lateral", "wrist_ulnar"), ("acromion", "elbow_lateral")}
Distances = dict[tuple[str, str], float]


def rigid_distances(trial: Trial) -> Distances:
    """Typical distances between markers that the same bone carries, by place or, on clusters, by name."""

    def segment(marker: Marker) -> object:
        return LANDMARKS[marker.place].segment if marker.place in LANDMARKS and marker.place else marker.place

    def together(a: Marker, b: Marker) -> bool:
        ends = unsided(a.place or ""), unsided(b.place or "")
        one_side = (a.place or "")[:4] == (b.place or "")[:4]
        return segment(a) == segment(b) or (one_side and (ends in _LONG_BONES or ends[::-1] in _LONG_BONES))

    positions = trial.positions[:: max(1, len(trial.positions) // 200)]
    known = sorted(
        ((_identity(m), column, m) for column, m in enumerate(trial.markers) if m.place), key=lambda row: row[:2]
    )
    distances = {
        (name, other): float(median(length(positions[:, i] - positions[:, j])))
        for (name, i, a), (other, j, b) in combinations(known, 2)
        if together(a, b)
    }
    return {pair: distance for pair, distance in distances.items() if np.isfinite(distance)}


def mismatches(own: Array, others: Array) -> tuple[Array, Array]:
    """How far one trial's rigid distances (P) differ from those of others (N, P), and how many each of those has.

    The difference is the upper quartile, in metres, or infinite if there are fewer than four.
    """
    differences = np.sort(np.abs(others - own), axis=1)
    shared = np.isfinite(differences).sum(1)
    enough = np.flatnonzero(shared >= 4)
    below, beyond = np.divmod(3 * (shared[enough] - 1), 4)
    quartiles = np.full(len(others), np.inf)
    quartiles[enough] = differences[enough, below] * (1 - beyond / 4) + differences[enough, below + 1] * beyond / 4
    return quartiles, shared


def mismatch(first: Distances, second: Distances, share: float = 0) -> float:
    """Of two trials. It is infinite too if the second has under the given share of the first's distances."""
    theirs = np.array([[second.get(pair, np.nan) for pair in first]])
    (difference,), (shared,) = mismatches(np.array(list(first.values())), theirs)
    return float(difference) if shared >= share * len(first) else np.inf


def _identity(marker: Marker) -> str:
    return marker.place if marker.place and marker.place in LANDMARKS else marker.key


def named_as(trial: Trial, static: Trial) -> Trial:
    """The trial with its markers read as those of the same labels were in its static trial."""
    known = {marker.key: marker for marker in static.markers if marker.place}
    markers = (m.at(known[m.key].place, max(m.certainty, SURE)) if m.key in known else m for m in trial.markers)
    return replace(trial, markers=tuple(markers))


def static_difference(trial: Trial, static: Trial) -> float:
    """How far their rigid distances differ, in metres. Raises SynthError if they cannot be the same markers."""
    difference = mismatch(rigid_distances(trial), rigid_distances(static), SAME_SET)
    if difference > OTHER_MARKERS:
        cause = (
            f"distances between them differ by {1000 * difference:.0f} mm"
            if np.isfinite(difference)
            else "it lacks most of them"
        )
        raise SynthError(
            f"{static.path} is not a static trial of {trial.path}: it does not show the same markers, since {cause}. "
            "Give the static trial that was recorded with these very markers in place."
        )
    return difference


def merge_static(trial: Trial, static: Trial) -> Trial:
    """The trial's frames, then the static ones; its markers, then those that only the static trial has."""
    markers = list(trial.markers)
    columns = []
    for marker in static.markers:
        same = [i for i, own in enumerate(markers) if _identity(own) == _identity(marker)]
        same = same or [
            i for i, own in enumerate(markers) if own.key == marker.key and own.place != mirrored(marker.place or "")
        ]
        columns.append(same[0] if same else len(markers))
        markers += [] if same else [marker]
    positions = np.full((len(trial.positions) + len(static.positions), len(markers), 3), np.nan)
    positions[: len(trial.positions), : len(trial.markers)] = trial.positions
    positions[len(trial.positions) :, columns] = static.positions
    return replace(trial, markers=tuple(markers), positions=positions)


def matching_static(trial: Trial, people: list[Trial]) -> Trial:
    """Of the people in a static file, the one who wears this trial's markers."""
    own = rigid_distances(trial)
    return min(people, key=lambda static: (static.person != trial.person, mismatch(own, rigid_distances(static))))
