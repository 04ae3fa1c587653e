"""A shard: some images, and last of all the record that says that they are there."""

import errno
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import orjson

from synth.dataset.layout import FORMAT_VERSION, Record, image_path, map_path
from synth.dataset.listing import fingerprint
from synth.dataset.records import Labels
from synth.geometry.arrays import Array
from synth.storage.store import Store


@dataclass(frozen=True)
class Shards:
    dataset: Store
    folder: Store

    def _record(self, number: int) -> Store:
        return self.folder / f"{number:07d}.json"

    def finished(self) -> set[int]:
        return {int(name.removesuffix(".json")) for name in self.folder.names()}

    def has(self, number: int) -> bool:
        return self._record(number).exists()

    def write(self, number: int, images: Iterable[tuple[str, bytes, Labels]]) -> None:
        """From each image's split, JPEG and labels."""
        entries = []
        for split, jpeg, labels in images:
            files = {image_path(split, labels.image): jpeg}
            for kind, values in labels.maps.items():
                files[map_path(kind, split, labels.image)] = _png(values)
            for path, data in files.items():
                (self.dataset / path).write(data)
            sums = {path: fingerprint(data) for path, data in files.items()}
            entries.append({"split": split, "image": labels.image, "annotations": labels.annotations, "files": sums})
        if self.dataset.is_local and not self._intact(entries):
            raise FileNotFoundError(errno.ENOENT, "images vanished while their shard was written", str(self.dataset))
        self._record(number).write(
            orjson.dumps({"format_version": FORMAT_VERSION, "entries": entries}, option=orjson.OPT_SERIALIZE_NUMPY)
        )

    def entries(self, numbers: Iterable[int]) -> Iterator[Record]:
        for number in numbers:
            yield from self._record(number).read_json()["entries"]

    def forget_incomplete(self) -> None:
        """So that shards whose images have been deleted are made again."""
        for number in self.finished():
            if not self._intact(self.entries([number])):
                self._record(number).remove()

    def _intact(self, entries: Iterable[Record]) -> bool:
        return all((self.dataset / path).exists() for entry in entries for path in entry["files"])


def _png(values: Array) -> bytes:
    return bytes(cv2.imencode(".png", values[..., ::-1] if values.ndim == 3 else values)[1])
