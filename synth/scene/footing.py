"""What a motion itself says about its place: the direction of travel, steps, a treadmill."""

from dataclasses import replace

import numpy as np

from synth.anatomy.keypoints import KEYPOINT
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, runs, to_matrices, unit
from synth.scene.furniture import Item, finished, item, solid
from synth.scene.presets import Surface
from synth.surfaces.mesh import Mesh

SHORTEST_PATH = 0.8
TREAD = 0.27
_STEP = Surface(finish="wood", colours=["b89870", "a0a0a0"])


def bearing(direction: Points) -> float:
    return float(np.arctan2(direction[1], direction[0]))


def facing(root_angles: Array) -> float:
    """The mean heading of the pelvis, from its left-right axis, which stays level when someone bends over."""
    left = to_matrices(root_angles.reshape(-1, 3))[:, :, 1].mean(0)
    return bearing(np.cross(left, [0, 0, 1]))


def travel(motion: Motion, frames: Array) -> float:
    """The bearing of the path or, for someone who stays in place, of the pelvis."""
    path = (motion.pose.position[frames[-1]] - motion.pose.position[frames[0]]) * (1, 1, 0)
    return bearing(path) if length(path) > SHORTEST_PATH else facing(motion.pose.angles[frames, 0])


def supports(motion: Motion, keypoints: Points, scale: float, random: np.random.Generator) -> list[Mesh]:
    """A step under each raised footfall, and a treadmill under feet that slide back while the body stays."""
    meshes, slides = [], []
    seed = random.integers(2**32)
    for foot, side in enumerate(SIDES):
        heel, ball = (keypoints[:, KEYPOINT[f"{side}_{name}"]] for name in ("heel", "mtp"))
        for stance in runs(motion.support[:, foot] > 0):
            level, middle = motion.support[stance.start, foot], (stance.start + stance.stop) // 2
            centre = (ball[middle] - 0.05 * unit(ball[middle] - heel[middle])) * (1, 1, 0)
            step = solid("box", np.array([0, 0, level / 2]), np.array([TREAD, 1.1, level]), _STEP.finish)
            step = finished(step, _STEP, np.random.default_rng(seed))
            meshes += Item("", "", (step,)).moved(facing(motion.pose.angles[stance, 0]), centre)
        planted = (motion.support[1:, foot] == 0) & (motion.support[:-1, foot] == 0)
        slides.append(length(np.diff(ball, axis=0))[planted] * motion.rate)
    frames, speeds = np.flatnonzero(motion.valid), np.concatenate(slides)
    if len(speeds) and np.median(speeds) > 0.5 and np.ptp(motion.pose.position[frames], axis=0).max() < SHORTEST_PATH:
        meshes += item("treadmill", random).moved(
            travel(motion, frames), motion.pose.position[frames].mean(0) * (1, 1, 0)
        )
    return [replace(mesh, vertices=mesh.vertices * scale) for mesh in meshes]
