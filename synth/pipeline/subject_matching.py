"""Works out which trials are one person's, which are copies, and which static trial goes with which.

Every trial is compared with every other, so each comparison is of one trial with arrays of all the rest.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import SIDES, unsided
from synth.fitting.static import SAME_MARKERS, SAME_SET, Distances, mismatches, rigid_distances
from synth.geometry.arrays import Array, length, median, single
from synth.mocap.marker_map import FOOT, placement_problem
from synth.mocap.trial import Trial
from synth.pipeline.job import RecordingEntry

SAME_NAME, SAME_FOLDER, PERHAPS_THE_SAME, UNMISTAKABLE, IDENTICAL = 0.025, 0.007, 0.012, 0.004, 0.001
"""How far rigid distances may differ, in metres, given what else speaks for two trials being one person's."""
STILL = 0.04


@dataclass(frozen=True, eq=False)
class TrialSignature:
    """What one person in one file can be known by."""

    entry: RecordingEntry
    content: str
    person: int
    name: str
    distances: Distances
    landmarks: int
    lacking: str | None
    """Why it cannot be placed without a static trial."""
    still: bool
    stride: Array
    """The distance between the feet through time, by which a copy is known."""
    rate: float

    @classmethod
    def of(cls, entry: RecordingEntry, content: str, person: int, trial: Trial) -> "TrialSignature":
        tracks = zip(trial.markers, trial.positions.swapaxes(0, 1), strict=True)
        at = {marker.place: track for marker, track in tracks if marker.place and marker.place in LANDMARKS}
        left, right = (
            next((at[name] for end in FOOT if (name := f"{side}_{end}") in at), trial.positions[:, 0]) for side in SIDES
        )
        on_legs = [track for name, track in at.items() if unsided(name) in (*FOOT, "asis", "knee_lateral")]
        legs = np.stack(on_legs or [left, right], 1)
        return cls(
            entry=entry,
            content=content,
            person=person,
            name=trial.person,
            distances=rigid_distances(trial),
            landmarks=len(at),
            lacking=placement_problem(trial),
            still=bool(np.nanpercentile(length(legs - median(legs)), 98) < STILL),
            stride=single(np.nan_to_num(length(left - right))),
            rate=trial.rate,
        )


@dataclass(frozen=True)
class Families:
    """For each trial, a number that it shares with the others of its kind."""

    subjects: Array
    groups: Array
    """Those who may be one person, or who were recorded together."""
    recordings: Array
    """The people in one file, and copies of it."""


class SubjectMatcher:
    def __init__(self, trials: list[TrialSignature]) -> None:
        self._trials = trials
        pairs = dict.fromkeys(pair for trial in trials for pair in trial.distances)
        columns = {pair: column for column, pair in enumerate(pairs)}
        self._columns = [np.array([columns[pair] for pair in trial.distances], int) for trial in trials]
        self._distances = np.full((len(trials), len(columns)), np.nan, np.float32)
        for row, trial in enumerate(trials):
            self._distances[row, self._columns[row]] = list(trial.distances.values())
        self._sizes = np.array([len(trial.distances) for trial in trials])
        self._persons = np.array([trial.person for trial in trials])
        self._contents = _numbers([trial.content for trial in trials])
        self._folders = _numbers([str(Path(trial.entry.path).parent) for trial in trials])
        self._names = _numbers([trial.name.casefold() for trial in trials])
        self._subjects = _numbers([(trial.entry.subject or "").strip().casefold() for trial in trials])
        self._standing = np.array([trial.still and not trial.lacking for trial in trials], bool)

    def _compare(self, row: int, others: Array) -> tuple[Array, Array]:
        columns = self._columns[row]
        return mismatches(self._distances[row, columns], self._distances[np.ix_(others, columns)])

    def static_for(self, row: int) -> int | None:
        """The one static trial beside it that has the same markers in the same places."""
        if self._trials[row].entry.static or self._standing[row]:
            return None
        beside = self._standing & (self._folders == self._folders[row]) & (self._subjects == self._subjects[row])
        names = self._names
        rivals = np.flatnonzero(beside & ((names == names[row]) | (names == 0) | (names[row] == 0)))
        differences, shared = self._compare(row, rivals)
        fitting = (differences <= SAME_MARKERS) & (shared >= SAME_SET * self._sizes[row])
        by_file = {
            self._contents[rival]: (gap, int(rival))
            for gap, rival in zip(differences[fitting], rivals[fitting], strict=True)
        }
        ranked = sorted(by_file.values())
        return ranked[0][1] if len(ranked) == 1 or (ranked and ranked[0][0] < 0.5 * ranked[1][0]) else None

    def families(self, statics: dict[int, int | None]) -> Families:
        """Of the trials that are its keys, each with its static trial."""
        subjects, groups, recordings = (np.arange(len(self._trials)) for _ in range(3))
        rows = np.array(list(statics), int)
        for count, row in enumerate(rows):
            earlier = rows[:count]
            same, perhaps, differences = self._relate(row, earlier)
            _merge(subjects, row, earlier[same])
            _merge(groups, row, earlier[perhaps])
            alike = (
                (differences < SAME_FOLDER) | np.isinf(differences) | (self._contents[earlier] == self._contents[row])
            )
            for other in earlier[alike & (groups[earlier] == groups[row])]:
                if recordings[other] != recordings[row] and _is_copy(self._trials[row], self._trials[other]):
                    _merge(recordings, row, [other])
        for trial, static in statics.items():
            if static is not None:
                _merge(subjects, trial, [static])
                _merge(groups, trial, [static])
        return Families(subjects, groups, recordings)

    def _relate(self, row: int, others: Array) -> tuple[Array, Array, Array]:
        """Which are this person's, which might be, and how far their distances differ."""
        differences, shared = self._compare(row, others)
        same_set = shared >= SAME_SET * np.maximum(self._sizes[others], self._sizes[row])
        together = (self._contents[others] == self._contents[row]) & (self._persons[others] != self._persons[row])

        # The job's word comes first, then the names in the files, then the markers alone.
        stated, named = (labels[others] * labels[row] > 0 for labels in (self._subjects, self._names))
        one_subject, one_name, one_folder = (
            labels[others] == labels[row] for labels in (self._subjects, self._names, self._folders)
        )
        cases = [together, stated, named]
        same = np.select(
            cases,
            [False, one_subject, one_name & (differences < SAME_NAME)],
            one_folder & same_set & (differences < SAME_FOLDER),
        )
        perhaps = np.select(
            cases,
            [True, differences < IDENTICAL, (differences < UNMISTAKABLE) | (one_name & np.isinf(differences))],
            differences < PERHAPS_THE_SAME,
        )
        return same, same | perhaps, differences


def _numbers(texts: list[str]) -> Array:
    """The same for equal texts, and 0 for the empty one."""
    known = {"": 0}
    return np.array([known.setdefault(text, len(known)) for text in texts], int)


def _merge(labels: Array, row: int, others: Array | list[int]) -> None:
    labels[np.isin(labels, labels[others])] = labels[row]


def _is_copy(a: TrialSignature, b: TrialSignature) -> bool:
    """The same recording, perhaps exported again or trimmed."""
    short, long = sorted((a.stride, b.stride), key=len)
    if a.content == b.content or a.rate != b.rate or len(short) < 20:
        return a.content == b.content
    size = min(len(short) // 2, 60)
    probes = [short[start : start + size] for start in np.linspace(5, len(short) - size - 5, 4).astype(int)]
    return any(
        probe.std() > 0.002 and cv2.matchTemplate(long[None], probe[None], cv2.TM_SQDIFF).min() < size * 0.0005**2
        for probe in probes
    )
