"""Runs a job on this machine, with no broker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from synth.body.library import load_body
from synth.config.choices import Device
from synth.dataset.layout import DESCRIPTION
from synth.pipeline.job import Job, load_job
from synth.pipeline.orchestrator import Orchestrator, run_step
from synth.pipeline.steps import StepResult, warm_up
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.processes.pool import WorkerPool, usable_cores
from synth.render.gpus import GpuLink, GpuPool
from synth.reporting import progress
from synth.reporting.errors import SynthError, refuse_newer
from synth.reporting.problems import log, report_problems
from synth.storage.files import PARTIAL, Paths, file_digest, require_empty

TINY_JOB = 8
"""Images."""


def generate(
    sources: Paths, out: str | Path, workers: int | None = None, device: Device = "auto", **options: Any
) -> Path:
    """Render a labelled dataset from marker recordings.

    Called again with the same `out`, it finishes a run that was stopped and repairs damaged images. With a higher
    `count` or more recordings, it extends the dataset. Skipped recordings, doubtful fits and anything unusual about
    the splits are logged as warnings on the `synth` logger.

    Args:
        sources: Recordings, folders of them, or one job file.
        out: The dataset's folder. The key to its subjects is written beside it, as `OUT.key.json`.
        workers: How many processes fit and render. By default one for each core.
        device: What to render on. `auto` takes a GPU, if there is one, for the `high` quality, and else the CPU.
        **options: Any keys of a job file, which override the file's.

    Returns:
        The dataset's folder.

    Raises:
        SynthError: If the job is not valid, no recording can be used, or `out` holds something else.

    Example:
        >>> synth.generate("recordings/", "ds", count=1000, scene="gym", hard_cases={"occluder": 0.5})
    """
    job, out = load_job(sources, **options), Path(out)
    workspace = Workspace.local(out)
    with _claimed(workspace), GpuPool(device) as gpus, WorkerPool(workers or usable_cores()) as pool:
        if not _is_tiny(job):
            for _ in range(min(pool.size, job.count or pool.size)):
                pool.submit(warm_up, job.body)  # while the recordings are read
        run, skipped = Orchestrator(workspace), []
        while run.step != "finished":
            if run.step == "fit":
                load_body(job.body)
                log.info("Rendering on %s with %d worker(s).", gpus.describe(job.quality), pool.size)
            for part, result in zip(run.due, _results(run, workspace, job, gpus.link, pool), strict=True):
                run.record(part, result)
                skipped += result.get("skipped", [])
                for note in result.get("notes", []):
                    log.warning("%s", note)
            if run.step != "plan":
                report_problems(skipped, run.usable_trials)
                skipped = []
            run.advance()
    return out


def _results(
    run: Orchestrator, workspace: Workspace, job: Job, gpus: GpuLink, pool: WorkerPool
) -> Iterator[StepResult]:
    """Run the parts that are due: fits and shards in the pool, and the steps that have one part in this process."""
    calls = ((workspace, run.step, part, None, gpus) for part in run.due)
    run_all = _here if _is_tiny(job) and len(run.due) == 1 else pool.map
    if run.step == "shard":
        with progress.task("Rendering", run.images, "images", run.images_done) as advance:
            yield from run_all(run_step, calls, partial(advance, 1))
    elif run.step == "fit":
        with progress.task("Fitting", run.trials, "trials", run.trials_done) as advance:
            for result in run_all(run_step, calls):
                advance(1)
                yield result
    else:
        yield run_step(workspace, run.step, "", job)


def _is_tiny(job: Job) -> bool:
    """Whether a worker would take longer to start than to finish. Blender is kept out of the caller's process."""
    return job.count is not None and job.count <= TINY_JOB and job.quality != "high"


def _here(
    step: Callable[..., Any], calls: Iterable[tuple[Any, ...]], tick: Callable[[], None] = lambda: None
) -> Iterator[Any]:
    """As `WorkerPool.map`, in this process. It uses one thread, as a worker does, so that sums round alike."""
    with threadpool_limits(1):
        results = [step(*arguments, tick=tick) for arguments in calls]
    return iter(results)


@contextmanager
def _claimed(workspace: Workspace) -> Iterator[None]:
    """Hold the output folder, which must be empty or a job's, for this process alone."""
    out, work = Path(workspace.dataset.url), Path(workspace.work.url)
    existed = out.exists()
    if (out / DESCRIPTION).exists() and not (workspace.schedule.exists() or workspace.shards.begun()):
        raise SynthError(
            f"{out} holds a dataset without the .work folder that extending or repairing it needs. It is left as it "
            "is. Choose another --out; `synth export` can join the two."
        )
    if workspace.mark.exists():
        refuse_newer(out, workspace.mark.read_json()["format_version"], FORMAT_VERSION)
    elif not (work.is_dir() and set(workspace.dataset.names()) <= {work.name, "lost+found"}):
        require_empty(out)
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", timeout=0):
            if not workspace.mark.exists():
                _keep_old_key(workspace)
                workspace.mark.write_json({"format_version": FORMAT_VERSION})
            for leftover in out.rglob(f".*{PARTIAL}"):
                with suppress(IsADirectoryError):
                    leftover.unlink(missing_ok=True)
            if not _has_images(workspace):
                workspace.schedule.remove()  # nothing rests on it yet, so the job may still be corrected
            try:
                yield
            except SynthError:
                if not _has_images(workspace):
                    for made in workspace.key, workspace.work if existed else workspace.dataset:
                        made.remove()
                raise
    except Timeout:
        raise SynthError(f"Another process is writing {out}. Wait for it, or stop it.") from None


def _has_images(workspace: Workspace) -> bool:
    return bool(workspace.shards.begun()) or (workspace.dataset / DESCRIPTION).exists()


def _keep_old_key(workspace: Workspace) -> None:
    """It may be the only key to a dataset that was moved away."""
    if (path := Path(workspace.key.url)).exists():
        path.rename(path.with_suffix(f".{file_digest(path)[:8]}.json")).chmod(0o600)
