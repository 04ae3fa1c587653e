"""A job in the service: the pipeline's orchestrator, with retries, pauses and the status that users see."""

import json
import re
import time
from collections import Counter, deque

from synth.pipeline.orchestrator import Orchestrator
from synth.pipeline.steps import StepResult
from synth.processes.pool import TRIES
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore, State, reaching_store
from synth.service.queue.tasks import Outcome, Task

STORE_TIMEOUT, PAUSE = 600, 2
"""Seconds for which an unreachable store is tried, and between tries."""
MOST_NOTES = 200
UPLOAD_PATH = r"(/[\w./-]*|[0-9a-f]{16})/[0-9a-f]{12}_"
_STATES: dict[str, State] = {
    "plan": "reading",
    "fit": "fitting",
    "schedule": "fitting",
    "shard": "rendering",
    "assemble": "assembling",
    "finished": "finished",
}


class JobState:
    """Hands out one job's tasks and takes in their outcomes. `changed` says that the status needs saving."""

    def __init__(self, store: JobStore, status: FullStatus) -> None:
        self.store, self.status = store, status
        self.running: set[Task] = set()
        self.changed = False
        if status.state not in ENDED:
            self.start()

    def start(self) -> None:
        """Begin, resume or extend the job that is stored under this id."""
        self._steps = Orchestrator(self.store.workspace(self.status.id))
        self._strikes: Counter[Task] = Counter()
        self._paused_until, self._away_since = 0.0, 0.0
        self._pace: deque[tuple[float, int]] = deque(maxlen=200)
        if self.status.state == "finished":
            self.status.notes = []
        self.status.state, self.status.error, self.status.skipped, self.changed = "reading", None, [], True

    def end(self, state: State, error: str | None = None) -> None:
        """Hand out no more tasks."""
        self.status.state, self.status.error, self.status.seconds_left = state, error, None
        self.changed = True

    def next_task(self) -> Task | None:
        """A task to send now, if one is due."""
        if self.status.state in ENDED or time.monotonic() < self._paused_until:
            return None
        steps = self._steps
        if not steps.due and not self.running:
            self._advance()
        if not steps.due or Task(self.status.id, steps.step, steps.due[0]) in self.running:
            return None
        task = Task(self.status.id, steps.step, steps.due.popleft())
        self.running.add(task)
        return task

    def _advance(self) -> None:
        try:
            with reaching_store():
                self.store.require()  # an absent store must not look like an empty one
                self._steps.advance()
        except OSError as error:
            return self._wait_for_store(str(error))
        if self._steps.step in ("shard", "assemble"):
            self.status.images, self.status.images_done = self._steps.images, self._steps.images_done
            self._pace.append((time.monotonic(), self._steps.images_done))
        self.status.state, self.status.seconds_left, self.changed = _STATES[self._steps.step], None, True

    def receive(self, outcome: Outcome) -> None:
        """Count a task as done, send it again, or fail the job."""
        task, kind, value = outcome
        value = json.loads(re.sub(UPLOAD_PATH, "", json.dumps(value)))  # users know their files by name
        self.running.discard(task)
        if self.status.state in ENDED or task.step != self._steps.step:
            return
        self.changed = True
        if kind == "done":
            self._away_since = 0
            return self._done(task, value)
        if kind == "refused":
            return self.end("failed", value)
        self._steps.due.appendleft(task.part)
        if kind == "unreachable":
            self._wait_for_store(value)
        elif kind != "stopped":
            self._strikes[task] += 2 if kind == "crashed" else 1  # a lost worker is less often the task's fault
            note = f"{task.step} {task.part}".strip() + f": {value}"
            self.status.retries = [*self.status.retries, note][-MOST_NOTES:]
            if self._strikes[task] >= 2 * TRIES:
                self.end("failed", f"Gave up after repeated failures of {note}")

    def _wait_for_store(self, cause: str) -> None:
        now = time.monotonic()
        self._paused_until, self._away_since = now + PAUSE, self._away_since or now
        if now > self._away_since + STORE_TIMEOUT:
            self.end("failed", f"{cause}. Resume the job when it is back.")

    def _done(self, task: Task, result: StepResult) -> None:
        status, steps = self.status, self._steps
        steps.record(task.part, result)
        status.trials, status.trials_done = steps.trials, steps.trials_done
        status.skipped = list(dict.fromkeys(status.skipped + result.get("skipped", [])))[:MOST_NOTES]
        status.notes = list(dict.fromkeys(status.notes + result.get("notes", [])))[-MOST_NOTES:]  # splits come last
        if task.step == "shard":
            status.images_done = steps.images_done
            self._pace.append((time.monotonic(), status.images_done))
            (start, before), (now, done) = self._pace[0], self._pace[-1]
            status.images_per_second = max(done - before, 1) / max(now - start, 1e-3)
            status.seconds_left = round((steps.images - done) / status.images_per_second, 1)
