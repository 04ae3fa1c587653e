"""Legs for recordings that have markers on only one of them, or on neither."""

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT, SEGMENTS, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES, mirrored
from synth.geometry.arrays import (
    UP,
    Array,
    axes_from,
    dot,
    length,
    peaks,
    rotate,
    smoothstep,
    to_matrices,
    to_vectors,
    unit,
)

SHORTEST_STRIDE = 0.25
"""A foot that moves this far to and fro beneath the pelvis is taking steps."""
IN_PLACE = 0.5
"""The feet stay planted while the pelvis moves less than this, in metres."""


def plant_feet(body: Body, shape: Shape, pose: Pose, valid: Array) -> Pose:
    """Gives a recording of the upper body legs that stand or sit, with the feet at rest on the floor.

    The lab's floor is taken to be at zero if the hips are at a height for sitting or standing above it. The feet of
    someone who leaves their place are drawn along beneath them.
    """
    bones = body.bones(shape.joints)
    thigh, shank = length(bones[[JOINT["left_knee"], JOINT["left_ankle"]]])
    ankle_height = shape.joints[JOINT["left_ankle"], 2] - body.landmarks(shape)[LANDMARK["left_heel_sole"], 2]
    hips = np.percentile(pose.position[valid, 2], 90)
    drop = hips - ankle_height if 0.8 * shank < hips - ankle_height < thigh + shank else 0.995 * (thigh + shank)
    ahead = thigh * smoothstep(drop, shank + 0.8 * thigh, shank + 0.3 * thigh)
    ankles = forward_kinematics(pose, bones).joints[:, [JOINT[f"{side}_hip"] for side in SIDES]]
    pelvis = to_matrices(pose.angles[:, 0])
    left = pelvis[:, :, 1]
    if np.ptp(pose.position[valid, :2], axis=0).max() < IN_PLACE:
        ankles, left = np.median(ankles[valid], axis=0, keepdims=True), left[valid].mean(0, keepdims=True)
    forward = unit(np.cross(left, UP))
    feet = axes_from(UP + 0 * forward, forward)
    ankles = (ankles + ahead * forward[:, None]) * (1, 1, 0) + (hips - drop) * UP
    angles = pose.angles.copy()
    for index, side in enumerate(SIDES):
        reach = ankles[:, index] - pose.position - rotate(pelvis, bones[JOINT[f"{side}_hip"]])
        span = length(reach).clip(abs(thigh - shank) + 0.05, thigh + shank - 1e-4)
        knee = np.pi - np.arccos((thigh**2 + shank**2 - span**2) / (2 * thigh * shank))
        lead = np.arcsin(shank * np.sin(knee) / span)
        upper = axes_from(-reach, forward) @ to_matrices(np.outer(-lead, [0, 1, 0]))
        bend = to_matrices(np.outer(knee, [0, 1, 0]))
        turns = {"thigh": pelvis.swapaxes(1, 2) @ upper, "shank": bend, "foot": (upper @ bend).swapaxes(1, 2) @ feet}
        for name, turn in turns.items():
            angles[:, SEGMENT[f"{side}_{name}"]] = to_vectors(turn)
    return Pose(angles, pose.position)


def copy_leg(body: Body, shape: Shape, pose: Pose, valid: Array, rate: float, side: str) -> Pose:
    """Gives one side the mirror image of the other leg: half a stride apart in gait, and otherwise at the same time."""
    legs = np.flatnonzero(MOVED_BY[:, SEGMENT[f"{side}_thigh"]])
    sources = np.array([SEGMENT[mirrored(SEGMENTS[segment])] for segment in legs])
    frames = np.flatnonzero(valid)
    sample = forward_kinematics(pose[frames[: round(20 * rate)]], body.bones(shape.joints))
    ankle = sample.joints[:, JOINT[mirrored(f"{side}_ankle")]] - sample.joints[:, 0]
    reach = dot(ankle, np.cross(sample.axes[:, 0, :, 1], UP))
    turns = np.sort(np.concatenate([peaks(sign * reach, round(0.3 * rate), 0.02) for sign in (1, -1)]))
    turns = turns[np.abs(reach[turns] - np.median(reach)) > SHORTEST_STRIDE / 3]
    lag = 0
    if len(turns) > 2:  # stance and swing together make a stride
        lag = round(np.median(frames[turns[2:]] - frames[turns[:-2]]) / 2)
    elif len(turns) == 2:
        lag = int(frames[turns[1]] - frames[turns[0]])
    shifted = np.where(frames + lag <= frames[-1], frames + lag, frames - lag)
    angles = pose.angles.copy()
    angles[np.ix_(frames, legs)] = pose.angles[np.ix_(frames[np.searchsorted(frames, shifted)], sources)] * (-1, 1, -1)
    return Pose(angles, pose.position)
