"""C3D: points, parameters, events and force plates."""

from itertools import zip_longest
from pathlib import Path

from synth.mocap.c3d_file import C3DFile
from synth.mocap.force_plates import read_plates
from synth.mocap.formats import Format
from synth.mocap.recording import Recording, StatedEvent


def _recognises(path: Path, head: bytes) -> bool:
    return head[1:2] == b"\x50" and head[0] >= 2 and (b"\0" in head or len(head) < 4)


def _read(path: Path) -> Recording:
    file = C3DFile(path)
    points, reconstructed = file.points()
    labels = [str(label) for label in file.values("POINT", "LABELS")][: points.shape[1]]
    labels += [""] * (points.shape[1] - len(labels))
    plates, warnings = read_plates(file)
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


FORMAT = Format("C3D", (".c3d",), _recognises, _read, check=C3DFile)
