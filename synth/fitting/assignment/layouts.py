"""How labs lay markers out, whatever they call them. This stands in for the labels where those say nothing."""

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import SIDES
from synth.fitting.assignment.options import MIRROR, OPTION, OPTIONS, Reading, beyond
from synth.geometry.arrays import Array
from synth.mocap.reading import WIDEST_WRIST

_WAYS = {
    "pelvis": ["asis psis", "asis sacrum", "waist_front waist_back", "asis psis sacrum"],
    "knee": ["knee_lateral", "knee_lateral knee_medial"],
    "ankle": ["ankle_lateral", "ankle_lateral ankle_medial"],
    "heel": ["heel"],
    "forefoot": [
        "metatarsal_2",
        "metatarsal_1 metatarsal_5",
        "toe_tip metatarsal_5",
        "metatarsal_2 metatarsal_5",
        "metatarsal_1 metatarsal_2 metatarsal_5",
        "metatarsal_1 toe_tip metatarsal_5",
        "metatarsal_1 metatarsal_2 toe_tip metatarsal_5",
        "metatarsal_5",
        "toe_tip",
    ],
    "shoulder": [
        "acromion",
        "shoulder_front shoulder_back",
        "acromion shoulder_back",
        "acromion shoulder_front shoulder_back",
    ],
    "elbow": ["elbow_lateral", "elbow_lateral elbow_medial", "olecranon", "elbow_lateral elbow_medial olecranon"],
    "wrist": ["wrist_radial wrist_ulnar", "wrist_bar_radial wrist_bar_ulnar", "wrist_back"],
    "hand": ["hand_back", "knuckle_2 knuckle_5", "hand_back knuckle_2 knuckle_5"],
}
"""The landmarks with which labs mark each part of one side, the usual ways first."""
_RARE = {"olecranon": 4.0}
"""The cost of a way that few labs use."""
_NEEDS = {"ankle": ["heel"], "elbow": ["shoulder", "wrist"], "wrist": ["elbow"], "hand": ["wrist"]}
"""A lab that marks one part nearly always marks these too."""
LOPSIDED, IRREGULAR, SKIPPED = 4.0, 5.0, 7.0
"""For a landmark without its twin on the other side, one too many or too few on a part, and a part that is left out."""


def _options(side: str, names: list[str]) -> Array:
    return np.array([OPTION.get(f"{side}_{name}", OPTION.get(name)) for name in names], int)


WAYS = [[_options(side, way.split()) for way in ways] for side in SIDES for ways in _WAYS.values()]
"""For each part of the left side and then of the right, the options in each way to mark it."""
_IN_WAY = np.array([np.isin(np.arange(len(OPTIONS)), way) for ways in WAYS for way in ways])
_RARITY = np.array([_RARE.get(way, 0) for _ in SIDES for ways in _WAYS.values() for way in ways])
_FIRST_WAY = np.cumsum([0, *map(len, WAYS[:-1])])
_IN_PART = np.logical_or.reduceat(_IN_WAY, _FIRST_WAY)
_PART_OF_WAY = np.repeat(_IN_PART, list(map(len, WAYS)), 0)
_NEEDED = np.kron(np.eye(2), [[other in _NEEDS.get(part, ()) for other in _WAYS] for part in _WAYS]) > 0
_WRISTS = np.array([_options(side, way.split()) for side in SIDES for way in _WAYS["wrist"][:2]])
_IS_BAR = np.array(["bar" in OPTIONS[radial] for radial, _ in _WRISTS])


def cost_of_wrists(reading: Reading, unnamed: Array, distances: Array) -> float:
    """Two unnamed markers are on a bar if they are farther apart than any wrist is wide, and otherwise they are not."""
    rows = np.full(len(OPTIONS), -1)
    rows[reading[unnamed]] = np.flatnonzero(unnamed)
    radial, ulnar = rows[_WRISTS].T
    widths = distances[radial, ulnar]
    wrong = np.where(_IS_BAR, widths < WIDEST_WRIST, widths > WIDEST_WRIST)
    return float(2 * IRREGULAR * (wrong & (radial >= 0) & (ulnar >= 0)).sum())


def cost_of_layout(reading: Reading, unnamed: Array) -> float:
    """How unlike a lab's the layout is, in the parts where a marker is on a landmark that its label does not name."""
    guessed = reading[unnamed & (reading < len(LANDMARKS))]
    if not len(guessed):
        return 0.0
    used = np.bincount(reading, minlength=len(OPTIONS)) > 0
    excused = used
    for side in SIDES:
        if not used[beyond(f"{side}_upper_arm")].any():  # studies of the shoulder mark one arm alone
            excused = excused | beyond(f"{side}_clavicle")
    parts = _IN_PART[:, guessed].any(1)
    irregular = np.minimum.reduceat(_RARITY + IRREGULAR * ((_PART_OF_WAY & used) != _IN_WAY).sum(1), _FIRST_WAY) @ parts
    skipped = _NEEDED[parts] & ~(_IN_PART & used).any(1)
    return float(LOPSIDED * (~excused[MIRROR[guessed]]).sum() + irregular + SKIPPED * skipped.sum())
