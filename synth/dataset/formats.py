"""The label files of each trainer's format."""

import pprint
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import yaml

from synth.anatomy.keypoints import KeypointSet
from synth.config.tables import mirrored
from synth.dataset.coco import coco_writer
from synth.dataset.drawing import side_colour
from synth.dataset.layout import Record
from synth.dataset.listing import Listing
from synth.geometry.arrays import Array

Splits = dict[str, Iterator[tuple[Record, list[Record]]]]
_LOWER_BODY = "hip|knee|ankle|foot|toe|heel|mtp|meta|pelvis|root|sis|tib|fib|troch"


def _coco(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    for split, rows in splits.items():
        path = f"annotations/person_keypoints_{split}.json"
        with coco_writer(files.root / path, points, dropped) as add:
            for image, annotations in rows:
                add(image, annotations)
        files.add(path)


def _yolo(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    for split, rows in splits.items():
        for image, annotations in rows:
            size = np.array([image["width"], image["height"]])
            text = "".join(_yolo_line(annotation, size) for annotation in annotations)
            files.put(f"labels/{split}/{Path(image['file_name']).stem}.txt", text.encode(), early=True)
    folders = {split: f"images/{split}" for split in splits}
    required = dict.fromkeys(("train", "val"), next(iter(folders.values())))
    settings = {
        **required,
        **folders,
        "kpt_shape": [len(points.names), 3],
        "flip_idx": points.flips,
        "names": {0: "person"},
        "kpt_names": {0: points.names},
        "convention": points.convention,
        "dropped_occlusion": list(dropped),
    }
    files.put("data.yaml", yaml.safe_dump(settings, sort_keys=False, default_flow_style=None).encode())


def _yolo_line(annotation: Record, size: Array) -> str:
    """YOLO measures from the image's corner, half a pixel from where keypoints are measured."""
    corner, extent = np.reshape(annotation["bbox"], (2, 2)) / size
    keypoints = np.reshape(annotation["keypoints"], (-1, 3)).astype(float)
    keypoints[:, :2] = (keypoints[:, :2] + 0.5) / size * (keypoints[:, 2:] > 0)
    values = np.concatenate([[0], corner + extent / 2, extent, keypoints.ravel()])
    return " ".join(f"{value:.6g}" for value in values.tolist()) + "\n"


def _mmpose(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    _coco(files, splits, points, dropped)

    def colour(name: str) -> list[int]:
        return list(side_colour(name)[::-1])

    info = {
        "dataset_name": f"mocap_synth_{points.name.replace('-', '_')}",
        "paper_info": {"title": points.convention},
        "keypoint_info": {
            index: {
                "name": name,
                "id": index,
                "color": colour(name),
                "type": "lower" if re.search(_LOWER_BODY, name) else "upper",
                "swap": "" if mirrored(name) == name else mirrored(name),
            }
            for index, name in enumerate(points.names)
        },
        "skeleton_info": {
            index: {"link": (points.names[a], points.names[b]), "id": index, "color": colour(points.names[b])}
            for index, (a, b) in enumerate(points.edges)
        },
        "joint_weights": [1.0] * len(points.names),
        "sigmas": points.sigmas,
    }
    files.put("dataset_info.py", f"dataset_info = {pprint.pformat(info, width=110, sort_dicts=False)}\n".encode())


WRITERS: dict[str, Callable[[Listing, Splits, KeypointSet, tuple[str, ...]], None]] = {
    "coco": _coco,
    "yolo": _yolo,
    "mmpose": _mmpose,
}
