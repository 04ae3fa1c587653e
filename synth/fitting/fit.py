"""Trial to Motion, with a report on how far the result can be trusted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT, SEGMENTS, Pose, forward_kinematics
from synth.body.activity import crank_centre
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS, Shape
from synth.body.motion import FORMAT_VERSION, Motion
from synth.config.tables import SIDES, unsided
from synth.fitting import ground, verdict
from synth.fitting.assignment.assign import Assigner, assign_markers
from synth.fitting.gait import gait_events
from synth.fitting.natural import fill_unmarked
from synth.fitting.rules import FitOptions
from synth.fitting.subject import Calibration, Subject, calibrate_subject, read_subject
from synth.fitting.tracking import Tracking, site_positions, track
from synth.fitting.unmarked_legs import copy_leg, plant_feet
from synth.geometry.arrays import Array, Points, blocks, length, present, rotate, single, spread
from synth.mocap.marker_map import bare_legs
from synth.mocap.trial import Event, Marker, Trial

CLEAN_ENOUGH = 0.002


@dataclass(frozen=True)
class Fit:
    """One person's fitted motion, and how far it can be trusted."""

    motion: Motion
    report: dict[str, Any]
    """What `synth fit` writes as JSON, with the `verdict` and its `warnings`."""
    markers: Points
    """(F, M, 3) the markers that were used, in the world."""
    errors: Array
    """(F, M) their distances from the body's."""


def _without_rejected(subject: Subject, calibration: Calibration, tracking: Tracking) -> Subject:
    """Mislabelled frames bend the calibration, and with it the joints of every good frame."""
    rows = spread(np.arange(len(tracking.valid)), 4000)
    positions = subject.own.trial.positions[rows]
    frames, sites = np.nonzero(tracking.rejected[rows])
    positions[~tracking.valid[rows]] = positions[frames, calibration.columns[sites]] = np.nan
    return replace(subject, own=replace(subject.own, trial=replace(subject.own.trial, positions=positions)))


def fit_trial(
    trial: Trial,
    static: Trial | None = None,
    options: FitOptions | None = None,
    shape: Shape | None = None,
    assign: Assigner = assign_markers,
) -> Fit:
    """Fits a body to one person's markers, or raises SynthError if the fit is refused.

    With `shape`, the subject's body is the one that another of their trials gave. `assign` decides what each
    marker is, and may be one that remembers its answers.
    """
    options = options or FitOptions()
    with threadpool_limits(1):  # the matrices are small, and results must not depend on the number of cores
        subject = read_subject(trial, static, options, assign)
        trial = subject.own.trial
        calibration = calibrate_subject(subject, options, shape)
        tracking = track(calibration, trial)
        if tracking.rejected.mean() > CLEAN_ENOUGH and tracking.valid.any():
            calibration = calibrate_subject(_without_rejected(subject, calibration, tracking), options, shape)
            tracking = track(calibration, trial)
    positions = site_positions(trial.positions, calibration)
    quality = _quality(trial, calibration, tracking)
    verdict.refuse_if_poor(subject, calibration, quality, present(positions), tracking.valid)
    findings = verdict.warnings(subject, calibration, tracking, quality)
    doubtful = {joint for finding in findings for joint in finding.joints}
    measured = tracking.measured & [not name.startswith(tuple(doubtful)) for name in ANATOMICAL.names]
    motion = _on_the_ground(calibration, tracking, trial, measured)
    motion = replace(motion, events=gait_events(motion, _trusted_events(subject)))
    positions += single(motion.source_to_world[:3, 3])
    report = report_of(trial, motion, quality, [finding.text for finding in findings])
    return Fit(motion, report | _marker_report(subject, calibration, motion), positions, tracking.errors)


def _on_the_ground(calibration: Calibration, tracking: Tracking, trial: Trial, measured: Array) -> Motion:
    """The tracked poses with their unmarked parts filled in, and the floor at Z = 0."""
    body, shape, valid = calibration.model.body, calibration.model.shape, tracking.valid
    pose, moved = tracking.pose, np.isfinite(tracking.errors) @ MOVED_BY[calibration.model.segments]
    bare = bare_legs(calibration.at)
    if len(bare) == 1:
        pose = copy_leg(body, shape, pose, valid, trial.rate, bare[0])
        moved |= MOVED_BY[:, SEGMENT[f"{bare[0]}_thigh"]]
    pose = fill_unmarked(pose, moved, trial.rate)
    if len(bare) == 2:
        pose = plant_feet(body, shape, pose, valid)
    sample = forward_kinematics(pose[spread(np.flatnonzero(valid), 1000)], body.bones(shape.joints))
    pedalling = crank_centre(sample.to_world(KEYPOINT_SEGMENTS, body.local_keypoints(shape))) is not None
    floor = np.array([0, 0, ground.find_floor(body, shape, pose, valid) - ground.PEDAL_CLEARANCE * pedalling])
    pose = Pose(pose.angles, pose.position - floor)
    support = ground.find_support(body, shape, pose, valid, trial.rate)
    for block in blocks(len(pose)):
        pose[block] = ground.bend_toes(body, shape, pose[block], support[block])
    to_world = trial.source_to_world.copy()
    to_world[:3, 3] -= floor
    worn, kinematics = calibration.columns >= 0, calibration.model.kinematics
    segments = kinematics.segments[worn]
    markers = shape.joints[segments] + rotate(body.bind[segments], kinematics.local[worn])
    return Motion(body.name, shape, pose, valid, measured, support, trial.rate, to_world, (), markers, segments)


def _trusted_events(subject: Subject) -> tuple[Event, ...]:
    """A force plate's contact was given to the heel above it, going by that heel's label."""
    pairs = zip(subject.own.proposed, subject.own.trial.markers, strict=True)
    as_labelled = all(given.place == read.place for given, read in pairs if unsided(given.place or "") == "heel")
    return tuple(event for event in subject.own.trial.events if as_labelled or event.source != "force_plate")


def rms_mm(errors: Array) -> float | None:
    """Of distances in metres, without their NaN. None if there is no other."""
    known = errors[np.isfinite(errors)]
    return round(1000 * float(np.sqrt(np.mean(known**2, dtype=float))), 2) if known.size else None


def _quality(trial: Trial, calibration: Calibration, tracking: Tracking) -> verdict.Quality:
    own = calibration.columns >= 0
    columns = calibration.columns[own]
    recorded, spikes = trial.recorded[:, columns], trial.spikes[:, columns]
    errors = np.where(recorded & ~spikes, tracking.errors[:, own], np.nan)[tracking.valid]
    rejected = recorded & (spikes | tracking.rejected[:, own])
    return verdict.Quality(
        rms_mm(errors),
        {trial.markers[column].label: rms_mm(error) for column, error in zip(columns, errors.T, strict=True)},
        round(float(tracking.valid.mean()), 4),
        round(float(rejected.sum() / recorded.sum()), 4),
    )


def report_of(trial: Trial, motion: Motion, quality: verdict.Quality, warnings: list[str]) -> dict[str, Any]:
    """The part of a fit's report that does not depend on how the motion was found."""
    body = load_body(motion.body)
    bones = length(body.bones(motion.shape.joints))
    return {
        "format_version": FORMAT_VERSION,
        "verdict": "check" if warnings else "good",
        "warnings": warnings,
        "notes": list(trial.notes),
        "body": body.name,
        "marker_set": trial.marker_set,
        "up": trial.up,
        "frames": len(motion.valid),
        "rate": trial.rate,
        "marker_rms_mm": quality.rms_mm,
        "valid_share": quality.valid_share,
        "rejected_share": quality.rejected_share,
        "stature_m": round(body.stature(motion.shape), 3),
        "segment_lengths_mm": {
            f"{side}_{name}": round(1000 * float(bones[JOINT[f"{side}_{end}"]]), 1)
            for side in SIDES
            for name, end in (("thigh", "knee"), ("shank", "ankle"), ("upper_arm", "elbow"))
        },
        "joint_centres": {name: "not measured" for name in ANATOMICAL.names if name in JOINT},
        "marker_error_mm": quality.marker_mm,
        "landmark_distance_mm": {},
    }


def _marker_report(subject: Subject, calibration: Calibration, motion: Motion) -> dict[str, Any]:
    """The rest of it: the rule for each measured joint, and where each marker turned out to be."""
    model, methods = calibration.model, {name: centre.method for name, centre in calibration.centres.items()}
    fallback = {True: "the fitted body's joint, from its girth and the motion", False: "not measured"}
    measured = dict(zip(ANATOMICAL.names, motion.measured.any(0), strict=True))
    return {
        "joint_centres": {
            name: methods[name] if known and name in methods else fallback[known]
            for name, known in measured.items()
            if name in JOINT
        },
        "landmark_distance_mm": {
            marker.label: round(1000 * float(length(offset)), 1)
            for marker, site, offset in zip(calibration.markers, model.sites, model.offsets, strict=True)
            if site.landmark
        },
        "labels": _labels(subject, calibration),
    }


def _labels(subject: Subject, calibration: Calibration) -> dict[str, str]:
    """How each of the file's labels was understood."""
    sites = {marker.label: site for marker, site in zip(calibration.markers, calibration.model.sites, strict=True)}

    def meaning(given: Marker) -> str:
        site = sites.get(given.label)
        if site is None:
            return f"ignored: {calibration.unused[given.label]}"
        understood = site.landmark or f"rides on {SEGMENTS[site.segment]}"
        if site.landmark in given.meanings or not (site.landmark or given.place in LANDMARKS):
            return understood
        why = f"the label says {given.place}, the geometry does not" if given.place else "by position"
        return f"{understood} ({why})"

    ignored = {label: f"ignored: {why}" for label, why in subject.own.trial.ignored.items()}
    return {marker.label: meaning(marker) for marker in subject.own.proposed} | ignored
