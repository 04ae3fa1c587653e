"""Where each vertex of the skin lies on the body, from its geometry alone, so that garments fit any body model."""

from functools import cache, cached_property

import numpy as np

from synth.anatomy.landmarks import LANDMARK, REFERENCE_STATURE
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT
from synth.body.model import Body
from synth.geometry.arrays import Array, Points, dot
from synth.surfaces.mesh import vertex_normals


class BodyCoordinates:
    """The mean body at the reference stature, in metres from between the hips: X forward, Y left, Z up.

    `arm`, `leg`, `foot` and `head` say how much each vertex belongs to that part. `along_arm` and `along_leg` run from
    0 at shoulder or hip, through 1 at elbow or knee, to 2 at wrist or ankle.
    """

    def __init__(self, body: Body) -> None:
        shape = body.shape(np.zeros(body.shape_size))
        scale = REFERENCE_STATURE / body.stature(shape)
        self.body, self.scale = body, scale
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
        """A landmark of `assets/landmarks.yaml`."""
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
    def normals(self) -> Points:
        """The skin's, at each vertex."""
        return vertex_normals(self.vertices, self.body.faces)

    @cached_property
    def crotch(self) -> float:
        """The height of the crotch."""
        midline = (np.abs(self.vertices[:, 1]) < 0.006) & (self.vertices[:, 2] > -0.2)
        return float(self.vertices[midline, 2].min())


@cache
def body_coordinates(body: Body) -> BodyCoordinates:
    """The coordinates of a body model, computed once."""
    return BodyCoordinates(body)
