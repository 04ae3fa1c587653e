"""Fetches files over HTTP, with progress."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import requests

from synth.packs.unpacking import MAX_PACK_BYTES
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import MEGABYTE, atomic


@contextmanager
def get(url: str) -> Iterator[requests.Response]:
    """A streamed response. The request names this program, as Poly Haven's terms ask."""
    try:
        headers = {"User-Agent": f"mocap-synth/{version('mocap-synth')}"}
        with requests.get(url, headers=headers, stream=True, timeout=60) as response:
            response.raise_for_status()
            yield response
    except requests.RequestException as error:
        raise SynthError(f"{url} could not be fetched: {error}. Check the address and the network.") from None


def download(url: str, target: Path, md5: str | None = None) -> Path:
    """Saves a file, which appears only if it is whole, within the limit and, given an MD5 sum, matches it."""
    checksum = hashlib.md5(usedforsecurity=False)
    with get(url) as response, atomic(target) as file:
        size = int(response.headers.get("Content-Length", 1))
        with progress.task(target.name, -(-size // MEGABYTE), "MB") as advance:
            for block in response.iter_content(MEGABYTE):
                file.write(block)
                checksum.update(block)
                advance(1)
                if file.tell() > MAX_PACK_BYTES:
                    raise SynthError(f"{url} is larger than the limit of {MAX_PACK_BYTES // 10**9} GB.")
        if md5 and checksum.hexdigest() != md5:
            raise SynthError(f"{url} does not match its checksum. Try again.")
    return target
