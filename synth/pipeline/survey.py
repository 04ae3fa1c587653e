"""Reads a job's recordings, and works out whose they are and which static trial goes with which."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from synth import progress
from synth.anatomy.landmarks import LANDMARKS
from synth.arrays import Array, length, median, single
from synth.errors import SynthError
from synth.files import file_digest
from synth.fitting.static import SAME_MARKERS, SAME_SET, mismatch, rigid_distances
from synth.mocap.marker_map import FOOT, placement_problem
from synth.mocap.reading import read_trials
from synth.mocap.trial import Trial
from synth.pipeline.job import Entry
from synth.tables import SIDES, unsided
from synth.userfiles import Strict

SAME_NAME, SAME_FOLDER, PERHAPS_THE_SAME, UNMISTAKABLE = 0.025, 0.007, 0.012, 0.004
"""How far rigid distances may differ, in metres, given what else speaks for two trials being one person's."""
STILL = 0.04
Fetch = Callable[[str], Path]


class Planned(Strict):
    """One person in one file. Its ids are neutral; the rest may identify them."""

    id: str
    subject: str
    group: str
    recording: str
    file: str
    entry: Entry
    person: int
    name: str
    reference: str
    """The trial that gives the subject's shape."""
    rendered: bool
    """False for a static trial that only calibrates others."""


@dataclass(frozen=True, eq=False)
class _Found:
    entry: Entry
    content: str
    person: int
    name: str
    distances: dict[tuple[str, str], float]
    landmarks: int
    lacking: str | None
    """Why it cannot be placed without a static trial."""
    still: bool
    stride: Array
    """The distance between the feet through time, by which a copy is known."""
    rate: float

    @property
    def folder(self) -> Path:
        return Path(self.entry.path).parent


def survey(entries: list[Entry], fetch: Fetch) -> tuple[list[Planned], dict[str, str]]:
    """The trials, in an order that their files' names do not affect, and why each other file cannot be used."""
    found, problems = [], {}

    def read(entry: Entry) -> list[_Found] | str:
        try:
            path = fetch(entry.path)
            trials = read_trials(path, entry.marker_map)  # type: ignore[arg-type]
            return [_describe(entry, file_digest(path), index, trial) for index, trial in enumerate(trials)]
        except (SynthError, PermissionError) as error:
            return str(error)

    with (
        progress.task("Reading recordings", len(entries), "files") as advance,
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
    ):
        for entry, result in zip(entries, pool.map(read, entries), strict=True):
            if isinstance(result, str):
                problems[entry.path] = result
            else:
                found += result
            advance(1)
    found.sort(key=lambda each: (each.content, each.person))
    statics = {each: _static_for(each, found) for each in found}
    for each in found:
        if each.lacking and not each.entry.static and not statics[each]:
            problems[each.entry.path] = each.lacking
            del statics[each]
    return _plan(statics), problems


def _describe(entry: Entry, content: str, person: int, trial: Trial) -> _Found:
    at = {
        marker.place: trial.positions[:, column]
        for column, marker in enumerate(trial.markers)
        if marker.place in LANDMARKS
    }
    feet = [
        next((at[name] for end in FOOT if (name := f"{side}_{end}") in at), trial.positions[:, 0]) for side in SIDES
    ]
    legs = np.stack(
        [track for name, track in at.items() if unsided(name or "") in (*FOOT, "asis", "knee_lateral")] or feet, 1
    )
    return _Found(
        entry=entry,
        content=content,
        person=person,
        name=trial.person,
        distances=rigid_distances(trial),
        landmarks=len(at),
        lacking=placement_problem(trial),
        still=bool(np.nanpercentile(length(legs - median(legs)), 98) < STILL),
        stride=single(np.nan_to_num(length(feet[0] - feet[1]))),
        rate=trial.rate,
    )


def _is_copy(a: _Found, b: _Found) -> bool:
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


def _relate(a: _Found, b: _Found) -> tuple[bool, bool]:
    """Are they one person's, and might they be?"""
    if a.content == b.content and a.person != b.person:
        return False, True
    difference = mismatch(a.distances, b.distances)
    if a.entry.subject and b.entry.subject:
        same = a.entry.subject.strip().casefold() == b.entry.subject.strip().casefold()
        return same, same or difference < 0.001
    if a.name and b.name:
        named = a.name.casefold() == b.name.casefold()
        same = named and difference < SAME_NAME
        return same, same or difference < UNMISTAKABLE or (named and difference == np.inf)
    alike = max(mismatch(a.distances, b.distances, SAME_SET), mismatch(b.distances, a.distances, SAME_SET))
    return a.folder == b.folder and alike < SAME_FOLDER, difference < PERHAPS_THE_SAME


def _static_for(trial: _Found, found: list[_Found]) -> _Found | None:
    """The one static trial beside it that has the same markers in the same places."""
    if trial.entry.static or (trial.still and not trial.lacking):
        return None
    rivals = {
        each.content: (difference, each)
        for each in found
        if each.still and not each.lacking and each.folder == trial.folder and each.entry.subject == trial.entry.subject
        if not (each.name and trial.name) or each.name.casefold() == trial.name.casefold()
        if (difference := mismatch(trial.distances, each.distances, SAME_SET)) <= SAME_MARKERS
    }
    ranked = sorted(rivals.values(), key=lambda rival: rival[0])
    return ranked[0][1] if len(ranked) == 1 or (ranked and ranked[0][0] < 0.5 * ranked[1][0]) else None


def _plan(static_of: dict[_Found, _Found | None]) -> list[Planned]:
    found = list(static_of)
    subjects, groups, recordings = (DisjointSet(found) for _ in range(3))
    for index, a in enumerate(found):
        for b in found[:index]:
            if not subjects.connected(a, b):
                same, perhaps = _relate(a, b)
                if same:
                    subjects.merge(a, b)
                if perhaps:
                    groups.merge(a, b)
            if groups.connected(a, b) and not recordings.connected(a, b) and _is_copy(a, b):
                recordings.merge(a, b)
    entries = {}
    for trial, static in static_of.items():
        entries[trial] = trial.entry.model_copy(update={"static": static.entry.path}) if static else trial.entry
        if static:
            subjects.merge(trial, static)
            groups.merge(trial, static)
    statics = {entry.static for entry in entries.values() if entry.static != entry.path}

    def numbered(prefix: str, keys: list[object]) -> list[str]:
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys), 1)}
        return [f"{prefix}-{numbers[key]:03d}" for key in keys]

    ids = dict(zip(found, numbered("trial", list(found)), strict=True))
    columns = [
        numbered(name, [sets[each] for each in found])
        for name, sets in (("subject", subjects), ("group", groups), ("recording", recordings))
    ]
    return [
        Planned(
            id=ids[trial],
            subject=subject,
            group=group,
            recording=recording,
            file=file,
            entry=entries[trial],
            person=trial.person,
            name=trial.name,
            reference=ids[
                max(
                    subjects.subset(trial),
                    key=lambda each: (not each.still, each.landmarks, len(each.stride), ids[each]),
                )
            ],
            rendered=trial.entry.path not in statics,
        )
        for trial, subject, group, recording, file in zip(
            found, *columns, numbered("file", [each.entry.path for each in found]), strict=True
        )
    ]
