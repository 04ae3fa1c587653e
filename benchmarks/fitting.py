"""Accuracy and speed of the fit."""

import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import command, data, manifest, python_with, recordings, show, timed
from threadpoolctl import threadpool_limits

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.body.library import load_body
from synth.config.tables import SIDES, unsided
from synth.fitting.fit import Fit
from synth.fitting.rules import FitOptions
from synth.fitting.subject import calibrate_subject, read_subject
from synth.fitting.tracking import track
from synth.geometry.arrays import Points, length, present
from synth.mocap.formats import read_recording
from synth.mocap.marker_map import missing_landmarks
from synth.mocap.reading import read_trials
from synth.mocap.simulation import STATURES, simulate, write_simulation
from synth.storage.files import cache_folder

VICON = {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO", "wrist": "RAO"}
OPENSIM = """
import time, opensim
opensim.Logger.setLevelString("error")
tool = opensim.InverseKinematicsTool("ik_setup.xml")
tool.set_report_errors(True)
start = time.perf_counter()
tool.run()
print(time.perf_counter() - start)
"""


def _points(path: Path, fit: Fit) -> dict[str, Points]:
    """The file's points in the fit's world, by label."""
    recording, matrix = read_recording(path), fit.motion.source_to_world
    first_last = list(enumerate(recording.labels))[::-1]  # of a repeated label, the first is the one in use
    return {label: recording.points[:, i] @ matrix[:3, :3].T + matrix[:3, 3] for i, label in first_last}


def _mm(fit: Fit, name: str, points: Points) -> float:
    return float(1000 * np.nanmean(length(fit.motion.keypoints()[:, KEYPOINT[name]] - points)))


def accuracy() -> None:
    rows, vicon, landmarks = [], [], defaultdict(list)
    for row in (row for row in manifest() if "refuse" not in row["expected"]):
        path, static = (
            data() / "c3d" / row["file"],
            data() / "c3d" / row["static_trial"] if row["static_trial"] else None,
        )
        for name, fit in synth.fit(path, static=static).items():
            named, report = _points(path, fit), fit.report
            at = {
                meaning.split()[0]: named[label]
                for label, meaning in report["labels"].items()
                if label in report["marker_error_mm"]
            }
            seen = np.array([present(track) for track in at.values()]).T
            needed = set(missing_landmarks(set(at)))
            tracked = np.array(
                [
                    set(missing_landmarks({n for n, there in zip(at, frame, strict=True) if there})) == needed
                    for frame in seen
                ]
            )
            between = [
                _mm(fit, joint, (at[f"{joint}_lateral"] + at[f"{joint}_medial"]) / 2)
                for joint in (f"{side}_{part}" for side in SIDES for part in ("knee", "ankle"))
                if f"{joint}_medial" in at
            ]
            rows.append(
                {
                    "file": name,
                    "RMS, mm": report["marker_rms_mm"],
                    "valid, %": 100 * report["valid_share"],
                    "of tracked, %": 100 * fit.motion.valid[tracked].mean(),
                }
                | {
                    "rejected, %": 100 * report["rejected_share"],
                    "from midpoints, mm": float(np.mean(between)) if between else None,
                }
            )
            if "IOR" in row["marker_set"]:
                for landmark in at.keys() & KEYPOINT.keys():
                    landmarks[unsided(landmark)].append(_mm(fit, landmark, at[landmark]))
        if "LFEP" in named and "stairs" not in row["file"]:
            (fit,) = synth.fit(path, static=static, hip="davis").values()
            named = _points(path, fit)
            errors = {
                j: np.mean([_mm(fit, f"{s}_{j}", named[s[0].upper() + code]) for s in SIDES])
                for j, code in VICON.items()
                if f"L{code}" in named
            }
            values = list(errors.values())
            vicon.append(
                {
                    "file": path.stem,
                    **errors,
                    "legs": np.mean(values[:3]),
                    "arms": np.mean(values[3:]) if values[3:] else None,
                }
            )
    show("Fits", [*rows, {"file": "median", "RMS, mm": np.median([row["RMS, mm"] for row in rows])}])
    means = {key: np.mean([row[key] for row in vicon if row[key]]) for key in ("legs", "arms")}
    show("Distance to Vicon's centres with --hip davis, mm", [*vicon, {"file": "mean"} | means])
    show(
        "Landmark on the skin to its marker's centre, IOR-style files",
        [{"landmark": name, "mm": np.mean(values)} for name, values in sorted(landmarks.items())],
    )


def simulated(folder: Path) -> None:
    rows = []
    for name in STATURES:
        truth = simulate(name)
        (fit,) = synth.fit(write_simulation(folder / f"{name}.c3d", truth)).values()
        errors = {
            joint: _mm(fit, joint, track + fit.motion.source_to_world[:3, 3]) for joint, track in truth.joints.items()
        }
        rows.append(
            {"motion": name, "mean, mm": np.mean(list(errors.values())), "worst joint, mm": max(errors.values())}
        )
    show("Simulated motions against their truth", rows)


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
        ours, tracking = timed(lambda: track(calibration, trial))
    rates = len(errors) / theirs, len(tracking.valid) / ours
    show(
        "Pose solving on the running trial",
        [
            {
                "": "OpenSim",
                "seconds": theirs,
                "frames/s": rates[0],
                "marker RMS, mm": 1000 * np.sqrt(np.mean(errors**2)),
            },
            {
                "": "mocap-synth",
                "seconds": ours,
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
        speed(Path(scratch))
        commands(Path(scratch))
        accuracy()
        simulated(Path(scratch))
