"""Puts skin, clothes and hair on a body. There is no way to ask for a person without clothes."""

from pathlib import Path

import numpy as np

from synth.appearance.description import Appearance
from synth.appearance.garments.cloth import underlayer
from synth.appearance.garments.makehuman import read_proxy, wear
from synth.appearance.garments.shoes import shoe_depth, shoes
from synth.appearance.garments.skirt import skirt
from synth.appearance.garments.top import top, top_region
from synth.appearance.garments.trousers import trousers, trousers_region
from synth.appearance.hair import hair
from synth.appearance.rest_body import RestBody
from synth.appearance.skin import skin_parts
from synth.appearance.skin_regions import UNDERLAP
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.model import Body, Shape
from synth.geometry.arrays import Array
from synth.surfaces.mesh import vertex_normals
from synth.surfaces.rays import MeshIntersector

COVERED, PARTLY_COVERED = 0.97, 0.4
"""Shares of the torso or pelvis under a user's garments. Below the first, a generated garment is worn too; above the
second, it is worn underneath."""
WAIST = 0.1
"""Where the torso begins, in metres above the hips: just under the navel."""


def dress(body: Body, shape: Shape, appearance: Appearance) -> tuple[SkinnedMesh, ...]:
    """All the meshes of a clothed person in the rest pose, the skin first. Skin that is covered is left out."""
    rest_body, random = RestBody(body, shape), np.random.default_rng(appearance.seed)
    proxies = [read_proxy(Path(path)) for path in appearance.worn_files]
    parts = [wear(rest_body, proxy) for proxy in proxies]
    worn = {part.name for part in parts}
    covered = np.zeros(len(rest_body.vertices), bool)

    upper = top_region(rest_body, appearance.outfit.top, appearance.outfit.bottom.skirt, random)
    lower = trousers_region(rest_body, appearance.outfit.bottom)
    torso, pelvis = (_coverage(rest_body, parts, region) for region in private_regions(rest_body))
    under_top = np.zeros(len(covered), bool)
    if torso < PARTLY_COVERED:
        parts.append(top(rest_body, upper, appearance.outfit.top, random))
        under_top = upper.depth > 1.5 * UNDERLAP
    elif torso < COVERED:
        parts.append(underlayer(rest_body, "top", upper, appearance.outfit.top))
    if pelvis < PARTLY_COVERED:
        bottom = trousers(rest_body, lower, appearance.outfit.bottom, random)
        hidden = np.zeros(len(bottom.anchors), bool)
        hidden[: lower.sample.shape[0]] = lower.sample @ under_top > 0.5
        parts.append(bottom.without(hidden))
        parts += [skirt(rest_body, appearance.outfit.bottom, random)] if appearance.outfit.bottom.skirt else []
    elif pelvis < COVERED:
        parts.append(underlayer(rest_body, "bottom", lower, appearance.outfit.bottom))
    covered |= ((upper.depth > UNDERLAP) & (torso < COVERED)) | ((lower.depth > UNDERLAP) & (pelvis < COVERED))
    if "shoes" not in worn:
        parts.append(shoes(rest_body, appearance.outfit.footwear.texture))
        covered |= shoe_depth(rest_body) > 0.012
    if "hair" not in worn:
        parts += hair(rest_body, appearance, random)
    for proxy in proxies:
        covered |= proxy.hidden[body.skin]
    private = np.any(private_regions(rest_body), axis=0)
    covered[body.faces[private[body.faces].any(1)]] = True  # so that no pose can show this skin
    return (*skin_parts(rest_body, appearance, covered), *parts)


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
