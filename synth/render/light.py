"""Traces the light that reaches each probe from the sky and from other surfaces."""

import math
from typing import NamedTuple

import numpy as np

from synth.geometry.arrays import Array
from synth.render.lamps import MOST_LAMPS, around, incidence, reaches, seen_from, sky_light
from synth.render.probes import LIFT, Probes, smoothed
from synth.render.shadows import in_sight
from synth.render.spots import SPOTS, first_spot
from synth.render.world import Lights, Surfaces
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.kernels import Triple, accumulate, add, dot, inlined, kernel, scale, store, times, triple, unit
from synth.surfaces.rays import FAR, NO_FACE, first_hit

AMBIENT, NEARNESS, GRADIENT, REFLECTION, LAMPS, CHANNELS = 0, 3, 4, 8, 12, 12 + MOST_LAMPS
"""The columns of a probe's light. AMBIENT is the mean radiance of all but the lamps, and GRADIENT how its luminance
changes as the normal tilts. NEARNESS is the mean of one over the distance to other surfaces, in cells. LAMPS holds the
share of each that is in sight."""
RAYS_TO_A_PATH = 8
"""Of the rays that end in one patch of surface, one in so many is followed further, and the others share its light."""
BOUNCE = np.dtype(
    [(name, "3f4") for name in ("direction", "tilt", "colour", "radiance")]
    + [("share", "f4"), ("distance", "f4"), ("probe", "u4"), ("patch", "u4"), ("mirrored", "?")],
    align=True,
)
"""A ray from a probe, which stands for a `share` of its ambient light or of its reflection. It meets a `patch` of some
`colour` at a `distance`, and brings back a `radiance`."""
PATCH = np.dtype([("key", "i8"), ("light", "3f4"), ("rays", "u4")])


class Rays(NamedTuple):
    """How many rays a probe casts: for the ambient light, for reflections, and to each lamp at a shadow's edge."""

    ambient: int
    mirrored: int
    shadow: int


def trace_light(surfaces: Surfaces, lights: Lights, probes: Probes, eye: Triple, rays: Rays, spots: Array) -> Array:
    """(probes, CHANNELS), with the noise smoothed away."""
    bounces = aim_bounces(probes, eye, rays, spots)
    follow_bounces(surfaces, lights, probes, bounces, spots)
    return whole_light(lights, probes, bounced_light(probes, bounces), rays, spots)


def aim_bounces(probes: Probes, eye: Triple, rays: Rays, spots: Array) -> Array:
    """The probes' BOUNCEs, yet to be followed. A probe with few neighbours like it gets more."""
    wanted = np.c_[np.full(len(probes.points), rays.ambient), rays.mirrored * (probes.points["gloss"] > 0)]
    counts = (wanted * np.clip((0.6, 1.2) / _company(probes)[:, None], 1, (2.5, 3))).round().astype(np.int64)
    bounces = np.empty(counts.sum(), BOUNCE)
    _aim(probes.points, eye, counts, spots, bounces)
    return bounces


def follow_bounces(surfaces: Surfaces, lights: Lights, probes: Probes, bounces: Array, spots: Array) -> None:
    """Casts the rays, and sets what each meets and brings back."""
    _follow(surfaces, lights, probes.points, spots, bounces, np.zeros(1 << (len(bounces) + 1).bit_length(), PATCH))


def bounced_light(probes: Probes, bounces: Array) -> Array:
    """(probes, LAMPS) what these rays bring to their probes."""
    light = np.zeros((len(probes.points), LAMPS), np.float32)
    _sum(probes.points, bounces, light)
    return light


def whole_light(lights: Lights, probes: Probes, bounced: Array, rays: Rays, spots: Array) -> Array:
    """(probes, CHANNELS) the `bounced_light` with its noise smoothed away, and the lamps that are in sight."""
    ambient, mirrored = (np.ascontiguousarray(part) for part in np.hsplit(bounced, [REFLECTION]))
    ambient, bends = smoothed(probes, ambient), 4 * (1.1 - _company(probes))
    for stride in 2, 4:
        ambient = smoothed(probes, ambient, stride, 2.5 * ambient[:, NEARNESS])
    for stride in 1, 2:  # a reflection changes quickly where a surface bends or ends
        mirrored = smoothed(probes, mirrored, stride, bends)
    return np.concatenate([ambient, mirrored, in_sight(lights, probes, rays.shadow, spots)], 1)


def _company(probes: Probes) -> Array:
    """How like each probe its neighbours are, from 0 to 1."""
    return probes.likeness @ np.full(9, 1 / 9, np.float32)


@kernel
def _aim(points: Array, eye: Triple, counts: Array, spots: Array, bounces: Array) -> None:
    used = 0
    for index in range(len(points)):
        probe, diffuse = points[index], counts[index, 0]
        point, normal = triple(probe.position), triple(probe.normal)
        for ray in range(diffuse + counts[index, 1]):
            mirrored = ray >= diffuse
            rays = counts[index, 1] if mirrored else diffuse
            spot = spots[first_spot(probe.column, probe.row, rays) + ray - mirrored * diffuse]
            aside = around(normal, spot)
            direction = add(aside, normal, 1.0 * spot[2])
            if mirrored:
                direction = _mirrored(unit(add(eye, point, -1.0)), normal, probe.gloss**2.0, spot)
            bounce, used = bounces[used], used + 1
            bounce.probe, bounce.mirrored, bounce.share = index, mirrored, 1 / rays
            store(bounce.direction, direction)
            store(bounce.tilt, scale(aside, 1 / max(spot[2], 0.25)))


@kernel
def _follow(surfaces: Surfaces, lights: Lights, points: Array, spots: Array, bounces: Array, patches: Array) -> None:
    """The light on the patches that the rays meet is known only when all are cast."""
    hit = lights.target.ray[0]
    patches[0].key, patches[0].rays = -1, 1  # the sky's, which adds nothing
    for bounce in bounces:
        probe, direction = points[bounce.probe], triple(bounce.direction)
        point = triple(probe.position)
        face = first_hit(lights.target, point, direction, FAR, not bounce.mirrored)
        if face == NO_FACE:
            bounce.distance, bounce.patch = FAR, 0
            store(bounce.colour, (0.0, 0.0, 0.0))
            store(bounce.radiance, sky_light(lights.ambient, direction))
            continue
        colour, glow, blur = _mean_colour(surfaces, face, not bounce.mirrored), 0.0, 1.0
        if bounce.mirrored:  # a rare bright hit would be a speck
            glow = min(surfaces.materials[surfaces.mesh_of_face[face]].glow, max(0.04 / probe.gloss**2, 1.5))
            blur = min(0.1 + 2.0 * probe.gloss, 1.0)
        store(bounce.colour, colour)
        store(bounce.radiance, scale(colour, glow))
        there, facing = _landing(lights, point, direction)
        bounce.distance, bounce.patch = hit.far, _patch(patches, there, facing, max(hit.far, 2.0 * probe.size) * blur)
        patch = patches[bounce.patch]
        if patch.rays % RAYS_TO_A_PATH == 0:
            spot = 5 * bounce.patch + patch.rays // RAYS_TO_A_PATH
            accumulate(patch.light, _path(surfaces, lights, there, facing, spots, spot))
        patch.rays += 1
    for bounce in bounces:
        patch = patches[bounce.patch]
        paths = (patch.rays + RAYS_TO_A_PATH - 1) // RAYS_TO_A_PATH
        accumulate(bounce.radiance, scale(times(triple(bounce.colour), triple(patch.light)), 1 / paths))


@kernel
def _sum(points: Array, bounces: Array, light: Array) -> None:
    for bounce in bounces:
        own, size = light[bounce.probe], points[bounce.probe].size
        radiance = scale(triple(bounce.radiance), 1.0 * bounce.share)
        if bounce.mirrored:
            accumulate(own[REFLECTION:], radiance)
        else:
            accumulate(own[AMBIENT:], radiance)
            accumulate(own[GRADIENT:], scale(triple(bounce.tilt), dot(radiance, triple(LUMINANCE))))
            own[NEARNESS] += bounce.share * size / max(bounce.distance, size)


@inlined
def _mirrored(to_eye: Triple, normal: Triple, spread: float, spot: Array) -> Triple:
    """The eye's ray, reflected by one of the facets that it sees on a GGX surface (after Heitz 2018)."""
    stretched = unit(add(scale(to_eye, spread), normal, (1 - spread) * abs(dot(to_eye, normal))))
    facet = add(around(stretched, spot), stretched, 1.0 * spot[2])
    upright = dot(facet, normal)
    facet = unit(add(scale(facet, spread), normal, abs(upright) - spread * upright))
    direction = add(scale(facet, 2 * dot(to_eye, facet)), to_eye, -1.0)
    return add(direction, normal, -2 * min(dot(direction, normal), 0.0))


@inlined
def _mean_colour(surfaces: Surfaces, face: int, matt: bool) -> Triple:
    """A face's colour, or its `matt` part alone. As in Cycles, gloss and metal throw no light on matt surfaces."""
    material = surfaces.materials[surfaces.mesh_of_face[face]]
    colour = times(triple(material.mean_colour), triple(surfaces.tints[surfaces.faces[face, 0]]))
    return scale(colour, 1 - material.metallic) if matt else colour


@inlined
def _landing(lights: Lights, origin: Triple, direction: Triple) -> tuple[Triple, Triple]:
    """The point just off the surface that the last ray hit, and the normal there."""
    hit = lights.target.ray[0]
    normal = unit(triple(hit.normal))
    normal = scale(normal, -math.copysign(1.0, dot(normal, direction)))
    return add(add(origin, direction, 1.0 * hit.far), normal, LIFT + 2e-5 * hit.far), normal


@inlined
def _patch(patches: Array, point: Triple, normal: Triple, distance: float) -> int:
    """The row, in a hash table, of the patch of surface at a point. Patches are larger the farther off they are."""
    key, size = 1, 0.03
    while size < 0.5 * distance:
        key, size = key + 1, 2 * size
    for axis in range(3):
        key = (key * 1048573 + math.floor(point[axis] / size + 0.37)) * 3 + int(1.5 + 0.9 * normal[axis])
    row = (key * 0x2545F4914F6CDD1D >> 40) & (len(patches) - 1)
    while patches[row].rays and patches[row].key != key:
        row = (row + 1) & (len(patches) - 1)
    patches[row].key = key
    return row


@inlined
def _path(surfaces: Surfaces, lights: Lights, point: Triple, normal: Triple, spots: Array, spot: int) -> Triple:
    """The radiance of a white surface at a point, by one path of two more steps."""
    total, weight = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
    for step in range(2):
        for number in range(len(lights.lamps)):
            lamp = lights.lamps[number]
            toward, width, falloff = seen_from(lamp, point)
            strength = falloff * incidence(dot(toward, normal), width)
            where = spots[(7 * spot + step) % SPOTS]
            if strength and reaches(lights.target, lamp, point, normal, where):
                total = add(total, times(weight, triple(lamp.colour)), strength)
        way = spots[(spot + 1531 * step * (spot // 7)) % SPOTS]
        direction = add(around(normal, way), normal, 1.0 * way[2])
        face = first_hit(lights.target, point, direction, FAR, True)
        if face == NO_FACE:
            return add(total, times(weight, sky_light(lights.ambient, direction)), 1.0)
        weight = times(weight, _mean_colour(surfaces, face, True))
        point, normal = _landing(lights, point, direction)
    return total
