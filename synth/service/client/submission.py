"""Uploads a job's files, and sends the job with their ids in place of their paths."""

import secrets
import tempfile
import zipfile
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from synth.mocap.recording import printable
from synth.packs.library import pack_folder, read_index
from synth.pipeline.job import Job
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import report_problems
from synth.service.client.connection import BadContent, Connection, Unreachable


def submit_job(connection: Connection, job: Job, route: str) -> str:
    """Return the job's id. Recordings that it cannot use, or all if it is refused, are taken off the service again."""
    content = job.model_dump(mode="json")
    packs = [pack_folder(name) for name in job.assets]  # an unknown name fails before anything is sent
    ids: dict[str, str] = {}
    needed: set[str] = set()
    try:
        problems = _upload_recordings(connection, content["recordings"], ids)
        entries = [
            entry | {"path": ids[entry["path"]], "static": ids.get(entry["static"])}
            for entry in content["recordings"]
            if {entry["path"], entry["static"] or entry["path"]} <= ids.keys()
        ]
        report_problems(problems, len(entries))
        content |= _sharing_marker_map(entries) | {"assets": [_upload_pack(connection, folder) for folder in packs]}
        needed = {entry[key] for entry in entries for key in ("path", "static")}
        try:
            return str(connection.request("POST", route, json=content).json()["id"])
        except SynthError as error:
            if not isinstance(error, Unreachable):  # or the job may have been taken, and only the answer lost
                needed = set()
            raise
    finally:
        with suppress(SynthError):
            for upload in set(ids.values()) - needed:
                connection.request("DELETE", f"/recordings/{upload}")


def _upload_recordings(connection: Connection, entries: list[dict[str, Any]], ids: dict[str, str]) -> list[str]:
    """Note each file's id in `ids`, and return why any has none. Files of one folder stay together."""
    paths = sorted({Path(path) for entry in entries for path in (entry["path"], entry["static"]) if path})
    folders: dict[Path, str] = defaultdict(lambda: secrets.token_hex(8))
    problems = []
    with progress.task("Uploading", len(paths), "files") as advance:
        for path in paths:
            query = {"name": printable(path.name), "folder": folders[path.parent]}
            try:
                with path.open("rb") as file:
                    ids[str(path)] = connection.request("POST", "/recordings", data=file, params=query).json()["id"]
            except BadContent as error:
                problems.append(str(error) if query["name"] in str(error) else f"{query['name']}: {error}")
            except (FileNotFoundError, PermissionError) as error:
                problems.append(f"{path} cannot be read: {error.strerror}.")
            advance(1)
    return problems


def _sharing_marker_map(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """The job's keys for these entries, with their commonest marker map stated once, unless some entry has none."""
    maps = [orjson.dumps(entry["marker_map"]) for entry in entries]
    if not all(entry["marker_map"] for entry in entries):
        return {"recordings": entries}
    shared = Counter(maps).most_common(1)[0][0]
    entries = [
        entry | {"marker_map": None} if own == shared else entry for entry, own in zip(entries, maps, strict=True)
    ]
    return {"recordings": entries, "marker_map": orjson.loads(shared)}


def _upload_pack(connection: Connection, folder: Path) -> str:
    index = read_index(folder)
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for path in index["files"]:
                archive.write(folder / path, path)
        file.seek(0)
        query = {"name": index["name"], "licence": index["licence"]}
        return str(connection.request("POST", "/packs", data=file, params=query).json()["id"])
