"""Which triangle each pixel sees through a pinhole camera. For whole frames, this is far quicker than casting rays."""

import math

import numpy as np
from numba import njit

from synth.geometry.arrays import Array, Points, dot
from synth.geometry.camera import Camera

kernel = njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
"""Compiles a loop on first use and keeps it on disk. It cannot make arrays, and so need not count references."""
NO_FACE = -1
_SEAM = 1e-6
"""Triangles grow by this many pixels, so that rounding leaves no crack between two."""


class Raster:
    """A mesh prepared for drawing through one camera."""

    def __init__(self, camera: Camera, vertices: Points, faces: Array) -> None:
        self._size = camera.height, camera.width
        corners = (camera.to_camera(vertices) @ camera.K.T)[faces]
        adjugate = np.cross(np.roll(corners, -1, 1), np.roll(corners, -2, 1))
        determinant = dot(adjugate[:, 0], corners[:, 0])
        edge_on = np.abs(determinant) < 1e-12
        self.weights: Array = adjugate / np.where(edge_on, 1, determinant)[:, None, None]
        """(faces, 3, 3): times a pixel's (x, y, 1), each corner's weight over the depth. No triangle needs clipping."""

        ahead = corners[..., 2] > 1e-6
        pixels = corners[..., :2] / np.where(ahead, corners[..., 2], 1)[..., None]
        whole, last = ahead.all(1)[:, None], (camera.width, camera.height)
        low, high = np.where(whole, pixels.min(1), -1), np.where(whole, pixels.max(1), last)
        self._shown = np.flatnonzero(~edge_on & ahead.any(1) & ((high > -1) & (low < last)).all(1))
        self._spans = np.c_[low[:, 1], high[:, 1]].clip(-1, camera.height)

    def faces_seen(self, offsets: Array) -> Array:
        """The nearest face (offsets, height, width), or NO_FACE, at points at these (x, y) from each pixel's centre."""
        seen = np.full((len(offsets), *self._size), NO_FACE, np.int32)
        nearness = np.empty(self._size, np.float32)
        for image, (across, down) in zip(seen, offsets.tolist(), strict=True):
            nearness.fill(0)
            _draw(self.weights, self._shown, self._spans, across, down, nearness, image)
        return seen


@kernel
def _draw(weights: Array, shown: Array, spans: Array, across: float, down: float, nearness: Array, seen: Array) -> None:
    height, width = seen.shape
    for face in shown:
        slope = weights[face, 0, 0] + weights[face, 1, 0] + weights[face, 2, 0]
        top, bottom = math.ceil(spans[face, 0] - down - _SEAM), math.floor(spans[face, 1] - down + _SEAM)
        for y in range(max(top, 0), min(bottom + 1, height)):
            left, right, start = 0.0, width - 1.0, 0.0
            for corner in range(3):  # inside, no corner's weight is negative
                rise = weights[face, corner, 0]
                at_zero = rise * across + weights[face, corner, 1] * (y + down) + weights[face, corner, 2]
                start += at_zero
                if rise > 0:
                    left = max(left, -at_zero / rise - _SEAM)
                elif rise < 0:
                    right = min(right, -at_zero / rise + _SEAM)
                elif at_zero < 0:
                    right = -1.0
            if left <= right:
                for x in range(np.uint32(math.ceil(left)), np.uint32(math.floor(right) + 1)):
                    inverse_depth = np.float32(start) + np.float32(slope) * np.float32(x)
                    nearer = inverse_depth > nearness[y, x]
                    seen[y, x] = face if nearer else seen[y, x]
                    nearness[y, x] = max(inverse_depth, nearness[y, x])
