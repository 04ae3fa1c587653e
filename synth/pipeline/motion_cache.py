"""Fits planned trials, through a cache that is keyed by content."""

import pickle
from contextlib import suppress
from functools import cache
from importlib.resources import files

from filelock import FileLock

from synth.anatomy.keypoints import ANATOMICAL
from synth.body.library import fingerprint
from synth.body.model import Shape
from synth.config.tables import table, table_names
from synth.fitting.fit import Fit, fit_trial
from synth.fitting.retargeting import retarget
from synth.fitting.rules import FitOptions
from synth.fitting.static import matching_static
from synth.mocap.reading import read_trials
from synth.pipeline.scan import Fetch, PlannedTrial
from synth.reporting.errors import SynthError
from synth.storage.files import atomic, digest, file_digest, fit_cache, source_digest

_MODULES = "body/activity", "body/model", "body/motion", "geometry/arrays"
_TABLES = "computed_points", "rigs", "skeleton"


@cache
def _code() -> str:
    """A digest of the code and tables that decide a fit. The body model has its own."""
    modules = [file_digest(files("synth") / f"{name}.py") for name in _MODULES]
    tables = [table(name) for name in (*_TABLES, *(f"marker_sets/{each}" for each in table_names("marker_sets")))]
    return digest(source_digest("synth.mocap", "synth.anatomy", "synth.fitting"), modules, tables, ANATOMICAL.names)


def fit_planned(planned: PlannedTrial, reference: PlannedTrial, options: FitOptions, fetch: Fetch) -> Fit:
    """With the shape of the subject's reference trial, unless that cannot be fitted."""
    shape = None
    if reference.id != planned.id:
        with suppress(SynthError):
            shape = _cached_fit(reference, None, options, fetch).motion.shape
    return _cached_fit(planned, shape, options, fetch)


def _cached_fit(planned: PlannedTrial, shape: Shape | None, options: FitOptions, fetch: Fetch) -> Fit:
    entry = planned.entry
    paths = [fetch(name) for name in (entry.path, entry.static) if name]
    for path, kind in zip(paths, ("recording", "static trial"), strict=False):
        if not path.is_file():
            raise SynthError(f"The {kind} {path} does not exist.")
    contents = [file_digest(path) for path in paths]
    inputs = (
        contents,
        planned.person,
        entry.model_dump(include={"marker_map"}),
        shape and shape.joints.tolist(),
    )
    cached = fit_cache(contents[0]) / digest(_code(), fingerprint(options.body), options.model_dump(), inputs)
    with FileLock(cached.with_suffix(".lock")):  # several workers may want one reference at once
        if cached.exists():
            with cached.open("rb") as stored:
                fit: Fit = pickle.load(stored)
            return fit
        people, *statics = (read_trials(path, entry.marker_map) for path in paths)  # type: ignore[arg-type]
        trial = people[planned.person]
        if trial.rotations is None:
            fit = fit_trial(trial, matching_static(trial, statics[0]) if statics else None, options, shape)
        else:
            fit = retarget(trial, options, shape)
        with atomic(cached, private=True) as file:
            pickle.dump(fit, file, protocol=5)
    return fit
