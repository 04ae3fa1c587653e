"""Readings to start from, found from the distances between markers alone, whatever the pose and the axes.

A beam search gives a marker to each of a few landmarks in turn. Distances must suit a body of some size, and must stay
steady wherever no joint lies between two landmarks. Most people stand at some time, which narrows the search.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import HIGHEST, LOWEST, MOVED_BY, SEGMENT, SPREAD, USUAL, Pose
from synth.body.model import Body
from synth.config.tables import SIDES, mirrored
from synth.fitting.assignment.geometry import BodySurface
from synth.fitting.assignment.options import ON_LANDMARK, SIDE, UNEXPLAINED, Reading
from synth.fitting.assignment.priors import LabelPriors
from synth.geometry.arrays import Array, Points, dot, length, median, single

_LEG = [
    ("left_knee_lateral",),
    ("left_ankle_lateral",),
    ("left_metatarsal_2", "left_toe_tip", "left_metatarsal_5"),
    ("left_heel",),
]
_FRONT = ("left_asis", "left_waist_front", "left_pelvic_frame_front")
_BACK = ("left_psis", "sacrum", "left_waist_back", "left_pelvic_frame_back")
_ARM = [("left_acromion", "left_shoulder_front"), ("left_elbow_lateral",), ("left_wrist_ulnar", "left_wrist_back")]
_HEAD = ("left_head_front", "left_head_side", "head_top")


def _right(slots: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [tuple(name for name in map(mirrored, slot) if name not in slot) for slot in slots]


_LOWER = [*_LEG, _FRONT, *_right([_FRONT]), _BACK, *_right([_BACK, *_LEG])]
_UPPER = [*(slot for pair in zip(_ARM, _right(_ARM), strict=True) for slot in pair), ("c7",), _HEAD]
SLOTS = [[LANDMARK[name] for name in slot] for slot in _LOWER + _UPPER]
"""Each takes at most one marker, at one of its landmarks."""
LEGS, PELVIS, ARMS = [0, 1, 8, 9], [4, 5, 6], list(range(len(_LOWER), len(_LOWER) + 6))
_REQUIRED = {0, 1, 2, 8, 9, 10}
SCALES = 0.62, 0.72, 0.82, 0.91, 1.0, 1.1, 1.2
EMPTY = 20.0
"""The cost of leaving a slot without a marker."""
NOT_STANDING = 9.0
"""The most that a marker costs for not being at its landmark's height."""
TALLEST = 1.8


@dataclass(frozen=True)
class _Proportions:
    """Of the mean body's L landmarks, in metres."""

    distance: Array
    """(L, L) the mean over usual poses."""
    spread: Array
    """(L, L) its standard deviation among people, poses and labs."""
    change: Array
    """(L, L) its standard deviation among poses alone."""
    height: Array
    """(L,) above the lowest marker of someone who stands."""


@cache
def _proportions(body: Body) -> _Proportions:
    random = np.random.default_rng(0)
    on_arms = MOVED_BY[:, [SEGMENT[f"{side}_upper_arm"] for side in SIDES]].any(1)[:, None]
    angles = USUAL + np.where(on_arms, 0.9, 0.4) * np.nan_to_num(SPREAD, posinf=0) * random.normal(
        size=(100, *USUAL.shape)
    )
    angles = angles.clip(LOWEST, HIGHEST)
    surface = BodySurface(body, body.shape(np.zeros(body.shape_size)), 0.007)
    kinematics, slack = surface.kinematics, surface.sigma
    points = kinematics.points(Pose(angles, np.zeros((len(angles), 3))))
    distances = length(points[:, :, None] - points[:, None])
    mean, moving = distances.mean(0), distances.std(0)
    spread = np.sqrt(moving**2 + (0.07 * mean) ** 2 + slack**2 + slack[:, None] ** 2)
    heights = kinematics.points(Pose(USUAL[None], np.zeros((1, 3))))[0, :, 2]
    return _Proportions(*map(single, (mean, spread, moving, heights - heights[LANDMARK["left_metatarsal_5"]])))


def _heights(positions: Points) -> Array:
    """(2, M) each marker's distance from either end of the markers' long axis, which is the trunk's and legs'."""
    centred = positions - median(positions.swapaxes(0, 1))[:, None]
    axes = np.linalg.svd(np.nan_to_num(centred), full_matrices=False)[2][:, 0]
    along = dot(centred, axes[:, None])
    along *= np.sign(np.nansum(along * along[0], axis=1))[:, None]
    return single([median(each - np.nanmin(each, axis=1, keepdims=True)) for each in (along, -along)])


class SeedSearch:
    """Over the markers (F, M, 3) of a few frames."""

    def __init__(self, body: Body, positions: Points, priors: LabelPriors) -> None:
        self._body, self._positions, self._priors = body, positions, priors
        distances = length(positions[:, :, None] - positions[:, None])
        extents = np.nan_to_num(distances).max((1, 2))
        straightest = extents >= np.percentile(extents, 60)
        self._usual, self._heights = single(median(distances[straightest])), _heights(positions[straightest])
        self._change = single(1.5 * median(np.abs(distances - median(distances))))

    def run(self, width: int, wanted: list[tuple[list[int], int]], kept: Reading | None = None) -> list[Reading]:
        """For each list of slots in `wanted`, that many of the best readings that differ in those slots.

        `width` is the number of partial readings that are followed. With `kept`, the lower body stays as in that one.
        """
        label_costs = self._priors.costs
        scales, ends = single(np.tile(SCALES, 2)), np.repeat([0, 1], len(SCALES))
        groups = np.arange(len(scales))
        markers = landmarks = np.empty((len(scales), 0), int)
        overhead = np.nanmax(self._heights) / scales - TALLEST
        totals = np.minimum((np.maximum(overhead, 0) / 0.1) ** 2, 3 * NOT_STANDING)
        for slot, choices in enumerate(SLOTS):
            own = label_costs[:, ON_LANDMARK][:, choices]
            allowed = own < 100
            if kept is not None:
                in_lower_body = np.isin(kept, np.concatenate(SLOTS[: len(_LOWER)]))
                allowed &= kept[:, None] == choices if slot < len(_LOWER) else ~in_lower_body[:, None]
            marker, choice = np.nonzero(allowed)
            landmark = np.array(choices)[choice]
            added = self._pair_costs(markers, landmarks, scales, marker, landmark) + own[marker, choice]
            expected = _proportions(self._body).height[landmark]
            misplaced = (self._heights[:, marker][ends] / scales[:, None] - expected) / (0.04 + 0.05 * expected)
            added += np.fmin(misplaced**2, NOT_STANDING / 9 if slot in ARMS[2:] else NOT_STANDING)
            empty = EMPTY * (3 if slot in _REQUIRED else 1)
            table = totals[:, None] + np.c_[added, np.full(len(totals), empty)]
            # Each size and direction keeps its own share of the beam, since only whole bodies can be compared.
            leaders = np.full(2 * len(SCALES), np.inf)
            np.minimum.at(leaders, groups, table.min(1))
            lag = table - 0.8 * leaders[groups, None]
            best = np.argpartition(lag, min(width, table.size - 1), axis=None)[:width]
            rows, columns = np.divmod(best[np.isfinite(table.flat[best])], table.shape[1])
            markers = np.c_[markers[rows], np.r_[marker, -1][columns]]
            landmarks = np.c_[landmarks[rows], np.r_[landmark, 0][columns]]
            scales, ends, groups, totals = scales[rows], ends[rows], groups[rows], table[rows, columns]
            if slot == 5:
                totals = totals + 4 * EMPTY * self._is_mirror_image(markers)
        order = np.argsort(totals, kind="stable")
        first = np.unique(
            np.concatenate(
                [
                    np.sort(np.unique(markers[order][:, slots], axis=0, return_index=True)[1])[:count]
                    for slots, count in wanted
                ]
            )
        )
        readings = np.full((len(first), len(label_costs) + 1), UNEXPLAINED)
        np.put_along_axis(readings, markers[order[first]], landmarks[order[first]], 1)
        return list(readings[:, :-1])

    def _pair_costs(self, markers: Array, landmarks: Array, scales: Array, marker: Array, landmark: Array) -> Array:
        """(beam, candidates) for adding each marker, at its landmark, to each partial reading."""
        body = _proportions(self._body)
        mean, spread, moving = (table[:, landmark] for table in (body.distance, body.spread, body.change))
        sides, usual, change = self._priors.sides, self._usual[:, marker], self._change[:, marker]
        costs = np.zeros((len(scales), len(marker)), np.float32)
        for other, at in zip(markers.T, landmarks.T, strict=True):
            squares = ((usual[other] / scales[:, None] - mean[at]) / spread[at]) ** 2
            squares += (change[other] / (2 * moving[at] + 0.004)) ** 2
            costs += np.fmin(squares, 30) * (other >= 0)[:, None] * single(0.03 / (0.03 + moving[at]))
            same_side = np.outer(sides[other] * SIDE[at] * (other >= 0), sides[marker] * SIDE[landmark])
            costs[same_side < 0] += 2
            costs[other[:, None] == marker] = np.inf
        return costs

    def _is_mirror_image(self, markers: Array) -> Array:
        """Distances cannot tell left from right, but a shank and its foot turn about an axis that points left."""
        knee, ankle, toe, _, left, right = np.moveaxis(self._positions[:, markers], 2, 0)
        turned = median(dot(np.cross(toe - ankle, ankle - knee), left - right)) < 0
        return turned & (markers[:, [0, 1, 2, 4, 5]] >= 0).all(1)
