"""Files that appear whole or not at all, and the cache folder."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from platformdirs import user_cache_path

PARTIAL = ".partial"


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


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")


def cache_folder(kind: str) -> Path:
    root = Path(os.environ.get("SYNTH_CACHE") or user_cache_path("mocap-synth"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # cached fits are patients' movements
    (root / kind).mkdir(exist_ok=True)
    return root / kind


def digest(*values: Any) -> str:
    """A short fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(*packages: str) -> str:
    """A fingerprint of packages' code and tables, so that a cache never outlives what filled it."""
    roots = [Path(str(files(package))) for package in packages]
    sources = [path for root in roots for path in sorted(root.rglob("*")) if path.suffix in (".py", ".yaml")]
    return digest([file_digest(path) for path in sources])
