"""Matches detections to people, and measures their errors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.conditions import conditions_of
from synth.dataset.records import CAUSES, OUTSIDE, VISIBLE, AnnotatedImage, Annotation, ImageRecord, camera_of
from synth.evaluation.predictions import Detection, Detections
from synth.geometry.arrays import Array, length, spread
from synth.reporting.errors import SynthError

PCK_SHARE = 0.1
"""A keypoint is correct within this share of the longer side of its person's box."""
FARTHEST_MATCH = 0.5
MOST_CHECKED = 1000
"""People enough to tell that keypoints are in another order."""
_CATEGORIES = ("scene", "light", "top", "bottom", "skin_tone", "baggy", "unusual_pose", "pose", "occluder", "group")
_BANDS = {"distance": (3, 6, 12), "elevation": (-10, 15, 40)}


class Summary(TypedDict):
    """Of a group of labelled keypoints. One that was not found is wrong for PCK, and left out of the errors."""

    keypoints: int
    found: float | None
    pck: float | None
    pixel_error: float | None
    error_mm: float | None
    mpjpe_mm: float | None


@dataclass(frozen=True)
class Errors:
    """Of some people (N) and their keypoints (K). `predicted` (N, K, 2) and `metres` are NaN where none was found."""

    images: list[ImageRecord]
    people: list[Annotation]
    predicted: Array
    metres: Array

    @cached_property
    def truth(self) -> Array:
        """(N, K, 3) x, y and COCO's v."""
        return np.reshape([person["keypoints"] for person in self.people], (*self.metres.shape, 3))

    @cached_property
    def sizes(self) -> Array:
        """(N, 1) the longer side of each box."""
        return np.reshape([max(person["bbox"][2:]) for person in self.people], (-1, 1))

    @cached_property
    def pixels(self) -> Array:
        """(N, K) distances from the truth, NaN where a keypoint is unlabelled or was not found."""
        return np.where(self.truth[..., 2] > 0, length(self.predicted - self.truth[..., :2]), np.nan)

    @cached_property
    def millimetres(self) -> Array:
        """(N, K) the same distances across the line of sight, at each keypoint's depth."""
        scales = np.zeros(self.predicted.shape)
        for row, (camera, person) in enumerate(zip(map(camera_of, self.images), self.people, strict=True)):
            scales[row] = 1000 * camera.to_camera(np.array(person["keypoints_3d"]))[:, 2:] / camera.K.diagonal()[:2]
        return np.where(self.truth[..., 2] > 0, length((self.predicted - self.truth[..., :2]) * scales), np.nan)


def match(truths: Sequence[Array], sizes: Sequence[float], detections: list[Detection]) -> dict[int, Detection]:
    """The detection of each person that has one, by the median distance of their keypoints as a share of their size."""
    costs = np.full((len(truths), len(detections)), FARTHEST_MATCH)
    for row, column in np.ndindex(costs.shape):
        apart = length(detections[column].keypoints[:, :2] - truths[row][:, :2])[truths[row][:, 2] > 0]
        if len(apart := apart[np.isfinite(apart)]):
            costs[row, column] = min(np.median(apart) / sizes[row], FARTHEST_MATCH)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {row: detections[column] for row, column in pairs if costs[row, column] < FARTHEST_MATCH}


def measure(rows: list[AnnotatedImage], detections: Detections, points: KeypointSet) -> Errors:
    """The errors of everyone who has keypoints. 3D predictions are compared about the middle of the hips."""
    images, people, predicted, metres = [], [], [], []
    missing = Detection(np.full((len(points.names), 3), np.nan), 0)
    hips = [index for index, name in enumerate(points.names) if name in ("left_hip", "right_hip")] or slice(None)
    for image, everyone in rows:
        labelled = [person for person in everyone if person["num_keypoints"]]
        truths = [np.reshape(person["keypoints"], (-1, 3)) for person in labelled]
        matched = match(truths, [max(person["bbox"][2:]) for person in labelled], detections.get(image["id"], []))
        for row, person in enumerate(labelled):
            found = matched.get(row, missing)
            along_camera = person["keypoints_3d"] @ np.transpose(image["camera"]["R"])
            offsets = (missing.keypoints if found.keypoints_3d is None else found.keypoints_3d) - along_camera
            images.append(image)
            people.append(person)
            predicted.append(found.keypoints[:, :2])
            metres.append(length(offsets - offsets[hips].mean(0)))
    shape = len(people), len(points.names)
    return Errors(images, people, np.reshape(predicted, (*shape, 2)), np.reshape(metres, shape))


def _groups(image: ImageRecord, person: Annotation) -> Iterator[tuple[str, str]]:
    """Each condition that results are broken down by, with its value."""
    known = conditions_of(image, [person])
    yield from ((key, str(known[key]).lower()) for key in _CATEGORIES if key in known)
    for key, edges in _BANDS.items():
        if key in known:
            names = [f"under {edges[0]}", *(f"{a} to {b}" for a, b in pairwise(edges)), f"over {edges[-1]}"]
            yield key, names[np.searchsorted(edges, known[key])]
    if "azimuth" in known:
        yield "angle", ("front", "side", "back")[np.searchsorted((45, 135), abs(known["azimuth"]))]


class Breakdown:
    """Running sums of the errors by joint, cause of occlusion and condition, whose size does not grow."""

    def __init__(self, points: KeypointSet) -> None:
        self.people, self._names = 0, points.names
        self._joints, self._causes = np.zeros((len(points.names), 7)), np.zeros((len(CAUSES), 7))
        self._conditions: dict[str, dict[str, Any]] = defaultdict(lambda: defaultdict(float))

    def add(self, errors: Errors) -> None:
        """Counts some more people."""
        labelled, pixels = errors.truth[..., 2] > 0, errors.pixels
        counts = labelled, np.isfinite(pixels), pixels <= PCK_SHARE * errors.sizes, np.isfinite(errors.metres)
        terms = np.nan_to_num(np.stack([*counts, pixels, errors.millimetres, errors.metres], -1)) * labelled[..., None]
        self.people += len(errors.people)
        self._joints += terms.sum(0)
        for image, person, own in zip(errors.images, errors.people, terms, strict=True):
            np.add.at(self._causes, [CAUSES.index(cause) for cause in person["occlusion"]], own)
            total = own.sum(0)
            for key, value in _groups(image, person):
                self._conditions[key][value] += total

    def result(self) -> dict[str, Any]:
        """The report's `overall`, `by_visibility`, `by_cause`, `by_joint` and `by_condition`."""
        visible, occluded = self._causes[VISIBLE], np.delete(self._causes, VISIBLE, 0).sum(0)
        return {
            "overall": _summary(self._joints.sum(0)),
            "by_visibility": {"visible": _summary(visible), "occluded": _summary(occluded)},
            "by_cause": dict(zip(CAUSES[:OUTSIDE], map(_summary, self._causes[:OUTSIDE]), strict=True)),
            "by_joint": dict(zip(self._names, map(_summary, self._joints), strict=True)),
            "by_condition": {
                key: {value: _summary(groups[value]) for value in sorted(groups)}
                for key, groups in self._conditions.items()
            },
        }


def _summary(sums: Array) -> Summary:
    labelled, found, correct, found_3d, pixels, millimetres, metres = sums.tolist()
    return {
        "keypoints": int(labelled),
        "found": found / labelled if labelled else None,
        "pck": correct / labelled if labelled else None,
        "pixel_error": pixels / found if found else None,
        "error_mm": millimetres / found if found else None,
        "mpjpe_mm": 1000 * metres / found_3d if found_3d else None,
    }


class MixUpCheck:
    """Predictions for other images, or in another skeleton, would pass for a poor estimator, so they are an error."""

    def __init__(self, points: KeypointSet, batches: int) -> None:
        self._points, self._from_each = points, -(-MOST_CHECKED // batches)
        self._found = self._images = 0
        self._distances: list[Array] = []

    def add(self, errors: Errors, detections: Detections) -> None:
        """Keeps, for a few people, the distance from each predicted keypoint to each true one."""
        found = np.flatnonzero(np.isfinite(errors.predicted[..., 0]).any(1))
        self._found += len(found)
        self._images += len({image["id"] for image in errors.images if detections.get(image["id"])})
        for person in spread(found, self._from_each):
            truth = errors.truth[person]
            apart = length(errors.predicted[person, :, None] - truth[:, :2]) / errors.sizes[person]
            self._distances.append(np.where(truth[:, 2] > 0, apart, np.nan))

    def check(self, source: object) -> None:
        """Raises if the predictions miss the people, or fit them far better with their keypoints in another order."""
        advice = "Check that they were made from these images, in pixels, and name their skeleton with --skeleton."
        if self._found < 0.25 * self._images or not self._found:
            raise SynthError(f"Hardly any prediction in {source} lies on a person. {advice}")
        labelled = np.isfinite(self._distances).any((0, 1))
        costs = np.ma.median(np.ma.masked_invalid(self._distances), axis=0).filled(0)[:, labelled]
        best = costs[linear_sum_assignment(costs)].mean()
        if costs[labelled].diagonal().mean() > max(2.5 * best, best + 0.04):
            raise SynthError(
                f"The predictions in {source} fit far better in another order than "
                f"{self._points.name}'s, so they use another skeleton. {advice}"
            )
