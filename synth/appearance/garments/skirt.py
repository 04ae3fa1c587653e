"""Skirts, and the lower half of a dress."""

from dataclasses import replace

import numpy as np

from synth.anatomy.skeleton import JOINT
from synth.appearance.cross_sections import ANGLES, CrossSections
from synth.appearance.garments.form import LEG_LENGTH, SPAN, FittedForm
from synth.appearance.garments.hanging import HangingCloth
from synth.appearance.garments.sewing import fabric_material
from synth.appearance.outfits import Garment
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, length, perpendicular, smoothstep, unit
from synth.surfaces.mesh import Mesh, grid

SHORTEST_SKIRT = 0.85
"""No skirt is shorter, whatever the wardrobe asks for."""
WAISTBAND = 0.008
"""The most that the top of a skirt stands off its lining, in metres."""
_COLUMNS = 64
_HELD = (0.09, 0.065, 0.04, 0.015, -0.01)
"""The heights of the rings that the hips hold, in metres. Those below hang free."""


def lining(garment: Garment) -> Garment:
    """Close shorts of the same cloth, so that no pose or camera sees up the skirt."""
    return replace(garment, length=min(garment.length - 0.25, 0.8), looseness=0, skirt=False, details=())


def skirt(fitted: FittedForm, garment: Garment, random: np.random.Generator) -> SkinnedMesh:
    """Fluted rings that widen from the hips. Below the crotch they hide what is inside them."""
    form, rest_body, loose = fitted.form, fitted.rest_body, min(garment.looseness, 1)
    hem = -LEG_LENGTH * float(np.clip(garment.length, SHORTEST_SKIRT, 1.8))
    heights = np.r_[_HELD[:-1], np.linspace(_HELD[-1], hem, round(-hem / 0.035))]
    levels = np.interp(heights, (hem, 0, _HELD[0]), [rest_body.height(each) for each in (hem, 0, _HELD[0])])
    hips = fitted.points[(form.arm < 0.1) & (form.z > -0.13) & (form.z < 0.15)]
    hull = CrossSections.upright(hips, np.linspace(levels[0], -0.12 * rest_body.scale, 10), 0)
    angles = np.arange(_COLUMNS) * 2 * np.pi / _COLUMNS
    radii = np.array([np.interp(angles, ANGLES, ring, period=2 * np.pi) for ring in hull.radii])
    radii, centres = (
        np.array([np.interp(-levels, -hull.levels, column) for column in each.T]).T for each in (radii, hull.centres)
    )
    drop = np.maximum(-levels, 0)[:, None]
    phase = random.integers(9, 15) * angles + 1.3 * np.sin(3 * angles + random.uniform(0, 7)) + random.uniform(0, 7)
    flutes = np.sin(phase + 2 * drop * np.sin(2 * angles)) * (0.7 + 0.3 * np.sin(5 * angles + random.uniform(0, 7)))
    radii += np.interp(heights, (-0.1, 0.06, _HELD[0]), (0.012, WAISTBAND, 0.003))[:, None]
    radii += np.sqrt(drop) * smoothstep(drop, 0, 0.15) * (0.08 * loose + (0.006 + 0.03 * loose) * flutes)
    across = centres[:, None] + radii[..., None] * np.c_[np.cos(angles), np.sin(angles)]
    rings = np.dstack([across, np.broadcast_to(levels[:, None], radii.shape)])

    faces, corners = grid(len(levels), _COLUMNS)
    uv = np.stack([corners[..., 0] / _COLUMNS, heights[corners[..., 1]] / SPAN], -1)
    shade = (1 - 0.22 * smoothstep(drop, 0.02, 0.25) * smoothstep(flutes, 0.3, -1)).reshape(-1, 1).repeat(3, 1)
    mesh = Mesh(rings.reshape(-1, 3), faces, uv, shade, garment.texture, material=fabric_material(garment))
    hangs = np.repeat(heights < form.coordinates.crotch - 0.06, _COLUMNS)
    part = rest_body.attach("skirt", mesh, (form.nearest >= 0) & (form.coordinates.vertices[:, 2] < 0.2), hangs)
    return replace(part, drape=HangingCloth(rings, len(_HELD), _girths(fitted)))


def _girths(fitted: FittedForm) -> Array:
    """The radius of a leg at its hip, knee and ankle, in metres, with room for the calf."""
    form, joints = fitted.form, fitted.rest_body.shape.joints
    hip, knee, ankle = (joints[JOINT[f"left_{name}"]] for name in ("hip", "knee", "ankle"))

    def radius(start: Array, end: Array, along: float) -> float:
        ring = fitted.points[(np.abs(form.along_leg - along) < 0.1) & (form.y > 0) & (form.arm < 0.5)]
        return float(np.percentile(length(perpendicular(ring - start, unit(end - start))), 90))

    return np.array([radius(hip, knee, 0.35), radius(knee, ankle, 1.25), radius(knee, ankle, 1.75)])
