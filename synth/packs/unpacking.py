"""Copies a folder, a zip file or a single file into a new folder, within limits."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from synth.reporting.errors import SynthError

MAX_PACK_BYTES, MAX_PACK_FILES = 10 * 10**9, 50_000


def unpack(source: Path, folder: Path) -> None:
    """Fills `folder` with all but the hidden files. A source folder becomes its one subfolder."""
    if not source.exists():
        raise SynthError(f"{source} does not exist.")
    if source.is_dir() or source.suffix.lower() != ".zip":
        paths = [path for path in source.rglob("*") if path.is_file()] if source.is_dir() else [source]
        for name, target in _targets({str(p.relative_to(source.parent)): p.stat().st_size for p in paths}).items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source.parent / name, folder / target)
        return
    try:
        with zipfile.ZipFile(source) as archive:
            for name, target in _targets({each.filename: each.file_size for each in archive.infolist()}).items():
                member = archive.getinfo(name)
                member.filename = target
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, FileExistsError, NotADirectoryError) as error:
        raise SynthError(f"{source.name} cannot be unzipped ({error}). Fetch or pack it again.") from None


def _targets(sizes: dict[str, int]) -> dict[str, str]:
    """Where in the pack each file goes, given the files' names and sizes. Archives made on Windows use backslashes."""
    targets = {}
    for name in sizes:
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise SynthError(f"The archive's entry '{name}' points outside its folder, so nothing was added.")
        if not name.endswith(("/", "\\")) and not any(part.startswith((".", "__MACOSX")) for part in path.parts):
            targets[name] = os.fsencode(path.as_posix()).decode(errors="backslashreplace").replace("\\", "_")
    if len(targets) > MAX_PACK_FILES or sum(sizes[name] for name in targets) > MAX_PACK_BYTES:
        raise SynthError(f"A pack holds at most {MAX_PACK_FILES} files and {MAX_PACK_BYTES // 10**9} GB. Divide it.")
    return targets
