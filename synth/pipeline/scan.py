"""Reads a job's recordings, and gives each person in them neutral ids."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel
from scipy.cluster.hierarchy import DisjointSet
from threadpoolctl import threadpool_limits

from synth.fitting.subject import recognise
from synth.geometry.arrays import median
from synth.mocap.formats import check_recording
from synth.mocap.reading import read_trials
from synth.mocap.trial import Trial
from synth.pipeline.fit_cache import cached, cached_assignment
from synth.pipeline.job import RecordingEntry
from synth.pipeline.signatures import TrialSignature, find_copies
from synth.pipeline.splits import name_position, size_position
from synth.pipeline.subject_matching import SubjectMatcher, rows_by_key
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import digest, file_digest

MOST_READERS = 8
Key = TypeVar("Key", bound=Hashable)
Fetch = Callable[[str], Path]
"""Turns a path in a job into a file on this machine."""
Observer = Callable[[str, list[Trial]], None]
"""Is shown each file's path in the job and the people in it, as they were read."""


class TrialIdentity(BaseModel, frozen=True):
    """One person in one file, under the dataset's neutral ids."""

    id: str
    subject: str
    content: str
    """A digest of the file's SHA-256."""
    person: int
    file: str
    """Shared by the people in one file."""
    fingerprint: str = ""
    """A digest of the movement alone."""


class PlannedTrial(TrialIdentity, frozen=True):
    """A trial with all that the scan found out about it. This can identify the person, so it stays in the key."""

    entry: RecordingEntry
    name: str = ""
    """The name that the file gives."""
    shank: float | None = None
    """The distance between the knee and ankle markers, in metres."""
    recording: str
    """Shared by the people in one file, and by copies of it."""
    original: str
    """Shared by copies of this trial."""
    group: str
    """Shared by the trials that must be in one split."""
    position: float = 0.0
    """From 0 to 1. It follows from who the subject is, and decides their split."""
    resembles: str | None = None
    """A trial of another subject who may be the same person."""
    reference: str
    """The trial that gives the body's shape."""
    rendered: bool
    """False for a static trial that calibrates another."""

    @property
    def title(self) -> str:
        """How messages refer to it."""
        return self.entry.path + (f" (person {self.person + 1})" if self.person else "")


def scan(
    entries: list[RecordingEntry], fetch: Fetch, earlier: Sequence[TrialIdentity] = (), observe: Observer | None = None
) -> tuple[list[PlannedTrial], dict[str, str]]:
    """The trials, in an order that their files' names do not affect, and why each other file cannot be used.

    Trials that are among `earlier` keep their ids. A fault of the machine, such as a full disk, raises OSError.
    """
    found: list[TrialSignature] = []
    problems = {}

    def read(entry: RecordingEntry) -> list[TrialSignature] | str:
        path = fetch(entry.path)
        try:
            return _signatures(entry, path, observe)
        except (FileNotFoundError, PermissionError) as error:
            if error.filename != str(path):
                raise
            return f"{path} cannot be read: {error.strerror}."
        except SynthError as error:
            return str(error)

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_READERS))
    with progress.task("Reading recordings", len(entries), "files") as advance, threadpool_limits(1), pool:
        for entry, result in zip(entries, pool.map(read, entries), strict=True):
            if isinstance(result, str):
                problems[entry.path] = result
            else:
                found += result
            advance(1)
    planned, unplaced = plan_trials(sorted(found, key=lambda each: (each.content, each.person)), earlier)
    return planned, problems | unplaced


def _signatures(entry: RecordingEntry, path: Path, observe: Observer | None) -> list[TrialSignature]:
    """They are cached, so that resuming or extending a job parses only its new recordings."""
    check_recording(path)
    content = file_digest(path)
    trials = cache(lambda: read_trials(path, entry.marker_map))  # type: ignore[arg-type]
    if observe:
        observe(entry.path, trials())
    bare = RecordingEntry(path=str(path), marker_map=entry.marker_map)

    def measure() -> list[TrialSignature]:
        recognised = (recognise(trial, cached_assignment) for trial in trials())
        return [TrialSignature.of(bare, content, person, trial) for person, trial in enumerate(recognised)]

    return [  # they may have been measured on a copy of the file, which their message would name
        replace(each, entry=entry, lacking=each.lacking and each.lacking.replace(each.entry.path, str(path)))
        for each in cached(content, "anny", bare.model_dump(include={"marker_map"}), measure)
    ]


def plan_trials(
    found: list[TrialSignature], earlier: Sequence[TrialIdentity] = ()
) -> tuple[list[PlannedTrial], dict[str, str]]:
    """Match and number the trials. Those that need a static trial and have none are returned as problems."""
    matcher = SubjectMatcher(found)
    statics = matcher.static_paths
    unusable = {row: trial.lacking for row, trial in enumerate(found) if trial.lacking and not statics[row]}
    usable = {row: trial for row, trial in enumerate(found) if row not in unusable}
    before = _recognised(usable, earlier)
    copies, recordings = _copies_and_recordings(found)

    earlier_subjects = [before[row].subject if row in before else "" for row in range(len(found))]
    subjects = matcher.subjects(earlier_subjects, map(sorted, copies.subsets()))
    groups = [kept for rows in subjects.members() if (kept := [row for row in rows if row in usable])]
    group_of = {row: number for number, rows in enumerate(groups) for row in rows}
    positions = [_position(subjects.name(rows[0]), [found[row] for row in rows]) for rows in groups]
    doubles = {group: groups[other][0] for group, other in matcher.doubles(groups).items()}
    # A stated subject keeps everyone in a file in one group, but they are still several people.
    who = {row: (group_of[row], trial.person if trial.entry.subject else 0) for row, trial in usable.items()}

    ids = _numbered("trial", usable, {row: each.id for row, each in before.items()}, [each.id for each in earlier])
    given = {who[row]: each.subject for row, each in before.items()}
    subject_ids = _numbered("subject", who.values(), given, [each.subject for each in earlier])
    files = {trial.entry.path: ids[row] for row, trial in reversed(usable.items())}
    references = matcher.shape_references(usable)
    calibrating = {statics[row] for row, trial in usable.items() if statics[row] != trial.entry.path}
    planned = [
        PlannedTrial(
            id=ids[row],
            subject=earlier_subjects[row] or subject_ids[who[row]],
            content=digest(trial.content),
            person=trial.person,
            file=files[trial.entry.path],
            fingerprint=trial.fingerprint,
            entry=trial.entry.model_copy(update={"static": statics[row]}),
            name=trial.name,
            shank=None if np.isnan(trial.shank) else round(trial.shank, 4),
            recording=f"recording-{recordings[row] + 1}",
            original=f"original-{copies[row] + 1}",
            group=f"group-{group_of[row] + 1}",
            position=positions[group_of[row]],
            resembles=ids[doubles[group_of[row]]] if group_of[row] in doubles else None,
            reference=ids[references[row]],
            rendered=not (trial.still and trial.entry.path in calibrating),
        )
        for row, trial in usable.items()
    ]
    return planned, {found[row].entry.path: cause for row, cause in unusable.items()}


def _recognised(trials: dict[int, TrialSignature], earlier: Sequence[TrialIdentity]) -> dict[int, TrialIdentity]:
    """The earlier identity of each trial that has one. Identical files take theirs in turn."""
    waiting = defaultdict(list)
    for each in reversed(earlier):
        waiting[each.content, each.person].append(each)
    return {row: same.pop() for row, t in trials.items() if (same := waiting[digest(t.content), t.person])}


def _copies_and_recordings(found: list[TrialSignature]) -> tuple[DisjointSet, DisjointSet]:
    copies, recordings = DisjointSet(range(len(found))), DisjointSet(range(len(found)))
    for pair in find_copies(found):
        copies.merge(*pair)
        recordings.merge(*pair)
    for first, *others in rows_by_key(trial.content for trial in found):
        for row in others:
            recordings.merge(first, row)
    return copies, recordings


def _position(name: str, trials: list[TrialSignature]) -> float:
    shank = float(median(np.array([trial.shank for trial in trials])))
    if name or np.isnan(shank):
        return name_position(name or min(trial.fingerprint for trial in trials))
    return size_position(shank)


def _numbered(prefix: str, keys: Iterable[Key], given: dict[Key, str], taken: Iterable[str]) -> dict[Key, str]:
    """An id for each key: the given one, or the next number after all that are taken."""
    numbers = count(max((int(each.rpartition("-")[2]) for each in taken), default=0) + 1)
    ids = dict(given)
    for key in keys:
        if key not in ids:
            ids[key] = f"{prefix}-{next(numbers):03d}"
    return ids
