"""The two kinds of work that a job can be: making a dataset, and training a model."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

from synth.pipeline.orchestrator import Orchestrator
from synth.service.queue.job_state import MOST_NOTES, JobState
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore, State
from synth.service.queue.tasks import Task

CURVE_SECONDS = 2
_STATES: dict[str, State] = {
    "plan": "reading",
    "fit": "fitting",
    "schedule": "fitting",
    "shard": "rendering",
    "assemble": "assembling",
    "finished": "finished",
}


class DatasetState(JobState):
    """A job whose steps are the pipeline's."""

    def __init__(self, store: JobStore, status: FullStatus) -> None:
        self.image_seconds: deque[float] = deque(maxlen=200)
        """How long one worker took for each of the latest images."""
        super().__init__(store, status)

    def _begin(self) -> None:
        self._steps = Orchestrator(self.store.workspace(self.status.id))
        self._pace: deque[tuple[float, int]] = deque(maxlen=200)
        self._follow()

    def _follow(self) -> None:
        self._step, self._due, self.status.state = self._steps.step, self._steps.due, _STATES[self._steps.step]

    def _advance(self) -> None:
        self._steps.advance()
        if self.status.kind == "sample" and self._steps.step == "assemble":
            self._steps.step, self._steps.due = "finished", deque()  # only its images are looked at
        if self._steps.step in ("shard", "assemble", "finished"):
            self.status.images, self.status.images_done = self._steps.images, self._steps.images_done
            self._pace.append((time.monotonic(), self._steps.images_done))
        self._follow()

    def _done(self, task: Task, result: Any) -> None:
        status, steps = self.status, self._steps
        steps.record(task.part, result)
        status.trials, status.trials_done = steps.trials, steps.trials_done
        status.skipped = list(dict.fromkeys(status.skipped + result.get("skipped", [])))[:MOST_NOTES]
        status.notes = list(dict.fromkeys(status.notes + result.get("notes", [])))[-MOST_NOTES:]  # splits come last
        if task.step == "shard":
            status.images_done = steps.images_done
            self.image_seconds += result["seconds"]
            self._pace.append((time.monotonic(), status.images_done))
            (start, before), (now, done) = self._pace[0], self._pace[-1]
            status.images_per_second = max(done - before, 1) / max(now - start, 1e-3)
            status.seconds_left = round((steps.images - done) / status.images_per_second, 1)


class TrainingState(JobState):
    """A job of one long task, which leaves its curves in the store as it goes."""

    def _begin(self) -> None:
        self._step, self._due, self.status.state = "train", deque([""]), "training"
        self.status.trained, self._read = self.status.trained or 0.0, 0.0
        self._first: tuple[float, float] | None = None
        """When the share that is done first moved, and to what."""

    def _advance(self) -> None:
        self.status.state = "finished"

    def _done(self, task: Task, result: Any) -> None:
        self.status.trained = 1.0

    def read_progress(self) -> None:
        now = time.monotonic()
        if self.status.state in ENDED or not self.running or now < self._read + CURVE_SECONDS:
            return
        self._read = now
        with suppress(OSError):  # the dispatcher reports a store that is away
            if (share := self.store.training(self.status.id).curves()["finished"]) > (self.status.trained or 0):
                self._first = since, start = self._first or (now, share)
                self.status.trained, self.changed = share, True
                self.status.seconds_left = (
                    round((1 - share) * (now - since) / (share - start), 1) if now > since else None
                )


def job_state(store: JobStore, status: FullStatus) -> JobState:
    """The job with this status. It starts unless it has ended."""
    return (TrainingState if status.kind == "training" else DatasetState)(store, status)
