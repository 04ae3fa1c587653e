"""Trousers, shorts, leggings and the lining of a skirt."""

from dataclasses import replace

import numpy as np

from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.garments.cloth import hang_on_limb, sew
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.skin_regions import SkinRegion, skin_region
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, smoothstep

SHORTEST_LEG = 0.5
"""No leg is shorter, whatever the wardrobe asks for."""


def _outline(coordinates: BodyCoordinates, leg: float) -> Array:
    """Depth inside trousers whose legs are this long."""
    waist = 0.135 - 0.12 * coordinates.vertices[:, 0] - coordinates.vertices[:, 2]
    return np.where(coordinates.arm > 0.5, -0.1, np.minimum(waist, 0.41 * (leg - coordinates.along_leg)))


def trousers_region(rest_body: RestBody, garment: Garment) -> SkinRegion:
    """The skin that the trousers cover. Under a skirt, a lining of the same cloth goes most of the way down."""
    return skin_region(rest_body.body, _outline, max(garment.length - 0.3 * garment.skirt, SHORTEST_LEG))


def trousers(rest_body: RestBody, region: SkinRegion, garment: Garment, random: np.random.Generator) -> SkinnedMesh:
    """The trousers follow the seat, and hang from the thighs."""
    garment = replace(garment, looseness=0) if garment.skirt else garment
    points, height = region.sample @ rest_body.mannequin, region.sample @ rest_body.coordinates.vertices[:, 2]
    moves = hang_on_limb(rest_body, region, points, "leg", garment, random)
    ease = (0.004 + 0.007 * garment.looseness * smoothstep(height, 0.03, -0.1)) * rest_body.scale
    return sew(rest_body, "bottom", region, moves, ease, garment)
