"""How much of the light at a point a material sends to the eye, in compiled code."""

import math
from typing import Any

import numpy as np

from synth.geometry.arrays import Array
from synth.render.lamps import incidence, seen_from
from synth.render.light import AMBIENT, GRADIENT, LAMPS, REFLECTION
from synth.render.probes import gloss_of
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.kernels import Triple, add, clamp, dot, inlined, mix, scale, times, triple, unit
from synth.surfaces.material import SHEEN_PALENESS

BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
STEPS = 24


def _gloss_albedo() -> Array:
    """(roughness, cosine of the view, 2) what GGX reflects of even light: a factor on the head-on share, and more."""
    middles = (np.arange(STEPS) + 0.5) / STEPS
    spread, facing = middles[:, None, None] ** 4, middles[None, :, None]
    area = (np.arange(144) + 0.5) / 144
    upright = np.sqrt((1 - area) / (1 + (spread - 1) * area))  # of facets, drawn as often as they occur
    across = np.sqrt(1 - upright**2) * np.cos(2.399963 * np.arange(144))
    to_eye = np.maximum(across * np.sqrt(1 - facing**2) + upright * facing, 0)
    cosine = np.maximum(2 * to_eye * upright - facing, 0)
    masking = cosine * np.sqrt(spread + (1 - spread) * facing**2) + facing * np.sqrt(spread + (1 - spread) * cosine**2)
    weights, grazing = 2 * cosine * to_eye / (masking * upright), (1 - to_eye) ** 5
    return np.stack([(weights * (1 - grazing)).mean(2), (weights * grazing).mean(2)], 2)


GLOSS_ALBEDO = _gloss_albedo()


@inlined
def reflected(
    lamps: Array, material: Any, colour: Triple, roughness: float, point: Triple, normal: Triple, unbent: Triple,
    eye: Triple, local: Array,
) -> tuple[Triple, Triple]:  # fmt: skip
    """The radiance toward the eye, as a factor on the surface's colour and what is added to that.

    It is close to that of Cycles' Principled BSDF. `unbent` is the normal before the normal map turned it.
    """
    diffuse = triple(local[AMBIENT:])
    tilt = dot(triple(local[GRADIENT:]), normal) / (dot(diffuse, triple(LUMINANCE)) + 1e-9)
    diffuse = scale(diffuse, clamp(1 + tilt, 0.3, 2.0))
    bend = dot(normal, unbent)
    slope = clamp(0.125 * (1 / (bend * bend + 1e-9) - 1), 0.0, 1.0)
    diffuse = scale(diffuse, (1 + bend) / (2 + 2 * slope))
    shiny, paler, matt = material.specular + material.metallic > 0, 0.0, 1.0
    to_eye, facing, head_on, mirrored = normal, 1.0, BLACK, BLACK
    if shiny or material.sheen:
        to_eye = unit(add(eye, point, -1.0))
        facing = clamp(abs(dot(to_eye, normal)), 0.02, 1.0)
        paler = SHEEN_PALENESS * material.sheen * (1 - facing) ** 3
    if shiny:
        head_on = mix(scale(WHITE, material.specular), colour, material.metallic)
        albedo = GLOSS_ALBEDO[int(clamp(roughness, 0.0, 0.99) * STEPS), int(min(facing, 0.99) * STEPS)]
        mirrored = add(scale(head_on, albedo[0]), WHITE, albedo[1])
        matt = (1 - material.metallic) * (1 - mirrored[1])
    gloss = times(mirrored, triple(local[REFLECTION:]) if gloss_of(material) else diffuse)
    for number in range(len(lamps)):
        if local[LAMPS + number]:
            toward, width, falloff = seen_from(lamps[number], point)
            cosine = incidence(dot(toward, normal), width)
            arriving = scale(triple(lamps[number].colour), falloff * cosine * local[LAMPS + number])
            diffuse = add(diffuse, arriving, _past_bumps(incidence(dot(toward, unbent), width), slope))
            if shiny:
                strength, grazing = _highlight(normal, to_eye, toward, width, facing, cosine, roughness)
                gloss = add(gloss, times(mix(head_on, WHITE, grazing), arriving), strength)
    return add(scale(diffuse, matt * (1 - paler)), WHITE, material.glow), add(gloss, diffuse, matt * paler)


@inlined
def _past_bumps(cosine: float, slope: float) -> float:
    """The share of a low lamp's light that the bumps of a normal map do not shade (Conty Estevez et al. 2019)."""
    return 2 * cosine / (cosine + math.sqrt(slope + (1 - slope) * cosine**2) + 1e-9) if slope > 1e-5 else 1.0


@inlined
def _highlight(
    normal: Triple, to_eye: Triple, toward: Triple, width: float, facing: float, cosine: float, roughness: float
) -> tuple[float, float]:
    """GGX's reflection of a lamp, over that of a white matt surface, and Schlick's Fresnel term.

    A lamp that is wider than the gloss's lobe shows as a disc: its light comes from the point nearest the mirror's ray.
    """
    spread = max(roughness**4, 1e-6)
    masking = cosine * math.sqrt(spread + (1 - spread) * facing**2)
    masking += facing * math.sqrt(spread + (1 - spread) * cosine**2)
    lobe = 2 * math.sqrt(spread * facing)
    core = width * width / (width + 2 * lobe)
    spread = min(spread + (width - core) ** 2 / 8, 1.0)
    miss = add(add(scale(normal, 2 * facing), to_eye, -1.0), toward, -1.0)
    nearest = unit(add(toward, miss, min(core / math.sqrt(dot(miss, miss) + 1e-12), 1.0)))
    half, lobe = unit(add(nearest, to_eye, 1.0)), 2 * math.sqrt(spread * facing)
    facets = spread / (1 + (spread - 1) * dot(half, normal) ** 2) ** 2
    widened = lobe * lobe / (core * core + 1.57 * core * lobe + lobe * lobe)
    return 0.5 * facets * widened / (masking + 1e-9), (1 - dot(half, to_eye)) ** 5
