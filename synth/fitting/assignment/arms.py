"""Every likely way to read an arm, once the trunk is known.

An arm can bend to reach almost any markers, so a reading that is one marker out along it is a trap for small changes.
"""

from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from synth.anatomy.skeleton import JOINT
from synth.config.tables import SIDES, mirrored
from synth.fitting.assignment.geometry import LIMB_JOINTS
from synth.fitting.assignment.options import COMPUTED, OPTION, UNEXPLAINED, Reading, beyond
from synth.fitting.assignment.search import Candidate, ReadingSearch
from synth.geometry.arrays import length, median
from synth.mocap.reading import WIDEST_WRIST

LENGTHS = 0.78, 1.25
"""How long an upper arm or forearm may seem between markers, as a share of the body's own."""
NARROWEST_WRIST, LARGEST_SKEW = 0.035, 0.04
MOST_READINGS, PAIRED = 80, 3


def read_arms(search: ReadingSearch, insistence: float) -> ReadingSearch:
    """A search over both arms, from the best reading so far, on a body whose arms owe nothing to that reading."""
    best, arms = search.ranked[0], [beyond(f"{side}_upper_arm") for side in SIDES]
    armless = np.where((arms[0] | arms[1])[best.reading], UNEXPLAINED, best.reading)
    fresh = search.on_own_body(best, insistence, armless)
    leaders = []
    for side, arm in zip(SIDES, arms, strict=True):
        readings = sorted(_readings(fresh, best, armless, side), key=lambda each: each[0])[:MOST_READINGS]
        tried = sorted(fresh.follow([reading for _, reading in readings], 2), key=lambda each: each.cost)
        leaders.append([np.where(arm[each.reading], each.reading, UNEXPLAINED) for each in tried[:PAIRED]])
    fresh.settle([best.reading, *(np.minimum(armless, np.minimum(*pair)) for pair in product(*leaders))])
    return fresh


def _readings(search: ReadingSearch, best: Candidate, armless: Reading, side: str) -> Iterator[tuple[float, Reading]]:
    """Each choice of markers for the elbow and the wrist, after how far its lengths are from the body's."""
    bones, distances = length(search.surface.kinematics.bones), search.distances
    upper, lower = bones[JOINT[f"{side}_elbow"]], bones[[JOINT[f"{side}_radioulnar"], JOINT[f"{side}_wrist"]]].sum()
    shoulder = best.joints[:, LIMB_JOINTS.index(f"{side}_shoulder"), None]
    reach = median(length(search.positions - shoulder)) / upper
    free = (armless >= COMPUTED) & ~beyond(mirrored(f"{side}_upper_arm"))[best.reading]
    for elbow in np.flatnonzero(free & (reach > LENGTHS[0]) & (reach < LENGTHS[1])):
        spans = distances[elbow] / lower
        near = np.flatnonzero(free & (spans > LENGTHS[0]) & (spans < LENGTHS[1]))
        wrists = [{"wrist_back": row} for row in near]
        for radial, ulnar in permutations(near, 2):
            width, level = distances[radial, ulnar], abs(spans[radial] - spans[ulnar]) * lower < LARGEST_SKEW
            if level and NARROWEST_WRIST < width < 2 * WIDEST_WRIST:
                kind = "wrist_bar" if width > WIDEST_WRIST else "wrist"
                wrists.append({f"{kind}_radial": radial, f"{kind}_ulnar": ulnar})
        for wrist in wrists:
            reading = armless.copy()
            for name, row in (wrist | {"elbow_lateral": elbow}).items():
                reading[row] = OPTION[f"{side}_{name}"]
            yield (reach[elbow] - 1) ** 2 + (spans[list(wrist.values())].mean() - 1) ** 2, reading
