"""Caps, beanies, sun hats and headscarves."""

from dataclasses import replace
from functools import cache

import numpy as np

from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.cross_sections import ANGLES, RING_POINTS, CrossSections
from synth.appearance.garments.cutting import cut, strip
from synth.appearance.garments.lasts import Last
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import onto_hull, sheets
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import table
from synth.geometry.arrays import UP, Array, Points, length, smoothstep, to_matrices, unit
from synth.surfaces.material import CLOTH
from synth.surfaces.mesh import Mesh

OVER_HAIR = 0.012
"""Between the scalp and a hat, in metres."""
_ABOVE_RIM = np.radians([90, 75, 60, 46, 33, 21, 19, 9, 0])
_TILT = to_matrices(np.array([0, -0.24, 0]))


def _tube(rings: Points, shade: Array) -> Mesh:
    mesh = sheets(rings[None], shade[..., None], closed=True)
    return replace(mesh, uv=mesh.uv * (0.5, -0.016 * len(rings)), material=CLOTH)


def _hat(coordinates: BodyCoordinates, name: str) -> Last:
    """A crown that follows the skull, and a brim, which hides what is behind it."""
    style, centre = table("wardrobe")["headwear"][name]["shape"], coordinates.head_centre + (-0.008, 0, 0.018)
    outward = np.c_[np.cos(ANGLES), np.sin(ANGLES), np.zeros(RING_POINTS)]
    up = _ABOVE_RIM[:, None, None]
    rays = ((np.cos(up) * outward + np.sin(up) * UP) @ _TILT.T).reshape(-1, 3)
    head = coordinates.vertices[coordinates.head > 0.9]
    skull = head[np.abs(head[:, 1]) <= np.abs(coordinates.vertices[_scalp(coordinates), 1]).max()]  # without the ears
    radii = length(onto_hull(skull, centre, rays, OVER_HAIR) - centre).reshape(-1, RING_POINTS)
    band = (_ABOVE_RIM < 0.35)[:, None]
    radii += style["cuff"] * band + style["crown"] * np.sin(2 * _ABOVE_RIM)[:, None]
    crown = centre + radii[..., None] * rays.reshape(-1, RING_POINTS, 3)
    ahead = np.minimum(ANGLES, 2 * np.pi - ANGLES)
    reach = np.interp(np.degrees(ahead), (0, 25, 50, 75, 180), style["brim"])[:, None]
    way = unit(outward + (style["peak"], 0, 0)) - style["droop"] * UP * (1 + 2 * style["peak"] * outward[:, 1:2] ** 2)
    brim = [crown[-1] + share * reach * way - drop * UP for share, drop in ((0.1, 0), (1, 0), (1, 0.004))]
    inside = centre + 0.8 * (crown[-1] - centre) - 0.004 * UP
    shade = np.ones((len(crown) + 4, RING_POINTS))
    shade[: len(crown), :: style["panels"]] = 0.75
    shade[5], shade[-1] = 1 - 60 * style["cuff"], 0.5
    hangs = np.zeros(shade.shape, bool)
    hangs[len(crown) :] = reach[:, 0] > 0.01
    mesh = _tube(np.concatenate([crown, brim, [inside]]), shade)
    return Last.on(coordinates, mesh, _scalp(coordinates), hangs.ravel())


def _scalp(coordinates: BodyCoordinates) -> Array:
    return (coordinates.head > 0.9) & (coordinates.vertices[:, 2] > coordinates.eyes[2] + 0.02)


def _outside_face(coordinates: BodyCoordinates, points: Points) -> Array:
    """About how far each point is outside the oval that a headscarf leaves open, in metres."""
    x, y, z = (points - coordinates.eyes).T
    return np.maximum(0.07 * (np.hypot(y / 0.066, (z + 0.028) / 0.082) - 1), -0.07 - x)


def _headscarf(coordinates: BodyCoordinates) -> Last:
    """Wrapped around the head and neck and spread on the shoulders. It hides the ears."""
    vertices, eyes = coordinates.vertices, coordinates.eyes
    under = (vertices[:, 2] > 0.42) & (np.abs(vertices[:, 1]) < 0.145) & ~coordinates.body.eyeballs
    points = np.minimum(vertices[under], (eyes[0] - 0.004, 1, 1))
    levels = np.linspace(points[:, 2].max() - 0.008, 0.46, 26)
    below = smoothstep(levels, 0.62, 0.53)[:, None]
    folds = (
        np.sin(150 * levels[:, None] + 5 * np.cos(ANGLES) + 2 * np.sin(ANGLES)) * smoothstep(levels, 0.72, 0.6)[:, None]
    )
    rings = CrossSections.upright(points, levels, 0.55).rings(0.01 + 0.022 * below + 0.004 * folds)
    middle, narrower = rings[1].mean(0), np.array([0, 0.6])[:, None, None]
    rings = np.r_[middle + narrower * (rings[1] - middle) + 0.026 * (1 - narrower**2) * UP, rings[1:]]
    whole = _tube(rings, np.r_[np.ones((1, RING_POINTS)), 0.88 + 0.12 * folds])
    piece = cut(whole.faces, whole.uv, _outside_face(coordinates, whole.vertices))
    points, (rim, edges) = piece.sample @ whole.vertices, np.unique(piece.border, return_inverse=True)
    tucked = points[rim] + 0.035 * unit(coordinates.head_centre - 0.03 * UP - points[rim])
    hem = strip(len(points) + edges.reshape(-1, 2), len(rim), 2)
    tint = np.r_[piece.sample @ whole.tint, np.full((2 * len(rim), 3), 0.6)]
    points, uv = np.r_[points, points[rim], tucked], np.r_[piece.uv, np.zeros((len(hem), 3, 2))]
    mesh = replace(whole, vertices=points, faces=np.r_[piece.faces, hem], uv=uv, tint=tint)
    ears = length(np.c_[points[:, 0], np.abs(points[:, 1]), points[:, 2]] - coordinates.landmark("left_ear")) < 0.07
    return Last.on(coordinates, mesh, under & (_outside_face(coordinates, vertices) > 0), ears)


@cache
def _last(coordinates: BodyCoordinates, name: str) -> Last:
    return _headscarf(coordinates) if name == "headscarf" else _hat(coordinates, name)


def hat(rest_body: RestBody, garment: Garment) -> tuple[SkinnedMesh, Array]:
    """The headwear, and which of the skin's vertices it covers."""
    coordinates = rest_body.coordinates
    last = _last(coordinates, garment.name)
    wrapped = (coordinates.vertices[:, 2] > 0.56) & (_outside_face(coordinates, coordinates.vertices) > 0.035)
    worn = last.worn(rest_body, "headwear", replace(last.mesh, texture=garment.texture))
    return worn, wrapped & (garment.name == "headscarf")
