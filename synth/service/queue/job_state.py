"""A job in the service: its tasks, with retries, pauses and the status that users see."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from typing import Any

from synth.processes.pool import TRIES
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore, State, reaching_store
from synth.service.queue.tasks import Outcome, Task

STORE_TIMEOUT, PAUSE = 600, 2
"""Seconds for which an unreachable store is tried, and between tries."""
MOST_NOTES = 200
UPLOAD_PATH = r"(/[\w./-]*|[0-9a-f]{16})/[0-9a-f]{12}_"


class JobState(ABC):
    """Hands out one job's tasks and takes in their outcomes. `changed` says that the status needs saving."""

    _step: str
    _due: deque[str]
    """The parts of the present step that are yet to be sent."""

    def __init__(self, store: JobStore, status: FullStatus) -> None:
        self.store, self.status = store, status
        self.running: set[Task] = set()
        self.changed = False
        if status.state not in ENDED:
            self.start()

    @abstractmethod
    def _begin(self) -> None:
        """Go to the first step."""

    @abstractmethod
    def _advance(self) -> None:
        """Go to the next step, now that every part of this one is done."""

    @abstractmethod
    def _done(self, task: Task, result: Any) -> None:
        """Take note of a task's result."""

    def read_progress(self) -> None:  # noqa: B027
        """Update the status from the store, if the job's tasks are too long to wait for."""

    def start(self) -> None:
        """Begin, resume or extend the job that is stored under this id."""
        self._strikes: Counter[Task] = Counter()
        self._paused_until, self._away_since = 0.0, 0.0
        if self.status.state == "finished":
            self.status.notes = []
        self.status.error, self.status.skipped, self.changed = None, [], True
        self._begin()

    def end(self, state: State, error: str | None = None) -> None:
        """Hand out no more tasks."""
        self.status.state, self.status.error, self.status.seconds_left = state, error, None
        self.changed = True

    def next_task(self) -> Task | None:
        """A task to send now, if one is due."""
        if self.status.state in ENDED or time.monotonic() < self._paused_until:
            return None
        if not self._due and not self.running:
            try:
                with reaching_store():
                    self.store.require()  # an absent store must not look like an empty one
                    self._advance()
                self.status.seconds_left, self.changed = None, True
            except OSError as error:
                self._wait_for_store(str(error))
        if not self._due or Task(self.status.id, self._step, self._due[0]) in self.running:
            return None
        task = Task(self.status.id, self._step, self._due.popleft())
        self.running.add(task)
        return task

    def receive(self, outcome: Outcome) -> None:
        """Count a task as done, send it again, or fail the job."""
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
        if now > self._away_since + STORE_TIMEOUT:
            self.end("failed", f"{cause}. Resume the job when it is back.")
