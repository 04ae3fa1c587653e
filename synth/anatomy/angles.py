"""Joint angles, in degrees."""

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Rotations, to_matrices

_FLEXION_SIGN = {"hip": -1, "knee": 1, "ankle": -1, "shoulder": -1, "elbow": -1}
PLANAR = {"hip": ("shoulder", "hip", "knee"), "knee": ("hip", "knee", "ankle"), "ankle": ("knee", "ankle", "mtp")}
"""The three points of each angle in an image (Wade et al. 2023)."""
TO_OPENSIM = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""From X forward, Y left and Z up to OpenSim's X forward, Y up and Z right."""
_TRUNK = {
    ("pelvis",): ("pelvis_tilt", "pelvis_list", "pelvis_rotation"),
    ("abdomen", "thorax"): ("lumbar_extension", "lumbar_bending", "lumbar_rotation"),
}
_LIMBS = {
    ("thigh",): ("knee", "hip_flexion", "hip_adduction", "hip_rotation"),
    ("shank",): ("ankle", "knee_angle"),
    ("foot",): ("mtp", "ankle_angle"),
    ("clavicle", "upper_arm"): ("elbow", "arm_flex", "arm_add", "arm_rot"),
    ("forearm",): ("wrist", "elbow_flex"),
}
"""For the segments that one of OpenSim's joints spans: the keypoint that it moves, then its coordinates."""
COORDINATE_KEYPOINTS = dict.fromkeys(_TRUNK["abdomen", "thorax"], "cervical") | {
    f"{name}_{side[0]}": f"{side}_{keypoint}"
    for side in SIDES
    for keypoint, *names in _LIMBS.values()
    for name in names
}
"""The keypoint that must be known for a coordinate to be."""


def joint_angles(angles: Array) -> dict[str, list[float]]:
    """From one frame's rotation vectors: flexion (at the ankle, dorsiflexion), abduction and external rotation."""

    def cardan(joint: str) -> Array:
        return Rotation.from_rotvec(angles[JOINT[joint]]).as_euler("YXZ", degrees=True)

    return {
        f"{side}_{joint}": (cardan(f"{side}_{joint}") * (flexion, sign, sign)).round(2).tolist()
        for side, sign in SIDES.items()
        for joint, flexion in _FLEXION_SIGN.items()
    }


def opensim_angles(angles: Array) -> dict[str, Array]:
    """From rotation vectors (F, segments, 3): the coordinates (F,) of OpenSim's model by Rajagopal et al. (2016)."""

    def cardan(segments: list[str]) -> Array:
        turn: Rotations = TO_OPENSIM
        for segment in segments:
            turn = turn @ to_matrices(angles[:, SEGMENT[segment]])
        return np.degrees(np.unwrap(Rotation.from_matrix(turn @ TO_OPENSIM.T).as_euler("ZXY"), axis=0))

    found: dict[str, Array] = {}
    for segments, trunk in _TRUNK.items():
        found |= zip(trunk, cardan(list(segments)).T, strict=True)
    for side, sign in SIDES.items():
        for segments, (_, *names) in _LIMBS.items():
            signs = -1 if segments == ("shank",) else 1, -sign, -sign
            values = cardan([f"{side}_{segment}" for segment in segments]) * signs
            found |= zip((f"{name}_{side[0]}" for name in names), values.T, strict=False)
    return found


def planar_angle(first: Array, middle: Array, last: Array) -> Array:
    """How far the path through three image points (..., 2) turns at the middle one, clockwise on the screen."""
    before, after = ((b - a) @ (1, 1j) for a, b in ((first, middle), (middle, last)))
    return np.degrees(np.angle(after * np.conj(before)))
