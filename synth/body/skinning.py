"""Moves bind-pose vertices with the skeleton."""

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import PARENTS, SEGMENT, Frames, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length, rotate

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
    frames = forward_kinematics(pose[:1], body.bones(shape.joints))
    turns = frames.axes[0] @ body.bind.transpose(0, 2, 1)
    shifts = frames.joints[0] - rotate(turns, shape.joints)
    linear = rotate((weights @ turns.reshape(-1, 9)).reshape(-1, 3, 3), vertices) + weights @ shifts

    real = Rotation.from_matrix(turns).as_quat()
    for child, parent in enumerate(PARENTS[1:], 1):
        real[child] *= np.copysign(1, real[child] @ real[parent])
    dual = np.c_[real[:, 3:] * shifts + np.cross(shifts, real[:, :3]), -dot(shifts, real[:, :3])] / 2
    real, dual = weights @ real, weights @ dual
    size = np.sqrt(dot(real, real))[:, None]
    (axis, angle), (moment, pitch) = np.hsplit(real / size, [3]), np.hsplit(dual / size, [3])
    screwed = vertices + 2 * (
        np.cross(axis, np.cross(axis, vertices) + angle * vertices + moment) + angle * moment - pitch * axis
    )
    return (linear + screwed) / 2 + _shoulder_slide(body, frames, shape, weights)


def _shoulder_slide(body: Body, frames: Frames, shape: Shape, weights: sparse.csr_array | Array) -> Points:
    """How the flesh between arm and trunk moves with the shoulder blade, for which the skeleton has no segment.

    Without it, a hanging arm leaves a square, swollen shoulder, and a raised one pulls the armpit out into a wing.
    """
    arms, girdles = frames.axes[0, _ARMS], frames.axes[0, _CLAVICLES]
    raised = body.bind[_ARMS, 2, 2] - dot(arms[..., 2], girdles[..., 2])
    outward, upward = (np.interp(raised, _RAISED, slide) for slide in _SLIDES)
    size = length(shape.joints[_ARMS[0]] - shape.joints[_ARMS[1]])
    slides = size * rotate(girdles, np.c_[np.zeros(2), outward * (1, -1), upward])
    on_arms, on_trunk = np.hsplit(weights @ _ARMS_AND_TRUNK, [2])
    return np.asarray(np.maximum(4 * on_arms * on_trunk, 0) ** 0.75 @ slides)
