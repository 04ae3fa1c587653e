"""CPU time and memory of each reader: `python -m benchmarks.reading`."""

import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np

import synth
from synth.fitting.retargeting import retarget
from synth.mocap.formats import read_recording
from synth.mocap.reading import read_trials
from synth.mocap.simulation import write_samples
from tests import c3d_writer, rig_writer
from tests.test_text_formats import motive, nexus, qualisys, text, trc

MARKERS = 60
USUAL_FRAMES = 2000


def _measure(name: str, path: Path) -> None:
    start = time.process_time()
    points = read_recording(path).points
    seconds = time.process_time() - start
    tracemalloc.start()
    read_recording(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    megabytes = (f"{size / 1e6:.1f}" for size in (path.stat().st_size, points.nbytes, peak))
    print(f"| {name} | {len(points):,} | {seconds:.2f} |", " | ".join(megabytes), "|")


def rigs(folder: Path) -> None:
    """A simulated walk, repeated, as BVH and as AMASS."""
    walk = next(iter(synth.fit(write_samples(folder)[0]).values())).motion
    for frames in USUAL_FRAMES, 10 * USUAL_FRAMES:
        motion = replace(walk, pose=walk.pose[np.arange(frames) % len(walk.pose)])
        (folder / "long.bvh").write_text(rig_writer.bvh(motion))
        np.savez(folder / "long.npz", **rig_writer.amass(motion))
        _measure("BVH", folder / "long.bvh")
        _measure("AMASS", folder / "long.npz")
        trial, start = read_trials(folder / "long.bvh")[0], time.process_time()
        retarget(trial)
        print(f"| Retargeting | {frames:,} | {time.process_time() - start:.2f} |")


def main() -> None:
    print("| Format | Frames | CPU s | File, MB | Points, MB | Peak memory, MB |")
    labels = [f"M{index}" for index in range(MARKERS)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "recording")
        for frames in USUAL_FRAMES, 10 * USUAL_FRAMES:
            points = np.random.default_rng(0).uniform(-2000, 2000, (frames, MARKERS, 3)).round(3)
            _measure("C3D", c3d_writer.write(path, points))
            for name, rows in {"TRC": trc, "Motive": motive, "Nexus": nexus, "QTM": qualisys}.items():
                path.write_text(text(rows(points, labels)), "utf-8")
                _measure(name, path)
            path.write_text(text(trc(points, labels), ";", ","), "utf-8")
            _measure("TRC, decimal commas", path)
        content = c3d_writer.write(path, points, {"POINT:FRAMES": 18.0 * frames}).read_bytes()
        path.write_bytes(content + content[-frames * MARKERS * 16 :] * 17)
        _measure("C3D, 30 minutes at 200 Hz", path)
        rigs(Path(scratch))


if __name__ == "__main__":
    main()
