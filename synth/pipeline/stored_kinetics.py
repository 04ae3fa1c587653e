"""Keeps each trial's forces and EMG beside its motion, since the recording is not read again after its fit."""

import io
from collections.abc import Callable, Collection
from functools import lru_cache, partial

from synth.body.kinetics import Kinetics
from synth.body.motion import Motion
from synth.pipeline.job import Job
from synth.pipeline.scan import PlannedTrial
from synth.pipeline.workspace import Workspace
from synth.storage.store import Store

MEASURED = frozenset({"forces", "emg"})


def _file(workspace: Workspace, trial: str) -> Store:
    return workspace.work / f"kinetics/{trial}.npz"


def store_kinetics(workspace: Workspace, job: Job, trial: PlannedTrial, motion: Motion) -> list[str]:
    """Measures what the job's `truth` asks for, if anything. Returns notes for the user, which can name channels."""
    if MEASURED.isdisjoint(job.truth):
        return []
    from synth.kinetics.measure import measure

    entry = trial.entry
    maps = entry.marker_map, job.emg_map | entry.emg_map
    kinetics, notes = measure(workspace.fetch(entry.path), trial.person, motion, job.truth, *maps)  # type: ignore[arg-type]
    with _file(workspace, trial.id).writer() as file:
        kinetics.save(file)
    return [f"Note on {trial.title}: {note}" for note in notes]


def kinetics_loader(workspace: Workspace, truth: Collection[str]) -> Callable[[str], Kinetics] | None:
    """A function that reads a trial's measurements by its id, or None if `truth` asks for none."""
    return None if MEASURED.isdisjoint(truth) else partial(_load, workspace, workspace.revision())


@lru_cache(maxsize=8)
def _load(workspace: Workspace, _revision: bytes, trial: str) -> Kinetics:
    return Kinetics.load(io.BytesIO(_file(workspace, trial).read()))
