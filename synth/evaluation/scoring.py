"""Matches detections to people, and measures their errors."""

import contextlib
import io
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.optimize import linear_sum_assignment

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.layout import Record
from synth.dataset.preview import facts
from synth.dataset.records import CAUSES
from synth.evaluation.predictions import Detection, Detections
from synth.geometry.arrays import Array, length, spread
from synth.reporting.errors import SynthError

PCK_SHARE = 0.1
"""A keypoint is correct within this share of the longer side of its person's box."""
FARTHEST_MATCH = 0.5
MOST_CHECKED = 1000
"""People enough to tell that keypoints are in another order."""
_AP_NAMES = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar")
_BANDS = {"distance": (3, 6, 12), "elevation": (-10, 15, 40)}
Rows = list[tuple[Record, list[Record]]]


@dataclass(frozen=True)
class Errors:
    """For each person (N) and keypoint (K). An error is NaN where nothing was predicted."""

    image_ids: Array
    conditions: list[Record]
    sizes: Array
    causes: Array
    labelled: Array
    truth: Array
    predicted: Array
    metres: Array

    @cached_property
    def pixels(self) -> Array:
        return length(self.predicted - self.truth)

    def summary(self, chosen: Array | bool = True) -> Record:
        """A keypoint that was not predicted is wrong for PCK, and left out of the means."""
        counted = self.labelled & chosen
        pixels, metres = self.pixels[counted], self.metres[counted]
        correct = (self.pixels <= PCK_SHARE * self.sizes[:, None])[counted]
        return {
            "keypoints": int(counted.sum()),
            "found": _mean(np.isfinite(pixels)),
            "pck": _mean(correct),
            "pixel_error": _mean(pixels),
            "mpjpe_mm": _mean(1000 * metres),
        }


def _mean(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else None


def match(annotations: list[Record], detections: list[Detection]) -> dict[int, Detection]:
    """By the median distance of their keypoints, as a share of the box."""
    costs = np.full((len(annotations), len(detections)), FARTHEST_MATCH)
    for row, annotation in enumerate(annotations):
        truth = np.reshape(annotation["keypoints"], (-1, 3))
        for column, detection in enumerate(detections):
            apart = length(detection.keypoints[:, :2] - truth[:, :2])[truth[:, 2] > 0]
            if np.isfinite(apart).any():
                costs[row, column] = min(np.nanmedian(apart) / max(annotation["bbox"][2:]), FARTHEST_MATCH)
    return {
        row: detections[column]
        for row, column in zip(*linear_sum_assignment(costs), strict=True)
        if costs[row, column] < FARTHEST_MATCH
    }


def measure(rows: Rows, detections: Detections, points: KeypointSet) -> Errors:
    """3D predictions are in metres along the camera's axes, and are compared about the middle of the hips."""
    people, missing = [], Detection(np.full((len(points.names), 3), np.nan), 0)
    hips = [index for index, name in enumerate(points.names) if name in ("left_hip", "right_hip")] or slice(None)
    for image, annotations in rows:
        matched = match(annotations, detections.get(image["id"], []))
        for row, annotation in enumerate(annotations):
            found, truth = matched.get(row, missing), np.reshape(annotation["keypoints"], (-1, 3))
            along_camera = annotation["keypoints_3d"] @ np.transpose(image["camera"]["R"])
            offsets = (missing.keypoints if found.keypoints_3d is None else found.keypoints_3d) - along_camera
            causes = [CAUSES.index(cause) for cause in annotation["occlusion"]]
            people.append(
                (
                    image["id"],
                    _conditions(image, annotation),
                    max(annotation["bbox"][2:]),
                    causes,
                    truth[:, 2] > 0,
                    truth[:, :2],
                    found.keypoints[:, :2],
                    length(offsets - offsets[hips].mean(0)),
                )
            )
    if not people:
        raise SynthError("That split has no people in it.")
    ids, conditions, *columns = zip(*people, strict=True)
    return Errors(np.array(ids), list(conditions), *map(np.array, columns))


def _conditions(image: Record, annotation: Record) -> Record:
    known = facts("", image, [annotation])
    chosen = {
        key: known[key]
        for key in ("scene", "light", "top", "bottom", "skin_tone", "baggy", "unusual_pose", "occluder", "group")
    }
    for key, edges in _BANDS.items():
        names = [
            f"under {edges[0]}",
            *(f"{a} to {b}" for a, b in itertools.pairwise(edges)),
            f"over {edges[-1]}",
        ]
        chosen[key] = names[np.searchsorted(edges, known[key])]
    return chosen | {"angle": ("front", "side", "back")[np.searchsorted((45, 135), abs(known["azimuth"]))]}


def breakdown(errors: Errors, points: KeypointSet) -> Record:
    joints = np.arange(len(points.names))
    by_condition = {}
    for key in errors.conditions[0]:
        values = np.array([str(each[key]).lower() for each in errors.conditions])
        by_condition[key] = {str(value): errors.summary((values == value)[:, None]) for value in np.unique(values)}
    return {
        "overall": errors.summary(),
        "by_visibility": {"visible": errors.summary(errors.causes == 0), "occluded": errors.summary(errors.causes > 0)},
        "by_cause": {cause: errors.summary(errors.causes == index) for index, cause in enumerate(CAUSES[:-1])},
        "by_joint": {name: errors.summary(joints == index) for index, name in enumerate(points.names)},
        "by_condition": by_condition,
    }


def average_precision(
    rows: Iterable[tuple[Record, list[Record]]], detections: Detections, points: KeypointSet
) -> dict[str, float | None]:
    """COCO's, by pycocotools."""
    truth, results = COCO(), []
    content: dict[str, list[Any]] = {"images": [], "annotations": [], "categories": [{"id": 1}]}
    for image, annotations in rows:
        content["images"].append({"id": image["id"]})
        content["annotations"] += [dict(annotation) for annotation in annotations]
        results += [
            {
                "image_id": image["id"],
                "category_id": 1,
                "keypoints": np.nan_to_num(each.keypoints).ravel().tolist(),
                "score": each.score,
            }
            for each in detections.get(image["id"], [])
        ]
    truth.dataset = content | {"info": {}}
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        scorer = COCOeval(truth, truth.loadRes(results), "keypoints")
        scorer.params.kpt_oks_sigmas = np.array(points.sigmas)
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return {name: float(value) if value >= 0 else None for name, value in zip(_AP_NAMES, scorer.stats, strict=False)}


def check_plausible(errors: Errors, rows: Rows, points: KeypointSet) -> None:
    """A mix-up would pass for a poor estimator, so it is an error."""
    advice = "Check that they were made from these images, in pixels, and name their skeleton with --skeleton."
    found = np.isfinite(errors.predicted[..., 0]).any(1)
    if found.sum() < 0.25 * len(set(errors.image_ids.tolist()) & {image["id"] for image, _ in rows}):
        raise SynthError(f"Hardly any prediction lies on a person. {advice}")
    some = spread(np.flatnonzero(found), MOST_CHECKED)
    apart = length(errors.predicted[some, :, None] - errors.truth[some, None]) / errors.sizes[some, None, None]
    apart = np.ma.masked_invalid(np.where(errors.labelled[some, None], apart, np.nan))
    costs = np.ma.median(apart, axis=0).filled(0)
    best = costs[linear_sum_assignment(costs)].mean()
    if np.trace(costs) / len(costs) > max(2.5 * best, best + 0.04):
        raise SynthError(
            "The predictions fit far better in another order than "
            f"{points.name}'s, so they use another skeleton. {advice}"
        )
