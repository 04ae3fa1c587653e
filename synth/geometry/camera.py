"""OpenCV's camera model. The centre of the top-left pixel is (0, 0)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np
import scipy

from synth.geometry.arrays import Array, Points, Rotations, axes_from, bounds, single, to_matrices, unit


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera with intrinsics `K` in pixels, and `R` and `t` (metres) from the world to its own axes."""

    name: str
    width: int
    height: int
    K: Array
    R: Rotations
    t: Points
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    """k1, k2, p1, p2, k3 and perhaps k4, k5, k6."""

    @classmethod
    def aimed(
        cls, name: str, size: tuple[int, int], eye: Points, target: Points, focal: float, roll: float = 0
    ) -> "Camera":
        """An undistorted camera at `eye` that looks at `target`. `focal` is in pixels, and `roll` in radians."""
        ahead = unit(target - eye)
        turn = to_matrices(np.array([0, 0, roll])) @ axes_from(ahead, np.cross(ahead, [0, 0, 1])).T
        intrinsics = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
        return cls(name, *size, intrinsics, turn, -turn @ eye)

    @property
    def eye(self) -> Points:
        """The camera's position in the world."""
        return -self.R.T @ self.t

    @property
    def is_pinhole(self) -> bool:
        """Has it square pixels and no distortion?"""
        return not self.distortion.any() and self.K[0, 0] == self.K[1, 1]

    def to_camera(self, points: Points) -> Points:
        """World points in the camera's axes: X right, Y down, Z ahead."""
        return points @ self.R.T + self.t

    def project(self, points: Points) -> tuple[Array, Array]:
        """Pixels (N, 2), and which are in the image: not behind the camera, nor folded back in by the distortion."""
        seen = self.to_camera(points)
        ahead = seen[:, 2] > 1e-6
        flat = seen[:, :2] / np.where(ahead, seen[:, 2], 1)[:, None]
        pixels = self.distort(flat)
        in_frame = ((pixels >= 0) & (pixels <= (self.width - 1, self.height - 1))).all(1)
        return pixels, ahead & in_frame & (np.hypot(*flat.T) <= 1.001 * np.hypot(*self._rim.T).max())

    def distort(self, flat: Array) -> Array:
        """The pixels (N, 2) of rays, given where they cross the plane one metre ahead."""
        if not self.distortion.any():
            return flat @ self.K[:2, :2].T + self.K[:2, 2]
        points, unmoved = np.c_[flat, np.ones(len(flat))], np.zeros(3)
        return cv2.projectPoints(points, unmoved, unmoved, self.K, self.distortion)[0].reshape(-1, 2)

    def _undistort(self, pixels: Array) -> Array:
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
        ideal = cv2.undistortImagePoints(pixels.reshape(-1, 1, 2), self.K, self.distortion, None, until)
        return (ideal.reshape(pixels.shape) - self.K[:2, 2]) / self.K.diagonal()[:2]

    @cached_property
    def lattice(self) -> Array:
        """(21, 21, 2) pixels spread evenly over the image, edges included."""
        return np.stack(np.meshgrid(np.linspace(0, self.width - 1, 21), np.linspace(0, self.height - 1, 21)), -1)

    @cached_property
    def _rim(self) -> Array:
        return self._undistort(self.lattice).reshape(-1, 2)

    def is_invertible(self) -> bool:
        """Does every pixel have a ray? A polynomial that folds inside the frame leaves some without."""
        return bool(np.abs(self.distort(self._rim) - self.lattice.reshape(-1, 2)).max() < 0.01)

    def flat_rays(self, columns: Array, rows: Array) -> Array:
        """(rows, columns, 2) each pixel's ray where it crosses the plane one metre ahead."""
        if not self.distortion.any():
            across, down = (columns - self.K[0, 2]) / self.K[0, 0], (rows - self.K[1, 2]) / self.K[1, 1]
            return np.stack(np.meshgrid(across.astype(np.float32), down.astype(np.float32)), -1)
        weights = scipy.interpolate.make_interp_spline(np.linspace(0, 1, 21), np.eye(21))  # of the lattice's lines
        along_lines = weights(columns / max(self.width - 1, 1)) @ self._rim.reshape(21, 21, 2)
        flat = single(weights(rows / max(self.height - 1, 1))) @ single(along_lines).reshape(21, -1)
        return flat.reshape(len(rows), len(columns), 2)

    def directions(self, flat: Array) -> Points:
        """The world directions of `flat_rays`, scaled so that a distance along one is a depth."""
        return cv2.transform(flat.reshape(1, -1, 2), single(self.R.T))[0]

    def rays(self, box: tuple[int, int, int, int] | None = None) -> Points:
        """(height, width, 3) through the pixels of a box of left, top, width and height, or of the whole image."""
        left, top, width, height = box or (0, 0, self.width, self.height)
        flat = self.flat_rays(np.arange(left, left + width), np.arange(top, top + height))
        return self.directions(flat).reshape(height, width, 3)

    def window(self, left: int, top: int, width: int, height: int) -> "Camera":
        """The camera whose image is this rectangle of pixels."""
        return replace(self, width=width, height=height, K=self.K - [[0, 0, left], [0, 0, top], [0, 0, 0]])

    def shrunk(self, factor: int) -> "Camera":
        """The camera each of whose pixels covers `factor` of these across and down."""
        scale = np.array([[1, 0, (1 - factor) / 2], [0, 1, (1 - factor) / 2], [0, 0, factor]]) / factor
        return replace(self, width=-(-self.width // factor), height=-(-self.height // factor), K=scale @ self.K)

    @cached_property
    def pinhole(self) -> "Camera":
        """A camera without distortion that sees all that this one does."""
        if self.is_pinhole:
            return self
        focal = self.K[0, 0]
        low, high = np.floor(self._rim.min(0) * focal) - 3, np.ceil(self._rim.max(0) * focal) + 3
        width, height = (high - low).astype(int).tolist()
        intrinsics = np.array([[focal, 0, -low[0]], [0, focal, -low[1]], [0, 0, 1]])
        return Camera(self.name, width, height, intrinsics, self.R, self.t)

    def from_pinhole(self, image: Array) -> Array:
        """Distort an image that was rendered through `pinhole` into this camera's."""
        if self.is_pinhole:
            return image
        return np.maximum(cv2.remap(image, self._in_pinhole, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), 0)

    @cached_property
    def _in_pinhole(self) -> Array:
        return cv2.transform(self.flat_rays(np.arange(self.width), np.arange(self.height)), self.pinhole.K[:2])

    def bounds(self, points: Points, margin: int) -> tuple[int, int, int, int]:
        """Left, top, width and height of the pixels on which a surface through these points can show."""
        seen = self.to_camera(points)
        if seen[:, 2].min() < 0.01:
            return (0, 0, self.width, self.height) if seen[:, 2].max() > 0 else (0, 0, 0, 0)
        flat = seen[:, :2] / seen[:, 2:]
        low, high = np.clip(bounds(flat), *bounds(self._rim))
        outline = np.stack(np.meshgrid(*np.linspace(low, high, 9).T), -1).reshape(-1, 2)
        radius = np.hypot(*outline.T)[:, None]
        pixels = self.distort(outline * np.minimum(1, np.hypot(*self._rim.T).max() / np.maximum(radius, 1e-9)))
        left, top = np.maximum(np.floor(pixels.min(0)) - margin, 0).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(pixels.max(0)) + margin + 1, (self.width, self.height)).astype(int).tolist()
        return left, top, max(right - left, 0), max(bottom - top, 0)


def focal_length(size: Sequence[int], field_of_view: float) -> float:
    """In pixels, for a field of view in degrees across the frame's longer side."""
    return float(max(size) / 2 / np.tan(np.radians(field_of_view) / 2))
