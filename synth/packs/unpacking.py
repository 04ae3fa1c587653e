"""Copies a folder, a zip file or a single file into a new folder, within limits."""

import shutil
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from synth.reporting.errors import SynthError

MAX_PACK_BYTES, MAX_PACK_FILES = 10 * 10**9, 50_000


def unpack(source: Path, folder: Path) -> None:
    if not source.exists():
        raise SynthError(f"{source} does not exist.")
    members: list[tuple[str, int, Callable[[], Any]]]
    if source.is_dir() or source.suffix.lower() != ".zip":
        paths = [path for path in source.rglob("*") if path.is_file()] if source.is_dir() else [source]
        return _copy(
            [(str(p.relative_to(source.parent)), p.stat().st_size, partial(p.open, "rb")) for p in paths], folder
        )
    try:
        with zipfile.ZipFile(source) as archive:
            members = [
                (m.filename, m.file_size, partial(archive.open, m)) for m in archive.infolist() if not m.is_dir()
            ]
            _copy(members, folder)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise SynthError(f"{source.name} cannot be unzipped ({error}). Fetch or pack it again.") from None


def _copy(members: list[tuple[str, int, Callable[[], Any]]], folder: Path) -> None:
    if len(members) > MAX_PACK_FILES or sum(size for _, size, _ in members) > MAX_PACK_BYTES:
        raise SynthError(f"A pack holds at most {MAX_PACK_FILES} files and {MAX_PACK_BYTES // 10**9} GB. Divide it.")
    folder.mkdir(parents=True)
    for name, _, opener in members:
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise SynthError(f"The archive's entry '{name}' points outside its folder, so nothing was added.")
        if not any(part.startswith((".", "__MACOSX")) for part in path.parts):
            target = folder.joinpath(*path.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with opener() as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
