"""What the dispatcher hands tasks to, and the runner that needs no broker."""

import queue
import threading
import time
from contextlib import suppress
from typing import Protocol

from synth.processes.worker import WorkerProcess
from synth.render.gpus import GpuPool
from synth.service.queue.jobstore import JobStore
from synth.service.queue.tasks import Outcome, Task, perform


class Runner(Protocol):
    """Runs tasks somewhere. The dispatcher's thread calls it; `set_stopped` and `workers` may come from any."""

    fault: str | None
    """Why no task can be sent or collected for now."""
    has_workers: bool

    def room(self) -> int:
        """How many more tasks to send now. Queues stay short, so that a new job's turn comes soon."""

    def workers(self) -> int:
        """How many tasks can run at once."""

    def send(self, task: Task, urgent: bool) -> None:
        """Urgent tasks go to the head of the queue."""

    def collect(self, seconds: float) -> list[Outcome]:
        """Waits at most so long for the first. Every task that was sent has an outcome in the end."""

    def set_stopped(self, job: str, stopped: bool) -> None:
        """While a job is stopped, its tasks end as soon as they can."""

    def close(self) -> None: ...


class LocalRunner:
    """A `Runner` with worker processes of its own."""

    fault: str | None = None
    has_workers = True

    def __init__(self, store: JobStore, workers: int, device: str) -> None:
        self._store, self._gpus, self._open = store, GpuPool(device), 0
        self._tasks: queue.PriorityQueue[tuple[bool, float, Task | None]] = queue.PriorityQueue()
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._stopped: set[str] = set()
        self._closing = False
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        for thread in self._threads:
            thread.start()

    def _work(self) -> None:
        with WorkerProcess() as worker:
            while task := self._tasks.get()[2]:
                self._outcomes.put(
                    perform(
                        worker, self._store, task, self._gpus.link, lambda: self._closing or task.job in self._stopped
                    )
                )

    def room(self) -> int:
        return len(self._threads) + 1 - self._open

    def workers(self) -> int:
        return len(self._threads)

    def send(self, task: Task, urgent: bool) -> None:
        self._open += 1
        self._tasks.put((not urgent, time.monotonic(), task))

    def collect(self, seconds: float) -> list[Outcome]:
        with suppress(queue.Empty):
            outcome = self._outcomes.get(timeout=seconds)
            self._open -= 1
            return [outcome]
        return []

    def set_stopped(self, job: str, stopped: bool) -> None:
        (self._stopped.add if stopped else self._stopped.discard)(job)

    def close(self) -> None:
        self._closing = True
        for _ in self._threads:
            self._tasks.put((False, 0, None))
        for thread in self._threads:
            thread.join()
        self._gpus.close()
