"""Folds that follow the pose. Cloth cannot shrink, so it buckles across the direction in which a pose shortens it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from synth.appearance.garments.form import SPAN
from synth.appearance.garments.sewing import RELIEF_SIZE, UNSHADED, Sewing, shaded
from synth.geometry.arrays import Array, Points, dot, single
from synth.surfaces.material import normals_from_heights

LENGTHWISE, RISING, CROSSWISE, FALLING = range(4)
"""The ways in which folds run on the pattern: up it, on its two diagonals, and across it."""
_SHORTENED = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(4) * np.pi / 4])
_CELLS = 32
"""Along each side of the pattern, for the folds' heights."""


@cache
def _ridges(way: int) -> Array:
    """A tileable square of curved ridges that taper to points, with heights up to about 1."""
    random, pixel, reach = np.random.default_rng(way), SPAN / RELIEF_SIZE, 32
    steps = np.arange(-reach, reach)
    u, v = np.meshgrid(single(steps * pixel), single(-steps * pixel))
    total = np.zeros((RELIEF_SIZE, RELIEF_SIZE), np.float32)
    for _ in range(170 if way == LENGTHWISE else 300):
        angle = way * np.pi / 4 + random.normal(0, 0.1 if way == LENGTHWISE else 0.2)
        half_length = random.uniform(0.12, 0.17) if way == LENGTHWISE else random.uniform(0.05, 0.13)
        along = (v * np.cos(angle) - u * np.sin(angle)) / half_length
        across = u * np.cos(angle) + v * np.sin(angle) - random.normal(0, 0.012) * along**2
        taper, width = np.maximum(1 - along**2, 0), random.uniform(0.006, 0.018)
        ridge = (0.3 + 40 * width) * taper**1.5 * np.exp(-((across / (width * (0.5 + 0.6 * taper))) ** 2))
        total[np.ix_(*((steps + random.integers(RELIEF_SIZE)) % RELIEF_SIZE for _ in "uv"))] += ridge**2
    return np.sqrt(total)


@dataclass(frozen=True, eq=False)
class Creases:
    """A garment's folds in one pose: their `heights` over the whole pattern, and at each vertex, in metres."""

    sewing: Sewing
    heights: Array
    at_vertices: Array

    def colours(self) -> Array:
        """The cloth, darker in the hollows between folds, which less light reaches."""
        hollows, colours = self.heights - cv2.blur(self.heights, (9, 9)), self.sewing.painting[0]
        return shaded(
            colours,
            cv2.resize(cv2.convertScaleAbs(np.clip(1 + 32 * hollows, 0.7, 1.05), alpha=UNSHADED), colours.shape[:2]),
        )

    def normals(self) -> Array:
        """The normal map of the folds, seams and pockets."""
        return normals_from_heights((self.heights + self.sewing.relief) / SPAN)


@dataclass(frozen=True, eq=False)
class Folds:
    """What is needed to find a garment's folds from its posed vertices."""

    sewing: Sewing
    faces: Array
    edges: Array
    """(2, faces, 4) how much of a face's first and second edge make a unit of unposed cloth, in each direction."""
    cells: Array
    areas: Array
    always: Array
    """(faces, 4) the heights of the folds that any pose has, in metres."""
    texels: Array
    """(2, vertices) each vertex's row and column in the texture."""

    @classmethod
    def of(cls, sewing: Sewing, points: Points, faces: Array, uv: Array, always: Array) -> "Folds":
        """For a garment with these rest-pose points, and these heights (vertices, 4) of folds in any pose."""
        (a, b), (c, d) = (uv[:, 1] - uv[:, 0]).T, (uv[:, 2] - uv[:, 0]).T
        edges = single([np.c_[d, -c] @ _SHORTENED.T, np.c_[-b, a] @ _SHORTENED.T])
        edges /= np.maximum(_lengths(points, faces, edges), 1e-10)
        column, row = np.clip(uv[:, 0] * _CELLS, 0, _CELLS - 1).astype(int).T
        texels = np.zeros((len(points), 2))
        texels[faces] = uv * RELIEF_SIZE
        texels = np.array([RELIEF_SIZE - texels[:, 1], texels[:, 0]]) - 0.5
        cells = (_CELLS - 1 - row) * _CELLS + column
        return cls(sewing, faces, edges, cells, np.abs(a * d - b * c), single(always).take(faces[:, 0], 0), texels)

    def in_pose(self, points: Points) -> Creases:
        """The folds when the garment's vertices are at these points."""
        stretch = _lengths(points, self.faces, self.edges)
        squeeze = np.clip(np.roll(stretch, 2, 1) - stretch - 0.04, 0, 0.5)
        wanted = self.always + (0.003 + 0.022 * min(2.5 * self.sewing.garment.looseness, 1)) * squeeze**0.7

        def spread(values: Array) -> Array:
            sums = np.bincount(self.cells, values * self.areas, _CELLS**2).reshape(_CELLS, _CELLS)
            return cv2.GaussianBlur(sums, (5, 5), 0.8)

        area = np.maximum(spread(np.ones(1)), 1e-12)
        shift = divmod(self.sewing.garment.texture.seed % RELIEF_SIZE**2, RELIEF_SIZE)
        squares = np.zeros((RELIEF_SIZE, RELIEF_SIZE), np.float32)
        for way, each in enumerate(wanted.T):
            squares += (
                cv2.resize(single(spread(each) / area), squares.shape) * np.roll(_ridges(way), shift, (0, 1))
            ) ** 2
        heights = np.sqrt(squares)
        return Creases(
            self.sewing, heights, 0.8 * ndimage.map_coordinates(cv2.blur(heights, (3, 3)), self.texels, order=1)
        )


def _lengths(points: Points, faces: Array, edges: Array) -> Array:
    corners = single(points).take(faces.T, 0)
    first, second = corners[1:] - corners[0]
    aa, ab, bb = dot(first, first)[:, None], dot(first, second)[:, None], dot(second, second)[:, None]
    return np.sqrt(np.maximum(edges[0] ** 2 * aa + 2 * edges[0] * edges[1] * ab + edges[1] ** 2 * bb, 0))
