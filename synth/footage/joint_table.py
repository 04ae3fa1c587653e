"""Reads a table of joint centres that other software computed: `time`, then NAME_x, NAME_y and NAME_z for each."""

import math
import re
from array import array
from pathlib import Path

import numpy as np

from synth.anatomy.keypoints import KEYPOINT
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points
from synth.mocap.formats import HEAD_BYTES, RATES
from synth.mocap.text_table import GAPS, TextTable, number, open_table
from synth.reporting.errors import SynthError

NEEDED = [f"{side}_{joint}" for joint in ("shoulder", "hip", "knee", "ankle") for side in SIDES]
MAX_FRAMES = 10**6
_COLUMN = "knee[ _.]?x"


def is_joint_table(path: Path) -> bool:
    """Whether a file is text with a column for a knee's joint centre."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt") or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(f"left[ _]{_COLUMN}".encode(), file.read(HEAD_BYTES), re.IGNORECASE))


def read_joint_table(path: Path) -> tuple[dict[str, Points], float]:
    """Each keypoint's track (F, 3) in the file's units and axes, evenly spaced with NaN in gaps, and the rate in Hz."""
    with open_table(path, f"time|{_COLUMN}") as table:
        header: list[str] = []
        while table.row and "left_knee_x" not in header:
            header = [re.sub(r"[ .]", "_", re.sub(r"\s*[(\[].*", "", cell.lower())) for cell in table.take()]
        names = [name for name in KEYPOINT if all(f"{name}_{axis}" in header for axis in "xyz")]
        if lacking := [name for name in NEEDED if name not in names] + ["time"] * ("time" not in header):
            raise SynthError(
                f"{path} has no columns for {', '.join(lacking)}. A table of joint centres needs `time` in seconds, "
                "and NAME_x, NAME_y and NAME_z for the shoulders, hips, knees and ankles, such as left_knee_x."
            )
        wanted = ["time", *(f"{name}_{axis}" for name in names for axis in "xyz")]
        for name in (name for name in wanted if header.count(name) > 1):
            raise SynthError(f"{path} has more than one column named {name}. Remove one.")
        values = _rows(table, [header.index(name) for name in wanted], len(header))
    times, points = values[:, 0], values[:, 1:].reshape(len(values), len(names), 3)
    if len(times) < 3:
        raise SynthError(f"{path} needs at least three rows below its header.")
    steps = np.diff(times)
    for row in np.flatnonzero(~(np.isfinite(times) & np.r_[True, steps > 0])):
        raise SynthError(f"{path}, row {row + 1} below the header: it needs a time, later than the row before.")
    frames = np.r_[0, np.rint(steps / np.median(steps)).clip(1, MAX_FRAMES).cumsum()].astype(int)
    rate = frames[-1] / np.ptp(times)
    if not RATES[0] <= rate <= RATES[1] or frames[-1] >= MAX_FRAMES:
        raise SynthError(
            f"{path} has {frames[-1] + 1:,} frames at {rate:g} Hz. The limits are {MAX_FRAMES:,} frames and "
            f"{RATES[0]} to {RATES[1]:,} Hz. Are its times in seconds?"
        )
    if (drift := np.abs(times[0] + frames / rate - times).max()) > 0.5 / rate:
        raise SynthError(f"{path}: its times are up to {drift:.3f} s from evenly spaced. Resample it.")
    tracks = np.full((frames[-1] + 1, len(names), 3), np.nan)
    tracks[frames] = np.where((points.any(2) & np.isfinite(points).all(2))[..., None], points, np.nan)
    return dict(zip(names, tracks.swapaxes(0, 1), strict=True)), float(rate)


def _rows(table: TextTable, columns: list[int], width: int) -> Array:
    values = array("d")
    while table.row and len(values) <= MAX_FRAMES * len(columns):
        row, place = table.row + [""] * width, f"{table.path}, row {len(values) // len(columns) + 1} below the header"
        if "".join(row[width:]).strip():
            raise SynthError(f"{place}: it has more cells than the header, as when commas also mark decimals.")
        for cell in (row[column].strip() for column in columns):
            values.append(number(cell))
            if math.isnan(values[-1]) and cell.lower() not in GAPS:
                raise SynthError(f"{place}: {cell[:30]!r} is not a plain number.")
        table.advance()
    return np.frombuffer(values).reshape(-1, len(columns))
