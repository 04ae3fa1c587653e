"""Skirts, and the lower half of a dress."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import SEGMENT
from synth.appearance.cross_sections import ANGLES, RING_POINTS, CrossSections
from synth.appearance.garments.cloth import folds
from synth.appearance.garments.trousers import SHORTEST_LEG
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import SIDES
from synth.geometry.arrays import smoothstep
from synth.surfaces.mesh import Mesh, grid


def skirt(rest_body: RestBody, garment: Garment, random: np.random.Generator) -> SkinnedMesh:
    """Pleated rings that widen from the waist. Below the crotch they hide what is inside them."""
    coordinates = rest_body.coordinates
    hem = -0.41 * max(garment.length, SHORTEST_LEG + 0.25)
    heights = np.linspace(0.1, hem, 18)
    levels = np.linspace(rest_body.height(0.1), rest_body.height(hem), len(heights))
    below = smoothstep(heights, 0.02, -0.25)[:, None]
    pleats = (0.003 + 0.009 * garment.looseness) * folds(random, ANGLES, heights[:, None], (6, 13), 1)
    ease = rest_body.scale * (0.006 * smoothstep(heights, 0.1, 0.03)[:, None] + below * (0.014 + pleats))
    widening = 0.09 * garment.looseness * np.maximum(-levels, 0)[:, None]
    # Lower down, whole rings follow the thigh, and then the shank.
    swing, knee = (np.repeat(smoothstep(heights, *span), RING_POINTS)[:, None] for span in ((0, -0.15), (-0.33, -0.55)))
    faces, corners = grid(len(levels), RING_POINTS)
    uv = corners * (1 / RING_POINTS, heights[1] - heights[0])
    halves = []
    for side, sign in SIDES.items():
        own = (
            (coordinates.arm < 0.1)
            & (coordinates.foot < 0.1)
            & ((sign * coordinates.vertices[:, 1] > 0) | (coordinates.vertices[:, 2] > 0))
        )
        thigh = SEGMENT[f"{side}_thigh"]
        rings = CrossSections.upright(rest_body.vertices[own], levels, 0.05).rings(ease)
        flare = CrossSections.upright(rings.reshape(-1, 3), levels, 1).rings(widening)
        mesh = Mesh(flare.reshape(-1, 3), faces, uv, np.ones(3), garment.texture)
        half = rest_body.attach("skirt", mesh, own, hangs=np.repeat(heights < coordinates.crotch - 0.06, RING_POINTS))
        leg = np.eye(len(SEGMENT))[[thigh, SEGMENT[f"{side}_shank"]]]
        weights = (1 - swing) * half.weights.toarray() + swing * ((1 - knee) * leg[0] + knee * leg[1])
        halves.append(replace(half, weights=sparse.csr_array(weights)))
    return replace(halves[0], right_half=halves[1])
