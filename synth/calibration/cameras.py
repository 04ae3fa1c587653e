"""What every calibration format is read into."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera

LENS_TOLERANCE = 0.5
"""How closely OpenCV's model must follow another maker's, in pixels."""


@dataclass(frozen=True, eq=False)
class LabCamera:
    """A camera as its file gives it. `camera.R` and `camera.t` start from the file's own coordinates."""

    camera: Camera
    posed: bool = True
    """False if the file gives only the intrinsics."""
    units: str | None = None
    """Of `camera.t`, where the format or the file says."""


def with_lens(camera: Camera, rays: Array, pixels: Array) -> Camera:
    """The camera with the OpenCV distortion that takes `rays` (N, 2, on the plane one metre ahead) to `pixels`.

    Raises ValueError if no coefficients do that within `LENS_TOLERANCE`.
    """

    def errors(coefficients: Array) -> Array:
        return (replace(camera, distortion=coefficients).distort(rays) - pixels).ravel()

    coefficients = least_squares(errors, np.zeros(5)).x
    if np.abs(errors(coefficients)).max() > LENS_TOLERANCE / 5:
        coefficients = least_squares(errors, np.r_[coefficients, np.zeros(3)], max_nfev=200).x
    if (worst := np.abs(errors(coefficients)).max()) > LENS_TOLERANCE:
        raise ValueError(f"OpenCV's lens model misses the lens of {camera.name} by {worst:.1f} px")
    return replace(camera, distortion=coefficients)
