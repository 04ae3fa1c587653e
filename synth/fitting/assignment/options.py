"""What a marker can be. A reading is an array with the index of one option for each marker."""

from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENT, SEGMENTS
from synth.config.tables import SIDES, mirrored
from synth.geometry.arrays import Array
from synth.mocap.names import WANDS

Reading = Array
OPTIONS = [*LANDMARKS, *SEGMENTS, "computed", "unexplained"]
OPTION = {name: index for index, name in enumerate(OPTIONS)}
OPTION |= {wand: OPTION[segment] for wand, segment in WANDS.items()}
ON_LANDMARK, ON_SEGMENT = slice(0, len(LANDMARKS)), slice(len(LANDMARKS), -2)
COMPUTED, UNEXPLAINED = OPTION["computed"], OPTION["unexplained"]
MIRROR = np.array([OPTION[mirrored(name)] for name in OPTIONS])
SIDE = np.array([SIDES.get(name.partition("_")[0], 0) for name in OPTIONS])
"""1 on the left, −1 on the right and 0 on the midline."""
_JOINT_BESIDE = {"acromion": "shoulder", "elbow": "elbow", "wrist": "wrist", "knee": "knee", "ankle": "ankle"}
DECIDES = {name: ("left_hip", "right_hip") for name, landmark in LANDMARKS.items() if landmark.segment == 0} | {
    name: (f"{side}_{joint}",)
    for side in SIDES
    for part, joint in _JOINT_BESIDE.items()
    for name in LANDMARKS
    if name.startswith(f"{side}_{part}")
}
"""The landmarks from which limb joints' centres follow, and those joints."""


@cache
def beyond(segment: str) -> Array:
    """For each option, whether it is on this segment or on one that hangs from it."""
    return np.pad(MOVED_BY[np.r_[LANDMARK_SEGMENTS, : len(SEGMENTS)], SEGMENT[segment]], (0, 2))


def landmarks_of(reading: Reading) -> Reading:
    """The part of a reading that poses the body. Every other marker is left unexplained."""
    return np.where(reading < len(LANDMARKS), reading, UNEXPLAINED)
