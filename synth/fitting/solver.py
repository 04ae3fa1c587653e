"""Inverse kinematics: damped Gauss-Newton with analytic Jacobians."""

from dataclasses import dataclass

import numpy as np

from synth.anatomy.skeleton import (
    HIGHEST,
    LOWEST,
    MOVED_BY,
    PARENTS,
    SEGMENTS,
    SPREAD,
    USUAL,
    Frames,
    Pose,
    forward_kinematics,
)
from synth.config.tables import unsided
from synth.fitting import kernels
from synth.fitting.kernels import Skeleton, System, Tree
from synth.geometry.arrays import Array, Points, blocks, dot


def _tree() -> Tree:
    segment, axis = (np.r_[start, rest] for start, rest in zip(([0, 0, 0], [0, 1, 2]), SPREAD.nonzero(), strict=True))
    moves = np.tril(MOVED_BY[segment][:, segment], -1)
    above = (moves * np.arange(1, len(segment) + 1)).max(1) - 1
    stiffness = np.where(SPREAD > 0, SPREAD, np.inf) ** -2.0
    return Tree(PARENTS, segment, axis, above, *(each.copy() for each in (LOWEST, USUAL, HIGHEST, stiffness)))


_TREE = _tree()
UNKNOWNS = len(_TREE.segment)
"""The unknowns of a frame are the pelvis's position and the angles that are not locked."""
_CHUNK = 64
"""Few enough frames at a time that the Jacobians stay in the processor's cache."""
OUTLIER_SCALE = 0.03
"""A residual of this size gets half the weight of a small one."""
FROM_NOTHING = [0.3, 0.3, 0.2, 0.12, 0.08, 0.05] + [OUTLIER_SCALE] * 8


@dataclass(frozen=True)
class KinematicModel:
    """A skeleton of known size, with points that ride on its segments."""

    bones: Points
    segments: Array
    local: Points
    sigma: Array
    """How closely each point is expected to follow its observations, in metres."""

    def points(self, pose: Pose) -> Points:
        """(F, P, 3) in the world."""
        return forward_kinematics(pose, self.bones).to_world(self.segments, self.local)


def _doubles(*arrays: Array) -> list[Array]:
    """Compiled loops take one kind of array. Any other would have them compiled again."""
    return [np.require(each, float, ["C", "W"]) for each in arrays]


def _skeleton(kinematics: KinematicModel) -> Skeleton:
    bones, local, sigma = _doubles(kinematics.bones, kinematics.local, kinematics.sigma)
    return Skeleton(bones, np.require(kinematics.segments, int, ["C", "W"]), local, sigma)


def _blank(frames: int, points: int) -> System:
    count = len(SEGMENTS)
    shapes = (count, 3, 3), (count, 3), (UNKNOWNS, 6), (points,), (points, 3), (UNKNOWNS, UNKNOWNS), (UNKNOWNS,)
    return System(*(np.zeros((frames, *shape)) for shape in shapes))


def linearise(kinematics: KinematicModel, observed: Points, pose: Pose, scale: float = OUTLIER_SCALE) -> System:
    """The problem at these poses. `observed` is (F, P, 3), and a residual of `scale` metres gets half the weight."""
    system = _blank(*observed.shape[:2])
    observed, angles, position = _doubles(observed, pose.angles, pose.position)
    kernels.linearise(_TREE, _skeleton(kinematics), observed, angles, position, scale, system)
    system.hessian[:] += np.tril(system.hessian, -1).swapaxes(1, 2)
    return system


def point_jacobian(system: System, segments: Array, local: Points) -> Array:
    """(F, P, 3, UNKNOWNS) how points on the segments move with each unknown."""
    points = Frames(system.axes, system.joints).to_world(segments, local)
    levers = np.zeros((*points.shape, 6))
    levers[..., [0, 1, 2], [0, 1, 2]] = 1
    levers[..., [1, 2, 0], [5, 3, 4]], levers[..., [2, 0, 1], [4, 5, 3]] = points, -points
    jacobian = (levers.reshape(len(points), -1, 6) @ system.twists.swapaxes(1, 2)).reshape(*points.shape, UNKNOWNS)
    jacobian *= MOVED_BY[segments][:, None, _TREE.segment]
    return jacobian


def costs(kinematics: KinematicModel, observed: Points, pose: Pose, scale: float = OUTLIER_SCALE) -> Array:
    """(F,) what `solve` minimises. An outlier costs about the same however far away it is."""
    errors = np.nan_to_num(observed - kinematics.points(pose))
    data = (scale / kinematics.sigma) ** 2 * np.arctan(dot(errors, errors) / scale**2)
    return data.sum(1) + pose_costs(pose)


def pose_costs(pose: Pose) -> Array:
    """(F,) how unusual each pose is, as a sum of squared standard scores."""
    excess = (pose.angles - np.clip(pose.angles, LOWEST, HIGHEST)) * (SPREAD > 0)
    return (_TREE.stiffness * (pose.angles - USUAL) ** 2 + kernels.BEYOND_RANGE * excess**2).sum((1, 2))


def advance(pose: Pose, steps: Array) -> Pose:
    """The poses after steps (F, UNKNOWNS), which are cut short where they are too long to trust."""
    pose = pose.copy()
    for frame in zip(pose.angles, pose.position, *_doubles(steps), strict=True):
        kernels.advance(_TREE, *frame)
    return pose


def solve(
    kinematics: KinematicModel,
    observed: Points,
    pose: Pose,
    scales: list[float],
    smooth: tuple[Array, float] | None = None,
) -> Pose:
    """One iteration for each outlier scale, at most. `smooth` draws the joints toward angles, with a sigma."""
    toward, sigma = smooth or (pose.angles, np.inf)
    observed, angles, position, toward = _doubles(observed, pose.angles.copy(), pose.position.copy(), toward)
    model, scratch = _skeleton(kinematics), _blank(1, observed.shape[1])
    kernels.solve(_TREE, model, observed, angles, position, np.array(scales), sigma**-2, toward, scratch)
    return Pose(angles, position)


def uncertainty(kinematics: KinematicModel, pose: Pose, seen: Array, segments: Array, local: Points) -> Array:
    """(F, K) the standard error, in metres, of other points on the skeleton when just the seen points are observed."""
    result = np.empty((len(pose), len(segments)))
    for chunk in blocks(len(pose), _CHUNK):
        part = pose[chunk]
        system = linearise(kinematics, np.where(seen[chunk, :, None], kinematics.points(part), np.nan), part)
        moves = point_jacobian(system, segments, local)
        spread = moves.reshape(len(part), -1, UNKNOWNS) @ np.linalg.inv(system.hessian)
        result[chunk] = np.sqrt((spread.reshape(moves.shape) * moves).sum((2, 3)))
    return result


def solve_afresh(kinematics: KinematicModel, observed: Points, scales: list[float] = FROM_NOTHING) -> Pose:
    """Poses for frames that have no neighbour to start from."""
    return solve(kinematics, observed, _first_guess(kinematics, observed), scales)


def _first_guess(kinematics: KinematicModel, observed: Points) -> Pose:
    """Turn each segment, from the pelvis outward, to face its markers.

    The markers beyond it count a little, with elbows and knees half bent, which settles which way a limb is twisted.
    """
    bent = USUAL.copy()
    for index, name in enumerate(SEGMENTS):
        bent[index, 1] = {"forearm": -0.9, "shank": 0.6}.get(unsided(name), bent[index, 1])
    reference = forward_kinematics(Pose(bent[None], np.zeros((1, 3))), kinematics.bones)
    rest = reference.to_world(kinematics.segments, kinematics.local)[0]
    local = (rest - reference.joints[0, :, None]) @ reference.axes[0]
    depth = MOVED_BY.sum(1)
    below = np.maximum(depth[kinematics.segments] - depth[:, None], 0)
    weights = MOVED_BY[kinematics.segments].T * 0.15**below / (dot(local, local) + 0.01)
    pose = Pose(np.zeros((len(observed), len(SEGMENTS), 3)), np.zeros((len(observed), 3)))
    bones, local, weights, observed = _doubles(kinematics.bones, local, weights, observed)
    kernels.face_markers(_TREE, bones, local, weights, observed, pose.angles, pose.position)
    return pose
