"""C3D: points, parameters, events and force plates."""

from itertools import zip_longest
from pathlib import Path

import numpy as np

from synth.geometry.arrays import Array, axes_from
from synth.mocap.c3d_file import C3DFile
from synth.mocap.formats import Format
from synth.mocap.recording import ForcePlate, Recording, StatedEvent

MAX_PLATES = 64
_DIRECT = np.eye(3, 6)
_KISTLER = np.repeat(np.eye(3), (2, 2, 4), axis=1)
PLATE_TYPES = {1: _DIRECT, 2: _DIRECT, 3: _KISTLER, 4: _DIRECT, 6: np.tile(np.eye(3), 4), 7: _KISTLER}
"""For each type of plate, the matrix that sums its channels into a force in the plate's own axes."""
CALIBRATED_TYPES = (4, 6, 7)


def _recognises(path: Path, head: bytes) -> bool:
    return head[1:2] == b"\x50" and head[0] >= 2 and (b"\0" in head or len(head) < 4)


def _read(path: Path) -> Recording:
    file = C3DFile(path)
    points, reconstructed = file.points()
    labels = [str(label) for label in file.values("POINT", "LABELS")][: points.shape[1]]
    labels += [""] * (points.shape[1] - len(labels))
    plates, warnings = _plates(file)
    if not file.parameters_whole:
        warnings.append("The file's parameters are damaged, so some labels, events or measurements may be missing.")
    if file.uncounted_frames:
        warnings.append(f"About {file.uncounted_frames} frames follow those that the file counts, and are not read.")
    return Recording(
        path, labels, points, reconstructed, file.rate, file.parameters, _events(file), plates, tuple(warnings)
    )


def _events(file: C3DFile) -> tuple[StatedEvent, ...]:
    """Those of the EVENT group and of the header. Both count time from frame 1, which the file need not hold."""
    times = file.numbers("EVENT", "TIMES")
    seconds = (60 * times[:-1:2] + times[1::2]).tolist()
    if len(file.numbers("EVENT", "USED")):
        seconds = seconds[: int(file.number("EVENT", "USED"))]
    words = (file.values("EVENT", name)[: len(seconds)] for name in ("LABELS", "CONTEXTS", "SUBJECTS"))
    return tuple(
        StatedEvent(time * file.rate - (file.first_frame - 1), *map(str, said))
        for time, *said in (*zip_longest(seconds, *words, fillvalue=""), *file.header_events())
    )


def _plates(file: C3DFile) -> tuple[tuple[ForcePlate, ...], list[str]]:
    """The force plates, and a warning for each one that cannot be read."""
    used = min(int(file.number("FORCE_PLATFORM", "USED")), MAX_PLATES) if file.analog_channels else 0
    described, warnings = [], []
    for index in range(used):
        try:
            described.append(_describe_plate(file, index))
        except (IndexError, KeyError, ValueError):
            warnings.append(
                f"Force plate {index + 1} is left out: its type is unknown or its parameters are incomplete."
            )
    if not described:
        return (), warnings
    wanted = np.unique(np.concatenate([channels for _, channels, _ in described]))
    signals = file.analog(wanted.tolist(), slice(1))[:, 0]
    return tuple(
        ForcePlate(corners, signals[:, np.searchsorted(wanted, channels)] @ to_force.T.astype(np.float32))
        for corners, channels, to_force in described
    ), warnings


def _describe_plate(file: C3DFile, index: int) -> tuple[Array, Array, Array]:
    """A plate's corners, its analog channels, and the matrix that turns those into a force in the file's axes."""
    types = file.numbers("FORCE_PLATFORM", "TYPE")
    to_force = PLATE_TYPES[types[index]]
    width = to_force.shape[1]
    corners = file.numbers("FORCE_PLATFORM", "CORNERS").reshape(-1, 4, 3)[index]
    channels = file.numbers("FORCE_PLATFORM", "CHANNEL").reshape(len(types), -1)[index, np.arange(width)] - 1
    if not ((channels >= 0) & (channels < file.analog_channels)).all():
        raise ValueError
    if types[index] in CALIBRATED_TYPES:
        matrix = file.numbers("FORCE_PLATFORM", "CAL_MATRIX").reshape(len(types), -1)[index]
        side = round(len(matrix) ** 0.5)
        to_force = to_force @ matrix.reshape(side, side).T[:width, :width]
    x, y = corners[0] - corners[1], corners[0] - corners[3]
    return corners, channels.astype(int), axes_from(np.cross(x, y), x) @ to_force


FORMAT = Format("C3D", (".c3d",), _recognises, _read, check=C3DFile)
