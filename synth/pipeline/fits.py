"""Fits planned trials, through a cache that is keyed by content."""

import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path

from synth import progress
from synth.body.library import fingerprint, load_body
from synth.errors import SynthError
from synth.files import cache_folder, digest, file_digest, source_digest, to_json, write_bytes
from synth.fitting.fit import Fit, fit_trial
from synth.fitting.rules import FitOptions
from synth.fitting.static import matching_static
from synth.mocap.reading import read_trials
from synth.pipeline.job import Paths, load_job
from synth.pipeline.report import report_problems
from synth.pipeline.survey import Fetch, Planned, survey


@cache
def _code() -> str:
    return source_digest("synth.mocap", "synth.anatomy", "synth.fitting", "synth.body", "synth.assets")


def fit_planned(planned: Planned, everyone: dict[str, Planned], options: FitOptions, fetch: Fetch) -> Fit:
    """With the subject's one shape, unless the trial that should give it cannot be fitted."""
    shape, entry = None, planned.entry
    if planned.reference != planned.id:
        with suppress(SynthError):
            shape = fit_planned(everyone[planned.reference], everyone, options, fetch).motion.shape
    paths = [fetch(name) for name in (entry.path, entry.static) if name]
    if not paths[-1].is_file():
        raise SynthError(f"The static trial {paths[-1]} does not exist.")
    inputs = (
        [file_digest(path) for path in paths],
        planned.person,
        entry.model_dump(include={"marker_map"}),
        shape and shape.joints.tolist(),
    )
    cached = cache_folder("fits") / digest(_code(), fingerprint(options.body), options.model_dump(), inputs)
    if cached.exists():
        fit: Fit = pickle.loads(cached.read_bytes())
        return fit
    people, *statics = (read_trials(path, entry.marker_map) for path in paths)  # type: ignore[arg-type]
    trial = people[planned.person]
    fit = fit_trial(trial, matching_static(trial, statics[0]) if statics else None, options, shape)
    write_bytes(cached, pickle.dumps(fit))
    return fit


def fit(sources: Paths, out: str | Path | None = None, **options: object) -> dict[str, Fit]:
    """Fits every person in C3D files, folders or a job file, and returns the fits by name.

    With `out`, writes NAME.npz, NAME.json and NAME.png there. Options are a job's: `static`, `marker_map`, `hip`,
    `body`, `shoulder_offset_mm`. A bad file is logged and passed over; if none can be fitted, it raises SynthError.
    """
    job = load_job(sources, **options)
    trials, problems = survey(job.recordings, Path)
    everyone = {trial.id: trial for trial in trials}
    fits: dict[str, Fit] = {}
    if trials:
        load_body(job.body)
    with progress.task("Fitting", len(trials), "trials") as advance:
        for trial in sorted(trials, key=lambda each: (each.entry.path, each.person)):
            name = Path(trial.entry.path).stem + f"_{trial.person + 1}" * (
                sum(each.file == trial.file for each in trials) > 1
            )
            name += f"_{trial.id}" * (name in fits)
            try:
                fits[name] = fit_planned(trial, everyone, job.fit_options, Path)
            except SynthError as error:
                problems[trial.id] = str(error)
            if out and name in fits:
                _write(Path(out), name, fits[name], trial)
            advance(1)
    report_problems(list(problems.values()), usable=len(fits))
    return fits


def _write(folder: Path, name: str, fitted: Fit, trial: Planned) -> None:
    from synth.fitting.picture import draw_fit

    origin = {"person": trial.name, "static_trial": trial.entry.static and Path(trial.entry.static).name}
    write_bytes(folder / f"{name}.npz", fitted.motion.to_bytes())
    write_bytes(folder / f"{name}.json", to_json(fitted.report | origin))
    write_bytes(folder / f"{name}.png", draw_fit(fitted))
