"""Decides which static trial calibrates which trial, which trials share a body shape, and who is one subject.

A wrong shape gives wrong labels, so sharing one needs proof. Counting two people as one subject only puts them in
the same split, so for that a likeness is enough.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from synth.geometry.arrays import Array, median
from synth.pipeline.signatures import TrialSignature, compare, distance_table, nearest_rows

SAME_SESSION, SAME_SESSION_UNNAMED = 0.012, 0.009
"""How far a trial's rigid distances may differ from its static trial's, in metres, with and without a name."""
LOOK_ALIKE, UNMISTAKABLE = 0.007, 0.004
"""The same for two trials of an unnamed subject, and for two names that may be one person's."""
SAME_SHAPE = 0.015
"""A subject whose size differs by more than this share has grown, or is someone else, and gets another shape."""
PLACEHOLDER = re.compile(
    r"(new|test|default)?[ _-]?(patient|subject|participant|person|actor|skeleton|model|test|default)"
    r"|skeleton[ _]?\d+|unknown|unnamed|anon(ymous|ymi[sz]ed)?|none|n/?a|x+"
)
"""What capture software and anonymisers write where a name belongs."""


def plain_name(name: str | None) -> str:
    """A name without differences of case, spacing or Unicode form."""
    return " ".join(normalize("NFKC", name or "").casefold().split())


def name_in_file(trial: TrialSignature) -> str:
    """The plain name that the recording gives, or nothing if it is a placeholder."""
    name = plain_name(trial.name)
    return "" if PLACEHOLDER.fullmatch(name) else name


def rows_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions of equal keys, in the order of their first appearance. Empty keys are left out."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        if key:
            rows[key].append(row)
    return list(rows.values())


class SubjectMatcher:
    """Compares a job's trials, each with a few near neighbours. Trials are known by their positions in the list."""

    def __init__(self, trials: Sequence[TrialSignature]) -> None:
        self._trials, self._table = trials, distance_table(trials)
        self._stated = [plain_name(trial.entry.subject) for trial in trials]
        self._named = [name_in_file(trial) for trial in trials]
        self.statics = dict(self._pair_statics())
        """For each trial that names no static trial, the one in its folder that its markers match."""
        self.static_paths = [
            trials[self.statics[row]].entry.path if row in self.statics else trial.entry.static
            for row, trial in enumerate(trials)
        ]

    def _pair_statics(self) -> Iterator[tuple[int, int]]:
        trials = self._trials
        folders = (Path(trial.entry.path).parent for trial in trials)
        for rows in rows_by_key(zip(folders, self._stated, strict=True)):
            standing = np.array([row for row in rows if trials[row].standing and not trials[row].lacking], int)
            moving = [
                row for row in rows if not trials[row].entry.static and (trials[row].lacking or not trials[row].still)
            ]
            for index, near in nearest_rows(self._table[moving], self._table[standing]):
                row, rivals = moving[index], standing[near].tolist()
                static = self._matching_static(row, [rival for rival in rivals if trials[rival].still])
                if static is None and trials[row].lacking:  # someone who moves their arms still shows their knees
                    static = self._matching_static(row, rivals)
                if static is not None:
                    yield row, static

    def _matching_static(self, row: int, rivals: list[int]) -> int | None:
        """The only one that matches, or one that matches twice as well as any other."""
        rivals = [rival for rival in rivals if not self._named[row] or self._named[rival] in ("", self._named[row])]
        trial = self._trials[row]
        tolerance = SAME_SESSION if trial.name or trial.entry.subject or trial.lacking else SAME_SESSION_UNNAMED
        matches = _alike(self._table[row], self._table[rivals], tolerance)
        ranked = sorted({self._trials[rivals[n]].content: (gap, rivals[n]) for gap, n in reversed(matches)}.values())
        return ranked[0][1] if len(ranked) == 1 or (ranked and ranked[0][0] < 0.5 * ranked[1][0]) else None

    def _sessions(self) -> list[list[int]]:
        """Each static trial with the trials that it calibrates."""
        calibrating = set(self.static_paths)
        return rows_by_key(
            static or (trial.entry.path in calibrating and trial.entry.path)
            for trial, static in zip(self._trials, self.static_paths, strict=True)
        )

    def shape_references(self, usable: Iterable[int]) -> dict[int, int]:
        """For each usable trial, the trial whose body shape it takes.

        That is the most complete moving trial of the same size with the same stated subject or, where none is stated,
        the same static trial. Sizes are compared with the reference itself, so small steps cannot add up.
        """
        trials, usable = self._trials, set(usable)
        sessions = ([row for row in rows if not self._stated[row]] for rows in self._sessions())
        chosen = {row: row for row in usable}
        for rows in *rows_by_key(self._stated), *sessions:
            references: list[int] = []
            for row in sorted(usable.intersection(rows), key=self._worth, reverse=True):
                others = [other for other in references if not _recorded_together(trials[row], trials[other])]
                likeness = compare(self._table[row], self._table[others], least_shared=0.5)
                change = np.where(likeness.mismatch < 2 * SAME_SESSION, likeness.size_change, np.inf)
                if change.min(initial=np.inf) <= SAME_SHAPE:
                    chosen[row] = others[change.argmin()]
                else:
                    references.append(row)
        return chosen

    def _worth(self, row: int) -> tuple[bool, int, int, int]:
        trial = self._trials[row]
        return not trial.standing, trial.landmarks, len(trial.foot_gap), row

    def subjects(self, earlier: Sequence[str], copies: Iterable[Sequence[int]]) -> "Subjects":
        """Sort the trials into people: by name, then by static trials and copies, and last by likeness.

        `earlier` has each trial's subject id in the dataset that is being extended, or an empty string.
        """
        stated_as: dict[str, set[str]] = defaultdict(set)
        for stated, named in zip(self._stated, self._named, strict=True):
            stated_as[named] |= {stated} if stated and named else set()
        names = [
            stated or (min(stated_as[named]) if len(stated_as[named]) == 1 else named)
            for stated, named in zip(self._stated, self._named, strict=True)
        ]
        subjects = Subjects(names, earlier)
        for rows in *rows_by_key(names), *rows_by_key(earlier), *self._sessions(), *copies:
            for row in rows[1:]:
                subjects.join(rows[0], row)
        strangers = self._cluster([rows for rows in subjects.members() if not subjects.is_known(rows[0])])
        known = np.array([row for row in range(len(names)) if subjects.is_known(row)], int)
        for rows in strangers:
            for row in rows[1:]:
                subjects.join(rows[0], row)
        for index, row in _nearest_alike(self._typical(strangers), self._table[known], LOOK_ALIKE):
            subjects.join(strangers[index][0], int(known[row]))
        return subjects

    def _typical(self, clusters: list[list[int]]) -> Array:
        """The distances of each cluster's most central trial. An average would resemble too many other people."""
        central = []
        for rows in clusters:
            own = self._table[rows]
            deviations = np.nan_to_num(np.abs(own - median(own)), nan=LOOK_ALIKE)
            central.append(rows[int(deviations.sum(1).argmin())])
        return self._table[central]

    def _cluster(self, clusters: list[list[int]]) -> list[list[int]]:
        """Merge the nearest first, and compare clusters by their centres, so that a row of neighbours cannot chain."""
        while True:
            typical, merged = self._typical(clusters), DisjointSet(range(len(clusters)))
            pairs = sorted(
                (gap, index, int(near[n]))
                for index, near in nearest_rows(typical, typical)
                for gap, n in _alike(typical[index], typical[near], LOOK_ALIKE)
            )
            members = dict(enumerate(clusters))
            for _, first, second in pairs:
                first, second = merged[first], merged[second]
                if first != second and _alike(typical[first], typical[[second]], LOOK_ALIKE):
                    larger = max(first, second, key=lambda cluster: len(members[cluster]))
                    merged.merge(first, second)
                    members[merged[first]] = members.pop(first) + members.pop(second)
                    typical[merged[first]] = typical[larger]
            if len(members) == len(clusters):
                return clusters
            clusters = list(members.values())

    def doubles(self, subjects: list[list[int]]) -> dict[int, int]:
        """Subjects whose markers are so like another's that they may be one person, each with that other."""
        typical = self._typical(subjects)
        return dict(_nearest_alike(typical, typical, UNMISTAKABLE))


class Subjects:
    """Sets of trials that are one person's. Two names, or two subjects of an earlier run, are never joined."""

    def __init__(self, names: Sequence[str], earlier: Sequence[str]) -> None:
        self._sets = DisjointSet(range(len(names)))
        self._names, self._earlier = list(names), list(earlier)

    def name(self, row: int) -> str:
        """The name of a trial's subject, if any of their trials has one."""
        return self._names[self._sets[row]]

    def is_known(self, row: int) -> bool:
        """Whether a trial's subject has a name, or is in the dataset already."""
        return bool(self.name(row) or self._earlier[self._sets[row]])

    def join(self, first: int, second: int) -> None:
        """Count two trials as one person's, unless their names or their earlier subjects forbid it."""
        first, second = self._sets[first], self._sets[second]
        names, earlier = ({labels[first], labels[second]} - {""} for labels in (self._names, self._earlier))
        one_name = self._names[first] == self._names[second] != ""
        if one_name or (len(names) < 2 and len(earlier) < 2):
            self._sets.merge(first, second)
            root = self._sets[first]
            self._names[root], self._earlier[root] = min(names, default=""), min(earlier, default="")

    def members(self) -> list[list[int]]:
        """Each subject's trials."""
        return rows_by_key(self._sets[row] + 1 for row in range(len(self._names)))


def _recorded_together(first: TrialSignature, second: TrialSignature) -> bool:
    return first.content == second.content and first.person != second.person


def _alike(own: Array, others: Array, tolerance: float) -> list[tuple[float, int]]:
    """The mismatch and position of each row that has the same markers, size and distances, the best first."""
    likeness = compare(own, others)
    rows = np.flatnonzero((likeness.mismatch <= tolerance) & likeness.same_size)
    return sorted(zip(likeness.mismatch[rows].tolist(), rows.tolist(), strict=True))


def _nearest_alike(queries: Array, candidates: Array, tolerance: float) -> Iterator[tuple[int, int]]:
    for index, near in nearest_rows(queries, candidates):
        near = near[near != index] if queries is candidates else near
        for _, best in _alike(queries[index], candidates[near], tolerance)[:1]:
            yield index, int(near[best])
