"""How recordings are understood, for `synth inspect`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from synth.fitting.fit import Fit
from synth.geometry.arrays import runs
from synth.mocap.axes import turned_upright
from synth.mocap.marker_map import MarkerMap, needs_static
from synth.mocap.recording import printable
from synth.mocap.trial import Trial
from synth.pipeline.batch_fitting import Outcome, fit_job
from synth.pipeline.job import JOB_SUFFIXES, load_job
from synth.reporting.errors import SynthError
from synth.storage.files import Paths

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
    job, outcomes, files = load_job(file, static=static, marker_map=marker_map), defaultdict(list), {}
    for outcome in fit_job(job, observe=lambda path, trials: files.update({path: _as_read(trials)})):
        outcomes[outcome.path].append(outcome)
    found = [_describe(entry.path, files.get(entry.path), outcomes[entry.path]) for entry in job.recordings]
    if isinstance(file, str | Path) and Path(file).is_file() and Path(file).suffix.lower() not in JOB_SUFFIXES:
        if "problem" in found[0]:
            raise SynthError(found[0]["problem"])
        return found[0] | {"file": printable(str(file))}
    return found


def _describe(path: str, as_read: Findings | None, outcomes: list[Outcome]) -> Findings:
    results = {outcome.trial.person if outcome.trial else None: outcome.result for outcome in outcomes}
    if as_read is None:
        return {"file": printable(path), "people": [], "problem": results[None]}
    people = [
        _judged(person, results.get(index) or results[None], index in results)
        for index, person in enumerate(as_read["people"])
    ]
    up = next((result.report["up"] for result in results.values() if isinstance(result, Fit)), as_read["up"])
    return {"file": printable(path), **as_read, "up": up, "people": people}


def _judged(person: Findings, result: Fit | str, placed: bool) -> Findings:
    waits = not placed and person["needs_static_trial"]
    if isinstance(result, Fit):
        judged = {key: result.report[key] for key in ("labels", "verdict", "warnings")} | {"problem": None}
    else:
        judged = {"verdict": "refused", "warnings": [result.partition("\n")[0]], "problem": None if waits else result}
    return person | judged | {"needs_static_trial": waits}


def _as_read(trials: list[Trial]) -> Findings:
    first = trials[0]
    return {
        "rate": first.rate,
        "frames": len(first.positions),
        "duration": round(len(first.positions) / first.rate, 3),
        "units": first.units,
        "up": turned_upright(first).up,
        "people": list(map(_person, trials)),
    }


def _person(trial: Trial) -> Findings:
    labels = {marker.label: marker.place or "unknown" for marker in trial.markers}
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
        "labels": labels | {label: f"ignored: {why}" for label, why in trial.ignored.items()},
        "notes": list(trial.notes),
        "measurements_mm": {
            name: round(1000 * value, 1) for name, value in trial.measurements.items() if "rotation" not in name
        },
        "needs_static_trial": needs_static(trial),
    }
