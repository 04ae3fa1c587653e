"""Runs a job on this machine, with no broker."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth.body.library import load_body
from synth.config.choices import Device
from synth.packs.library import read_index
from synth.pipeline import steps
from synth.pipeline.job import Job, Paths, load_job
from synth.pipeline.worker_pool import WorkerPool, usable_cores
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import log, report_problems
from synth.storage.files import PARTIAL, digest, file_digest, require_empty


def generate(
    sources: Paths, out: str | Path, workers: int | None = None, device: Device = "auto", **options: Any
) -> Path:
    """Makes a dataset from C3D files, folders or a job file. Options are a job's keys, and override the file's.

    Called again after it was stopped, it makes only what is missing.
    """
    job, out = load_job(sources, **options), Path(out)
    workspace = Workspace.local(out)
    steps.scene_sampler.cache_clear()
    with _claimed(workspace, job), WorkerPool(workers or usable_cores()) as pool:
        chosen = pool.submit(steps.device_name, device)  # Blender starts while the recordings are read
        planned = steps.plan(workspace, job)
        load_body(job.body)
        log.info("Rendering on %s with %d worker(s).", chosen.result(), pool.size)  # or failing, before any long step
        _fit(pool, workspace, planned)
        _render(pool, workspace, device)
        steps.assemble(workspace)
    return out


def _fit(pool: WorkerPool, workspace: Workspace, planned: steps.Plan) -> None:
    refusals = []
    with progress.task("Fitting", len(planned.rendered), "trials") as advance:
        for reason in pool.map(steps.fit, ((workspace, trial) for trial in planned.rendered)):
            refusals += [reason] if reason else []
            advance(1)
    report_problems([*planned.problems.values(), *refusals], usable=len(planned.rendered) - len(refusals))


def _render(pool: WorkerPool, workspace: Workspace, device: Device) -> None:
    sizes = steps.layout(workspace)
    workspace.shards.forget_incomplete()
    missing, done = sizes.remaining(workspace.shards.finished())
    with progress.task("Rendering", sizes.images, "images", done) as advance:
        list(pool.map(steps.make_shard, ((workspace, number, device) for number in missing), partial(advance, 1)))


@contextmanager
def _claimed(workspace: Workspace, job: Job) -> Iterator[None]:
    """The output folder, if it is empty or holds this very job, for this process alone."""
    out, mark = Path(workspace.dataset.url), workspace.work / "job.json"
    files = sorted(
        digest(
            [file_digest(Path(path)) if Path(path).is_file() else None for path in (entry.path, entry.static or "")],
            entry.model_dump(include={"subject", "marker_map"}),
        )
        for entry in job.recordings
    )
    packs = [read_index(workspace.pack(name))["sha256"] for name in job.assets]
    identity = {"format_version": FORMAT_VERSION, "job": digest(job.settings(), files, packs, version("mocap-synth"))}
    fresh, existed = not mark.exists(), out.exists()
    if fresh and not (out.is_dir() and [path.name for path in out.iterdir()] == [".work"]):
        require_empty(out)
    elif not fresh and mark.read_json() != identity:
        raise SynthError(
            f"{out} holds a dataset from other recordings or settings, which is left as it is. Choose another --out."
        )
    if fresh and workspace.key.exists():
        _keep_old_key(workspace)
    Path(workspace.work.url).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(Path(workspace.work.url) / "lock", timeout=0):
            mark.write_json(identity)
            for leftover in out.rglob(f".*{PARTIAL}"):
                leftover.unlink(missing_ok=True)
            try:
                yield
            except SynthError:
                if not workspace.shards.finished():  # nothing to resume, so leave the folder free for a corrected job
                    workspace.work.remove()
                    workspace.key.remove()
                    if not existed:
                        workspace.dataset.remove()
                raise
    except Timeout:
        raise SynthError(f"Another process is writing {out}. Wait for it, or stop it.") from None


def _keep_old_key(workspace: Workspace) -> None:
    """It may be the only key to a dataset that was moved away."""
    path = Path(workspace.key.url)
    path.rename(path.with_suffix(f".{file_digest(path)[:8]}.json"))
