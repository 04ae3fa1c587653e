"""A job as users write it: recordings, how to fit them, and what to render."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from synth.config.userfiles import Strict, read_yaml, validate
from synth.fitting.rules import FitOptions
from synth.mocap.marker_map import MarkerMap
from synth.reporting.errors import SynthError
from synth.scene.presets import load_scene
from synth.scene.recipe import Recipe

MAX_RECORDINGS = 20_000
JOB_SUFFIXES = (".yaml", ".yml", ".json")
Paths = str | Path | Sequence[str | Path]


class RecordingEntry(Strict):
    path: str
    """A C3D file, or a folder that is searched for them."""
    static: str | None = None
    subject: str | None = None
    """Any name, the same for all of one person's recordings. It stays out of the dataset."""
    marker_map: MarkerMap | str | None = None


def _entries(value: Any) -> Any:
    listed = [value] if isinstance(value, str | dict) else value
    return (
        [{"path": each} if isinstance(each, str) else each for each in listed] if isinstance(listed, list) else listed
    )


class Job(Recipe, FitOptions):
    recordings: Annotated[
        list[RecordingEntry],
        BeforeValidator(_entries, json_schema_input_type=list[RecordingEntry | str] | str),
        Field(min_length=1, max_length=MAX_RECORDINGS),
    ]
    static: str | None = None
    """For every recording that names none."""
    marker_map: MarkerMap | str | None = None

    @property
    def fit_options(self) -> FitOptions:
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
        """All but the files."""
        return self.model_dump(mode="json", exclude={"recordings", "static", "marker_map"})


def load_job(sources: Paths, **options: Any) -> Job:
    """From one job file, or from C3D files and folders; options override. Every path in the result is a file's."""
    paths = [Path(each) for each in ([sources] if isinstance(sources, str | Path) else sources)]
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in options.items() if value is not None
    }
    for key in given.keys() & {"static", "marker_map"}:
        given[key] = str(Path(given[key]).absolute()) if isinstance(given[key], str) else given[key]
    content: dict[str, Any] = {"recordings": [str(path.absolute()) for path in paths]}
    folder, origin = Path(), "The job"
    if any(path.suffix.lower() in JOB_SUFFIXES for path in paths):
        if len(paths) > 1:
            raise SynthError("Give one job file, or C3D files and folders, not both.")
        content, folder, origin = read_yaml(paths[0]), paths[0].absolute().parent, str(paths[0])
    for settings, base in (content, folder), (given, Path()):
        if isinstance(settings.get("scene"), str):
            settings["scene"] = load_scene(settings["scene"].replace("\\", "/"), base)
    job = validate(Job, content | given, origin).with_entry_defaults()

    def located(name: str) -> Path:
        path = folder / Path(name).expanduser()
        return path if path.exists() else folder / name.replace("\\", "/")  # as written on Windows

    entries: dict[Path, RecordingEntry] = {}
    folders_first = sorted(job.recordings, key=lambda each: not located(each.path).is_dir())
    for entry in folders_first:  # so that a file's own entry outranks its folder's
        static, marker_map = entry.static, entry.marker_map
        shared = {
            "static": str(located(static).resolve()) if static else None,
            "marker_map": MarkerMap.read(located(marker_map)) if isinstance(marker_map, str) else marker_map,
        }
        entries |= {
            path: entry.model_copy(update=shared | {"path": str(path)}) for path in _c3d_files(located(entry.path))
        }
    if len(entries) > MAX_RECORDINGS:
        raise SynthError(f"A job takes at most {MAX_RECORDINGS} recordings. Divide them between jobs.")
    return job.model_copy(update={"recordings": list(entries.values())})


def _c3d_files(path: Path) -> list[Path]:
    if not path.exists():
        raise SynthError(f"{path} does not exist.")
    if not path.is_dir():
        return [path.resolve()]
    found = sorted(file.resolve() for file in path.rglob("[!.]*.[cC]3[dD]") if not file.is_dir())
    if not found:
        raise SynthError(f"{path} holds no .c3d file.")
    return found
