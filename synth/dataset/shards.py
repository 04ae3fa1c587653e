"""A shard: a few images, and a record of their labels. The record is written last, and says that they are there."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import NotRequired, TypedDict

import cv2
import orjson

from synth.dataset.layout import FORMAT_VERSION, image_path, map_path
from synth.dataset.listing import Fingerprint, fingerprint
from synth.dataset.records import Annotation, ImageRecord, Labels
from synth.geometry.arrays import Array
from synth.storage.files import file_digest
from synth.storage.store import Store


class ShardEntry(TypedDict):
    """One image of a shard."""

    split: str
    image: ImageRecord
    annotations: list[Annotation]
    files: dict[str, Fingerprint]
    release: NotRequired[str]  # that drew it; absent for 0.1.0


@cache
def release() -> str:
    """This program's version."""
    return version("mocap-synth")


@dataclass(frozen=True)
class Shards:
    """The shards of a dataset, whose records are under the folder `work`."""

    dataset: Store
    work: Store

    def _record(self, number: int, folder: str = "shards") -> Store:
        return self.work / folder / f"{number:07d}.json"

    def _numbers(self, folder: str) -> set[int]:
        return {int(name[:7]) for name in (self.work / folder).names() if name[:7].isdecimal()}

    def finished(self) -> set[int]:
        """The numbers of the shards that are done."""
        return self._numbers("shards")

    def begun(self) -> set[int]:
        """The numbers of the shards that are done, or have been set aside for repair."""
        return self.finished() | self._numbers("repairs")

    def has(self, number: int) -> bool:
        """Whether a shard is done."""
        return self._record(number).exists()

    def write(self, number: int, images: Iterable[tuple[str, bytes, Labels]], kept: Iterable[ShardEntry] = ()) -> None:
        """Store a shard from each new image's split, JPEG and labels, and the entries of the images that it keeps."""
        entries = list(kept)
        for split, jpeg, labels in images:
            files = {image_path(split, labels.image): jpeg}
            for kind, values in labels.maps.items():
                files[map_path(kind, split, labels.image)] = _png(values)
            for path, data in files.items():
                (self.dataset / path).write(data)
            sums = {path: fingerprint(data) for path, data in files.items()}
            entries.append(
                {
                    "split": split,
                    "image": labels.image,
                    "annotations": labels.annotations,
                    "files": sums,
                    "release": release(),
                }
            )
        if not all(map(self._intact, entries)):
            raise FileNotFoundError(errno.ENOENT, "images vanished while their shard was written", str(self.dataset))
        self._record(number).write(_encode(entries))
        self._record(number, "repairs").remove()

    def entries(self, numbers: Iterable[int]) -> Iterator[ShardEntry]:
        """The images of these finished shards."""
        for number in numbers:
            yield from orjson.loads(self._record(number).read())["entries"]

    def sound_entries(self, number: int, checksums: bool = False) -> list[ShardEntry]:
        """A shard's images, finished or set aside, whose files have the right size or, if asked, checksum."""
        for folder in "shards", "repairs":
            with suppress(FileNotFoundError, orjson.JSONDecodeError):
                entries = orjson.loads(self._record(number, folder).read())["entries"]
                return [entry for entry in entries if self._intact(entry, checksums)]
        return []

    def set_aside(self, number: int, kept: list[ShardEntry]) -> None:
        """Make a shard unfinished, so that all its images but the kept ones are made again."""
        self._record(number, "repairs").write(_encode(kept))
        self._record(number).remove()

    def _intact(self, entry: ShardEntry, checksums: bool = False) -> bool:
        """Files in S3 are trusted: each would cost a request, and S3 checks its own."""
        files = ((self.dataset / path, *known) for path, known in entry["files"].items())
        return not self.dataset.is_local or all(
            file.exists() and file.size() == size and (not checksums or file_digest(file) == checksum)
            for file, checksum, size in files
        )


def _encode(entries: list[ShardEntry]) -> bytes:
    content = {"format_version": FORMAT_VERSION, "entries": sorted(entries, key=lambda entry: entry["image"]["id"])}
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def _png(values: Array) -> bytes:
    return bytes(cv2.imencode(".png", values[..., ::-1] if values.ndim == 3 else values)[1])
