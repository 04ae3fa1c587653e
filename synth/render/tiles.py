"""Covers the people in an image with few rectangles and little else, since Cycles pays for every pixel."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.surfaces.mesh import Mesh, joined

CELL = 4
MARGIN = 3
"""Pixels around a tile, which the denoiser needs, and across which two tiles fade into each other."""
TILE_COST = 200
"""Another render's overhead, as a number of cells."""


def tiles(camera: Camera, meshes: Sequence[Mesh]) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of rectangles that cover the meshes in the image and do not overlap."""
    for top, bottom, left, right in _cover(_occupied(camera, meshes), 0, 0):
        yield slice(top * CELL, min(bottom * CELL, camera.height)), slice(left * CELL, min(right * CELL, camera.width))


def mosaic(camera: Camera, areas: Sequence[tuple[slice, slice]], render: Callable[[Camera], Array]) -> Array:
    """The whole frame's RGBA from a render of each tile. Their noise differs, which would show at a hard border."""
    layer = np.zeros((camera.height + 2 * MARGIN, camera.width + 2 * MARGIN, 4), np.float32)
    weights = np.zeros((*layer.shape[:2], 1), np.float32)
    for rows, columns in areas:
        height, width = (span.stop - span.start + 2 * MARGIN for span in (rows, columns))
        picture = render(camera.window(columns.start - MARGIN, rows.start - MARGIN, width, height))
        area = np.s_[rows.start : rows.start + height, columns.start : columns.start + width]
        own = (_fade(height)[:, None] * _fade(width))[..., None]
        weights[area] += own
        layer[area] += (picture - layer[area]) * (own / weights[area])
    return layer[MARGIN:-MARGIN, MARGIN:-MARGIN]


def _fade(size: int) -> Array:
    from_edge = np.arange(size, dtype=np.float32) + 0.5
    return np.minimum(from_edge, from_edge[::-1]).clip(max=2 * MARGIN)


def _occupied(camera: Camera, meshes: Sequence[Mesh]) -> Array:
    """The cells that some triangle's bounding box touches."""
    size = -(-np.array([camera.width, camera.height]) // CELL)
    vertices, faces = joined(meshes)
    seen = camera.to_camera(vertices) @ camera.K.T
    faces = faces[(seen[faces, 2] > 0).any(1)] if seen[:, 2].min() <= 0 else faces
    a, b, c = ((seen[:, :2] / np.maximum(seen[:, 2:], 1e-4) + 0.5) / CELL)[faces.T]
    low = np.floor(np.minimum(np.minimum(a, b), c) - 1.5 / CELL).clip(0, size).astype(int)
    high = np.ceil(np.maximum(np.maximum(a, b), c) + 1.5 / CELL).clip(0, size).astype(int)
    steps = sum(
        sign * np.bincount(y[:, 1] * (size[0] + 1) + x[:, 0], minlength=np.prod(size + 1))
        for x, y, sign in ((low, low, 1), (high, low, -1), (low, high, -1), (high, high, 1))
    )
    return np.reshape(steps, (size[1] + 1, -1)).cumsum(0).cumsum(1)[:-1, :-1] > 0


def _cover(cells: Array, top: int, left: int) -> list[tuple[int, int, int, int]]:
    """Trim to what is occupied, then cut in two wherever that saves more than it costs."""
    rows, columns = np.flatnonzero(cells.any(1)), np.flatnonzero(cells.any(0))
    if not len(rows):
        return []
    cells, top, left = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], top + rows[0], left + columns[0]
    (across, row), (down, column) = _best_cut(cells), _best_cut(cells.T)
    if min(across, down) + TILE_COST >= _cost(*cells.shape):
        return [(top, top + len(cells), left, left + cells.shape[1])]
    if across < down:
        return _cover(cells[:row], top, left) + _cover(cells[row:], top + row, left)
    return _cover(cells[:, :column], top, left) + _cover(cells[:, column:], top, left + column)


def _cost(height: Array | int, width: Array | int) -> Array:
    return np.multiply(height + 2 * MARGIN / CELL, width + 2 * MARGIN / CELL)


def _best_cut(cells: Array) -> tuple[float, int]:
    """The cost of the two trimmed halves, and the row that begins the second."""
    if len(cells) < 2:
        return np.inf, 0

    def growing(part: Array) -> Array:
        filled = part.any(1)
        first = np.minimum.accumulate(np.where(filled, part.argmax(1), part.shape[1]))
        last = np.maximum.accumulate(np.where(filled, part.shape[1] - part[:, ::-1].argmax(1), 0))
        return _cost(np.maximum.accumulate(filled * np.arange(1, len(part) + 1)), last - first)[:-1]

    total = growing(cells) + growing(cells[::-1])[::-1]
    return float(total.min()), int(total.argmin()) + 1
