"""A piece of a dressed person in the rest pose, with the weights by which it follows the skeleton."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import Pose
from synth.appearance.cross_sections import RING_POINTS
from synth.body.model import Body, Shape
from synth.body.skinning import skin
from synth.geometry.arrays import Array, Points, dot, smoothstep, unit
from synth.surfaces.mesh import Mesh

CLOSE_CLOTHING = 0.06
"""Cloth within this many metres of the skin counts as lying on it."""


@dataclass(frozen=True, eq=False)
class SkinnedMesh:
    """Skin, a garment or hair."""

    name: str
    """skin, top, bottom, skirt, shoes or hair; or clothes, for a user's garment."""
    mesh: Mesh
    weights: sparse.csr_array
    anchors: Points
    """For each vertex, the point of the skin beneath it."""
    hangs: Array | bool = False
    """Which vertices hang free of the skin, however near it they are."""
    right_half: "SkinnedMesh | None" = None
    """A skirt is made once around each leg, and posed to span the two. This is the right leg's."""

    def posed(self, body: Body, shape: Shape, pose: Pose) -> Mesh:
        """The mesh in the world, in the first frame of the pose."""
        vertices = skin(body, shape, pose, self.mesh.vertices, self.weights)
        if self.right_half:
            vertices = _around_both(vertices, self.right_half.posed(body, shape, pose).vertices)
        return replace(self.mesh, vertices=vertices)

    def without(self, hidden: Array) -> "SkinnedMesh":
        """The same mesh without the faces whose vertices are all hidden."""
        mesh = self.mesh
        kept = ~hidden[mesh.faces].all(1)
        used = np.zeros(len(hidden), bool)
        used[mesh.faces[kept]] = True
        rows, faces = np.flatnonzero(used), (np.cumsum(used) - 1)[mesh.faces[kept]]
        tint = mesh.tint[rows] if mesh.tint.ndim == 2 else mesh.tint
        mesh = replace(mesh, vertices=mesh.vertices[rows], faces=faces, uv=mesh.uv[kept], tint=tint)
        return SkinnedMesh(self.name, mesh, self.weights[rows], self.anchors[rows])


def _around_both(left: Points, right: Points) -> Points:
    """Each vertex goes with the leg that is farther out in its direction, so the cloth spans the two."""
    middle = ((left + right) / 2).reshape(-1, RING_POINTS, 3)
    outward = unit(middle - middle.mean(1, keepdims=True)).reshape(-1, 3)
    apart = left - right
    share = smoothstep(dot(unit(apart), outward), -0.4, 0.4)
    return right + share[:, None] * apart
