"""Downloads an archive, in as many attempts as it takes, and unpacks it if it is whole."""

import glob
import hashlib
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

import requests

from synth.dataset.listing import damaged_files
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.service.client.connection import with_retries
from synth.storage.files import MEGABYTE, PARTIAL, new_folder
from synth.storage.store import Store

Get = Callable[..., requests.Response]
"""Asks for the archive, with the arguments of `requests.get`."""


def fetch_archive(get: Get, out: Path) -> None:
    """Download into `out`, which must be absent or empty. What has arrived is kept in a hidden file until then."""
    head = get(headers={"Range": "bytes=0-0"})
    size, tag = int(head.headers["Content-Range"].rpartition("/")[2]), head.headers["ETag"]
    # An existing folder may be a disk of its own, with more room than its parent.
    folder, suffix = (out, f".tar{PARTIAL}") if out.exists() else (out.parent, ".tar")
    part = folder / f".{out.name}.{hashlib.sha256(tag.encode()).hexdigest()[:12]}{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    for outdated in set(folder.glob(f".{glob.escape(out.name)}.{'[0-9a-f]' * 12}{suffix}")) - {part}:
        outdated.unlink()
    with (
        part.open("ab") as file,
        progress.task("Downloading", -(-size // MEGABYTE), "MB", file.tell() // MEGABYTE) as advance,
    ):
        while file.tell() < size:
            _download_rest(get, tag, file, advance)
    try:
        _unpack(part, out)
    except (tarfile.TarError, SynthError) as error:
        part.unlink()
        raise SynthError(f"The download is damaged ({error}). Run the same command again.") from None
    part.unlink()


def _download_rest(get: Get, tag: str, file: IO[bytes], advance: Callable[[int], None]) -> None:
    start = file.tell()
    with with_retries(lambda: get(headers={"Range": f"bytes={start}-"}, stream=True)) as response:
        if response.headers["ETag"] != tag:
            raise SynthError("The dataset changed during the download. Run the same command again.")
        try:
            for block in response.iter_content(MEGABYTE):
                file.write(block)
                advance(1)
        except requests.RequestException:
            if file.tell() == start:
                raise SynthError("The download keeps breaking off. Run the same command again to go on.") from None


def _unpack(archive: Path, out: Path) -> None:
    with new_folder(out) as folder, tarfile.open(archive) as members:
        while member := members.next():
            members.extract(member, folder, set_attrs=False, filter="data")
            members.members.clear()  # type: ignore[attr-defined]  # or it would keep a record of every file
        if problem := next(damaged_files(Store.at(folder)), None):
            raise SynthError(problem)
