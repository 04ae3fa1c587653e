"""A folder, on disk or in S3, whose files appear whole or not at all."""

import contextlib
import io
import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import fsspec
import orjson

from synth.storage.files import PARTIAL, atomic, digest, private_cache, to_json


@dataclass(frozen=True)
class Store:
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
        return orjson.loads(self.read())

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
        """Far quicker, for one of many files that nobody reads until a later one says that they are whole."""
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
        """Of what is directly in it, sorted. None if it does not exist."""
        try:
            paths = map(str, Path(self.url).iterdir()) if self.is_local else self._files.ls(self.url, detail=False)
            return sorted(posixpath.basename(path) for path in paths if not path.endswith(PARTIAL))
        except FileNotFoundError:
            return []

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            (fsspec.filesystem("file") if self.is_local else self._files).rm(self.url, recursive=True)

    def local_path(self) -> Path:
        """The file on this machine. Files in S3 never change, and are fetched once."""
        if self.is_local:
            return Path(self.url)
        path = private_cache("downloads") / digest(posixpath.dirname(self.url)) / posixpath.basename(self.url)
        if not path.exists():
            self.copy_to(Store(str(path)))
        return path
