"""Files and folders that appear whole or not at all, the cache folders, and checksums."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from filelock import FileLock
from platformdirs import user_cache_path

from synth.reporting.errors import SynthError

PARTIAL = ".partial"
MEGABYTE = 2**20
PRIVATE_CACHE = "SYNTH_PRIVATE_CACHE"
"""The variable by which the service's processes keep their copies of uploads apart from the user's own cache."""
Paths = str | Path | Sequence[str | Path]


def path_list(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def _temporary_name() -> str:
    return f".{uuid.uuid4().hex}{PARTIAL}"


@contextmanager
def atomic(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that takes its name only when every byte is on disk. Only its owner can read a private one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(_temporary_name())
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, private: bool = False) -> None:
    """Write a file that appears whole or not at all. Only its owner can read a private one."""
    with atomic(path, private) as file:
        file.write(data)


def require_writable(folder: Path) -> None:
    """Refuse an output folder that can be neither made nor written to, before the work whose result it would lose."""
    nearest = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise SynthError(f"{nearest} is a file, so nothing can be written inside it. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise SynthError(f"{nearest} is read-only, or you may not write to it. Choose another --out.")


def require_empty(folder: Path) -> None:
    """Refuse an output folder that holds anything but our temporary files and a fresh disk's lost+found."""
    if folder.exists() and (
        not folder.is_dir()
        or any(not (path.match(f".*{PARTIAL}") or path.name == "lost+found") for path in folder.iterdir())
    ):
        raise SynthError(f"{folder} already holds something else, which is left as it is. Choose another --out.")
    require_writable(folder)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give a temporary folder, whose contents move to `path` if the block succeeds. `path` must be absent or empty.

    An existing folder is filled and never replaced, since it may be a mount point or a shell's working directory.
    """
    require_empty(path)
    path = path.resolve()
    staging = (path if path.exists() else path.parent) / _temporary_name()
    for parent in path, path.parent:
        _remove_abandoned(parent)
    staging.mkdir(parents=True)
    try:
        with FileLock(staging / "lock"):
            contents = staging / "contents"
            contents.mkdir(parents=True)
            yield contents
            require_empty(path)
            if not path.exists():
                contents.rename(path)
                return
            for entry in sorted(contents.iterdir(), key=Path.is_file):  # the files describe the folders, so go last
                entry.rename(path / entry.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    """Remove what killed runs of `new_folder` left behind. A run that is alive holds its lock."""
    for staging in parent.glob(f".{'[0-9a-f]' * 32}{PARTIAL}"):
        if staging.is_dir() and not staging.is_symlink():
            with suppress(OSError), FileLock(staging / "lock", timeout=0):
                shutil.rmtree(staging)


def to_json(value: Any) -> bytes:
    """Indented JSON with a final newline. NaN is an error."""
    return json.dumps(value, indent=2, allow_nan=False).encode() + b"\n"


def cache_folder(kind: str) -> Path:
    """The folder for one kind of file under SYNTH_CACHE or the user's cache folder, made if need be."""
    root = Path(os.environ.get("SYNTH_CACHE") or user_cache_path("mocap-synth"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / kind).mkdir(exist_ok=True)
    return root / kind


def private_folder(folder: Path) -> Path:
    """Make the folder if need be, and close it to all but its owner."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        with suppress(PermissionError):  # it is another user's, or the file system has no modes
            folder.chmod(0o700)
    return folder


def private_cache(kind: str) -> Path:
    """Like `cache_folder`, for patients' data: only its owner can open it."""
    root = os.environ.get(PRIVATE_CACHE)
    return private_folder(Path(root, kind) if root else cache_folder(kind))


def fit_cache(recording_sha256: str) -> Path:
    """The folder for everything that is cached about one recording's fits, so that it can be deleted with it."""
    return private_folder(private_cache("fits") / recording_sha256[:12])


def digest(*values: Any) -> str:
    """A short fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


class Readable(Protocol):
    """A Path or a Store."""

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
