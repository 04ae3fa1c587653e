"""Runs a job on this machine: one process a core, and no broker."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth import progress
from synth.body.library import load_body
from synth.errors import SynthError
from synth.files import PARTIAL, digest, file_digest, require_empty
from synth.pipeline import steps
from synth.pipeline.child import MEMORY_LIMIT, Child, Crashed
from synth.pipeline.job import Device, Job, Paths, load_job
from synth.pipeline.report import log, report_problems
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.scene.packs import read_index

TRIES = 3


def usable_cores() -> int:
    """As many as there is memory for."""
    cores = len(os.sched_getaffinity(0))
    return max(1, min(cores, int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / MEMORY_LIMIT)))


def device_name(device: str) -> str:
    return steps.renderer(device).stage.device


def generate(
    sources: Paths, out: str | Path, workers: int | None = None, device: Device = "auto", **options: Any
) -> Path:
    """Makes a dataset from C3D files, folders or a job file. Options are a job's keys, and override the file's.

    Called again after it was stopped, it makes only what is missing.
    """
    job, out = load_job(sources, **options), Path(out)
    workspace = Workspace.local(out)
    steps.director.cache_clear()
    with _claimed(workspace, job), _Crew(workers or usable_cores()) as crew:
        warm = crew.submit(device_name, device)
        planned = steps.plan(workspace, job)
        load_body(job.body)
        with progress.task("Fitting", len(planned.rendered), "trials") as advance:
            waiting = [
                trial
                for trial in planned.rendered
                if not workspace.motion(trial).exists() or not workspace.quality(trial).exists()
            ]
            advance(len(planned.rendered) - len(waiting))
            refusals = [
                reason
                for reason in crew.map(steps.fit, [(workspace, trial) for trial in waiting], lambda: advance(1))
                if reason
            ]
        report_problems([*planned.problems.values(), *refusals], usable=len(planned.rendered) - len(refusals))

        sizes = steps.layout(workspace)
        workspace.shards.forget_incomplete()
        missing = sorted(set(range(sizes.shards)) - workspace.shards.finished())
        log.info("Rendering on %s with %d worker(s).", warm.result(), crew.size)
        done = sizes.images - sum(len(sizes.indices(number)) for number in missing)
        with progress.task("Rendering", sizes.images, "images", done) as advance:
            crew.map(steps.make_shard, ((workspace, number, device) for number in missing), tick=partial(advance, 1))
        steps.assemble(workspace)
    return out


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


class _Crew:
    """Children, each with a thread that waits for it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._children = [Child() for _ in range(size)]
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()
        self._threads, self._stop = ThreadPoolExecutor(size), threading.Event()
        for child in self._children:
            self._idle.put(child)

    def __enter__(self) -> "_Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children:
            child.close()

    def submit(self, step: Callable[..., Any], *arguments: Any, tick: Callable[[], None] = lambda: None) -> Any:
        def run() -> Any:
            child = self._idle.get()
            try:
                for _ in range(TRIES):
                    try:
                        return child.call(step, *arguments, tick=tick, stop=self._stop.is_set)
                    except Crashed as error:
                        cause = error
                raise SynthError(
                    f"A step ({step.__name__}) failed {TRIES} times: {cause}\nRun the same command again to resume."
                )
            finally:
                self._idle.put(child)

        return self._threads.submit(run)

    def map(
        self,
        step: Callable[..., Any],
        calls: Iterable[tuple[Any, ...]],
        done: Callable[[], None] = lambda: None,
        tick: Callable[[], None] = lambda: None,
    ) -> list[Any]:
        """The results, in no order. The first failure is raised."""
        results, calls = [], iter(calls)
        while batch := [self.submit(step, *arguments, tick=tick) for arguments in islice(calls, 5000)]:
            for future in as_completed(batch):
                results.append(future.result())
                done()
        return results
