"""What users send: recordings, asset packs and jobs. All but the jobs are parsed outside the API's process."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any, cast

import orjson

from synth.config.userfiles import parse_yaml, validate
from synth.fitting.fit import Fit
from synth.mocap.formats import check_recording
from synth.packs.importing import build_pack
from synth.packs.library import INDEX
from synth.pipeline import growth
from synth.pipeline.batch_fitting import fit_job
from synth.pipeline.inspection import Findings, inspect
from synth.pipeline.job import JOB_SUFFIXES, Job, load_job
from synth.pipeline.stored_schedule import StoredSchedule
from synth.reporting.errors import SynthError
from synth.reporting.pages import data_url
from synth.service.queue.jobstore import PACK, RECORDING, JobStore, named_uploads, reaching_store, upload_name
from synth.storage.files import digest, file_digest
from synth.storage.store import Store

MAX_JSON_BYTES = 64 * 10**6
"""Of a job. JSON is quick to read and has no aliases, so YAML's limits need not hold for it."""


def store_recording(store: JobStore, folder: str, name: str, file: Path) -> str:
    """Check a recording's header, copy it to the store, and return its id."""
    try:
        check_recording(file)
    except SynthError as error:
        raise SynthError(str(error).replace(str(file), name)) from None
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-60:]
    if plain.lower().endswith(JOB_SUFFIXES):  # it would be opened as a job file, which can name any path
        plain = plain.replace(".", "_")
    recording = f"{folder}/{file_digest(file)[:12]}_{plain}"
    with reaching_store():
        Store.at(file).copy_to(store.uploads / recording)
    return recording


def store_pack(store: JobStore, name: str | None, licence: str | None, file: Path) -> dict[str, Any]:
    """Build an asset pack from a zip file, copy it to the store, and return its id and contents."""
    with tempfile.TemporaryDirectory() as scratch, reaching_store():
        folder = Path(scratch) / "pack"
        index = build_pack(file, folder, name, licence)
        pack = f"pack-{digest(index)}"
        for path in (*index["files"], INDEX):
            Store.at(folder / path).copy_to(store.pack(pack) / path)
    return {"id": pack} | {key: index[key] for key in ("name", "licence", "assets", "skipped")}


def inspect_recording(store: JobStore, recording: str) -> dict[str, Any]:
    """What `synth inspect` says, with the report and picture of each person's fit without a static trial."""
    with reaching_store():
        path = (store.uploads / recording).local_path().resolve()

    def named(value: Any) -> Any:
        """With the file's own name in place of its path on this machine."""
        return json.loads(json.dumps(value).replace(json.dumps(str(path))[1:-1], upload_name(recording)))

    try:
        found = cast(Findings, inspect(path))
    except SynthError as error:
        raise SynthError(named(str(error))) from None
    for outcome in fit_job(load_job(path), pictures=True):  # from the cache that `inspect` has just filled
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
