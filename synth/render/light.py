"""Traces the light that reaches each probe: from the sky, from other surfaces, and past whatever shades a lamp."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from synth.geometry.arrays import Array, single
from synth.render.lamps import MOST_LAMPS, UNSHADED, around, incidence, seen_from, shadow_ray, sky_light
from synth.render.probes import LIFT, Probes, smoothed
from synth.render.world import Lights, Surfaces
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.kernels import Triple, add, dot, inlined, kernel, scale, store, times, triple, unit
from synth.surfaces.rays import FAR, NO_FACE, first_hit

AMBIENT, NEARNESS, GRADIENT, REFLECTION, LAMPS, CHANNELS = 0, 3, 4, 8, 12, 12 + MOST_LAMPS
"""The columns of a probe's light. AMBIENT is the mean radiance of all but the lamps, and GRADIENT how its luminance
changes as the normal tilts. NEARNESS is the mean of one over the distance to other surfaces, in cells. LAMPS holds the
share of each that is in sight."""
SPOTS = 4096
RAYS_TO_A_PATH = 16
"""Of the rays that end in one patch of surface, one in so many is followed further, and the others share its light."""
BOUNCE = np.dtype([("probe", "u4"), ("patch", "u4"), ("colour", "3f4"), ("tilt", "3f4"), ("mirrored", "?")], align=True)
PATCH = np.dtype([("key", "i8"), ("light", "3f4"), ("rays", "u4")])


class Rays(NamedTuple):
    """How many rays a probe casts: for the ambient light, for reflections, and to each lamp at a shadow's edge."""

    ambient: int
    mirrored: int
    shadow: int


def trace_light(surfaces: Surfaces, lights: Lights, probes: Probes, eye: Triple, rays: Rays, spots: Array) -> Array:
    """(probes, CHANNELS), with the noise smoothed away."""
    count = len(probes.points)
    company = probes.likeness @ np.full(9, 1 / 9, np.float32)  # a probe with few neighbours like it casts more rays
    wanted = np.c_[np.full(count, rays.ambient), rays.mirrored * (probes.points["gloss"] > 0)]
    counts = (wanted * np.clip((0.6, 1.2) / company[:, None], 1, (2.5, 3))).round().astype(np.int64)
    bounces, light = np.empty(counts.sum(), BOUNCE), np.zeros((count, LAMPS), np.float32)
    patches = np.zeros(1 << (len(bounces) + 1).bit_length(), PATCH)
    _gather(surfaces, lights, probes.points, eye, counts, spots, bounces, patches, light)
    ambient, mirrored = (np.ascontiguousarray(part) for part in np.hsplit(light, [REFLECTION]))
    ambient = smoothed(probes, ambient)
    for stride in 2, 4:
        ambient = smoothed(probes, ambient, stride, 2.5 * ambient[:, NEARNESS])
    for stride in 1, 2:  # a reflection changes quickly where a surface bends or ends
        mirrored = smoothed(probes, mirrored, stride, 4 * (1.1 - company))
    return np.concatenate([ambient, mirrored, _in_sight(lights, probes, rays.shadow, spots)], 1)


@lru_cache(maxsize=1)
def disc_spots(seed: int) -> Array:
    """(SPOTS, 3) points on the unit half sphere, of which any run covers the disc beneath evenly (Roberts' R2)."""
    area, turn = (np.outer(np.arange(SPOTS), (0.75487767, 0.56984029)) + np.random.default_rng(seed).random(2)).T % 1
    spots = np.sqrt(area) * np.exp(2j * np.pi * turn)
    return single(np.c_[spots.real, spots.imag, np.sqrt(1 - area)])


def _in_sight(lights: Lights, probes: Probes, rays: int, spots: Array) -> Array:
    """One ray to each lamp finds the shadows' edges, and only there are more cast. A soft edge is smoothed widely."""
    sums = np.zeros((len(probes.points), 3 * MOST_LAMPS), np.float32)
    _shadows(lights, probes.points, np.ones((len(sums), MOST_LAMPS), np.int32), spots[1:], sums)
    lit, whole, sharpness = np.hsplit(smoothed(probes, sums), 3)
    more = np.where(sharpness > 0.2 * (whole - lit), np.int32(rays), np.int32(rays // 2))
    _shadows(lights, probes.points, more * ((lit > 0.02 * whole) & (lit < 0.98 * whole)), spots, sums)
    narrowness = sharpness @ np.ones(MOST_LAMPS, "f4") / ((whole - lit) @ np.ones(MOST_LAMPS, "f4") + 1e-6)
    sums = smoothed(probes, np.ascontiguousarray(sums[:, : 2 * MOST_LAMPS]), 1, 3 * narrowness)
    lit, whole = np.hsplit(smoothed(probes, sums, 2, np.where(narrowness > 0, 8 * narrowness, np.float32(0.5))), 2)
    return lit / (whole + 1e-20)


@inlined
def _first_spot(column: int, row: int, rays: int) -> int:
    """Neighbouring probes take neighbouring runs of spots, so that together they cover all directions evenly."""
    z_order = column & 1 | (row & 1) << 1 | (column & 2) << 1 | (row & 2) << 2 | (column & 4) << 2 | (row & 4) << 3
    return z_order * rays % (SPOTS - rays - 1)


@kernel
def _shadows(lights: Lights, points: Array, counts: Array, spots: Array, sums: Array) -> None:
    """Where `counts` asks for rays, sets each lamp's light with shadows, without, and what is lost over the width of
    the shadow's edge in cells."""
    for number in range(len(lights.lamps)):
        lamp = lights.lamps[number]
        for index in range(len(points)):
            probe, rays, total = points[index], counts[index, number], (0.0, 0.0, 0.0)
            point, first = triple(probe.position), _first_spot(probe.column, probe.row, rays)
            for ray in range(first, first + rays):
                light, blur = shadow_ray(lights.target, lamp, point, triple(probe.normal), spots[ray])
                shaded = blur != UNSHADED
                total = add(total, (1.0 - shaded, 1.0, shaded * probe.size / max(blur, probe.size)), light / rays)
            if rays:
                store(sums[index, number::MOST_LAMPS], total)


@kernel
def _gather(
    surfaces: Surfaces, lights: Lights, points: Array, eye: Triple, counts: Array, spots: Array, bounces: Array,
    patches: Array, light: Array,
) -> None:  # fmt: skip
    """Casts the probes' rays. The light on the patches that they meet is known only when all are cast."""
    hit, used = lights.target.ray[0], 0
    store(patches[0].light, (1.0, 1.0, 1.0))  # the sky's
    patches[0].key, patches[0].rays = -1, 1
    for index in range(len(points)):
        probe, own, diffuse = points[index], light[index], counts[index, 0]
        point, normal = triple(probe.position), triple(probe.normal)
        for ray in range(diffuse + counts[index, 1]):
            mirrored = ray >= diffuse
            rays = counts[index, 1] if mirrored else diffuse
            spot = spots[_first_spot(probe.column, probe.row, rays) + ray - mirrored * diffuse]
            aside = around(normal, spot)
            direction = add(aside, normal, 1.0 * spot[2])
            if mirrored:
                direction = _mirrored(unit(add(eye, point, -1.0)), normal, probe.gloss**2.0, spot)
            bounce, used = bounces[used], used + 1
            bounce.probe, bounce.mirrored, bounce.patch = index, mirrored, 0
            store(bounce.tilt, scale(aside, 1 / max(spot[2], 0.25)))
            face = first_hit(lights.target, point, direction, FAR, not mirrored)
            if face == NO_FACE:
                store(bounce.colour, scale(sky_light(lights.ambient, direction), 1 / rays))
                continue
            colour = scale(_mean_colour(surfaces, face), 1 / rays)
            store(bounce.colour, colour)
            if mirrored:
                glow = surfaces.materials[surfaces.mesh_of_face[face]].glow  # a rare bright hit would be a speck
                _add(own, REFLECTION, scale(colour, min(glow, max(0.04 / probe.gloss**2, 1.5))))
            else:
                own[NEARNESS] += probe.size / max(hit.far, probe.size) / rays
            distance, (there, facing) = max(hit.far, 2.0 * probe.size), _landing(lights, point, direction)
            blur = min(0.1 + 2.0 * probe.gloss, 1.0) if mirrored else 1.0
            bounce.patch = _patch(patches, there, facing, distance * blur)
            patch = patches[bounce.patch]
            if patch.rays % RAYS_TO_A_PATH == 0:
                _add(patch.light, 0, _path(surfaces, lights, there, facing, spots, 5 * bounce.patch + patch.rays))
            patch.rays += 1
    for bounce in bounces:
        patch, own = patches[bounce.patch], light[bounce.probe]
        paths = (patch.rays + RAYS_TO_A_PATH - 1) // RAYS_TO_A_PATH
        radiance = scale(times(triple(bounce.colour), triple(patch.light)), 1 / paths)
        _add(own, REFLECTION if bounce.mirrored else AMBIENT, radiance)
        if not bounce.mirrored:
            _add(own, GRADIENT, scale(triple(bounce.tilt), dot(radiance, triple(LUMINANCE))))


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
def _add(values: Array, at: int, more: Triple) -> None:
    for channel in range(3):
        values[at + channel] += more[channel]


@inlined
def _mean_colour(surfaces: Surfaces, face: int) -> Triple:
    material = surfaces.materials[surfaces.mesh_of_face[face]]
    return times(triple(material.mean_colour), triple(surfaces.tints[surfaces.faces[face, 0]]))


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
            if strength and shadow_ray(lights.target, lamp, point, normal, where)[1] == UNSHADED:
                total = add(total, times(weight, triple(lamp.colour)), strength)
        way = spots[(spot + 1531 * step * (spot // 7)) % SPOTS]
        direction = add(around(normal, way), normal, 1.0 * way[2])
        face = first_hit(lights.target, point, direction, FAR, True)
        if face == NO_FACE:
            return add(total, times(weight, sky_light(lights.ambient, direction)), 1.0)
        weight = times(weight, _mean_colour(surfaces, face))
        point, normal = _landing(lights, point, direction)
    return total
