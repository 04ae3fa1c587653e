"""Whether each keypoint is visible and, if not, what hides it.

A joint centre lies inside the body, so every ray to it hits something. It is visible when the ray's first hit is the
keypoint's own patch: the skin around it, or the clothing on that skin. `assets/keypoints.yaml` gives the patches.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from synth.anatomy.keypoints import Keypoint
from synth.anatomy.landmarks import REFERENCE_STATURE
from synth.anatomy.skeleton import JOINT, SEGMENTS
from synth.appearance.skinned_mesh import CLOSE_CLOTHING
from synth.body.skinning import skin
from synth.config.tables import SIDES
from synth.dataset.records import CLOTHING, OBJECT, OUTSIDE, PERSON, SELF, VISIBLE
from synth.geometry.arrays import Array, Points, axes_from, length
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster, SceneHits

MEDIAL_REACH = 0.14
"""How far a joint's patch extends toward the other side of a 1.7 m body, in metres. A shoulder's ends at the neck, and
a hip's a hand's breadth past the midline, so both of a pair show until the view is about 50° from the front or back."""
RAYS = 16
_SPIRAL = np.sqrt((np.arange(RAYS) + 0.5) / RAYS) * np.exp(2.399963j * np.arange(RAYS))
BUNDLE_SHARE, WIDEST_BUNDLE = 0.15, 0.018
"""The radius of the bundle of rays: a share of the patch's reach, up to so many metres on a 1.7 m body."""
SURFACE = 0.004
"""A ray stops this many metres short of its keypoint, so the floor does not hide a heel that rests on it."""


def occlusion(
    ray_caster: RayCaster, index: int, person: PosedPerson, keypoints: Sequence[Keypoint], posed: Points, rest: Points
) -> tuple[Array, Array]:
    """For each keypoint of the shot's person `index`: its cause, as an index into CAUSES, and its visible fraction.

    `posed` holds the keypoints in the world, and `rest` the same points in the rest pose, both in metres.
    """
    scale = person.body.stature(person.person.avatar.shape) / REFERENCE_STATURE
    radii = scale * np.minimum([BUNDLE_SHARE * keypoint.reach for keypoint in keypoints], WIDEST_BUNDLE)
    toward = posed - ray_caster.camera.eye
    axes = axes_from(toward, ray_caster.camera.R[0] + 1e-3 * ray_caster.camera.R[1])
    disc = np.einsum("kia,ra->kri", axes[..., :2], np.c_[_SPIRAL.real, _SPIRAL.imag])
    rays = (toward[:, None] + radii[:, None, None] * disc).reshape(-1, 3)
    seen = ray_caster.cast(rays)

    blocked = seen.distance < 1 - SURFACE / length(rays)
    causes = np.where(blocked, np.where(seen.nearest == len(seen.hits) - 1, OBJECT, PERSON), VISIBLE)
    rows = np.flatnonzero(blocked & (seen.nearest == index))
    causes[rows] = _on_own_body(ray_caster, seen, index, person, rows, keypoints, rest, scale)

    counts = (causes.reshape(-1, RAYS, 1) == np.arange(OUTSIDE)).sum(1)
    fraction = counts[:, VISIBLE] / RAYS
    return np.where(fraction >= 0.5, VISIBLE, 1 + counts[:, 1:].argmax(1)), fraction


def _on_own_body(
    ray_caster: RayCaster,
    seen: SceneHits,
    index: int,
    person: PosedPerson,
    rows: Array,
    keypoints: Sequence[Keypoint],
    rest: Points,
    scale: float,
) -> Array:
    """The causes of the rays `rows`, whose first hit is on the person themselves."""
    parts, hits, intersector, aim = person.parts, seen.hits[index], ray_caster.intersectors[index], rows // RAYS
    anchors = np.concatenate([part.anchors for part in parts])
    hangs = np.concatenate([np.broadcast_to(part.hangs, len(part.anchors)) for part in parts])
    anchor, hanging = np.hsplit(ray_caster.at_hits(index, np.c_[anchors, hangs], hits, rows), [3])
    corners = intersector.faces[hits.face[rows], 0]
    weights = sparse.vstack([part.weights for part in parts], format="csr")[corners]
    beneath = skin(person.body, person.person.avatar.shape, person.person.pose, anchors[corners], weights)
    gap, weights = length(intersector.vertices[corners] - beneath), weights.toarray()

    patches = np.array([[segment in keypoint.patch for segment in range(len(SEGMENTS))] for keypoint in keypoints])
    is_joint = np.array([keypoint.name in JOINT for keypoint in keypoints])
    sides = np.array([SIDES.get(keypoint.name.split("_")[0], 0) for keypoint in keypoints]) * is_joint
    reach, offset = np.array([keypoint.reach for keypoint in keypoints]), (anchor - rest[aim]) / scale
    own = (
        (length(offset) < reach[aim])
        & ((weights * patches[aim]).sum(1) > 0.5)
        & (-sides[aim] * offset[:, 1] < MEDIAL_REACH)
    )
    hair = np.array([part.name == "hair" for part in parts])[intersector.mesh_of_face[hits.face[rows]]]
    wears_hair = np.array([keypoint.under_hair for keypoint in keypoints])[aim]
    loose = (gap > CLOSE_CLOTHING) & ~(own & is_joint[aim])  # a baggy sleeve still shows where the elbow is
    covered = loose | (hanging[:, 0] > 0.5) | (hair & ~wears_hair & (own | (gap > 0.012)))
    return np.where(covered, CLOTHING, np.where(own, VISIBLE, SELF))
