"""Puts skin, clothes and hair on a body. There is no way to ask for a person without clothes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from synth.appearance.complexion import complexion
from synth.appearance.description import Appearance, Garment
from synth.appearance.garments.cloth import underlayer
from synth.appearance.garments.makehuman import read_material, read_proxy, wear
from synth.appearance.garments.shoes import shoe_depth, shoes
from synth.appearance.garments.skirt import skirt
from synth.appearance.garments.top import top, top_region
from synth.appearance.garments.trousers import trousers, trousers_region
from synth.appearance.hair import hair
from synth.appearance.rest_body import RestBody
from synth.appearance.skin_regions import UNDERLAP
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.model import Body, Shape
from synth.geometry.arrays import Array
from synth.surfaces.mesh import Mesh, vertex_normals
from synth.surfaces.rays import MeshIntersector
from synth.surfaces.textures import Texture

COVERED, PARTLY_COVERED = 0.97, 0.4
"""Shares of the torso or pelvis under a user's garments. Below the first, a generated garment is worn too; above the
second, it is worn underneath."""
WAIST = 0.1
"""Where the torso begins, in metres above the hips: just under the navel."""
_GREY = Texture("plain", colours=((0.62, 0.66, 0.72),) * 3)
PLAIN_APPEARANCE = Appearance(
    (0.8, 0.66, 0.56), (0.3, 0.2, 0.1), "cropped", Texture("hair", colours=((0.3, 0.25, 0.2),) * 3), 0,
    Garment("t-shirt", 0.45, 0.1, _GREY), Garment("shorts", 0.6, 0.1, _GREY), _GREY, 0,
)  # fmt: skip
"""For diagrams."""


def dress(body: Body, shape: Shape, appearance: Appearance) -> tuple[SkinnedMesh, ...]:
    """All the meshes of a clothed person in the rest pose, the skin first. Skin that is covered is left out."""
    rest_body, random = RestBody(body, shape), np.random.default_rng(appearance.seed)
    proxies = [read_proxy(Path(path)) for path in appearance.worn_files]
    parts = [wear(rest_body, proxy) for proxy in proxies]
    worn = {part.name for part in parts}
    covered = np.zeros(len(rest_body.vertices), bool)

    upper = top_region(rest_body, appearance.top, appearance.bottom.skirt, random)
    lower = trousers_region(rest_body, appearance.bottom)
    torso, pelvis = (_coverage(rest_body, parts, region) for region in private_regions(rest_body))
    under_top = np.zeros(len(covered), bool)
    if torso < PARTLY_COVERED:
        parts.append(top(rest_body, upper, appearance.top, random))
        under_top = upper.depth > 1.5 * UNDERLAP
    elif torso < COVERED:
        parts.append(underlayer(rest_body, "top", upper, appearance.top))
    if pelvis < PARTLY_COVERED:
        bottom = trousers(rest_body, lower, appearance.bottom, random)
        hidden = np.zeros(len(bottom.anchors), bool)
        hidden[: lower.sample.shape[0]] = lower.sample @ under_top > 0.5
        parts.append(_without(bottom, hidden))
        parts += [skirt(rest_body, appearance.bottom, random)] if appearance.bottom.skirt else []
    elif pelvis < COVERED:
        parts.append(underlayer(rest_body, "bottom", lower, appearance.bottom))
    covered |= ((upper.depth > UNDERLAP) & (torso < COVERED)) | ((lower.depth > UNDERLAP) & (pelvis < COVERED))
    if "shoes" not in worn:
        parts.append(shoes(rest_body, appearance.shoes))
        covered |= shoe_depth(rest_body) > 0.012
    if "hair" not in worn:
        parts += hair(rest_body, appearance, random)
    for proxy in proxies:
        covered |= proxy.hidden[body.skin]
    private = np.any(private_regions(rest_body), axis=0)
    covered[body.faces[private[body.faces].any(1)]] = True  # so that no pose can show this skin
    return (*_skin(rest_body, appearance, covered), *parts)


def private_regions(rest_body: RestBody) -> tuple[Array, Array]:
    """Which vertices of the skin are on the torso, and which on the pelvis. Every outfit covers both."""
    coordinates = rest_body.coordinates
    height = np.where(coordinates.arm < 0.05, coordinates.vertices[:, 2], np.inf)
    return (height > WAIST) & (height < 0.39), (height > coordinates.crotch - 0.03) & (height < 0.06)


def _coverage(rest_body: RestBody, parts: list[SkinnedMesh], region: Array) -> float:
    """The share of a region's vertices that have opaque cloth of a user's garment over them."""
    meshes = [part.mesh for part in parts if part.name == "clothes"]
    if not meshes:
        return 0
    normals = vertex_normals(rest_body.mannequin, rest_body.body.faces)[region]
    hits = MeshIntersector(meshes).cast(rest_body.mannequin[region] - 0.015 * normals, normals)
    return float(np.mean(hits.distance < 0.35))


def _skin(rest_body: RestBody, appearance: Appearance, covered: Array) -> list[SkinnedMesh]:
    body = rest_body.body
    mesh = Mesh(
        rest_body.vertices,
        body.faces,
        np.zeros((len(body.faces), 3, 2)),
        complexion(rest_body, appearance),
        roughness=0.5,
    )
    painted = SkinnedMesh("skin", mesh, body.skinning, rest_body.vertices)
    if not appearance.skin_file:
        return [_without(painted, covered)]
    texture, tint = read_material(Path(appearance.skin_file))
    photographed = replace(painted, mesh=replace(mesh, uv=body.uv, tint=tint, texture=replace(texture, cut_out=False)))
    return [_without(photographed, covered | body.eyeballs), _without(painted, ~body.eyeballs)]


def _without(part: SkinnedMesh, hidden: Array) -> SkinnedMesh:
    """The same mesh without the faces whose vertices are all hidden."""
    mesh = part.mesh
    kept = ~hidden[mesh.faces].all(1)
    used = np.zeros(len(hidden), bool)
    used[mesh.faces[kept]] = True
    rows, faces = np.flatnonzero(used), (np.cumsum(used) - 1)[mesh.faces[kept]]
    tint = mesh.tint[rows] if mesh.tint.ndim == 2 else mesh.tint
    mesh = replace(mesh, vertices=mesh.vertices[rows], faces=faces, uv=mesh.uv[kept], tint=tint)
    return SkinnedMesh(part.name, mesh, part.weights[rows], part.anchors[rows])
