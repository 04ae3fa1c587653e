"""A job as users write it: recordings, how to fit them, and what to render."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from synth.calibration.floor import Floor
from synth.calibration.reading import read_calibration
from synth.config.userfiles import Strict, read_yaml, validate
from synth.fitting.rules import FitOptions
from synth.geometry.camera import Camera
from synth.kinetics.channel_names import EmgMap
from synth.mocap.formats import find_recordings
from synth.mocap.marker_map import MarkerMap
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.scene.camera_placement import calibrated_camera
from synth.scene.presets import CalibratedCamera, load_scene
from synth.scene.settings import RenderSettings
from synth.storage.files import Paths, path_list

MAX_RECORDINGS = 20_000
JOB_SUFFIXES = (".yaml", ".yml", ".json")


class RecordingEntry(Strict):
    """A recording or a folder of them, with what cannot be found out from the files."""

    path: str
    """A recording, or a folder that is searched for them."""
    static: str | None = None
    """The static trial that was recorded with the same markers in place."""
    subject: str | None = None
    """Any name, the same for all of one person's recordings. It stays out of the dataset."""
    split: Literal["train", "val", "test"] | None = None
    """Pins the people in it to a split, with all their other recordings."""
    marker_map: MarkerMap | str | None = None
    """Says where the markers sit, as a file or written in place."""
    emg_map: EmgMap = {}
    """Names the muscles of its EMG channels, besides those in the job's own `emg_map`."""


def _entries(value: Any) -> Any:
    listed = [value] if isinstance(value, str | dict) else value
    return (
        [{"path": each} if isinstance(each, str) else each for each in listed] if isinstance(listed, list) else listed
    )


class Job(RenderSettings, FitOptions):
    """The content of a job file."""

    recordings: Annotated[
        list[RecordingEntry],
        BeforeValidator(_entries, json_schema_input_type=list[RecordingEntry | str] | str),
        Field(min_length=1, max_length=MAX_RECORDINGS),
    ]
    """Recordings and folders of them, as paths or as entries."""
    static: str | None = None
    """The static trial for every recording that names none."""
    marker_map: MarkerMap | str | None = None
    """The marker map for every recording that names none."""
    emg_map: EmgMap = {}
    """From EMG channels' labels to muscles, such as `EMG 1: left_soleus`. It stays out of the dataset."""
    plates: str | None = Field(None, exclude=True)
    """A folder with a picture or video of the room from each camera, named after it. People are rendered into these."""
    name: Annotated[str, Field(max_length=80)] = ""
    """What the service calls the dataset. Both tokens see it, but it stays out of the dataset."""
    description: Annotated[str, Field(max_length=2000)] = ""
    """What the dataset is for, shown beside its name."""

    @field_validator("plates")
    @classmethod
    def _read_by_load_job(cls, folder: str | None) -> None:
        if folder is not None:
            raise ValueError("no folder can be read here; give the plates to `synth generate` or `synth submit`")

    @model_validator(mode="after")
    def _pins_have_a_share(self) -> "Job":
        for split in {entry.split for entry in self.recordings} - {None, *self.splits.shares}:
            raise ValueError(f"a recording is pinned to {split}, which has no share in 'splits'")
        return self

    @property
    def fit_options(self) -> FitOptions:
        """The keys that affect fitting."""
        return FitOptions(**{name: getattr(self, name) for name in FitOptions.model_fields})

    def with_entry_defaults(self) -> "Job":
        """The same job with its `static` and `marker_map` moved into the entries, and the last entry for each path."""
        entries = {
            entry.path: entry.model_copy(
                update={"static": entry.static or self.static, "marker_map": entry.marker_map or self.marker_map}
            )
            for entry in self.recordings
        }
        return self.model_copy(update={"recordings": list(entries.values()), "static": None, "marker_map": None})

    def settings(self) -> dict[str, Any]:
        """The job as JSON, without the keys that name files or people."""
        return self.model_dump(
            mode="json", exclude={"recordings", "static", "marker_map", "emg_map", "name", "description"}
        )

    def fixed_settings(self) -> dict[str, Any]:
        """The settings that cannot change once a dataset is begun: all but `count`, and the packs' private names."""
        return {key: value for key, value in self.settings().items() if key not in ("count", "assets")}


def load_job(sources: Paths, **options: Any) -> Job:
    """Read one job file, or make a job of recordings and folders. Options that are not None override its keys.

    In the result, every entry is one file with an absolute path, and marker maps are read in.
    """
    paths = path_list(sources)
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in options.items() if value is not None
    }
    for key in given.keys() & {"static", "marker_map"}:
        given[key] = str(Path(given[key]).absolute()) if isinstance(given[key], str) else given[key]
    content: dict[str, Any] = {"recordings": [str(path.absolute()) for path in paths]}
    folder, origin = Path(), "The job"
    if any(path.suffix.lower() in JOB_SUFFIXES for path in paths):
        if len(paths) > 1:
            raise SynthError("Give one job file, or recordings and folders, not both.")
        content, folder, origin = read_yaml(paths[0]), paths[0].absolute().parent, str(paths[0])
    plates = None
    for settings, base in (content, folder), (given, Path()):
        if isinstance(settings.get("scene"), str):
            settings["scene"] = load_scene(settings["scene"].replace("\\", "/"), base)
        if isinstance(settings.get("calibration"), str):
            settings["calibration"] = load_cameras(_located(base, settings["calibration"]))
        if isinstance(settings.get("plates"), str):
            plates = _located(base, settings.pop("plates"))
    job = validate(Job, content | given, origin).with_entry_defaults()
    _check_floor(job, stated=bool((content | given).get("floor")))
    located = partial(_located, folder)

    entries: dict[Path, RecordingEntry] = {}
    folders_first = sorted(job.recordings, key=lambda each: not located(each.path).is_dir())
    for entry in folders_first:  # so that a file's own entry outranks its folder's
        static, marker_map = entry.static, entry.marker_map
        shared = {
            "static": str(located(static).resolve()) if static else None,
            "marker_map": MarkerMap.read(located(marker_map)) if isinstance(marker_map, str) else marker_map,
        }
        for path in _recordings(located(entry.path)):
            split = entry.split or entries.get(path, entry).split
            entries[path] = entry.model_copy(update=shared | {"path": str(path), "split": split})
    if len(entries) > MAX_RECORDINGS:
        raise SynthError(f"A job takes at most {MAX_RECORDINGS} recordings. Divide them between jobs.")
    job = job.model_copy(update={"recordings": list(entries.values())})
    return with_plates(job, plates) if plates else job


def with_plates(job: Job, folder: Path) -> Job:
    """The job with a folder's plates as one of its asset packs, and with their cameras as its only ones."""
    from synth.packs.plate_folder import add_plates  # the detector's libraries take seconds to load

    pack, cameras = add_plates(folder, [camera.model_dump() for camera in job.scene.calibration])
    added = {"calibration": cameras, "assets": list(dict.fromkeys([*job.assets, pack]))}
    return validate(Job, job.model_dump() | added, folder)


def load_cameras(path: Path) -> list[CalibratedCamera]:
    """The cameras of a lab's calibration file or folder, as a job lists them."""
    cameras = read_calibration(path)
    for name in (each.camera.name for each in cameras if not each.posed):
        raise SynthError(f"{path} gives no rotation and translation for {name}, which rendering needs.")
    return [camera_entry(each.camera, path) for each in cameras]


def camera_entry(camera: Camera, source: object) -> CalibratedCamera:
    """A camera in metres, as a job lists it. Errors name `source`."""
    entry = {key: getattr(camera, key).round(10).tolist() for key in ("K", "R", "t", "distortion")}
    entry |= {"name": camera.name, "size": (camera.width, camera.height), "units": "m"}
    return validate(CalibratedCamera, entry, f"{source}, camera {camera.name}")


def _check_floor(job: Job, stated: bool) -> None:
    """Refuse cameras that cannot be rendered from before anything is fitted, and report a floor that is a guess."""
    if job.floor:
        heights = [calibrated_camera(camera, job.floor.to_room()).eye[2] for camera in job.scene.calibration]
        if not stated and job.floor != Floor():
            log.warning(
                "Note on the calibration: its floor is taken as {up: %s, height: %g}, which puts the cameras %.2f to "
                "%.2f m above it. If that is wrong, state `floor` in a job file.",
                *(list(job.floor.up), job.floor.height, min(heights), max(heights)),
            )


def _located(folder: Path, name: str) -> Path:
    path = folder / Path(name).expanduser()
    return path if path.exists() else folder / name.replace("\\", "/")  # as written on Windows


def _recordings(path: Path) -> list[Path]:
    if not path.exists():
        raise SynthError(f"{path} does not exist.")
    if not path.is_dir():
        return [path.resolve()]
    found = sorted(file.resolve() for file in find_recordings(path))
    if not found:
        raise SynthError(f"{path} holds no C3D, TRC, BVH or AMASS file, and no export of Motive, Nexus or QTM.")
    return found
