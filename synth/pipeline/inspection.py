"""How a C3D file is understood, for `synth inspect`."""

from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from synth.fitting.rules import FitOptions
from synth.fitting.static import matching_static
from synth.fitting.subject import calibrate_trial
from synth.geometry.arrays import runs
from synth.mocap.marker_map import MarkerMap, needs_static
from synth.mocap.reading import read_trials
from synth.mocap.trial import Trial
from synth.reporting.errors import SynthError


def inspect(
    file: str | Path, static: str | Path | None = None, marker_map: str | Path | MarkerMap | None = None
) -> dict[str, Any]:
    """A person who cannot be placed on a body has the reason under `problem`."""
    names = MarkerMap.read(Path(marker_map)) if isinstance(marker_map, str | Path) else marker_map
    trials = read_trials(Path(file), names)
    standing = read_trials(Path(static), names) if static else None
    first = trials[0]
    return {
        "file": str(file),
        "rate": first.rate,
        "frames": len(first.positions),
        "duration": round(len(first.positions) / first.rate, 3),
        "units": first.units,
        "up": first.up,
        "people": [_person(trial, matching_static(trial, standing) if standing else None) for trial in trials],
    }


def _person(trial: Trial, static: Trial | None) -> dict[str, Any]:
    labels = {marker.label: marker.place or "unknown" for marker in trial.markers} | {
        label: f"ignored: {why}" for label, why in trial.ignored.items()
    }
    problem, waits = None, needs_static(trial) and not static
    if not waits:
        try:
            with threadpool_limits(1):
                labels = calibrate_trial(trial, static, FitOptions()).labels
        except SynthError as error:
            problem = str(error)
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
        "labels": labels,
        "measurements_mm": {name: round(1000 * value, 1) for name, value in trial.measurements.items()},
        "needs_static_trial": waits,
        "problem": problem,
    }
