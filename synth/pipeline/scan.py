"""Reads a job's recordings, and gives each person in them neutral ids."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from synth.config.userfiles import Strict
from synth.mocap.reading import read_trials
from synth.pipeline.job import RecordingEntry
from synth.pipeline.subject_matching import SubjectMatcher, TrialSignature
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import file_digest

MOST_READERS = 8
Fetch = Callable[[str], Path]


class PlannedTrial(Strict):
    """One person in one file. Its ids are neutral; the rest may identify them."""

    id: str
    subject: str
    group: str
    recording: str
    file: str
    entry: RecordingEntry
    person: int
    name: str
    reference: str
    """The trial that gives the subject's shape."""
    rendered: bool
    """False for a static trial that only calibrates others."""


def scan(entries: list[RecordingEntry], fetch: Fetch) -> tuple[list[PlannedTrial], dict[str, str]]:
    """The trials, in an order that their files' names do not affect, and why each other file cannot be used."""
    found: list[TrialSignature] = []
    problems = {}

    def read(entry: RecordingEntry) -> list[TrialSignature] | str:
        try:
            path = fetch(entry.path)
            trials = read_trials(path, entry.marker_map)  # type: ignore[arg-type]
            content = file_digest(path)
            return [TrialSignature.of(entry, content, person, trial) for person, trial in enumerate(trials)]
        except (SynthError, PermissionError) as error:
            return str(error)

    with (
        progress.task("Reading recordings", len(entries), "files") as advance,
        ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_READERS)) as pool,
    ):
        for entry, result in zip(entries, pool.map(read, entries), strict=True):
            if isinstance(result, str):
                problems[entry.path] = result
            else:
                found += result
            advance(1)
    planned, unplaced = plan_trials(sorted(found, key=lambda each: (each.content, each.person)))
    return planned, problems | unplaced


def plan_trials(found: list[TrialSignature]) -> tuple[list[PlannedTrial], dict[str, str]]:
    matcher, statics, problems = SubjectMatcher(found), {}, {}
    for row, trial in enumerate(found):
        static = matcher.static_for(row)
        if trial.lacking and not trial.entry.static and static is None:
            problems[trial.entry.path] = trial.lacking
        else:
            statics[row] = static
    families, rows = matcher.families(statics), list(statics)
    trials = [found[row] for row in rows]
    entries = [
        found[row].entry if static is None else found[row].entry.model_copy(update={"static": found[static].entry.path})
        for row, static in statics.items()
    ]
    ids = {
        "id": _numbered("trial", rows),
        "subject": _numbered("subject", families.subjects[rows]),
        "group": _numbered("group", families.groups[rows]),
        "recording": _numbered("recording", families.recordings[rows]),
        "file": _numbered("file", [entry.path for entry in entries]),
    }
    by_worth = sorted(
        ((not trial.still, trial.landmarks, len(trial.stride)), name, subject)
        for trial, name, subject in zip(trials, ids["id"], ids["subject"], strict=True)
    )
    references = {subject: name for _, name, subject in by_worth}
    calibrating = {entry.static for entry in entries if entry.static != entry.path}
    planned = [
        PlannedTrial(
            **{key: values[index] for key, values in ids.items()},
            entry=entry,
            person=trial.person,
            name=trial.name,
            reference=references[ids["subject"][index]],
            rendered=entry.path not in calibrating,
        )
        for index, (trial, entry) in enumerate(zip(trials, entries, strict=True))
    ]
    return planned, problems


def _numbered(prefix: str, keys: Iterable[object]) -> list[str]:
    numbers: dict[object, int] = {}
    return [f"{prefix}-{numbers.setdefault(key, len(numbers) + 1):03d}" for key in keys]
