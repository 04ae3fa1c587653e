"""Fetches MediaPipe's networks into the cache, from Google's npm package or from Google's download address."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import requests

from synth.config.tables import table
from synth.reporting.errors import SynthError
from synth.storage.files import cache_folder, file_digest, write_bytes

TIMEOUT = 600
"""Seconds."""


def network_file(network: dict[str, Any]) -> Path:
    """The cached file of one of the `networks` in `assets/mediapipe.yaml`, with its checksum verified."""
    path = cache_folder("models") / network["file"]
    if path.exists() and file_digest(path) == network["sha256"]:
        return path
    address = f"{table('mediapipe')['address']}{network['file']}?generation={network['generation']}"
    try:
        content = _from_npm(network["file"]) or requests.get(address, timeout=TIMEOUT).content
    except requests.RequestException:
        content = b""
    if hashlib.sha256(content).hexdigest() != network["sha256"]:
        raise SynthError(f"MediaPipe's network could not be downloaded. Save {address} as {path}, and try again.")
    write_bytes(path, content)
    return path


def _from_npm(name: str) -> bytes | None:
    """npm goes first where it is installed, since it also works behind an institution's package mirror."""
    if not (npm := shutil.which("npm")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = [npm, "pack", "--ignore-scripts", "--fetch-retries=0", table("mediapipe")["package"]]
            subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=TIMEOUT)
        except subprocess.SubprocessError:
            return None
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            file = archive.extractfile(f"package/{name}")
            return file.read() if file else None
