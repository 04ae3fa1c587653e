"""Does MediaPipe, which has seen only photographs, find our people where the labels say? Also Wade et al.'s table."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import HERE, data, python_with, recordings, show

import synth
from synth.anatomy.keypoints import COCO
from synth.dataset.layout import Dataset
from synth.evaluation.predictions import Predictions

IMAGES = 200
WALKS = (
    "cmu__02_01*",
    "c3dorg__cgm24*",
    "c3dorg__helen*",
    "ezc3d__qualisys*",
    "motonms*",
    "rehazenter*",
    "zoo*_walk",
    "zoo*_static",
)


def mediapipe(dataset: Path) -> Path:
    out = dataset.with_suffix(".predictions")
    subprocess.run(
        [python_with("mediapipe", "mediapipe==0.10.14"), HERE / "mediapipe_run.py", dataset, out],
        check=True,
        capture_output=True,
    )
    return out


def similarities(found: Predictions, image: dict, person: dict) -> np.ndarray:
    """Each keypoint's term of OKS, or NaN if MediaPipe found nobody."""
    for detection in found.of(image):
        squared = np.square(detection.keypoints[:17, :2] - np.reshape(person["keypoints"], (-1, 3))[:, :2]).sum(1)
        return np.exp(-squared / (2 * person["area"] * (2 * np.array(COCO.sigmas)) ** 2))
    return np.full(len(COCO.names), np.nan)


def agreement(folder: Path) -> None:
    dataset = Dataset(synth.generate(data() / "c3d", folder / "default", count=IMAGES, seed=11))
    found, groups = Predictions(mediapipe(folder / "default"), dataset), defaultdict(list)
    for split in dataset.splits:
        both = zip(*(dataset.read(split, kind) for kind in ("coco", "coco-annotator")), strict=True)
        for (image, people), (_, clicked) in both:
            if len(people) != 1 or image["conditions"]["light"] != "normal":
                continue
            person = people[0]
            if person["bbox"][3] < 200 or {"object", "outside"} & set(person["occlusion"]):
                continue
            similarity, tone = similarities(found, image, person), (person["skin_tone"] - 1) // 2 * 2 + 1
            for key in "all", f"skin tones {tone}–{tone + 1}", f"pose {image['conditions'].get('pose')}":
                groups[key].append(similarity.mean())
            near_side = [row > 4 or cause != "self" for row, cause in enumerate(person["occlusion"])]
            groups["all, without the face's far side"].append(similarity[near_side].mean())
            groups["all, without it, and where annotators click"].append(
                similarities(found, image, clicked[0])[near_side].mean()
            )
    show(
        f"MediaPipe on {IMAGES} default images",
        [
            {"": key, "people": len(oks), "found": np.isfinite(oks).mean(), "median OKS": np.nanmedian(oks)}
            for key, oks in sorted(groups.items())
        ],
    )


def gait(folder: Path) -> None:
    synth.generate(
        recordings(*WALKS),
        folder / "gait",
        scene="gait-lab",
        sequence=True,
        frame_rate=25,
        splits={"test": 1},
    )
    report = synth.evaluate(folder / "gait", mediapipe(folder / "gait"), folder / "report")
    show(
        f"MediaPipe's planar joint angles on {report['images']} renders of recorded walks, degrees",
        report["gait"]["angles"],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ["agreement", "gait"]:
            {"agreement": agreement, "gait": gait}[name](Path(scratch))
