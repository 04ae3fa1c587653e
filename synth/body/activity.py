"""What a motion says about its surroundings: the direction of travel, a treadmill's belt, pedals, a seat, a couch.

`keypoints` are the anatomical set in every frame (F, K, 3), in metres, and NaN where a frame is not valid.
"""

import numpy as np
from scipy.spatial.distance import cdist

from synth.anatomy.keypoints import KEYPOINT
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length, present, runs, to_matrices, unit

SHORTEST_PATH = 0.8
"""Someone who ends nearer than this to their start, in metres, has stayed in place."""
SLOWEST_BELT, SHORTEST_SLIDE = 0.15, 0.2
"""A belt's least speed, in metres a second, and how far it carries a planted foot at the least, in metres."""


def both(keypoints: Points, name: str) -> Points:
    """(F, 2, 3) the left and right keypoints of a name, such as `knee`."""
    return keypoints[:, [KEYPOINT[f"{side}_{name}"] for side in SIDES]]


def bearing(direction: Points) -> float:
    """The angle of a direction about the vertical, in radians anticlockwise from X."""
    return float(np.arctan2(direction[1], direction[0]))


def facing(root_angles: Array) -> float:
    """The mean bearing of the pelvis, from its left-right axis, which stays level when someone bends over."""
    left = to_matrices(root_angles.reshape(-1, 3))[:, :, 1].mean(0)
    return bearing(np.cross(left, [0, 0, 1]))


def travel(motion: Motion, frames: Array) -> float:
    """The bearing of the path through these frames or, for someone who stays in place, of the pelvis."""
    path = (motion.pose.position[frames[-1]] - motion.pose.position[frames[0]]) * (1, 1, 0)
    return bearing(path) if length(path) > SHORTEST_PATH else facing(motion.pose.angles[frames, 0])


def belt_velocity(motion: Motion, keypoints: Points) -> Points | None:
    """The velocity of a treadmill's belt, in metres a second, or None if the person is not on one.

    On a belt the body stays in place, and each foot in turn is carried a good way at one steady velocity.
    """
    velocities = np.diff(both(keypoints, "mtp"), axis=0) * (motion.rate, motion.rate, 0)
    sliding = (motion.support[1:] == 0) & (length(velocities) > SLOWEST_BELT)
    if not sliding.any() or np.ptp(motion.pose.position[motion.valid, :2], axis=0).max() > 1.5 * SHORTEST_PATH:
        return None
    samples = velocities[sliding][:: sliding.sum() // 300 + 1]  # a low swing counts as planted, so seek the commonest
    belt = samples[np.argmax((cdist(samples, samples) < 0.2 * length(samples)).sum(0))]
    carried = sliding & (length(velocities - belt) < 0.35 * length(belt))
    steady = carried.any(1).sum() > 0.6 * sliding.any(1).sum()
    longest = min(max((run.stop - run.start for run in runs(foot)), default=0) for foot in carried.T)
    far = longest / motion.rate * length(belt) > SHORTEST_SLIDE
    return np.median(velocities[carried], axis=0) if steady and far and crank_centre(keypoints) is None else None


def crank_centre(keypoints: Points) -> Points | None:
    """The fixed point that a cyclist's feet circle on opposite sides of, or None if the person is not pedalling."""
    balls = both(keypoints, "mtp")[present(keypoints[:, 0])]
    middles, across = balls.mean(1), balls[:, 0] - balls[:, 1]
    centre, span = np.median(middles, axis=0), np.median(length(across))
    on_pedals = (length(middles - centre) < 0.05) & (np.abs(length(across) - span) < 0.04)
    turning = on_pedals.mean() > 0.6 and across[on_pedals, 2].min() < -0.18 and across[on_pedals, 2].max() > 0.18
    return centre if turning else None


def sittings(keypoints: Points, rate: float) -> list[slice]:
    """The frames in which someone rests at seat height with their weight behind their feet, as no squatter can."""
    shoulders, wrists, hips, knees, ankles = (
        both(keypoints, name).mean(1) for name in ("shoulder", "wrist", "hip", "knee", "ankle")
    )
    weight, thighs = 0.35 * shoulders + 0.45 * hips + 0.2 * knees, unit(knees - hips)
    behind = dot(ankles - weight, unit(thighs * (1, 1, 0))) > 0.1
    seated = (hips[:, 2] > 0.3) & (np.abs(thighs[:, 2]) < 0.6) & (shoulders[:, 2] > hips[:, 2] + 0.2)
    feet_down = (both(keypoints, "ankle")[..., 2].min(1) < 0.2) & (wrists[:, 2] > 0.25)
    still = length(np.diff(hips, axis=0, prepend=hips[:1])) * rate < 0.2
    return [run for run in runs(behind & seated & feet_down & still) if run.stop - run.start > 0.25 * rate]


def lying_above_floor(keypoints: Points, rate: float) -> list[slice]:
    """The frames in which someone lies still for half a second or more, with no part of them near the floor."""
    shoulders, hips = (both(keypoints, name).mean(1) for name in ("shoulder", "hip"))
    lowest = keypoints[..., 2].min(1)
    level = (np.abs(unit(shoulders - hips)[:, 2]) < 0.35) & (lowest > 0.2) & (hips[:, 2] < lowest + 0.22)
    still = length(np.diff(hips, axis=0, prepend=hips[:1])) * rate < 0.2
    return [run for run in runs(level & still) if run.stop - run.start > 0.5 * rate]
