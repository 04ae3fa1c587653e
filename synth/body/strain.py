"""How far the skin is stretched from the standing pose, everywhere and over each muscle."""

from functools import cache, lru_cache

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT, SEGMENTS, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.body.skinning import skin
from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, Points, dot

STANDING = Pose(np.zeros((1, len(SEGMENTS), 3)), np.zeros((1, 3)))
_LIMB_ENDS = {
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}


class Strain:
    """One person's skin, to be compared with itself in other poses. A stretch of 1 is no change in length."""

    def __init__(self, body: Body, shape: Shape) -> None:
        self._body, self._shape, self._bind = body, shape, body.vertices(shape)
        self._standing = self._triangles(STANDING)
        self._areas = np.sqrt(np.linalg.det(_metric(self._standing)).clip(0))

    def _triangles(self, pose: Pose) -> Points:
        return skin(self._body, self._shape, pose, self._bind, self._body.skinning)[self._body.faces]

    def stretches(self, pose: Pose) -> Array:
        """(faces, 2) the larger and smaller principal stretch in the first frame of the pose."""
        return principal_stretches(self._standing, self._triangles(pose))

    def at_vertices(self, stretches: Array) -> Array:
        """(vertices, 2) the means of the faces around each vertex."""
        return self._means(_faces_of_vertices(self._body), stretches)

    def over_muscles(self, stretches: Array) -> dict[str, Array]:
        """The means over the skin of each muscle that lies beneath it."""
        names, regions = muscle_regions(self._body)
        return dict(zip(names, self._means(regions, stretches), strict=True))

    def _means(self, groups: sparse.csr_array, values: Array) -> Array:
        return np.asarray(groups @ (self._areas[:, None] * values) / (groups @ self._areas).clip(1e-18)[:, None])


@lru_cache(maxsize=2)
def _faces_of_vertices(body: Body) -> sparse.csr_array:
    faces = np.arange(len(body.faces)).repeat(3)
    return sparse.csr_array((np.ones(len(faces)), (body.faces.ravel(), faces)), (len(body.weights), len(body.faces)))


def _metric(triangles: Points) -> Array:
    edges = triangles[:, 1:] - triangles[:, :1]
    return edges @ edges.swapaxes(1, 2)


def principal_stretches(before: Points, after: Points) -> Array:
    """(N, 2) the largest and the smallest factor by which lengths change in each of the triangles (N, 3, 3)."""
    (e, f, _, g), (E, F, _, G) = (_metric(each).reshape(-1, 4).T for each in (before, after))
    area = np.maximum(e * g - f * f, 1e-24)
    mean, product = (E * g - 2 * F * f + G * e) / (2 * area), (E * G - F * F) / area
    spread = np.sqrt((mean**2 - product).clip(0))
    return np.sqrt(np.c_[mean + spread, mean - spread].clip(0))


@cache
def muscle_regions(body: Body) -> tuple[list[str], sparse.csr_array]:
    """The muscles that have a region in `assets/muscles.yaml`, and (muscles, faces) 1 for the faces in each."""
    shape = body.shape(np.zeros(body.shape_size))
    centres = skin(body, shape, STANDING, body.vertices(shape), body.skinning)[body.faces].mean(1)
    joints = forward_kinematics(STANDING, body.bones(shape.joints)).joints[0]
    moved = MOVED_BY[body.segments[body.faces[:, 0]]]
    arms = moved[:, [SEGMENT[f"{side}_upper_arm"] for side in SIDES]].any(1)
    regions = {}
    for name, row in table("muscles").items():
        for side, sign in SIDES.items() if "skin" in row else ():
            bone, first, last, direction, spread = row["skin"]
            if bone == "trunk":
                ends, own = ["pelvis", "cervical"], ~arms & ~moved[:, SEGMENT["head"]]
            else:
                ends = [f"{side}_{joint}" for joint in _LIMB_ENDS[bone]]
                own = moved[:, SEGMENT[f"{side}_thigh" if bone in ("thigh", "shank") else f"{side}_upper_arm"]]
            start, end = joints[[JOINT[joint] for joint in ends]]
            along = dot(centres - start, end - start) / dot(end - start, end - start)
            forward, left, _ = (centres - start - along[:, None] * (end - start)).T
            turn = (np.degrees(np.arctan2(sign * left, forward)) - direction + 180) % 360 - 180
            regions[f"{side}_{name}"] = own & (first < along) & (along < last) & (np.abs(turn) < spread)
    return list(regions), sparse.csr_array(np.array(list(regions.values()), float))
