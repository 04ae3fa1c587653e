"""Whether each keypoint is visible and, if not, what hides it.

A joint centre lies inside the body, so every ray to it hits something. It is visible when what the ray hits first
is the keypoint's own patch: the skin around it, on its own side, or clothing close to that skin.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from synth.anatomy.keypoints import Keypoint
from synth.anatomy.landmarks import REFERENCE_STATURE
from synth.anatomy.skeleton import JOINT, SEGMENTS
from synth.config.tables import SIDES
from synth.dataset.records import CLOTHING, OBJECT, OUTSIDE, PERSON, SELF, VISIBLE
from synth.geometry.arrays import Array, Points, axes_from, length
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster, SceneHits

CLOSE_CLOTHING = 0.06
RAYS = 16
_SPIRAL = np.sqrt((np.arange(RAYS) + 0.5) / RAYS) * np.exp(2.399963j * np.arange(RAYS))
BUNDLE = 0.15
"""The radius of the bundle of rays, as a share of the patch's reach."""
SURFACE = 0.004
"""A ray stops this far short of its keypoint, so the floor does not hide a heel that rests on it."""


def occlusion(
    ray_caster: RayCaster, index: int, person: PosedPerson, keypoints: Sequence[Keypoint], posed: Points, bound: Points
) -> tuple[Array, Array]:
    """Each keypoint's cause and visible fraction. `bound` holds the same points in the bind pose."""
    scale = person.body.stature(person.person.character.shape) / REFERENCE_STATURE
    reach = scale * np.array([keypoint.reach for keypoint in keypoints])
    toward = posed - ray_caster.camera.eye
    axes = axes_from(toward, ray_caster.camera.R[0] + 1e-3 * ray_caster.camera.R[1])
    disc = np.einsum("kia,ra->kri", axes[..., :2], np.c_[_SPIRAL.real, _SPIRAL.imag])
    rays = (toward[:, None] + BUNDLE * reach[:, None, None] * disc).reshape(-1, 3)
    seen = ray_caster.cast(rays)

    blocked = seen.distance < 1 - SURFACE / length(rays)
    causes = np.where(blocked, np.where(seen.nearest == len(seen.hits) - 1, OBJECT, PERSON), VISIBLE)
    rows = np.flatnonzero(blocked & (seen.nearest == index))
    causes[rows] = _on_own_body(ray_caster, seen, index, person, rows, keypoints, bound, reach)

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
    bound: Points,
    reach: Array,
) -> Array:
    parts, hits, intersector, aim = person.parts, seen.hits[index], ray_caster.intersectors[index], rows // RAYS
    anchors = np.concatenate([part.anchors for part in parts])
    gaps = length(np.concatenate([part.mesh.vertices for part in parts]) - anchors)
    hangs = np.concatenate([np.broadcast_to(part.hangs, len(part.anchors)) for part in parts])
    anchor, gap, hanging = np.hsplit(ray_caster.at_hits(index, np.c_[anchors, gaps, hangs], hits, rows), [3, 4])
    weights = sparse.vstack([part.weights for part in parts], format="csr")[
        intersector.faces[hits.face[rows], 0]
    ].toarray()

    patches = np.array([[segment in keypoint.patch for segment in range(len(SEGMENTS))] for keypoint in keypoints])
    sides = np.array([SIDES.get(keypoint.name.split("_")[0], 0) * (keypoint.name in JOINT) for keypoint in keypoints])
    own = (
        (length(anchor - bound[aim]) < reach[aim])
        & ((weights * patches[aim]).sum(1) > 0.5)
        & (sides[aim] * anchor[:, 1] >= 0)
    )
    hair = np.array([part.name == "hair" for part in parts])[intersector.mesh_of_face[hits.face[rows]]]
    wears_hair = np.array([keypoint.under_hair for keypoint in keypoints])[aim]
    loose = (gap[:, 0] > CLOSE_CLOTHING) | (hanging[:, 0] > 0.5) | (hair & ~wears_hair & (own | (gap[:, 0] > 0.012)))
    return np.where(loose, CLOTHING, np.where(own, VISIBLE, SELF))
