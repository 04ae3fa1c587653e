"""Images per second, end to end, against the plain Cycles script at equal quality. Arguments choose the cases."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from common import HERE, SYNTH, command, recordings, show, silenced, timed
from plain import PlainCycles
from quality import Comparison

from synth.dataset.layout import Dataset
from synth.geometry.arrays import spread
from synth.labels.annotate import annotate
from synth.pipeline import steps
from synth.pipeline.workspace import Workspace
from synth.processes.pool import usable_cores
from synth.scene.posing import pose_people
from synth.scene.sampler import SceneSampler
from synth.scene.shot import Shot

CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "default": (40, {"count": 1000}),
    "sequence": (10, {"count": 300, "sequence": True, "scene": "gait-lab", "recordings": "cmu__02_01_walk"}),
    "1280x720": (10, {"count": 120, "size": [1280, 720]}),
    "1920x1080": (8, {"count": 60, "size": [1920, 1080]}),
    "four-people": (12, {"count": 150, "hard_cases": {"group": 1}, "group_size": [4, 4]}),
    "draft": (12, {"count": 400, "quality": "draft"}),
    "high": (6, {"count": 80, "quality": "high"}),
}
"""How many of its shots are compared, and the job."""
WORKER_IMAGES = 400
TURN_SECONDS = 5


def generating(out: Path, settings: dict[str, Any]) -> list[object]:
    """The command's arguments."""
    files = [str(path) for path in recordings(settings.get("recordings", "cmu__*"))]
    job = out.with_suffix(".json")
    job.write_text(json.dumps(settings | {"recordings": files, "splits": {"train": 1}}))
    return ["generate", job, "--out", out]


def sampler_for(folder: Path, settings: dict[str, Any]) -> SceneSampler:
    """From a run of two images. That also caches the fits, which a long job hardly notices."""
    command(*generating(folder, settings | {"count": 2}))
    return steps.trial_run(Workspace.local(folder), settings["count"])


def race(arguments: list[object], shots: list[Shot], samples: float) -> tuple[float, float]:
    """Seconds for our whole command, and for one of the plain script's frames.

    Ours is suspended every few seconds for a frame of theirs, so that a shared machine's changing pace is the same for
    both. Their materials are made beforehand, and posing, labels and writing cost them nothing.
    """
    plain, posed = PlainCycles(), [(shot, pose_people(shot)) for shot in shots]
    for shot, people in posed:
        plain.render(shot, people, 1, shot.camera.pinhole.window(0, 0, 4, 4))
    counts = np.diff(np.round(samples * np.arange(len(shots) + 1))).astype(int).tolist()  # whole, with that mean
    ours, theirs = 0.0, defaultdict(list)

    def their_turn(index: int) -> None:
        theirs[index].append(timed(lambda: plain.render(*posed[index], counts[index]))[0])

    with subprocess.Popen([SYNTH, *map(str, arguments)], stderr=subprocess.DEVNULL, start_new_session=True) as process:
        for index in cycle(range(len(shots))):
            start = time.perf_counter()
            with suppress(subprocess.TimeoutExpired):
                process.wait(TURN_SECONDS)
            ours += time.perf_counter() - start
            if process.returncode is not None:
                break
            os.killpg(process.pid, signal.SIGSTOP)
            try:
                their_turn(index)
            finally:
                os.killpg(process.pid, signal.SIGCONT)
    if process.returncode:
        sys.exit(f"synth {arguments} failed.")
    for index in range(len(theirs), len(shots)):
        their_turn(index)
    return ours, float(np.mean([np.mean(seconds) for seconds in theirs.values()]))


def compare(out: Path, settings: dict[str, Any], compared: int) -> dict[str, Any]:
    scene_sampler = sampler_for(out.with_name(f"{out.name}-short"), settings)
    spaced = (scene_sampler.shot(int(index)) for index in spread(np.arange(settings["count"]), compared))
    shots = [shot for shot in spaced if annotate(shot, pose_people(shot)).annotations]
    with silenced():
        comparison = Comparison(shots, scene_sampler.settings.quality)
        samples = comparison.plain_samples()
        ours, theirs = race(generating(out, settings), shots, samples)
    rate = settings["count"] / ours
    row = {"images/s": rate, "dB": comparison.decibels.mean(), "worst dB": comparison.decibels.min()}
    row |= {"plain samples": samples, "plain images/s": 1 / theirs, "ratio": rate * theirs}
    return row | {f"detail {region}": comparison.detail(region) for region in ("inside", "outside", "on seams")}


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
    return {"people": len(people), "places": len(places), "cameras": len(cameras)} | sizes


def workers(folder: Path) -> None:
    settings = {"count": WORKER_IMAGES}
    sampler_for(folder / "short", settings)
    one, two = (WORKER_IMAGES / command(*generating(folder / f"by{n}", settings), "--workers", n)[0] for n in (1, 2))
    show(f"Workers, images/s on {WORKER_IMAGES} images", [{"one": one, "two": two, "ratio": two / one}])


def case(folder: Path, name: str) -> None:
    out, (compared, settings) = folder / name, CASES[name]
    row = compare(out, settings, compared)
    show(f"Rendering: {name}", [row])
    if name == "default":
        show(f"Distinct in {settings['count']} images", [variety(out)])
        cpu_seconds = usable_cores() / row["plain images/s"]
        subprocess.run([sys.executable, HERE / "breakdown.py", out, str(cpu_seconds)], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or [*CASES, "workers"]:
            if name == "workers":
                workers(Path(scratch))
            else:
                case(Path(scratch), name)
