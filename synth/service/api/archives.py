"""A dataset or an export as a tar stream that can start at any byte, without ever being stored."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import orjson

from synth.dataset.convert import dropped_causes, parse_skeleton
from synth.dataset.export import write_export
from synth.dataset.layout import DESCRIPTION, Dataset
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore
from synth.storage.files import digest, file_digest, source_digest
from synth.storage.store import Store

BLOCK, CHUNK = 512, 2**20
MOST_EXPORTS = 50


@dataclass(frozen=True)
class Archive:
    """The files under `root` that the manifest lists, in its order."""

    root: Store
    manifest: Store
    dataset: Store
    """Where an export's images are."""
    revision: str
    """Changes when the dataset is extended."""

    def _members(self) -> Iterator[tuple[str, int, Store]]:
        with self.manifest.open() as lines:
            for path, size, borrowed in map(orjson.loads, lines):
                yield path, size, (self.dataset if borrowed else self.root) / path

    @property
    def size(self) -> int:
        """Of the tar file, in bytes."""
        return _size(self)

    @property
    def tag(self) -> str:
        """The HTTP ETag."""
        return f'"{digest(self.manifest.url, self.revision, self.size)}"'

    def stream(self, start: int, stop: int) -> Iterator[bytes]:
        """The tar file's bytes from `start` up to `stop`."""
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


@cache
def _generation(revision: str) -> str:
    """Exports are kept until the dataset, or the code that exports it, changes."""
    return digest(revision, source_digest("synth.dataset", "synth.assets"))


def find_archive(store: JobStore, job: str, format: str | None, skeleton: str, occluded: str) -> Archive:
    """The dataset's archive or, with a format, an export's, which exists once its manifest does."""
    workspace = store.workspace(job)
    revision = file_digest(workspace.dataset / DESCRIPTION)
    if format is None:
        return Archive(workspace.dataset, workspace.manifest, workspace.dataset, revision)
    points = parse_skeleton(skeleton)
    options = digest(format, points.name, points.names, sorted(dropped_causes(occluded)))
    folder = store.exports(job) / _generation(revision) / options
    return Archive(folder / "files", folder / "manifest.jsonl", workspace.dataset, revision)


def make_export(store: JobStore, job: str, format: str, skeleton: str, occluded: str) -> None:
    """Write an export's labels and manifest, unless they are there. Outdated exports are removed."""
    archive = find_archive(store, job, format, skeleton, occluded)
    if not archive.manifest.exists():
        for outdated in set(store.exports(job).names()) - {_generation(archive.revision)}:
            (store.exports(job) / outdated).remove()
        if len((store.exports(job) / _generation(archive.revision)).names()) >= MOST_EXPORTS:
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
