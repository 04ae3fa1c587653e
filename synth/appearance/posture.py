"""What loose cloth and hair need to know of a pose: where the skeleton is, and which way they are pulled."""

from dataclasses import dataclass

import numpy as np

from synth.anatomy.landmarks import REFERENCE_STATURE
from synth.anatomy.skeleton import PARENTS, SEGMENTS, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.geometry.arrays import UP, Array, Points, Rotations

PAST_RATE, PAST_FRAMES = 30, 20
"""A person's past is so many poses a second, and at most so many of them. Any earlier swing has died away."""
GRAVITY, FREQUENCY, DAMPING, DRAG = 9.81, 10.0, 0.5, 0.9
"""Cloth swings as a pendulum: m/s², rad/s, a share of critical damping, and the air's pull in m/s² for each m/s."""
AT_REST = np.tile(-UP, (len(SEGMENTS), 1))
_MIDDLES = np.eye(len(SEGMENTS)) + (np.arange(len(SEGMENTS))[:, None] == PARENTS)
_MIDDLES /= _MIDDLES.sum(1, keepdims=True)


@dataclass(frozen=True)
class Posture:
    """One pose in the world, with a row for each segment. Lengths are in metres."""

    joints: Points
    axes: Rotations
    turns: Rotations
    """From the rest pose."""
    pull: Points
    """Gravity, inertia and the air together, in multiples of gravity."""
    scale: float
    """The stature as a multiple of the reference stature."""

    @classmethod
    def of(cls, body: Body, shape: Shape, pose: Pose, pull: Points = AT_REST) -> "Posture":
        """In the first frame of the pose."""
        frames = forward_kinematics(pose[:1], body.bones(shape.joints))
        turns = frames.axes[0] @ body.bind.transpose(0, 2, 1)
        return cls(frames.joints[0], frames.axes[0], turns, pull, body.stature(shape) / REFERENCE_STATURE)


def past_frames(frame: int, rate: float, valid: Array) -> Array:
    """The frames of a motion that make up its past at this one, which comes last. They go back to any gap."""
    frames = frame - np.round(np.arange(PAST_FRAMES) * rate / PAST_RATE).astype(int)
    known = (frames == frame) | ((frames >= 0) & valid[np.maximum(frames, 0)])
    return frames[np.logical_and.accumulate(known)][::-1]


def pull_on_cloth(body: Body, shape: Shape, past: Pose | None) -> Points:
    """(segments, 3) the pull on what hangs from each segment after these poses, in multiples of gravity."""
    if past is None or len(past) < 3:
        return AT_REST
    middles = _MIDDLES @ forward_kinematics(past, body.bones(shape.joints)).joints
    velocity = np.diff(middles, axis=0) * PAST_RATE
    forces = -np.diff(velocity, axis=0) * PAST_RATE - DRAG * velocity[1:]
    ago = (np.arange(len(forces))[::-1] + 1) / PAST_RATE
    response = np.exp(-DAMPING * FREQUENCY * ago) * np.sin(FREQUENCY * np.sqrt(1 - DAMPING**2) * ago)
    response *= FREQUENCY / np.sqrt(1 - DAMPING**2) / PAST_RATE
    return AT_REST + np.tensordot(response, forces, 1) / GRAVITY
