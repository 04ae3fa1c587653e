"""Reads one or more datasets and real COCO files as a single dataset, under ids that cannot collide."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.convert import read_as
from synth.dataset.layout import CHECKSUMS, SPLITS, Dataset
from synth.dataset.listing import Fingerprint, read_checksums
from synth.dataset.real import RealFile
from synth.dataset.records import CocoImage, CocoRow, Licence
from synth.reporting.errors import SynthError
from synth.storage.files import file_digest
from synth.storage.store import Store

Source = Dataset | RealFile


class Picture(NamedTuple):
    """An image's labels under its new ids, and its file where it is now."""

    row: CocoRow
    file: Store
    fingerprint: Fingerprint


def _licences(source: Source) -> dict[str, str]:
    """By the id that the source's images give. A dataset's images give none, and share its licences."""
    if isinstance(source, RealFile):
        return source.licences
    return {"": "; ".join(f"{part}: {terms}" for part, terms in source.description["licences"].items())}


class Merged:
    """Sources in one skeleton. A lone dataset keeps its ids and file names. Several sources are numbered from 1."""

    def __init__(self, sources: Sequence[Source], points: KeypointSet, dropped: tuple[str, ...]) -> None:
        self.sources, self.points, self.dropped = dict(enumerate(sources, 1)), points, dropped
        self.sizes = {
            (split, number): source.sizes[split]
            for split in SPLITS
            for number, source in self.sources.items()
            if split in source.sizes
        }
        self.splits = list(dict.fromkeys(split for split, _ in self.sizes))
        self._licence_ids: dict[tuple[int, str], int] = {}
        self.licences: list[Licence] = []
        for number, source in self.sources.items():
            for key, text in _licences(source).items():
                self._licence_ids[number, key] = len(self.licences) + 1
                self.licences.append({"id": len(self.licences) + 1, "name": text, "source": number})

    def licence_of(self, image: CocoImage) -> str | None:
        """The licence of one of the merged images, if its source states one."""
        return self.licences[image["license"] - 1]["name"] if "license" in image else None

    def read(self, split: str) -> Iterator[Picture]:
        """A split's images, from each source in turn. A copy of an image that came before is left out."""
        first_id = 1
        for (name, number), size in self.sizes.items():
            if name == split:
                yield from self._pictures(split, number, first_id)
            first_id += size

    def _pictures(self, split: str, number: int, first_id: int) -> Iterator[Picture]:
        source = self.sources[number]
        if isinstance(source, RealFile):
            rows: Iterator[CocoRow] = source.read(self.points, drop_occluded=bool(self.dropped))
        else:
            rows = read_as(source, split, self.points, self.dropped)
        for image_id, row in enumerate(rows, first_id):
            file = source.image_file(split, row[0])
            fingerprint = self._fingerprint(file)
            if len(self.sources) == 1:
                yield Picture(row, file, fingerprint)
            elif self._is_first(file, fingerprint[0], split, number, image_id):
                yield Picture(self._renumbered(row, number, image_id), file, fingerprint)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """On disk, and deleted when it is closed."""
        database = sqlite3.connect("")
        database.execute("CREATE TABLE listed (file PRIMARY KEY, checksum) WITHOUT ROWID")
        database.execute("CREATE TABLE seen (checksum PRIMARY KEY, file, split, source, id) WITHOUT ROWID")
        for source in self.sources.values():
            if isinstance(source, Dataset) and (source.root / CHECKSUMS).exists():
                listed = ((f"{source.root / path}", checksum) for path, checksum in read_checksums(source.root))
                database.executemany("INSERT OR IGNORE INTO listed VALUES (?, ?)", listed)
        return database

    def _fingerprint(self, file: Store) -> Fingerprint:
        """A dataset's own checksum saves reading the image, and a damaged image does not get one that fits it."""
        listed = self._database.execute("SELECT checksum FROM listed WHERE file = ?", (file.url,)).fetchone()
        try:
            return listed[0] if listed else file_digest(file), file.size()
        except FileNotFoundError:
            raise SynthError(f"{file} is missing. Copy the dataset again, or run its job again.") from None

    def _is_first(self, file: Store, checksum: str, split: str, number: int, image_id: int) -> bool:
        """Within one dataset, equal images are frames of someone who keeps still, and they stay."""
        run = self._database.execute
        run("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?)", (checksum, file.url, split, number, image_id))
        _, first, its_split, its_source, its_id = run("SELECT * FROM seen WHERE checksum = ?", (checksum,)).fetchone()
        if its_split != split:
            raise SynthError(
                f"{first} ({its_split}) and {file} ({split}) are the same picture, so one split would leak into "
                "the other. Take it out of one of them."
            )
        return its_id == image_id or (its_source == number and isinstance(self.sources[number], Dataset))

    def _renumbered(self, row: CocoRow, number: int, image_id: int) -> CocoRow:
        def interleaved(old: int) -> int:
            return (old - 1) * len(self.sources) + number

        image: Any = dict(row[0], id=image_id, origin={"source": number, "id": row[0]["id"]})
        image["file_name"] = f"{image_id:08d}{Path(image['file_name']).suffix.lower()}"
        if licence := self._licence_ids.get((number, str(image.pop("license", "")))):
            image["license"] = licence
        if "sequence_id" in image:
            image["sequence_id"] = interleaved(image["sequence_id"])
        people: list[Any] = [dict(person, image_id=image_id) for person in row[1]]
        for person in people:
            if source := person.get("source"):
                person["source"] = source | {key: f"{number}-{source[key]}" for key in ("subject", "trial")}
                person["track_id"] = interleaved(person["track_id"])
        return image, people
