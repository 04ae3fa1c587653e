"""The marker file formats. Each module in this package is one, and provides what `Format` lists."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol, cast

import numpy as np

from synth.mocap.recording import Recording
from synth.reporting.errors import SynthError

MAX_BYTES = 2 * 10**9
HEAD_BYTES = 4096
RATES = 5, 10_000
LARGEST_COORDINATE = 1e7


class Format(Protocol):
    NAME: str
    SUFFIXES: tuple[str, ...]

    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes is in this format."""

    def read(self, path: Path) -> Recording:
        """The file's contents. Labels may be empty, and gaps may be stored as (0, 0, 0)."""


@cache
def formats() -> list[Format]:
    """Every format that can be read."""
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [cast(Format, module) for module in modules]


def read_recording(path: Path) -> Recording:
    """The contents of a marker file in any known format. Raises SynthError if it cannot be read whole."""
    with np.errstate(all="ignore"):  # a damaged file holds any bits
        recording = find_format(path).read(path)
    if not RATES[0] <= recording.rate <= RATES[1]:
        raise SynthError(
            f"{path} states a frame rate of {recording.rate:g} Hz, outside {RATES[0]} to {RATES[1]:,}. Export it again."
        )
    for points in np.array_split(recording.points, recording.points.size // 10**6 + 1):
        x, y, z = np.abs(points).transpose(2, 0, 1)
        largest = np.maximum(np.maximum(x, y), z)
        points[~((largest > 0) & (largest < LARGEST_COORDINATE))] = np.nan
    return replace(recording, labels=[label or f"*{column}" for column, label in enumerate(recording.labels)])


def find_format(path: Path) -> Format:
    """The format of a file, judged by its first bytes. Raises SynthError if it has none of ours, or is too large."""
    if not path.is_file():
        raise SynthError(f"{path} is a folder, not a recording." if path.is_dir() else f"{path} does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise SynthError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB. Export it in parts.")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise SynthError(f"{path} is empty. Copy or export it again.")
    for each in formats():
        if each.recognises(head):
            return each
    raise SynthError(f"{path} is not a C3D file: it does not start with a C3D header.")
