"""An animated skeleton to a Motion: the rig's joint angles on our body, with the feet where the rig puts them."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import HIGHEST, LOWEST, SEGMENT, Pose, forward_kinematics
from synth.body.library import load_body
from synth.body.model import Body, Shape
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.fitting import ground
from synth.fitting.calibration import likeliest_shape
from synth.fitting.fit import Fit, report_of, rms_mm
from synth.fitting.gait import gait_events
from synth.fitting.rig_pose import rig_angles
from synth.fitting.rules import FitOptions
from synth.fitting.solver import KinematicModel, solve
from synth.fitting.tracking import TWISTED
from synth.fitting.verdict import FEW_VALID, FEWEST_VALID, Quality
from synth.geometry.arrays import (
    UP,
    Array,
    Points,
    dot,
    interpolated,
    length,
    median,
    rotate,
    runs,
    single,
    smoothstep,
    to_matrices,
)
from synth.mocap.axes import Z_UP, turned_upright
from synth.mocap.trial import Trial
from synth.reporting.errors import SynthError

LEG = "thigh", "shank", "foot"
ANGLE_SIGMA, BODY_SIGMA, FOOT_SIGMA = np.radians(1.5), 0.01, 0.0005
"""How closely the body follows the rig's joint angles, and in metres its pelvis and hands, and its feet."""
HAND_LENGTH, HAND_CLEARANCE = 0.17, 0.035
SLIPPING = 0.5
"""A foot near the floor is planted while it moves more slowly than this, in metres a second."""
LONGEST_SLIP = 0.1
"""A planted foot is held back by at most this many metres. One that creeps farther is meant to glide."""
FADE_SECONDS = 0.1
"""A foot's correction starts and ends gradually, with this standard deviation."""
NOTE = "The file holds an animated skeleton and no markers, so no keypoint counts as measured."
_FEET, _HANDS = ([SEGMENT[f"{side}_{name}"] for side in SIDES] for name in ("foot", "hand"))


def retarget(trial: Trial, options: FitOptions | None = None, shape: Shape | None = None) -> Fit:
    """Moves a body as the trial's skeleton moves, or raises SynthError if no person can move so.

    With `shape`, the subject's body is the one that another of their trials gave.
    """
    assert trial.rotations is not None
    body, up = load_body((options or FitOptions()).body), _find_up(trial)
    names = [marker.key for marker in trial.markers]
    legs = np.array([[names.index(f"{side}_{name}") for name in LEG] for side in SIDES])
    leg = float(median(length(np.diff(trial.positions[:, legs], axis=2))).sum(1).mean())
    shape = shape or likeliest_shape(body, np.ones((1, 2)), [leg])  # its other proportions are often too stylised
    scale = _leg_length(shape) / leg
    joints = scale * trial.positions.astype(float) @ Z_UP[up].T
    axes = Z_UP[up] @ trial.rotations
    at = dict(zip(names, joints.swapaxes(0, 1), strict=True))
    with threadpool_limits(1):
        angles = rig_angles(at, dict(zip(names, axes.swapaxes(0, 1), strict=True)))
        valid = (np.abs(angles - angles.clip(LOWEST, HIGHEST)) < TWISTED).all((1, 2)) & ~trial.spikes[:, 0]
        _refuse_if_impossible(trial, at, angles, valid)
        pose, floor = _on_the_floor(body, shape, angles, at, valid, trial.rate)
    support = ground.find_support(body, shape, pose, valid, trial.rate)
    pose = ground.bend_toes(body, shape, pose, support)
    to_world = block_diag(scale * Z_UP[up], 1) @ trial.source_to_world
    to_world[2, 3] -= floor
    measured = np.zeros((len(pose), len(ANATOMICAL.names)), bool)
    motion = Motion(body.name, shape, pose, valid, measured, support, trial.rate, to_world)
    motion = replace(motion, events=gait_events(motion, ()))
    followed = joints[:, legs.ravel()] - floor * UP
    own = motion.keypoints([f"{side}_{name}" for side in SIDES for name in ("hip", "knee", "ankle")])
    errors = length(own - followed)
    return Fit(motion, _report(replace(trial, up=up), motion, legs.ravel(), errors), single(followed), single(errors))


def _find_up(trial: Trial) -> str:
    """By posture, someone who lies throughout stands along a level axis. A usual floor under them gives that away."""
    by_posture, usual = turned_upright(trial).up, ("+Z", "+Y")
    hips = median(trial.positions[:, [marker.key.endswith("thigh") for marker in trial.markers]].mean(1))
    lowest = {name: np.median((trial.positions @ turn[2]).min(1)) for name, turn in Z_UP.items()}
    if by_posture in usual and (abs(lowest[by_posture]) < 0.25 or abs(hips @ Z_UP[by_posture][2]) < 0.02):
        return by_posture
    return next((name for name in usual if 0.05 < hips @ Z_UP[name][2] < 0.3 and lowest[name] > -0.1), by_posture)


def _leg_length(shape: Shape) -> float:
    return float(length(np.diff(shape.joints[[SEGMENT[f"left_{name}"] for name in LEG]], axis=0)).sum())


def _refuse_if_impossible(trial: Trial, at: dict[str, Points], angles: Array, valid: Array) -> None:
    forward = to_matrices(angles[:, 0])[..., 0]
    toes = sum(at.get(f"{side}_toes", at[f"{side}_foot"]) - at[f"{side}_foot"] for side in SIDES)
    if valid.mean() < FEWEST_VALID:
        mirrored = np.median(dot(np.asarray(toes), forward)) < -0.05
        raise SynthError(
            f"{trial.path} gives a pose that a person can take in only {valid.mean():.0%} of its frames. "
            + (
                "Its feet point backward, so its axes are left-handed or its sides are swapped. Export it again."
                if mirrored
                else "Check it in an animation program, and that its joints' names say what they are."
            )
        )


def _on_the_floor(
    body: Body, shape: Shape, angles: Array, at: dict[str, Points], valid: Array, rate: float
) -> tuple[Pose, float]:
    """Poses near these angles whose feet follow the rig's over a floor at Z = 0, and the height that the floor had."""
    bones = body.bones(shape.joints)
    ankles, wrists = (np.stack([at[f"{side}_{name}"] for side in SIDES], 1) for name in ("foot", "hand"))
    frames = forward_kinematics(Pose(angles, np.zeros((len(angles), 3))), bones)
    position = (ankles - frames.joints[:, _FEET]).mean(1)
    floor = ground.find_floor(body, shape, Pose(angles, position), valid)

    rows = [[LANDMARK[f"{side}_{part}_sole"] for part in ("heel", "ball")] for side in SIDES]
    soles = body.to_local(body.landmarks(shape)[rows], np.array(_FEET)[:, None], shape.joints)
    on_feet = np.concatenate([soles, np.tile(0.08 * np.eye(3)[1:], (2, 1, 1))], 1)  # with two that fix the foot's roll
    feet = ankles[:, :, None] + rotate(frames.axes[:, _FEET, None], on_feet) - floor * UP
    shifts = np.stack([_planting(feet[:, foot, :2], rate) for foot in range(2)], 1)
    pose = Pose(angles, position - floor * UP + shifts.mean(1))

    kinematics = KinematicModel(
        bones,
        np.r_[np.repeat(_FEET, 4), _HANDS, _HANDS, [0] * 6],
        np.r_[on_feet.reshape(-1, 3), np.zeros((2, 3)), [-HAND_LENGTH * UP] * 2, 0.15 * np.eye(3), -0.15 * np.eye(3)],
        np.r_[[FOOT_SIGMA] * 8, [BODY_SIGMA] * 10],
    )
    targets = kinematics.points(pose)
    targets[:, :8] = (feet + shifts[:, :, None]).reshape(len(pose), -1, 3)
    heights = wrists[..., 2] - floor  # a hand that the rig puts on the floor goes there, however long its arms are
    targets[:, 8:12, 2] += np.tile(smoothstep(heights, 0.3, 0.1) * (heights - targets[:, 8:10, 2]), 2)
    targets[:, 8:12, 2] = np.maximum(targets[:, 8:12, 2], HAND_CLEARANCE)
    return solve(kinematics, targets, pose, [1.0] * 6, (angles, ANGLE_SIGMA)), floor


def _planting(soles: Points, rate: float) -> Points:
    """(F, 3) shifts that hold a foot's heel or ball (F, 2, 3) in place on the floor, and never let it sink."""
    frames, heights = np.arange(len(soles)), soles[..., 2] - ground.SOLE
    speeds = length(ndimage.gaussian_filter1d(soles, max(0.03 * rate, 0.8), axis=0, order=1, mode="nearest")) * rate
    pivot = (speeds + 5 * heights).argmin(1)
    lowest = heights.min(1)
    planted = (speeds[frames, pivot] < SLIPPING) & (heights[frames, pivot] < ground.LOWEST_STEP)
    slips = np.diff(soles, axis=0, prepend=soles[:1])[frames, pivot]
    shifts, held = np.zeros_like(slips), np.zeros(len(soles), bool)
    for stance in runs(planted):
        if stance.stop - stance.start >= 0.05 * rate:
            drift = np.cumsum(slips[stance], axis=0)
            shifts[stance], held[stance] = (drift.mean(0) - drift).clip(-LONGEST_SLIP, LONGEST_SLIP), True
    shifts[:, 2] = -lowest
    if held.any():
        away = ndimage.distance_transform_edt(~held) / (FADE_SECONDS * rate)
        shifts = interpolated(frames, frames[held], shifts[held])
        shifts *= np.exp(-(away**2) / 2)[:, None]
    shifts[:, 2] = np.maximum(shifts[:, 2] * held.any(), -lowest)
    return shifts


def _report(trial: Trial, motion: Motion, followed: Array, errors: Array) -> dict[str, Any]:
    """Its errors are the distances between the legs' joints and the rig's."""
    share, kept = float(motion.valid.mean()), errors[motion.valid]
    by_joint = {trial.markers[column].label: rms_mm(error) for column, error in zip(followed, kept.T, strict=True)}
    warnings = [f"Only {share:.0%} of the frames hold a pose that a person can take."] * (share < FEW_VALID)
    report = report_of(trial, motion, Quality(rms_mm(kept), by_joint, round(share, 4), 0.0), warnings)
    labels = {marker.label: f"moves {marker.key}" for marker in trial.markers}
    ignored = {label: f"ignored: {why}" for label, why in trial.ignored.items()}
    return report | {"notes": [NOTE, *trial.notes], "labels": labels | ignored}
