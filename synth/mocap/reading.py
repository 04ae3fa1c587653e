"""From a C3D file to one Trial for each person in it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, median, present, spread
from synth.mocap import names
from synth.mocap.axes import METRES, Z_UP, find_units_and_up
from synth.mocap.c3d import Recording, read_c3d
from synth.mocap.cleaning import clean
from synth.mocap.events import read_events
from synth.mocap.marker_map import IGNORE, MarkerMap, missing_landmarks
from synth.mocap.measurements import read_measurements
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

COMPUTED_TYPES = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS", "VIRTUAL_MARKERS")
COMPUTED = "computed by other software"
MAX_MARKERS = 500
A_WHOLE_MODEL = 40
"""With so many computed points under names that we do not know, no other unknown name is trusted either."""
WIDEST_WRIST = 0.1


def read_trials(path: Path, marker_map: MarkerMap | None = None) -> list[Trial]:
    """Every person in the file. When nobody is recognised, the likeliest group of points, to explain the failure."""
    recording = read_c3d(path)
    groups, ignored = _sort_points(recording, marker_map or MarkerMap())
    if not groups:
        raise SynthError(f"{path} has no labelled markers. Label them in the capture software and export it again.")
    lacks = {
        owner: len(missing_landmarks({m.place or "" for m in group.values()})) for owner, (_, group) in groups.items()
    }
    people = sorted(owner for owner in groups if lacks[owner] <= 5) or [
        min(groups, key=lambda o: (lacks[o], -len(groups[o][1])))
    ]
    for owner in groups.keys() - people:
        ignored |= {marker.label: "not on a person" for marker in groups[owner][1].values()}
    return [_trial(recording, owner, *groups[owner], ignored, alone=len(people) == 1) for owner in people]


def _sort_points(
    recording: Recording, marker_map: MarkerMap
) -> tuple[dict[str, tuple[str, dict[int, Marker]]], dict[str, str]]:
    """For each label prefix its marker set and its markers by column, and why the other points are not markers."""
    typed = {name for kind in COMPUTED_TYPES for name in recording.parameter("POINT", kind)}
    seen = present(recording.points).sum(0)
    fewest = min(max(2, 0.01 * len(recording.points)), len(recording.points), 20)
    rigid = _perfectly_rigid(recording.points)
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    ignored, mapped = {}, {}
    for column, (owner, rest) in enumerate(names.split_prefixes(recording.labels)):
        label, key = recording.labels[column], names.normalise(rest)
        place = marker_map.lookup(label, rest)
        if place == IGNORE:
            ignored[label] = "ignored by the marker map"
        elif not place and (rest.startswith("*") or not key):
            ignored[label] = "unlabelled"
        elif not place and (label in typed or rest in typed or names.is_computed(key)):
            ignored[label] = COMPUTED
        elif seen[column] < fewest:
            ignored[label] = "no data"
        else:
            columns[owner][column] = key
            if place:
                mapped[column] = place

    groups = {}
    for owner, keys in columns.items():
        if len(keys) > MAX_MARKERS:
            raise SynthError(
                f"{recording.path} has over {MAX_MARKERS} markers on one person. Export the real ones only."
            )
        title, places = names.interpret(list(keys.values()), [not rigid[column] for column in keys])
        markers = {
            column: Marker(recording.labels[column], key, (mapped[column],) if column in mapped else own)
            for (column, key), own in zip(keys.items(), places, strict=True)
        }
        filmed = {column for column in markers if recording.reconstructed[column] > 0}
        if missing_landmarks({markers[column].place or "" for column in filmed}):
            filmed = set(markers)  # processing has erased the residuals
        foreign = {column for column, marker in markers.items() if not names.belongs(marker.key, title)}
        made = {column for column in foreign if rigid[column]}
        filmed -= foreign if len(made) >= A_WHOLE_MODEL else made
        for column in markers.keys() - filmed - mapped.keys():
            ignored[markers.pop(column).label] = COMPUTED
        groups[owner] = title, _one_to_a_landmark(markers, seen, set(mapped))
    kept = {marker.label for _, group in groups.values() for marker in group.values()}
    return groups, {label: reason for label, reason in ignored.items() if label not in kept}


def _perfectly_rigid(points: Points) -> Array:
    """Points that keep their distances to three others more exactly than cameras measure, while the body moves."""
    sample = points[spread(np.arange(len(points)), 24)].astype(float)
    usable = np.flatnonzero(present(sample).sum(0) >= 8)[:1500]
    rigid = np.zeros(points.shape[1], bool)
    if len(usable):
        distances = np.array([cdist(frame, frame) for frame in sample[:, usable]])
        change = median(np.abs(distances - median(distances)))
        steady = (change < 0.004 * np.nanmedian(change)) & (change < 2e-4 * np.nanmedian(distances))
        rigid[usable] = steady.sum(1) >= 4
    return rigid


def _one_to_a_landmark(markers: dict[int, Marker], seen: Array, mapped: set[int]) -> dict[int, Marker]:
    """Where labels compete for a landmark, the user's choice or the fuller track has it.

    A label that is repeated exactly was cut short, and its second use is the medial marker.
    """
    taken: set[str] = set()
    keys: list[str] = []
    result = {}
    for column in sorted(markers, key=lambda c: (c not in mapped, -round(2 * seen[c] / seen.max()), markers[c].key, c)):
        marker = markers[column]
        places = marker.places
        if repeats := keys.count(marker.key):
            places = tuple(place.replace("_lateral", "_medial") for place in places)
        keys.append(marker.key)
        if marker.place in taken:
            places = tuple(place for place in places if place not in taken)
        if places and (places[0] in names.LANDMARK_NAMES or places[0] in names.WANDS):
            taken.add(places[0])
        result[column] = replace(marker, key=marker.key + "'" * repeats, places=places)
    return dict(sorted(result.items(), key=lambda item: item[1].key))


def _with_wrist_bars(markers: list[Marker], positions: Points) -> tuple[Marker, ...]:
    """Wrist markers farther apart than any wrist is wide are on the ends of a bar, not on the styloids."""
    columns = {marker.place: column for column, marker in enumerate(markers)}
    for side in SIDES:
        ends = [columns.get(f"{side}_wrist_{end}", -1) for end in ("radial", "ulnar")]
        if min(ends) >= 0 and median(length(positions[:, ends[0]] - positions[:, ends[1]])) > WIDEST_WRIST:
            for column in ends:
                places = tuple(place.replace("_wrist_", "_wrist_bar_") for place in markers[column].places)
                markers[column] = replace(markers[column], places=places)
    return tuple(markers)


def _trial(
    recording: Recording, owner: str, title: str, markers: dict[int, Marker], ignored: dict[str, str], alone: bool
) -> Trial:
    points = recording.points[:, list(markers)]
    sample = points[spread(np.arange(len(points)), 2000)].astype(float)
    named = {marker.place: sample[:, index] for index, marker in enumerate(markers.values()) if marker.place}
    declared = str(next(iter(recording.parameter("POINT", "UNITS")), "")).strip().lower()
    units, up = find_units_and_up(named, declared)
    to_world = np.eye(4)
    to_world[:3, :3] = Z_UP[up or "+Z"] * METRES[units]
    positions, spikes = clean(points @ to_world[:3, :3].T, recording.rate)
    subjects = recording.parameter("SUBJECTS", "NAMES") or recording.parameter("SUBJECT", "NAME")
    person = owner or (str(subjects[0]).strip() if subjects else "")
    return Trial(
        path=recording.path,
        person=person,
        marker_set=title,
        markers=_with_wrist_bars(list(markers.values()), positions),
        positions=positions,
        recorded=present(points),
        spikes=spikes,
        rate=recording.rate,
        units=units,
        up=up or "undetermined",
        source_to_world=to_world,
        measurements=read_measurements(recording, person, alone),
        ignored=ignored,
        events=read_events(recording, {m.place: points[:, i] for i, m in enumerate(markers.values())}) if alone else (),
    )
