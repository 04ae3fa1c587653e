"""A task is one of the pipeline's steps for one job, or a training. It runs alike on Celery and on local processes."""

import errno
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count, pairwise
from typing import Any, Literal, NamedTuple

from synth.pipeline.job import Job
from synth.pipeline.orchestrator import run_step
from synth.processes.worker import TIMEOUT, Crashed, Stopped, WorkerProcess
from synth.render.gpus import GpuLink
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore, reaching_store
from synth.service.queue.training import run_training

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Task(NamedTuple):
    """One part of one step of a job."""

    job: str
    step: str
    """plan, fit, schedule, shard, assemble or train."""
    part: str = ""

    @property
    def name(self) -> str:
        """Unique among all tasks."""
        return ":".join(self)


class Outcome(NamedTuple):
    """How a task ended."""

    task: Task
    kind: Literal["done", "refused", "crashed", "lost", "unreachable", "stopped"]
    value: Any = None
    """The result, or the cause."""


@lru_cache(maxsize=16)
def _shards_made(_job: str) -> Iterator[int]:
    return count()


def _run(store: JobStore, task: Task, gpus: GpuLink, tick: Callable[[], None]) -> Any:
    """A step's result. A shard's has the `seconds` of each image, but for a process's first, which loads the job."""
    times = [time.monotonic()]

    def timed_tick() -> None:
        if task.step == "shard":
            times.append(time.monotonic())
        tick()

    with reaching_store():
        submitted = store.submitted(task.job)
        submitted.size()  # fails if the job was deleted, or the store is away
        job = Job(**submitted.read_json()) if task.step == "plan" else None
        result = run_step(store.workspace(task.job), task.step, task.part, job, gpus, timed_tick)
    first = task.step == "shard" and not next(_shards_made(task.job))
    return {**result, "seconds": [after - before for before, after in pairwise(times[first:])]}


def perform(worker: WorkerProcess, store: JobStore, task: Task, gpus: GpuLink, stop: Callable[[], bool]) -> Outcome:
    """Run a task in a worker process, until it ends or `stop` returns true."""
    timeout = 4 * TIMEOUT if task.step in ("plan", "train") else TIMEOUT
    try:
        if task.step == "train":
            worker.close()  # for its memory
            with WorkerProcess(one_thread=False) as trainer:
                return Outcome(task, "done", trainer.call(run_training, store, task.job, stop=stop, timeout=timeout))
        return Outcome(task, "done", worker.call(_run, store, task, gpus, stop=stop, timeout=timeout))
    except Stopped:
        return Outcome(task, "stopped")
    except Crashed as error:
        return Outcome(task, "crashed", str(error))
    except SynthError as error:
        return Outcome(task, "refused", str(error))
    except OSError as error:
        if error.errno in _NO_ROOM:
            full = f"The disk is full ({error.strerror}): the store's, or that of a worker's temporary folder or cache."
            return Outcome(task, "refused", f"{full} Free some space and resume the job.")
        return Outcome(task, "unreachable", f"The store cannot be used: {error.strerror or error}")
