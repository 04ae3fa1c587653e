"""Moves bind-pose vertices with the skeleton."""

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import PARENTS, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.geometry.arrays import Array, Points, dot, rotate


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
    return (linear + screwed) / 2
