"""Simulated recordings, from the joint-angle curves in `assets/motions.yaml`.

The body here shares no code with the fit, so its joint centres are an independent truth.
`python -m synth.mocap.simulation FOLDER` writes them.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import ezc3d
import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, Points

NOISE = 0.001
STATURES = {"walk": 1.75, "run": 1.82, "squat": 1.64, "reach": 1.58}
# Millimetres on a person 1.75 m tall, from the segment's joint: forward, outward, up. Markers are 14 mm wide.
# The hips lie where Harrington's equations put them, and the shoulders 17% of their distance below the acromia.
_THORAX = {
    "C7": (-52, 0, 385),
    "CLAV": (59, 0, 325),
    "T10": (-112, 0, 120),
    "STRN": (119, 0, 120),
    "RBAK": (-118, -70, 270),
}
_PAIRED: dict[str, dict[str, tuple[float, float, float]]] = {
    "pelvis": {"ASI": (73.3, 120, 71.4), "PSI": (-107.9, 45, 103.4)},
    "thorax": {"SHO": (0, 180, 346.2)},
    "head": {"FHD": (98, 58, 150), "BHD": (-52, 58, 132)},
    "upper_arm": {"UPA": (-10, 55, -150), "ELB": (0, 43, -280), "MEP": (0, -43, -280)},
    "forearm": {"FRM": (5, 42, -110), "WRA": (35, 0, -255), "WRB": (-35, 0, -255), "FIN": (12, 24, -330)},
    "thigh": {"THI": (0, 110, -250), "THAP": (85, 10, -170), "KNE": (0, 60, -420), "KNM": (0, -60, -420)},
    "shank": {"TIB": (0, 80, -220), "TIAP": (48, 0, -150), "ANK": (-10, 42, -421), "MED": (10, -42, -409)},
    "foot": {"HEE": (-68, 0, -32), "TOE": (125, -2, -22), "FMH": (132, -38, -44), "VMH": (112, 52, -48)},
}
_JOINTS = {
    "hip": (0, 86.5, 0),
    "shoulder": (0, 180, 285),
    "knee": (0, 0, -420),
    "ankle": (0, 0, -415),
    "mtp": (122, 7, -46),
    "elbow": (0, 0, -280),
    "wrist": (0, 0, -255),
    "waist": (-15, 0, 200),
    "neck": (0, 0, 420),
}
_SOLE = (-50, 0, -76), (135, 0, -76)


@dataclass(frozen=True)
class Simulation:
    """Markers by label and true joint centres by name, each (F, 3) in metres with Z up, at `rate` Hz."""

    markers: dict[str, Points]
    joints: dict[str, Points]
    rate: float


@dataclass(frozen=True)
class _Segment:
    turn: Rotation
    origin: Points
    scale: Points

    def at(self, millimetres: Sequence[float]) -> Points:
        return self.origin + self.turn.apply(self.scale * millimetres)

    def child(self, joint: str, order: str, *degrees: Array) -> "_Segment":
        return _Segment(
            self.turn * Rotation.from_euler(order, np.stack(degrees, 1), degrees=True),
            self.at(_JOINTS[joint]),
            self.scale,
        )


def simulate(
    name: str, stature: float | None = None, cycles: float | None = None, rate: float = 100, seed: int = 0
) -> Simulation:
    """One of the motions, for a person of `stature` metres. `seed` draws the markers' noise."""
    motion = table("motions")[name]
    phase = np.arange(round((cycles or motion["cycles"]) * motion["seconds"] * rate)) / rate / motion["seconds"]
    size = (stature or STATURES[name]) / 1750

    def curve(key: str, lag: float = 0) -> Array:
        values = motion["curves"].get(key, [0])
        return CubicSpline(np.linspace(0, 1, len(values) + 1), [*values, values[0]], bc_type="periodic")(phase + lag)

    turn = Rotation.from_euler(
        "ZYX", np.c_[curve("pelvis_turn"), curve("pelvis_tilt"), curve("pelvis_roll")], degrees=True
    )
    pelvis = _Segment(turn, np.zeros((len(phase), 3)), np.full(3, size))
    thorax = pelvis.child("waist", "ZY", curve("trunk_turn"), curve("trunk_flexion"))
    markers = {label: thorax.at(place) for label, place in _THORAX.items()}
    joints: dict[str, Points] = {}
    soles = []
    for side, sign in SIDES.items():
        lag, mirror = motion["lag"] * (sign < 0), np.array([size, sign * size, size])
        part = {
            "pelvis": _Segment(pelvis.turn, pelvis.origin, mirror),
            "thorax": _Segment(thorax.turn, thorax.origin, mirror),
        }
        part["head"] = part["thorax"].child("neck", "Y", curve("head_flexion"))
        for limb, root, joint in ("thigh", "pelvis", "hip"), ("upper_arm", "thorax", "shoulder"):
            part[limb] = part[root].child(
                joint, "YX", -curve(f"{joint}_flexion", lag), sign * curve(f"{joint}_abduction", lag)
            )
        part["shank"] = part["thigh"].child("knee", "Y", curve("knee_flexion", lag))
        part["foot"] = part["shank"].child("ankle", "Y", -curve("ankle_flexion", lag))
        part["forearm"] = part["upper_arm"].child("elbow", "Y", -curve("elbow_flexion", lag))
        markers |= {
            side[0].upper() + label: part[key].at(place)
            for key, places in _PAIRED.items()
            for label, place in places.items()
        }
        owners = {
            "hip": "pelvis",
            "knee": "thigh",
            "ankle": "shank",
            "mtp": "foot",
            "shoulder": "thorax",
            "elbow": "upper_arm",
            "wrist": "forearm",
        }
        joints |= {f"{side}_{joint}": part[owner].at(_JOINTS[joint]) for joint, owner in owners.items()}
        soles += [part["foot"].at(place) for place in _SOLE]

    path = _path(
        np.stack(soles, 1),
        motion.get("flight", 0) * np.maximum(-np.sin(4 * np.pi * (phase - 0.05)), 0),
        rate,
        steady="flight" in motion,
    )
    random = np.random.default_rng(seed)
    noisy = {label: track + path + random.normal(0, NOISE, path.shape) for label, track in markers.items()}
    return Simulation(noisy, {name: track + path for name, track in joints.items()}, rate)


def _path(soles: Points, flight: Array, rate: float, steady: bool) -> Points:
    """How the pelvis must move for the lowest point of the soles to stay where it is on the floor."""
    lowest = soles[..., 2].min(1)
    planted = np.exp((lowest[:, None] - soles[..., 2]) / 0.01)
    speeds = -np.gradient(soles, axis=0)
    planted *= np.exp(np.clip(speeds[..., 0] * rate, -3, 0.5) * 4)  # a foot that swings forward carries nobody
    velocity = (speeds * planted[..., None]).sum(1) / planted.sum(1)[:, None]
    if steady:
        velocity[:] = np.percentile(velocity[:, 0], 75), 0, 0
    else:
        velocity = ndimage.gaussian_filter1d(velocity, 0.04 * rate, axis=0)
    return np.c_[velocity.cumsum(0)[:, :2], ndimage.gaussian_filter1d(flight - lowest, 0.02 * rate)]


def write_c3d(path: Path, labels: list[str], points: Points, rate: float, units: str = "mm") -> None:
    """`points` (F, P, 3) are in those units."""
    file = ezc3d.c3d()
    for name, value in ("RATE", [rate]), ("LABELS", labels), ("UNITS", [units]):
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.concatenate([points, np.ones((*points.shape[:2], 1))], 2).transpose(2, 1, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.write(str(path))


def write_simulation(path: Path, simulation: Simulation) -> Path:
    """Writes its markers as a C3D file in millimetres, and returns the path."""
    write_c3d(path, list(simulation.markers), 1000 * np.stack(list(simulation.markers.values()), 1), simulation.rate)
    return path


def write_samples(folder: Path) -> list[Path]:
    """Writes a C3D file of each motion into the folder, and returns their paths."""
    return [write_simulation(folder / f"simulated_{name}.c3d", simulate(name)) for name in table("motions")]


if __name__ == "__main__":
    print(*write_samples(Path(sys.argv[1])), sep="\n")
