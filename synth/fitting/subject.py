"""Puts a trial's markers on a body: which sits where, and what shape and joint centres they imply."""

from dataclasses import dataclass, replace

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENTS, Pose, forward_kinematics
from synth.body.library import load_body
from synth.body.model import Shape
from synth.fitting.assignment.assign import Assigner, Assignment, assign_markers, needs_discovery
from synth.fitting.assignment.geometry import BodySurface
from synth.fitting.calibration import MarkerModel, Site, calibrate, key_frames
from synth.fitting.ground import flat_soles
from synth.fitting.natural import level_gaze
from synth.fitting.rules import Centre, FitOptions, Rules, leg_length
from synth.fitting.solver import solve_afresh
from synth.fitting.static import merge_static, named_as, static_difference
from synth.geometry.arrays import Array, Points, length, median, present, unrotate
from synth.mocap.marker_map import bare_legs, can_be_fitted, missing_landmarks, placement_problem
from synth.mocap.names import WANDS, segment_of
from synth.mocap.reading import COMPUTED
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

KEY_FRAMES, STATIC_FRAMES = 30, 3
USUAL_MARKER_RADIUS = 0.007
POSTURE_SIGMA = 0.005
DEEPEST, FARTHEST, FARTHEST_NAMED = 0.03, 0.07, 0.28
"""From the skin, in metres. A named marker may be on a wand."""
LOOSEST, LOOSEST_NAMED = 0.025, 0.05
OFF_THE_BODY, INSIDE, ALONE = "does not ride on a segment", "inside the body", "no landmark poses its segment"


@dataclass(frozen=True)
class Subject:
    """A trial and its static trial, with each marker assigned to a place."""

    own: Assignment
    static: Assignment | None
    static_difference: float
    """How far the two trials' rigid distances differ, in metres."""
    radius: float
    measurements: dict[str, float]


@dataclass(frozen=True)
class Calibration:
    """A body that wears a trial's markers, with the rules for its joint centres."""

    model: MarkerModel
    rules: Rules
    markers: tuple[Marker, ...]
    """One for each of the model's sites."""
    columns: Array
    """Each site's column in the trial's positions, or -1 when only the static trial has it."""
    unused: dict[str, str]
    """For the label of each other marker, why it has no site."""
    at: dict[str, Points]
    """The tracks of the markers on landmarks and wands, in the frames that were used."""
    centres: dict[str, Centre]
    """The joint centres that a rule gave, in those frames."""
    rejected_wands: dict[str, float]


def recognise(trial: Trial, assign: Assigner = assign_markers) -> Trial:
    """The trial with its markers placed by geometry, if its labels alone do not place a body and that can help."""
    return assign(load_body(), trial, _radius(trial.measurements), False).trial if needs_discovery(trial) else trial


def _radius(measurements: dict[str, float]) -> float:
    return measurements.get("marker_diameter", 2 * USUAL_MARKER_RADIUS) / 2


def read_subject(trial: Trial, static: Trial | None, options: FitOptions, assign: Assigner = assign_markers) -> Subject:
    """Decides what each marker is. Raises SynthError if they cannot place a body."""
    body = load_body(options.body)
    measurements = (static.measurements if static else {}) | trial.measurements
    radius = _radius(measurements)
    standing = assign(body, static, radius, False) if static else None
    if standing and missing_landmarks(trial.places):
        trial = named_as(trial, standing.trial)
    own = assign(body, trial, radius, bool(standing and standing.mirrored))
    lost = missing_landmarks(own.trial.places)
    astray = tuple(f"{m.label} is not where the {m.place} can be." for m in own.proposed if m.place in lost)
    explained = replace(own.trial, warnings=own.trial.warnings + astray)
    if problem := placement_problem(explained, standing.trial if standing else None):
        raise SynthError(problem)
    difference = static_difference(own.trial, standing.trial) if standing else 0.0
    return Subject(own, standing, difference, radius, measurements)


def calibrate_subject(subject: Subject, options: FitOptions, shape: Shape | None = None) -> Calibration:
    """With `shape`, the subject's body is known from another trial, and only the markers are placed."""
    trial, keep_shape = subject.own.trial, shape is not None
    sample = replace(trial, positions=trial.positions[key_frames(trial, KEY_FRAMES)].astype(float))
    shares = np.full(len(sample.positions), 1 / len(sample.positions))
    anchored = np.full(len(shares), not (subject.static and missing_landmarks(trial.places)))
    computed, first_shape = subject.own.computed, shape or subject.own.shape
    if subject.static:
        static = subject.static.trial
        standing = key_frames(static, STATIC_FRAMES)
        sample = merge_static(sample, replace(static, positions=static.positions[standing]))
        shares = np.r_[shares, np.full(len(standing), 1 / len(standing))] / 2
        anchored = np.r_[anchored, np.ones(len(standing), bool)]
        computed, first_shape = computed | subject.static.computed, first_shape or subject.static.shape
    if first_shape is None:
        raise SynthError(f"{trial.path} cannot be placed on a body: no frame shows a knee and its ankle together.")

    start = MarkerModel.bare(load_body(options.body), first_shape, subject.radius, [])
    anchors = replace(sample, positions=sample.positions[anchored])
    model, pose, columns = _fit_landmarks(start, anchors, shares[anchored] / shares[anchored].sum(), keep_shape)
    unused = dict.fromkeys(computed, COMPUTED)
    others = [c for c, marker in enumerate(sample.markers) if c not in columns and marker.label not in unused]
    for column, found in zip(others, _attach(model, pose, anchors, others), strict=True):
        if isinstance(found, str):
            unused[sample.markers[column].label] = found
        else:
            columns.append(column)
            model = replace(model, sites=(*model.sites, Site(found[0])), offsets=np.r_[model.offsets, [found[1]]])
    markers, observed = tuple(sample.markers[column] for column in columns), sample.positions[:, columns]
    if not anchored.all():
        pose = solve_afresh(model.kinematics, observed)
    model, pose = calibrate(model, observed, pose, shares, 3, keep_shape)

    guessed = frozenset((subject.static or subject.own).guessed)
    rules = Rules(options, subject.radius, leg_length(model), subject.measurements, guessed)
    at = by_place(model, markers, observed)
    centres, rejected = rules.with_body(at, model, pose)
    posture = level_gaze(model.body, model.shape, pose)
    posture |= {} if bare_legs(at) else flat_soles(model.body, model.shape, pose)
    targets = centres | {name: Centre(track, POSTURE_SIGMA, "") for name, track in posture.items()}
    model = replace(model, centres={name: target.sigma for name, target in targets.items()})
    observed = np.concatenate([observed, np.stack([target.track for target in targets.values()], 1)], 1)
    model, pose = calibrate(model, observed, pose, shares, 6, keep_shape)
    own = np.where(np.array(columns) < len(trial.markers), columns, -1)
    return Calibration(replace(model, centres={}), rules, markers, own, unused, at, centres, rejected)


def by_place(model: MarkerModel, markers: tuple[Marker, ...], positions: Points) -> dict[str, Points]:
    """The tracks of the markers that are on landmarks or wands."""
    return {
        marker.place: positions[:, index]
        for index, (marker, site) in enumerate(zip(markers, model.sites, strict=True))
        if marker.place and (site.landmark or marker.place == f"{SEGMENTS[site.segment]}_wand")
    }


def _fit_landmarks(
    start: MarkerModel, sample: Trial, shares: Array, keep_shape: bool
) -> tuple[MarkerModel, Pose, list[int]]:
    """Fits the markers on landmarks, without those that prove to be elsewhere. Returns their columns too."""
    on_landmarks = {column: m.place for column, m in enumerate(sample.markers) if m.place and m.place in LANDMARKS}
    while True:
        model = MarkerModel.bare(start.body, start.shape, start.radius, list(on_landmarks.values()))
        observed = sample.positions[:, list(on_landmarks)]
        model, pose = calibrate(model, observed, solve_afresh(model.kinematics, observed), shares, 6, keep_shape)
        axes = forward_kinematics(pose, model.kinematics.bones).axes[:, model.segments]
        distances = length(model.offsets + median(unrotate(axes, observed - model.kinematics.points(pose))))
        strays = {
            column: f"{sample.markers[column].label} is {1000 * away:.0f} mm from {name}"
            for (column, name), away in zip(on_landmarks.items(), distances, strict=True)
            if away > 0.03 + 2.5 * LANDMARKS[name].reach
        }
        if not strays:
            return model, pose, list(on_landmarks)
        on_landmarks = {column: name for column, name in on_landmarks.items() if column not in strays}
        if not can_be_fitted({*on_landmarks.values(), *(sample.places - LANDMARKS.keys())}):
            raise SynthError(
                f"{sample.path} cannot be placed on a body: {', '.join(strays.values())}. "
                "Check those labels in the capture software."
            )


def _attach(model: MarkerModel, pose: Pose, sample: Trial, columns: list[int]) -> list[tuple[int, Points] | str]:
    """For each of these markers, the segment that carries it and its position there, or the reason why none does."""
    posed, tracks = MOVED_BY[model.segments].any(0), sample.positions[:, columns]
    found = BodySurface(model.body, model.shape, model.radius).locate(pose, tracks, posed[None])
    results: list[tuple[int, Points] | str] = []
    for index, column in enumerate(columns):
        marker, height, wobble = sample.markers[column], found.height[0, index], found.wobble[0, index]
        expected = np.arange(len(SEGMENTS)) == (segment_of(marker.place) if marker.place else -1)
        named = expected & (marker.certainty > 0)
        near = np.where(named, np.abs(height) < FARTHEST_NAMED, (height > -DEEPEST) & (height < FARTHEST))
        fits = near & (wobble < np.where(named, LOOSEST_NAMED, LOOSEST))
        cost = wobble / 0.004 + np.abs(height) / 0.015 - expected * (8 if marker.place in WANDS else 4)
        best = np.where(fits, cost, np.inf).argmin()
        if fits.any():
            results.append((int(best), found.local[0, index, best]))
        elif not present(tracks[:, index]).any():
            results.append("too seldom seen")
        elif expected.any() and not posed[expected].any():
            results.append(ALONE)
        else:
            results.append(INSIDE if (height < -DEEPEST).any() else OFF_THE_BODY)
    return results
