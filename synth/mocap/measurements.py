"""The subject measurements in a file's parameters, kept only when a person could have them."""

from synth.mocap.c3d import Recording
from synth.mocap.names import normalise

PLAUSIBLE_MM = {
    "marker_diameter": (3, 30),
    "leg_length": (300, 1250),
    "asis_trocanter_distance": (15, 130),  # Vicon's spelling
    "knee_width": (50, 170),
    "elbow_width": (35, 110),
    "ankle_width": (35, 105),
}


def read_measurements(recording: Recording, person: str, alone: bool) -> dict[str, float]:
    """In metres, under names such as `left_knee_width`. A shared group says nothing about one of several people."""
    groups = [name for name in recording.parameters if normalise(name) == normalise(f"PROCESSING{person}")]
    stated = {
        normalise(name): value[0]
        for group in (["PROCESSING"] if alone else []) + groups
        for name, value in recording.parameters.get(group, {}).items()
        if value and isinstance(value[0], int | float)
    }
    return {
        prefix + name: value / 1000
        for name, (low, high) in PLAUSIBLE_MM.items()
        for prefix in ("", "left_", "right_")
        if low <= (value := stated.get(normalise(prefix[:1] + name), 0)) <= high
    }
