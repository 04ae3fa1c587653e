"""A dataset or an export as a tar stream that can start at any byte, without ever being stored."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import orjson

from synth.dataset.convert import dropped_causes, parse_skeleton
from synth.dataset.export import write_export
from synth.dataset.layout import Dataset
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore
from synth.storage.files import digest
from synth.storage.store import Store

BLOCK, CHUNK = 512, 2**20
MOST_EXPORTS = 50


@dataclass(frozen=True)
class Archive:
    root: Store
    manifest: Store
    dataset: Store
    """Where an export's images are."""

    def _members(self) -> Iterator[tuple[str, int, Store]]:
        with self.manifest.open() as lines:
            for path, size, borrowed in map(orjson.loads, lines):
                yield path, size, (self.dataset if borrowed else self.root) / path

    @property
    def size(self) -> int:
        return _size(self)

    @property
    def tag(self) -> str:
        return f'"{digest(self.manifest.url, self.size)}"'

    def stream(self, start: int, stop: int) -> Iterator[bytes]:
        buffer = bytearray()
        for piece in self._pieces(start):
            buffer += piece[: stop - start]
            start += len(piece)
            if len(buffer) >= CHUNK or start >= stop:
                yield bytes(buffer)
                buffer.clear()
            if start >= stop:
                return

    def _pieces(self, skip: int) -> Iterator[bytes]:
        for path, size, source in self._members():
            if skip < _span(size):
                header = tarfile.TarInfo(path)
                header.size = size
                yield header.tobuf(tarfile.GNU_FORMAT)[skip:]
                with source.open() as file:
                    file.seek(min(max(skip - BLOCK, 0), size))
                    yield from iter(lambda: file.read(CHUNK), b"")
                yield bytes(min(-size % BLOCK, _span(size) - skip))
            skip = max(skip - _span(size), 0)
        yield bytes(2 * BLOCK - skip)


def _span(size: int) -> int:
    return BLOCK + size + -size % BLOCK


@lru_cache(maxsize=256)
def _size(archive: Archive) -> int:
    return sum(_span(size) for _, size, _ in archive._members()) + 2 * BLOCK


def find_archive(store: JobStore, job: str, format: str | None, skeleton: str, occluded: str) -> Archive:
    """An export's archive exists once its manifest does."""
    workspace = store.workspace(job)
    if format is None:
        return Archive(workspace.dataset, workspace.manifest, workspace.dataset)
    points = parse_skeleton(skeleton)
    folder = store.folder(job) / "exports" / digest(format, points.name, points.names, sorted(dropped_causes(occluded)))
    return Archive(folder / "files", folder / "manifest.jsonl", workspace.dataset)


def make_export(store: JobStore, job: str, format: str, skeleton: str, occluded: str) -> None:
    archive = find_archive(store, job, format, skeleton, occluded)
    if not archive.manifest.exists():
        if len((store.folder(job) / "exports").names()) >= MOST_EXPORTS:
            raise SynthError(
                f"A job keeps at most {MOST_EXPORTS} exports. Download the dataset and run `synth export`."
            )
        write_export(
            Dataset(archive.dataset),
            archive.root,
            archive.manifest,
            format,
            parse_skeleton(skeleton),
            dropped_causes(occluded),
        )
