"""Holds part of a train split out, for a trainer that cannot run without a val split."""

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from synth.dataset.records import Annotation, CocoRow

PARTS = 10
STRETCH_FRAMES = 25
_UNITS = {
    "subject": "{subject}",
    "trial": "{trial}",
    "stretch of a recording": "{trial} {stretch}",
}


@dataclass(frozen=True)
class Holdout:
    """The images that show anyone from one of ten parts, into which a hash divides subjects, trials or stretches."""

    unit: str
    part: int
    images: int

    def holds(self, row: CocoRow) -> bool:
        """Whether an image goes to val."""
        return self.part in _parts(row, self.unit)


def _parts(row: CocoRow, unit: str) -> set[int]:
    """A photograph, or an image of nobody, is a unit of its own."""
    sources = [cast(Annotation, person)["source"] for person in row[1] if "source" in person]
    keys = [_UNITS[unit].format(**source, stretch=source["frame"] // STRETCH_FRAMES) for source in sources]
    return {zlib.crc32(key.encode()) % PARTS for key in keys or [row[0]["file_name"]]}


def choose_holdout(rows: Iterable[CocoRow]) -> Holdout | None:
    """The part nearest to a tenth of the images, by the largest unit at which one is at most a third of them."""
    counts: dict[str, Counter[int]] = {unit: Counter() for unit in _UNITS}
    total = 0
    for row in rows:
        total += 1
        for unit, count in counts.items():
            count.update(_parts(row, unit))
    for unit, count in counts.items():
        small = [Holdout(unit, part, size) for part, size in sorted(count.items()) if 3 * size <= total + 1]
        if small:
            return min(small, key=lambda holdout: abs(holdout.images - total / PARTS))
    return None
