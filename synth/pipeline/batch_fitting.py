"""Fits without a dataset, for `synth fit`."""

from collections import Counter
from itertools import starmap
from pathlib import Path

from synth.body.library import load_body
from synth.fitting.fit import Fit
from synth.fitting.rules import FitOptions
from synth.pipeline.job import Paths, load_job
from synth.pipeline.motion_cache import fit_planned
from synth.pipeline.scan import PlannedTrial, scan
from synth.pipeline.worker_pool import WorkerPool, usable_cores
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import report_problems
from synth.storage.files import to_json, write_bytes

TRIALS_FOR_A_WORKER = 2
"""Fewer are fitted in less time than it takes to start one."""


def fit(sources: Paths, out: str | Path | None = None, **options: object) -> dict[str, Fit]:
    """Fits every person in C3D files, folders or a job file, and returns the fits by name.

    With `out`, writes NAME.npz, NAME.json and NAME.png there. Options are a job's: `static`, `marker_map`, `hip`,
    `body`, `shoulder_offset_mm`. A bad file is logged and passed over; if none can be fitted, it raises SynthError.
    """
    job = load_job(sources, **options)
    trials, problems = scan(job.recordings, Path)
    if trials:
        load_body(job.body)
    by_id, named, fits = {trial.id: trial for trial in trials}, _by_name(trials), {}
    calls = [(trial, by_id[trial.reference], job.fit_options, name, out) for name, trial in named.items()]
    with (
        WorkerPool(max(1, min(usable_cores(), len(calls) // TRIALS_FOR_A_WORKER))) as pool,
        progress.task("Fitting", len(calls), "trials") as advance,
    ):
        results = pool.map(fit_and_write, calls) if pool.size > 1 else starmap(fit_and_write, calls)
        for name, result in zip(named, results, strict=True):
            if isinstance(result, str):
                problems[named[name].id] = result
            else:
                fits[name] = result
            advance(1)
    report_problems(list(problems.values()), usable=len(fits))
    return fits


def _by_name(trials: list[PlannedTrial]) -> dict[str, PlannedTrial]:
    """The file's name, then the person's number if it has several, then the trial's id if another file is so named."""
    people, named = Counter(trial.file for trial in trials), {}
    for trial in sorted(trials, key=lambda each: (each.entry.path, each.person)):
        name = Path(trial.entry.path).stem + (f"_{trial.person + 1}" if people[trial.file] > 1 else "")
        named[f"{name}_{trial.id}" if name in named else name] = trial
    return named


def fit_and_write(
    trial: PlannedTrial, reference: PlannedTrial, options: FitOptions, name: str, out: str | Path | None
) -> Fit | str:
    """The fit, or why it is refused."""
    try:
        fitted = fit_planned(trial, reference, options, Path)
    except SynthError as error:
        return str(error)
    if out:
        from synth.fitting.picture import draw_fit

        origin = {"person": trial.name, "static_trial": trial.entry.static and Path(trial.entry.static).name}
        write_bytes(Path(out, f"{name}.npz"), fitted.motion.to_bytes())
        write_bytes(Path(out, f"{name}.json"), to_json(fitted.report | origin))
        write_bytes(Path(out, f"{name}.png"), draw_fit(fitted))
    return fitted
