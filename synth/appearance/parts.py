"""A piece of a dressed person in the bind pose, and the body that it is made on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from synth.anatomy.landmarks import REFERENCE_STATURE
from synth.anatomy.skeleton import Pose
from synth.appearance import tube
from synth.appearance.mannequin import remove_detail
from synth.appearance.tailoring import BodyCoordinates, body_coordinates
from synth.body.model import Body, Shape
from synth.body.skinning import skin
from synth.geometry.arrays import Array, Points, dot, smoothstep, unit
from synth.surfaces.mesh import Mesh

CLOSE_CLOTHING = 0.06
"""Cloth within this many metres of the skin counts as lying on it."""


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    """skin, eyes, top, bottom, skirt, shoes or hair."""
    mesh: Mesh
    weights: sparse.csr_array
    anchors: Points
    """For each vertex, the point of the skin beneath it."""
    hangs: Array | bool = False
    """Which vertices hang free of the skin, however near it they are."""
    twin: "Part | None" = None
    """A skirt is a tube on each leg: this is the right leg's."""

    def posed(self, body: Body, shape: Shape, pose: Pose) -> Mesh:
        vertices = skin(body, shape, pose, self.mesh.vertices, self.weights)
        if self.twin:
            vertices = _around_both(vertices, self.twin.posed(body, shape, pose).vertices)
        return replace(self.mesh, vertices=vertices)


def _around_both(left: Points, right: Points) -> Points:
    """Each vertex goes with the leg that is farther out in its direction, so the cloth spans the two."""
    middle = ((left + right) / 2).reshape(-1, tube.SIDES, 3)
    outward = unit(middle - middle.mean(1, keepdims=True)).reshape(-1, 3)
    apart = left - right
    share = smoothstep(dot(unit(apart), outward), -0.4, 0.4)
    return right + share[:, None] * apart


@dataclass(frozen=True, eq=False)
class RestBody:
    """One person's bare body, as a dressmaker's form."""

    body: Body
    shape: Shape

    @property
    def coordinates(self) -> BodyCoordinates:
        return body_coordinates(self.body)

    @cached_property
    def vertices(self) -> Points:
        return self.body.vertices(self.shape)

    @cached_property
    def mannequin(self) -> Points:
        """The same vertices with the anatomical detail removed."""
        return remove_detail(self.coordinates)(self.vertices)

    @cached_property
    def scale(self) -> float:
        return self.body.stature(self.shape) / REFERENCE_STATURE

    def height(self, reference_height: float) -> float:
        """This body's height for one on the chart."""
        trunk = np.flatnonzero(self.coordinates.arm < 0.1)
        nearest = trunk[np.argpartition(np.abs(self.coordinates.vertices[trunk, 2] - reference_height), 30)[:30]]
        return float(reference_height + np.mean(self.vertices[nearest, 2] - self.coordinates.vertices[nearest, 2]))

    def part(self, name: str, mesh: Mesh, region: Array, hangs: Array | bool = False) -> Part:
        """A mesh that moves as the nearest skin of a region does."""
        rows = np.flatnonzero(region)
        nearest = rows[KDTree(self.vertices[rows], balanced_tree=False).query(mesh.vertices, 4)[1]]
        weights = sparse.csr_array(self.body.weights[nearest].mean(1))
        return Part(name, mesh, weights, self.vertices[nearest[:, 0]], hangs)
