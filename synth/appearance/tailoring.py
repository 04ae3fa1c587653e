"""Where garments end on a body, and how to cut them out of its skin. Nothing here knows a vertex number."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import trimesh
from scipy import sparse

from synth.anatomy.landmarks import LANDMARK, REFERENCE_STATURE
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT
from synth.body.model import Body
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length
from synth.surfaces.mesh import border_edges

UNDERLAP = 0.02
"""Skin goes on this far under a hem. The rest of what a garment covers is removed, so it cannot poke through."""


@dataclass(frozen=True, eq=False)
class Cut:
    """A piece of the skin's mesh, with the vertices of its border moved onto a smooth line."""

    sample: sparse.csr_array
    """Takes any values on the skin's vertices to the piece's."""
    faces: Array
    skin_faces: Array
    border: Array
    """(edges, 2)"""
    depth: Array
    """How far inside the piece each of the skin's vertices is, in metres; negative outside."""


class BodyCoordinates:
    """Tailor's coordinates on the mean body, scaled to the reference stature."""

    def __init__(self, body: Body) -> None:
        shape = body.shape(np.zeros(body.shape_size))
        scale = REFERENCE_STATURE / body.stature(shape)
        self.body = body
        self.vertices, self.joints, self.landmarks = (
            body.vertices(shape) * scale,
            shape.joints * scale,
            body.landmarks(shape) * scale,
        )
        self.left = self.vertices[:, 1] > 0
        self.arm, self.leg, self.foot = (self.share(f"left_{n}", f"right_{n}") for n in ("upper_arm", "thigh", "foot"))
        self.head = self.share("head")
        self.along_arm = self._along("shoulder", "elbow", "wrist")
        self.along_leg = self._along("hip", "knee", "ankle")
        self.eyes = (self.landmark("left_eye") + self.landmark("right_eye")) / 2
        self.head_centre = self.eyes - (0.082, 0, 0)

    def landmark(self, name: str) -> Points:
        return self.landmarks[LANDMARK[name]]

    def share(self, *segments: str) -> Array:
        """How much each vertex follows these segments and all beyond them."""
        return self.body.weights @ MOVED_BY[:, [SEGMENT[name] for name in segments]].any(1)

    def _along(self, *joints: str) -> Array:
        folded = self.vertices * np.where(self.left[:, None], 1, (1, -1, 1))
        first, middle, last = (self.joints[JOINT[f"left_{name}"]] for name in joints)
        upper, lower = (dot(folded - a, b - a) / dot(b - a, b - a) for a, b in ((first, middle), (middle, last)))
        return np.where(upper + lower < 1, upper, 1 + lower)

    @cached_property
    def crotch(self) -> float:
        midline = (np.abs(self.vertices[:, 1]) < 0.006) & (self.vertices[:, 2] > -0.2)
        return float(self.vertices[midline, 2].min())

    @cached_property
    def uv(self) -> dict[str, Array]:
        """Texture coordinates of each face's corners, in metres, wrapped around the trunk and around the limbs."""
        x, y, z = self.vertices.T
        faces = self.body.faces

        def wrap(angle: Array, radius: float, height: Array, start: float) -> Array:
            corners = np.unwrap(angle[faces], axis=1)
            return np.stack([start + radius * corners, height[faces]], -1)

        def limb(name: str) -> Array:
            segment = np.where(self.left, SEGMENT[f"left_{name}"], SEGMENT[f"right_{name}"])
            return self.body.to_local(self.vertices, segment, self.joints)

        sign = np.where(self.left, 1, -1)
        trunk = wrap(np.arctan2(y, 1.3 * (x - 0.01)), 1 / (2 * np.pi), z + 0.14, 0.5)
        arm = np.where(self.along_arm[:, None] < 1, limb("upper_arm"), limb("forearm"))
        leg = np.where(self.along_leg[:, None] < 1, limb("thigh"), limb("shank"))
        sleeves = wrap(np.arctan2(arm[:, 0], sign * arm[:, 1]), 0.05, 0.9 - 0.27 * self.along_arm, 1)
        legs = wrap(np.arctan2(leg[:, 0], sign * leg[:, 1]), 0.5 / (2 * np.pi), 0.9 - 0.41 * self.along_leg, 0.25)
        head = self.vertices - self.head_centre
        return {
            "top": np.where(self.arm[faces].mean(1)[:, None, None] > 0.6, sleeves, trunk),
            "bottom": legs,
            "hair": wrap(np.arctan2(head[:, 1], head[:, 0] + 0.6 * head[:, 2]), 1 / (2 * np.pi), 3 * z, 0.5),
        }

    def top(self, sleeve: float, hem: float, neckline: float) -> Array:
        """Depth inside a top whose hem is this high above the hips, and whose neck is this much wider than a collar."""
        neck = self.vertices - self.joints[JOINT["cervical"]]
        below = 0.012 - neckline - 0.55 * neck[:, 0] - neck[:, 2]
        beside = np.minimum(np.abs(neck[:, 1]) - 0.066 - neckline, 0.03 - neck[:, 2])
        ends = np.where(self.arm > 0.5, 0.27 * (sleeve - self.along_arm), self.vertices[:, 2] - hem)
        return np.where(self.head > 0.5, -0.03, np.minimum(np.maximum(below, beside), ends))

    def bottom(self, leg: float) -> Array:
        waist = 0.135 - 0.12 * self.vertices[:, 0] - self.vertices[:, 2]
        return np.where(self.arm > 0.5, -0.1, np.minimum(waist, 0.41 * (leg - self.along_leg)))

    def scalp(self, forehead: float) -> Array:
        head = self.vertices - self.head_centre
        around = np.degrees(np.abs(np.arctan2(head[:, 1], head[:, 0])))
        hairline = np.interp(
            around, [0, 35, 58, 72, 88, 108, 135, 180], [forehead, forehead, 0.03, 0, 0.012, -0.03, -0.06, -0.07]
        )
        ears = (
            np.min([length(self.vertices - self.landmark(f"{side}_ear") - (-0.004, 0, 0.003)) for side in SIDES], 0)
            - 0.03
        )
        return np.where(self.body.eyeballs | (length(head) < 0.05), -0.05, np.minimum(head[:, 2] - hairline, ears))


@cache
def body_coordinates(body: Body) -> BodyCoordinates:
    return BodyCoordinates(body)


@lru_cache(maxsize=200)
def cut(body: Body, piece: str, *sizes: float) -> Cut:
    """The piece is one of the chart's methods, with its sizes."""
    depth = getattr(body_coordinates(body), piece)(*sizes)
    skin_faces = np.flatnonzero((depth[body.faces] > 0).any(1))
    used, faces = np.unique(body.faces[skin_faces], return_inverse=True)
    faces, own = faces.reshape(-1, 3), depth[used]
    edges = trimesh.geometry.faces_to_edges(faces)
    both = np.concatenate([edges, edges[:, ::-1]])

    crossing = both[(own[both[:, 0]] <= 0) & (own[both[:, 1]] > 0)]
    crossing = crossing[np.argsort(own[crossing[:, 1]], kind="stable")]
    partner = np.arange(len(used))
    partner[crossing[:, 0]] = crossing[:, 1]  # the deepest neighbour is written last
    pull = np.where(own <= 0, own / np.minimum(own - own[partner], -1e-9), 0)
    rows = np.tile(np.arange(len(used)), 2)
    sample = sparse.csr_array((np.r_[1 - pull, pull], (rows, np.r_[used, used[partner]])), (len(used), len(depth)))

    return Cut(sample, faces, skin_faces, border_edges(faces), depth)
