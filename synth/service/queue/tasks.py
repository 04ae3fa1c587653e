"""A task is one of the pipeline's steps for one job. It runs the same way on Celery and on local processes."""

import errno
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

from synth.pipeline import steps
from synth.pipeline.job import Job
from synth.pipeline.worker_process import PATIENCE, Crashed, Stopped, WorkerProcess
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore, reaching_store

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Task(NamedTuple):
    job: str
    step: str
    """plan, fit, layout, shard or assemble."""
    part: str = ""

    @property
    def name(self) -> str:
        return ":".join(self)


class Outcome(NamedTuple):
    task: Task
    kind: Literal["done", "refused", "crashed", "lost", "unreachable", "stopped"]
    value: Any = None
    """The result, or the cause."""


def run_step(store: JobStore, task: Task, device: str, tick: Callable[[], None]) -> Any:
    workspace = store.workspace(task.job)
    with reaching_store():
        submitted = store.submitted(task.job).read_json()  # fails if the job was deleted, or the store is away
        match task.step:
            case "plan":
                planned = (
                    steps.read_plan(workspace) if workspace.key.exists() else steps.plan(workspace, Job(**submitted))
                )
                return {"trials": planned.rendered, "problems": list(planned.problems.values())}
            case "fit":
                return steps.fit(workspace, task.part)
            case "layout":
                return asdict(steps.layout(workspace))
            case "shard":
                return steps.make_shard(workspace, int(task.part), device, tick=tick)
        return steps.assemble(workspace, tick)


def perform(worker: WorkerProcess, store: JobStore, task: Task, device: str, stop: Callable[[], bool]) -> Outcome:
    patience = 4 * PATIENCE if task.step == "plan" else PATIENCE
    try:
        return Outcome(task, "done", worker.call(run_step, store, task, device, stop=stop, patience=patience))
    except Stopped:
        return Outcome(task, "stopped")
    except Crashed as error:
        return Outcome(task, "crashed", str(error))
    except SynthError as error:
        return Outcome(task, "refused", str(error))
    except OSError as error:
        if error.errno in _NO_ROOM:
            return Outcome(task, "refused", f"The disk is full ({error.strerror}). Free some space and resume the job.")
        return Outcome(task, "unreachable", f"The store cannot be used: {error.strerror or error}")
