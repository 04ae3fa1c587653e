"""Checks a person's forces, EMG and strain against the rest of their annotation."""

from collections.abc import Iterator

import numpy as np

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.muscles import MUSCLES
from synth.config.tables import SIDES
from synth.dataset.records import Annotation, GroundReaction
from synth.geometry.arrays import length

FARTHEST_FROM_A_FOOT = 0.15
"""From a centre of pressure to the nearest of the foot's keypoints, in metres."""
_FOOT = "heel", "ankle", "mtp", "toe_tip"


def kinetic_problems(person: Annotation) -> Iterator[str]:
    """What is wrong with those fields in an annotation that holds the anatomical keypoints."""
    reactions, emg, strain = person.get("ground_reaction", {}), person.get("emg", {}), person.get("strain", {})
    if reactions and reactions.keys() != SIDES.keys():
        yield "its ground_reaction is not for the left and the right foot"
        return
    if (any(reactions.values()) or emg) and (person["source"].get("varied") or person.get("retargeted")):
        yield "it has forces or EMG, although it does not move as recorded"
    for side, reaction in reactions.items():
        if reaction:
            yield from (f"its {side} ground reaction {problem}" for problem in _reaction(person, side, reaction))
    if unknown := sorted({*emg, *strain} - set(MUSCLES)):
        yield f"{unknown[0]} is not a muscle"
    if not all(0 <= value <= 1 for value in emg.values()):
        yield "an EMG envelope is not between 0 and 1"
    if not all(0 < smaller <= larger for larger, smaller in strain.values()):
        yield "its strain is not pairs of a larger and a smaller stretch"


def _reaction(person: Annotation, side: str, reaction: GroundReaction) -> Iterator[str]:
    force, centre, _ = np.array([reaction["force"], reaction["centre"], reaction["moment"]], float).reshape(3, 3)
    foot = np.array(person["keypoints_3d"])[[KEYPOINT[f"{side}_{name}"] for name in _FOOT]]
    if not force[2] > 0:
        yield "does not point up"
    if not length(foot - centre).min() < FARTHEST_FROM_A_FOOT:
        yield "does not act under that foot"
