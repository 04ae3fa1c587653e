"""Jobs as the page's form holds them, and as files. No path that a file names is ever opened."""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from synth.config.userfiles import read_yaml, validate
from synth.mocap.marker_map import MarkerMap
from synth.pipeline.defaults import preset_of
from synth.pipeline.job import Job, load_cameras
from synth.reporting.errors import SynthError
from synth.scene.presets import Scene
from synth.service.api.uploads import plain_name, without_folder
from synth.service.queue.jobstore import upload_name

_FILE_KEYS = ("calibration", "plates", "marker_map")


def form_settings(job: Job) -> dict[str, Any]:
    """The job's nameless settings, with its scene's cameras under `calibration`, and a preset's name for the preset."""
    settings, preset = job.settings(), preset_of(job.scene)
    if preset and job.scene.calibration:
        settings["calibration"] = settings["scene"]["calibration"]
    return settings | {"scene": preset or settings["scene"]}


def read_job_file(path: Path, library: dict[str, str]) -> dict[str, Any]:
    """The `job` in a file, with the library's ids for the recordings that it names, and what was `left_out`."""
    content, left_out = read_yaml(path), []
    for key, value in list(content.items()):
        is_scene_file = key == "scene" and re.search(r"\.ya?ml$", str(value), re.IGNORECASE)
        if isinstance(value, str) and (key in _FILE_KEYS or is_scene_file):
            left_out.append(f"{key}: {content.pop(key)} is another file. Add it here.")
            content.pop("floor" if key == "calibration" else key, None)
    job = validate(Job, {"recordings": "any"} | content, path).with_entry_defaults()
    ids = defaultdict(list)
    for recording, name in library.items():
        for key in {name, upload_name(recording)}:
            ids[key].append(recording)

    def found(name: str) -> str | None:
        matches = ids[PureWindowsPath(name).as_posix()] or ids[plain_name(PureWindowsPath(name).name)]
        if len(matches) != 1:
            cause = "is the name of several recordings" if matches else "is not a recording"
            left_out.append(f"{name} {cause} in the library. Choose the recordings here.")
        return matches[0] if len(matches) == 1 else None

    entries = []
    for entry in job.recordings if "recordings" in content else ():
        own = entry.model_dump(mode="json") | {
            "path": found(entry.path),
            "static": entry.static and found(entry.static),
        }
        if isinstance(entry.marker_map, str):
            left_out.append(f"{own.pop('marker_map')} is another file. Give it to {entry.path} in the library.")
        entries += [{key: value for key, value in own.items() if value}] if own["path"] else []
    settings = form_settings(job) | job.model_dump(include={"name", "description"})
    given = {key: value for key, value in settings.items() if key in content or key == "calibration"}
    return {"job": given | {"recordings": entries}, "left_out": list(dict.fromkeys(left_out))}


def job_file_text(content: dict[str, Any], names: dict[str, str]) -> str:
    """A job as YAML for `synth generate`, with the `names` of its uploads in place of their ids."""
    entries = validate(Job, content, "The job").model_dump(mode="json", exclude_defaults=True)["recordings"]
    named = {
        "recordings": [
            entry | {key: names.get(entry[key], entry[key]) for key in ("path", "static") if key in entry}
            for entry in entries
        ]
    }
    if content.get("assets"):
        named["assets"] = [names.get(each, each) for each in content["assets"]]
    text = yaml.safe_dump(content | named, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    return f"# Put this file beside the recordings, and run: synth generate job.yaml --out DATASET\n{text}"


def read_part(kind: str, folder: Path, library: dict[str, str]) -> Any:
    """A job, scene, marker map or calibration, from the uploaded files in a folder, as JSON to put in a job."""
    files = sorted(folder.iterdir())
    try:
        if kind == "calibration":
            cameras = load_cameras(files[0] if len(files) == 1 else folder)
            job = validate(Job, {"recordings": "any", "calibration": cameras}, "The calibration").settings()
            return {"calibration": job["scene"]["calibration"], "floor": job["floor"]}
        if len(files) != 1:
            raise SynthError("Choose one file.")
        if kind == "job":
            return read_job_file(files[0], library)
        model = validate(Scene, read_yaml(files[0]), files[0]) if kind == "scene" else MarkerMap.read(files[0])
        return model.model_dump(mode="json")
    except SynthError as error:
        raise without_folder(error, folder) from None
