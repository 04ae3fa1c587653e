"""The subject measurements in a file's parameters, kept only when a person could have them."""

import math

from synth.config.tables import SIDES
from synth.mocap.names import normalise
from synth.mocap.recording import Recording

PLAUSIBLE_MM = {
    "marker_diameter": (3, 30),
    "leg_length": (300, 1250),
    "asis_trocanter_distance": (15, 130),  # Vicon's spelling
    "inter_asis_distance": (100, 400),
    "knee_width": (50, 170),
    "elbow_width": (35, 110),
    "ankle_width": (35, 105),
}
ROTATIONS = "thigh_rotation", "shank_rotation"
"""Plug-in Gait's angles. Nexus stores them in radians and its predecessor in degrees, and neither says so."""


def read_measurements(recording: Recording, person: str, alone: bool) -> dict[str, float]:
    """In metres and radians, under names such as `left_knee_width`.

    A group of parameters that names no subject is used only if the person is `alone` in the file.
    """
    groups = [name for name in recording.parameters if normalise(name) == normalise(f"PROCESSING{person}")]
    stated = {
        normalise(name): value[0]
        for group in (["PROCESSING"] if alone else []) + groups
        for name, value in recording.parameters.get(group, {}).items()
        if value and isinstance(value[0], int | float)
    }
    angles = {f"{side}_{name}": stated.get(normalise(side[0] + name), 0) for side in SIDES for name in ROTATIONS}
    unit = math.pi / 180 if max(map(abs, angles.values())) > math.pi / 2 else 1
    return {name: unit * angle for name, angle in angles.items() if 0 < abs(unit * angle) < math.pi} | {
        prefix + name: value / 1000
        for name, (low, high) in PLAUSIBLE_MM.items()
        for prefix in ("", "left_", "right_")
        if low <= (value := stated.get(normalise(prefix[:1] + name), 0)) <= high
    }
