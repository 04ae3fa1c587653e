"""CPU time for an image, end to end, against the plain Cycles script at equal quality.

Arguments choose the cases. With `small`, all but `high` run on fewer shots, in about an hour of CPU.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import HERE, command, data, recordings, show, silenced
from plain import bare_frame, cpu_seconds, plain_frame
from quality import Comparison

from synth.dataset.layout import Dataset
from synth.geometry.arrays import spread
from synth.labels.annotate import annotate
from synth.pipeline import steps
from synth.pipeline.workspace import Workspace
from synth.scene.posing import pose_people

WALK = "cmu__02_01_walk"


class Case(NamedTuple):
    """A job, and how many images are made, scored against the reference, and timed by the plain script."""

    job: dict[str, Any]
    full: tuple[int, int, int]
    small: tuple[int, int, int] | None = None


CASES = {
    "default": Case({}, (1000, 40, 20), (240, 24, 8)),
    "four-people": Case({"hard_cases": {"group": 1}, "group_size": [4, 4]}, (300, 30, 8), (60, 24, 6)),
    "sequence": Case({"sequence": True, "scene": "gait-lab", "recordings": WALK}, (600, 10, 6), (150, 8, 2)),
    "plates": Case({"plates": "lab/four_cameras", "recordings": WALK}, (300, 8, 2), (96, 6, 1)),
    "1280x720": Case({"size": [1280, 720]}, (300, 10, 4), (60, 6, 2)),
    "1920x1080": Case({"size": [1920, 1080]}, (150, 8, 2), (40, 6, 1)),
    "draft": Case({"quality": "draft"}, (1000, 12, 8), (240, 8, 4)),
    "high": Case({"quality": "high"}, (8, 4, 2)),
}
WORKER_IMAGES = 600


def generate(out: Path, job: dict[str, Any], count: int, *options: object) -> tuple[float, float]:
    """The whole command's seconds, on the clock and of CPU."""
    job = job | {"recordings": [str(path) for path in recordings(job.get("recordings", "cmu__*"))]}
    if "plates" in job:
        job |= {"plates": str(data() / job["plates"]), "calibration": str(data() / job["plates"] / "Calib.toml")}
    out.with_suffix(".json").write_text(json.dumps(job | {"count": count, "splits": {"train": 1}}))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = command("generate", out.with_suffix(".json"), "--out", out, "--device", "cpu", *options)[0]
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(out: Path, name: str, small: bool) -> dict[str, Any]:
    case = CASES[name]
    count, scored, timed = case.small if small and case.small else case.full
    generate(out.with_name(f"{name}-short"), case.job, 4)  # caches the fits and plates, as a long job hardly notices
    short, whole = (
        generate(folder, case.job, images, *["--workers", 1] * small)[1]
        for folder, images in ((out.with_name(f"{name}-start"), 4), (out, count))
    )
    ours, further = whole / count, (whole - short) / (count - 4)
    sampler = steps.scene_sampler(Workspace.local(out))
    spaced = (sampler.shot(int(index)) for index in spread(np.arange(count), scored))
    shots = [
        shot for shot in spaced if any(not each["iscrowd"] for each in annotate(shot, pose_people(shot)).annotations)
    ]
    posed = [(shots[index], pose_people(shots[index])) for index in spread(np.arange(len(shots)), timed)]
    with silenced():
        comparison = Comparison(shots, sampler.settings.quality, 64 if small else 128)
        samples, frame_samples = comparison.plain_samples()
        counts = np.diff(np.round(samples * np.arange(len(posed) + 1))).astype(int).tolist()  # whole, with that mean
        frames = [plain_frame(*each, taken) for each, taken in zip(posed, counts, strict=True)]
        theirs = np.mean([cpu_seconds(frame, not sampler.settings.sequence) for frame in frames])
        bare = np.mean([cpu_seconds(bare_frame(*each), False) for each in posed]) if name == "default" else None
    people, frame = comparison.decibels(comparison.errors).tolist()
    return {
        "case": name, "images": count, "shots scored": len(shots), "our ms": 1000 * ours,
        "dB on people": people, "worst": -10 * np.log10(float(comparison.errors[:, 0].max())), "dB on the frame": frame,
        "plain samples to equal people": samples, "to equal the frame": frame_samples,
        "plain ms": 1000 * theirs, "ratio": theirs / ours,
        "our ms after the first four": 1000 * further, "ratio after them": theirs / further,
        "bare ms": bare and 1000 * bare, "ratio to bare": bare and bare / ours,
        "detail inside": comparison.detail(True), "outside": comparison.detail(False),
    }  # fmt: skip


def variety(out: Path) -> dict[str, Any]:
    scene_sampler = steps.scene_sampler(Workspace.local(out))
    people, places, cameras = set(), set(), set()
    for shot in map(scene_sampler.shot, range(scene_sampler.schedule.total)):
        people |= {(each.avatar.shape.coefficients.tobytes(), each.avatar.appearance) for each in shot.people}
        places.add(hash(tuple((mesh.vertices.tobytes(), mesh.texture) for mesh in shot.place.meshes)))
        cameras.add((shot.camera.K.tobytes(), shot.camera.t.tobytes()))
    rows = Dataset(out).read("train", "coco")
    heights = np.percentile([each["bbox"][3] / image["height"] for image, own in rows for each in own], (10, 50, 90))
    sizes = {"people's height in the frame: 10%, median, 90%": ", ".join(f"{value:.2f}" for value in heights)}
    counts = {"people": len(people), "places": len(places), "cameras": len(cameras)}
    return {"images": scene_sampler.schedule.total} | counts | sizes


def one_image(folder: Path) -> None:
    runs = [generate(folder / f"one{run}", {"recordings": WALK}, 1) for run in range(4)][1:]
    clock, cpu = np.min(runs, 0)
    show("One image from a cached fit, the best of three", [{"seconds": clock, "CPU seconds": cpu}])


def workers(folder: Path) -> None:
    one, two = (WORKER_IMAGES / generate(folder / f"by{n}", {}, WORKER_IMAGES, "--workers", n)[0] for n in (1, 2))
    show(f"Workers, images/s on {WORKER_IMAGES} images", [{"one": one, "two": two, "ratio": two / one}])


def main(folder: Path, names: list[str], small: bool) -> None:
    cases = [name for name, case in CASES.items() if case.small or not small]
    for name in names or [*cases, "one-image"] + ["workers"] * (not small):
        if name in CASES:
            show(f"Rendering: {name}", [compare(folder / name, name, small)])
        else:
            {"one-image": one_image, "workers": workers}[name](folder)
        if name == "default":
            show("Distinct in the default case", [variety(folder / name)])
            subprocess.run(
                [sys.executable, HERE / "breakdown.py", folder / name, str(20 if small else 100)], check=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), [name for name in sys.argv[1:] if name != "small"], "small" in sys.argv)
