"""Turns layers of cloth on the dress form into garments, each lying outside those beneath it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synth.appearance.cross_sections import CrossSections
from synth.appearance.garments.collars import collar
from synth.appearance.garments.cutting import Piece, cut, strip
from synth.appearance.garments.draping import Drape
from synth.appearance.garments.folds import Folds
from synth.appearance.garments.form import SPAN, SPARE, FittedForm
from synth.appearance.garments.sewing import Sewing, fabric_material
from synth.appearance.outfits import Garment
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, Points, dot, length, smoothstep, unit
from synth.surfaces.mesh import Mesh

UNDERLAP = 0.03
"""Skin or cloth goes on this many metres under a hem. The rest of what a garment covers is left out."""
PRESSED = 0.03
"""How far smoothed cloth may pass inside the chest, whose skin is never drawn, in metres."""
LINING = 0.45
"""How bright the inside of a garment is, beside its outside."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A garment on the dress form. Its arrays have a row for each of the form's vertices, and are in metres."""

    name: str
    garment: Garment
    uv: Array
    depth: Array
    """How far inside the garment's outline the vertex is."""
    ease: Points
    """From the mannequin out to the cloth."""
    give: Array
    """How far the cloth is free to fall or swing."""
    folds: Array | None = None
    """(vertices, 4) the height of its folds in any pose, in each of their directions. None if it is plain."""
    thickness: float = 0.003
    """The least that it stands off the skin."""
    room: float = 0.005
    """The least that other cloth stands off it."""


def out_to_hull(points: Points, origin: Points, axes: Array, levels: Array, taper: float) -> tuple[Points, Array]:
    """The direction in which each point must move to reach cloth that is wrapped around them all, and how far."""
    outward, gap, _ = CrossSections.around(points, origin, axes, levels, taper).gap(points)
    return outward, gap.clip(-0.01, 0.08)


def sew(fitted: FittedForm, layers: Sequence[Layer], beneath: Array) -> tuple[list[SkinnedMesh], Array]:
    """The garments, from layers listed innermost first, and which of the skin's vertices they cover.

    `beneath` is the thickness of anything else under them, such as boots, at each of the form's vertices.
    """
    parts, chest = [], fitted.form.chest
    beneath = beneath - PRESSED * chest
    for index, layer in enumerate(layers):
        under = np.max([np.full(len(beneath), -1.0), *(outer.depth for outer in layers[index + 1 :])], 0)
        deep = np.maximum(smoothstep(layer.depth, 2 * UNDERLAP, 3 * UNDERLAP), fitted.form.hidden)  # no skin is here
        floor = np.maximum(beneath, layer.thickness + (1 - deep) * fitted.bulge - deep * PRESSED * chest)
        height = dot(layer.ease, fitted.normals)
        points = fitted.points + layer.ease + np.maximum(floor - height, 0)[:, None] * fitted.normals
        free = smoothstep(under, -0.005, -0.06)
        if (layer.depth > np.maximum(under - UNDERLAP, 0)).any():
            parts.append(_garment(fitted, layer, points, np.maximum(height - floor, 0) * (1 - chest), free, under))
        top = np.maximum(height, floor) + layer.room
        beneath = beneath + (top - beneath) * smoothstep(layer.depth, -0.13, 0)
    depth, nearest = np.max([layer.depth for layer in layers], 0), fitted.form.nearest
    return parts, (nearest >= 0) & (depth[nearest] > UNDERLAP)


def _garment(fitted: FittedForm, layer: Layer, points: Points, slack: Array, free: Array, under: Array) -> SkinnedMesh:
    """The outside of the cloth, a lining that closes each opening, and any collar."""
    form, garment = fitted.form, layer.garment
    shown = (under < UNDERLAP)[form.faces.T].any(0) & (layer.depth > 0)[form.faces.T].any(0)
    piece = cut(form.faces[shown], layer.uv[shown], layer.depth)
    points, skin, normals = (piece.sample @ each for each in (points, fitted.skin, fitted.normals))
    rim, edges = np.unique(piece.border, return_inverse=True)
    count, size = len(points), len(rim)
    vertices = [points, points[rim], _lining(piece, points, skin, normals)[rim]]
    rows = [np.arange(count), rim, rim]
    added = [strip(count + edges.reshape(-1, 2), size, 2)]
    shade = [np.ones(count), np.full(size, 1.5 * LINING), np.full(size, 0.5 * LINING)]
    hangs = np.zeros(count + 2 * size, bool)
    if neck := collar(garment, piece, piece.sample @ form.vertices, points, unit(normals), fitted.rest_body.scale):
        added.append(neck.faces + len(hangs))
        hangs = np.r_[hangs, np.full(len(neck.rows), neck.hangs)]
        vertices, rows, shade = [*vertices, neck.vertices], [*rows, neck.rows], [*shade, neck.shade]
    sources, faces = np.concatenate(rows), np.concatenate([piece.faces, *added])
    uv = np.concatenate([piece.uv, np.full((len(faces) - len(piece.faces), 3, 2), np.divide(SPARE, SPAN))])
    tint = np.concatenate(shade)[:, None].repeat(3, 1)
    mesh = Mesh(np.concatenate(vertices), faces, uv, tint, garment.texture, material=fabric_material(garment))
    weights, drape = (piece.sample @ form.weights)[sources], None
    if layer.folds is not None:
        sewing = Sewing(garment, layer.name, piece.border_uv)
        folds = Folds.of(sewing, points, piece.faces, piece.uv, piece.sample @ layer.folds)
        give, slack, relief = (piece.sample @ np.c_[layer.give * free, slack, free * (1 - form.plain)]).T
        moved = sources.copy()
        moved[count + size : count + 2 * size] = -1
        drape = Drape(piece.faces, weights[:count], give, slack, relief, moved, folds)
    return SkinnedMesh(layer.name, mesh, weights, skin[sources], hangs, drape)


def _lining(piece: Piece, points: Points, skin: Points, normals: Points) -> Points:
    """Where the inside of each opening meets the skin: the wider it gapes, the farther in."""
    start, end = piece.border.T
    inward = np.zeros_like(points)
    for each in start, end:
        inward[each] += np.cross(normals[start], skin[end] - skin[start])
    return skin + unit(inward) * np.clip(length(points - skin) - 0.006, 0, 0.6 * UNDERLAP)[:, None] - 0.003 * normals
