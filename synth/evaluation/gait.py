"""The protocol of Wade et al. (2023) on sequences: planar joint angles through each stride."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np

from synth.anatomy.angles import PLANAR, planar_angle
from synth.anatomy.keypoints import COCO, KeypointSet
from synth.config.tables import SIDES
from synth.dataset.records import AnnotatedImage, camera_of
from synth.evaluation.agreement import Moments, bland_altman, repeated_correlation, similarity
from synth.evaluation.predictions import Detection, Predictions
from synth.evaluation.scoring import match
from synth.evaluation.tracking import follow, smooth
from synth.geometry.arrays import Array, length

STRIDE_POINTS, FEWEST_FRAMES = 101, 10
LONGEST_STRIDE = 2.5
"""Seconds."""
MOST_PLOTTED = 500
"""Strides of each joint in each view. The statistics use them all."""
VIEWS = ("camera_side", "occluded_side", "frontal")
_JOINTS = ("shoulder", "hip", "knee", "ankle", "mtp")
_HIPS = [COCO.names.index("left_hip"), COCO.names.index("right_hip")]
_SUBSTITUTES = {"mtp": ("big_toe", "small_toe"), "ankle": ("foot",)}
"""As in the paper, a skeleton without an MTP joint has it between its toes. The truth then has it there too."""
Tracks = dict[tuple[str, str], Array]


@dataclass(frozen=True)
class Stride:
    """One joint's angle in degrees, at 101 points from a heel strike to the next."""

    subject: str
    view: str
    joint: str
    predicted: Array
    truth: Array
    position_error: float
    """The joint's mean distance from the truth, as a share of the height from hips to shoulders."""


class GaitAgreement:
    """Running statistics of strides and sequences, by view and joint."""

    def __init__(self) -> None:
        self.plotted: dict[tuple[str, str], list[Stride]] = defaultdict(list)
        self.similarities: list[dict[str, float]] = []
        self._subjects: dict[tuple[str, str], dict[str, Moments]] = defaultdict(lambda: defaultdict(Moments))
        self._position_errors: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.frames: dict[tuple[str, str], dict[str, Moments]] = defaultdict(lambda: defaultdict(Moments))

    def add(self, stride: Stride) -> None:
        """Counts one more stride."""
        key = stride.view, stride.joint
        self._subjects[key][stride.subject].add(stride.predicted, stride.truth)
        self._position_errors[key].append(stride.position_error)
        if len(self.plotted[key]) < MOST_PLOTTED:
            self.plotted[key].append(stride)

    def table(self) -> list[dict[str, Any]]:
        """A row for each view and joint, in degrees."""
        return [
            {"view": view, "joint": joint, "subjects": len(subjects), "strides": len(errors)}
            | bland_altman(subjects)
            | {"r": repeated_correlation(subjects), "position_error": float(np.mean(errors))}
            for view, joint in product(VIEWS, PLANAR)
            if (errors := self._position_errors.get((view, joint)))
            for subjects in [list(self._subjects[view, joint].values())]
        ]

    def every_frame(self) -> list[dict[str, Any]]:
        """The same statistics over all frames, in a stride or not. An oblique view counts as one from the side."""
        return [
            {"view": view, "joint": joint, "subjects": len(subjects), "frames": frames}
            | bland_altman(subjects)
            | {"r": repeated_correlation(subjects)}
            for view, joint in product(VIEWS, PLANAR)
            for subjects in [list(self.frames[view, joint].values())]
            if (frames := sum(each.count for each in subjects))
        ]

    def mean_similarity(self) -> dict[str, float]:
        """`dtw` and `cosine` over the sequences, or nothing if no subject could be followed."""
        found = self.similarities
        return {key: float(np.mean([each[key] for each in found])) for key in ("dtw", "cosine") if found}


@dataclass(frozen=True, slots=True)
class _Person:
    """What the protocol needs of an annotation. `bearing` is from the person to the camera: ahead + i × left."""

    track_id: int
    subject: str
    keypoints: Array
    size: float
    bearing: complex
    events: tuple[str, ...]


@dataclass(frozen=True)
class _Walk:
    """The subject through one sequence. Tracks are in pixels, by side and joint."""

    frames: list[_Person | None]
    rate: float
    predicted: Tracks
    true: Tracks
    confidence: Tracks


def analyse_gait(
    rows: Iterable[tuple[AnnotatedImage, AnnotatedImage]], predictions: Predictions, points: KeypointSet
) -> GaitAgreement:
    """Compares predictions with the labels in the same skeleton, holding one sequence in memory at a time.

    Each image comes in that skeleton and in COCO's, whose hips tell which way a person faces.
    """
    result = GaitAgreement()
    for _, images in groupby(rows, key=lambda pair: pair[0][0]["sequence_id"]):
        frames = [(row[0]["time"], _people(row, coco), predictions.of(row[0])) for row, coco in images]
        walk = _walk(*_evenly_spaced(frames), points) if len(frames) >= FEWEST_FRAMES else None
        if walk is None or not walk.predicted:
            continue
        for side in SIDES:
            for stride in _strides(walk, side):
                result.add(stride)
            _add_frames(result, walk, side)
        a, b, weights = (np.stack(list(tracks.values()), 1) for tracks in (walk.predicted, walk.true, walk.confidence))
        both = np.isfinite(a + b).all((1, 2))
        if both.sum() > 2:
            window = max(2, round(0.25 * walk.rate))
            result.similarities.append(similarity(a[both], b[both], np.nan_to_num(weights[both]).clip(1e-6), window))
    return result


def _evenly_spaced(
    frames: list[tuple[float, list[_Person], list[Detection]]],
) -> tuple[list[list[_Person]], list[list[Detection]], float]:
    """The people and detections at each step of the sequence's frame rate, with nobody where a frame is missing."""
    gaps = np.diff([frame[0] for frame in frames])
    step = float(np.median(gaps))
    steps = np.cumsum([0, *np.floor(gaps / step + 0.25).clip(1).astype(int)]).tolist()
    at = dict(zip(steps, frames, strict=True))
    filled = [at.get(index, (0, [], [])) for index in range(steps[-1] + 1)]
    return [frame[1] for frame in filled], [frame[2] for frame in filled], 1 / step


def _columns(points: KeypointSet, side: str, joint: str) -> list[int]:
    """The keypoints whose mean is a joint."""
    names = (joint,) if f"{side}_{joint}" in points.names else _SUBSTITUTES.get(joint, ())
    return [points.names.index(f"{side}_{name}") for name in names if f"{side}_{name}" in points.names]


def _people(row: AnnotatedImage, coco: AnnotatedImage) -> list[_Person]:
    eye, people = camera_of(row[0]).eye[:2] @ (1, 1j), []
    for each, with_hips in zip(row[1], coco[1], strict=True):
        left, right = np.array(with_hips["keypoints_3d"])[_HIPS, :2] @ (1, 1j)
        bearing = np.exp(1j * np.angle((eye - (left + right) / 2) * np.conj(-1j * (left - right))))
        keypoints, events = np.reshape(each["keypoints"], (-1, 3)), tuple(e["name"] for e in each.get("events", ()))
        size = max(each["bbox"][2:])
        people.append(_Person(each["track_id"], each["source"]["subject"], keypoints, size, bearing, events))
    return people


def _walk(
    people: list[list[_Person]], detections: list[list[Detection]], rate: float, points: KeypointSet
) -> _Walk | None:
    """None if whoever was followed is nobody in the labels.

    The truth is made of the same keypoints as the prediction, over the same frames, and passes through the same
    smoother. So all that differs between them is the estimator's.
    """
    found = follow(detections, rate)
    votes = Counter(
        people[frame][row].track_id
        for frame, detection in found.items()
        for row in match([each.keypoints for each in people[frame]], [each.size for each in people[frame]], [detection])
    )
    if not votes:
        return None
    subject = [next((each for each in frame if each.track_id == votes.most_common(1)[0][0]), None) for frame in people]
    truth = np.array([each.keypoints if each else np.zeros((len(points.names), 3)) for each in subject], float)
    raw = np.full_like(truth, np.nan)
    raw[list(found)] = [each.keypoints for each in found.values()]
    unlabelled = truth[..., 2] == 0
    raw[unlabelled] = truth[unlabelled] = np.nan
    walk = _Walk(subject, rate, {}, {}, {})
    for key in product(SIDES, _JOINTS):
        if (columns := _columns(points, *key)) and not unlabelled[:, columns].any(1).all():
            seen, true = raw[:, columns].mean(1), truth[:, columns, :2].mean(1)
            walk.predicted[key], walk.confidence[key] = smooth(seen[:, :2], rate), seen[:, 2]
            walk.true[key] = smooth(np.where(np.isfinite(walk.predicted[key]), true, np.nan), rate)
    return walk


def _strides(walk: _Walk, side: str) -> Iterator[Stride]:
    strikes = {
        frame: each.subject for frame, each in enumerate(walk.frames) if each and f"{side}_heel_strike" in each.events
    }
    sign = SIDES[side]
    for start, stop in pairwise(strikes):
        frames, evenly = np.arange(start, stop + 1), np.linspace(start, stop, STRIDE_POINTS)
        bearing = np.mean([each.bearing for each in walk.frames[start : stop + 1] if each])
        ahead, across = bearing.real, bearing.imag
        view = "frontal" if ahead > 0.8 else VIEWS[int(sign * across < 0)] if abs(across) > 0.8 else None
        if view is None or stop - start > LONGEST_STRIDE * walk.rate:
            continue
        for joint, *angles in _angles(walk, side, frames, view, np.sign(across)):
            predicted, true = (np.interp(evenly, frames, values) for values in angles)
            if np.isfinite(predicted + true).all():
                yield Stride(strikes[start], view, joint, predicted, true, _position_error(walk, side, joint, frames))


def _add_frames(result: GaitAgreement, walk: _Walk, side: str) -> None:
    bearings, sign = np.array([each.bearing if each else np.nan for each in walk.frames]), SIDES[side]
    subject = next(each.subject for each in walk.frames if each)
    across = sign * bearings.imag * (np.abs(bearings.real) <= 0.8)
    views = (across > 0, sign), (across < 0, -sign), (bearings.real > 0.8, 0)
    for view, (shown, camera_on) in zip(VIEWS, views, strict=True):
        for joint, predicted, true in _angles(walk, side, np.flatnonzero(shown), view, camera_on):
            if (known := np.isfinite(predicted + true)).sum() >= FEWEST_FRAMES:
                result.frames[view, joint][subject].add(predicted[known], true[known])


def _angles(walk: _Walk, side: str, frames: Array, view: str, camera_on: float) -> Iterator[tuple[str, Array, Array]]:
    """Each joint with its predicted and true angles. `camera_on` is 1 for the person's left, and -1 for their right.

    From the side, flexion is positive. From the front, so is a bend of the lower segment away from the midline.
    """
    turn = -SIDES[side] if view == "frontal" else camera_on
    for joint, names in PLANAR.items():
        if all((side, name) in walk.predicted for name in names):
            predicted, true = (
                _angle([tracks[side, name][frames] for name in names], joint, turn, view)
                for tracks in (walk.predicted, walk.true)
            )
            yield joint, predicted + 360 * np.round((true - predicted) / 360), true


def _position_error(walk: _Walk, side: str, joint: str, frames: Array) -> float:
    """NaN in a skeleton without shoulders and hips."""
    sides = [each for each in SIDES if {(each, "shoulder"), (each, "hip")} <= walk.true.keys()]
    trunks = [walk.true[each, "hip"][frames, 1] - walk.true[each, "shoulder"][frames, 1] for each in sides]
    height = np.abs(np.mean(trunks, axis=0)) if trunks else np.nan
    return float(np.mean(length(walk.predicted[side, joint][frames] - walk.true[side, joint][frames]) / height))


def _angle(points: list[Array], joint: str, turn: float, view: str) -> Array:
    angle = turn * planar_angle(*points)
    return angle if view == "frontal" else {"hip": angle, "knee": -angle, "ankle": angle - 90}[joint]
