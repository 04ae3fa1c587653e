"""Rivals of a reading that its own pose would hide, since the body bends to the markers that it is given."""

from collections.abc import Iterator

import numpy as np

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENT
from synth.fitting.assignment.options import DECIDES, MIRROR, ON_LANDMARK, OPTION, OPTIONS, SIDE, UNEXPLAINED, Reading
from synth.fitting.assignment.priors import LabelPriors
from synth.geometry.arrays import Array

MOST_CHANGES = 14
"""Of each kind."""
PROMISING = 12.0
"""A reading is worth posing if it could come within this cost of the best."""
ILL_FITTING = 7.0
LIKELY_MEANING = 4.0
"""A label's meanings within this penalty of its likeliest are always tried."""
_DECISIVE = np.array([name in DECIDES for name in OPTIONS])
_OPPOSITES = ("lateral", "medial"), ("medial", "lateral"), ("radial", "ulnar")


def misfit(reading: Reading, costs: Array, priors: LabelPriors) -> Array:
    """(M,) how much more each marker costs than one that sits exactly where its label says. `costs` is (M, options)."""
    return costs[np.arange(len(reading)), reading] - priors.costs.min(1)


def changes(reading: Reading, costs: Array, priors: LabelPriors) -> Iterator[Reading]:
    """Readings that take a marker off its landmark, move one, or exchange two or a whole group."""
    rows, excess = np.arange(len(reading)), misfit(reading, costs, priors)
    ill_fitting = (reading < len(LANDMARKS)) & (excess > ILL_FITTING)
    guessed = _DECISIVE[reading] & ~priors.named[rows, reading]
    for row in sorted(rows[ill_fitting | guessed], key=lambda row: -excess[row])[:MOST_CHANGES]:
        yield np.where(rows == row, UNEXPLAINED, reading)
    for row in rows[ill_fitting][:MOST_CHANGES]:
        name = OPTIONS[reading[row]]
        yield from (_moved(reading, row, OPTION[name.replace(*pair)]) for pair in _OPPOSITES if pair[0] in name)
    yield from _to_other_landmarks(reading, costs, priors, excess)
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
