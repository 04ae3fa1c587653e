"""Collars and hoods, which grow from the neckline of a top."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from synth.appearance.garments.cutting import Piece, strip
from synth.appearance.outfits import Garment
from synth.config.tables import table
from synth.geometry.arrays import UP, Array, Points, dot, perpendicular, unit


@dataclass(frozen=True, eq=False)
class Collar:
    """A mesh whose vertices move with the `rows` of the top's."""

    vertices: Points
    faces: Array
    rows: Array
    shade: Array
    hangs: bool


def collar(garment: Garment, piece: Piece, at: Points, points: Points, normals: Points, scale: float) -> Collar | None:
    """The collar of the garment's neck, if it has one. `at` is where its `points` lie in the body coordinates."""
    style = table("wardrobe")["necks"][garment.neck]
    on_neckline = (at[:, 2] > style.get("down_to", 0.465)) & (np.abs(at[:, 1]) < 0.11)
    on_neckline &= (at[:, 0] < 0) | (np.abs(at[:, 1]) > style.get("parted", -1))
    rim, edges = np.unique(piece.border[on_neckline[piece.border].all(1)], return_inverse=True)
    if "rings" not in style or not len(rim):
        return None
    outward = unit((at[rim] - (-0.01, 0, 0)) * (1, 1, 0))
    away = unit(perpendicular(outward - 0.7 * UP, normals[rim]))
    around = np.degrees(np.arccos(outward[:, 0]))
    reach, rise = (scale * np.interp(around, (15, 50, 95, 140, 175), style[key])[:, None] for key in ("reach", "rise"))
    near = np.flatnonzero((at[:, 2] > 0.2) & (np.abs(at[:, 1]) < 0.17))
    tree, rings, rows = KDTree(points[near], balanced_tree=False), [points[rim]], [rim]
    for along, off, up, _ in style["rings"]:
        ring = points[rim] + along * reach * away
        below = near[tree.query(ring)[1]] if along else rim
        height = np.maximum(off * reach, 0.006 * (off > 0)) - dot(ring - points[below], normals[below])[:, None]
        rings.append(ring + height * normals[below] + up * rise * UP)
        rows.append(below)
    shade = np.repeat([0.6, *(ring[3] for ring in style["rings"])], len(rim))
    faces = strip(edges.reshape(-1, 2)[:, ::-1], len(rim), len(rings))
    return Collar(np.concatenate(rings), faces, np.concatenate(rows), shade, style.get("hangs", False))
