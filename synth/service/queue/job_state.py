"""One job's way through its steps: which tasks are due, and what their outcomes mean."""

import json
import re
import time
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

from synth.pipeline.steps import Layout
from synth.pipeline.worker_pool import TRIES
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore, State, reaching_store
from synth.service.queue.tasks import Outcome, Task

STORE_PATIENCE, PAUSE = 600, 2
"""Seconds for which an unreachable store is tried, and between tries."""
MOST_NOTES = 200
UPLOAD_PATH = r"/[\w./-]*/[0-9a-f]{12}_"
_STATES: dict[str, State] = {
    "plan": "reading",
    "fit": "fitting",
    "layout": "fitting",
    "shard": "rendering",
    "assemble": "assembling",
}


class JobState:
    """It always starts from the first step.

    Steps that are done return at once, and shards are listed from the store.
    """

    def __init__(self, store: JobStore, status: FullStatus) -> None:
        self.store, self.status = store, status
        self.running: set[Task] = set()
        self.changed = False
        self._due: deque[str] = deque()
        self._step = ""
        if status.state not in ENDED:
            self.start()

    def start(self) -> None:
        self._strikes: Counter[Task] = Counter()
        self._paused_until, self._away_since = 0.0, 0.0
        self._pace: deque[tuple[float, int]] = deque(maxlen=200)
        self.status.error = None
        self._begin("plan", [""])

    def end(self, state: State, error: str | None = None) -> None:
        self.status.state, self.status.error, self.status.seconds_left = state, error, None
        self._due.clear()
        self.changed = True

    def _begin(self, step: str, parts: Iterable[object]) -> None:
        self._step, self._due, self.changed = step, deque(map(str, parts)), True
        self.status.state = _STATES[step]

    def next_task(self) -> Task | None:
        if self.status.state in ENDED or time.monotonic() < self._paused_until:
            return None
        if not self._due and not self.running:
            try:
                self._advance()
            except OSError as error:
                self._wait_for_store(str(error))
        if not self._due or Task(self.status.id, self._step, self._due[0]) in self.running:
            return None
        task = Task(self.status.id, self._step, self._due.popleft())
        self.running.add(task)
        return task

    def _advance(self) -> None:
        if self._step == "fit":
            return self._begin("layout", [""])
        with reaching_store():
            self.store.mark.read()  # an absent store must not look like an empty one
            finished = self.store.workspace(self.status.id).shards.finished()
        missing, self.status.images_done = self._layout.remaining(finished)
        self._pace.append((time.monotonic(), self.status.images_done))
        if missing:
            self._begin("shard", missing)
        else:
            self._begin("assemble", [""])

    def receive(self, outcome: Outcome) -> None:
        task, kind, value = outcome
        value = json.loads(re.sub(UPLOAD_PATH, "", json.dumps(value)))  # users know their files by name
        self.running.discard(task)
        if self.status.state in ENDED or task.step != self._step:
            return
        self.changed = True
        if kind == "done":
            self._away_since = 0
            return self._done(task, value)
        if kind == "refused":
            return self.end("failed", value)
        self._due.appendleft(task.part)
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
        if now > self._away_since + STORE_PATIENCE:
            self.end("failed", f"{cause}. Resume the job when it is back.")

    def _done(self, task: Task, value: Any) -> None:
        status = self.status
        match task.step:
            case "plan":
                status.skipped, status.trials, status.trials_done = (
                    value["problems"][:MOST_NOTES],
                    len(value["trials"]),
                    0,
                )
                self._begin("fit", value["trials"])
            case "fit":
                status.trials_done += 1
                status.skipped = (status.skipped + [str(value)] * bool(value))[:MOST_NOTES]
            case "layout":
                self._layout = Layout(**value)
                status.images = self._layout.images
            case "shard":
                status.images_done += len(self._layout.indices(int(task.part)))
                self._pace.append((time.monotonic(), status.images_done))
                (start, before), (now, done) = self._pace[0], self._pace[-1]
                status.images_per_second = max(done - before, 1) / max(now - start, 1e-3)
                status.seconds_left = round((self._layout.images - done) / status.images_per_second, 1)
            case "assemble":
                self.end("finished")
