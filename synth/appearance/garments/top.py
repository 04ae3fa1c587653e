"""Shirts, jackets and the bodice of a dress."""

import numpy as np

from synth.anatomy.skeleton import JOINT
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.cross_sections import CrossSections
from synth.appearance.garments.cloth import folds, hang_on_limb, sew
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.skin_regions import SkinRegion, skin_region
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, smoothstep

SHORTEST_SLEEVE = 0.15
"""No sleeve is shorter, whatever the wardrobe asks for."""


def _outline(coordinates: BodyCoordinates, sleeve: float, hem: float, neckline: float) -> Array:
    """Depth inside a top whose hem is this high above the hips, and whose neck is this much wider than a collar."""
    neck = coordinates.vertices - coordinates.joints[JOINT["cervical"]]
    below = 0.012 - neckline - 0.55 * neck[:, 0] - neck[:, 2]
    beside = np.minimum(np.abs(neck[:, 1]) - 0.066 - neckline, 0.03 - neck[:, 2])
    ends = np.where(coordinates.arm > 0.5, 0.27 * (sleeve - coordinates.along_arm), coordinates.vertices[:, 2] - hem)
    return np.where(coordinates.head > 0.5, -0.03, np.minimum(np.maximum(below, beside), ends))


def top_region(rest_body: RestBody, garment: Garment, over_skirt: bool, random: np.random.Generator) -> SkinRegion:
    """The skin that this top covers, with its hem and neckline drawn at random."""
    hem = 0.075 if over_skirt else random.choice([0.0, 0.04] if garment.looseness > 0.3 else [0.04, 0.075])
    neckline = 0.0 if garment.name == "jacket" else random.choice([0.0, 0.02])
    return skin_region(rest_body.body, _outline, max(garment.length, SHORTEST_SLEEVE), float(hem), float(neckline))


def top(rest_body: RestBody, region: SkinRegion, garment: Garment, random: np.random.Generator) -> SkinnedMesh:
    """The top hangs from the chest and shoulder blades, and draws in below them the more the tighter it is."""
    coordinates, loose = rest_body.coordinates, garment.looseness
    points, height = region.sample @ rest_body.mannequin, region.sample @ coordinates.vertices[:, 2]
    trunk = smoothstep(region.sample @ coordinates.arm, 0.35, 0.05)
    chest = smoothstep(height, 0.47, 0.38) * trunk
    levels = np.linspace(rest_body.height(0.46), rest_body.height(-0.02), 16)
    hull = CrossSections.upright(points[trunk > 0.8], levels, 0.6 * (1 - loose) ** 3 + 0.03)
    outward, gap, around = hull.gap(points)
    ripples = folds(random, around, height, (5, 12), 12)
    drape = smoothstep(height, 0.4, 0.15) * loose * rest_body.scale * (0.012 + 0.006 * ripples)
    moves = outward * (chest * (gap.clip(-0.01, 0.07) + drape))[:, None]
    moves += hang_on_limb(rest_body, region, points, "arm", garment, random)
    over_waistband = 0.015 * smoothstep(height, 0.26, 0.12) * trunk
    return sew(rest_body, "top", region, moves, (0.005 + 0.008 * loose) * rest_body.scale + over_waistband, garment)
