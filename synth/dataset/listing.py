"""The list of a dataset's or an export's files, with their checksums."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

import orjson

from synth.dataset.layout import CHECKSUMS
from synth.store import Store


def fingerprint(file: Store) -> tuple[str, int]:
    """A file's SHA-256 and size."""
    with file.open() as stream:
        return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest(), stream.tell()


class Listing:
    """Notes each of a folder's files in its checksums, and in a manifest from which it can be sent as an archive."""

    def __init__(self, root: Store, write: Callable[[bytes], object], note: Callable[[bytes], object]) -> None:
        self.root, self._write, self._note = root, write, note

    def add(self, path: str, known: tuple[str, int] | None = None, source: Store | None = None) -> None:
        checksum, size = known or fingerprint(source or self.root / path)
        self._write(f"{checksum}  {path}\n".encode())
        self.note(path, size, source)

    def note(self, path: str, size: int, source: Store | None = None) -> None:
        self._note(orjson.dumps([path, size, source is not None]) + b"\n")

    def put(self, path: str, data: bytes) -> None:
        (self.root / path).write(data)
        self.add(path, (hashlib.sha256(data).hexdigest(), len(data)))


@contextmanager
def listing(root: Store, manifest: Store | None) -> Iterator[Listing]:
    with ExitStack() as stack:
        note = stack.enter_context(manifest.writer()).write if manifest else len
        with (root / CHECKSUMS).writer() as checksums:
            files = Listing(root, checksums.write, note)
            yield files
            files.note(CHECKSUMS, checksums.tell())
