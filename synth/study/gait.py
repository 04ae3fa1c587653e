"""The protocol of Wade et al. (2023) on sequences: planar joint angles through each stride."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from synth.anatomy.angles import PLANAR, planar_angle
from synth.anatomy.keypoints import KEYPOINT, KeypointSet
from synth.arrays import Array
from synth.dataset.layout import Record
from synth.labels.annotate import lens_of
from synth.study.agreement import bland_altman, repeated_correlation, similarity
from synth.study.following import follow, smooth
from synth.study.predictions import Detections
from synth.study.scoring import Rows, match
from synth.tables import SIDES

STRIDE_POINTS = 101
LONGEST_STRIDE = 2.5
"""Seconds."""
VIEWS = ("camera_side", "occluded_side", "frontal")
_JOINTS = ("shoulder", "hip", "knee", "ankle", "mtp")
_STAND_INS = {"mtp": ("big_toe", "small_toe"), "ankle": ("foot",)}
"""As in the paper, a skeleton without an MTP joint has it between its toes."""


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


def analyse(
    rows: Rows, anatomical: Rows, detections: Detections, points: KeypointSet
) -> tuple[list[Stride], list[dict[str, float]]]:
    """The strides of every sequence, and the similarity of each one's movement."""
    strides, similarities = [], []
    for _, members in groupby(zip(rows, anatomical, strict=True), key=lambda pair: pair[0][0]["sequence_id"]):
        own, full = zip(*members, strict=True)
        times = np.array([image["time"] for image, _ in own])
        if len(times) < 10:
            continue
        rate = 1 / np.median(np.diff(times))
        found = follow([detections.get(image["id"], []) for image, _ in own], rate)
        votes = [
            own[frame][1][row]["track_id"] for frame, each in found.items() for row in match(own[frame][1], [each])
        ]
        if not votes:
            continue
        track = max(set(votes), key=votes.count)
        subject = [next((each for each in annotations if each["track_id"] == track), None) for _, annotations in full]
        lens = lens_of(own[0][0])
        truth = np.array(
            [
                lens.project(np.array(each["keypoints_3d"]))[0] if each else np.full((len(KEYPOINT), 2), np.nan)
                for each in subject
            ]
        )
        raw = np.full((len(times), len(points.names), 3), np.nan)
        raw[list(found)] = [each.keypoints for each in found.values()]
        height = float(np.nanmedian(np.ptp(truth[..., 1], axis=1)))

        predicted, true, confidence = {}, {}, {}
        for side in SIDES:
            for joint in _JOINTS:
                if columns := _rows_of(points, side, joint):
                    predicted[side, joint] = smooth(raw[:, columns, :2].mean(1), rate, height)
                    true[side, joint], confidence[side, joint] = (
                        truth[:, KEYPOINT[f"{side}_{joint}"]],
                        raw[:, columns, 2].mean(1),
                    )
        if not predicted:
            break
        azimuths = np.array([image["conditions"]["azimuth"] for image, _ in own])
        strides += _strides(subject, azimuths, rate, predicted, true)
        a, b, weights = (np.stack(list(values.values()), 1) for values in (predicted, true, confidence))
        both = np.isfinite(a + b).all((1, 2))
        if both.sum() > 2:
            similarities.append(
                similarity(a[both], b[both], np.nan_to_num(weights[both]).clip(1e-6), max(2, round(0.25 * rate)))
            )
    return strides, similarities


def _strides(
    subject: list[Record | None],
    azimuths: Array,
    rate: float,
    predicted: dict[tuple[str, str], Array],
    true: dict[tuple[str, str], Array],
) -> list[Stride]:
    strides = []
    for side, sign in SIDES.items():
        strikes = [
            frame
            for frame, each in enumerate(subject)
            if each and any(e["name"] == f"{side}_heel_strike" for e in each["events"])
        ]
        for start, stop in pairwise(strikes):
            frames = np.arange(start, stop + 1)
            across = np.sin(np.radians(azimuths[frames])).mean()
            ahead = np.cos(np.radians(azimuths[frames])).mean()
            view = "frontal" if ahead > 0.8 else VIEWS[int(sign * across < 0)] if abs(across) > 0.8 else None
            if view is None or stop - start > LONGEST_STRIDE * rate:
                continue
            # From the side, flexion is positive. From the front, so is a bend of the lower segment away from the
            # midline.
            turn = -sign if view == "frontal" else np.sign(across)
            for joint, names in PLANAR.items():
                if not all((side, name) in predicted for name in names):
                    continue
                angles = [
                    _angle([source[side, name][frames] for name in names], joint, turn, view)
                    for source in (predicted, true)
                ]
                angles[0] += 360 * np.round((angles[1] - angles[0]) / 360)
                trunk = np.mean(
                    [true[each, "hip"] - true[each, "shoulder"] for each in SIDES if (each, "shoulder") in true]
                    or [np.nan * true[side, joint]],
                    axis=0,
                )
                offset = np.linalg.norm(predicted[side, joint] - true[side, joint], axis=1)[frames] / np.abs(
                    trunk[frames, 1]
                )
                curves = [
                    np.interp(np.linspace(start, stop, STRIDE_POINTS), frames, values) for values in (*angles, offset)
                ]
                if np.isfinite(curves[:2]).all():
                    strides.append(Stride((subject[start] or {})["source"]["subject"], view, joint, *curves))
    return strides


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
