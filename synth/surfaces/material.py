"""How a surface reflects light. Its colour comes from its mesh's texture and tint."""

from dataclasses import dataclass

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.textures import Texture

SHEEN_PALENESS = 0.3
"""How far toward white a sheen of 1 takes a surface that is seen edge-on."""


@dataclass(frozen=True)
class Material:
    """A matt base under a clear gloss, or a metal, with glTF's meanings. Maps hold data, not sRGB colours."""

    roughness: float = 0.8
    """From 0.05, a mirror, to 1."""
    specular: float = 0.0
    """The share of light that the gloss reflects head-on: 0.03 for skin, 0.04 for plastic or varnish, 0 if matt."""
    metallic: float = 0.0
    sheen: float = 0.0
    """From 0 to 1: how much paler the surface is where it turns away from the camera, as fibres make it."""
    roughness_map: Texture | None = None
    """Its green channel multiplies `roughness`."""
    normal_map: Texture | None = None
    """In tangent space: red along u, green along v."""
    normal_strength: float = 1.0
    map_repeats: float = 1.0
    """How many times the two maps repeat for each time that the colour texture does."""


MATT = Material()
SKIN = Material(roughness=0.48, specular=0.03)
HAIR = Material(roughness=0.42, specular=0.035)
CLOTH = Material(sheen=0.25)
PLASTIC = Material(roughness=0.35, specular=0.04)
VARNISH = Material(roughness=0.18, specular=0.04)
METAL = Material(roughness=0.35, metallic=1.0)


def normals_from_heights(heights: Array) -> Array:
    """A normal map's pixels, from 0 to 1, for heights (N, N) that tile and are in units of the texture's width."""
    heights = single(heights) * (len(heights) / 2)
    along_u, along_v = (
        np.roll(heights, 1, 1) - np.roll(heights, -1, 1),
        np.roll(heights, -1, 0) - np.roll(heights, 1, 0),
    )
    out = 0.5 / np.sqrt(1 + along_u * along_u + along_v * along_v)
    return cv2.merge([0.5 + along_u * out, 0.5 + along_v * out, 0.5 + out])
