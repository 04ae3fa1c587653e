"""The body without its anatomical detail. Every garment is made on this or kept outside it, so none shows any."""

from functools import cache

import numpy as np
from scipy import sparse

from synth.appearance.body_coordinates import BodyCoordinates
from synth.geometry.arrays import Array, length, smoothstep
from synth.surfaces.smoothing import Filter, fairing, membrane

PRIVATE_DETAIL, OTHER_DETAIL = 0.032, 0.009
"""The radius of the smallest feature that cloth follows, in metres: on the private areas, and on trunk and limbs."""
WAIST = 0.1
"""Where the torso begins, in metres above the hips: just under the navel."""


def private_regions(coordinates: BodyCoordinates) -> tuple[Array, Array]:
    """Which vertices of the skin are on the torso, and which on the pelvis. Every outfit covers both."""
    height = np.where(coordinates.arm < 0.05, coordinates.vertices[:, 2], np.inf)
    return (height > WAIST) & (height < 0.39), (height > coordinates.crotch - 0.03) & (height < 0.06)


@cache
def always_hidden(coordinates: BodyCoordinates) -> Array:
    """The vertices of the faces that touch the torso or pelvis. Those are never drawn, so no pose can show them."""
    faces, hidden = coordinates.body.faces, np.any(private_regions(coordinates), axis=0)
    hidden[faces[hidden[faces].any(1)]] = True
    return hidden


def private_areas(coordinates: BodyCoordinates) -> Array:
    """For each vertex of the skin: 1 on the chest, belly, groin and seat, fading to 0 around them."""
    x, y, z = coordinates.vertices.T
    across = np.abs(y)
    chest = smoothstep(x, 0, 0.04) * smoothstep(z, 0.44, 0.39) * smoothstep(z, 0.18, 0.24) * (coordinates.arm < 0.3)
    midline = smoothstep(across, 0.17, 0.11) * smoothstep(z, coordinates.crotch - 0.1, coordinates.crotch - 0.05)
    return np.maximum(chest, midline * smoothstep(z, 0.26, 0.2))


@cache
def remove_detail(coordinates: BodyCoordinates) -> Filter:
    """Takes any body's skin vertices to its mannequin's, and its skinning weights likewise.

    A film spans the cleft of the buttocks and the crotch, and then the trunk and limbs are smoothed. The film
    stays near the crotch, because a network judges the hips' height from where the legs part.
    """
    vertices, faces = coordinates.vertices, coordinates.body.faces
    x, y, z = vertices.T
    cleft = (np.abs(y) < 0.07) & (z > coordinates.crotch - 0.015) & (z < np.where(x < 0, 0.1, 0))
    span = membrane(vertices, faces, cleft)
    clothed = coordinates.share("neck", "left_hand", "right_hand", "left_foot", "right_foot") < 0.1
    radii = clothed * np.interp(private_areas(coordinates), (0, 1), (OTHER_DETAIL, PRIVATE_DETAIL))
    smooth = fairing(span(vertices), faces, radii)
    return lambda values: smooth(span(values))


@cache
def mannequin_weights(coordinates: BodyCoordinates) -> sparse.csr_array:
    """(vertices, segments) skinning weights that vary smoothly, so that no pose brings the detail back."""
    weights = remove_detail(coordinates)(coordinates.body.weights.astype(float))
    weights[weights < 0.005] = 0
    return sparse.csr_array(weights / weights.sum(1, keepdims=True))


@cache
def detail_sites(coordinates: BodyCoordinates) -> Array:
    """For each vertex of the skin: 1 near the nipples, the navel, the cleft and the crotch, fading to 0 around them."""
    vertices = coordinates.vertices
    x, y, z = vertices.T
    raised = (x - remove_detail(coordinates)(vertices)[:, 0]) * (x > 0.04)
    nipple = vertices[np.argmax(raised * (y > 0.04) * (y < 0.13) * (z > 0.25) * (z < 0.38))]
    navel = vertices[np.argmin(raised * (np.abs(y) < 0.02) * (z > 0.06) * (z < 0.2))]
    cleft = np.clip(vertices, (-1, 0, coordinates.crotch - 0.03), (1, 0, 0.05))
    folded = np.c_[x, np.abs(y), z]
    return smoothstep(np.min([length(folded - site) for site in (nipple, navel, cleft)], 0), 0.06, 0.03)
