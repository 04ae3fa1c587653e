"""Shoes and hats are shaped once, on the mean body, and then follow each person's skin."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, Points
from synth.surfaces.mesh import Mesh

_NEIGHBOURS = 16


@dataclass(frozen=True, eq=False)
class Last:
    """A mesh in the body coordinates, and the skin that carries it."""

    mesh: Mesh
    carried: sparse.csr_array
    """(vertices, the skin's vertices) shares that sum to 1."""
    offsets: Points
    nearest: Array
    weights: sparse.csr_array
    hangs: Array | bool

    @classmethod
    def on(cls, coordinates: BodyCoordinates, mesh: Mesh, region: Array, hangs: Array | bool = False) -> "Last":
        """Bind a mesh to the nearest of the skin's vertices in `region`."""
        rows, count = np.flatnonzero(region), len(mesh.vertices)
        distances, nearest = KDTree(coordinates.vertices[rows]).query(mesh.vertices, _NEIGHBOURS)
        shares = distances[:, -1:] - distances + 1e-6
        shares /= shares.sum(1, keepdims=True)
        layout = shares.ravel(), rows[nearest].ravel(), _NEIGHBOURS * np.arange(count + 1)
        carried = sparse.csr_array(layout, (count, len(region)))
        offsets = mesh.vertices - carried @ coordinates.vertices
        return cls(mesh, carried, offsets, rows[nearest[:, 0]], carried @ coordinates.body.skinning, hangs)

    def worn(self, rest_body: RestBody, name: str, mesh: Mesh) -> SkinnedMesh:
        """On this person. `mesh` is the last's own, with any colours and material."""
        mesh = replace(mesh, vertices=self.carried @ rest_body.vertices + rest_body.scale * self.offsets)
        return SkinnedMesh(name, mesh, self.weights, rest_body.vertices[self.nearest], self.hangs)
