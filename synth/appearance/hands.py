"""Bends the fingers. The wrist and the knuckles, which carry the hand's keypoints, stay where they are."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import SEGMENT
from synth.appearance.rest_body import RestBody
from synth.body import makehuman_data
from synth.body.model import Body
from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, Points, Rotations, rotate, to_matrices


@cache
def _fingers(body: Body, side: str) -> tuple[Array, sparse.csr_array, Array]:
    """The skin's vertices on the fingers, their weights on the 15 bones, and the vertices (5, 4, 8) at the joints."""
    letter = side[0]
    bones = [f"finger{finger}-{link}.{letter.upper()}" for finger in range(1, 6) for link in range(1, 4)]
    weights = makehuman_data.bone_weights(bones)[body.skin]
    rows = np.flatnonzero(weights.any(1))
    joints = [[makehuman_data.vertex_group(f"joint-{letter}-finger-{f}-{j}") for j in range(1, 5)] for f in range(1, 6)]
    return rows, sparse.csr_array(weights[rows]), np.array(joints)


@cache
def _turns(body: Body, side: str, grip: str) -> Rotations:
    """(5, 3, 3, 3) how each bone of the thumb and fingers turns from the bind pose."""
    row, sign, hand = table("looks")["grips"][grip], SIDES[side], body.bind[SEGMENT[f"{side}_hand"]]
    bends = np.linspace(row.get("others", row["index"]), row["little"], 4)
    bends[0] = row["index"]
    fingers = to_matrices(-sign * np.radians(bends.cumsum(1))[..., None] * hand[:, 0])
    bones = np.diff(body.base_stack[0, _fingers(body, side)[2][0]].mean(1), axis=0)
    aims = np.multiply(row["thumb"], (1, -sign, -1)) @ hand.T
    thumb = [Rotation.align_vectors(aim, bone)[0].as_matrix() for aim, bone in zip(aims, bones, strict=True)]
    return np.concatenate([[thumb], fingers])


def bend_fingers(rest_body: RestBody, vertices: Points, grips: tuple[str, str]) -> Points:
    """The skin's vertices with the left and the right hand in these grips of `assets/looks.yaml`."""
    vertices = vertices.copy()
    for side, grip in zip(SIDES, grips, strict=True):
        rows, weights, at_joints = _fingers(rest_body.body, side)
        joints, turns = rest_body.base[at_joints].mean(2), _turns(rest_body.body, side, grip)
        bones = rotate(turns, np.diff(joints, axis=1))
        shifts = joints[:, :1] + bones.cumsum(1) - bones - rotate(turns, joints[:, :3])
        change = (weights @ (turns - np.eye(3)).reshape(-1, 9)).reshape(-1, 3, 3)
        vertices[rows] += rotate(change, vertices[rows]) + weights @ shifts.reshape(-1, 3)
    return vertices
