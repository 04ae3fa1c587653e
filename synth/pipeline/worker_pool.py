"""Runs steps on this machine, one process a core."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from synth.pipeline.worker_process import MEMORY_LIMIT, Crashed, WorkerProcess
from synth.reporting.errors import SynthError

TRIES = 3
BATCH = 5000
"""So many calls are queued at a time, however large the job."""


def usable_cores() -> int:
    """As many as there is memory for."""
    cores = len(os.sched_getaffinity(0))
    return max(1, min(cores, int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / MEMORY_LIMIT)))


class WorkerPool:
    """Children, each with a thread that waits for it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._workers = [WorkerProcess() for _ in range(size)]
        self._idle: queue.SimpleQueue[WorkerProcess] = queue.SimpleQueue()
        self._threads, self._stop = ThreadPoolExecutor(size), threading.Event()
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> "WorkerPool":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def submit(self, step: Callable[..., Any], *arguments: Any, tick: Callable[[], None] = lambda: None) -> Future[Any]:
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
        """The results, in order. The first failure is raised."""
        calls = iter(calls)
        while batch := [self.submit(step, *arguments, tick=tick) for arguments in islice(calls, BATCH)]:
            for future in batch:
                yield future.result()
