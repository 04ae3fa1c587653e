"""The search for a reading where the labels do not place the pelvis and the legs."""

from collections import defaultdict

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.body.model import Body
from synth.fitting.assignment.arms import read_arms
from synth.fitting.assignment.changes import other_leg
from synth.fitting.assignment.geometry import BodySurface
from synth.fitting.assignment.options import OPTIONS, Reading
from synth.fitting.assignment.priors import LabelPriors
from synth.fitting.assignment.search import Candidate, ReadingSearch, apart, finalists, winner
from synth.fitting.calibration import rough_shape
from synth.geometry.arrays import Points

SIZE_STEP = 0.1
"""Starts whose bodies differ in height by less than this share are tried on one body."""
LINEAGES, OTHER_BODY = 4, 0.02
"""So many starts are followed, whose limb joints are farther apart than this on average, in metres."""
HOPELESS = 120.0, 50.0
"""A lineage is given up when it costs this much more than the best, before and after it has the others' limbs."""
DONORS = 10
INSISTENCE = 3.0


def discover(
    body: Body, radius: float, priors: LabelPriors, frames: Points, starts: list[Reading]
) -> list[ReadingSearch]:
    """Follows the most promising of many starts, each on a body of its own. Empty if none has a body's size."""
    tried = [(each, search) for search in _by_size(body, radius, priors, frames, starts) for each in search.ranked]
    tried = sorted((pair for pair in tried if not priors.defied(pair[0].reading)), key=lambda pair: pair[0].cost)
    chosen: list[tuple[Candidate, ReadingSearch]] = []
    for candidate, search in tried:
        if len(chosen) < LINEAGES and all(_differ(candidate, other) for other, _ in chosen):
            chosen.append((candidate, search))
    searches = [search.on_own_body(candidate, INSISTENCE) for candidate, search in chosen]
    donors = [each.reading for each, _ in tried[:DONORS]] + [search.ranked[0].reading for search in searches]
    for search in (searches := _hopeful(searches, HOPELESS[0])):
        search.graft(donors)
    for search in (searches := _hopeful(searches, HOPELESS[1])):
        search.improve([])
    if searches:
        first = winner(searches)
        crossed = first.follow([other_leg()[first.ranked[0].reading]], 3)
        if crossed and (best := min(crossed, key=lambda each: each.cost)).cost < first.ranked[0].cost + HOPELESS[1]:
            searches.append(first.on_own_body(best, INSISTENCE))
            searches[-1].improve([])
        winner(searches).graft([search.ranked[0].reading for search in searches])
        arms = read_arms(winner(searches), INSISTENCE)
        searches += [arms.on_own_body(each, INSISTENCE) for each in finalists(arms.ranked)]
    return searches


def _by_size(
    body: Body, radius: float, priors: LabelPriors, frames: Points, starts: list[Reading]
) -> list[ReadingSearch]:
    """Settles each start for a few rounds, on a body of about its size."""
    groups = defaultdict(list)
    for start in starts:
        tracks = {OPTIONS[option]: frames[:, row] for row, option in enumerate(start) if option < len(LANDMARKS)}
        if shape := rough_shape(body, tracks):
            groups[round(np.log(body.stature(shape)) / SIZE_STEP)].append((shape.coefficients, start))
    searches = []
    for group in groups.values():
        shapes, readings = zip(*group, strict=True)
        mean = np.mean(shapes, 0)
        searches.append(
            ReadingSearch(BodySurface(body, body.shape(mean), radius), priors, frames, mean @ mean, INSISTENCE)
        )
        searches[-1].follow(list(readings), 4)
    return searches


def _differ(first: Candidate, second: Candidate) -> bool:
    distances = apart(first, second)
    return bool(np.where(np.isnan(distances), 0, distances)[2:].mean() > OTHER_BODY)


def _hopeful(searches: list[ReadingSearch], margin: float) -> list[ReadingSearch]:
    """Those within a margin of the best, without any that has come to the same reading as a better one."""
    kept: list[ReadingSearch] = []
    for search in sorted(searches, key=lambda each: each.ranked[0].cost):
        best = search.ranked[0]
        if all(best.cost < each.ranked[0].cost + margin and _differ(best, each.ranked[0]) for each in kept):
            kept.append(search)
    return kept
