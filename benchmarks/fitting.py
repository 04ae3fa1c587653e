"""Accuracy and speed of the fit, on the recordings in c3d/ and more/."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import command, data, python_with, recordings, show
from threadpoolctl import threadpool_limits

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.body.library import load_body
from synth.config.tables import SIDES, unsided
from synth.fitting.assignment.geometry import LIMB_JOINTS
from synth.fitting.fit import Fit, fit_trial
from synth.fitting.rules import FitOptions
from synth.fitting.subject import calibrate_subject, read_subject
from synth.fitting.tracking import track
from synth.geometry.arrays import Points, length, median
from synth.mocap.formats import find_recordings, read_recording
from synth.mocap.marker_map import bare_legs
from synth.mocap.reading import read_trials
from synth.mocap.simulation import STATURES, simulate, write_simulation
from synth.mocap.trial import Marker, Trial
from synth.pipeline.batch_fitting import Outcome, fit_job
from synth.pipeline.job import load_job
from synth.storage.files import cache_folder

VICON = {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO", "wrist": "RAO"}
OPENSIM = """
import time, opensim
opensim.Logger.setLevelString("error")
tool = opensim.InverseKinematicsTool("ik_setup.xml")
tool.set_report_errors(True)
start = time.process_time()
tool.run()
print(time.process_time() - start)
"""


def _points(path: Path, fit: Fit) -> dict[str, Points]:
    """The file's points in the fit's world, by label."""
    recording, matrix = read_recording(path), fit.motion.source_to_world
    first_last = list(enumerate(recording.labels))[::-1]  # of a repeated label, the first is the one in use
    return {label: recording.points[:, i] @ matrix[:3, :3].T + matrix[:3, 3] for i, label in first_last}


def _mm(fit: Fit, name: str, points: Points) -> float:
    distances = length(fit.motion.keypoints([name])[:, 0] - points)
    return float(1000 * np.nanmean(distances)) if np.isfinite(distances).any() else np.nan


def _mean_and_worst(title: str, errors: dict[str, float]) -> dict[str, object]:
    errors = {name: error for name, error in errors.items() if np.isfinite(error)}
    if not errors:
        return {}
    worst = max(errors, key=errors.__getitem__)
    return {f"{title}: mean": float(np.mean(list(errors.values()))), f"{title}: worst": f"{errors[worst]:.1f}, {worst}"}


def _fitted() -> list[tuple[Outcome, Fit]]:
    outcomes = list(fit_job(load_job([data() / "c3d", data() / "more"])))
    print("Refused:", *(each.name for each in outcomes if isinstance(each.result, str)))
    return [(each, each.result) for each in outcomes if isinstance(each.result, Fit)]


def accuracy() -> None:
    rows, landmarks = [], defaultdict(list)
    for outcome, fit in _fitted():
        named, report = _points(Path(outcome.path), fit), fit.report
        at = {place.split()[0]: named[label] for label, place in report["labels"].items() if label in named}
        between = {
            joint: _mm(fit, joint, (at[f"{joint}_lateral"] + at[f"{joint}_medial"]) / 2)
            for joint in LIMB_JOINTS
            if {f"{joint}_lateral", f"{joint}_medial"} <= at.keys()
        }
        figures = {"RMS, mm": report["marker_rms_mm"], "valid, %": 100 * report["valid_share"]}
        rows.append(
            {
                "file": outcome.name,
                "verdict": report["verdict"],
                **figures,
                **_mean_and_worst("from midpoints", between),
            }
        )
        if "IOR" in report["marker_set"]:
            for landmark in at.keys() & KEYPOINT.keys():
                landmarks[unsided(landmark)].append(_mm(fit, landmark, at[landmark]))
    show("Fits", [*rows, {"file": "median", "RMS, mm": np.median([row["RMS, mm"] for row in rows])}])
    print(Counter(row["verdict"] for row in rows))
    show(
        "Landmark on the skin to its marker's centre, IOR-style files",
        [{"landmark": name, "mm": np.nanmean(values)} for name, values in sorted(landmarks.items())],
    )


def against_vicon() -> None:
    rows = []
    for path in sorted([*data().glob("c3d/*.c3d"), *data().glob("more/*.c3d")]):
        if "LFEP" not in read_recording(path).labels or "stairs" in path.name:  # Vicon's shank is wrong on the stairs
            continue
        (fit,) = synth.fit(path, hip="davis").values()
        named = _points(path, fit)
        theirs = {f"{s}_{joint}": named.get(s[0].upper() + code) for joint, code in VICON.items() for s in SIDES}
        errors = {name: _mm(fit, name, centre) for name, centre in theirs.items() if centre is not None}
        doubtful = [name for name in errors if not fit.motion.measured[:, KEYPOINT[name]].any()]
        row: dict[str, object] = {"file": path.stem, "verdict": fit.report["verdict"]}
        for title, names in ("legs", LIMB_JOINTS[:6]), ("arms", LIMB_JOINTS[6:]):
            row |= _mean_and_worst(title, {name: errors[name] for name in names if name in errors})
        rows.append(row | {"not measured": ", ".join(doubtful)})
    show("Distance to Vicon's centres with --hip davis, mm", rows)


def _thinned(trial: Trial) -> Trial:
    rows = slice(None, None, len(trial.positions) // 200 + 1)
    arrays = {name: getattr(trial, name)[rows] for name in ("positions", "recorded", "spikes")}
    return replace(trial, rate=trial.rate / rows.step, events=(), **arrays)


def _stripped(trial: Trial, share: float) -> Trial:
    """With the markers shuffled, and this share of the names made meaningless on both sides."""
    random = np.random.default_rng(0)
    order, stems = random.permutation(len(trial.markers)), sorted({each.key.lstrip("LR") for each in trial.markers})
    unknown = set(random.choice(stems, round(share * len(stems)), replace=False))
    shuffled = enumerate(trial.markers[column] for column in order)
    markers = tuple(Marker(m.label, f"M{n}") if m.key.lstrip("LR") in unknown else m for n, m in shuffled)
    arrays = {name: getattr(trial, name)[:, order] for name in ("positions", "recorded", "spikes")}
    return replace(trial, markers=markers, **arrays)


def _limb_joints(trial: Trial) -> tuple[Points, np.ndarray] | None:
    """In the file's axes and in metres, with which of them are measured. None if the fit is refused."""
    try:
        motion = fit_trial(trial).motion
    except synth.SynthError:
        return None
    turn, shift = motion.source_to_world[:3, :3], motion.source_to_world[:3, 3]
    measured = motion.measured[:, [KEYPOINT[name] for name in LIMB_JOINTS]].any(0)
    return (motion.keypoints(LIMB_JOINTS) - shift) @ turn / np.abs(turn).max(), measured


def unknown_labels(share: float = 1) -> None:
    """Each file's first person with a share of the labels made meaningless, against the fit that had them.

    A recording is judged by its worst joint among those that the labelled fit measures.
    """
    results: dict[str, Counter[str]] = defaultdict(Counter)
    rows = []
    for path in sorted([*find_recordings(data() / "c3d"), *find_recordings(data() / "more")]):
        try:
            trial = _thinned(read_trials(path)[0])
        except synth.SynthError:
            continue
        if bare_legs(trial.places) or not (labelled := _limb_joints(trial)):
            continue
        (theirs, known), start = labelled, time.process_time()
        row: dict[str, object] = {"file": path.stem, "kind": "full body" if known[8:].any() else "no arms"}
        band = "refused"
        if unlabelled := _limb_joints(_stripped(trial, share)):
            ours, measured = unlabelled
            errors = 1000 * median(length(ours - theirs))
            worst = errors[known].max()
            band = "within 20 mm" if worst < 20 else "20 to 40 mm" if worst < 40 else "over 40 mm"
            row |= {"worst, mm": worst, "worst that is measured": errors[known & measured].max(initial=0)}
            row |= {"measured": f"{(known & measured).sum()} of {known.sum()}"}
        results[str(row["kind"])][band] += 1
        rows.append(row | {"CPU seconds": time.process_time() - start})
        print(*rows[-1].values(), file=sys.stderr)
    show(f"With {share:.0%} of the labels removed", rows)
    show("Recordings by their worst limb joint", [{"": kind, **counts} for kind, counts in results.items()])


def some_unknown_labels() -> None:
    unknown_labels(1 / 3)


def simulated(folder: Path) -> None:
    rows = []
    for name in STATURES:
        truth = simulate(name)
        (fit,) = synth.fit(write_simulation(folder / f"{name}.c3d", truth)).values()
        floor = fit.motion.source_to_world[:3, 3]
        errors = {joint: _mm(fit, joint, track + floor) for joint, track in truth.joints.items() if "hip" not in joint}
        rows.append({"motion": name, **_mean_and_worst("mm", errors)})
    show("Simulated motions against their truth, hips left out", rows)


def speed(folder: Path) -> None:
    work = shutil.copytree(data() / "opensim", folder / "opensim", copy_function=shutil.copyfile)
    work.chmod(0o755)
    output = subprocess.run(
        [python_with("opensim", "opensim==4.6"), "-c", OPENSIM], cwd=work, capture_output=True, text=True, check=True
    )
    theirs = float(output.stdout.split()[-1])
    table = next(work.rglob("*marker_errors.sto")).read_text().split("marker_error_max")[-1]
    errors = np.loadtxt(table.splitlines())[:, 2]

    trial, static = (read_trials(path)[0] for path in recordings("opensim__run", "opensim__run_static"))
    with threadpool_limits(1):
        subject = read_subject(trial, static, FitOptions())
        trial, calibration = subject.own.trial, calibrate_subject(subject, FitOptions())
        start = time.process_time()
        tracking = track(calibration, trial)
        ours = time.process_time() - start
    rates = len(errors) / theirs, len(tracking.valid) / ours
    show(
        "Pose solving on the running trial",
        [
            {
                "": "OpenSim",
                "CPU seconds": theirs,
                "frames/s": rates[0],
                "marker RMS, mm": 1000 * np.sqrt(np.mean(errors**2)),
            },
            {
                "": "mocap-synth",
                "CPU seconds": ours,
                "frames/s": rates[1],
                "marker RMS, mm": 1000 * np.sqrt(np.nanmean(tracking.errors**2)),
                "ratio": rates[1] / rates[0],
            },
        ],
    )


def commands(folder: Path) -> None:
    long = [
        write_simulation(folder / f"walk, {minutes} min.c3d", simulate("walk", cycles=minutes * 60 / 1.1))
        for minutes in (1, 10)
    ]
    batches = [folder / f"{count} walks" for count in (5, 50)]
    for seed in range(55):
        walk = simulate("walk", 1.5 + 0.04 * (seed // 5), seed=seed)
        write_simulation(batches[seed >= 5] / f"{seed}.c3d", walk)
    rows = []
    for path in *recordings("cmu__02_01_walk"), *long, *batches:
        seconds, megabytes = command("fit", path, "--out", folder / "out")
        looking = command("inspect", path)[0] if path.is_file() else None
        rows.append({"input": path.stem, "synth fit, s": seconds, "peak MB": megabytes, "synth inspect, s": looking})
    show("Whole commands, with an empty cache of fits", rows)


if __name__ == "__main__":
    load_body()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "bodies").symlink_to(cache_folder("bodies"))
        os.environ["SYNTH_CACHE"] = scratch
        parts = {"speed": speed, "commands": commands, "simulated": simulated}
        parts |= {
            part.__name__: lambda _, part=part: part()
            for part in (accuracy, against_vicon, unknown_labels, some_unknown_labels)
        }
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
