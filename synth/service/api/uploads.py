"""What users send: recordings, asset packs and jobs. All but the jobs are parsed outside the API's process."""

import re
import tempfile
from pathlib import Path
from typing import Any

from synth.config.userfiles import parse_yaml, validate
from synth.fitting.fit import fit_trial
from synth.mocap.c3d import check_layout
from synth.mocap.reading import read_trials
from synth.packs.importing import build_pack
from synth.packs.library import INDEX
from synth.pipeline.inspection import inspect
from synth.pipeline.job import Job
from synth.reporting.errors import SynthError
from synth.reporting.pages import data_url
from synth.service.queue.jobstore import JobStore
from synth.storage.files import digest, file_digest
from synth.storage.store import Store

FOLDER = r"[0-9a-f]{16}"
RECORDING = rf"{FOLDER}/[0-9a-f]{{12}}_[\w.-]{{1,60}}"
PACK = r"pack-[0-9a-f]{24}"


def keep_recording(store: JobStore, folder: str, name: str, file: Path) -> str:
    """Its id. Recordings in one folder can be paired with each other's static trials."""
    try:
        check_layout(file)
    except SynthError as error:
        raise SynthError(str(error).replace(str(file), name)) from None
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-60:]
    recording = f"{folder}/{file_digest(file)[:12]}_{plain}"
    Store.at(file).copy_to(store.uploads / recording)
    return recording


def keep_pack(store: JobStore, name: str, licence: str | None, file: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "pack"
        index = build_pack(file, folder, name, licence)
        pack = f"pack-{digest(index)}"
        for path in (*index["files"], INDEX):
            Store.at(folder / path).copy_to(store.uploads / pack / "pack" / path)
    return {"id": pack} | {key: index[key] for key in ("name", "licence", "assets", "skipped")}


def examine(store: JobStore, recording: str) -> dict[str, Any]:
    """What `synth inspect` says, and the picture of each person's fit without a static trial."""
    from synth.fitting.picture import draw_fit

    path = (store.uploads / recording).local_path()

    def named(message: object) -> str:
        return str(message).replace(str(path), path.name.partition("_")[2])

    try:
        found: dict[str, Any] = inspect(path) | {"file": named(path)}
    except SynthError as error:
        raise SynthError(named(error)) from None
    for person, trial in zip(found["people"], read_trials(path), strict=True):
        try:
            if not person["problem"] and not person["needs_static_trial"]:
                fitted = fit_trial(trial)
                person["fit"] = fitted.report | {"picture": data_url(draw_fit(fitted), "png")}
        except SynthError as error:
            person["problem"] = str(error)
        person["problem"] = person["problem"] and named(person["problem"])
    return found


def accept_job(store: JobStore, text: bytes) -> Job:
    """A job may name only what was uploaded: no path on the server, and no URL."""
    job = validate(Job, parse_yaml(text, "The job"), "The job")
    entries = [
        each.model_copy(update={"static": each.static or job.static, "marker_map": each.marker_map or job.marker_map})
        for each in job.recordings
    ]
    if any(isinstance(entry.marker_map, str) for entry in entries):
        raise SynthError(
            "Write the marker map into the job, as marker_map: {markers: {...}}. The server reads no file."
        )
    named = {name for entry in entries for name in (entry.path, entry.static) if name is not None}
    folders = {name[:16] for name in named if re.fullmatch(RECORDING, name)}
    known = {f"{folder}/{name}" for folder in folders for name in (store.uploads / folder).names()}
    known |= {
        pack for pack in job.assets if re.fullmatch(PACK, pack) and (store.uploads / pack / "pack" / INDEX).exists()
    }
    if unknown := sorted((named | set(job.assets)) - known):
        raise SynthError(
            f"'{unknown[0]}' is not the id of an upload. Upload the file first; a job cannot name paths or URLs."
        )
    return job.model_copy(
        update={
            "recordings": list({entry.path: entry for entry in entries}.values()),
            "static": None,
            "marker_map": None,
        }
    )
