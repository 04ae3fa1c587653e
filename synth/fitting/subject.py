"""Puts a trial's markers on a body: which sits where, and what shape and joint centres they imply."""

from dataclasses import dataclass, replace

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import SEGMENTS, Pose, forward_kinematics
from synth.body.library import load_body
from synth.body.model import Shape
from synth.fitting.attachment import attach
from synth.fitting.calibration import MarkerModel, Site, calibrate
from synth.fitting.ground import flat_soles
from synth.fitting.naming import check_names, key_frames, rough_shape
from synth.fitting.natural import level_gaze
from synth.fitting.rules import Centre, FitOptions, Rules, leg_length
from synth.fitting.solver import solve_afresh
from synth.fitting.static import merge_static
from synth.geometry.arrays import Array, Points, length, median, unrotate
from synth.mocap.marker_map import missing_landmarks, placement_problem
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

KEY_FRAMES, STATIC_FRAMES = 30, 3
USUAL_MARKER_RADIUS = 0.007
POSTURE_SIGMA = 0.005


@dataclass(frozen=True)
class Calibration:
    model: MarkerModel
    rules: Rules
    markers: tuple[Marker, ...]
    """One for each of the figure's sites."""
    columns: Array
    """Each site's column in the trial's positions, or -1 when only the static trial has it."""
    labels: dict[str, str]
    """How each of the file's labels was understood."""
    methods: dict[str, str]
    """How each joint centre that a rule gave was obtained."""


def calibrate_trial(trial: Trial, static: Trial | None, options: FitOptions, shape: Shape | None = None) -> Calibration:
    """With `shape`, the subject's body is known from another trial, and only the markers are placed."""
    if problem := placement_problem(trial, static):
        raise SynthError(problem)
    body = load_body(options.body)
    measurements = (static.measurements if static else {}) | trial.measurements
    radius = measurements.get("marker_diameter", 2 * USUAL_MARKER_RADIUS) / 2
    named = {marker.label: marker.place for marker in trial.markers}
    trial = check_names(body, trial, radius)
    sample = replace(trial, positions=trial.positions[key_frames(trial, KEY_FRAMES)])
    shares = np.full(len(sample.positions), 1 / len(sample.positions))
    anchored = np.ones(len(shares), bool)
    if static:
        static = check_names(body, static, radius)
        standing = key_frames(static, STATIC_FRAMES)
        sample = merge_static(sample, replace(static, positions=static.positions[standing]))
        shares = np.r_[shares, np.full(len(standing), 1 / len(standing))] / 2
        anchored = np.r_[anchored & (not missing_landmarks(trial.places)), np.ones(len(standing), bool)]

    start = MarkerModel.bare(body, shape or rough_shape(body, sample), radius, [])
    model, pose, columns, notes = _place_markers(start, sample, anchored, shares, keep_shape=shape is not None)
    markers, observed = tuple(sample.markers[column] for column in columns), sample.positions[:, columns]
    if not anchored.all():
        pose = solve_afresh(model.kinematics, observed)
    model, pose = calibrate(model, observed, pose, shares, 3, shape is not None)

    rules = Rules(options, radius, leg_length(model), measurements)
    centres = rules.with_body(by_place(model, markers, observed), model, pose)
    posture = flat_soles(model.body, model.shape, pose) | level_gaze(model.body, model.shape, pose)
    targets = centres | {name: Centre(track, POSTURE_SIGMA, "") for name, track in posture.items()}
    model = replace(model, centres={name: target.sigma for name, target in targets.items()})
    observed = np.concatenate([observed, np.stack([target.track for target in targets.values()], 1)], 1)
    model, pose = calibrate(model, observed, pose, shares, 6, shape is not None)

    for marker, site in zip(markers, model.sites, strict=True):
        understood = site.landmark or f"rides on {SEGMENTS[site.segment]}"
        given = named.get(marker.label)
        corrected = (
            f" (the label says {given}, the geometry does not)" if given in LANDMARKS and given != site.landmark else ""
        )
        notes[marker.label] = understood + corrected
    labels = {label: notes[label] for label in named} | {
        label: f"ignored: {why}" for label, why in trial.ignored.items()
    }
    methods = {name: centre.method for name, centre in centres.items()}
    own = np.where(np.array(columns) < len(trial.markers), columns, -1)
    return Calibration(replace(model, centres={}), rules, markers, own, labels, methods)


def by_place(model: MarkerModel, markers: tuple[Marker, ...], positions: Points) -> dict[str, Points]:
    """The tracks of the markers that are on landmarks or wands."""
    return {
        marker.place: positions[:, index]
        for index, (marker, site) in enumerate(zip(markers, model.sites, strict=True))
        if marker.place and (site.landmark or marker.place == f"{SEGMENTS[site.segment]}_wand")
    }


def _place_markers(
    start: MarkerModel, sample: Trial, anchored: Array, shares: Array, keep_shape: bool
) -> tuple[MarkerModel, Pose, list[int], dict[str, str]]:
    """Fit the markers on landmarks, drop those that prove not to be, and attach all the rest to segments."""
    positions, shares = sample.positions[anchored], shares[anchored] / shares[anchored].sum()
    on_landmarks = {column: m.place for column, m in enumerate(sample.markers) if m.place and m.place in LANDMARKS}
    while True:
        model = MarkerModel.bare(start.body, start.shape, start.radius, list(on_landmarks.values()))
        observed = positions[:, list(on_landmarks)]
        model, pose = calibrate(model, observed, solve_afresh(model.kinematics, observed), shares, 6, keep_shape)
        strays = _strays(model, observed, pose)
        if not strays:
            break
        on_landmarks = {column: name for column, name in on_landmarks.items() if name not in strays}
        if missing := missing_landmarks(set(on_landmarks.values())):
            raise SynthError(
                f"{sample.path} cannot be placed on a body: the markers read as {', '.join(missing)} are not where "
                "those landmarks can be. Check the labels, or say where they are with --marker-map."
            )

    others = [column for column in range(len(sample.markers)) if column not in on_landmarks]
    columns, sites, offsets, notes = list(on_landmarks), list(model.sites), list(model.offsets), {}
    found = attach(model, pose, positions[:, others], [sample.markers[column].place for column in others])
    for column, result in zip(others, found, strict=True):
        if isinstance(result, str):
            notes[sample.markers[column].label] = f"ignored: {result}"
        else:
            columns.append(column)
            sites.append(Site(result[0]))
            offsets.append(result[1])
    return replace(model, sites=tuple(sites), offsets=np.array(offsets)), pose, columns, notes


def _strays(model: MarkerModel, observed: Points, pose: Pose) -> set[str]:
    kinematics = model.kinematics
    axes = forward_kinematics(pose, kinematics.bones).axes[:, kinematics.segments]
    distances = length(model.offsets + median(unrotate(axes, observed - kinematics.points(pose))))
    names = [site.landmark or "" for site in model.sites]
    return {name for name, away in zip(names, distances, strict=True) if away > 0.03 + 2.5 * LANDMARKS[name].slack}
