"""`synth train` as a task: it works in a temporary folder, which is mirrored in the store for any worker to resume."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event
from typing import Annotated, Literal

from pydantic import Field

from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.config.userfiles import Strict
from synth.dataset.listing import listing
from synth.reporting.errors import SynthError, refuse_newer
from synth.service.queue.jobstore import JobStore, TrainingFiles, reaching_store
from synth.storage.store import Store

FORMAT_VERSION = 1
DEFAULT_START = "mediapipe"
MIRROR_SECONDS = 2
MODEL_FOLDER = "/path/to/model"
"""Stands in `pose2sim.toml` for the folder, which only the one who downloads the model knows."""


class Training(Strict):
    """A training job."""

    name: Annotated[str, Field(max_length=80)] = ""
    """What the service calls the model. Both tokens see it, but it stays out of the model."""
    description: Annotated[str, Field(max_length=2000)] = ""
    """What the model is for, shown beside its name."""
    datasets: Annotated[list[str], Field(min_length=1, max_length=20)]
    """The ids of finished dataset jobs."""
    start: Annotated[str, Field(pattern=r"^\w[\w.-]{0,79}$")] = DEFAULT_START
    """The model to fine-tune: mediapipe, a finished training, or one that the service's operator has added."""
    skeleton: Literal[tuple(KEYPOINT_SETS)] = "halpe26"  # type: ignore[valid-type]
    """The keypoints that the model learns. Pose2Sim and Sports2D expect halpe26."""
    occluded: Literal["keep", "drop"] = "keep"
    """With drop, the positions of occluded keypoints are not learnt."""
    minutes: Annotated[float, Field(gt=0, le=7 * 24 * 60)] | None = None
    """Finish within this time."""
    epochs: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Passes over the datasets. With neither limit, training stops after 20 epochs or 30 minutes."""
    batch: Annotated[int, Field(ge=2, le=1024)] = 32
    """Crops in a batch."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Of the new layers, the order of the people and the augmentation."""
    different_people: bool = False
    """Says that datasets of different recordings show different people."""

    @classmethod
    def read(cls, files: TrainingFiles) -> "Training":
        with reaching_store():
            stored = files.settings.read_json()
        refuse_newer(files.settings, stored.pop("format_version"), FORMAT_VERSION)
        return cls(**stored)

    def write(self, files: TrainingFiles) -> None:
        with reaching_store():
            files.settings.write_json({"format_version": FORMAT_VERSION} | self.model_dump(mode="json"))


def run_training(store: JobStore, job: str, tick: Callable[[], None]) -> None:
    """Train from where the job last was, and put the model in the store. `tick` is called whenever a file changes."""
    try:
        from synth.training.train import train
    except ImportError as error:
        raise SynthError(f"This worker cannot train: {error}. Install mocap-synth[train] and resume the job.") from None
    files = store.training(job)
    with reaching_store(), ExitStack() as stack:
        settings = Training.read(files)
        if not files.manifest.exists():
            out = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            for name in files.unfinished.names():
                (files.unfinished / name).copy_to(Store.at(out / name))
            datasets = [stack.enter_context(store.workspace(each).dataset.on_disk()) for each in settings.datasets]
            options = settings.model_dump(exclude={"name", "description", "datasets"})
            if settings.start != DEFAULT_START:
                added = store.starting_models / settings.start
                start = added if added.exists() else store.training(settings.start).model
                options["start"] = stack.enter_context(start.on_disk())
            ended = Event()
            with ThreadPoolExecutor(1) as thread:
                thread.submit(_mirror, out, files.unfinished, ended, tick)
                try:
                    train(datasets, out, **options)
                except SynthError as error:
                    raise SynthError(str(error).replace(str(out), "The training")) from None
                finally:
                    ended.set()
            _publish(out, files)
        files.unfinished.remove()


def _mirror(folder: Path, target: Store, ended: Event, tick: Callable[[], None]) -> None:
    """Copy the files that resuming and the curves need, whenever they change."""
    copied: dict[str, int] = {}
    while not ended.wait(MIRROR_SECONDS):
        for name in "training.json", "checkpoint.pt", "curves.json":
            with suppress(OSError), reaching_store():  # it is not there yet, or the store is away for now
                if (changed := (folder / name).stat().st_mtime_ns) != copied.get(name):
                    tick()
                    Store.at(folder / name).copy_to(target / name)
                    copied[name] = changed


def _publish(folder: Path, files: TrainingFiles) -> None:
    lines = folder / "pose2sim.toml"
    lines.write_text(lines.read_text().replace(str(folder), MODEL_FOLDER))
    with listing(files.model, files.manifest) as listed:
        for path in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
            listed.put(str(path.relative_to(folder)), path.read_bytes())
