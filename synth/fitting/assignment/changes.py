"""Rivals of a reading that its own pose would hide, since the body bends to the markers that it is given."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENT
from synth.fitting.assignment.layouts import WAYS
from synth.fitting.assignment.options import DECIDES, MIRROR, ON_LANDMARK, OPTION, OPTIONS, SIDE, UNEXPLAINED, Reading
from synth.fitting.assignment.priors import NEVER, LabelPriors
from synth.geometry.arrays import Array

MOST_CHANGES = 14
"""Of each kind."""
PROMISING = 12.0
"""A reading is worth posing if it could come within this cost of the best."""
ILL_FITTING = 7.0
LIKELY_MEANING = 4.0
"""A label's meanings within this penalty of its likeliest are always tried."""
FARTHEST_CHANGE, USUAL_WAYS = 40.0, 3
_DECISIVE = np.array([name in DECIDES for name in OPTIONS])
_OPPOSITES = ("lateral", "medial"), ("medial", "lateral"), ("radial", "ulnar")


def misfit(reading: Reading, costs: Array, priors: LabelPriors) -> Array:
    """(M,) how much more each marker costs than one that sits exactly where its label says. `costs` is (M, options)."""
    return costs[np.arange(len(reading)), reading] - priors.costs.min(1)


def changes(reading: Reading, costs: Array, priors: LabelPriors) -> Iterator[Reading]:
    """Readings that take a marker off its landmark, move one, or exchange two or a whole group."""
    rows, excess = np.arange(len(reading)), misfit(reading, costs, priors)
    ill_fitting = (reading < len(LANDMARKS)) & (excess > ILL_FITTING)
    guessed = _DECISIVE[reading] & priors.unnamed(reading)
    for row in sorted(rows[ill_fitting | guessed], key=lambda row: -excess[row])[:MOST_CHANGES]:
        yield np.where(rows == row, UNEXPLAINED, reading)
    for row in rows[ill_fitting][:MOST_CHANGES]:
        name = OPTIONS[reading[row]]
        yield from (_moved(reading, row, OPTION[name.replace(*pair)]) for pair in _OPPOSITES if pair[0] in name)
    yield from _to_other_landmarks(reading, costs, priors, excess)
    if guessed.any():
        yield from _regrouped(reading, costs, priors.unnamed(reading))
    if (excess > ILL_FITTING).sum() >= 2 or excess.max() > 2 * ILL_FITTING:
        yield from (np.where(np.isin(reading, group), MIRROR[reading], reading) for group in _side_groups())


def _to_other_landmarks(reading: Reading, costs: Array, priors: LabelPriors, excess: Array) -> Iterator[Reading]:
    """The cheapest moves of a marker, with its twin if the two are read alike."""
    rows, on_landmark = np.arange(len(reading)), reading < len(LANDMARKS)
    named = priors.named[:, ON_LANDMARK] & (SIDE[reading][:, None] * SIDE[ON_LANDMARK] >= 0)
    likely = priors.costs[:, ON_LANDMARK] < priors.costs.min(1, keepdims=True) + LIKELY_MEANING
    extra = costs[:, ON_LANDMARK] - costs[rows, reading][:, None]
    extra = np.where(named & likely & ~on_landmark[:, None], np.minimum(extra, 0), extra)
    worth_trying = named | (_DECISIVE[ON_LANDMARK] & (excess > 0)[:, None]) | (reading == UNEXPLAINED)[:, None]
    worth_trying[rows[on_landmark], reading[on_landmark]] = False
    moves = np.argwhere(worth_trying & (extra <= PROMISING))
    for row, landmark in moves[np.argsort(extra[tuple(moves.T)], kind="stable")[:MOST_CHANGES]]:
        moved, twin = _moved(reading, row, landmark), priors.twins[row]
        symmetric = twin != row and reading[twin] == MIRROR[reading[row]] and SIDE[landmark]
        yield _moved(moved, twin, MIRROR[landmark]) if symmetric else moved


def _regrouped(reading: Reading, costs: Array, unnamed: Array) -> Iterator[Reading]:
    """Gives each way of marking a joint to the unnamed markers that suit it best, on one side and on both.

    Each landmark that decides a joint also goes to the runner-up for it.
    """
    extra = costs[:, ON_LANDMARK] - 0.5 * costs[np.arange(len(reading)), reading][:, None]
    extra[~unnamed] = NEVER

    def marked(start: Reading, joint: Array, way: Array, other: bool) -> Reading:
        changed, own = np.where(unnamed & np.isin(start, joint), UNEXPLAINED, start), extra[:, way]
        rows, columns = linear_sum_assignment(own + NEVER * (other & (reading[:, None] == way)))
        near = (own[rows, columns] < FARTHEST_CHANGE) & ~np.isin(way[columns], changed)
        changed[rows[near]] = way[columns[near]]
        return changed

    for joint, way, other in _ways():
        left = marked(reading, joint, way, other)
        yield from (left, *(marked(each, MIRROR[joint], MIRROR[way], other) for each in (left, reading)))
    lone = unnamed & (reading < len(LANDMARKS)) & ~np.isin(MIRROR[reading], reading)
    for row in np.flatnonzero(lone):
        yield np.where(reading == reading[row], UNEXPLAINED, reading)
        yield marked(reading, MIRROR[reading[[row]]], MIRROR[reading[[row]]], False)


@cache
def _ways() -> list[tuple[Array, Array, bool]]:
    """All the landmarks of a part on the left, those of one way to mark it, and whether its markers must change."""
    found = []
    for ways in WAYS[: len(WAYS) // 2]:
        part = np.unique(np.concatenate(ways))
        found += [(part, way, False) for way in (*ways[:USUAL_WAYS], part[:0])]
        found += [(landmark, landmark, True) for landmark in ways[0][:, None]]
        found += [(part, way, True) for way in ways[:2] if len(way) > 1]
    return found


@cache
def other_leg() -> Array:
    """What each option becomes if the legs were taken for each other, so that their outsides are their insides."""
    across = {"lateral": "medial", "medial": "lateral", "1": "5", "5": "1"}
    legs = MOVED_BY[LANDMARK_SEGMENTS][:, [SEGMENT["left_thigh"], SEGMENT["right_thigh"]]].any(1)
    options = np.arange(len(OPTIONS))
    for row in np.flatnonzero(legs):
        stem, _, end = OPTIONS[MIRROR[row]].rpartition("_")
        options[row] = OPTION[f"{stem}_{across.get(end, end)}"] if end not in ("trochanter", "head") else UNEXPLAINED
    return options


def _moved(reading: Reading, row: int, landmark: int) -> Reading:
    """With one marker at another landmark. The marker that was there changes places with it."""
    changed = np.where(reading == landmark, reading[row], reading)
    changed[row] = landmark
    return changed


def _side_groups() -> list[Array]:
    """The landmarks whose sides one slip can swap: all, those beyond a joint, the pelvis's or the lower body's."""
    tops = "pelvis", "abdomen", "head", "left_clavicle", "left_upper_arm", "left_thigh", "left_shank", "left_foot"
    beyond = MOVED_BY[LANDMARK_SEGMENTS][:, [SEGMENT[name] for name in tops]].T
    groups = np.r_[beyond, [LANDMARK_SEGMENTS == 0, ~beyond[1]]]
    return [np.flatnonzero(group | group[MIRROR[ON_LANDMARK]]) for group in groups]
