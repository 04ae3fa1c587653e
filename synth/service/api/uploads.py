"""What users send: recordings, asset packs and jobs. All but the jobs are parsed outside the API's process."""

import json
import os
import re
import tempfile
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, cast

import orjson

from synth.config.userfiles import Strict, parse_yaml, read_yaml, validate
from synth.fitting.fit import Fit
from synth.mocap.formats import check_recording
from synth.mocap.marker_map import MarkerMap
from synth.packs.importing import build_pack
from synth.packs.library import INDEX, read_index
from synth.pipeline import growth
from synth.pipeline.batch_fitting import fit_job
from synth.pipeline.inspection import Findings, inspect
from synth.pipeline.job import JOB_SUFFIXES, Job, RecordingEntry, load_job
from synth.pipeline.scan import scan
from synth.pipeline.stored_schedule import StoredSchedule
from synth.reporting.errors import SynthError
from synth.reporting.pages import data_url
from synth.reporting.problems import log
from synth.scene.presets import CalibratedCamera
from synth.service.queue.jobstore import PACK, RECORDING, JobStore, named_uploads, reaching_store, upload_name
from synth.storage.files import digest, file_digest
from synth.storage.store import Store

MAX_JSON_BYTES = 64 * 10**6
"""Of a job. JSON is quick to read and has no aliases, so YAML's limits need not hold for it."""
PLATES_CAMERAS = "calibration.json"


class _Cameras(Strict):
    calibration: list[CalibratedCamera]


def plain_name(name: str) -> str:
    """A file's name as a recording's id holds it."""
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-60:]
    is_job_file = plain.lower().endswith(JOB_SUFFIXES)  # it would be opened as one, and could name any path
    return plain.replace(".", "_") if is_job_file else plain


def store_recording(store: JobStore, folder: str, name: str, file: Path) -> str:
    """Check a recording's header, copy it to the store, and return its id."""
    try:
        check_recording(file)
    except SynthError as error:
        raise SynthError(str(error).replace(str(file), name)) from None
    recording = f"{folder}/{file_digest(file)[:12]}_{plain_name(name)}"
    with reaching_store():
        Store.at(file).copy_to(store.uploads / recording)
    return recording


def _copy_pack(store: JobStore, folder: Path) -> dict[str, Any]:
    index = read_index(folder)
    pack = f"pack-{digest(index)}"
    with reaching_store():
        for path in (*index["files"], INDEX):
            Store.at(folder / path).copy_to(store.pack(pack) / path)
    return {"id": pack} | {key: index[key] for key in ("name", "licence", "assets", "skipped")}


def store_pack(store: JobStore, name: str | None, licence: str | None, file: Path) -> dict[str, Any]:
    """Build an asset pack from a zip file, copy it to the store, and return its id and contents."""
    with tempfile.TemporaryDirectory() as scratch:
        build_pack(file, Path(scratch, "pack"), name, licence)
        return _copy_pack(store, Path(scratch, "pack"))


def store_plates(store: JobStore, folder: Path) -> dict[str, Any]:
    """Like `store_pack`, for a folder of plates, with the `calibration` that goes with them and any `warnings`."""
    from synth.packs.plate_folder import add_plates  # the detector's libraries take seconds to load

    given, heard = folder / PLATES_CAMERAS, BufferingHandler(1000)
    log.addHandler(heard)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["SYNTH_ASSETS"] = scratch  # so that the pack is not installed on this machine
            cameras = validate(_Cameras, read_yaml(given), given).calibration if given.exists() else []
            name, stated = add_plates(folder, [camera.model_dump() for camera in cameras])
            warnings = [record.getMessage() for record in heard.buffer]
            return _copy_pack(store, Path(scratch, name)) | {"calibration": stated, "warnings": warnings}
    except SynthError as error:
        raise without_folder(error, folder) from None
    finally:
        log.removeHandler(heard)


def without_folder(error: SynthError, folder: Path) -> SynthError:
    """The error with uploaded files' names in place of their paths in this temporary folder."""
    return SynthError(str(error).replace(f"{folder}/", "").replace(str(folder), "the upload"))


def pair_statics(store: JobStore, entries: list[RecordingEntry]) -> dict[str, str]:
    """The static trial that a job of these recordings would give each, where that is another recording."""
    with reaching_store():
        trials, _ = scan(entries, lambda path: (store.uploads / path).local_path())
    pairs = {trial.entry.path: trial.entry.static for trial in trials}
    return {path: static for path, static in pairs.items() if static and static != path}


def inspect_recording(
    store: JobStore, recording: str, static: str | None = None, marker_map: MarkerMap | None = None
) -> dict[str, Any]:
    """What `synth inspect` says, with the report and picture of each person's fit."""
    with reaching_store():
        paths = {each: (store.uploads / each).local_path().resolve() for each in (recording, static) if each}
    path, static_path = paths[recording], paths.get(static or "")

    def named(value: Any) -> Any:
        """With the files' own names in place of their paths on this machine."""
        text = json.dumps(value)
        for upload, local in paths.items():
            text = text.replace(json.dumps(str(local))[1:-1], upload_name(upload))
        return json.loads(text)

    try:
        found = cast(Findings, inspect(path, static_path, marker_map))
    except SynthError as error:
        raise SynthError(named(str(error))) from None
    job = load_job(path, static=static_path, marker_map=marker_map)
    for outcome in fit_job(job, pictures=True):  # from the cache that `inspect` has just filled
        if outcome.trial and isinstance(outcome.result, Fit):
            fit = outcome.result.report | {"picture": data_url(outcome.picture, "png")}
            found["people"][outcome.trial.person]["fit"] = fit
    return dict(named(found))


def parse_job(text: bytes, is_json: bool) -> Job:
    """A job from a request's body, with each entry's own static trial and marker map."""
    try:
        content = orjson.loads(text) if is_json else parse_yaml(text, "The job")
    except orjson.JSONDecodeError as error:
        raise SynthError(f"The job cannot be read as JSON: {error}.") from None
    job = validate(Job, content, "The job").with_entry_defaults()
    if any(isinstance(entry.marker_map, str) for entry in job.recordings):
        raise SynthError(
            "Write the marker map into the job, as marker_map: {markers: {...}}. The server reads no file."
        )
    return job


def require_uploads(store: JobStore, job: Job) -> None:
    """A job may name only what was uploaded: no path on the server, and no URL."""
    recordings = named_uploads(job.model_dump(include={"recordings": {"__all__": {"path", "static"}}}))
    folders = {name.partition("/")[0] for name in recordings if re.fullmatch(RECORDING, name)}
    with reaching_store():
        known = {f"{folder}/{name}" for folder in folders for name in (store.uploads / folder).names()}
        packs = {pack for pack in job.assets if re.fullmatch(PACK, pack) and (store.pack(pack) / INDEX).exists()}
    if unknown := sorted(recordings - known) + sorted(set(job.assets) - packs):
        raise SynthError(
            f"'{unknown[0]}' is not the id of an upload. Upload the file first; a job cannot name paths or URLs."
        )


def check_extension(store: JobStore, job: str, content: Job) -> None:
    """Refuse an extension that would fail, while the job is still finished and can be downloaded."""
    workspace = store.workspace(job)
    with reaching_store():
        growth.check_settings(workspace, content)
        if stored := StoredSchedule.read(workspace):
            growth.check_recordings(workspace, stored, growth.JobFiles.read(workspace, content))
