"""Reads an estimator's output, and refuses what belongs to another dataset or skeleton."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from synth.anatomy.keypoints import KEYPOINT_SETS, KeypointSet
from synth.dataset.convert import find_skeleton
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError


@dataclass(frozen=True)
class Detection:
    keypoints: Array
    """(K, 3) x, y and confidence; NaN where the estimator gave none."""
    score: float
    keypoints_3d: Array | None = None


Detections = dict[int, list[Detection]]
"""By image id."""


def _load(path: Path) -> Any:
    try:
        return orjson.loads(path.read_text(encoding="utf-8-sig"))
    except (orjson.JSONDecodeError, UnicodeDecodeError) as error:
        raise SynthError(f"{path} is not JSON in UTF-8: {error}.") from None


def _detection(values: Any, score: Any, world: Any = None) -> Detection:
    keypoints = np.array(values, float)
    if keypoints.ndim > 1 and keypoints.shape[-1] != 3:
        raise ValueError("each keypoint needs x, y and a confidence")
    keypoints = keypoints.reshape(-1, 3)
    keypoints[~keypoints.any(1) | np.isnan(keypoints).any(1)] = np.nan
    stated = np.nan_to_num(keypoints[:, 2]).mean() if score is None else score
    return Detection(
        keypoints, float(stated), None if world is None else np.array(world, float).reshape(len(keypoints), 3)
    )


def read_predictions(path: Path) -> Detections:
    """From COCO results JSON, or a folder with one OpenPose JSON file for each image."""
    if not path.exists():
        raise SynthError(f"{path} does not exist.")
    found: Detections = defaultdict(list)
    try:
        for file in sorted(path.rglob("*.json")) if path.is_dir() else []:
            name = re.fullmatch(r"(\d+)(_keypoints)?", file.stem)
            if not name:
                raise SynthError(
                    f"{file} is not named after an image, as 00000001_keypoints.json is. Run OpenPose with --image_dir."
                )
            found[int(name[1])] += [_detection(person["pose_keypoints_2d"], None) for person in _load(file)["people"]]
        content = [] if path.is_dir() else _load(path)
        for row in content["annotations"] if isinstance(content, dict) else content:
            found[int(row["image_id"])].append(_detection(row["keypoints"], row.get("score"), row.get("keypoints_3d")))
    except (KeyError, TypeError, ValueError) as error:
        raise SynthError(
            f"{path} is neither COCO results (a list of image_id, keypoints as x, y, confidence, and score) "
            f"nor a folder of OpenPose files: {type(error).__name__}: {error}."
        ) from None
    if not any(found.values()):
        raise SynthError(f"{path} holds no predictions.")
    return dict(found)


def skeleton_of(detections: Detections, name: str | None) -> KeypointSet:
    """The named one, or the usual one for that many keypoints."""
    sizes = {len(each.keypoints) for listed in detections.values() for each in listed}
    choices = [find_skeleton(name)] if name else list(KEYPOINT_SETS.values())
    for points in choices:
        if sizes == {len(points.names)}:
            return points
    known = ", ".join(f"{points.name} has {len(points.names)}" for points in choices)
    raise SynthError(
        f"The predictions have {' or '.join(map(str, sorted(sizes)))} keypoints, which "
        f"is another skeleton: {known}. Name theirs with --skeleton."
    )
