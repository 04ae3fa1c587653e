"""A folder, on disk or in S3, whose files appear whole or not at all."""

import contextlib
import errno
import io
import json
import posixpath
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import fsspec

from synth.storage.files import PARTIAL, atomic, digest, private_cache, to_json


@dataclass(frozen=True)
class Store:
    """A file or folder at an absolute path or an s3:// URL. As with a Path, `store / name` is inside it."""

    url: str

    @classmethod
    def at(cls, location: str | Path) -> "Store":
        if str(location).startswith("s3://"):
            return cls(str(location).rstrip("/"))
        return cls(str(Path(location).expanduser().absolute()))

    def __truediv__(self, name: str) -> "Store":
        return Store(posixpath.join(self.url, name))

    def __str__(self) -> str:
        return self.url

    @property
    def is_local(self) -> bool:
        return not self.url.startswith("s3://")

    @property
    def _files(self) -> Any:
        return fsspec.filesystem("s3", use_listings_cache=False)

    def exists(self) -> bool:
        return Path(self.url).exists() if self.is_local else bool(self._files.exists(self.url))

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return Path(self.url).open(mode) if self.is_local else self._files.open(self.url, mode, block_size=2**22)

    def size(self) -> int:
        return Path(self.url).stat().st_size if self.is_local else int(self._files.size(self.url))

    def read(self) -> bytes:
        return Path(self.url).read_bytes() if self.is_local else self._files.cat_file(self.url)

    def read_json(self) -> Any:
        return json.loads(self.read())  # orjson would refuse the name of a file that is not UTF-8

    @contextlib.contextmanager
    def writer(self, private: bool = False) -> Iterator[IO[bytes]]:
        """Open the file, which appears when the block ends. On disk, only its owner can read a private one."""
        if self.is_local:
            with atomic(Path(self.url), private) as file:
                yield file
            return
        with tempfile.NamedTemporaryFile() as file:  # uploaded only when complete
            yield file
            file.flush()
            self._files.put_file(file.name, self.url)

    def write(self, data: bytes, private: bool = False) -> None:
        with self.writer(private) as file:
            file.write(data)

    def write_early(self, data: bytes) -> None:
        """Write quickly but not atomically: for many small files, if a later file marks them as complete."""
        if not self.is_local:
            return self._files.pipe_file(self.url, data)
        Path(self.url).parent.mkdir(parents=True, exist_ok=True)
        Path(self.url).write_bytes(data)

    def write_json(self, value: Any, private: bool = False) -> None:
        self.write(to_json(value), private)

    def copy_to(self, target: "Store") -> None:
        with self.open() as source, target.writer() as file:
            shutil.copyfileobj(source, file, io.DEFAULT_BUFFER_SIZE * 128)

    def names(self) -> list[str]:
        """The sorted names of what is directly in the folder; empty if it does not exist."""
        try:
            paths = map(str, Path(self.url).iterdir()) if self.is_local else self._files.ls(self.url, detail=False)
            return sorted(posixpath.basename(path) for path in paths if not path.endswith(PARTIAL))
        except FileNotFoundError:
            return []

    def remove(self) -> None:
        """Delete the file or folder, if it exists. Raises OSError if anything is left."""
        with contextlib.suppress(FileNotFoundError):
            if not self.is_local:
                self._files.rm(self.url, recursive=True)
                self._refuse_leftovers(self._files.find(self.url))
            elif Path(self.url).is_dir():
                shutil.rmtree(self.url)
            else:
                Path(self.url).unlink()

    def remove_files(self, names: set[str]) -> None:
        """Delete these files in the folder, a thousand to an S3 request, and the folder if that empties it."""
        if self.is_local:
            for name in names:
                Path(self.url, name).unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                Path(self.url).rmdir()
        else:
            self._files.rm([(self / name).url for name in names])
            self._refuse_leftovers(names.intersection(self.names()))

    def _refuse_leftovers(self, left: Collection[str]) -> None:
        """s3fs says nothing of the objects that S3 would not delete."""
        if left:
            raise PermissionError(errno.EACCES, f"S3 refused to delete {len(left)} file(s)", self.url)

    def copy_path(self) -> Path:
        """Where this machine keeps its copy of a file in S3."""
        return private_cache("downloads") / digest(posixpath.dirname(self.url)) / posixpath.basename(self.url)

    def local_path(self) -> Path:
        """The file on this machine. Files in S3 never change, and are fetched once."""
        if self.is_local:
            return Path(self.url)
        if not (path := self.copy_path()).exists():
            self.copy_to(Store(str(path)))
        return path

    @contextlib.contextmanager
    def on_disk(self) -> Iterator[Path]:
        """The folder on this machine, for the block. From S3 it is a temporary copy, without hidden folders."""
        if self.is_local:
            yield Path(self.url)
            return
        with tempfile.TemporaryDirectory() as scratch:
            paths = [path.removeprefix(f"{self.url.removeprefix('s3://')}/") for path in self._files.find(self.url)]
            if wanted := [path for path in paths if not path.startswith(".")]:
                self._files.get([(self / path).url for path in wanted], [f"{scratch}/{path}" for path in wanted])
            yield Path(scratch)
