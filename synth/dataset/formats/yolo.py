"""Ultralytics' pose format."""

from pathlib import Path

import numpy as np
import yaml

from synth.dataset.formats import Export
from synth.dataset.records import CocoAnnotation
from synth.geometry.arrays import Array

NEEDS_VAL = True
HIDES_CROWDS = True


def write(export: Export) -> str:
    """Writes a text file for each image in `labels/SPLIT/`, and `data.yaml`."""
    for split, rows in export.splits.items():
        for image, annotations in rows:
            size = np.array([image["width"], image["height"]])
            text = "".join(_line(annotation, size) for annotation in annotations if not annotation["iscrowd"])
            export.files.put(f"labels/{split}/{Path(image['file_name']).stem}.txt", text.encode(), early=True)
    points = export.points
    settings = {
        "train": None,  # Ultralytics requires both keys, and reports an empty one when it is needed
        "val": None,
        **{split: f"images/{split}" for split in export.splits},
        "kpt_shape": [len(points.names), 3],
        "flip_idx": points.flips,
        "kpt_oks_sigmas": points.sigmas,
        "names": {0: "person"},
        "kpt_names": {0: points.names},
        "convention": points.convention,
        "dropped_occlusion": list(export.dropped),
    }
    export.files.put("data.yaml", yaml.safe_dump(settings, sort_keys=False, default_flow_style=None).encode())
    if {"train", "val"} <= export.splits.keys():
        return "    yolo pose train model=yolo11n-pose.yaml data=THIS_FOLDER/data.yaml"
    return (
        "Ultralytics trains only with both a train and a val split. To score a model on these images:\n\n"
        f"    yolo pose val model=WEIGHTS.pt data=THIS_FOLDER/data.yaml split={list(export.splits)[-1]}"
    )


def _line(annotation: CocoAnnotation, size: Array) -> str:
    """YOLO measures from the image's corner, half a pixel from where keypoints are measured."""
    start, end = (np.reshape(annotation["bbox"], (2, 2)).cumsum(0) / size).clip(0, 1)
    keypoints = np.reshape(annotation["keypoints"], (-1, 3)).astype(float)
    keypoints[:, :2] = ((keypoints[:, :2] + 0.5) / size).clip(0, 1) * (keypoints[:, 2:] > 0)
    values = np.concatenate([[0], (start + end) / 2, end - start, keypoints.ravel()])
    return " ".join(f"{value:.6g}" for value in values.tolist()) + "\n"
