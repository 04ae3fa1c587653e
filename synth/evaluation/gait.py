"""The protocol of Wade et al. (2023) on sequences: planar joint angles through each stride."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, product

import numpy as np

from synth.anatomy.angles import PLANAR, planar_angle
from synth.anatomy.keypoints import KEYPOINT, KeypointSet
from synth.config.tables import SIDES
from synth.dataset.layout import Record
from synth.dataset.records import camera_of
from synth.evaluation.agreement import bland_altman, repeated_correlation, similarity
from synth.evaluation.predictions import Detections
from synth.evaluation.scoring import Rows, match
from synth.evaluation.tracking import follow, smooth
from synth.geometry.arrays import Array, length

STRIDE_POINTS, FEWEST_FRAMES = 101, 10
LONGEST_STRIDE = 2.5
"""Seconds."""
VIEWS = ("camera_side", "occluded_side", "frontal")
_JOINTS = ("shoulder", "hip", "knee", "ankle", "mtp")
_STAND_INS = {"mtp": ("big_toe", "small_toe"), "ankle": ("foot",)}
"""As in the paper, a skeleton without an MTP joint has it between its toes."""
Tracks = dict[tuple[str, str], Array]


@dataclass(frozen=True)
class Stride:
    subject: str
    view: str
    joint: str
    predicted: Array
    truth: Array
    offset: Array
    """The joint's distance from the truth, as a share of the height from hips to shoulders."""


def _rows_of(points: KeypointSet, side: str, joint: str) -> list[int]:
    names = (
        [f"{side}_{joint}"]
        if f"{side}_{joint}" in points.names
        else [f"{side}_{name}" for name in _STAND_INS.get(joint, ())]
    )
    return [points.names.index(name) for name in names if name in points.names]


@dataclass(frozen=True)
class _Walk:
    """The subject through one sequence. Tracks are in pixels, by side and joint."""

    annotations: list[Record | None]
    azimuths: Array
    rate: float
    predicted: Tracks
    true: Tracks
    confidence: Tracks


def analyse(
    rows: Rows, anatomical: Rows, detections: Detections, points: KeypointSet
) -> tuple[list[Stride], list[dict[str, float]]]:
    """The strides of every sequence, and the similarity of each one's movement."""
    strides, similarities = [], []
    for _, members in groupby(zip(rows, anatomical, strict=True), key=lambda pair: pair[0][0]["sequence_id"]):
        own, full = map(list, zip(*members, strict=True))
        walk = _walk(own, full, detections, points) if len(own) >= FEWEST_FRAMES else None
        if walk is None or not walk.predicted:
            continue
        strides += [stride for side in SIDES for stride in _strides(walk, side)]
        a, b, weights = (np.stack(list(tracks.values()), 1) for tracks in (walk.predicted, walk.true, walk.confidence))
        both = np.isfinite(a + b).all((1, 2))
        if both.sum() > 2:
            window = max(2, round(0.25 * walk.rate))
            similarities.append(similarity(a[both], b[both], np.nan_to_num(weights[both]).clip(1e-6), window))
    return strides, similarities


def _walk(rows: Rows, anatomical: Rows, detections: Detections, points: KeypointSet) -> _Walk | None:
    """None if whoever was followed is nobody in the labels."""
    images = [image for image, _ in rows]
    rate = 1 / np.median(np.diff([image["time"] for image in images]))
    found = follow([detections.get(image["id"], []) for image in images], rate)
    votes = [rows[frame][1][row]["track_id"] for frame, each in found.items() for row in match(rows[frame][1], [each])]
    if not votes:
        return None
    track = max(set(votes), key=votes.count)
    subject = [next((each for each in people if each["track_id"] == track), None) for _, people in anatomical]
    camera, absent = camera_of(images[0]), np.full((len(KEYPOINT), 2), np.nan)
    truth = np.array([camera.project(np.array(each["keypoints_3d"]))[0] if each else absent for each in subject])
    raw = np.full((len(images), len(points.names), 3), np.nan)
    raw[list(found)] = [each.keypoints for each in found.values()]
    height = float(np.nanmedian(np.ptp(truth[..., 1], axis=1)))
    seen = {key: raw[:, columns].mean(1) for key in product(SIDES, _JOINTS) if (columns := _rows_of(points, *key))}
    return _Walk(
        annotations=subject,
        azimuths=np.radians([image["conditions"]["azimuth"] for image in images]),
        rate=rate,
        predicted={key: smooth(values[:, :2], rate, height) for key, values in seen.items()},
        true={key: truth[:, KEYPOINT["_".join(key)]] for key in seen},
        confidence={key: values[:, 2] for key, values in seen.items()},
    )


def _strides(walk: _Walk, side: str) -> Iterator[Stride]:
    strikes = {
        frame: each["source"]["subject"]
        for frame, each in enumerate(walk.annotations)
        if each and any(event["name"] == f"{side}_heel_strike" for event in each["events"])
    }
    sign = SIDES[side]
    for start, stop in pairwise(strikes):
        frames, evenly = np.arange(start, stop + 1), np.linspace(start, stop, STRIDE_POINTS)
        across, ahead = np.sin(walk.azimuths[frames]).mean(), np.cos(walk.azimuths[frames]).mean()
        view = "frontal" if ahead > 0.8 else VIEWS[int(sign * across < 0)] if abs(across) > 0.8 else None
        if view is None or stop - start > LONGEST_STRIDE * walk.rate:
            continue
        # From the side, flexion is positive. From the front, so is a bend of the lower segment away from the midline.
        turn = -sign if view == "frontal" else np.sign(across)
        for joint, names in PLANAR.items():
            if all((side, name) in walk.predicted for name in names):
                predicted, true = (
                    _angle([tracks[side, name][frames] for name in names], joint, turn, view)
                    for tracks in (walk.predicted, walk.true)
                )
                predicted += 360 * np.round((true - predicted) / 360)
                offset = _offset(walk, side, joint)[frames]
                curves = [np.interp(evenly, frames, values) for values in (predicted, true, offset)]
                if np.isfinite(curves[:2]).all():
                    yield Stride(strikes[start], view, joint, *curves)


def _offset(walk: _Walk, side: str, joint: str) -> Array:
    trunks = [walk.true[each, "hip"] - walk.true[each, "shoulder"] for each in SIDES if (each, "shoulder") in walk.true]
    height = np.abs(np.mean(trunks, axis=0)[:, 1]) if trunks else np.nan
    return length(walk.predicted[side, joint] - walk.true[side, joint]) / height


def _angle(points: list[Array], joint: str, turn: float, view: str) -> Array:
    angle = turn * planar_angle(*points)
    return angle if view == "frontal" else {"hip": angle, "knee": -angle, "ankle": angle - 90}[joint]


def by_view_and_joint(strides: list[Stride]) -> dict[tuple[str, str], list[Stride]]:
    groups = defaultdict(list)
    for stride in sorted(strides, key=lambda each: (VIEWS.index(each.view), list(PLANAR).index(each.joint))):
        groups[stride.view, stride.joint].append(stride)
    return groups


def agreement_table(strides: list[Stride]) -> list[Record]:
    """In degrees."""
    table = []
    for (view, joint), members in by_view_and_joint(strides).items():
        predicted, truth, offset = (
            np.concatenate([getattr(each, name) for each in members]) for name in ("predicted", "truth", "offset")
        )
        subjects = np.repeat([each.subject for each in members], STRIDE_POINTS)
        row = {"view": view, "joint": joint, "subjects": len(set(subjects)), "strides": len(members)}
        table.append(
            row
            | bland_altman(predicted - truth, subjects)
            | {"r": repeated_correlation(predicted, truth, subjects), "position_error": float(offset.mean())}
        )
    return table


def mean_similarity(similarities: list[dict[str, float]]) -> dict[str, float]:
    return {key: float(np.mean([each[key] for each in similarities])) for key in ("dtw", "cosine") if similarities}
