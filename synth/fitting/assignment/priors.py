"""What the labels say for and against each reading.

The constants are −2 log of a probability density, from that of a marker exactly on the landmark that its label names.
A marker may be anywhere on a segment's 0.15 m² of skin but is within 15 mm of a landmark, so riding on one costs more.
"""

import re
from collections import Counter
from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import SIDES
from synth.fitting.assignment.options import COMPUTED, MIRROR, ON_LANDMARK, ON_SEGMENT, OPTION, OPTIONS, SIDE, Reading
from synth.geometry.arrays import Array
from synth.mocap.marker_map import bare_legs, missing_landmarks
from synth.mocap.names import SURE, WANDS, marker_sets, other_side
from synth.mocap.trial import Marker

NAMED_SEGMENT = 9.0
ANY_LANDMARK, ANY_SEGMENT, ANY_EXTREMITY, ANY_JOINT, NOWHERE = 10.0, 17.0, 15.0, 15.0, 31.0
RAW_JOINT = 19.0
"""Software computes joints from labelled markers, so a file without labels seldom has any."""
CONTESTED_JOINT = 6.0
ABSENT = 9.0
SWAP = 8.0
"""For each marker on the other side than its label says. One slip swaps a whole limb, so more of them cost less."""
MIRRORED_AXES, CHANGE_OF_SIDE = 8.0, 6.0
NEVER = 1e4


@cache
def _unnamed_landmarks() -> Array:
    """(L,) the cost of each landmark for an unknown label. The more marker sets use it, the lower it is.

    A bar has the labels of the styloids.
    """
    users = Counter(place for each in marker_sets() for place in {place for _, place in each.patterns})
    shares = np.array([users[name.replace("right_", "left_").replace("_bar", "")] + 1 for name in LANDMARKS]) / (
        len(marker_sets()) + 1
    )
    return np.where([each.by_name for each in LANDMARKS.values()], NEVER, ANY_LANDMARK - 2 * np.log(shares / 0.5))


class LabelPriors:
    """For M markers, the cost of each option whichever side it is on, and the side that each label states."""

    def __init__(self, markers: tuple[Marker, ...]) -> None:
        named = np.full((len(markers), len(OPTIONS)), np.inf)
        for row, marker in enumerate(markers):
            for place, penalty in reversed(marker.meanings.items()):
                named[row, OPTION[place]] = penalty + NAMED_SEGMENT * (place not in LANDMARKS)
        named = np.minimum(named, named[:, MIRROR])
        unnamed = np.full(len(OPTIONS), NOWHERE)
        unnamed[ON_LANDMARK], unnamed[ON_SEGMENT] = _unnamed_landmarks(), ANY_SEGMENT
        unnamed[[OPTION[f"{side}_{end}"] for side in SIDES for end in ("foot", "toes", "hand")]] = ANY_EXTREMITY
        unnamed[COMPUTED] = ANY_JOINT if np.isfinite(named).any() else RAW_JOINT
        others = unnamed + np.array([marker.certainty for marker in markers])[:, None]

        # A marker of a cluster can have changed labels with a landmark's, but never stands in for one that is absent.
        in_cluster = [marker.certainty >= SURE and not marker.meanings.keys() & LANDMARKS for marker in markers]
        unclaimed = np.flatnonzero(np.isinf(named[:, ON_LANDMARK]).all(0))
        others[np.ix_(np.flatnonzero(in_cluster), unclaimed)] = NEVER

        # Software names a joint's centre after the joint, so of two labels for one landmark one is often that.
        claims = named[:, ON_LANDMARK] < 5
        sided = SIDE[[OPTION[marker.place or "unexplained"] for marker in markers]][:, None] == SIDE[ON_LANDMARK]
        contested = (claims & sided).sum(0) > 1
        others[(claims & sided & contested).any(1), COMPUTED] = CONTESTED_JOINT

        self.costs = np.minimum(named, others)
        self.named = np.isfinite(named)
        self.proposed = np.array([OPTION[marker.place or "unexplained"] for marker in markers])
        self._known = np.array([marker.certainty >= SURE and marker.place in LANDMARKS for marker in markers])
        self.wands = np.array([marker.place in WANDS for marker in markers])
        self.sides, self.twins = _sides_and_twins(markers, SIDE[self.proposed])

    def swapped(self, reading: Reading) -> Array:
        """(M,) which markers are on the other side than their labels say."""
        return SIDE[reading] * self.sides < 0

    def alike_on_both_sides(self, costs: Array) -> Array:
        """Draws each marker's costs (R, M, options) toward its twin's, since a lab means the same on both sides."""
        has_twin = self.twins != np.arange(len(self.twins))
        return costs + has_twin[:, None] * np.clip((costs[:, self.twins][..., MIRROR] - costs) / 2, -3, 3)

    def against(self, reading: Reading) -> Array:
        """(M, options) a penalty on each marker's other side: its label's opposite, unless the reading swaps it."""
        stated = SIDE[reading] * self.sides
        expected = np.where(SIDE[reading], SIDE[reading], self.sides * (-1 if stated.sum() < 0 else 1))
        return CHANGE_OF_SIDE * (expected[:, None] * SIDE < 0)

    def unnamed(self, reading: Reading) -> Array:
        """(M,) which markers are read as something that their labels do not name."""
        return ~self.named[np.arange(len(reading)), reading]

    def obeyed(self, reading: Reading) -> Array:
        """For each well-known label of a landmark, whether its marker is read as something that it names."""
        return ~self.unnamed(reading)[self._known]

    def defied(self, reading: Reading) -> bool:
        """Legs that are found only by overruling most of the well-known labels are some other part of the body."""
        return len(obeyed := self.obeyed(reading)) > 2 and obeyed.mean() < 0.5

    def cost_of_sides(self, reading: Reading) -> float:
        """With every side swapped, the labels are right and the file's axes are left-handed."""
        swapped, kept = self.swapped(reading).sum(), (SIDE[reading] * self.sides > 0).sum()
        return float(min(SWAP * np.sqrt(swapped), MIRRORED_AXES + SWAP * np.sqrt(kept)))


def _sides_and_twins(markers: tuple[Marker, ...], named_sides: Array) -> tuple[Array, Array]:
    """An unknown label states a side only if its twin is there too. A marker without a twin is its own."""
    rows = {marker.key: row for row, marker in enumerate(markers)}
    sides, twins = named_sides.copy(), np.arange(len(markers))
    for row, marker in enumerate(markers):
        found = [(side, rows[twin]) for side, twin in other_side(marker.key) if twin in rows]
        if named_sides[row]:
            found = [(side, twin) for side, twin in found if side == named_sides[row] == -named_sides[twin]]
        if len(found) == 1:
            sides[row], twins[row] = found[0]
    return sides, twins


def cost_of_absences(reading: Reading) -> float:
    """Nearly every lab marks the pelvis, and the knee, ankle and foot of any leg that it marks at all."""
    places = {OPTIONS[option] for option in reading if option < COMPUTED}
    bare = tuple(bare_legs(places))
    return ABSENT * sum(not name.startswith(bare) or "asis" in name for name in missing_landmarks(places))


def lone_side(marker: Marker) -> int:
    """The side that the label of a marker such as RBAK states. Labs wear one to tell left from right."""
    stated = marker.place == "thorax" and re.fullmatch("[LR][A-Z]{3,}", marker.key)
    return (1 if marker.key[0] == "L" else -1) if stated else 0
