"""Puts skin, clothes and hair on a body. There is no way to ask for a person without clothes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from synth.appearance.description import Appearance
from synth.appearance.garments.cloth import Layer, sew
from synth.appearance.garments.form import FittedForm
from synth.appearance.garments.hats import hat
from synth.appearance.garments.makehuman import read_proxy, wear
from synth.appearance.garments.shoes import shoes
from synth.appearance.garments.skirt import WAISTBAND, lining, skirt
from synth.appearance.garments.top import top
from synth.appearance.garments.trousers import leg_bands, trousers
from synth.appearance.hair import hair
from synth.appearance.mannequin import always_hidden, private_regions
from synth.appearance.outfits import Outfit
from synth.appearance.rest_body import RestBody
from synth.appearance.skin import skin_parts
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array, smoothstep
from synth.surfaces.mesh import vertex_normals
from synth.surfaces.rays import MeshIntersector

COVERED, PARTLY_COVERED = 0.97, 0.4
"""Shares of the torso or pelvis under a user's garments. Below the first, a generated garment is worn too; above the
second, it is worn underneath."""
OVER_BOOTS = 0.018
"""How far loose trousers stand off the skin to clear a boot, in metres."""


def dress(rest_body: RestBody, appearance: Appearance) -> tuple[SkinnedMesh, ...]:
    """All the meshes of a clothed person in the rest pose, the skin first. Skin that is covered is left out."""
    body, random, outfit = rest_body.body, np.random.default_rng(appearance.seed), appearance.outfit
    proxies = [read_proxy(Path(path)) for path in appearance.worn_files]
    parts = [wear(rest_body, proxy) for proxy in proxies]
    worn = {part.name for part in parts}
    hidden = [always_hidden(rest_body.coordinates), *(proxy.hidden[body.skin] for proxy in proxies)]
    if worn & {"clothes", "shoes"}:
        outfit = replace(outfit, socks=None, wraps=None)
    torso, pelvis = (_coverage(rest_body, parts, region) for region in private_regions(rest_body.coordinates))

    fitted = FittedForm.of(rest_body)
    if layers := _layers(fitted, outfit, torso, pelvis):
        boots = outfit.footwear.name == "boots" and outfit.bottom.length > 1.85 and outfit.bottom.looseness > 0.03
        garments, covered = sew(fitted, layers, boots * OVER_BOOTS * smoothstep(fitted.form.along_leg, 1.5, 1.72))
        parts, hidden = [*parts, *garments], [*hidden, covered]
    if outfit.bottom.skirt and pelvis < PARTLY_COVERED:
        parts.append(skirt(fitted, outfit.bottom, random))
    if "shoes" not in worn:
        pair, covered = shoes(rest_body, outfit.footwear)
        parts, hidden = [*parts, *pair], [*hidden, covered]
    if "hair" not in worn:
        parts += hair(rest_body, appearance)
        if outfit.headwear:
            headwear, covered = hat(rest_body, outfit.headwear)
            parts, hidden = [*parts, headwear], [*hidden, covered]
    return (*skin_parts(rest_body, appearance, np.any(hidden, axis=0)), *parts)


def _layers(fitted: FittedForm, outfit: Outfit, torso: float, pelvis: float) -> list[Layer]:
    """The generated clothes, innermost first, given the shares of torso and pelvis that a user's garments cover."""
    upper, lower = (
        top(fitted, outfit.top),
        trousers(fitted, lining(outfit.bottom) if outfit.bottom.skirt else outfit.bottom),
    )
    tucked = "tucked" in outfit.top.details
    if outfit.bottom.skirt:
        lower = replace(lower, room=WAISTBAND + lower.room)
    layers = [leg_bands(fitted, bands) for bands in (outfit.socks, outfit.wraps) if bands]
    for layer, share in [(lower, pelvis), (upper, torso)][:: -1 if tucked else 1]:
        if share < PARTLY_COVERED:
            layers.append(layer)
        elif share < COVERED:
            layers.append(replace(layer, ease=0 * layer.ease, folds=None, thickness=0.0005, room=0.0015))
    if outfit.jacket and torso < PARTLY_COVERED:
        layers.append(top(fitted, outfit.jacket, over_another=True))
    return layers


def _coverage(rest_body: RestBody, parts: list[SkinnedMesh], region: Array) -> float:
    """The share of a region's vertices that have opaque cloth of a user's garment over them."""
    meshes = [part.mesh for part in parts if part.name == "clothes"]
    if not meshes:
        return 0
    normals = vertex_normals(rest_body.mannequin, rest_body.body.faces)[region]
    hits = MeshIntersector(meshes).cast(rest_body.mannequin[region] - 0.015 * normals, normals)
    return float(np.mean(hits.distance < 0.35))
