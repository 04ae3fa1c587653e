"""The surface that cloth takes when it is wrapped around a part of the body and left to hang."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from synth.geometry.arrays import Array, Points, Rotations

RING_POINTS = 32
ANGLES = np.arange(RING_POINTS) * 2 * np.pi / RING_POINTS
_OUTWARD = np.stack([np.cos(ANGLES), np.sin(ANGLES)])
_COSINES = np.cos(ANGLES[:, None] - ANGLES)


@dataclass(frozen=True)
class CrossSections:
    """Convex rings around the Z axis of a frame, listed from the top. Lengths are in metres."""

    origin: Points
    axes: Rotations
    levels: Array
    centres: Array
    radii: Array

    @classmethod
    def around(cls, points: Points, origin: Points, axes: Rotations, levels: Array, taper: float) -> "CrossSections":
        """Rings around the points at these levels. `taper` is the slope at which cloth draws in below a bulge."""
        local = (points - origin) @ axes
        step = levels[0] - levels[1]
        ring = np.round((levels[0] - local[:, 2]) / step).astype(int)
        order = np.flatnonzero((ring >= 0) & (ring < len(levels)))
        order = order[np.argsort(ring[order], kind="stable")]
        filled, starts = np.unique(ring[order], return_index=True)
        reach = np.maximum.reduceat(local[order, :2] @ _OUTWARD, starts)  # each ring's support function
        reach = reach[np.abs(np.arange(len(levels))[:, None] - filled).argmin(1)]
        reach = ndimage.maximum_filter1d(reach, 2, axis=0, mode="nearest")
        slope = taper * step * np.arange(len(levels))[:, None]
        reach = ndimage.gaussian_filter1d(np.maximum.accumulate(reach + slope) - slope, 0.8, axis=0, mode="nearest")
        centres = 2 * reach @ _OUTWARD.T / RING_POINTS
        radii = ((reach - centres @ _OUTWARD)[:, None] / np.maximum(_COSINES, 1e-3)).min(2)
        return cls(origin, axes, levels, centres, ndimage.gaussian_filter1d(radii, 0.7, axis=1, mode="wrap"))

    @classmethod
    def upright(cls, points: Points, levels: Array, taper: float) -> "CrossSections":
        """The same around the vertical."""
        return cls.around(points, np.zeros(3), np.eye(3), levels, taper)

    def rings(self, ease: Array | float = 0.0) -> Points:
        """Points (levels, RING_POINTS, 3) on the rings, moved out by `ease`."""
        across = self.centres[:, None] + (self.radii + ease)[..., None] * _OUTWARD.T
        heights = np.broadcast_to(self.levels[:, None, None], (*self.radii.shape, 1))
        return np.concatenate([across, heights], 2) @ self.axes.T + self.origin

    def gap(self, points: Points) -> tuple[Points, Array, Array]:
        """For each point: the direction away from the axis, the distance out to the rings, and the angle around it."""
        local = (points - self.origin) @ self.axes
        row = np.clip((self.levels[0] - local[:, 2]) / (self.levels[0] - self.levels[1]), 0, len(self.levels) - 1)
        across = local[:, :2] - np.stack([np.interp(row, np.arange(len(self.levels)), c) for c in self.centres.T], 1)
        angle, distance = np.arctan2(across[:, 1], across[:, 0]), np.hypot(*across.T)
        radius = ndimage.map_coordinates(
            self.radii, [row, angle * RING_POINTS / (2 * np.pi)], order=1, mode="grid-wrap"
        )
        return across / np.maximum(distance, 1e-6)[:, None] @ self.axes[:, :2].T, radius - distance, angle
