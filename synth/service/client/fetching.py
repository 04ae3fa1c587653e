"""Downloads an archive, in as many attempts as it takes, and unpacks it if it is whole."""

import hashlib
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

import requests

from synth.dataset.listing import damaged_files
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.service.client.connection import patiently
from synth.storage.files import MEGABYTE, new_folder
from synth.storage.store import Store

Get = Callable[..., requests.Response]
"""Asks for the archive, with the arguments of `requests.get`."""


def fetch_archive(get: Get, out: Path) -> None:
    head = get(headers={"Range": "bytes=0-0"})
    size = int(head.headers["Content-Range"].rpartition("/")[2])
    part = out.with_name(f".{out.name}.{hashlib.sha256(head.headers['ETag'].encode()).hexdigest()[:12]}.tar")
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        part.open("ab") as file,
        progress.task("Downloading", -(-size // MEGABYTE), "MB", file.tell() // MEGABYTE) as advance,
    ):
        while file.tell() < size:
            _go_on(get, file, advance)
    try:
        _unpack(part, out)
    except (tarfile.TarError, SynthError) as error:
        part.unlink()
        raise SynthError(f"The download is damaged ({error}). Run the same command again.") from None
    part.unlink()


def _go_on(get: Get, file: IO[bytes], advance: Callable[[int], None]) -> None:
    start = file.tell()
    with patiently(lambda: get(headers={"Range": f"bytes={start}-"}, stream=True)) as response:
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
