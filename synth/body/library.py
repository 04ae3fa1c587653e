"""Bodies by name. Each is built once, in a process of its own, and then read from the cache without torch."""

import time
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from synth.body.model import Body
from synth.body.smplx import model_file
from synth.config.tables import table
from synth.processes.worker import Crashed, WorkerProcess
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import atomic, cache_folder, digest, file_digest

USUAL_BUILD_SECONDS = 90


@cache
def fingerprint(name: str) -> str:
    """A digest of the code and data that make a body model, which changes whenever the built body would."""
    code = [file_digest(Path(__file__).with_name(f"{module}.py")) for module in ("build", name)]
    tables = [table(key) for key in ("landmarks", f"bodies/{name}")]
    return digest(code, tables, list(table("skeleton")), file_digest(model_file()) if name == "smplx" else None)


@cache
def load_body(name: str = "anny") -> Body:
    """The body model `anny` or `smplx`. The first call on a machine builds it, which takes about 90 s."""
    path = cache_folder("bodies") / f"{name}-{fingerprint(name)}.npz"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _build_in_child(name, path)
    with np.load(path) as stored:
        return Body(name=name, **stored)


def _build_in_child(name: str, path: Path) -> None:
    """The model's library takes gigabytes that this process then never holds. The progress bar counts seconds."""
    with (
        progress.task("Preparing the body", USUAL_BUILD_SECONDS, "steps") as advance,
        WorkerProcess(one_thread=False) as worker,
    ):
        start, shown = time.monotonic(), 0

        def show_time() -> bool:
            nonlocal shown
            before, shown = shown, min(int(time.monotonic() - start), USUAL_BUILD_SECONDS - 1)
            advance(shown - before)
            return False

        try:
            worker.call(_build, name, path, stop=show_time, timeout=3600)
        except Crashed as cause:
            raise SynthError(f"The {name} body, which needs 4 GB of memory to prepare, failed: {cause}") from None
        advance(USUAL_BUILD_SECONDS - shown)


def _build(name: str, path: Path) -> None:
    from synth.body.anny import anny_rig
    from synth.body.build import build_body
    from synth.body.smplx import smplx_rig

    body = build_body(name, {"anny": anny_rig, "smplx": smplx_rig}[name]())
    with atomic(path) as file:
        np.savez(file, **{field.name: getattr(body, field.name) for field in fields(body) if field.name != "name"})
