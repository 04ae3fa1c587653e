"""The list of a dataset's or an export's files, with their checksums."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import orjson

from synth.dataset.layout import CHECKSUMS
from synth.storage.files import file_digest
from synth.storage.store import Store

Fingerprint = tuple[str, int]
"""A file's SHA-256 and size."""


def fingerprint(data: bytes) -> Fingerprint:
    """The SHA-256 and size of a file with this content."""
    return hashlib.sha256(data).hexdigest(), len(data)


class Listing:
    """Notes each of a folder's files in its checksums, and in a manifest from which it can be sent as an archive."""

    def __init__(self, root: Store, write: Callable[[bytes], object], note: Callable[[bytes], object]) -> None:
        self.root, self._write, self._note = root, write, note

    def add(self, path: str, known: Fingerprint | None = None, borrowed: bool = False) -> None:
        """Lists a file. A `borrowed` one is not in the folder, and is sent from the dataset that it is an export of."""
        checksum, size = known or (file_digest(self.root / path), (self.root / path).size())
        self._write(f"{checksum}  {path}\n".encode())
        self.note(path, size, borrowed)

    def note(self, path: str, size: int, borrowed: bool = False) -> None:
        """Lists a file in the manifest alone."""
        self._note(orjson.dumps([path, size, borrowed]) + b"\n")

    @contextmanager
    def writer(self, path: str) -> Iterator[IO[bytes]]:
        """Opens a file to write, and lists it once it is whole."""
        with (self.root / path).writer() as file:
            yield file
        self.add(path)

    def put(self, path: str, data: bytes, early: bool = False) -> None:
        """Writes and lists a file. `early` is quicker for files by the thousand; see `Store.write_early`."""
        file = self.root / path
        (file.write_early if early else file.write)(data)
        self.add(path, fingerprint(data))


@contextmanager
def listing(root: Store, manifest: Store | None) -> Iterator[Listing]:
    """Opens a folder's list of files, which appears only when the block ends without an error."""
    with ExitStack() as stack:
        note = stack.enter_context(manifest.writer()).write if manifest else len
        with (root / CHECKSUMS).writer() as checksums:
            files = Listing(root, checksums.write, note)
            yield files
            files.note(CHECKSUMS, checksums.tell())


def read_checksums(root: Store) -> Iterator[tuple[str, str]]:
    """Each path that a folder's checksums list, with its SHA-256."""
    with (root / CHECKSUMS).open() as lines:
        for line in lines:
            checksum, _, path = line.decode(errors="replace").rstrip().partition("  ")
            yield path, checksum


def damaged_files(root: Store) -> Iterator[str]:
    """What is wrong with each file that does not match its checksum."""
    if not (root / CHECKSUMS).exists():
        yield f"{CHECKSUMS} is missing"
        return
    for path, checksum in read_checksums(root):
        try:
            if not path or ".." in path or path.startswith("/"):
                yield f"{CHECKSUMS} has a damaged line"
            elif file_digest(root / path) != checksum:
                yield f"{path} has changed: its checksum differs"
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            yield f"{path} is missing"
