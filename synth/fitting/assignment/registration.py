"""Readings to start from, found by laying a body over the cloud of markers in single frames.

The body starts in a few postures, facing every way, with and without its upper parts. Its landmarks and the markers
draw each other, from far away at first and then only from nearby, so that no marker has to be chosen early.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import SEGMENT, USUAL, Pose
from synth.body.model import Body
from synth.config.tables import SIDES, mirrored
from synth.fitting.assignment.geometry import BodySurface
from synth.fitting.assignment.options import UNEXPLAINED, Reading
from synth.fitting.solver import KinematicModel, pose_costs, solve
from synth.geometry.arrays import (
    UP,
    Array,
    Points,
    axes_from,
    dot,
    length,
    present,
    single,
    spread,
    to_matrices,
    to_vectors,
)
from synth.mocap.reading import FEWEST_ON_A_PERSON

_PARTS = [
    ["left_asis", "left_psis", "left_knee_lateral", "left_ankle_lateral", "left_heel", "left_metatarsal_2"],
    ["c7", "jugular_notch", "t10", "left_acromion"],
    ["left_elbow_lateral", "left_wrist_back", "left_hand_back"],
    ["left_head_front", "left_head_back"],
]
"""Labs mark the legs, and then these other parts in this order."""
_PART = {each: part for part, names in enumerate(_PARTS) for name in names for each in (name, mirrored(name))}
_LANDMARKS = np.array([LANDMARK[name] for name in _PART])
_LONG_BONES = [row for row, name in enumerate(_PART) if name.endswith("lateral")]
POSTURES = [
    {},
    {"upper_arm": (80, 0, 0)},
    {"upper_arm": (15, -55, 0), "forearm": (0, -50, 0), "thigh": (5, -65, 0), "shank": (0, 70, 0)},
]
"""Standing, with the arms out, and sitting or crouching: the left side's rotation vectors, in degrees."""
FRAMES, HEADINGS = 4, 8
REACHES = [0.16, 0.13, 0.11, 0.09, 0.08, 0.07, 0.06, 0.055, 0.05, 0.045, 0.04, 0.04, 0.04, 0.04]
"""How far the attraction reaches in each iteration, in metres on a body of average size."""
SURVIVORS = {4: 12, 8: 6, len(REACHES) - 1: 2}
"""After these iterations, so many starts go on for each frame and each choice of parts."""
FARTHEST = 0.12
LONELIEST = 0.55
"""A point with fewer than three others within this many metres is a reflection, or is on something else."""


@dataclass
class _Starts:
    """N bodies, each over one frame of markers (N, M, 3) that is scaled to fit it."""

    pose: Pose
    clouds: Points
    marked: Array
    """(N, P) the points that are taken to have markers near them."""
    group: Array

    def __getitem__(self, rows: Array) -> "_Starts":
        return _Starts(self.pose[rows], self.clouds[rows], self.marked[rows], self.group[rows])


@cache
def _figure(body: Body) -> tuple[KinematicModel, Array]:
    """The average body's usual landmarks, then a point halfway up each long bone; and the part that each is on."""
    whole = BodySurface(body, body.shape(np.zeros(body.shape_size)), 0.007).kinematics
    rows = np.r_[np.arange(len(_LANDMARKS)), _LONG_BONES]
    local = whole.local[_LANDMARKS[rows]]
    local[len(_LANDMARKS) :] *= 1, 1, 0.5
    figure = KinematicModel(whole.bones, whole.segments[_LANDMARKS[rows]], local, np.full(len(rows), 0.02))
    return figure, np.array(list(_PART.values()))[rows]


def registered(body: Body, positions: Points) -> list[Reading]:
    """For the markers (F, M, 3) of some frames, in any axes."""
    figure, parts = _figure(body)
    if not (clouds := _clearest(positions)):
        return []
    starts = _start(figure, parts, clouds)
    for iteration, reach in enumerate(REACHES):
        points = figure.points(starts.pose)
        squares = _squares(points, starts)
        if iteration in SURVIVORS:
            kept = _best(_costs(squares, starts), starts.group, SURVIVORS[iteration])
            starts, points, squares = starts[kept], points[kept], squares[kept]
        targets = _targets(squares, starts, reach)
        if reach < 0.065:  # until then the targets huddle together
            middle = np.nanmean(targets, 1, keepdims=True)
            size = np.nansum(dot(targets - middle, points - middle), 1) / np.nansum(dot(*[targets - middle] * 2), 1)
            starts.clouds, targets = (
                middle + size[:, None, None] * (each - middle) for each in (starts.clouds, targets)
            )
        starts.pose = solve(figure, targets, starts.pose, [3 * reach])
    return [_reading(each[: len(_LANDMARKS)]) for each in _squares(figure.points(starts.pose), starts)]


def _clearest(positions: Points) -> list[Points]:
    """A few frames, each about its middle, from the one in which the body is most stretched out."""
    distances = np.sort(np.nan_to_num(length(positions[:, :, None] - positions[:, None]), nan=np.inf), axis=2)
    third = distances[..., min(3, positions.shape[1] - 1), None]
    positions = np.where(third < LONELIEST, positions, np.nan)
    positions = positions[present(positions).sum(1) >= FEWEST_ON_A_PERSON]
    centred = positions - np.nanmean(positions, 1, keepdims=True)
    lengths = np.linalg.svd(np.nan_to_num(centred), compute_uv=False)[:, 0]
    order = np.argsort(-lengths, kind="stable")
    return list(centred[spread(order[: 1 + 2 * len(order) // 3], FRAMES)])


def _long_axes(points: Points) -> Array:
    directions = np.linalg.svd(points - points.mean(0), full_matrices=False)[2]
    return axes_from(directions[0], directions[1])


def _start(figure: KinematicModel, parts: Array, clouds: list[Points]) -> _Starts:
    """Each body's long axis lies along its cloud's, either way up, and is as long."""
    angles = np.tile(USUAL, (len(POSTURES), 1, 1))
    for posture, turns in zip(angles, POSTURES, strict=True):
        for (name, degrees), (side, sign) in product(turns.items(), SIDES.items()):
            posture[SEGMENT[f"{side}_{name}"]] = np.radians(degrees) * (sign, 1, sign)
    postures = list(zip(angles, figure.points(Pose(angles, np.zeros((len(angles), 3)))), strict=True))
    headings = to_matrices(np.outer(np.arange(HEADINGS) * 2 * np.pi / HEADINGS, UP))
    turns = np.concatenate([headings, headings * (1, -1, -1)])
    found = []
    for group, (cloud, last) in enumerate(product(clouds, range(len(_PARTS)))):
        seen = cloud[present(cloud)]
        axes = _long_axes(seen)
        ends = np.sort(seen @ axes[:, 2])[[1, -2]]  # the outermost may be on a prop
        for posture, points in postures[:: 1 if last >= 2 else 2]:
            own = points[parts <= last]
            own_axes = _long_axes(own)
            own_ends = np.sort((own - own.mean(0)) @ own_axes[:, 2])[[1, -2]]
            scaled = (cloud - ends.mean() * axes[:, 2]) * np.ptp(own_ends) / np.ptp(ends)
            for turn in axes @ turns @ own_axes.T:
                position = -turn @ (own.mean(0) + own_ends.mean() * own_axes[:, 2])
                found.append((posture, turn, position, scaled, parts <= last, group))
    angles, pelvis, position, scaled, marked, groups = map(np.array, zip(*found, strict=True))
    angles[:, 0] = to_vectors(pelvis)
    return _Starts(Pose(angles, position), scaled, marked, groups)


def _squares(points: Points, starts: _Starts) -> Array:
    """(N, P, M) squared distances. They are large for a marker in a gap, and for a point on an unmarked part."""
    points, clouds = single(np.where(starts.marked[..., None], points, -9)), single(np.nan_to_num(starts.clouds, nan=9))
    return dot(points, points)[..., None] + dot(clouds, clouds)[:, None] - 2 * points @ clouds.swapaxes(1, 2)


def _targets(squares: Array, starts: _Starts, reach: float) -> Points:
    """Where each point is drawn. Markers share themselves out among the points, and landmarks among the markers."""
    near = (1 + squares / (6 * reach**2)) ** -2
    near *= near
    pulls = near / (near.sum(1, keepdims=True) + 1e-3)
    landmarks = pulls[:, : len(_LANDMARKS)]
    landmarks += landmarks / (landmarks.sum(2, keepdims=True) + 0.02)
    total = pulls.sum(2, keepdims=True)
    return np.where(total > 0.3, pulls @ single(np.nan_to_num(starts.clouds)) / total.clip(0.3), np.nan)


def _costs(squares: Array, starts: _Starts) -> Array:
    """For markers that are far from the body, landmarks that are far from any marker, and an odd pose."""
    markers, landmarks = (np.log1p(np.minimum(squares.min(axis), 0.09) / 0.05**2) for axis in (1, 2))
    return markers.sum(1) + landmarks[:, : len(_LANDMARKS)].sum(1) + 0.2 * pose_costs(starts.pose)


def _best(costs: Array, groups: Array, count: int) -> Array:
    """The cheapest of each group. Of starts that have come to the same cost, one is enough."""
    order = np.lexsort((costs, groups))
    order = order[np.abs(np.diff(costs[order], prepend=np.inf)) > 0.1]
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]


def _reading(squares: Array) -> Reading:
    landmarks, markers = linear_sum_assignment(np.minimum(squares, FARTHEST**2))
    near = squares[landmarks, markers] < FARTHEST**2
    reading = np.full(squares.shape[1], UNEXPLAINED)
    reading[markers[near]] = _LANDMARKS[landmarks[near]]
    return reading
