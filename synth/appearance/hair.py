"""Generated hair: a cap on the scalp, under a few hundred locks. A style is combed once, and then fitted to anyone."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import SEGMENT
from synth.appearance import locks
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.description import Appearance
from synth.appearance.head import HAIRLINES, above_hairline
from synth.appearance.posture import Posture
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import sheets, tubes
from synth.appearance.skin_regions import skin_region
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import table
from synth.geometry.arrays import Array, Points, length, rotate, smoothstep, unit
from synth.surfaces.colour import to_linear
from synth.surfaces.material import HAIR, normals_from_heights
from synth.surfaces.mesh import Mesh, face_normals, merged
from synth.surfaces.painting import noise
from synth.surfaces.textures import painted

_TIES = {
    "none": [(-0.1, 0, -0.07)],
    "bun": [(-0.085, 0, 0.085)],
    "tail": [(-0.11, 0, 0.04)],
    "tails": [(-0.06, 0.068, 0.02), (-0.06, -0.068, 0.02)],
}
"""Where hair is gathered, in metres from the head's centre."""
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class _Combed:
    mesh: Mesh
    """In grey, with each vertex measured from its anchor."""
    anchors: sparse.csr_array
    """Takes the skin's vertices to the anchors."""
    weights: sparse.csr_array
    drops: Array
    """How far each vertex hangs below where its lock leaves the head, in metres."""
    outward: Points


def hair(rest_body: RestBody, appearance: Appearance) -> list[SkinnedMesh]:
    """The mesh of the person's hair. There is none if it is only painted on the scalp, or is under a headscarf."""
    headwear = appearance.outfit.headwear
    if "comb" not in table("looks")["hair_styles"][appearance.hair_style] or (
        headwear and headwear.name == "headscarf"
    ):
        return []
    combed = _combed(rest_body.coordinates, appearance.hair_style, appearance.hairline, bool(headwear))
    anchors = combed.anchors @ rest_body.vertices
    vertices = anchors + rest_body.head_scale / rest_body.coordinates.scale * combed.mesh.vertices
    mesh = replace(combed.mesh, vertices=vertices, tint=1.45 * combed.mesh.tint * to_linear(appearance.hair))
    drape = partial(_hang, combed) if combed.drops.any() else None
    return [SkinnedMesh("hair", mesh, combed.weights, anchors, drape=drape)]


def _hang(combed: _Combed, mesh: Mesh, posture: Posture) -> Mesh:
    """Swings the free lengths toward gravity and inertia, though not into the body or the floor."""
    rows = np.flatnonzero(combed.drops)
    turns = (combed.weights[rows] @ posture.turns.reshape(-1, 9)).reshape(-1, 3, 3)
    down, outward = -turns[..., 2], unit(rotate(turns, combed.outward[rows]))
    pull = posture.pull[SEGMENT["head"]]
    free = unit(pull + 0.2 * down - np.minimum(outward @ pull, 0)[:, None] * outward)
    vertices = mesh.vertices.copy()
    vertices[rows] += posture.scale * combed.drops[rows, None] * (free - down)
    vertices[rows, 2] = np.maximum(vertices[rows, 2], np.minimum(mesh.vertices[rows, 2], 0.005))
    return replace(mesh, vertices=vertices)


def _scalp(coordinates: BodyCoordinates, hairline: str, crown: bool) -> Array:
    depth = above_hairline(coordinates, coordinates.vertices, hairline, crown) - 0.003
    return np.where(coordinates.body.eyeballs, -0.05, depth)


def _fibres(curly: bool) -> Array:
    random = np.random.default_rng(0)
    if curly:
        return (0.74 + 0.11 * noise(random, 128, 22) + 0.1 * noise(random, 128, 60)).clip(0, 1)
    return (0.8 + 0.07 * noise(random, 128, 12, 2) + 0.1 * noise(random, 128, 56, 3)).clip(0, 1)


def _ridges(curly: bool) -> Array:
    return normals_from_heights(0.04 * _fibres(curly))


@cache
def _combed(coordinates: BodyCoordinates, name: str, hairline: str, hat: bool) -> _Combed:
    """A style is combed another way for each hairline."""
    variant = list(HAIRLINES).index(hairline)
    style, random = table("looks")["hair_styles"][name], np.random.default_rng([variant, *name.encode()])
    if hat:
        style = style | {"wave": min(style.get("wave", 0), 0.002)}
    centre, surface, curly = coordinates.head_centre, locks.bust(coordinates, False), style.get("curly", False)
    region = skin_region(coordinates.body, _scalp, hairline, style.get("crown", True))
    scalp = region.sample @ coordinates.vertices
    full = locks.fullness(scalp - centre, style["volume"], hat) * (1 if style["comb"] == "out" else 0.65)
    thickness = full * smoothstep(region.sample @ region.depth, -0.002, 0.012 + 0.3 * style["volume"]) - 0.0003
    outward = unit(scalp - centre)
    uv = (outward[:, 1:] if curly else np.c_[np.arctan2(outward[:, 1], outward[:, 2] + 1.1), 0.2 * outward[:, 0]]) * 2.5
    cap = Mesh(
        scalp + thickness[:, None] * outward,
        region.faces,
        uv[region.faces],
        np.full(scalp.shape, 0.8),
    )

    ties = centre + np.array(_TIES[style.get("tie", "none")])
    ties[:, 2] = np.minimum(ties[:, 2], centre[2] - 0.025) if hat else ties[:, 2] - 0.016 * variant
    heights, directions = surface.beneath(ties)
    ties -= heights[:, None] * directions
    if style["comb"] == "out":
        roots = _scattered(cap.vertices, cap.faces, style["locks"], random)
        lines, normals = locks.curls(roots, unit(roots - centre), style["length"] * (0.4 if hat else 1), random)
    else:
        roots = _scattered(scalp, cap.faces, style["locks"], random)
        lines, normals = locks.comb(coordinates, style, roots, ties, hat, random)
    pieces = [cap, _locks(lines, normals, style, random)]
    for tie in ties if "tie" in style else ():
        pieces += _gathered(*locks.tied(tie, unit(tie - centre), style["tie"] == "bun", random), style, random)
    mesh = merged(pieces)
    tops = [-np.inf, centre[2] - 0.02 if "ends" in style else -np.inf]
    tops += [-np.inf if style.get("tie") == "bun" else ties[0, 2]] * (len(pieces) - 2)
    drops = np.maximum(np.repeat(tops, [len(piece.vertices) for piece in pieces]) - mesh.vertices[:, 2], 0)

    nearest = surface.rows[surface.tree.query(mesh.vertices, 6)[1]]
    shape = len(nearest), len(coordinates.vertices)
    anchors = sparse.csr_array((np.full(nearest.size, 1 / 6), nearest.ravel(), 6 * np.arange(len(nearest) + 1)), shape)
    on_back = smoothstep(mesh.vertices[:, 2:] - centre[2], -0.07, -0.2)
    head, thorax = np.eye(len(SEGMENT))[[SEGMENT["head"], SEGMENT["thorax"]]]
    material = replace(
        HAIR, roughness=0.7 if curly else 0.5, specular=0.01 if curly else 0.018, normal_map=painted(_ridges, curly)
    )
    away = unit((mesh.vertices - centre) * (1, 1, 0))
    offsets = mesh.vertices - anchors @ coordinates.vertices
    mesh = replace(mesh, vertices=offsets, texture=painted(_fibres, curly), material=material)
    return _Combed(mesh, anchors, sparse.csr_array((1 - on_back) * head + on_back * thorax), drops, away)


def _scattered(vertices: Points, faces: Array, count: int, random: Random) -> Points:
    """Points spread evenly over the faces."""
    areas = length(face_normals(vertices, faces)).cumsum()
    chosen = faces[np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])]
    return (random.dirichlet(np.ones(3), count)[..., None] * vertices[chosen]).sum(1)


def _locks(lines: Points, normals: Points, style: dict[str, Any], random: Random) -> Mesh:
    """Ribbons or cords along the lines, waved, each in its own shade and darker at the root."""
    count, along = len(lines), np.linspace(0, 1, lines.shape[1])
    across = unit(np.cross(normals, np.gradient(lines, axis=1)))
    phase = 55 * lines[..., 2:] + 25 * lines[:, :1, :1] + random.normal(0, 0.9, (count, 1, 1))
    waves = np.sin(phase) * across + 0.4 * (1 + np.cos(phase)) * normals
    lines = lines + style.get("wave", 0) * along[:, None] * waves
    tint = (random.lognormal(0, 0.17, (count, 1)) * (0.8 + 0.3 * along))[..., None, None]
    if style.get("round"):
        return tubes(lines, style["width"] / 2 * np.where(along < 1, 1, 0.4), tint, 3)
    widths = (
        style["width"]
        / 2
        * random.uniform(0.6, 1.3, (count, 1))
        * np.interp(along, (0, 0.2, 0.7, 1), (0.6, 1, 0.9, 0.12))
    )
    edge = widths[..., None] * unit(across + random.normal(0, 0.15, (count, 1, 1)) * along[:, None] * normals)
    return sheets(np.stack([lines - edge, lines + edge], 2), tint, False)


def _gathered(line: Points, radii: Array, style: dict[str, Any], random: Random) -> list[Mesh]:
    """A bun or a tail: a core, and locks that wind around it."""
    sides = 22
    core = tubes(line, 0.85 * radii, 0.7, 7)
    around = tubes(line, radii, 1, sides).vertices.reshape(len(line), sides, 3)
    rows = np.arange(len(line))
    twist = 2 * rows if style["tie"] == "bun" else rows // 3
    normals = unit(around - line[:, None])[rows, (np.arange(sides)[:, None] + twist) % sides]
    loose = 0.002 + (style["tie"] != "bun") * random.uniform(0, 0.014, (sides, 1)) * (rows / rows[-1]) ** 2
    return [core, _locks(line + (radii + loose)[..., None] * normals, normals, style | {"wave": 0.004}, random)]
