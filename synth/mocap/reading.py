"""From a marker file to one Trial for each person in it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import SIDES, unsided
from synth.geometry.arrays import Array, Points, length, median, present, spread
from synth.mocap import names
from synth.mocap.axes import METRES, find_units
from synth.mocap.cleaning import clean
from synth.mocap.events import find_events
from synth.mocap.formats import read_recording
from synth.mocap.marker_map import ESSENTIAL, FOOT, IGNORE, MarkerMap, missing_landmarks
from synth.mocap.measurements import read_measurements
from synth.mocap.recording import Recording
from synth.mocap.rig import rig_trial
from synth.mocap.track_joining import join_tracks
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

COMPUTED_TYPES = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS", "VIRTUAL_MARKERS")
COMPUTED = "computed by other software"
MAX_MARKERS = 500
A_WHOLE_MODEL = 40
"""With so many computed points under names that we do not know, no other unknown name is trusted either."""
WIDEST_WRIST = 0.1
FEWEST_ON_A_PERSON = 9


@dataclass(frozen=True)
class _Group:
    """The points that share a prefix: a person's or a prop's."""

    marker_set: str
    markers: dict[int, Marker]
    """By their columns in the recording."""
    empty: tuple[Marker, ...]
    """Those that have a label but no data."""

    @property
    def places(self) -> set[str]:
        return {marker.place for marker in self.markers.values() if marker.place}


def read_trials(path: Path, marker_map: MarkerMap | None = None) -> list[Trial]:
    """`trials_in` for a file."""
    return trials_in(read_recording(path), marker_map)


def trials_in(recording: Recording, marker_map: MarkerMap | None = None) -> list[Trial]:
    """Every person recorded, with what each of their labels can mean. Raises SynthError if there are no markers.

    A group of points is a person if its labels name half of a lower body. If none does, every large group may be one.
    """
    if recording.skeleton:
        return [rig_trial(recording, marker_map or MarkerMap())]
    groups, ignored = _group_points(recording, marker_map or MarkerMap())
    if not groups:
        raise SynthError(f"{recording.path} has no markers with data. Export it again with its trajectories.")
    large = [owner for owner, group in groups.items() if len(group.markers) >= FEWEST_ON_A_PERSON]
    named = [owner for owner, group in groups.items() if len(missing_landmarks(group.places)) <= 5]
    people = sorted(named or large or [max(groups, key=lambda owner: len(groups[owner].markers))])
    for owner in groups.keys() - people:
        ignored |= {marker.label: "not on a person" for marker in groups[owner].markers.values()}
    passed_over = tuple(
        f"The {len(groups[owner].markers)} points of {owner or 'no subject'!r} were not taken for a person. "
        "If they are one, name their pelvis and legs in a marker map."
        for owner in large
        if owner not in people
    )
    trials = (_trial(recording, owner, groups[owner], ignored, alone=len(people) == 1) for owner in people)
    return [replace(trial, warnings=trial.warnings + passed_over) for trial in trials]


def _group_points(recording: Recording, marker_map: MarkerMap) -> tuple[dict[str, _Group], dict[str, str]]:
    """The markers under each prefix, and why each other point is not a marker."""
    typed = {name for kind in COMPUTED_TYPES for name in recording.parameter("POINT", kind)}
    labelled: dict[str, dict[int, Marker]] = defaultdict(dict)
    unlabelled, ignored = {}, {}
    for column, (owner, name) in enumerate(names.split_labels(recording.labels)):
        label, key = recording.labels[column], names.normalise(name)
        place = marker_map.lookup(label, name)
        if place == IGNORE:
            ignored[label] = "ignored by the marker map"
        elif place:
            labelled[owner][column] = Marker(label, key, names.ranked([(0, place)]), names.STATED)
        elif "*" in name or key.startswith("UNLABEL") or not key:
            ignored[label], unlabelled[column] = "unlabelled", Marker(label, key)
        elif label in typed or name in typed or names.is_computed(key):
            ignored[label] = COMPUTED
        else:
            labelled[owner][column] = Marker(label, key)

    rigid, frames = _perfectly_rigid(recording.points), len(recording.points)
    has_data = present(recording.points).sum(0) >= min(max(2, 0.01 * frames), frames, 20)
    groups = {}
    for owner, markers in (labelled or {"": unlabelled}).items():
        if has_data[list(markers)].sum() > MAX_MARKERS:
            raise SynthError(
                f"{recording.path} has over {MAX_MARKERS} markers on one person. Export the real ones only."
            )
        group = _read_labels(markers, has_data, rigid, recording.reconstructed > 0)
        ignored |= {marker.label: COMPUTED if has_data[column] else "no data" for column, marker in markers.items()}
        if group.markers:
            groups[owner] = group
    kept = {marker.label for group in groups.values() for marker in group.markers.values()}
    return groups, {label: reason for label, reason in ignored.items() if label not in kept}


def _read_labels(markers: dict[int, Marker], has_data: Array, rigid: Array, filmed: Array) -> _Group:
    """Gives each label its meanings, and leaves out points that no camera saw or that are too rigid to be markers."""
    if (has_data & ~rigid)[list(markers)].sum() < FEWEST_ON_A_PERSON:
        rigid = np.zeros_like(rigid)  # an inertial suit's or a model's points are all that there is
    title, proposals = names.propose([m.key for m in markers.values()], (has_data & ~rigid)[list(markers)].tolist())
    read = {
        column: marker if marker.meanings else Marker(marker.label, marker.key, *proposal)
        for (column, marker), proposal in zip(markers.items(), proposals, strict=True)
    }
    usable = {column for column in read if has_data[column]}
    kept = {column for column in usable if filmed[column]}
    lacking = [len(missing_landmarks({read[column].place or "" for column in each})) for each in (kept, usable)]
    if len(kept) < FEWEST_ON_A_PERSON or lacking[0] > lacking[1]:
        kept = set(usable)  # processing has erased the residuals
    foreign = {column for column in usable if not names.belongs(read[column].key, title)}
    made = {column for column in foreign if rigid[column]}
    kept -= foreign if len(made) >= A_WHOLE_MODEL and not lacking[1] else made
    kept |= {column for column in usable if markers[column].meanings}
    empty = tuple(marker for column, marker in read.items() if column not in usable)
    return _Group(title, _told_apart({column: read[column] for column in sorted(kept)}), empty)


def _told_apart(markers: dict[int, Marker]) -> dict[int, Marker]:
    """In the order of their keys. A repeated label may have been cut short, and be the medial marker's."""
    uses: Counter[str] = Counter()
    result = {}
    for column, marker in markers.items():
        result[column] = marker
        if earlier := uses[marker.key]:
            either = [(penalty + 2, place) for place, penalty in marker.meanings.items()]
            either += [(penalty - 1, place.replace("_lateral", "_medial")) for penalty, place in either]
            result[column] = Marker(f"{marker.label} ({earlier + 1})", marker.key + "'" * earlier, names.ranked(either))
        uses[marker.key] += 1
    return dict(sorted(result.items(), key=lambda item: item[1].key))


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


def _with_wrist_bars(trial: Trial) -> Trial:
    """Wrist markers farther apart than any wrist is wide are on the ends of a bar, not on the styloids."""
    at = trial.tracks()
    bars: set[str] = set()
    for side in SIDES:
        ends = f"{side}_wrist_radial", f"{side}_wrist_ulnar"
        if at.keys() >= set(ends) and WIDEST_WRIST < median(length(at[ends[0]] - at[ends[1]])) < 2 * WIDEST_WRIST:
            bars.update(ends)
    markers = (
        replace(m, meanings={p.replace("_wrist_", "_wrist_bar_") if p in bars else p: v for p, v in m.meanings.items()})
        for m in trial.markers
    )
    return replace(trial, markers=tuple(markers))


def _trial(recording: Recording, owner: str, group: _Group, ignored: dict[str, str], alone: bool) -> Trial:
    positions = recording.points[:, list(group.markers)]
    subjects = recording.parameter("SUBJECTS", "NAMES") or recording.parameter("SUBJECT", "NAME")
    person = owner or (str(subjects[0]).strip() if subjects else "")
    in_file = {marker.place: recording.points[:, column] for column, marker in group.markers.items()}
    events, notes = find_events(recording, in_file, person, alone)
    declared = str(next(iter(recording.parameter("POINT", "UNITS")), "")).strip().lower()
    units = find_units(positions[spread(np.arange(len(positions)), 200)], declared)
    positions *= METRES[units]
    markers = tuple(group.markers.values())
    if not group.places:
        kept = join_tracks(positions)
        ignored = ignored | {
            m.label: "a piece of another track, or a reflection" for n, m in enumerate(markers) if n not in kept
        }
        markers, positions = tuple(markers[n] for n in kept), positions[:, kept]
    recorded = present(positions)
    absent = {m.label: m.place for m in group.empty if m.place in LANDMARKS.keys() - group.places}
    needed = [label for label, place in absent.items() if place in ESSENTIAL and unsided(str(place)) not in FOOT]
    trial = Trial(
        path=recording.path,
        person=person,
        marker_set=group.marker_set,
        markers=markers,
        spikes=clean(positions, recording.rate),
        positions=positions,
        recorded=recorded,
        rate=recording.rate,
        units=units,
        source_to_world=np.diag([*[METRES[units]] * 3, 1]),
        measurements=read_measurements(recording, person, alone),
        ignored=ignored,
        events=events,
        warnings=(f"These labels have no data: {', '.join(needed)}.",) if needed else (),
        notes=(*recording.warnings, *notes),
    )
    return _with_wrist_bars(trial)
