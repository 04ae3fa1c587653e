"""The silhouette baseline beside a trained model, on sequences of subjects that it was not fitted on.

    silhouettes.py [--dataset FOLDER] [--model FOLDER]

The dataset is of sequences, with a train and a test split. Without a model, one is trained on it for ten minutes.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from common import recordings, show
from pycocotools import mask as coco_mask

import synth
from synth.anatomy.keypoints import COCO
from synth.dataset.layout import Dataset
from synth.training.silhouette_model import posture

MOTIONS = "cmu__02_0[13]*", "cmu__16*", "cmu__basket*", "c3dorg__cgm24*", "c3dorg__helen*", "ezc3d__qual*", "rehaz*"


def sequences(out: Path) -> Path:
    settings = {"scene": "gait-lab", "sequence": True, "frame_rate": 10, "splits": {"train": 0.65, "test": 0.35}}
    return synth.generate(recordings(*MOTIONS), out, **settings)


def silhouette_rows(dataset: Dataset, results: list[dict]) -> list[dict[str, object]]:
    """For each camera, against each person's true mask. Someone who is not found has an overlap of 0."""
    found, cameras = defaultdict(list), defaultdict(list)
    for result in results:
        found[result["image_id"]].append(result)
    for image, people in dataset.read("test", "coco"):
        for person in people:
            overlaps = [
                (coco_mask.iou([each["segmentation"]], [person["segmentation"]], [0])[0, 0], each["posture"])
                for each in found[image["id"]]
            ]
            truth = posture(np.array(person["keypoints_3d"]))
            cameras[image["camera"]["name"]].append((*max(overlaps, default=(0, "")), truth))
    rows = []
    for name, people in cameras.items():
        overlaps, postures, truths = map(np.array, zip(*people, strict=True))
        rows.append(
            {"camera": name, "people": len(people), "mean IoU": overlaps.mean(), "IoU > 0.5": (overlaps > 0.5).mean()}
            | {"posture right": (postures == truths).mean()}
            | {"commonest posture": max(Counter(truths).values()) / len(truths)}
        )
    return rows


def compare(dataset: Path, model: Path, work: Path) -> None:
    rows = []
    for name, source in ("silhouette", "silhouette"), ("trained, given the boxes", model):
        began = time.process_time()
        results = synth.predict(source, dataset, detect=False)
        seconds = time.process_time() - began
        in_coco = [result | {"keypoints": result["keypoints"][: 3 * len(COCO.names)]} for result in results]
        (work / "results.json").write_text(json.dumps(in_coco))
        report = synth.evaluate(dataset, work / "results.json", work / "report")
        rows.append({"model": name, "AP": report["ap"], **report["overall"]})
        rows[-1]["CPU ms an image"] = 1000 * seconds / report["images"]
        if source == "silhouette":
            show("Silhouettes and postures", silhouette_rows(Dataset(dataset), results))
    show(f"Keypoints, with {Dataset(dataset).sizes} images", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.dataset or sequences(Path(scratch, "ds"))
        if not options.model:
            synth.train(folder, Path(scratch, "model"), minutes=10)
        compare(folder, options.model or Path(scratch, "model"), Path(scratch))
