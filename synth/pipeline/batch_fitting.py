"""Fits recordings without making a dataset, for `synth fit` and `synth inspect`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

from synth.body.library import load_body
from synth.fitting.fit import Fit
from synth.fitting.rules import FitOptions
from synth.mocap.recording import printable
from synth.pipeline.fit_folder import FitFolder
from synth.pipeline.job import Job, load_job
from synth.pipeline.motion_cache import fit_planned
from synth.pipeline.scan import Observer, PlannedTrial, scan
from synth.processes.pool import WorkerPool, usable_cores
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import report_problems
from synth.storage.files import Paths

TRIALS_FOR_A_WORKER = 2
"""Fewer are fitted in less time than it takes to start one."""


@dataclass(frozen=True)
class Outcome:
    """What became of one person in a file, or of a file in which nobody could be placed."""

    path: str
    name: str
    """The file's name, then the person's number if it holds several."""
    trial: PlannedTrial | None
    result: Fit | str
    """The fit, or why it was refused."""
    picture: bytes = b""


def fit(sources: Paths, out: str | Path | None = None, *, opensim: bool = False, **options: object) -> dict[str, Fit]:
    """Fits a body to every person in some recordings.

    Args:
        sources: Marker, BVH or AMASS files, folders of them, or one job file.
        out: A folder for each fit's NAME.npz, NAME.json and NAME.png, and for summary.csv and summary.html. A fit of
            another recording that is there already is never overwritten.
        opensim: Also write each fit's keypoints to NAME.trc and its joint angles to NAME.mot, and plot its gait cycle.
        **options: A job's `static`, `marker_map`, `hip`, `body` and `shoulder_offset_mm`.

    Returns:
        The fits by NAME. A recording that is refused is logged and left out.

    Raises:
        SynthError: If no recording can be fitted.

    Example:
        >>> walk = synth.fit("walk.c3d", "fits")["walk"]
        >>> walk.report["verdict"], walk.motion.keypoints().shape  # frames, keypoints, and x, y, z in metres
        ('good', (330, 70, 3))
    """
    if opensim and not out:
        raise SynthError("OpenSim's files need a folder. Pass `out` too.")
    folder = FitFolder(Path(out), opensim) if out else None
    fits: dict[str, Fit] = {}
    refusals = []
    for outcome in fit_job(load_job(sources, **options), pictures=bool(out)):
        name = outcome.name
        if folder:
            name = folder.add(name, outcome.path, outcome.trial, outcome.result, outcome.picture)
        if isinstance(outcome.result, str):
            refusals.append(outcome.result)
        else:
            fits[f"{name}_{len(fits) + 1}" if name in fits else name] = outcome.result
    if folder:
        folder.write_summary()
    report_problems(refusals, usable=len(fits))
    return fits


def fit_job(job: Job, pictures: bool = False, observe: Observer | None = None) -> Iterator[Outcome]:
    """Fits each of a job's trials with its static trial, on every core, in the order of the files' paths."""
    trials, problems = scan(job.recordings, Path, observe=observe)
    if trials:
        load_body(job.body)
    by_id, people = {trial.id: trial for trial in trials}, Counter(trial.file for trial in trials)
    trials = sorted(trials, key=lambda trial: (trial.entry.path, trial.person))
    calls = [(trial, by_id[trial.reference], job.fit_options, pictures) for trial in trials]
    with (
        WorkerPool(max(1, min(usable_cores(), len(calls) // TRIALS_FOR_A_WORKER))) as pool,
        progress.task("Fitting", len(calls), "trials") as advance,
    ):
        results = pool.map(fit_and_draw, calls) if pool.size > 1 else starmap(fit_and_draw, calls)
        for trial, result in zip(trials, results, strict=True):
            name = printable(Path(trial.entry.path).stem) + (f"_{trial.person + 1}" if people[trial.file] > 1 else "")
            yield Outcome(trial.entry.path, name, trial, *result)
            advance(1)
    for path, problem in problems.items():
        yield Outcome(path, printable(Path(path).stem), None, problem)


def fit_and_draw(
    trial: PlannedTrial, reference: PlannedTrial, options: FitOptions, picture: bool
) -> tuple[Fit | str, bytes]:
    """The fit or why it is refused, and its picture if one is wanted."""
    try:
        fitted = fit_planned(trial, reference, options, Path)
    except SynthError as error:
        return str(error), b""
    if not picture:
        return fitted, b""
    from synth.fitting.picture import draw_fit

    return fitted, draw_fit(fitted)
