"""Trial to Motion, with a report on how far the result can be trusted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.skeleton import JOINT, Pose
from synth.body.model import Shape
from synth.body.motion import FORMAT_VERSION, Motion
from synth.fitting import ground
from synth.fitting.gait import gait_events
from synth.fitting.natural import fill_unmarked
from synth.fitting.rules import FitOptions
from synth.fitting.subject import Calibration, calibrate_trial
from synth.fitting.tracking import Tracking, track
from synth.geometry.arrays import Array, Points, length, present, single
from synth.mocap.trial import Trial
from synth.reporting.errors import SynthError

CLEAN_ENOUGH = 0.002
WORST_RMS_MM = 25
MOST_REJECTED = 0.2
FEWEST_VALID = 0.5
"""Of the frames in which the markers are there."""


@dataclass(frozen=True)
class Fit:
    motion: Motion
    report: dict[str, Any]
    markers: Points
    """(F, M, 3) the markers that were used, in the world."""
    errors: Array
    """(F, M) their distances from the body's."""


def site_positions(trial: Trial, calibration: Calibration) -> Points:
    return np.where(calibration.columns[:, None] >= 0, trial.positions[:, calibration.columns], np.nan)


def _without_rejected(trial: Trial, calibration: Calibration, tracking: Tracking) -> Trial:
    """Mislabelled frames bend the calibration, and with it the joints of every good frame."""
    positions = np.where(tracking.valid[:, None, None], trial.positions, np.nan)
    frames, sites = np.nonzero(tracking.rejected)
    positions[frames, calibration.columns[sites]] = np.nan
    return replace(trial, positions=positions)


def fit_trial(
    trial: Trial, static: Trial | None = None, options: FitOptions | None = None, shape: Shape | None = None
) -> Fit:
    """With `shape`, the subject's body is the one that another of their trials gave."""
    options = options or FitOptions()
    with threadpool_limits(1):  # the matrices are small, and results must not depend on the number of cores
        calibration = calibrate_trial(trial, static, options, shape)
        positions = site_positions(trial, calibration)
        tracking = track(calibration, positions, trial.rate)
        if tracking.rejected.mean() > CLEAN_ENOUGH and tracking.valid.any():
            calibration = calibrate_trial(_without_rejected(trial, calibration, tracking), static, options, shape)
            positions = site_positions(trial, calibration)
            tracking = track(calibration, positions, trial.rate)
    report = _report(trial, calibration, tracking)
    _refuse_if_poor(trial, report, present(positions), tracking.valid)

    model, valid = calibration.model, tracking.valid
    body, shape = model.body, model.shape
    pose = fill_unmarked(tracking.pose, np.isfinite(tracking.errors), model.segments, trial.rate)
    floor = np.array([0, 0, ground.find_floor(body, shape, pose, valid)])
    pose = Pose(pose.angles, pose.position - floor)
    support = ground.find_support(body, shape, pose, valid, trial.rate)
    pose = ground.bend_toes(body, shape, pose, support)
    to_world = trial.source_to_world.copy()
    to_world[:3, 3] -= floor
    motion = Motion(options.body, shape, pose, valid, tracking.measured, support, trial.rate, to_world)
    motion = replace(motion, events=gait_events(motion, trial.events))
    return Fit(motion, report, single(positions - floor), single(tracking.errors))


def _rms_mm(errors: Array) -> float | None:
    known = errors[np.isfinite(errors)]
    return round(1000 * float(np.sqrt(np.mean(known**2))), 2) if known.size else None


def _report(trial: Trial, calibration: Calibration, tracking: Tracking) -> dict[str, Any]:
    own = calibration.columns >= 0
    columns = calibration.columns[own]
    recorded, spikes = trial.recorded[:, columns], trial.spikes[:, columns]
    errors = np.where(recorded & ~spikes, tracking.errors[:, own], np.nan)[tracking.valid]
    rejected = recorded & (spikes | tracking.rejected[:, own])
    model = calibration.model
    measured = dict(zip(ANATOMICAL.names, tracking.measured.any(0), strict=True))
    fallback = {True: "the fitted body's joint, from its girth and the motion", False: "not measured"}
    bones = length(model.kinematics.bones)
    return {
        "format_version": FORMAT_VERSION,
        "body": model.body.name,
        "marker_set": trial.marker_set,
        "frames": len(tracking.valid),
        "rate": trial.rate,
        "marker_rms_mm": _rms_mm(errors),
        "valid_share": round(float(tracking.valid.mean()), 4),
        "rejected_share": round(float(rejected.sum() / recorded.sum()), 4),
        "stature_m": round(model.body.stature(model.shape), 3),
        "segment_lengths_mm": {
            f"{side}_{name}": round(1000 * float(bones[JOINT[f"{side}_{end}"]]), 1)
            for side in ("left", "right")
            for name, end in (("thigh", "knee"), ("shank", "ankle"), ("upper_arm", "elbow"))
        },
        "joint_centres": {
            name: calibration.methods.get(name, fallback[True]) if measured[name] else fallback[False]
            for name in ANATOMICAL.names
            if name in JOINT
        },
        "marker_error_mm": {trial.markers[c].label: _rms_mm(error) for c, error in zip(columns, errors.T, strict=True)},
        "labels": calibration.labels,
    }


def _refuse_if_poor(trial: Trial, report: dict[str, Any], seen: Array, valid: Array) -> None:
    complete = seen.sum(1) >= 0.9 * seen.sum(1).max()
    if not valid.any():
        cause = "in no frame do the markers determine the pelvis and both legs"
    elif report["marker_rms_mm"] > WORST_RMS_MM:
        cause = f"the markers lie {report['marker_rms_mm']:.0f} mm (RMS) from the body, and the limit is {WORST_RMS_MM}"
    elif report["rejected_share"] > MOST_REJECTED:
        cause = f"{report['rejected_share']:.0%} of the samples are far from the body"
    elif valid[complete].mean() < FEWEST_VALID:
        cause = f"only {valid[complete].mean():.0%} of the frames with all their markers give a possible pose"
    else:
        return
    raise SynthError(
        f"{trial.path} gives a fit too poor to trust: {cause}. See how its labels were read with `synth inspect`, "
        "and correct them with --marker-map or in the capture software."
    )
