"""Where the floor is in a calibration's coordinates."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field
from scipy.spatial.transform import Rotation

from synth.config.userfiles import Strict
from synth.geometry.arrays import Array, Points, length, unit
from synth.geometry.camera import Camera

AXES = {f"{sign}{name}": float(f"{sign}1") * np.eye(3)["XYZ".index(name)] + 0.0 for sign in "+-" for name in "ZYX"}
LOWEST_CAMERA = 0.15
AIMED_AT = 0.9
"""Where the origin is not on the floor, the cameras are taken to look at a point this high, in metres."""
Vector = tuple[float, float, float]


def _axis(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if (name := value.upper().rjust(2, "+")) not in AXES:
        raise ValueError(f"give one of {', '.join(AXES)}, or three numbers")
    return tuple(AXES[name])


def _direction(vector: Vector) -> Vector:
    if not any(vector):
        raise ValueError("it cannot be zero")
    return vector


class Floor(Strict):
    """The floor of a calibrated room, in the calibration's coordinates."""

    up: Annotated[Vector, BeforeValidator(_axis, json_schema_input_type=Vector | str), AfterValidator(_direction)] = (
        Field(default=(0, 0, 1), description="The axis that points up, such as +Z or -Y, or a vector.")
    )
    height: float = Field(
        default=0, description="Metres from the origin up to the floor; negative if the origin is above it."
    )

    def to_room(self) -> Array:
        """(4, 4) from the calibration's coordinates, in metres, to ones with Z up and the floor at 0."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[2, 3] = Rotation.align_vectors([0, 0, 1], self.up)[0].as_matrix(), -self.height
        return matrix


def find_floor(cameras: Sequence[Camera]) -> Floor:
    """The likeliest floor: through the origin, across the axis that has the cameras above it and upright.

    If the origin cannot be on the floor, as when it is one of the cameras, the floor is put below what they look at.
    """
    eyes, turns = np.array([camera.eye for camera in cameras]), np.array([camera.R for camera in cameras])
    upright = {name: float(-turns[:, 1].mean(0) @ axis) for name, axis in AXES.items()}
    above = [name for name, axis in AXES.items() if (eyes @ axis).min() > LOWEST_CAMERA]
    best = max(upright, key=upright.__getitem__)
    if best in above and upright[best] > 0.5:
        return Floor(up=tuple(AXES[best]))
    if above and (above[0] == "+Z" or upright[best] < 0.5):  # cameras on their sides, or overhead
        return Floor(up=tuple(AXES[above[0]]))
    up = AXES[best]
    if length(eyes).min() < 0.01:  # the axes are a camera's own, and tilt with it; the pictures' rows are level
        up = unit(np.linalg.solve(turns[:, 0].T @ turns[:, 0] + 0.003 * np.eye(3), -turns[:, 1].mean(0)))
    height = min(_looked_at(eyes, turns[:, 2]) @ up - AIMED_AT, (eyes @ up).min() - 2 * LOWEST_CAMERA)
    return Floor(up=tuple(up.round(4)), height=round(float(height), 2))


def _looked_at(eyes: Points, ahead: Points) -> Points:
    """The point nearest to all the optical axes. Where they are parallel, it is 3 m along them."""
    across = 1.001 * np.eye(3) - ahead[:, :, None] * ahead[:, None]
    return np.linalg.solve(across.sum(0), np.einsum("nij,nj->i", across, eyes + 3 * ahead))
