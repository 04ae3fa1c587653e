"""The recordings' formats. Each module in this package is one format, and describes it in `FORMAT`."""

import importlib
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import filterfalse
from pathlib import Path

import numpy as np

from synth.mocap.recording import Recording
from synth.reporting.errors import SynthError

MAX_BYTES = 2 * 10**9
HEAD_BYTES = 2**18
RATES = 5, 10_000
LARGEST_COORDINATE = 1e7
GENERIC_SUFFIXES = (".csv", ".tsv", ".txt", ".npz")
"""Files with these suffixes are mostly something else, so a folder's are taken only if a format recognises them."""
SKELETON_SUFFIXES = (".bvh", ".npz")
OWN_EXPORT = "mocap-synth_fit_version_1"
"""In the first line of the TRC and MOT files that `synth fit` writes, so that they are never taken for recordings."""


@dataclass(frozen=True)
class Format:
    """How to recognise and read one kind of marker file."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Path, bytes], bool]
    """Whether a file, given with its first bytes, holds markers in this format."""
    read: Callable[[Path], Recording]
    """Labels may be left empty, and gaps may be left as (0, 0, 0)."""
    check: Callable[[Path], object] = lambda path: None
    """Raises SynthError for damage that shows without reading the frames."""


@cache
def formats() -> tuple[Format, ...]:
    """Every format that can be read."""
    return tuple(importlib.import_module(f"{__name__}.{each.name}").FORMAT for each in pkgutil.iter_modules(__path__))


def suffixes() -> list[str]:
    """The suffixes that recordings usually have, in lower case."""
    return sorted({suffix for each in formats() for suffix in each.suffixes})


def read_recording(path: Path) -> Recording:
    """The contents of a marker file, whose format is judged by its content. Raises SynthError if it is unreadable."""
    with np.errstate(all="ignore"):  # a damaged file holds any bits
        recording = _format_of(path).read(path)
        for points in np.array_split(recording.points, recording.points.size // 10**6 + 1):
            x, y, z = np.abs(points).transpose(2, 0, 1)
            largest = np.maximum(np.maximum(x, y), z)
            if recording.skeleton and not (largest < LARGEST_COORDINATE).all():
                raise SynthError(f"{path} has joints at impossible positions. Export it again.")
            if not recording.skeleton:
                points[~((largest > 0) & (largest < LARGEST_COORDINATE))] = np.nan
    if not RATES[0] <= recording.rate <= RATES[1]:
        raise SynthError(
            f"{path} has a frame rate of {recording.rate:g} Hz, outside {RATES[0]} to {RATES[1]:,}. Export it again."
        )
    return replace(recording, labels=[label or f"*{column}" for column, label in enumerate(recording.labels)])


def check_recording(path: Path) -> None:
    """Raises SynthError if a file is too large, of another kind, or plainly truncated. No frame is parsed."""
    with np.errstate(all="ignore"):
        _format_of(path).check(path)


def find_recordings(folder: Path) -> list[Path]:
    """The recordings in a folder and its subfolders, sorted.

    Files in one folder that differ only in their suffix are exports of one trial. C3D is preferred, then markers.
    """
    known = sorted(suffixes(), key=lambda suffix: suffix in SKELETON_SUFFIXES)
    files = [file for file in folder.rglob("[!.]*") if file.suffix.lower() in known and not file.is_dir()]
    taken: dict[Path, str] = {}
    found = []
    for file in sorted(filterfalse(is_own_export, files), key=lambda file: known.index(file.suffix.lower())):
        suffix, trial = file.suffix.lower(), file.with_suffix("")
        if taken.get(trial, suffix) == suffix and (suffix not in GENERIC_SUFFIXES or _is_recording(file)):
            taken[trial] = suffix
            found.append(file)
    return sorted(found)


def is_own_export(path: Path) -> bool:
    """Whether this is a TRC or MOT file that `synth fit` wrote."""
    with suppress(OSError):
        if path.suffix.lower() in (".trc", ".mot") and path.is_file():
            with path.open("rb") as file:
                return OWN_EXPORT.removesuffix("1").encode() in file.readline(200)
    return False


def _is_recording(path: Path) -> bool:
    try:
        return path.is_file() and _recognise(path) is not None
    except OSError:
        return False


def _recognise(path: Path) -> Format | None:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return next((each for each in formats() if each.recognises(path, head)), None)


def _format_of(path: Path) -> Format:
    if not path.is_file():
        raise SynthError(f"{path} is a folder, not a recording." if path.is_dir() else f"{path} does not exist.")
    if path.stat().st_size == 0:
        raise SynthError(f"{path} is empty. Copy or export it again.")
    if path.stat().st_size > MAX_BYTES:
        raise SynthError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB. Export it in parts.")
    if is_own_export(path):
        raise SynthError(f"{path} holds a fit's keypoints, not markers. Give the recording that was fitted.")
    if found := _recognise(path):
        return found
    others = (each.name for each in formats() if each.name != "C3D")
    raise SynthError(
        f"{path} is not a C3D file, nor one of the other formats: {', '.join(others)}. Export the labelled "
        f"marker trajectories from the capture software as C3D, or as text in UTF-8 with its header."
    )
