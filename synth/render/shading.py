"""The colour of each pixel: its material, in the lamps' light and in the light of the probes around it."""

import math
from typing import Any, NamedTuple

import numpy as np

from synth.geometry.arrays import Array, single
from synth.render.lamps import reaches, seen_from
from synth.render.light import CHANNELS, LAMPS
from synth.render.probes import LIFT, Probes, gloss_of, most_alike
from synth.render.raster import SUBPIXELS, View, interpolate, locate, smooth_normal
from synth.render.reflectance import reflected
from synth.render.world import Lights, Surfaces
from synth.surfaces.colour import BYTE_TO_LINEAR
from synth.surfaces.kernels import (
    Triple,
    add,
    blend,
    clamp,
    cross,
    dot,
    inlined,
    kernel,
    scale,
    signed,
    store,
    times,
    triple,
    unit,
    unsigned,
)
from synth.surfaces.mipmaps import look_up
from synth.surfaces.rays import texture_coordinates

SHARP = 0.03
"""A narrower lamp gets rays from every pixel of a figure, and from every pixel at the edge of a shadow."""
FILTER_WIDTH = 0.41
"""The standard deviation, in pixels, of Cycles' pixel filter."""


def _splats() -> Array:
    """(sets of subpixels, 3, 3) what the subpixels whose bits are set add to the pixels around their own."""
    x, y = np.meshgrid((-1, 0, 1), (-1, 0, 1))
    each = np.array([np.exp(-((x - dx) ** 2 + (y - dy) ** 2) / (2 * FILTER_WIDTH**2)) for dx, dy in SUBPIXELS])
    return single(np.tensordot(np.arange(16)[:, None] >> np.arange(4) & 1, each / each.sum(), 1))


SPLATS = _splats()
LIT = np.dtype([("face", "i4"), ("row", "i4"), ("factor", "3f8"), ("added", "3f8")])
"""The light that the last four pixels in a pair of columns share."""


class Canvas(NamedTuple):
    """An image in the making, in premultiplied linear RGBA with a margin of one pixel."""

    edges: Array
    """The pixels that several faces share, through the pixel filter."""
    whole: Array
    """The pixels that one face fills. It is quicker to filter those afterwards, by the last of SPLATS."""
    open_share: Array
    """What is left of the ground's light beside feet. It has no margin."""
    wanted: Array
    """Which pixels are to be drawn. It has no margin."""


@kernel
def shade(
    surfaces: Surfaces, lights: Lights, view: View, probes: Probes, light: Array, spots: Array,
    horizon: tuple[float, float], canvas: Canvas, local: Array, shared: Array,
) -> None:  # fmt: skip
    """Draws the probes' faces. Each is shaded once in a pixel, at the middle of the subpixels that see it.

    On the ground, whose faces come first, four pixels share their light wherever it is smooth. `local` is room for
    CHANNELS values, and `shared` for a LIT to each pair of columns.
    """
    grid, seen, (height, _, width) = probes.grid, view.seen, view.seen.shape
    for y in range(unsigned(grid.top), unsigned(min(grid.top + grid.rows * grid.cell, height))):
        for x in range(unsigned(grid.left), unsigned(min(grid.left + grid.columns * grid.cell, width))):
            if not canvas.wanted[y, x]:
                continue
            faces, done = (seen[y, 0, x], seen[y, 1, x], seen[y, 2, x], seen[y, 3, x]), 0
            for sample in range(4):
                if done >> sample & 1 or not grid.start <= faces[sample] < grid.stop:
                    continue
                face, (bits, across, down) = unsigned(faces[sample]), _subpixels_of(faces, faces[sample], x, y)
                done |= bits
                weights, depth = locate(view, face, across, down)
                material, alpha = surfaces.materials[surfaces.mesh_of_face[face]], 1.0
                if material.fades:
                    far = clamp((depth - horizon[0]) / (horizon[1] - horizon[0]), 0.0, 1.0)
                    alpha = 1 - far * far * (3 - 2 * far)
                normal = smooth_normal(surfaces, view, face, weights)
                colour, bent, roughness = _textured(surfaces, view, face, weights, depth, normal)
                lit = shared[x >> 1]
                if lit.face != face or lit.row != y >> 1:
                    point = interpolate(surfaces.positions, surfaces.faces[face], weights)
                    _between_probes(probes, light, across, down, point, normal, gloss_of(material), local)
                    smooth = not (grid.start or material.normal_map.side or material.roughness_map.side)
                    if not grid.start and canvas.open_share[y, x] < 1:
                        smooth = False
                        for channel in range(CHANNELS):
                            local[channel] *= canvas.open_share[y, x]
                    for number in range(len(lights.lamps)):
                        lamp, sure = lights.lamps[number], (0.0, 2.0) if grid.start else (0.01, 0.99)
                        if sure[0] < local[LAMPS + number] < sure[1] and seen_from(lamp, point)[1] < SHARP:
                            local[LAMPS + number] = _sunlit(surfaces, lights, view, lamp, face, x, y, normal, spots)
                            smooth = False
                    factor, added = reflected(
                        lights.lamps, material, colour, roughness, point, bent, normal, view.eye, local
                    )
                    lit.face, lit.row = face, y >> 1 if smooth else -1
                    store(lit.factor, factor)
                    store(lit.added, added)
                colour = add(times(colour, triple(lit.factor)), triple(lit.added), 1.0)
                if bits == 15:
                    store(canvas.whole[y + 1, x + 1], scale(colour, alpha))
                    canvas.whole[y + 1, x + 1, 3] = alpha
                else:
                    _splat(canvas.edges, x, y, SPLATS[bits], colour, alpha)


@inlined
def _subpixels_of(faces: tuple[int, int, int, int], face: int, x: int, y: int) -> tuple[int, float, float]:
    """The bits of a pixel's subpixels that see a face, and their middle."""
    if faces[0] == faces[1] == faces[2] == faces[3]:
        return 15, 1.0 * x, 1.0 * y
    count, bits, across, down = 0, 0, 0.0, 0.0
    for sample in range(4):
        same = faces[sample] == face
        bits, count = bits | same << sample, count + same
        across, down = across + same * SUBPIXELS[sample, 0], down + same * SUBPIXELS[sample, 1]
    return bits, x + across / count, y + down / count


@inlined
def _splat(image: Array, x: int, y: int, weights: Array, colour: Triple, alpha: float) -> None:
    red, green, blue = scale(colour, alpha)
    values = np.float32(red), np.float32(green), np.float32(blue), np.float32(alpha)
    for row in range(3):
        line = image[unsigned(y + row)]
        for column in range(3):
            pixel, weight = line[unsigned(x + column)], weights[row, column]
            pixel[0] += weight * values[0]
            pixel[1] += weight * values[1]
            pixel[2] += weight * values[2]
            pixel[3] += weight * values[3]


@inlined
def _between_probes(
    probes: Probes, light: Array, x: float, y: float, point: Triple, normal: Triple, gloss: float, local: Array
) -> None:
    """Sets `local` to the light at a point, from the four nearest probes on its surface."""
    grid = probes.grid
    x, y = (x - grid.left + 0.5) * (1 / grid.cell), (y - grid.top + 0.5) * (1 / grid.cell)
    cell = unsigned(int(y) * grid.columns + int(x))
    own, stop = signed(probes.first[cell]), signed(probes.first[cell + 1])
    if stop > own + 1:
        own = most_alike(probes.points, own, stop, point, normal, gloss)[0]
    x, y, links, alike = x - int(x) - 0.5, y - int(y) - 0.5, probes.links[own], probes.likeness[own]
    beside, level = 5 if x > 0 else 3, 7 if y > 0 else 1
    corner, x, y = beside + level - 4, abs(x), abs(y)
    a, b, c, d = (1 - x) * (1 - y), x * (1 - y) * alike[beside], (1 - x) * y * alike[level], x * y * alike[corner]
    norm = 1 / (a + b + c + d)
    wa, wb, wc, wd = np.float32(a * norm), np.float32(b * norm), np.float32(c * norm), np.float32(d * norm)
    la, lb, lc, ld = light[own], light[links[beside]], light[links[level]], light[links[corner]]
    for channel in range(CHANNELS):
        local[channel] = wa * la[channel] + wb * lb[channel] + wc * lc[channel] + wd * ld[channel]


@inlined
def _sunlit(
    surfaces: Surfaces, lights: Lights, view: View, lamp: Any, face: int, x: int, y: int, normal: Triple, spots: Array
) -> float:
    """The share of a face's subpixels that a lamp reaches. Two that agree stand for all."""
    lit, rays = 0, 0
    for sample in 0, 2, 1, 3:
        if view.seen[y, sample, x] == face and not (rays == 2 and lit != 1):
            weights, depth = locate(view, face, x + SUBPIXELS[sample, 0], y + SUBPIXELS[sample, 1])
            point = interpolate(surfaces.positions, surfaces.faces[face], weights)
            point = add(point, triple(view.planes[face].normal), LIFT + 2e-5 * depth)
            lit += reaches(lights.target, lamp, point, normal, spots[rays + 4 * ((x ^ y) & 1)])
            rays += 1
    return lit / rays


@inlined
def _textured(
    surfaces: Surfaces, view: View, face: int, weights: Triple, depth: float, normal: Triple
) -> tuple[Triple, Triple, float]:
    """The colour, normal and roughness at a point of a face."""
    material, corners, uv = surfaces.materials[surfaces.mesh_of_face[face]], surfaces.faces[face], surfaces.uv[face]
    colour, roughness = interpolate(surfaces.tints, corners, weights), material.roughness
    if not material.texture.side + material.normal_map.side + material.roughness_map.side:
        return colour, normal, roughness
    (u, v), plane = texture_coordinates(uv, weights), view.planes[face]
    us, vs = (uv[0, 0] - u, uv[1, 0] - u, uv[2, 0] - u), (uv[0, 1] - v, uv[1, 1] - v, uv[2, 1] - v)
    rows = triple(plane.weights[0]), triple(plane.weights[1]), triple(plane.weights[2])
    du, dv = blend(rows[0], rows[1], rows[2], us), blend(rows[0], rows[1], rows[2], vs)
    across, down = du[0] ** 2 + dv[0] ** 2, du[1] ** 2 + dv[1] ** 2
    footprint = depth * math.sqrt(max(min(across, down), 0.25 * max(across, down)))
    if material.texture.side:
        red, green, blue = look_up(material.texture, u, v, footprint)
        colour = times(colour, (1.0 * BYTE_TO_LINEAR[red], 1.0 * BYTE_TO_LINEAR[green], 1.0 * BYTE_TO_LINEAR[blue]))
    u, v, footprint = scale((u, v, footprint), material.map_repeats)
    if material.roughness_map.side:
        roughness *= look_up(material.roughness_map, u, v, footprint)[1] / 255
    if material.normal_map.side:
        red, green, blue = look_up(material.normal_map, u, v, footprint)
        mirrored = math.copysign(1.0, (us[1] - us[0]) * (vs[2] - vs[0]) - (us[2] - us[0]) * (vs[1] - vs[0]))
        along_u = interpolate(surfaces.positions, corners, (vs[1] - vs[2], vs[2] - vs[0], vs[0] - vs[1]))
        along_u = scale(unit(add(along_u, normal, -dot(along_u, normal))), mirrored * plane.side)
        along_v, strength = scale(cross(normal, along_u), mirrored * plane.side), material.normal_strength
        bent = strength * (red - 127.5), strength * (green - 127.5), 127.5 + min(strength, 1.0) * (blue - 255)
        normal = unit(blend(along_u, along_v, normal, bent))
    return colour, normal, roughness
