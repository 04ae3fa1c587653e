"""A dataset, an export or a model as a tar stream that can start at any byte, without ever being stored."""

import re
import tarfile
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import orjson

from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset.convert import OCCLUDING, dropped_causes, parse_skeleton
from synth.dataset.export import write_export
from synth.dataset.layout import CHECKSUMS, DESCRIPTION, Dataset
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore, Status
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
    folder: str = ""
    """The top folder, with its slash, if the files are to be in one."""

    def _members(self) -> Iterator[tuple[str, int, Store]]:
        with self.manifest.open() as lines:
            for path, size, borrowed in map(orjson.loads, lines):
                yield self.folder + path, size, (self.dataset if borrowed else self.root) / path

    @property
    def size(self) -> int:
        """Of the tar file, in bytes."""
        return _size(self)

    @property
    def tag(self) -> str:
        """The HTTP ETag."""
        return f'"{digest(self.manifest.url, self.revision, self.size, *filter(None, [self.folder]))}"'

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
            span = _span(path, size)
            if skip < span:
                member = tarfile.TarInfo(path)
                member.size = size
                header = member.tobuf(tarfile.GNU_FORMAT)
                yield header[skip:]
                with source.open() as file:
                    file.seek(min(max(skip - len(header), 0), size))
                    yield from iter(lambda: file.read(CHUNK), b"")
                yield bytes(min(-size % BLOCK, span - skip))
            skip = max(skip - span, 0)
        yield bytes(2 * BLOCK - skip)


def _span(path: str, size: int) -> int:
    """A member's bytes in the tar file. A long name goes before it, as a member of its own."""
    name = len(path.encode())
    return BLOCK + size + -size % BLOCK + (_span("", name + 1) if name > tarfile.LENGTH_NAME else 0)


@lru_cache(maxsize=256)
def _size(archive: Archive) -> int:
    return sum(_span(path, size) for path, size, _ in archive._members()) + 2 * BLOCK


@cache
def generation(revision: str) -> str:
    """What is derived from a dataset is kept until the dataset, or the code that reads it, changes."""
    return digest(revision, source_digest("synth.dataset", "synth.assets"))


def archive_name(job: Status, format: str | None, skeleton: str, occluded: str) -> str:
    """A name that no other job's archive has, nor another export's, such as `gym-b983d14050b9-yolo-halpe26-keep`."""
    words = [job.name[:40], job.id, format or ("model" if job.kind == "training" else "dataset")]
    if format:
        points, causes = parse_skeleton(skeleton), dropped_causes(occluded)
        words += [points.name, digest(points.names)[:6] * (points.name not in KEYPOINT_SETS)]
        words += ["keep"] if not causes else ["drop", *(() if causes == OCCLUDING else causes)]
    plain = unicodedata.normalize("NFKD", " ".join(words)).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))


def find_archive(
    store: JobStore, job: Status, format: str | None = None, skeleton: str = "coco", occluded: str = "keep"
) -> Archive:
    """The dataset's or model's archive or, with a format, an export's, which exists once its manifest does."""
    if job.kind == "training":
        if format:
            raise SynthError("That job trains a model, which has no export formats or skeletons to choose from.")
        files = store.training(job.id)
        return Archive(files.model, files.manifest, files.model, file_digest(files.model / CHECKSUMS))
    workspace = store.workspace(job.id)
    revision = file_digest(workspace.dataset / DESCRIPTION)
    if format is None:
        return Archive(workspace.dataset, workspace.manifest, workspace.dataset, revision)
    points = parse_skeleton(skeleton)
    options = digest(format, points.name, points.names, sorted(dropped_causes(occluded)))
    folder = store.exports(job.id) / generation(revision) / options
    return Archive(folder / "files", folder / "manifest.jsonl", workspace.dataset, revision)


def make_export(store: JobStore, job: Status, format: str, skeleton: str, occluded: str) -> None:
    """Write an export's labels and manifest, unless they are there. Outdated exports are removed."""
    archive = find_archive(store, job, format, skeleton, occluded)
    if not archive.manifest.exists():
        for outdated in set(store.exports(job.id).names()) - {generation(archive.revision)}:
            (store.exports(job.id) / outdated).remove()
        if len((store.exports(job.id) / generation(archive.revision)).names()) >= MOST_EXPORTS:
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
