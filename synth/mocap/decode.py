"""Runs ezc3d, as a program of its own: on a damaged file it can crash, hang or take all memory.

A long recording is fed to it in pieces, since it keeps an object for every sample and can stop at 65,535 frames.
"""

import pickle
import resource
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ezc3d import ezc3d

PIECE_BYTES = 8 * 10**6
MEMORY = 10**9
LARGEST_WORD = 0xFFFF


def decode(path: Path, start: int, frame_bytes: int, stated: int, last: int) -> dict[str, Any]:
    """The parameters, points (F, P, 3) and plates, and the share of each point's samples with a camera residual."""
    size, step = path.stat().st_size, max(1, min(stated, PIECE_BYTES // frame_bytes, LARGEST_WORD - 1))
    pieces: list[dict[str, Any]] = []
    total = stated
    with path.open("rb") as source, tempfile.NamedTemporaryFile() as scratch:
        preamble = source.read(start).replace(b"ROTATION", b"IGNORED_")  # segments' rotations follow the points
        while (done := step * len(pieces)) < total:
            count = min(step, total - done)
            source.seek(start + done * frame_bytes)
            Path(scratch.name).write_bytes(preamble + source.read((count + 1) * frame_bytes + 512))
            pieces.append(_piece(ezc3d.c3d(scratch.name), count))
            total = _frames(pieces[0]["parameters"], stated, last, (size - start) // frame_bytes)
    points = np.concatenate([piece["points"] for piece in pieces])
    if total > stated:  # the file's last block is padded with zeros
        padding = int(np.argmax(np.nan_to_num(points[::-1]).any((1, 2))))
        points = points[: len(points) - min(padding, 512 // frame_bytes + 1)]
    plates = [
        (corners, np.concatenate([piece["plates"][i][1] for piece in pieces]))
        for i, (corners, _) in enumerate(pieces[0]["plates"])
    ]
    return pieces[0] | {
        "points": points,
        "residuals": sum(piece["residuals"] for piece in pieces) / total,
        "plates": plates,
    }


def _frames(parameters: dict[str, Any], stated: int, last: int, held: int) -> int:
    """The header counts in 16 bits. Longer files say their length elsewhere, or not at all."""
    fields = [parameters.get("TRIAL", {}).get(f"ACTUAL_{end}_FIELD", []) for end in ("START", "END")]
    if all(len(words) == 2 for words in fields):
        first, final = (int(low) % 2**16 + 2**16 * int(high) for low, high in fields)
        if final > LARGEST_WORD and final - first + 1 > stated:
            if final - first + 1 > held:
                raise ValueError(f"it is truncated, with {held} of its {final - first + 1} frames")
            return final - first + 1
    return held if last == LARGEST_WORD else stated


def _piece(file: Any, count: int) -> dict[str, Any]:
    parameters = {
        group.name().upper(): {parameter.name().upper(): _value(parameter) for parameter in group.parameters()}
        for group in file.parameters().groups()
    }
    points = file.get_points()[:3, :, :count].transpose(2, 1, 0).astype(np.float32)
    if len(points) < count:
        raise ValueError("its header and its parameters disagree on the number of frames")
    return {
        "parameters": parameters,
        "rate": file.header().frameRate(),
        "points": points,
        "residuals": (file.get_point_residuals()[0] > 0).sum(1),
        "plates": _plates(file, count) if any(parameters.get("FORCE_PLATFORM", {}).get("USED", [])) else [],
    }


def _plates(file: Any, count: int) -> list[tuple[Any, Any]]:
    """Each force plate's corners (4, 3) and its force (F, 3) in each frame, in newtons."""
    step = file.header().nbAnalogByFrame()
    try:
        plates = ezc3d.ForcePlatforms(file)
        return [
            (
                np.array([c.to_array()[:, 0] for c in plate.corners()]),
                np.array([f.to_array()[:, 0] for f in plate.forces()[::step][:count]]),
            )
            for plate in plates.forcePlatforms()
        ]
    except (RuntimeError, ValueError, IndexError):
        return []  # a kind of plate that ezc3d does not know; the markers are still good


def _value(parameter: Any) -> list[Any]:
    readers = {
        ezc3d.CHAR: "valuesAsString",
        ezc3d.BYTE: "valuesAsByte",
        ezc3d.INT: "valuesAsInt",
        ezc3d.FLOAT: "valuesAsDouble",
    }
    values = list(getattr(parameter, readers[parameter.type()])()) if parameter.type() in readers else []
    return [v.encode(errors="surrogateescape").decode(errors="replace") if isinstance(v, str) else v for v in values]


if __name__ == "__main__":
    recording = Path(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY + 4 * recording.stat().st_size,) * 2)
    try:
        pickle.dump(decode(recording, *map(int, sys.argv[2:])), sys.stdout.buffer, protocol=5)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
