"""Keeps what is slow to work out about a recording, keyed by content, in a folder that is deleted with it."""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import TypeVar

from filelock import FileLock

from synth.anatomy.keypoints import ANATOMICAL
from synth.body.library import fingerprint
from synth.body.model import Body
from synth.config.tables import table, table_names
from synth.fitting.assignment.assign import Assignment, assign_markers, needs_discovery
from synth.mocap.trial import Trial
from synth.storage.files import atomic, digest, file_digest, fit_cache, source_digest

Value = TypeVar("Value")
_MODULES = "body/activity", "body/model", "body/motion", "geometry/arrays", "pipeline/signatures"
_TABLES = "computed_points", "rigs", "skeleton"


@cache
def _code() -> str:
    """A digest of the code and tables that decide a fit or a signature. The body model has its own."""
    modules = [file_digest(files("synth") / f"{name}.py") for name in _MODULES]
    tables = [table(name) for name in (*_TABLES, *(f"marker_sets/{each}" for each in table_names("marker_sets")))]
    return digest(source_digest("synth.mocap", "synth.anatomy", "synth.fitting"), modules, tables, ANATOMICAL.names)


def cached(recording_sha256: str, body: str, inputs: object, make: Callable[[], Value]) -> Value:
    """What `make` returns, which must follow from the recording, the body model and these JSON inputs alone."""
    path = fit_cache(recording_sha256) / digest(_code(), fingerprint(body), inputs)
    with FileLock(path.with_suffix(".lock")):  # several workers may want one reference at once
        if path.exists():
            with path.open("rb") as stored:
                value: Value = pickle.load(stored)
            return value
        value = make()
        with atomic(path, private=True) as file:
            pickle.dump(value, file, protocol=5)
    return value


def cached_assignment(body: Body, trial: Trial, radius: float, mirror: bool = False) -> Assignment:
    """`assign_markers`. Where labels do not help it takes seconds, and both the scan and the fit need the result."""
    if not needs_discovery(trial):
        return assign_markers(body, trial, radius, mirror)
    inputs = repr(trial.markers), hashlib.sha256(trial.positions.tobytes()).hexdigest(), radius, mirror
    found = cached(file_digest(trial.path), body.name, inputs, lambda: assign_markers(body, trial, radius, mirror))
    return replace(found, trial=replace(found.trial, path=trial.path))
