"""A simulated walk, whose true joints are known, saved with the traits of real files."""

from synth.anatomy.keypoints import KEYPOINT
from synth.mocap.simulation import simulate

from .helpers import distance, in_file

WALK = simulate("walk", cycles=1.5)


def markers(truth=WALK):
    """By label, in millimetres."""
    return {label: 1000 * track for label, track in truth.markers.items()}


def renamed(named, **stems):
    """With other names for the markers of both sides. {} stands for L or R."""
    names = {side + old: new.format(side) for old, new in stems.items() for side in "LR"}
    return {names.get(label, label): track for label, track in named.items()}


def without(named, *stems):
    return {label: track for label, track in named.items() if label[1:] not in stems}


def errors_mm(fit, truth=WALK, axes=(0, 1, 2)):
    """Each joint's mean distance from the truth. `axes` is the order in which the file has them."""
    points = in_file(fit)
    return {
        name: distance(points[:, KEYPOINT[name]], 1000 * track[:, axes]).mean() for name, track in truth.joints.items()
    }
