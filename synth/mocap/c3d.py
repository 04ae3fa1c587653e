"""A C3D file's contents, as they are stored."""

import os
import pickle
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError

MAX_BYTES = 2 * 10**9
BLOCK = 512
DEC, MIPS = 85, 86


@dataclass(frozen=True)
class Recording:
    path: Path
    labels: list[str]
    points: Array
    """(F, P, 3) in the file's units and axes, with NaN for gaps."""
    reconstructed: Array
    """(P,) the share of each point's samples that carry a camera residual."""
    rate: float
    first_frame: int
    parameters: dict[str, dict[str, list[Any]]]
    plates: list[tuple[Array, Array]]
    """Each force plate's corners, and its force in each frame."""

    def parameter(self, group: str, name: str) -> list[Any]:
        return self.parameters.get(group, {}).get(name, [])


def read_c3d(path: Path) -> Recording:
    first, *layout = check_layout(path)
    size = path.stat().st_size
    command = [sys.executable, "-P", str(Path(__file__).with_name("decode.py")), str(path), *map(str, layout)]
    try:
        quiet = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        result = subprocess.run(command, capture_output=True, timeout=20 + size / 10**6, env=quiet)
    except subprocess.TimeoutExpired:
        raise _damaged(path, "reading it never ended") from None
    if result.returncode:
        raise _damaged(path, result.stderr.decode(errors="replace").strip() or "it crashed the reader")
    data = pickle.loads(result.stdout)
    points, group = data["points"], data["parameters"].get("POINT", {})
    if not 5 <= data["rate"] <= 10_000:
        raise _damaged(path, f"its frame rate is {data['rate']:g} Hz")
    points[(points == 0).all(2) | ~(np.abs(points) < 1e7).all(2)] = np.nan
    labels = [
        str(label).strip() for key in ("LABELS", *(f"LABELS{n}" for n in range(2, 99))) for label in group.get(key, [])
    ]
    labels += [f"*{index}" for index in range(len(labels), points.shape[1])]
    return Recording(
        path,
        labels[: points.shape[1]],
        points,
        data["residuals"],
        data["rate"],
        first - 1,
        data["parameters"],
        data["plates"],
    )


def _damaged(path: Path, cause: str) -> SynthError:
    return SynthError(f"{path} is not a readable C3D file: {cause}. Export it again from the capture software.")


def check_layout(path: Path) -> tuple[int, int, int, int, int]:
    """That the file holds all that its header promises, since ezc3d reads a cut file silently.

    Returns the first frame's number, where the data start, the bytes of a frame, the frames, and the last one's number.
    """
    if not path.is_file():
        raise SynthError(f"{path} is a folder, not a C3D file." if path.is_dir() else f"{path} does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise SynthError(f"{path} is empty. Copy or export it again.")
    if size > MAX_BYTES:
        raise SynthError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB. Export it in parts.")
    with path.open("rb") as file:
        header = file.read(BLOCK)
        if len(header) < 2 or header[1] != 0x50 or header[0] < 2:
            raise SynthError(f"{path} is not a C3D file: it does not start with a C3D header.")
        file.seek((header[0] - 1) * BLOCK + 3)
        processor = file.read(1)
    if processor == bytes([MIPS]):
        raise SynthError(f"{path} is in MIPS byte order, which ezc3d does not read. Export it again as Intel (PC) C3D.")
    points, analogs, first, last, _, low, high, start = struct.unpack_from("<8H", header.ljust(BLOCK), 2)
    floating = (low if processor == bytes([DEC]) else high) & 0x8000  # the sign of the scale factor
    frame_bytes, frames = (4 * points + analogs) * (4 if floating else 2), (last - first) % 2**16 + 1
    frames -= first == 0 and size < (start - 1) * BLOCK + frames * frame_bytes  # counted from 0 to one past the end
    needed = (start - 1) * BLOCK + frames * frame_bytes
    if not processor or size < needed:
        raise SynthError(
            f"{path} is truncated: it has {size} bytes of the {needed} that its header promises. Copy it again."
        )
    if not points or start < 2:
        raise SynthError(f"{path} holds no marker positions. Export it again with its trajectories.")
    return max(first, 1), (start - 1) * BLOCK, frame_bytes, frames, last
