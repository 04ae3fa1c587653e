"""Runs calls in parallel on this machine, in worker processes."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, Self

from synth.processes import quotas
from synth.processes.worker import MEMORY_LIMIT, Crashed, WorkerProcess
from synth.reporting.errors import SynthError

TRIES = 3
BATCH = 5000
"""So many calls are queued at a time, however large the job."""


def usable_cores() -> int:
    """How many workers can run: one a core, as far as the memory goes. A container's quotas count."""
    return max(1, min(quotas.cores(), int(quotas.memory() / MEMORY_LIMIT)))


class WorkerPool:
    """`size` worker processes. A call that crashes is tried TRIES times."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._workers = [WorkerProcess() for _ in range(size)]
        self._idle: queue.SimpleQueue[WorkerProcess] = queue.SimpleQueue()
        self._threads, self._stop = ThreadPoolExecutor(size), threading.Event()
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def submit(self, step: Callable[..., Any], *arguments: Any, tick: Callable[[], None] = lambda: None) -> Future[Any]:
        """Queue one `WorkerProcess.call`."""

        def run() -> Any:
            worker = self._idle.get()
            try:
                for _ in range(TRIES):
                    try:
                        return worker.call(step, *arguments, tick=tick, stop=self._stop.is_set)
                    except Crashed as error:
                        cause = error
                raise SynthError(
                    f"A step ({step.__name__}) failed {TRIES} times: {cause}\nRun the same command again to resume."
                )
            finally:
                self._idle.put(worker)

        return self._threads.submit(run)

    def map(
        self, step: Callable[..., Any], calls: Iterable[tuple[Any, ...]], tick: Callable[[], None] = lambda: None
    ) -> Iterator[Any]:
        """Call `step` with each tuple of arguments, and yield the results in order. The first failure is raised."""
        calls = iter(calls)
        while batch := [self.submit(step, *arguments, tick=tick) for arguments in islice(calls, BATCH)]:
            for future in batch:
                yield future.result()
