"""A simulated walk over force plates, whose true loads are made from the markers and not from any fit."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from synth.mocap.simulation import simulate

from .c3d_writer import write

WEIGHT = 700
AXES = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
"""A plate's X is the room's Y, its Y is the room's X, and its Z is down."""
QUADRANTS = (1, 1), (-1, 1), (-1, -1), (1, -1)
SENSORS = np.array([120.0, 200, -45])
ORIGIN = np.array([3.0, -2, -40])


@dataclass(frozen=True)
class Step:
    """One stance in the room: force (N), centre (m) and free moment (N·m) in each frame, and zeros outside `frames`."""

    foot: int
    frames: slice
    force: np.ndarray
    centre: np.ndarray
    moment: np.ndarray

    @property
    def middle(self):
        return self.centre[self.frames].mean(0)


@cache
def walk():
    return simulate("walk")


@cache
def steps():
    """Each whole stance in order, from the heel's landing to when the toes are farthest behind the hips."""
    found, pelvis = [], (walk().joints["left_hip"] + walk().joints["right_hip"]) / 2
    for foot, side in enumerate(("left", "right")):
        heel, toe = walk().markers[f"{side[0].upper()}HEE"], walk().joints[f"{side}_mtp"]
        ahead, behind = (heel - pelvis)[:, 0], (pelvis - toe)[:, 0]
        for start in range(5, len(pelvis) - 80):
            if ahead[start] == ahead[max(start - 30, 0) : start + 30].max():
                landed = start + int(np.argmax(heel[start:, 2] < heel[:, 2].min() + 0.015))
                frames = slice(landed, start + int(behind[start : start + 80].argmax()) - 2)
                share = np.interp(np.arange(len(pelvis)), [frames.start - 1, frames.stop], [0, 1])[:, None]
                centre = (heel + (0.2 + 0.8 * share) * (toe - heel)) * (1, 1, 0)
                load = np.minimum(5 * share * (1 - share), 1)
                force = WEIGHT * load * (pelvis - centre) / pelvis[:, 2:]
                found.append(Step(foot, frames, force, centre, load * (0, 0, 3 - 5 * foot)))
    return sorted(found, key=lambda step: step.frames.start)


def corners(centre, size=(0.5, 0.4)):
    """In millimetres, of a plate that is so long and wide."""
    signs = np.c_[QUADRANTS, np.zeros(4)]
    return 1000 * (centre + signs * (size[1] / 2, size[0] / 2, 0) @ AXES.T)


def channels(kind, centre, loads):
    """(F, channels) what a plate of this type reads under these steps, and its ORIGIN. Lengths are in millimetres."""
    force = sum(step.force for step in loads) @ AXES
    moment = 1000 * sum(np.cross(step.centre - centre, step.force) + step.moment for step in loads) @ AXES
    if kind == 1:
        (step,) = loads
        place = 1000 * (step.centre - centre) @ AXES
        return np.c_[force, place[:, :2], 1000 * step.moment @ AXES[:, 2]], np.zeros(3)
    if kind in (2, 4):
        return np.c_[force, moment + np.cross(ORIGIN, force)], ORIGIN
    (a, b, _), (x, y, z) = SENSORS, force.T
    about_x, about_y, about_z = (moment + np.cross((0, 0, SENSORS[2]), force)).T
    upward = [z / 4 + along_y * about_x / (4 * b) - along_x * about_y / (4 * a) for along_x, along_y in QUADRANTS]
    x12, x34 = x / 2 - about_z / (2 * b), x / 2 + about_z / (2 * b)
    if kind == 6:
        sensors = zip((x12, x12, x34, x34), upward, strict=True)
        return np.concatenate([np.c_[along / 2, y / 4, up] for along, up in sensors], 1), SENSORS
    return np.array([x12, x34, y / 2, y / 2, *upward]).T, SENSORS


def write_walk(path, plates, kind=2, change=lambda signals: signals, stated=(), markers=None, emg=(), **options):
    """`plates` are each one's centre, size and steps. `change` alters their signals. `emg` has samples at 1 kHz."""
    signals, origins = zip(*(channels(kind, centre, loads) for centre, _, loads in plates), strict=True)
    width, emg = signals[0].shape[1], dict(emg)
    calibration = np.eye(width) * 2 + np.eye(width, k=1) / 8 if kind > 3 else np.eye(width)
    stored = np.concatenate([change(each.copy()) @ np.linalg.inv(calibration).T for each in signals], 1)
    analog = np.column_stack([stored.repeat(10, 0), *emg.values()])
    markers = markers or walk().markers
    parameters = {
        "POINT:LABELS": list(markers),
        "ANALOG:LABELS": [f"F{index}" for index in range(stored.shape[1])] + list(emg),
        "ANALOG:SCALE": np.ones(analog.shape[1]),
        "ANALOG:OFFSET": [0] * analog.shape[1],
        "ANALOG:GEN_SCALE": 1.0,
        "FORCE_PLATFORM:USED": len(plates),
        "FORCE_PLATFORM:TYPE": [kind] * len(plates),
        "FORCE_PLATFORM:CORNERS": [corners(centre, size) for centre, size, _ in plates],
        "FORCE_PLATFORM:ORIGIN": origins,
        "FORCE_PLATFORM:CHANNEL": np.arange(1, stored.shape[1] + 1).reshape(len(plates), -1),
        "FORCE_PLATFORM:CAL_MATRIX": [calibration.T] * len(plates),
        "PROCESSING:BODYMASS": WEIGHT / 9.81,
    } | dict(stated)
    positions = 1000 * np.stack(list(markers.values()), 1)
    return write(path, positions, parameters, analog=analog.reshape(len(stored), 10, -1), **options)


def under_each(loads):
    """A plate under each of these steps."""
    return [(step.middle, (0.5, 0.4), [step]) for step in loads]
