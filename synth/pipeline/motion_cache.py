"""Fits planned trials, through a cache that is keyed by content."""

from contextlib import suppress

from synth.body.model import Shape
from synth.fitting.fit import Fit, fit_trial
from synth.fitting.retargeting import retarget
from synth.fitting.rules import FitOptions
from synth.fitting.static import matching_static
from synth.mocap.reading import read_trials
from synth.pipeline.fit_cache import cached, cached_assignment
from synth.pipeline.scan import Fetch, PlannedTrial
from synth.reporting.errors import SynthError
from synth.storage.files import file_digest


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

    def fit() -> Fit:
        people, *statics = (read_trials(path, entry.marker_map) for path in paths)  # type: ignore[arg-type]
        trial = people[planned.person]
        if trial.rotations is not None:
            return retarget(trial, options, shape)
        static = matching_static(trial, statics[0]) if statics else None
        return fit_trial(trial, static, options, shape, cached_assignment)

    return cached(contents[0], options.body, (options.model_dump(), inputs), fit)
