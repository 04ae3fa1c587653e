"""Joint angles, in degrees."""

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import JOINT
from synth.config.tables import SIDES
from synth.geometry.arrays import Array

_FLEXION_SIGN = {"hip": -1, "knee": 1, "ankle": -1, "shoulder": -1, "elbow": -1}
PLANAR = {"hip": ("shoulder", "hip", "knee"), "knee": ("hip", "knee", "ankle"), "ankle": ("knee", "ankle", "mtp")}
"""The three points of each angle in an image (Wade et al. 2023)."""


def joint_angles(angles: Array) -> dict[str, list[float]]:
    """From one frame's rotation vectors: flexion (at the ankle, dorsiflexion), abduction and external rotation."""

    def cardan(joint: str) -> Array:
        return Rotation.from_rotvec(angles[JOINT[joint]]).as_euler("YXZ", degrees=True)

    return {
        f"{side}_{joint}": (cardan(f"{side}_{joint}") * (flexion, sign, sign)).round(2).tolist()
        for side, sign in SIDES.items()
        for joint, flexion in _FLEXION_SIGN.items()
    }


def planar_angle(first: Array, middle: Array, last: Array) -> Array:
    """How far the path through three image points (..., 2) turns at the middle one, clockwise on the screen."""
    before, after = ((b - a) @ (1, 1j) for a, b in ((first, middle), (middle, last)))
    return np.degrees(np.angle(after * np.conj(before)))
