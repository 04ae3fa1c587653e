"""The points at which light is measured: one for each surface in each small cell of the image.

Light varies slowly along a surface, so neighbouring probes on it share their rays, and pixels lie between them.
"""

from typing import Any, NamedTuple

import numpy as np

from synth.geometry.arrays import Array
from synth.render.raster import SUBPIXELS, View, interpolate, locate, smooth_normal
from synth.render.world import Surfaces
from synth.surfaces.kernels import Triple, add, dot, inlined, kernel, signed, store, triple, unsigned

PROBE = np.dtype(
    [("position", "3f4"), ("normal", "3f4"), ("size", "f4"), ("gloss", "f4"), ("column", "i2"), ("row", "i2")],
    align=True,
)
"""`size` is its cell's width in metres, and `gloss` its roughness if it mirrors its surroundings, or else 0."""
MOST_IN_A_CELL = 5
ALIKE = 0.3
"""A surface needs no probe of its own if it is this like one that its cell has."""
ROUGHEST_MIRROR = 0.6
LIFT = 4e-4
"""Rays start this many metres off a surface."""
_WAY = np.dtype([("probe", "u4"), ("weight", "f4")])


class Grid(NamedTuple):
    """Square cells of `cell` pixels over a rectangle of the image, for the faces from `start` to before `stop`."""

    left: int
    top: int
    columns: int
    rows: int
    cell: int
    start: int
    stop: int


class Probes(NamedTuple):
    """A grid's probes, cell by cell."""

    grid: Grid
    points: Array
    first: Array
    """Each cell's first probe, and last their number."""
    links: Array
    """(probes, 9) the most alike probe in each of the 3 × 3 cells around."""
    likeness: Array
    """(probes, 9) from 0 to 1."""


def place_probes(surfaces: Surfaces, view: View, grid: Grid) -> Probes:
    """Probes on all that shows of the grid's faces."""
    cells = grid.rows * grid.columns
    points, first = np.empty(MOST_IN_A_CELL * cells, PROBE), np.zeros(cells + 1, np.uint32)
    from_centre = (np.mgrid[: grid.cell, : grid.cell] - (grid.cell - 1) / 2) ** 2
    order = np.argsort(from_centre.sum(0).ravel(), kind="stable")
    _place(surfaces, view, grid, order, np.full(grid.stop - grid.start, -1, np.int32), points, first)
    size = first[-1], 9
    probes = Probes(grid, points[: first[-1]], first, np.empty(size, np.uint32), np.empty(size, np.float32))
    _link(probes)
    return probes


@inlined
def gloss_of(material: Any) -> float:
    """A MATERIAL's roughness if its reflections are worth rays of their own, or else 0."""
    shiny = material.specular + material.metallic > 0 and material.roughness < ROUGHEST_MIRROR
    return max(material.roughness, 0.01) if shiny else 0.0


@inlined
def likeness(probe: Any, position: Triple, normal: Triple, gloss: float) -> float:
    """How well a probe's light serves a point: 1 on the same plane, and less around a bend or across a gap."""
    bend = max(dot(triple(probe.normal), normal) - 0.3, 0.0) / 0.7
    gap = dot(add(position, triple(probe.position), -1.0), add(normal, triple(probe.normal), 1.0)) / probe.size
    return bend * bend / (1 + (0.6 * gap * gap) ** 2) * (1.0 if (gloss > 0) == (probe.gloss > 0) else 0.25)


@inlined
def most_alike(
    points: Array, start: int, stop: int, position: Triple, normal: Triple, gloss: float
) -> tuple[int, float]:
    """The probe from `start` to before `stop` that serves a point best, and its likeness, or -1 if there is none."""
    best, most = signed(start), -1.0
    for probe in range(start, stop):
        value = likeness(points[probe], position, normal, gloss)
        if value > most:
            best, most = signed(probe), value
    return best, most


@kernel
def _place(surfaces: Surfaces, view: View, grid: Grid, order: Array, met: Array, points: Array, first: Array) -> None:
    """`order` lists a cell's pixels from its centre outward. `met` notes the last cell in which each face was seen."""
    height, samples, width = view.seen.shape
    count, side = 0, unsigned(grid.cell)
    for cell in range(grid.rows * grid.columns):
        (row, column), start = divmod(cell, grid.columns), count
        for pixel in order:
            x = min(grid.left + column * grid.cell + unsigned(pixel) % side, width - 1)
            y = min(grid.top + row * grid.cell + unsigned(pixel) // side, height - 1)
            for sample in range(samples):
                face = view.seen[y, sample, x]
                if face < grid.start or face >= grid.stop or met[face - grid.start] == cell:
                    continue
                met[face - grid.start] = cell
                weights, depth = locate(view, face, x + SUBPIXELS[sample, 0], y + SUBPIXELS[sample, 1])
                position = interpolate(surfaces.positions, surfaces.faces[face], weights)
                normal = smooth_normal(surfaces, view, face, weights)
                gloss = gloss_of(surfaces.materials[surfaces.mesh_of_face[face]])
                served = most_alike(points, start, count, position, normal, gloss)[1] >= ALIKE
                if not served and count - start < MOST_IN_A_CELL:
                    probe, count = points[count], count + 1
                    store(probe.position, add(position, triple(view.planes[face].normal), LIFT + 2e-5 * depth))
                    store(probe.normal, normal)
                    probe.size, probe.gloss = grid.cell * depth / view.focal, gloss
                    probe.column, probe.row = column, row
        first[cell + 1] = count


@kernel
def _link(probes: Probes) -> None:
    grid, points = probes.grid, probes.points
    for index in range(len(points)):
        probe = points[index]
        position, normal = triple(probe.position), triple(probe.normal)
        for way in range(9):
            row, column = probe.row + way // 3 - 1, probe.column + way % 3 - 1
            best, most = index, 0.0
            if 0 <= row < grid.rows and 0 <= column < grid.columns:
                start, stop = probes.first[row * grid.columns + column], probes.first[row * grid.columns + column + 1]
                best, most = most_alike(points, signed(start), signed(stop), position, normal, 1.0 * probe.gloss)
            probes.links[index, way], probes.likeness[index, way] = best if most > 0 else index, max(most, 0.0)


def smoothed(probes: Probes, values: Array, stride: int = 1, narrowness: Array | None = None) -> Array:
    """Values (probes, 4 n) averaged with those `stride` cells away on the same surface.

    `narrowness` is one over the distance, in cells, within which each probe's light changes.
    """
    result, ways = np.empty_like(values), np.empty(9, _WAY)
    narrowness = np.zeros(len(values), np.float32) if narrowness is None else stride * narrowness
    _smooth(probes, values, stride, np.square(narrowness), ways, result)
    return result


@kernel
def _smooth(probes: Probes, values: Array, stride: int, squares: Array, ways: Array, result: Array) -> None:
    """`squares` are those of the narrowness in strides, and `ways` is room for one probe's neighbours."""
    for index in range(len(values)):
        total = np.float32(0)
        for way in range(9):
            other, weight = unsigned(index), np.float32((1 + (way // 3 == 1)) * (1 + (way % 3 == 1)))
            if way != 4:
                for _ in range(stride):
                    other, weight = probes.links[other, way], weight * probes.likeness[other, way]
                weight /= np.float32(1) + max(squares[index], squares[other])
            ways[way].probe, ways[way].weight, total = other, weight, total + weight
        for group in range(values.shape[1] // 4):  # four sums at once, in a register
            a = b = c = d = np.float32(0)
            at, own = unsigned(4 * group), result[index]
            for way in range(9):
                theirs, weight = values[ways[way].probe], ways[way].weight
                a, b = a + weight * theirs[at], b + weight * theirs[at + 1]
                c, d = c + weight * theirs[at + 2], d + weight * theirs[at + 3]
            own[at], own[at + 1], own[at + 2], own[at + 3] = a / total, b / total, c / total, d / total
