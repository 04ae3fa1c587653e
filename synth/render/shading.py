"""The colour of the surroundings at each pixel: its texture, times the light that Cycles found nearby."""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numba import njit

from synth.geometry.arrays import Array, single
from synth.render.raster import kernel
from synth.surfaces.colour import BYTE_TO_LINEAR
from synth.surfaces.finishes import SIZE
from synth.surfaces.textures import Texture, pixels

inlined = njit(fastmath=True, error_model="numpy", inline="always")
LEVELS = 9
_SIDES = SIZE >> np.arange(LEVELS)
STARTS = np.r_[0, np.cumsum(_SIDES**2)]
"""Where each level begins among a texture's texels."""
MOST_TEXTURES = 128
SUBPIXELS = single([[-0.375, -0.125], [0.125, -0.375], [0.375, 0.125], [-0.125, 0.375]])
MIXED = -1
BRIGHTEST_EDGE = 8.0
"""A brighter lamp would swamp the pixels that it only touches."""
FACE = np.dtype(
    [
        ("to_texture", "f4", 9),  # a 3 × 3 matrix from (x, y, 1) to (u, v, 1) over the depth
        ("tint", "f4", 3),
        ("glow", "f4"),
        ("relief", "f4"),  # how bright it is by the way it faces, for things too thin to have light of their own
        ("fades", "f4"),  # 1 if it gives way to the panorama with distance
        ("surface", "i4"),  # shared by faces over which the light varies smoothly
        ("texture", "i8"),  # where it begins in the atlas
    ],
    align=True,
)
Rgb: TypeAlias = tuple[float, float, float]


class Atlas:
    """Textures with their mipmaps in one array, for compiled code to read."""

    def __init__(self) -> None:
        self.texels = np.zeros((MOST_TEXTURES * STARTS[-1], 3), np.uint8)
        """sRGB, row by row."""
        self._starts: dict[Texture, int] = {}

    def load(self, textures: list[Texture]) -> Array:
        """Load the textures, and return where each one's texels begin. That holds until the next call."""
        if len(self._starts.keys() | textures) > MOST_TEXTURES:
            self._starts.clear()
        for texture in textures:
            if texture not in self._starts:
                start = self._starts[texture] = len(self._starts) * STARTS[-1]
                image = pixels(texture)[..., :3]
                for side, first in zip(_SIDES, start + STARTS, strict=False):
                    image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
                    self.texels[first : first + side**2] = image.reshape(-1, 3)
        return np.array([self._starts[texture] for texture in textures])


class Light(NamedTuple):
    """What falls on the surroundings, in cells of several pixels."""

    cells: Array
    owners: Array
    """The surface that fills each cell, or MIXED."""
    cells_per_pixel: float
    means: Array
    """For each surface, the mean of its cells, and how many those are."""
    around: Array
    """The cells, much blurred."""


@kernel
def shade(
    seen: Array, faces: Array, texels: Array, light: Light, horizon: tuple[float, float], image: Array, sky: Array
) -> None:
    """Adds linear RGB to `image`, and to `sky` the share of each pixel that is left for the panorama.

    `seen` holds the face at each of a pixel's SUBPIXELS. Where they are all of one surface, one sample serves.
    """
    height, width = seen.shape[1:]
    for y in range(height):
        for x in range(width):
            surface, edge = faces[seen[0, y, x]].surface, False
            for sample in range(1, len(SUBPIXELS)):
                edge |= faces[seen[sample, y, x]].surface != surface
            samples = len(SUBPIXELS) if edge else 1
            for sample in range(samples):
                face = faces[seen[sample, y, x]]
                across, down = x + edge * SUBPIXELS[sample, 0], y + edge * SUBPIXELS[sample, 1]
                u, v, footprint, depth = _unproject(face.to_texture, across, down)
                far = min(max((depth - horizon[0]) / (horizon[1] - horizon[0]), 0.0), 1.0)
                fade = face.fades * far * far * (3 - 2 * far)
                sky[y, x] += fade / samples
                if fade < 1:
                    albedo = _texture(texels, face.texture, u, v, footprint)
                    falling = _light(light, face.surface, face.relief, across, down)
                    for channel in range(3):
                        colour = albedo[channel] * face.tint[channel] * (falling[channel] + face.glow)
                        image[y, x, channel] += (min(colour, BRIGHTEST_EDGE) if edge else colour) * (1 - fade) / samples


@inlined
def _unproject(matrix: Array, x: float, y: float) -> tuple[float, float, float, float]:
    """Texture coordinates, a pixel's width in them, and the depth."""
    depth = 1 / max(matrix[6] * x + matrix[7] * y + matrix[8], 1e-4)
    u, v = (matrix[0] * x + matrix[1] * y + matrix[2]) * depth, (matrix[3] * x + matrix[4] * y + matrix[5]) * depth
    across = (matrix[0] - u * matrix[6]) ** 2 + (matrix[3] - v * matrix[6]) ** 2
    down = (matrix[1] - u * matrix[7]) ** 2 + (matrix[4] - v * matrix[7]) ** 2
    return u, v, depth * math.sqrt(max(min(across, down), 0.25 * max(across, down))), depth


@inlined
def _texture(texels: Array, start: int, u: float, v: float, footprint: float) -> Rgb:
    level = 0
    while level < LEVELS - 1 and 0.6 * SIZE * footprint >= 1 << level:
        level += 1
    side, start = SIZE >> level, start + STARTS[level]
    x, y = u * side - 0.5, -v * side - 0.5
    column, row = math.floor(x), math.floor(y)
    left, right = column & (side - 1), (column + 1) & (side - 1)
    top, bottom = start + (row & (side - 1)) * side, start + ((row + 1) & (side - 1)) * side
    red, green, blue = _blend(texels, top + left, top + right, bottom + left, bottom + right, x - column, y - row)
    return (
        BYTE_TO_LINEAR[np.uint8(red + 0.5)],
        BYTE_TO_LINEAR[np.uint8(green + 0.5)],
        BYTE_TO_LINEAR[np.uint8(blue + 0.5)],
    )


@inlined
def _blend(colours: Array, a: int, b: int, c: int, d: int, across: float, down: float) -> Rgb:
    """Between four colours at the corners of a square, listed row by row."""
    wa, wb, wc, wd = (1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down
    return (
        wa * colours[a, 0] + wb * colours[b, 0] + wc * colours[c, 0] + wd * colours[d, 0],
        wa * colours[a, 1] + wb * colours[b, 1] + wc * colours[c, 1] + wd * colours[d, 1],
        wa * colours[a, 2] + wb * colours[b, 2] + wc * colours[c, 2] + wd * colours[d, 2],
    )


@inlined
def _light(light: Light, surface: int, relief: float, x: float, y: float) -> Rgb:
    """From the nearest cells that lie wholly on the surface, so that no light crosses an edge.

    Failing those, it is the surface's mean. Things too thin for any cell take the light of their neighbourhood.
    """
    owners, (height, width) = light.owners, light.owners.shape
    x = min(max((x + 0.5) * light.cells_per_pixel - 0.5, 0.0), width - 1.001)
    y = min(max((y + 0.5) * light.cells_per_pixel - 0.5, 0.0), height - 1.001)
    column, row = int(x), int(y)
    cell = row * width + column
    if (
        surface
        == owners[row, column]
        == owners[row, column + 1]
        == owners[row + 1, column]
        == owners[row + 1, column + 1]
    ):
        return _blend(light.cells, cell, cell + 1, cell + width, cell + width + 1, x - column, y - row)
    if not light.means[surface, 3]:
        red, green, blue = _blend(light.around, cell, cell + 1, cell + width, cell + width + 1, x - column, y - row)
        return relief * red, relief * green, relief * blue
    total = 0.004  # the mean's weight, which takes over smoothly as the surface's cells get farther away
    red, green, blue = total * light.means[surface, 0], total * light.means[surface, 1], total * light.means[surface, 2]
    for near_row in range(max(row - 2, 0), min(row + 4, height)):
        for near_column in range(max(column - 2, 0), min(column + 4, width)):
            if owners[near_row, near_column] == surface:
                cell = near_row * width + near_column
                weight = max(1 / (0.4 + (near_row - y) ** 2 + (near_column - x) ** 2) - 0.105, 0.0) ** 2
                total += weight
                red += weight * light.cells[cell, 0]
                green += weight * light.cells[cell, 1]
                blue += weight * light.cells[cell, 2]
    return red / total, green / total, blue / total
