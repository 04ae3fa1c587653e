"""One person's bare body in the rest pose, which clothes and hair are fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from synth.anatomy.landmarks import LANDMARK, REFERENCE_STATURE
from synth.anatomy.skeleton import SEGMENT
from synth.appearance.body_coordinates import BodyCoordinates, body_coordinates
from synth.appearance.mannequin import remove_detail
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.model import Body, Shape, blend
from synth.geometry.arrays import Array, Points
from synth.surfaces.mesh import Mesh


@dataclass(frozen=True, eq=False)
class RestBody:
    """A body model with one shape. Lengths are in metres, from the point between the hips."""

    body: Body
    shape: Shape

    @property
    def coordinates(self) -> BodyCoordinates:
        """Where each vertex lies on the mean body."""
        return body_coordinates(self.body)

    @cached_property
    def base(self) -> Points:
        """Every vertex of the model, those off the skin too."""
        return blend(self.body.base_stack, self.shape.coefficients)

    @cached_property
    def vertices(self) -> Points:
        """The skin."""
        return self.base[self.body.skin]

    @cached_property
    def head_scale(self) -> float:
        """The width of the head as a multiple of the model's mean. A child's is large for their stature."""
        ear = LANDMARK["left_ear"]
        return float(self.body.landmarks(self.shape)[ear, 1] / self.body.landmark_stack[0, ear, 1])

    @cached_property
    def mannequin(self) -> Points:
        """The same vertices with the anatomical detail removed."""
        return remove_detail(self.coordinates)(self.vertices)

    @cached_property
    def scale(self) -> float:
        """The stature as a multiple of the reference stature."""
        return self.body.stature(self.shape) / REFERENCE_STATURE

    def height(self, reference_height: float) -> float:
        """The height on this body that matches one in the body coordinates."""
        trunk = np.flatnonzero(self.coordinates.arm < 0.1)
        nearest = trunk[np.argpartition(np.abs(self.coordinates.vertices[trunk, 2] - reference_height), 30)[:30]]
        return float(reference_height + np.mean(self.vertices[nearest, 2] - self.coordinates.vertices[nearest, 2]))

    def attach(self, name: str, mesh: Mesh, region: Array, hangs: Array | bool = False) -> SkinnedMesh:
        """Skin a mesh so that it moves with the nearest of the vertices in `region`."""
        rows = np.flatnonzero(region)
        nearest = rows[KDTree(self.vertices[rows], balanced_tree=False).query(mesh.vertices, 4)[1]]
        weights = sparse.csr_array(self.body.weights[nearest].mean(1))
        return SkinnedMesh(name, mesh, weights, self.vertices[nearest[:, 0]], hangs)

    def rigid(self, name: str, mesh: Mesh, segment: str) -> SkinnedMesh:
        """Skin a mesh that lies on the skin so that it moves with one segment."""
        weights = sparse.csr_array(np.tile(np.eye(len(SEGMENT))[SEGMENT[segment]], (len(mesh.vertices), 1)))
        return SkinnedMesh(name, mesh, weights, mesh.vertices)
