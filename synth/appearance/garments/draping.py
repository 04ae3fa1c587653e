"""How the cloth of tops and trousers falls in a pose. It lies on what is under it, and hangs off what is over it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import JOINT
from synth.appearance.garments.folds import Creases, Folds
from synth.appearance.posture import Posture
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length, perpendicular, unit
from synth.surfaces.mesh import Mesh, vertex_normals
from synth.surfaces.textures import painted

_ARMS = [
    (JOINT[f"{side}_{start}"], JOINT[f"{side}_{end}"], radius)
    for side in SIDES
    for start, end, radius in (("shoulder", "elbow", 0.05), ("elbow", "wrist", 0.045))
]
_ON_TRUNK = np.array([not name.endswith(("shoulder", "elbow", "radioulnar", "wrist")) for name in JOINT], float)


@dataclass(frozen=True, eq=False)
class Drape:
    """The cloth step of one garment. Its arrays, in metres, are for the outside, whose vertices come first."""

    faces: Array
    weights: sparse.csr_array
    give: Array
    """How far each vertex may fall or swing."""
    slack: Array
    """How far it may move in before it meets the body, or the garment beneath."""
    relief: Array
    """The share of the folds' height that moves it. The normal map shows all of it."""
    moved: Array
    """For each of the whole mesh's vertices, the one that it moves with, or -1."""
    folds: Folds

    def __call__(self, mesh: Mesh, posture: Posture) -> Mesh:
        """The skinned mesh, with its cloth fallen and folded."""
        points = mesh.vertices[: len(self.give)]
        normals = vertex_normals(points, self.faces)
        lengthwise, pull = np.hsplit(self.weights @ np.c_[posture.axes[..., 2], posture.pull], 2)
        moves = perpendicular(pull, unit(lengthwise))
        moves *= (self.give / np.maximum(length(moves), 1))[:, None]
        out = dot(moves, normals)
        creases = self.folds.in_pose(points)
        wanted = np.minimum(
            np.maximum(out, -self.slack) + self.relief * creases.at_vertices, self._room(points, posture)
        )
        moves += (np.maximum(wanted, -self.slack) - out)[:, None] * normals
        texture, relief = (painted(each, creases, shared=False) for each in (Creases.colours, Creases.normals))
        vertices = mesh.vertices + np.r_[moves, np.zeros((1, 3))][self.moved]
        return replace(mesh, vertices=vertices, texture=texture, material=replace(mesh.material, normal_map=relief))

    def _room(self, points: Points, posture: Posture) -> Array:
        """How far cloth on the trunk or legs is from an arm, which presses it in. Negative inside one."""
        room = np.full(len(points), np.inf)
        for start, end, radius in _ARMS:
            offset, bone = points - posture.joints[start], posture.joints[end] - posture.joints[start]
            along = np.clip(offset @ bone / (bone @ bone), 0.3, 1.2)
            room = np.minimum(room, length(offset - along[:, None] * bone) - radius * posture.scale)
        return room + 0.3 * (1 - self.weights @ _ON_TRUNK)
