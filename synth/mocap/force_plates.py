"""A C3D file's force plates, as forces and moments in the file's axes."""

import numpy as np
from numpy.polynomial.polynomial import polyval2d

from synth.geometry.arrays import Array, axes_from
from synth.mocap.c3d_file import C3DFile
from synth.mocap.recording import ForcePlate

MAX_PLATES = 64
CHANNELS = {1: 6, 2: 6, 3: 8, 4: 6, 6: 12, 7: 8}
"""How many channels each type of plate has."""
CALIBRATED_TYPES = (4, 6, 7)
_QUADRANTS = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
_SENSORS = {
    8: (np.repeat(np.eye(3), (2, 2, 4), axis=0), np.r_[_QUADRANTS[[0, 2, 0, 2]], _QUADRANTS]),
    12: (np.tile(np.eye(3), (4, 1)), np.repeat(_QUADRANTS, 3, axis=0)),
}
"""For plates with a sensor in each quadrant: the direction in which each channel measures, and where."""


def read_plates(file: C3DFile) -> tuple[tuple[ForcePlate, ...], list[str]]:
    """The force plates, and a warning for each one that cannot be read."""
    used = min(int(file.number("FORCE_PLATFORM", "USED")), MAX_PLATES) if file.analog_channels else 0
    described, warnings = {}, []
    for index in range(used):
        try:
            described[index] = _describe(file, index)
        except (IndexError, KeyError, ValueError):
            warnings.append(
                f"Force plate {index + 1} is left out: its type is unknown or its parameters are incomplete."
            )
    if not described:
        return (), warnings
    wanted = np.unique(np.concatenate([channels for _, channels, _ in described.values()]))
    signals = file.analog(wanted.tolist(), slice(1))[:, 0]
    return tuple(
        _plate(file, index, corners, signals[:, np.searchsorted(wanted, channels)] @ calibration.T)
        for index, (corners, channels, calibration) in described.items()
    ), warnings


def _describe(file: C3DFile, index: int) -> tuple[Array, Array, Array]:
    """A plate's corners, its analog channels, and the matrix that calibrates those."""
    types = file.numbers("FORCE_PLATFORM", "TYPE")
    width = CHANNELS[types[index]]
    corners = file.numbers("FORCE_PLATFORM", "CORNERS").reshape(-1, 4, 3)[index]
    channels = file.numbers("FORCE_PLATFORM", "CHANNEL").reshape(len(types), -1)[index, np.arange(width)] - 1
    if not ((channels >= 0) & (channels < file.analog_channels)).all():
        raise ValueError
    calibration = np.eye(width)
    if types[index] in CALIBRATED_TYPES:
        matrix = file.numbers("FORCE_PLATFORM", "CAL_MATRIX").reshape(len(types), -1)[index]
        side = round(len(matrix) ** 0.5)
        calibration = calibration @ matrix.reshape(side, side).T[:width, :width]
    return corners, channels.astype(int), calibration


def _plate(file: C3DFile, index: int, corners: Array, signals: Array) -> ForcePlate:
    origin = np.r_[file.numbers("FORCE_PLATFORM", "ORIGIN")[3 * index :], [np.nan] * 3][:3]
    force, moment = signals[:, :3], signals[:, 3:]
    if signals.shape[1] in _SENSORS:
        directions, quadrants = _SENSORS[signals.shape[1]]
        sensors = np.abs(origin) * (quadrants + (0, 0, 1))  # from the middle of the surface, with Z down
        force, moment, origin = signals @ directions, signals @ np.cross(sensors, directions), np.zeros(3)
        if len(polynomial := file.numbers("FORCE_PLATFORM", "FPCOPPOLY")[12 * index :][:12]) == 12:
            moment += np.cross(_kistler_correction(force, moment, polynomial), force)
    elif file.numbers("FORCE_PLATFORM", "TYPE")[index] == 1:  # the centre of pressure, and the moment about it
        moment, origin = np.cross(moment * (1, 1, 0), force) + moment * (0, 0, 1), np.zeros(3)
    elif origin[2] > 0:  # many writers store the vector from the surface to the sensors
        origin = -origin
    x, y = corners[0] - corners[1], corners[0] - corners[3]
    axes = axes_from(np.cross(x, y), x)
    return ForcePlate(corners, force @ axes.T, moment @ axes.T, axes @ origin, index + 1)


def _kistler_correction(force: Array, moment: Array, polynomial: Array) -> Array:
    """(F, 3) what to add to the centre of pressure, which the bending of a piezoelectric plate shifts."""
    x, y = np.nan_to_num(np.array([-moment[:, 1], moment[:, 0]]) / force[:, 2], posinf=0, neginf=0)
    of_x, of_y = polynomial.reshape(2, 2, 3)[:, ::-1, ::-1]
    shift = -np.c_[x * polyval2d(x**2, y**2, of_x), y * polyval2d(y**2, x**2, of_y), np.zeros(len(x))]
    return shift * (np.hypot(*shift.T[:2]) < np.hypot(x, y))[:, None]  # it diverges on an empty plate
