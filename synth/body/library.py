"""Bodies by name. Each is built once, in a process of its own, and then read from the cache without torch."""

import subprocess
import sys
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from synth.body.model import Body
from synth.body.smplx import model_file
from synth.config.tables import table
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import atomic, cache_folder, digest, file_digest

USUAL_BUILD_SECONDS = 90


@cache
def fingerprint(name: str) -> str:
    """Changes whenever the built body would."""
    code = [file_digest(Path(__file__).with_name(f"{module}.py")) for module in ("build", name)]
    tables = [table(key) for key in ("landmarks", f"bodies/{name}")]
    return digest(code, tables, list(table("skeleton")), file_digest(model_file()) if name == "smplx" else None)


@cache
def load_body(name: str = "anny") -> Body:
    path = cache_folder("bodies") / f"{name}-{fingerprint(name)}.npz"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _build_apart(name, path)
    with np.load(path) as stored:
        return Body(name=name, **stored)


def _build_apart(name: str, path: Path) -> None:
    """The model's library takes gigabytes that this process then never holds, and reports no progress itself."""
    command = [sys.executable, "-P", "-m", __name__, name, str(path)]
    with (
        progress.task("Preparing the body", USUAL_BUILD_SECONDS, "steps") as advance,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as builder,
    ):
        waited = 0
        while builder.returncode is None:
            try:
                messages = builder.communicate(timeout=1)[1]
            except subprocess.TimeoutExpired:
                step = int(waited < USUAL_BUILD_SECONDS - 1)
                waited += step
                advance(step)
        advance(USUAL_BUILD_SECONDS - waited)
    if builder.returncode:
        cause = messages.strip().rpartition("\n")[2] or "it was killed; the first build needs about 4 GB of memory"
        raise SynthError(f"The {name} body could not be prepared: {cause}")


def _build(name: str, path: Path) -> None:
    from synth.body.anny import anny_rig
    from synth.body.build import build_body
    from synth.body.smplx import smplx_rig

    body = build_body(name, {"anny": anny_rig, "smplx": smplx_rig}[name]())
    with atomic(path) as file:
        np.savez(file, **{field.name: getattr(body, field.name) for field in fields(body) if field.name != "name"})


if __name__ == "__main__":
    try:
        _build(sys.argv[1], Path(sys.argv[2]))
    except SynthError as error:
        sys.exit(str(error))
