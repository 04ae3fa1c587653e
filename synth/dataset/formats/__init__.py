"""Export formats. Each module in this package is one, under the module's name.

A module has `write(export)`, which writes the label files and returns the lines of the README that say how to train
on them. It sets `NEEDS_VAL = True` if its trainer cannot run without a val split, and `HIDES_CROWDS = True` if
it cannot be told to ignore a region, which is then painted grey.

The commands import this file to list the formats, so it imports nothing heavy.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from synth.reporting.errors import SynthError

FORMATS = tuple(module.name for module in pkgutil.iter_modules(__path__))

if TYPE_CHECKING:
    from synth.anatomy.keypoints import KeypointSet
    from synth.dataset.listing import Listing
    from synth.dataset.records import CocoRow, Licence

    ExportFormat = str
else:
    ExportFormat = Literal[FORMATS]


@dataclass(frozen=True)
class Export:
    """What a format's writer is given. Reading a split's rows, once, puts its images in `images/SPLIT/`."""

    files: Listing
    splits: dict[str, Iterator[CocoRow]]
    points: KeypointSet
    dropped: tuple[str, ...]
    licences: list[Licence]


def find_format(name: str) -> ModuleType:
    """The module that writes a format."""
    if name not in FORMATS:
        raise SynthError(f"Unknown format '{name}'; choose from {', '.join(FORMATS)}.")
    return import_module(f"{__name__}.{name}")
