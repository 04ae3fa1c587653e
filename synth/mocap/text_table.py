"""What the text formats share: rows of cells as any spreadsheet saves them, and frames of numbers."""

import csv
import math
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from synth.geometry.arrays import Array
from synth.mocap.formats import HEAD_BYTES
from synth.mocap.recording import Parameters, Recording, StatedEvent, printable
from synth.reporting.errors import SynthError

MAX_LINE = 4 * 10**6
MAX_VALUES_PER_BYTE = 10
"""Short rows and skipped frames are filled with gaps, but not until a small file takes all memory."""
GAPS = {"", "nan", "-nan(ind)", "null", "na", "n/a", "#n/a", "none", "-"}
UNITS = {"millimeters": "mm", "centimeters": "cm", "meters": "m"}


def starts_a_row(pattern: str, text: bytes) -> re.Match[bytes] | None:
    """Where a row's first non-empty cell starts with the pattern, in any letter case."""
    return re.search(rb'(?:^(?:\xef\xbb\xbf)?|[\r\n])[ \t,;"]*' + pattern.encode(), text, re.IGNORECASE)


def number(cell: str) -> float:
    """A header's number, with a decimal point or comma. NaN if the cell holds anything else."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def xyz_columns(axes: Sequence[str]) -> list[int]:
    """The first column of each three that are headed X, Y and Z."""
    names = [axis.lower() for axis in axes]
    return [column for column in range(len(names)) if names[column : column + 3] == ["x", "y", "z"]]


@dataclass(frozen=True)
class Frames:
    """The rows below a header, evenly spaced in time."""

    points: Array
    rate: float
    first_number: float
    """The file's number for the first row, or NaN if it has no column of them."""
    step: int
    """How much that number grows from row to row."""
    warnings: tuple[str, ...]

    def event(self, frame_number: float, *words: str) -> StatedEvent:
        """An event at one of the file's frame numbers. The words are its label, context and subject."""
        return StatedEvent((frame_number - self.first_number) / self.step, *words)

    def recording(
        self,
        path: Path,
        labels: list[str],
        units: str,
        events: Sequence[StatedEvent] = (),
        virtual: Sequence[str] = (),
    ) -> Recording:
        """These frames under their labels. `virtual` are the labels of points that software computed."""
        stated: Parameters = {"POINT": {"UNITS": [UNITS.get(units.lower(), units)], "VIRTUAL_MARKERS": list(virtual)}}
        unknown = np.zeros(len(labels))
        return Recording(path, labels, self.points, unknown, self.rate, stated, tuple(events), warnings=self.warnings)


class TextTable:
    """A cursor over the rows of a file that are not blank. `row` is the current one, and is empty at the end."""

    def __init__(self, path: Path, file: TextIO, separator: str) -> None:
        self.path, self._file, self._line, self._widest = path, file, "", 0
        self._reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        self.row: list[str] = []
        self.advance()

    @property
    def first_cell(self) -> str:
        """The current row's first cell, in lower case."""
        return self.row[0].strip().lower() if self.row else ""

    @property
    def at_numbers(self) -> bool:
        """Whether the current row starts with a number."""
        return math.isfinite(number(self.first_cell.partition(" ")[0]))

    def take(self) -> list[str]:
        """The current row as printable cells, without the empty ones at its end. Moves on to the next row."""
        cells = [printable(cell.partition("\0")[0].strip()) for cell in self.row]
        while cells and not cells[-1]:
            cells.pop()
        self.advance()
        return cells

    def skip_to(self, *starts: str) -> None:
        """Moves to the first row whose first cell starts with one of these, which are in lower case."""
        while self.row and not self.first_cell.startswith(starts):
            self.advance()
        if not self.row:
            raise SynthError(f"{self.path} lacks the header row that starts with '{starts[0]}'. Export it again.")

    def read_frames(
        self,
        columns: Sequence[int],
        width: int,
        rate: float,
        *,
        numbered: bool = True,
        timed: bool = True,
        stated_frames: float = math.nan,
        until: Callable[[], bool] = lambda: False,
    ) -> Frames:
        """Reads the remaining rows, or those before the one at which `until` holds.

        `columns` are the markers' X columns, `width` is the number of columns in the header, and `rate` is the
        header's, in Hz. `numbered` and `timed` say whether the first two columns hold frame numbers and seconds.
        """
        if not columns:
            raise SynthError(f"{self.path} holds no marker positions. Export it again with its markers.")
        wanted = [column + axis for column in columns for axis in range(3)]
        pick, most = itemgetter(*wanted), MAX_VALUES_PER_BYTE * self.path.stat().st_size
        values, clock = array("f"), array("d")
        decimal_point = False
        while self.row and not until():
            row = self._full_row(width, complete=len(clock) // 2 + 1 >= stated_frames)
            decimal_point = decimal_point or "." in self._line
            try:
                values.fromlist([float(cell or "nan") for cell in pick(row)])
            except ValueError:
                values.fromlist([self._value(row, column, decimal_point) for column in wanted])
            clock.append(self._value(row, 0, decimal_point) if numbered else len(clock) // 2)
            clock.append(self._value(row, 1, decimal_point) if timed else math.nan)
            if not math.isfinite(clock[-2]):
                raise self._error("it has no frame number")
            if len(values) > most:
                raise self._error("most rows up to here have far fewer cells than the header")
            self.advance()
        if not clock:
            raise SynthError(f"{self.path} has a header but no frames. Export it again.")
        points = np.frombuffer(values, np.float32).reshape(-1, len(columns), 3)
        numbers, seconds = np.frombuffer(clock).reshape(-1, 2).T
        warnings = []
        if len(points) < stated_frames:
            warnings.append(f"The header promises {stated_frames:.0f} frames, and the file has {len(points)}.")
        if absent := sum(column >= self._widest for column in columns):
            warnings.append(
                f"The header names {absent} more markers than the rows hold, so the last ones have no data."
            )
        rows, step = self._rows_in_time(numbers, seconds, most // len(wanted))
        if rows[-1] >= len(points):
            warnings.append(f"The frame numbers skip {rows[-1] + 1 - len(points)} frames, which are taken as gaps.")
            points, recorded = np.full((rows[-1] + 1, *points.shape[1:]), np.nan, np.float32), points
            points[rows] = recorded
        duration = seconds[-1] - seconds[0]
        if not duration > 0:
            rate /= step
        elif not abs(rows[-1] / rate - duration) < 0.01 + 0.01 * duration:  # times are often rounded
            rate, stated = float(rows[-1] / duration), rate
            if math.isfinite(stated):
                warnings.append(f"The header says {stated:g} Hz, but the time column says {rate:g} Hz, which is used.")
        if math.isnan(rate):
            raise SynthError(f"{self.path} states neither a frame rate nor times. Export it again with its header.")
        return Frames(points, rate, numbers[0] if numbered else math.nan, step, tuple(warnings))

    def _rows_in_time(self, numbers: Array, seconds: Array, most: int) -> tuple[Array, int]:
        """Where each row belongs among evenly spaced frames, and the step between their numbers."""
        steps = np.diff(numbers)
        if not (regular := (steps >= 1) & (steps % 1 == 0)).all():
            if (np.diff(seconds) > 0).all():
                return np.arange(len(numbers)), 1
            before, after = numbers[np.argmin(regular) :][:2]
            raise SynthError(f"{self.path}: frame {after:g} follows frame {before:g}. Export one trial, in order.")
        step = steps.min() if len(steps) else 1
        if (numbers[-1] - numbers[0]) / step > most:
            raise SynthError(f"{self.path}: its frame numbers jump by {steps.max():g}. Export each part separately.")
        return ((numbers - numbers[0]) / step).round().astype(int), int(step)

    def _full_row(self, width: int, complete: bool) -> list[str]:
        """The current row, with a cell for every column. `complete` says that the header promises no later row."""
        row = self.row
        if len(row) == 1 and len(row := row[0].split()) != width:
            raise self._error(f"it has {len(row)} values for {width} columns, and no separators to show the gaps")
        if len(row) < min(width, self._widest) and not complete and not self._line.endswith("\n"):
            raise SynthError(f"{self.path} is truncated: it ends in the middle of a row. Copy it again.")
        if "".join(row[width:]).strip():
            raise self._error(f"it has more cells than the header's {width}, as when commas also mark decimals")
        self._widest = max(self._widest, len(row))
        return row + [""] * (width - len(row))

    def _value(self, row: list[str], column: int, decimal_point: bool) -> float:
        """In a file with decimal points, a comma groups thousands or is damage, so it is not guessed at."""
        try:
            return float(row[column] if decimal_point else row[column].replace(",", "."))
        except ValueError:
            if row[column].strip().lower() in GAPS:
                return math.nan
            raise self._error(f"'{printable(row[column][:30])}' in column {column + 1} is not a plain number") from None

    def advance(self) -> None:
        """Moves on to the next row."""
        try:
            self.row = next((row for row in self._reader if any(map(str.strip, row))), [])
        except csv.Error:
            raise self._error("a cell is too long, or a quotation mark is never closed") from None

    def _lines(self) -> Iterator[str]:
        while line := self._file.readline(MAX_LINE):
            self._line = line
            if len(line) == MAX_LINE:
                raise self._error(f"the next line is longer than the limit of {MAX_LINE:,} characters")
            yield line

    def _error(self, cause: str) -> SynthError:
        return SynthError(f"{self.path}, line {self._reader.line_num}: {cause}. Correct it, or export the file again.")


@contextmanager
def open_table(path: Path, keyword: str) -> Iterator[TextTable]:
    """A file's rows. Their separator is the one that follows a keyword of the format's header, or else a tab."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        found = re.search(f'(?:{keyword})[ "]*([\t,;])', file.read(HEAD_BYTES), re.IGNORECASE)
        file.seek(0)
        yield TextTable(path, file, found[1] if found else "\t")
