"""Images per second, end to end, against the plain Cycles script at equal quality. Arguments choose the cases."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import HERE, command, recordings, show, silenced, timed
from plain import PlainCycles
from quality import Comparison

from synth.arrays import spread
from synth.dataset.layout import Dataset
from synth.pipeline import steps
from synth.pipeline.crew import usable_cores
from synth.pipeline.workspace import Workspace
from synth.scene.geometry import pose_people
from synth.scene.shot import Shot

CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "default": (40, {"count": 1000}),
    "sequence": (12, {"count": 400, "sequence": True, "scene": "gait-lab", "recordings": "cmu__02_01_walk"}),
    "1280x720": (12, {"count": 150, "size": [1280, 720]}),
    "1920x1080": (8, {"count": 80, "size": [1920, 1080]}),
    "four-people": (16, {"count": 200, "hard_cases": {"group": 1}, "group_size": [4, 4]}),
    "draft": (16, {"count": 500, "quality": "draft"}),
    "high": (8, {"count": 100, "quality": "high"}),
}
"""How many of its shots are compared, and the job."""
WORKER_IMAGES = 400


def generate(out: Path, settings: dict[str, Any], *options: object) -> float:
    """Images a second for the whole command, with start-up and assembly."""
    files = [str(path) for path in recordings(settings.get("recordings", "cmu__*"))]
    job = out.with_suffix(".json")
    job.write_text(json.dumps(settings | {"recordings": files, "splits": {"train": 1}}))
    return float(settings["count"] / command("generate", job, "--out", out, *options)[0])


def plain_seconds(shots: list[Shot], samples: float) -> float:
    """For each whole frame. Its materials are made beforehand, and posing, labels and writing cost it nothing."""
    plain, posed = PlainCycles(), [(shot, pose_people(shot)) for shot in shots]
    for shot, people in posed:
        plain.render(shot, people, 1, shot.lens.pinhole.window(0, 0, 4, 4))
    counts = sorted({math.floor(samples), math.ceil(samples)})
    seconds = [timed(lambda count=count: [plain.render(*each, count) for each in posed])[0] for count in counts]
    return float(np.interp(samples, counts, seconds)) / len(shots)


def compare(out: Path, rate: float, compared: int) -> dict[str, Any]:
    director = steps.director(Workspace.local(out))
    shown = np.array([image["id"] - 1 for image, people in Dataset(out).read("train", "coco") if people])
    shots = [director.shot(int(index)) for index in spread(shown, compared)]
    with silenced():
        comparison = Comparison(shots, director.recipe.quality)
        samples = comparison.plain_samples()
        theirs = 1 / plain_seconds(shots, samples)
    row = {"images/s": rate, "dB": comparison.decibels.mean(), "worst dB": comparison.decibels.min()}
    row |= {"plain samples": samples, "plain images/s": theirs, "ratio": rate / theirs}
    return row | {f"detail {region}": comparison.detail(region) for region in ("inside", "outside", "on seams")}


def variety(out: Path) -> dict[str, Any]:
    director = steps.director(Workspace.local(out))
    people, places, cameras = set(), set(), set()
    for shot in map(director.shot, range(director.schedule.total)):
        people |= {(each.character.shape.coefficients.tobytes(), each.character.look) for each in shot.people}
        places.add(hash(tuple((mesh.vertices.tobytes(), mesh.texture) for mesh in shot.place.meshes)))
        cameras.add((shot.lens.K.tobytes(), shot.lens.t.tobytes()))
    rows = Dataset(out).read("train", "coco")
    heights = np.percentile([each["bbox"][3] / image["height"] for image, own in rows for each in own], (10, 50, 90))
    sizes = {"people's height in the frame: 10%, median, 90%": ", ".join(f"{value:.2f}" for value in heights)}
    return {"people": len(people), "places": len(places), "cameras": len(cameras)} | sizes


def main(folder: Path, cases: list[str]) -> None:
    for name, settings in ("all", {}), ("walk", {"recordings": "cmu__02_01_walk"}):
        generate(folder / name, settings | {"count": 2})  # caches the fits, which a long job hardly notices
    for case in cases:
        out, (compared, settings) = folder / case, CASES[case]
        row = compare(out, generate(out, settings), compared)
        show(f"Rendering: {case}", [row])
        if case == "default":
            show(f"Distinct in {settings['count']} images", [variety(out)])
            cpu_seconds = usable_cores() / row["plain images/s"]
            subprocess.run([sys.executable, HERE / "breakdown.py", out, str(cpu_seconds)], check=True)
            one, two = (generate(folder / f"by{n}", {"count": WORKER_IMAGES}, "--workers", n) for n in (1, 2))
            show(f"Workers, images/s on {WORKER_IMAGES} images", [{"one": one, "two": two, "ratio": two / one}])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or list(CASES))
