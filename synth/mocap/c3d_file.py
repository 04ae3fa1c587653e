"""The three sections of a C3D file (c3d.org): header, parameters, and frames of points and analog samples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, product, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from synth.geometry.arrays import Array
from synth.mocap.recording import Parameters, printable
from synth.reporting.errors import SynthError

BLOCK = 512
WORD_RANGE = 2**16
DEC, MIPS = 85, 86
CHAR, BYTE, INTEGER, FLOAT = -1, 1, 2, 4
MAX_PARAMETER_BYTES = 4 * 10**6
CHUNK_BYTES = 2 * 10**6


@dataclass(frozen=True)
class Layout:
    """How many frames there are, and how many values each one has."""

    frames: int
    points: int
    analog_values: int

    @property
    def values(self) -> int:
        return 4 * self.points + self.analog_values


class C3DFile:
    """Opening one reads its header and parameters, and checks that it holds all the frames that they promise.

    Most counts are stored twice, in the header and in a parameter, and writers get either one wrong.
    Where they disagree, the size of the file decides.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._size = path, path.stat().st_size
        with path.open("rb") as file:
            self._header = file.read(BLOCK)
            file.seek((self._header[0] - 1) * BLOCK)
            section = file.read(MAX_PARAMETER_BYTES)
        if len(section) < 4:
            raise self._truncated(self._header[0] * BLOCK)
        self._processor = section[3]
        self._words: list[int] = (self._numbers(self._header, INTEGER).astype(int) % WORD_RANGE).tolist()
        blocks = self._words[8] - self._header[0]
        self.parameters, self.parameters_whole = self._parse(section[: blocks * BLOCK] if blocks > 0 else section)
        header_scale, _, header_rate = self._numbers(self._header[12:24], FLOAT).tolist()
        self.rate = self.number("POINT", "RATE") or header_rate
        self._scale = header_scale or self.number("POINT", "SCALE")
        self._type = FLOAT if self._scale < 0 else INTEGER
        self._start = ((self._words[8] if blocks > 0 else self._count("POINT", "DATA_START")) - 1) * BLOCK
        if self._start < BLOCK:
            raise SynthError(f"{path} is damaged: it does not say where its frames start. Export it again.")
        first = self._trial_field("START")
        self.first_frame = first if first >= WORD_RANGE else max(self._words[3], 1)
        self.layout = self._find_layout()

    def values(self, group: str, name: str) -> list[Any]:
        """A parameter with its continuations: past 255 entries, LABELS goes on in LABELS2, LABELS3 and so on."""
        found = self.parameters.get(group, {})
        more = takewhile(found.__contains__, (f"{name}{part}" for part in count(2)))
        return [value for key in (name, *more) for value in found.get(key, [])]

    def numbers(self, group: str, name: str) -> Array:
        """A numeric parameter as floats. It is empty if the file lacks it or stores text in it."""
        return np.array([value for value in self.values(group, name) if not isinstance(value, str)], float)

    def number(self, group: str, name: str) -> float:
        """A parameter's first number, or 0 if it has no finite one."""
        return float(np.nan_to_num(self.numbers(group, name)[:1], posinf=0, neginf=0).sum())

    def header_events(self) -> list[tuple[float, str]]:
        """The time in seconds and the label of each of the header's events, of which it has room for 18."""
        used = self._words[150] if self._words[150] <= 18 else 0
        times = self._numbers(self._header[304:376], FLOAT).tolist()
        return [(times[index], _text(self._header[396 + 4 * index :][:4])) for index in range(used)]

    def points(self) -> tuple[Array, Array]:
        """Positions (F, P, 3), NaN where marked invalid, and the share of each point's samples that cameras saw."""
        positions = np.empty((self.layout.frames, self.layout.points, 3), np.float32)
        seen = np.zeros(self.layout.points)
        for rows, chunk in self._chunks():
            samples = chunk[:, : 4 * self.layout.points].reshape(len(chunk), -1, 4)
            cameras_and_residual = samples[..., 3]
            positions[rows] = samples[..., :3] * (abs(self._scale) if self._type == INTEGER else 1)
            valid = (cameras_and_residual >= 0) & (cameras_and_residual != WORD_RANGE - 1)  # Qualisys's -1
            positions[rows][~valid] = np.nan
            seen += (valid & (cameras_and_residual > 0)).sum(0)
        return positions, seen / self.layout.frames

    @property
    def analog_channels(self) -> int:
        """The number of analog channels, which some files state only in the header."""
        used, values = self._count("ANALOG", "USED"), self.layout.analog_values
        return used if used and values and values % used == 0 else values // max(self._words[9], 1)

    def analog(self, channels: Sequence[int], samples: slice = slice(None)) -> Array:
        """Analog channels, counted from 0, as (F, samples in a frame, channels) in the units of ANALOG:UNITS."""
        total = self.analog_channels
        starts = 4 * self.layout.points + total * np.arange(self.layout.analog_values // total)[samples]
        raw = np.concatenate([chunk[:, starts[:, None] + channels] for _, chunk in self._chunks()])
        offset = np.r_[self.numbers("ANALOG", "OFFSET"), np.zeros(total)][list(channels)]
        scale = np.r_[self.numbers("ANALOG", "SCALE"), np.ones(total)][list(channels)]
        if self.values("ANALOG", "FORMAT") == ["UNSIGNED"]:
            raw, offset = raw.view(np.uint16) if self._type == INTEGER else raw, offset % WORD_RANGE
        scale *= self.number("ANALOG", "GEN_SCALE") or 1
        return (raw - offset.astype(np.float32)) * scale.astype(np.float32)

    def _chunks(self) -> Iterator[tuple[slice, Array]]:
        """The frames a few at a time, since a memory map would keep the whole file resident."""
        frame_bytes = self.layout.values * self._type
        step = max(CHUNK_BYTES // frame_bytes, 1)
        with self.path.open("rb") as file:
            file.seek(self._start)
            for first in range(0, self.layout.frames, step):
                rows = min(step, self.layout.frames - first)
                yield (
                    slice(first, first + rows),
                    self._numbers(file.read(rows * frame_bytes), self._type).reshape(rows, -1),
                )

    def _numbers(self, data: bytes, kind: int) -> Array:
        if kind == FLOAT and self._processor == DEC:  # IEEE's bits, with the words exchanged and a bias larger by 2
            return np.frombuffer(data, "<u2").reshape(-1, 2)[:, ::-1].ravel().view("<f4") / 4
        code = {BYTE: "u1", INTEGER: "i2", FLOAT: "f4"}[kind]
        return np.frombuffer(data, (">" if self._processor == MIPS else "<") + code).astype(code, copy=False)

    def _parse(self, section: bytes) -> tuple[Parameters, bool]:
        """The groups and parameters before the first record that makes no sense, and whether those are all."""
        groups: dict[int, str] = {}
        members: Parameters = {}
        records = []
        at, whole = 4, True
        while at + 2 < len(section) and section[at]:
            name_length, group = np.frombuffer(section, np.int8, 2, at).tolist()
            link = at + 2 + abs(name_length)
            name = _text(section[at + 2 : link]).upper()
            try:
                offset = int(self._numbers(section[link : link + 2], INTEGER)[0]) % WORD_RANGE
                if group < 0:
                    groups[-group], end = name, link + 2
                else:
                    values, end = self._parse_values(section, link + 2)
                    records.append((group, name, values))
            except (IndexError, KeyError, ValueError):
                whole = False
                break
            if link + offset < end:
                whole = offset == 0
                break
            at = link + offset
        for group, name, values in records:
            members.setdefault(groups.get(group, ""), {}).setdefault(name, values)
        return members, whole

    def _parse_values(self, section: bytes, at: int) -> tuple[list[Any], int]:
        kind, start = int.from_bytes(section[at : at + 1], signed=True), at + 2 + section[at + 1]
        shape = section[at + 2 : start]
        end = start + math.prod(shape) * abs(kind)
        if end > len(section):
            raise ValueError
        if kind == CHAR:
            width = max(shape[0], 1) if shape else 1
            return [_text(section[first : first + width]) for first in range(start, end, width)], end
        return self._numbers(section[start:end], kind).tolist(), end

    def _count(self, group: str, name: str) -> int:
        """Counts are unsigned, though stored as signed words. Larger ones are stored as floats."""
        value = round(self.number(group, name))
        return value % WORD_RANGE if value < 0 else value

    def _trial_field(self, end: str) -> int:
        """The number of the first or last frame in 32 bits, or 0 if it is not stated."""
        words = np.nan_to_num(self.numbers("TRIAL", f"ACTUAL_{end}_FIELD")) % WORD_RANGE
        return int(words[0]) + WORD_RANGE * int(words[1]) if len(words) == 2 else 0

    def _find_layout(self) -> Layout:
        """The first reading of the counts by which the file ends with its last frame, or else the longest."""
        _, points, analog_values, first, last = self._words[:5]
        samples = round(self.number("ANALOG", "RATE") / self.rate) if self.rate >= 1 else 0
        widths = product(
            (points, self._count("POINT", "USED")),
            (analog_values, self._count("ANALOG", "USED") * samples or analog_values),
        )
        stated = (last - first) % WORD_RANGE + 1
        counts = [
            self._trial_field("END") - self.first_frame + 1 if self._trial_field("END") >= WORD_RANGE else 0,
            self._count("POINT", "LONG_FRAMES"),
            self._count("POINT", "FRAMES"),
            last if first == 0 and self._spare_bytes(Layout(stated, points, analog_values)) < 0 else stated,
        ]
        for width, frames in product(widths, counts):
            layout = Layout(frames, *width)
            if min(frames, layout.points, layout.analog_values + 1) > 0 and 0 <= self._spare_bytes(layout) <= BLOCK:
                return layout
        layout = Layout(max(*counts, 1), points, analog_values)
        if not points:
            raise SynthError(f"{self.path} holds no marker positions. Export it again with its trajectories.")
        if self._spare_bytes(layout) < 0:
            raise self._truncated(self._size - self._spare_bytes(layout))
        return self._past_word_range(layout) if layout.frames < WORD_RANGE else layout

    def _past_word_range(self, layout: Layout) -> Layout:
        """Some writers let the frame count wrap around, or stop it at 65,535, and state the true one nowhere."""
        frame_bytes = layout.values * self._type
        more, rest = divmod(self._spare_bytes(layout), frame_bytes)
        if self._words[4] != WORD_RANGE - 1:
            wrapped = replace(layout, frames=layout.frames + more - more % WORD_RANGE)
            return wrapped if self._spare_bytes(wrapped) <= BLOCK else layout
        if rest and self._size % BLOCK:
            raise self._truncated(self._size + frame_bytes - rest)
        tail = np.fromfile(self.path, np.uint8, offset=self._size - BLOCK - 1)
        padding = len(tail) - len(np.trim_zeros(tail, "b"))
        return replace(layout, frames=layout.frames + max(more - max(padding - rest, 0) // frame_bytes, 0))

    @property
    def uncounted_frames(self) -> int:
        """How many more frames would fit in what follows the last one, apart from padding and segments' rotations."""
        spare = 0 if self.number("ROTATION", "USED") else self._spare_bytes(self.layout) - 2 * BLOCK
        return max(spare, 0) // (self.layout.values * self._type)

    def _spare_bytes(self, layout: Layout) -> int:
        return self._size - self._start - layout.frames * layout.values * self._type

    def _truncated(self, needed: int) -> SynthError:
        return SynthError(
            f"{self.path} is truncated: it has {self._size} bytes of the {needed} that it promises. Copy it again."
        )


def _text(data: bytes) -> str:
    return printable(data.partition(b"\0")[0].strip().decode(errors="surrogateescape"))
