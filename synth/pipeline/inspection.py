"""How recordings are understood, for `synth inspect`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from synth.fitting.fit import Fit
from synth.geometry.arrays import runs
from synth.mocap.axes import turned_upright
from synth.mocap.marker_map import MarkerMap, needs_static
from synth.mocap.reading import read_trials
from synth.mocap.recording import printable
from synth.mocap.trial import Trial
from synth.pipeline.batch_fitting import Outcome, fit_job
from synth.pipeline.job import JOB_SUFFIXES, Paths, RecordingEntry, load_job
from synth.reporting.errors import SynthError

Findings = dict[str, Any]


def inspect(
    file: Paths, static: str | Path | None = None, marker_map: str | Path | MarkerMap | None = None
) -> Findings | list[Findings]:
    """Says what recordings hold, how each label was understood, and how far each person's fit can be trusted.

    Args:
        file: One marker file; or a folder, a job file or a list of files and folders.
        static: The static trial. In a folder, static trials are also paired by themselves.
        marker_map: A marker map, or its file.

    Returns:
        For one marker file, its `rate` in Hz, `frames`, `duration` in seconds, `units`, `up` and `people`. Each person
        has `labels`, `gaps`, a `verdict`, `warnings` and, if they cannot be fitted, a `problem`. For anything else, a
        list of those, in which a file that cannot be read has no people and a `problem` of its own.

    Raises:
        SynthError: If the one file cannot be read.

    Example:
        >>> person = synth.inspect("walk.c3d")["people"][0]
        >>> person["verdict"], person["labels"]["LKNE"]
        ('good', 'left_knee_lateral')
    """
    job, outcomes = load_job(file, static=static, marker_map=marker_map), defaultdict(list)
    for outcome in fit_job(job):
        outcomes[outcome.path].append(outcome)
    if isinstance(file, str | Path) and Path(file).is_file() and Path(file).suffix.lower() not in JOB_SUFFIXES:
        (entry,) = job.recordings
        return _describe(entry, outcomes[entry.path]) | {"file": printable(str(file))}
    found = []
    for entry in job.recordings:
        try:
            found.append(_describe(entry, outcomes[entry.path]))
        except SynthError as error:
            found.append({"file": printable(entry.path), "people": [], "problem": str(error)})
    return found


def _describe(entry: RecordingEntry, outcomes: list[Outcome]) -> Findings:
    trials = read_trials(Path(entry.path), entry.marker_map)  # type: ignore[arg-type]
    results = {outcome.trial.person if outcome.trial else None: outcome.result for outcome in outcomes}
    fits = [result for result in results.values() if isinstance(result, Fit)]
    first = trials[0]
    return {
        "file": printable(entry.path),
        "rate": first.rate,
        "frames": len(first.positions),
        "duration": round(len(first.positions) / first.rate, 3),
        "units": first.units,
        "up": fits[0].report["up"] if fits else turned_upright(first).up,
        "people": [
            _person(trial, results.get(index) or results[None], index in results) for index, trial in enumerate(trials)
        ],
    }


def _person(trial: Trial, result: Fit | str, placed: bool) -> Findings:
    waits = not placed and needs_static(trial)
    if isinstance(result, Fit):
        judged = {key: result.report[key] for key in ("labels", "verdict", "warnings")}
    else:
        labels = {marker.label: marker.place or "unknown" for marker in trial.markers}
        labels |= {label: f"ignored: {why}" for label, why in trial.ignored.items()}
        judged = {"labels": labels, "verdict": "refused", "warnings": [result.partition("\n")[0]]}
    gaps = {
        marker.label: {
            "share": round(float(missing.mean()), 4),
            "longest_seconds": round(max(run.stop - run.start for run in runs(missing)) / trial.rate, 3),
        }
        for marker, missing in zip(trial.markers, ~trial.recorded.T, strict=True)
        if missing.any()
    }
    return {
        "name": trial.person,
        "marker_set": trial.marker_set,
        "markers": len(trial.markers),
        "gap_share": round(float(1 - trial.recorded.mean()), 4),
        "gaps": gaps,
        **judged,
        "notes": list(trial.notes),
        "measurements_mm": {
            name: round(1000 * value, 1) for name, value in trial.measurements.items() if "rotation" not in name
        },
        "needs_static_trial": waits,
        "problem": result if isinstance(result, str) and not waits else None,
    }
