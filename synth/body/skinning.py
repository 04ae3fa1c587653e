"""Moves bind-pose vertices with the skeleton."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import PARENTS, SEGMENT, Frames, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length, rotate
from synth.surfaces import kernels
from synth.surfaces.kernels import add, cross, mix, store, triple

_ARMS, _CLAVICLES = ([SEGMENT[f"{side}_{name}"] for side in SIDES] for name in ("upper_arm", "clavicle"))
_TRUNK = [*_CLAVICLES, *(SEGMENT[name] for name in ("abdomen", "thorax", "neck"))]
_ARMS_AND_TRUNK = np.c_[np.eye(len(SEGMENT))[:, _ARMS], np.eye(len(SEGMENT))[:, _TRUNK].sum(1)]
_RAISED, _SLIDES = (-0.3, 0, 1.5), ((-0.014, 0, -0.055), (-0.03, 0, 0.12))
"""How far the elbow is above its bind pose, in lengths of the upper arm; and the slide there, outward and upward, as a
share of the distance between the shoulders."""


def skin(body: Body, shape: Shape, pose: Pose, vertices: Points, weights: sparse.csr_array | Array) -> Points:
    """The vertices in the first frame of the pose.

    Blending matrices shrinks a bent or twisted joint and blending dual quaternions swells it, so this takes the mean.
    """
    table, slides = _transforms(
        body, np.vstack([shape.joints, pose.angles[0], pose.position[0]], dtype=float).tobytes()
    )
    posed = np.array(vertices, float, order="C")
    _move(posed, np.ascontiguousarray(weights @ table), slides)
    return posed


@lru_cache(maxsize=1)  # each part of a person asks for the same
def _transforms(body: Body, joints_and_pose: bytes) -> tuple[Array, Points]:
    """A row for each segment: its matrix, shift, dual quaternion, and whether it is arm or trunk. And the slides."""
    joints, angles, position = np.split(np.frombuffer(joints_and_pose).reshape(-1, 3).copy(), [len(SEGMENT), -1])
    frames = forward_kinematics(Pose(angles[None], position), body.bones(joints))
    turns = frames.axes[0] @ body.bind.transpose(0, 2, 1)
    shifts = frames.joints[0] - rotate(turns, joints)
    real = Rotation.from_matrix(turns).as_quat()
    for child, parent in enumerate(PARENTS[1:], 1):
        real[child] *= np.copysign(1, real[child] @ real[parent])
    dual = np.c_[real[:, 3:] * shifts + np.cross(shifts, real[:, :3]), -dot(shifts, real[:, :3])] / 2
    return np.c_[turns.reshape(-1, 9), shifts, real, dual, _ARMS_AND_TRUNK], _shoulder_slides(body, frames, joints)


def _shoulder_slides(body: Body, frames: Frames, joints: Points) -> Points:
    """(2, 3) how the flesh between each arm and the trunk moves with the shoulder blade, which is no segment of ours.

    Without it, a hanging arm leaves a square, swollen shoulder, and a raised one pulls the armpit out into a wing.
    """
    arms, girdles = frames.axes[0, _ARMS], frames.axes[0, _CLAVICLES]
    raised = body.bind[_ARMS, 2, 2] - dot(arms[..., 2], girdles[..., 2])
    outward, upward = (np.interp(raised, _RAISED, slide) for slide in _SLIDES)
    return length(joints[_ARMS[0]] - joints[_ARMS[1]]) * rotate(girdles, np.c_[np.zeros(2), outward * (1, -1), upward])


@kernels.kernel
def _move(vertices: Points, blended: Array, slides: Points) -> None:
    """Poses the vertices in place, each by its blend of the rows of `_transforms`."""
    for index in range(len(vertices)):
        at = triple(vertices[index])
        row = blended[index]
        turned = kernels.dot(triple(row), at), kernels.dot(triple(row[3:]), at), kernels.dot(triple(row[6:]), at)
        axis, angle, moment, pitch = triple(row[12:]), row[15], triple(row[16:]), row[19]
        screw = cross(axis, add(add(cross(axis, at), at, angle), moment, 1.0))
        screwed = add(at, add(add(screw, moment, angle), axis, -pitch), 2 / (kernels.dot(axis, axis) + angle * angle))
        moved = mix(add(turned, triple(row[9:]), 1.0), screwed, 0.5)
        for side in range(2):
            between = 4 * row[20 + side] * row[22]
            if between > 0:
                moved = add(moved, triple(slides[side]), between**0.75)
        store(vertices[index], moved)
