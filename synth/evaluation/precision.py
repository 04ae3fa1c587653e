"""COCO's average precision for keypoints, over more images than pycocotools can hold at once."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval, Params

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.coco import crowd_annotations
from synth.dataset.records import CocoRow
from synth.evaluation.predictions import Detections
from synth.geometry.arrays import Array

_COCO = Params("keypoints")
_SHAPE = len(_COCO.areaRng), len(_COCO.iouThrs)
"""All, medium and large people, by OKS from 0.5 to 0.95."""
IGNORED, MATCHED = -1, 1
"""A detection's outcome is one of these, or 0 for a false one."""


class AveragePrecision:
    """pycocotools matches each batch of images. Only a score and the outcomes, 38 bytes, are kept of a detection."""

    def __init__(self, points: KeypointSet) -> None:
        self._points = points
        self._scores, self._outcomes = [np.empty(0)], [np.empty((*_SHAPE, 0), np.int8)]
        self._people = np.zeros(_SHAPE[0], int)

    def add(self, rows: Sequence[CocoRow], detections: Detections) -> None:
        """Matches the detections in some images. People without keypoints, and crowds, count neither way."""
        people = [person for _, annotations in rows for person in annotations]
        people += [crowd for image, _ in rows for crowd in crowd_annotations(image, self._points)]
        found = [
            {"image_id": image["id"], "keypoints": np.nan_to_num(each.keypoints).ravel().tolist(), "score": each.score}
            for image, _ in rows
            for each in detections.get(image["id"], [])
        ]
        with contextlib.redirect_stdout(io.StringIO()):
            truth = _indexed([image["id"] for image, _ in rows], people)
            results = truth.loadRes([each | {"category_id": 1} for each in found]) if found else COCO()
            scorer = COCOeval(truth, results, "keypoints")
            scorer.params.kpt_oks_sigmas = np.array(self._points.sigmas)
            scorer.evaluate()
        by_size = [[each for each in scorer.evalImgs if each and each["aRng"] == size] for size in _COCO.areaRng]
        if by_size[0]:
            self._people += [sum(np.sum(each["gtIgnore"] == 0) for each in images) for images in by_size]
            self._scores.append(np.concatenate([each["dtScores"] for each in by_size[0]]))
            outcomes = [
                np.hstack([np.where(each["dtIgnore"], IGNORED, each["dtMatches"] > 0) for each in images])
                for images in by_size
            ]
            self._outcomes.append(np.array(outcomes, np.int8))

    def result(self) -> dict[str, float | None]:
        """`ap`, `ap50`, `ap75`, `ap_medium`, `ap_large` and `ar`. One is None if nobody is of its size."""
        order = np.argsort(-np.concatenate(self._scores), kind="stable")
        precision, recall = np.full(_SHAPE, np.nan), np.full(_SHAPE, np.nan)
        for size, threshold in np.ndindex(_SHAPE):
            if self._people[size]:
                outcomes = np.concatenate([each[size, threshold] for each in self._outcomes])[order]
                precision[size, threshold], recall[size, threshold] = _curve(outcomes, self._people[size])
        values = {"ap": precision[0], "ap50": precision[0, 0], "ap75": precision[0, 5]}
        values |= {"ap_medium": precision[1], "ap_large": precision[2], "ar": recall[0]}
        return {name: float(value.mean()) if np.isfinite(value).all() else None for name, value in values.items()}


def _indexed(image_ids: list[int], people: list[Any]) -> COCO:
    """Annotations are numbered afresh, since each split counts its own from 1 and pycocotools looks them up by id."""
    coco = COCO()
    coco.dataset = {
        "info": {},
        "categories": [{"id": 1}],
        "images": [{"id": image_id} for image_id in image_ids],
        "annotations": [person | {"id": number} for number, person in enumerate(people, 1)],
    }
    coco.createIndex()
    return coco


def _curve(outcomes: Array, people: int) -> tuple[float, float]:
    """The mean precision at COCO's 101 recalls, and the last recall, of outcomes in falling order of score."""
    found = np.cumsum(outcomes[outcomes != IGNORED] == MATCHED)
    precision = np.append(found / np.arange(1, len(found) + 1), 0)
    best_later = np.maximum.accumulate(precision[::-1])[::-1]
    return best_later[np.searchsorted(found / people, _COCO.recThrs)].mean(), found.max(initial=0) / people
