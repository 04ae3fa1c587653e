"""How much of each lamp each probe sees."""

import numpy as np

from synth.geometry.arrays import Array
from synth.render.lamps import MOST_LAMPS, shadow_ray
from synth.render.probes import Probes, smoothed
from synth.render.spots import first_spot
from synth.render.world import Lights
from synth.surfaces.kernels import accumulate, kernel, scale, store, triple
from synth.surfaces.rays import cast_rays

SHADOW = np.dtype([("probe", "u4"), ("lamp", "u4"), ("light", "f4")])
"""A ray from a probe to a lamp, and the share of the lamp's light that it stands for."""


def in_sight(lights: Lights, probes: Probes, rays: int, spots: Array) -> Array:
    """(probes, MOST_LAMPS) the share of each lamp that is in sight.

    One ray to each lamp finds the shadows' edges, and only there are more cast. A soft edge is smoothed widely.
    """
    sums = np.zeros((len(probes.points), 3 * MOST_LAMPS), np.float32)
    _shadows(lights, probes.points, np.ones((len(sums), MOST_LAMPS), np.int32), spots[1:], sums)
    lit, whole, sharpness = np.hsplit(smoothed(probes, sums), 3)
    more = np.where(sharpness > 0.2 * (whole - lit), np.int32(rays), np.int32(rays // 2))
    _shadows(lights, probes.points, more * ((lit > 0.02 * whole) & (lit < 0.98 * whole)), spots, sums)
    narrowness = sharpness @ np.ones(MOST_LAMPS, "f4") / ((whole - lit) @ np.ones(MOST_LAMPS, "f4") + 1e-6)
    sums = smoothed(probes, np.ascontiguousarray(sums[:, : 2 * MOST_LAMPS]), 1, 8 * narrowness)
    lit, whole = np.hsplit(smoothed(probes, sums, 2, np.where(narrowness > 0, 8 * narrowness, np.float32(0.5))), 2)
    return lit / (whole + 1e-20)


def _shadows(lights: Lights, points: Array, counts: Array, spots: Array, sums: Array) -> None:
    """Where `counts` asks for rays, sets each lamp's light with shadows, without, and what is lost over the width of
    the shadow's edge in cells."""
    most = int(counts[:, : len(lights.lamps)].sum())
    (origins, directions), notes = np.empty((2, most, 3), np.float32), np.empty(most, SHADOW)
    used = _aim(lights.lamps, points, counts, spots, origins, directions, notes, sums)
    hits = cast_rays(lights.target, origins[:used], directions[:used], 1, True)
    _add_shadows(lights.lamps, points, notes[:used], hits.distance, sums)


@kernel
def _aim(
    lamps: Array, points: Array, counts: Array, spots: Array, origins: Array, directions: Array, notes: Array,
    sums: Array,
) -> int:  # fmt: skip
    """Lists the rays to the lamps, with a SHADOW for each, and returns their number."""
    used = 0
    for number in range(len(lamps)):
        for index in range(len(points)):
            probe, rays = points[index], counts[index, number]
            point, first = triple(probe.position), first_spot(probe.column, probe.row, rays)
            if rays:
                store(sums[index, number::MOST_LAMPS], (0.0, 0.0, 0.0))
            for ray in range(first, first + rays):
                direction, light = shadow_ray(lamps[number], point, triple(probe.normal), spots[ray])
                store(origins[used], point)
                store(directions[used], direction)
                notes[used].probe, notes[used].lamp, notes[used].light = index, number, light / rays
                used += light > 0
    return used


@kernel
def _add_shadows(lamps: Array, points: Array, notes: Array, distances: Array, sums: Array) -> None:
    for ray in range(len(notes)):
        note, shaded = notes[ray], distances[ray] <= 1
        size, blur = points[note.probe].size, 2 * lamps[note.lamp].radius * lamps[note.lamp].reach * distances[ray]
        more = (0.0, 1.0, size / max(blur, size)) if shaded else (1.0, 1.0, 0.0)
        accumulate(sums[note.probe, note.lamp :: MOST_LAMPS], scale(more, 1.0 * note.light))
