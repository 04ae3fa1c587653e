"""Poses a body on joint centres that are given. The body says what is hidden; the given points stay the labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from threadpoolctl import threadpool_limits

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import JOINT, Pose
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS, Body, Shape
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.fitting import ground
from synth.fitting.fit import rms_mm
from synth.fitting.gait import gait_events
from synth.fitting.solver import KinematicModel, solve, solve_afresh
from synth.fitting.verdict import FEW_VALID, FEWEST_VALID
from synth.footage.joint_table import NEEDED, read_joint_table
from synth.geometry.arrays import UP, Points, length, median, present
from synth.mocap.axes import METRES, Z_UP
from synth.reporting.errors import SynthError

SIGMA = 0.01
"""How closely the body follows a joint centre, and each of the subject's lengths, in metres."""
WORST_FIT = 0.06
"""A frame whose joints are farther than this from the body's on average, in metres, is not labelled."""
USUAL_THIGH = 0.4
_LENGTHS = ("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "shoulder")


def upright_joints(path: Path) -> tuple[dict[str, Points], float, Points]:
    """A table's tracks in metres with Z up, their rate in Hz, and the 4×4 matrix that took them there."""
    tracks, rate = read_joint_table(path)
    thigh = median(length(tracks["left_hip"] - tracks["left_knee"]))
    rise = median(np.sum([tracks[f"{side}_shoulder"] - tracks[f"{side}_ankle"] for side in SIDES], 0))
    if not (thigh > 0 and present(rise)):
        raise SynthError(f"{path} has no row with the shoulders, hips, knees and ankles.")
    scale = min((METRES[name] for name in ("m", "cm", "mm")), key=lambda each: abs(np.log(each * thigh / USUAL_THIGH)))
    turn = scale * max(Z_UP.values(), key=lambda each: each[2] @ rise)
    return {name: track @ turn.T for name, track in tracks.items()}, rate, block_diag(turn, 1)


def fit_joints(path: Path) -> tuple[Motion, Points, dict[str, Any]]:
    """The motion, its keypoints (F, K, 3) with the table's own in place of the body's, and a report like a fit's."""
    (tracks, rate, to_world), body = upright_joints(path), load_body()
    rows, given = [KEYPOINT[name] for name in tracks], np.stack(list(tracks.values()), 1)
    shape = _shape(body, tracks)
    local = body.local_keypoints(shape)[rows]
    model = KinematicModel(body.bones(shape.joints), KEYPOINT_SEGMENTS[rows], local, np.full(len(rows), SIGMA))
    with threadpool_limits(1):
        pose = solve_afresh(model, given, [1.0] * 20)
        pose = _feet_above_floor(body, shape, model, pose, given)
    errors = length(model.points(pose) - given)
    valid = present(np.stack([tracks[name] for name in NEEDED])).all(0)
    valid[valid] = np.nanmean(errors[valid], 1) < WORST_FIT
    if valid.mean() < FEWEST_VALID:
        raise SynthError(
            f"A body can take the pose in only {valid.mean():.0%} of the rows of {path}. Check that its axes are "
            "right-handed, and that left and right are the person's own."
        )
    floor = ground.find_floor(body, shape, pose, valid)
    pose, to_world[2, 3] = Pose(pose.angles, pose.position - floor * UP), -floor
    measured = np.zeros((len(pose), len(KEYPOINT)), bool)
    measured[:, rows] = present(given)
    support = ground.find_support(body, shape, pose, valid, rate)
    motion = Motion(body.name, shape, pose, valid, measured, support, rate, to_world)
    keypoints = motion.keypoints()
    keypoints[:, rows] = np.where((present(given) & valid[:, None])[..., None], given - floor * UP, keypoints[:, rows])
    share = float(valid.mean())
    warnings = [f"Only {share:.0%} of its rows hold a whole pose that a body can take."] * (share < FEW_VALID)
    report = {"marker_set": "table of joint centres", "frames": len(pose), "rate": round(rate, 3), "notes": []}
    report |= {"marker_rms_mm": rms_mm(errors[valid]), "valid_share": round(share, 4)}
    report |= {"rejected_share": 0.0, "joint_centres": dict.fromkeys(tracks, "as given")}
    report |= {"verdict": "check" if warnings else "good", "warnings": warnings}
    return replace(motion, events=gait_events(motion, ())), keypoints, report


def _feet_above_floor(body: Body, shape: Shape, model: KinematicModel, pose: Pose, given: Points) -> Pose:
    """A foot with only an ankle follows its shank, and so would point into the floor behind a bent knee."""
    toes, ankles = ([KEYPOINT[f"{side}_{name}"] for side in SIDES] for name in ("mtp", "ankle"))
    rows, rest = toes + ankles, body.keypoints(shape)
    both = KinematicModel(
        model.bones,
        np.r_[model.segments, KEYPOINT_SEGMENTS[rows]],
        np.r_[model.local, body.local_keypoints(shape)[rows]],
        np.r_[model.sigma, [SIGMA] * len(rows)],
    )
    feet = both.points(pose)[:, -len(rows) :]
    lowest = np.percentile(feet[:, 2:, 2].min(1), 10) - (rest[ankles, 2] - rest[toes, 2]).mean()
    feet[feet[..., 2] >= lowest] = np.nan
    feet[..., 2] = np.maximum(feet[..., 2], lowest)
    feet[:, 2:] = np.nan
    return solve(both, np.concatenate([given, feet], 1), pose, [1.0] * 4)


def _shape(body: Body, tracks: dict[str, Points]) -> Shape:
    """The likeliest body with the table's lengths of limbs and trunk."""
    pairs = [(f"{side}_{a}", f"{side}_{b}") for side in SIDES for a, b in _LENGTHS]
    wanted = {(a, b): median(length(tracks[a] - tracks[b])) for a, b in pairs if {a, b} <= tracks.keys()}
    wanted = {pair: value for pair, value in wanted.items() if np.isfinite(value)}
    bones = np.stack([body.joint_stack[:, JOINT[a]] - body.joint_stack[:, JOINT[b]] for a, b in wanted], 1)
    change = ((bones[1:] * bones[0]).sum(2) / length(bones[0])).T
    lacking = np.array(list(wanted.values())) - length(bones[0])
    return body.shape(change.T @ np.linalg.solve(change @ change.T + SIGMA**2 * np.eye(len(wanted)), lacking))
