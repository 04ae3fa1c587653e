"""Joint centres from skin markers. Positions are (F, 3) in metres, and NaN stays NaN."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from synth.config.choices import HipMethod
from synth.geometry.arrays import Points, Rotations, length, median, perpendicular, rotate, unit

SHOULDER_DROP = 0.17
"""A shoulder's centre lies below its acromion marker by this share of the distance between the two markers."""


@dataclass(frozen=True)
class Pelvis:
    """The pelvis's frame at mid-ASIS (X forward, Y left), and the sizes that the hip equations use."""

    origin: Points
    axes: Rotations
    width: float
    marker_depth: float
    marker_radius: float
    leg_length: float
    trochanter_distance: float | None = None

    @classmethod
    def from_markers(
        cls, left: Points, right: Points, back: Points, radius: float, leg: float, trochanter: float | None = None
    ) -> "Pelvis":
        """From the two ASIS markers and the sacrum's or the midpoint of the PSIS markers."""
        origin = (left + right) / 2
        y = unit(left - right)
        x = unit(perpendicular(origin - back, y))
        width, depth = (float(median(length(span))) for span in (left - right, origin - back))
        return cls(origin, np.stack([x, y, np.cross(x, y)], axis=-1), width, depth, radius, leg, trochanter)

    @property
    def depth(self) -> float:
        """From skin to skin."""
        return self.marker_depth - 2 * self.marker_radius

    def from_skin(self, forward: float, left: float, upward: float) -> Points:
        """A point given from the skin under the ASIS markers."""
        return self.origin + rotate(self.axes, np.array([forward - self.marker_radius, left, upward]))


def harrington_hip(pelvis: Pelvis, sign: int) -> Points:
    """Harrington et al. 2007."""
    outward = 0.33 * pelvis.width + 0.0073
    return pelvis.from_skin(-0.24 * pelvis.depth - 0.0099, sign * outward, -0.30 * pelvis.width - 0.0109)


def bell_hip(pelvis: Pelvis, sign: int) -> Points:
    """Bell et al. 1990."""
    return pelvis.from_skin(-0.19 * pelvis.width, sign * 0.36 * pelvis.width, -0.30 * pelvis.width)


def hara_hip(pelvis: Pelvis, sign: int) -> Points:
    """Hara et al. 2016."""
    leg = pelvis.leg_length
    return pelvis.from_skin(0.011 - 0.063 * leg, sign * (0.008 + 0.086 * leg), -0.009 - 0.078 * leg)


def davis_hip(pelvis: Pelvis, sign: int) -> Points:
    """Davis et al. 1991, as in Plug-in Gait. It starts from the markers' centres, not from the skin."""
    theta, beta = np.radians([28.4, 18.0])
    c = 0.115 * pelvis.leg_length - 0.0153
    back = (pelvis.trochanter_distance or 0.1288 * pelvis.leg_length - 0.04856) + pelvis.marker_radius
    forward = c * np.cos(theta) * np.sin(beta) - back * np.cos(beta)
    upward = -c * np.cos(theta) * np.cos(beta) - back * np.sin(beta)
    return pelvis.from_skin(forward + pelvis.marker_radius, sign * (pelvis.width / 2 - c * np.sin(theta)), upward)


HIP_METHODS: dict[HipMethod, Callable[[Pelvis, int], Points]] = {
    "harrington": harrington_hip,
    "bell": bell_hip,
    "hara": hara_hip,
    "davis": davis_hip,
}


def chord(proximal: Points, lateral: Points, wand: Points, distance: float, offset: float = 0) -> Points:
    """The centre at `distance` from the lateral marker, square to the segment, in the plane of the wand.

    With an `offset`, the wand is that many radians from this plane, about the axis from the centre to `proximal`.
    """
    span = np.maximum(length(proximal - lateral), distance)[..., None]
    along, in_plane = unit(proximal - lateral), wand
    for _ in range(12 if offset else 1):
        inward = -unit(perpendicular(in_plane - lateral, along))
        centre = lateral + distance**2 / span * along + distance * np.sqrt(1 - (distance / span) ** 2) * inward
        axis = unit(proximal - centre)
        outward = perpendicular(wand - centre, axis)
        turned = np.cos(offset) * outward - np.sin(offset) * np.cross(axis, outward)
        in_plane = centre + 10 * turned  # far out, so that only its direction counts
    return centre


def shoulder(acromion: Points, trunk_up: Points, drop: float) -> Points:
    """The centre `drop` metres below the acromion marker, along the trunk."""
    return acromion - drop * unit(trunk_up)
