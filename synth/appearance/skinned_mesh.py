"""A piece of a dressed person in the rest pose, with the weights by which it follows the skeleton."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import Pose
from synth.appearance.posture import AT_REST, Posture
from synth.body.model import Body, Shape
from synth.body.skinning import skin
from synth.geometry.arrays import Array, Points
from synth.surfaces.mesh import Mesh

CLOSE_CLOTHING = 0.06
"""Cloth within this many metres of the skin counts as lying on it."""


@dataclass(frozen=True, eq=False)
class SkinnedMesh:
    """Skin, a garment or hair."""

    name: str
    """Such as skin, hair, top, bottom, skirt, shoes or headwear; or clothes, for a user's garment."""
    mesh: Mesh
    weights: sparse.csr_array
    anchors: Points
    """For each vertex, the point of the skin beneath it."""
    hangs: Array | bool = False
    """Which vertices hang free of the skin, however near it they are."""
    drape: Callable[[Mesh, Posture], Mesh] | None = None
    """The cloth step, which takes the skinned mesh to the one that is drawn."""

    def posed(self, body: Body, shape: Shape, pose: Pose, pull: Points = AT_REST) -> Mesh:
        """The mesh in the world, in the first frame of the pose. `pull` is from `pull_on_cloth`."""
        mesh = replace(self.mesh, vertices=skin(body, shape, pose, self.mesh.vertices, self.weights))
        return self.drape(mesh, Posture.of(body, shape, pose, pull)) if self.drape else mesh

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
