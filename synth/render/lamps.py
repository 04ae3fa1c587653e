"""The light that lamps and the sky give to a point, in compiled code. Units are those of Cycles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from synth.geometry.arrays import Array
from synth.scene.shot import Lamp
from synth.surfaces.kernels import Triple, add, cross, dot, double, inlined, scale, triple, unit
from synth.surfaces.rays import NO_FACE, Target, first_hit

MOST_LAMPS = 4
SUN, BALL, DISC = range(3)
LAMP = np.dtype(
    [("kind", "i8"), ("position", "3f8"), ("facing", "3f8"), ("radius", "f8"), ("colour", "3f8"), ("reach", "f8")]
)
"""`colour` is the radiance of a white surface that faces the lamp from a metre away. A sun's position and radius are
at a metre, and rays to it `reach` so many times as far."""


def lamp_table(lamps: Sequence[Lamp]) -> Array:
    """A LAMP for each."""
    if len(lamps) > MOST_LAMPS:
        raise ValueError(f"a place has at most {MOST_LAMPS} lamps")
    return np.array([_row(lamp) for lamp in lamps], LAMP)


def _row(lamp: Lamp) -> tuple[Any, ...]:
    if lamp.sun:
        return SUN, lamp.position, (0, 0, 0), np.tan(lamp.size / 2), lamp.power / np.pi, 1e4
    if lamp.facing is None:
        return BALL, lamp.position, (0, 0, 0), lamp.size, lamp.power / (4 * np.pi**2), 1
    return DISC, lamp.position, lamp.facing, lamp.size, lamp.power / np.pi**2, 1


@inlined
def seen_from(lamp: Any, point: Triple) -> tuple[Triple, float, float]:
    """The direction of a lamp, the sine of half the angle that it spans, and the factor on its colour."""
    if lamp.kind == SUN:
        return triple(lamp.position), lamp.radius, 1.0
    offset = add(triple(lamp.position), point, -1.0)
    toward, falloff = unit(offset), 1 / (dot(offset, offset) + lamp.radius**2)
    width = lamp.radius * math.sqrt(falloff)
    if lamp.kind == DISC:
        falloff *= max(-dot(toward, triple(lamp.facing)), 0.0)
    return toward, width, falloff


@inlined
def incidence(cosine: float, width: float) -> float:
    """The mean cosine over a lamp of this `width`, part of which may be under the surface's horizon."""
    width *= 0.85
    return max(cosine, 0.0) if abs(cosine) >= width else (cosine + width) ** 2 / (4 * width)


@inlined
def around(axis: Triple, spot: Array) -> Triple:
    """A point of the unit disc, laid at right angles to a unit axis."""
    across = unit(cross(axis, (0.36, 0.48, 0.8)))
    return add(scale(across, double(spot[0])), cross(axis, across), double(spot[1]))


@inlined
def shadow_ray(lamp: Any, point: Triple, normal: Triple, spot: Array) -> tuple[Triple, float]:
    """The ray that ends on a lamp at a `spot` of the unit disc, and the cosines that weigh it, or 0 if it is behind."""
    offset = triple(lamp.position) if lamp.kind == SUN else add(triple(lamp.position), point, -1.0)
    offset = add(offset, around(triple(lamp.facing) if lamp.kind == DISC else unit(offset), spot), lamp.radius)
    toward = unit(offset)
    light = max(dot(toward, normal), 0.0)
    if lamp.kind == DISC:
        light *= max(-dot(toward, triple(lamp.facing)), 0.0)
    return scale(offset, lamp.reach), light


@inlined
def reaches(target: Target, lamp: Any, point: Triple, normal: Triple, spot: Array) -> bool:
    """Whether the part of a lamp at a `spot` of the unit disc lights a point."""
    ray, light = shadow_ray(lamp, point, normal, spot)
    return light > 0 and first_hit(target, point, ray, 1.0, True) == NO_FACE


@inlined
def sky_light(ambient: Array, direction: Triple) -> Triple:
    """The radiance of an equirectangular image toward a unit direction."""
    height, width = ambient.shape[:2]
    x, y, z = direction
    column, row = (0.5 - _angle(y, x) / (2 * np.pi)) * width, _angle(math.sqrt(x * x + y * y), z) / np.pi * height
    return triple(ambient[min(int(row), height - 1), min(int(column), width - 1)])


@inlined
def _angle(y: float, x: float) -> float:
    """atan2 to a quarter of a degree, and several times as fast."""
    ratio = (abs(x) - abs(y)) / (abs(x) + abs(y) + 1e-30)
    angle = np.pi / 4 - ratio * (np.pi / 4 + 0.273 * (1 - abs(ratio)))
    return math.copysign(angle if x >= 0 else np.pi - angle, y)
