"""What a marker file holds, whatever its format, before any point is taken for a part of a person."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from synth.geometry.arrays import Array, Rotations

Parameters = dict[str, dict[str, list[Any]]]
"""C3D parameters by group and name, both in capitals. An array is flattened in the file's order."""


@dataclass(frozen=True)
class ForcePlate:
    """One force plate, in the file's axes."""

    corners: Array
    """(4, 3) in the file's units."""
    force: Array
    """(F, 3) in newtons, at the instant of each frame."""
    moment: Array
    """(F, 3) about the sensors' origin, in newtons times a unit of length that files state unreliably."""
    origin: Array
    """(3,) from there to the middle of the surface, in the file's units. NaN if the file does not say."""
    number: int
    """Among the file's plates, from 1."""


@dataclass(frozen=True)
class StatedEvent:
    """An event in the file's own words, which may or may not be a gait event."""

    frame: float
    """Counted from the recording's first row. It can lie outside the recording."""
    label: str
    context: str = ""
    """Usually Left, Right or General."""
    subject: str = ""


@dataclass(frozen=True)
class Skeleton:
    """What an animated skeleton has besides the positions of its joints."""

    parents: list[int]
    """Each joint's parent, which comes before it. The root's is -1."""
    axes: Rotations
    """(F, P, 3, 3) each joint's, in the file's axes."""


@dataclass(frozen=True)
class Recording:
    """Every point in one file. Names are printable: a byte that is not UTF-8 is spelled as an escape, like `\\xfc`."""

    path: Path
    labels: list[str]
    """One for each point. They can repeat, and a point without a label is called `*` and its column."""
    points: Array
    """(F, P, 3) float32 in the file's units and axes, with NaN for gaps."""
    reconstructed: Array
    """(P,) the share of each point's samples that the file says cameras saw. All 0 where it does not say."""
    rate: float
    """Frames per second."""
    parameters: Parameters = field(default_factory=dict)
    """Other formats use C3D's names for what they state, such as POINT:UNITS and SUBJECTS:NAMES."""
    events: tuple[StatedEvent, ...] = ()
    plates: tuple[ForcePlate, ...] = ()
    warnings: tuple[str, ...] = ()
    """A sentence for each part of the file that could not be read."""
    skeleton: Skeleton | None = None
    """Given when the points are joints and not markers."""

    def parameter(self, group: str, name: str) -> list[Any]:
        """The values of a parameter, or an empty list if the file lacks it."""
        return self.parameters.get(group, {}).get(name, [])


def printable(name: str) -> str:
    """A name from a file or a file system, with escapes for control characters and for bytes that are not UTF-8.

    Unlike a replacement character, an escape keeps different names different.
    """
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", text)
