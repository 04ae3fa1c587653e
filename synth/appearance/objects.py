"""What a posed person holds or walks with. It hides keypoints as furniture does, and is no part of their mask."""

from collections.abc import Sequence

import numpy as np

from synth.anatomy.skeleton import Frames
from synth.appearance import walking_aids
from synth.appearance.description import Appearance
from synth.appearance.props import PROPS, Hand
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import SIDES
from synth.geometry.arrays import Points
from synth.surfaces.mesh import Mesh


def held_objects(appearance: Appearance, frames: Frames, keypoints: Points, stature: float) -> list[Mesh]:
    """What is in the hands of a posed skeleton with these anatomical keypoints. The stature is in metres."""
    gear = appearance.gear
    if gear.prop == "none" and gear.aid in ("none", "orthosis"):
        return []
    hands = {side: Hand.of(frames, keypoints, side) for side in SIDES}
    if gear.aid == "crutches":
        return [walking_aids.crutch(hand, stature, _colours(appearance)) for hand in hands.values()]
    if gear.aid == "walker":
        return [walking_aids.walker(list(hands.values()), _colours(appearance))]
    if gear.aid == "cane":
        return [walking_aids.cane(hands[gear.side], stature, _colours(appearance))]
    return [PROPS[gear.prop][0](hands[gear.side], _colours(appearance))]


def worn_objects(
    appearance: Appearance, frames: Frames, parts: Sequence[SkinnedMesh], meshes: Sequence[Mesh]
) -> list[Mesh]:
    """The orthosis, if there is one, over these parts as they are posed."""
    if appearance.gear.aid != "orthosis":
        return []
    return [walking_aids.orthosis(parts, meshes, frames, appearance.gear.side, _colours(appearance))]


def _colours(appearance: Appearance) -> np.random.Generator:
    """The same numbers in every frame."""
    return np.random.default_rng([appearance.seed, 6])
