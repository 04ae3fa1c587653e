"""The order of a job's steps, for local runs and for the service alike. Who runs each step is up to the caller."""

import errno
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from synth.pipeline import steps
from synth.pipeline.job import Job
from synth.pipeline.stored_schedule import ShardIndex
from synth.pipeline.workspace import Workspace
from synth.render.gpus import GpuLink
from synth.reporting.errors import SynthError

Step = Literal["plan", "fit", "schedule", "shard", "assemble", "finished"]
LEAST_TEMPORARY_BYTES = 2**20


@contextmanager
def _naming_a_full_temporary_folder() -> Iterator[None]:
    """Blender and the video encoder report a full disk as some other failure, and Python does not say which disk."""
    try:
        yield
    except Exception as error:
        folder = tempfile.gettempdir()
        if not isinstance(error, SynthError) and shutil.disk_usage(folder).free < LEAST_TEMPORARY_BYTES:
            raise OSError(errno.ENOSPC, "the temporary folder is full (TMPDIR chooses another)", folder) from error
        raise


@_naming_a_full_temporary_folder()
def run_step(
    workspace: Workspace,
    step: str,
    part: str,
    job: Job | None = None,
    gpus: GpuLink | None = None,
    tick: steps.Tick = lambda: None,
) -> steps.StepResult:
    """Run one part of a step: a trial's id for `fit`, a number for `shard`, and "" otherwise. `plan` needs the job."""
    match step:
        case "plan" if job:
            return steps.plan(workspace, job)
        case "fit":
            return steps.fit(workspace, part)
        case "schedule":
            return steps.schedule(workspace, tick)
        case "shard":
            return steps.make_shard(workspace, int(part), gpus, tick)
        case "assemble":
            return steps.assemble(workspace, tick)
    raise ValueError(f"cannot run the step {step}")


class Orchestrator:
    """Says which parts of which step are due, and keeps count.

    The caller takes parts from `due`, runs them in any order, and gives each result to `record`. When all are in,
    it calls `advance`. A job always starts from the first step, since what is in the store is not done again.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._shards = workspace, ShardIndex([])
        self.step: Step = "plan"
        self.due = deque([""])
        self.trials = self.trials_done = self.usable_trials = self.images = self.images_done = 0

    def record(self, part: str, result: steps.StepResult) -> None:
        """Take note of a part of the current step that is done."""
        match self.step:
            case "plan":
                self._to_fit, self.trials_done = result["to_fit"], result["scheduled"]
                self.trials = self.usable_trials = self.trials_done + len(self._to_fit)
            case "fit":
                self.trials_done += 1
                self.usable_trials -= "skipped" in result
            case "schedule":
                self._shards, self.images = ShardIndex(result["batches"]), sum(result["batches"])
            case "shard":
                self.images_done += len(self._shards.images(int(part)))

    def advance(self) -> None:
        """Go on to the next step. Shards are listed from the store, so one that was lost is made again."""
        match self.step:
            case "plan":
                self.step, self.due = "fit", deque(self._to_fit)
            case "fit":
                self.step, self.due = "schedule", deque([""])
            case "schedule" | "shard":
                missing = sorted(set(range(len(self._shards))) - self._workspace.shards.finished())
                self.images_done = self.images - sum(len(self._shards.images(number)) for number in missing)
                self.step, self.due = ("shard", deque(map(str, missing))) if missing else ("assemble", deque([""]))
            case "assemble":
                self.step = "finished"
