"""The dress form: the trunk and limbs of the mannequin, laid out flat in the panels of a sewing pattern."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.garments.cutting import cut
from synth.appearance.mannequin import (
    PRIVATE_DETAIL,
    always_hidden,
    detail_sites,
    mannequin_weights,
    private_areas,
    remove_detail,
)
from synth.appearance.rest_body import RestBody
from synth.geometry.arrays import Array, Points, dot, smoothstep
from synth.surfaces.mesh import vertex_normals
from synth.surfaces.smoothing import fairing

SPAN = 1.36
"""The side of a garment's texture, in metres of cloth."""
PANELS = {
    "front": ((0.32, 0.7, 1),),
    "back": ((0.92, 0.7, 1),),
    "sleeves": ((0.32, 0.57, -1), (0.92, 0.57, 1)),
    "legs": ((0.34, 1.05, -1), (1.02, 1.05, 1)),
}
"""Where each panel's origin lies in the texture, in metres, and which way its x runs; the left side comes first.

On the trunk, x runs from the midline and y up from the hips. On a limb, x runs forward from its outer side and y up
from the shoulder or hip.
"""
SPARE = (1.3, 0.1)
"""A plain spot of the texture, for collars and linings."""
ARM_LENGTH, LEG_LENGTH = 0.26, 0.41
"""Metres for each unit of `along_arm` and `along_leg`."""
ARMHOLE = 0.4
"""Sleeves begin where the skin follows the arm this much."""


class DressForm:
    """What all people of one body model share. Its fields are BodyCoordinates', for the form's own vertices."""

    def __init__(self, coordinates: BodyCoordinates) -> None:
        body, self.coordinates = coordinates.body, coordinates
        beyond = np.where(coordinates.arm > 0.5, coordinates.along_arm, coordinates.along_leg) > 2.1
        self.faces = body.faces[~(beyond | (coordinates.head > 0.8))[body.faces].any(1)]
        self.sample = sparse.eye_array(len(beyond), format="csr")
        """Takes any values on the skin's vertices to the form's."""
        for seam in coordinates.arm - ARMHOLE, _ahead_of_side_seam(coordinates.vertices):
            piece = cut(self.faces, np.zeros((len(self.faces), 3, 2)), self.sample @ seam, keep_both=True)
            self.faces, self.sample = piece.faces, piece.sample @ self.sample
        self.vertices, self.arm, self.leg, self.head, self.along_arm, self.along_leg = (
            self.sample @ getattr(coordinates, name)
            for name in ("vertices", "arm", "leg", "head", "along_arm", "along_leg")
        )
        self.x, self.y, self.z = self.vertices.T.copy()
        self.mannequin = self.sample @ remove_detail(coordinates)(coordinates.vertices)
        """The vertices where cloth lies. A pattern or a hem that was laid out on the skin would pucker over a cleft."""
        self.private = self.sample @ private_areas(coordinates)
        self.plain = self.sample @ detail_sites(coordinates)
        """1 where cloth takes no folds, since one could be taken for anatomical detail."""
        self.chest = self.private * smoothstep(self.z, 0.17, 0.25)
        self.press = fairing(self.vertices, self.faces, 1.25 * PRIVATE_DETAIL * self.chest)
        """Smooths cloth over the chest."""
        hidden = KDTree(coordinates.vertices[always_hidden(coordinates)])
        self.least_depth = 0.004 - hidden.query(self.vertices)[0]
        """Positive where the clothes must reach, since that skin is never drawn."""
        drawn = KDTree(coordinates.vertices[~always_hidden(coordinates)])
        self.hidden = smoothstep(drawn.query(self.vertices)[0], 0.02, 0.05)
        """1 where no skin is near that cloth would have to stay outside of."""
        own, smooth = self.sample @ body.weights, (self.sample @ mannequin_weights(coordinates)).toarray()
        self.weights = sparse.csr_array(own + (self.private * self.hidden)[:, None] * (smooth - own))
        self.nearest = np.full(len(beyond), -1)
        """For each vertex of the skin, the same one on the form, or -1."""
        shared = np.flatnonzero(np.diff(self.sample.indptr) == 1)
        self.nearest[self.sample.indices[self.sample.indptr[shared]]] = shared

    @cached_property
    def top_uv(self) -> Array:
        """(faces, 3, 2) the pattern of a top: front, back and two sleeves."""
        ahead, faces, body = _ahead_of_side_seam(self.mannequin), self.faces, self.coordinates.body
        _, y, z = self.mannequin.T
        around = 0.16 * np.arctan2(y, 1.35 * np.abs(ahead))
        across = around + smoothstep(z, 0.34, 0.47) * (1.05 * y - around)
        up = z + smoothstep(z, 0.42, 0.53) * 0.7 * np.maximum(0.09 - np.abs(ahead), 0)
        front = _ahead_of_side_seam(self.vertices)[faces].mean(1)[:, None] > 0
        trunk = np.stack([np.where(front, 1, -1) * across[faces], up[faces]], -1)
        trunk += np.where(front, PANELS["front"][0][:2], PANELS["back"][0][:2])[:, None]

        folded = np.c_[self.x, np.abs(self.y), self.z]
        upper, lower = (
            body.to_local(folded, np.full(len(folded), SEGMENT[name]), self.coordinates.joints)
            for name in ("left_upper_arm", "left_forearm")
        )
        local = upper + smoothstep(self.along_arm, 0.8, 1.2)[:, None] * (lower - upper)
        sleeves = self._around_limb("sleeves", np.arctan2(local[:, 0], local[:, 1]), 0.052, ARM_LENGTH * self.along_arm)
        return np.where(self.arm[faces].mean(1)[:, None, None] > ARMHOLE, sleeves, trunk) / SPAN

    @cached_property
    def bottom_uv(self) -> Array:
        """(faces, 3, 2) the pattern of trousers: one panel around each leg."""
        ankle, knee, hip = (self.coordinates.joints[JOINT[f"left_{name}"]] for name in ("ankle", "knee", "hip"))
        axis = np.array([ankle, (ankle + knee) / 2 - (0.02, 0, 0), knee, hip + (0, 0.01, -0.12), (-0.01, 0.04, 0.05)])
        x, y = (np.interp(self.z, axis[:, 2], each) for each in axis.T[:2])
        radius = np.interp(self.z, (-0.8, -0.4, -0.1, 0.1), (0.055, 0.068, 0.095, 0.11))
        return self._around_limb("legs", np.arctan2(self.x - x, np.abs(self.y) - y), radius, -self.z) / SPAN

    def _around_limb(self, panel: str, angle: Array, radius: Array | float, down: Array) -> Array:
        left, right = PANELS[panel]
        u, v, way = np.where(self.y[self.faces].mean(1) > 0, np.c_[list(left)], np.c_[list(right)])[..., None]
        across = np.unwrap(angle[self.faces], axis=1) * np.broadcast_to(radius, len(angle))[self.faces]
        return np.stack([u + way * across, v - down[self.faces]], -1)


def _ahead_of_side_seam(vertices: Points) -> Array:
    return vertices[:, 0] - np.interp(vertices[:, 2], (0.3, 0.5), (-0.005, -0.022))


@cache
def dress_form(coordinates: BodyCoordinates) -> DressForm:
    """The form of a body model, computed once."""
    return DressForm(coordinates)


@dataclass(frozen=True, eq=False)
class FittedForm:
    """The dress form with one person's shape. Lengths are in metres."""

    rest_body: RestBody
    form: DressForm
    skin: Points
    points: Points
    """The mannequin."""
    normals: Points
    bulge: Array
    """How far the skin stands out of the mannequin, but for its anatomical detail."""

    @classmethod
    def of(cls, rest_body: RestBody) -> "FittedForm":
        """Fit the form to this body."""
        form = dress_form(rest_body.coordinates)
        skin, points = form.sample @ rest_body.vertices, form.sample @ rest_body.mannequin
        normals = vertex_normals(points, form.faces)
        return cls(
            rest_body, form, skin, points, normals, dot(skin - points, normals).clip(0) * (1 - form.plain * form.hidden)
        )
