"""A task is one of the pipeline's steps for one job. It runs the same way on Celery and on local processes."""

import errno
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from synth.pipeline.job import Job
from synth.pipeline.orchestrator import run_step
from synth.processes.worker import TIMEOUT, Crashed, Stopped, WorkerProcess
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore, reaching_store

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Task(NamedTuple):
    """One part of one step of a job."""

    job: str
    step: str
    """plan, fit, schedule, shard or assemble."""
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


def _run(store: JobStore, task: Task, device: str, tick: Callable[[], None]) -> Any:
    with reaching_store():
        submitted = store.submitted(task.job)
        submitted.size()  # fails if the job was deleted, or the store is away
        job = Job(**submitted.read_json()) if task.step == "plan" else None
        return run_step(store.workspace(task.job), task.step, task.part, job, device, tick)


def perform(worker: WorkerProcess, store: JobStore, task: Task, device: str, stop: Callable[[], bool]) -> Outcome:
    """Run a task in a worker process, until it ends or `stop` returns true."""
    timeout = 4 * TIMEOUT if task.step == "plan" else TIMEOUT
    try:
        return Outcome(task, "done", worker.call(_run, store, task, device, stop=stop, timeout=timeout))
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
