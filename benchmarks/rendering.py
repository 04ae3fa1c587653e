"""Images per second, end to end, against the plain Cycles script at equal quality. Arguments choose the cases."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import command, recordings, show, timed
from plain import PlainCycles

from synth.arrays import Array, spread
from synth.labels.annotate import annotate
from synth.pipeline import steps
from synth.pipeline.local import usable_cores
from synth.pipeline.workspace import Workspace
from synth.render import sensor
from synth.render.renderer import Renderer
from synth.render.stage import Stage
from synth.scene.geometry import pose_people
from synth.scene.shot import Shot

REFERENCE_SAMPLES = 256
PATCH = 160
"""The reference is rendered on a square of this side, in the middle of the people."""
TIMED_SHOTS, SCORED_SHOTS = 24, 6
CASES: dict[str, dict[str, Any]] = {
    "default": {"count": 300},
    "sequence": {"count": 300, "sequence": True, "scene": "gait-lab", "recordings": "cmu__02_01_walk"},
    "1280x720": {"count": 60, "size": [1280, 720]},
    "1920x1080": {"count": 40, "size": [1920, 1080]},
    "four-people": {"count": 60, "hard_cases": {"group": 1}, "group_size": [4, 4]},
    "draft": {"count": 100, "quality": "draft"},
    "high": {"count": 50, "quality": "high"},
}


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Blender reports every file that it saves."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)


def generate(folder: Path, name: str, settings: dict[str, Any], *options: object) -> tuple[float, list[Shot]]:
    """Seconds an image for the whole command, start-up and assembly included, and a sample of its shots."""
    files = [str(path) for path in recordings(settings.get("recordings", "cmu__*"))]
    (folder / "job.json").write_text(json.dumps(settings | {"recordings": files, "splits": {"train": 1}}))
    seconds = command("generate", folder / "job.json", "--out", folder / name, *options)[0]
    director = steps.director(Workspace.local(folder / name))
    few = TIMED_SHOTS * 640 * 480 // np.prod(settings.get("size", (640, 480))) + 4
    return seconds / settings["count"], [
        director.shot(int(index)) for index in spread(np.arange(settings["count"]), few)
    ]


def detail(image: Array, mask: Array) -> float:
    """Root mean square of what a small blur removes: noise and sharpness together."""
    return float(np.sqrt(np.mean((image - cv2.GaussianBlur(image, (0, 0), 1))[mask] ** 2)))


def compare(name: str, seconds: float, shots: list[Shot], quality: str) -> dict[str, Any]:
    cores = usable_cores()
    scored = [
        (shot := replace(each, lens=each.lens.pinhole), pose_people(shot))
        for each in shots[:: max(1, len(shots) // SCORED_SHOTS)][:SCORED_SHOTS]
    ]
    renderer = Renderer("cpu", cores)
    ours = [renderer.radiance(*each, quality) for each in scored]
    plain, patches = PlainCycles(cores), []
    for (shot, people), (image, alpha) in zip(scored, ours, strict=True):
        corner = (
            (np.median(np.argwhere(alpha > 0.5), axis=0) - PATCH / 2)
            .clip(0, np.subtract(alpha.shape, PATCH))
            .astype(int)
        )
        area, view = (
            np.s_[corner[0] : corner[0] + PATCH, corner[1] : corner[1] + PATCH],
            shot.lens.window(*corner[::-1], PATCH, PATCH),
        )
        gain = np.float32(sensor.meter(image, alpha))
        patches.append(
            (
                view,
                gain,
                alpha[area] > 0.5,
                sensor.tone(gain * plain.render(shot, people, REFERENCE_SAMPLES, view)),
                sensor.tone(gain * image[area]),
            )
        )

    def psnr(images: list[Array]) -> float:
        return float(
            np.mean(
                [
                    -10 * np.log10(np.mean((image - truth)[mask] ** 2))
                    for image, (_, _, mask, truth, _) in zip(images, patches, strict=True)
                ]
            )
        )

    target, samples, reached = psnr([patch[-1] for patch in patches]), 0, 0.0
    while reached < target - 0.5:  # half a decibel in the plain script's favour
        samples += 1
        reached = psnr(
            [
                sensor.tone(gain * plain.render(*each, samples, view))
                for each, (view, gain, *_) in zip(scored, patches, strict=True)
            ]
        )
    posed = [(shot, pose_people(shot)) for shot in shots]
    for each in posed:  # its materials are made beforehand, and posing, labels and writing cost it nothing
        plain.render(*each, 1, each[0].lens.pinhole.window(0, 0, 4, 4))
    theirs = timed(lambda: [plain.render(*each, samples) for each in posed])[0] / len(posed)

    def against_reference(inside: bool) -> float:
        ratios = [
            detail(image, mask == inside) / detail(truth, mask == inside)
            for _, _, mask, truth, image in patches
            if (mask == inside).sum() > 500
        ]
        return float(np.median(ratios))

    row = {
        "case": name,
        "images/s": 1 / seconds,
        "dB": target,
        "plain images/s": 1 / theirs,
        "plain samples": samples,
        "plain dB": reached,
    }
    return row | {
        "ratio": theirs / seconds,
        "detail on people": against_reference(True),
        "around them": against_reference(False),
    }


def outside_cycles(shots: list[Shot]) -> list[dict[str, Any]]:
    """Milliseconds an image on one core."""
    renderer, render, inside = Renderer("cpu"), Stage.render, []
    renderer.stage.render = lambda *arguments: (
        inside.append((result := timed(lambda: render(renderer.stage, *arguments)))[0]) or result[1]
    )
    for shot in shots:
        renderer.jpeg(shot, pose_people(shot), "draft")
    inside.clear()
    posing, posed = timed(lambda: [(shot, pose_people(shot)) for shot in shots])
    pixels, labels = (timed(lambda step=step: [step(*each) for each in posed])[0] for step in (renderer.jpeg, annotate))
    parts = {
        "Cycles": sum(inside),
        "surroundings, outline and sensor": pixels - sum(inside),
        "clothes and posing": posing,
        "labels": labels,
    }
    return [{name: 1000 * value / len(shots) for name, value in parts.items()}]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        rows, folder = [], Path(scratch)
        command(
            "fit", *recordings("cmu__*"), "--out", folder / "fits"
        )  # so that fits are cached, as in a long job they hardly count
        for case in sys.argv[1:] or CASES:
            seconds, shots = generate(folder, case, CASES[case])
            with silenced():
                rows.append(compare(case, seconds, shots, CASES[case].get("quality", "standard")))
                parts = outside_cycles(shots) if case == "default" else []
            if parts:
                show("Where an image's time goes on one core, ms", parts)
                pace = {
                    count: 1 / generate(folder, f"workers{count}", {"count": 60}, "--workers", count)[0]
                    for count in (1, 2)
                }
                show("Workers, images/s on 60 images", [{"one": pace[1], "two": pace[2], "ratio": pace[2] / pace[1]}])
        show("Rendering", rows)
