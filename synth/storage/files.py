"""Files that appear whole or not at all, and the cache folder."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from platformdirs import user_cache_path

from synth.reporting.errors import SynthError

PARTIAL = ".partial"
MEGABYTE = 2**20


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Write under a temporary name, and take the real one only when every byte is on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SynthError(f"{folder} already holds something else, which is left as it is. Choose another --out.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which must not yet hold anything."""
    require_empty(path)
    path = path.resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    temporary.mkdir(parents=True)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)


def to_json(value: Any) -> bytes:
    return json.dumps(value, indent=2, allow_nan=False).encode() + b"\n"


def cache_folder(kind: str) -> Path:
    root = Path(os.environ.get("SYNTH_CACHE") or user_cache_path("mocap-synth"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # cached fits are patients' movements
    (root / kind).mkdir(exist_ok=True)
    return root / kind


def digest(*values: Any) -> str:
    """A short fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


class Readable(Protocol):
    def open(self, mode: Literal["rb"]) -> Any: ...


def file_digest(path: Readable) -> str:
    """The SHA-256 of a Path or a Store."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(*packages: str) -> str:
    """A fingerprint of packages' code and tables, so that a cache never outlives what filled it."""
    roots = [Path(str(files(package))) for package in packages]
    sources = [path for root in roots for path in sorted(root.rglob("*")) if path.suffix in (".py", ".yaml")]
    return digest([file_digest(path) for path in sources])
