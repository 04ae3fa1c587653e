"""BVH, the animated skeletons that capture suits, game engines and animation programs exchange."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import numpy as np
from scipy.spatial.transform import Rotation

from synth.geometry.arrays import Array, Points, Rotations
from synth.mocap.formats import HEAD_BYTES, Format
from synth.mocap.recording import Recording, printable
from synth.mocap.rig import MAX_JOINTS, animate, check_size
from synth.mocap.text_table import MAX_LINE, number, starts_a_row
from synth.reporting.errors import SynthError

_CHANNEL = re.compile("[xyz](position|rotation)")
_STATEMENT = re.compile(r"[{}]|\b(root|joint|end\s*site|offset|channels)\b([^{}\n]*)", re.IGNORECASE)
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=list)
    channels: dict[str, int] = field(default_factory=dict)
    """The column of each channel, in the file's order."""

    def move(self, values: Array) -> tuple[Points, Rotations]:
        """Its position and rotation in its parent's axes, in each frame."""
        position, rotation = np.tile(self.offset, (len(values), 1)), Rotation.identity(len(values))
        shifts = {"xyz".index(name[0]): column for name, column in self.channels.items() if "position" in name}
        if values[:, list(shifts.values())].any():  # positions replace the offset, unless they were left at zero
            position[:, list(shifts)] = values[:, list(shifts.values())]
        if turns := {name[0].upper(): column for name, column in self.channels.items() if "rotation" in name}:
            rotation = Rotation.from_euler("".join(turns), values[:, list(turns.values())], degrees=True)
        return position, rotation.as_matrix()


def _recognises(path: Path, head: bytes) -> bool:
    return bool(starts_a_row("HIERARCHY", head) and starts_a_row(r"ROOT\b", head))


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="surrogateescape")


def _header(path: Path) -> tuple[list[_Joint], int, float, int]:
    """The joints, the number of frames, the seconds between them, and the number of the header's last line."""
    with _open(path) as file:
        head = file.read(4 * HEAD_BYTES)
    if not (motion := _MOTION.search(head)):
        raise SynthError(f"{path} has no MOTION section with Frames and Frame Time in its first MB. Export it again.")
    joints = _hierarchy(path, head[: motion.start()])
    check_size(path, int(motion[1]), len(joints))
    return joints, int(motion[1]), number(motion[2]), head.count("\n", 0, motion.end()) + 1


def _hierarchy(path: Path, text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    opened: list[int] = []
    columns, start = 0, text.upper().find("HIERARCHY")
    for statement in _STATEMENT.finditer(text, start):
        keyword, words = (statement[1] or statement[0]).lower(), (statement[2] or "").split()
        if keyword == "root" and joints:
            raise SynthError(f"{path} holds several skeletons. Export each to a file of its own.")
        if keyword == "root" or (opened and keyword.startswith(("joint", "end"))):
            name = f"{joints[opened[-1]].name} (end)" if keyword.startswith("end") else printable(" ".join(words))
            joints.append(_Joint(name[:200], opened[-1] if opened else -1))
        elif keyword == "{" and joints and len(joints) - 1 not in opened and not joints[-1].offset:
            opened.append(len(joints) - 1)
        elif keyword == "}" and opened and joints[opened[-1]].offset:
            opened.pop()
        elif keyword == "offset" and opened and len(words) == 3 and np.isfinite(list(map(number, words))).all():
            joints[opened[-1]].offset = list(map(number, words))
        elif keyword == "channels" and opened and (names := _channels(words)) is not None:
            joints[opened[-1]].channels = {name: columns + index for index, name in enumerate(names)}
            columns += len(names)
        else:
            line = text.count("\n", 0, statement.start()) + 1
            found = printable(statement[0].strip()[:60])
            raise SynthError(f"{path}, line {line}: '{found}' is damaged or out of place. Export the file again.")
        if len(joints) > MAX_JOINTS:
            raise SynthError(f"{path} has over {MAX_JOINTS:,} joints. Export the body's skeleton only.")
    if opened or not joints or not all(joint.offset for joint in joints):
        raise SynthError(f"{path} has a hierarchy whose braces do not match. Export it again.")
    if not columns or columns != sum(len(joint.channels) for joint in joints):
        raise SynthError(f"{path} has no channels, or two lists of them for one joint. Export it again.")
    return joints


def _channels(words: list[str]) -> list[str] | None:
    names = [word.lower() for word in words[1:]]
    return names if words[:1] == [str(len(set(names)))] and all(map(_CHANNEL.fullmatch, names)) else None


def _frames(path: Path, lines: Iterable[tuple[int, str]], width: int, joints: int) -> Array:
    values = array("f")
    for line_number, line in lines:
        cells = line.replace(",", ".").split()
        try:
            values.fromlist(list(map(float, cells)))
        except ValueError:
            raise SynthError(
                f"{path}, line {line_number}: it holds more than plain numbers. Export it again."
            ) from None
        if len(cells) not in (0, width):
            raise SynthError(
                f"{path}, line {line_number}: it has {len(cells)} values for {width} channels, "
                "so the file is truncated or damaged. Copy or export it again."
            )
        check_size(path, len(values) // width, joints)
    if not values:
        raise SynthError(f"{path} has a skeleton but no frames. Export it again with its motion.")
    frames = np.frombuffer(values, np.float32).reshape(-1, width)
    if not (finite := np.isfinite(frames).all(1)).all():
        raise SynthError(f"{path}: frame {finite.argmin() + 1} has a value that is not a number. Export it again.")
    return frames


def _read(path: Path) -> Recording:
    joints, stated, seconds, last_line = _header(path)
    with _open(path) as file:
        lines = (row for row in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1) if row[0] > last_line)
        values = _frames(path, lines, sum(len(joint.channels) for joint in joints), len(joints))
    rate = 1 / seconds if seconds > 1e-6 else 0.0
    points, skeleton = animate(
        [joint.parent for joint in joints], (joint.move(values) for joint in joints), len(values)
    )
    return Recording(
        path,
        [joint.name for joint in joints],
        points,
        np.zeros(len(joints)),
        float(round(rate)) if abs(rate - round(rate)) < 5e-4 * rate else rate,  # the frame time is rounded
        warnings=(f"The header promises {stated} frames, and the file has {len(values)}.",) * (stated != len(values)),
        skeleton=skeleton,
    )


FORMAT = Format("BVH", (".bvh",), _recognises, _read, _header)
