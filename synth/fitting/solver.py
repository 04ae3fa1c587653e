"""Inverse kinematics: damped Gauss-Newton with analytic Jacobians, on many frames at once."""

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
from synth.geometry.arrays import Array, Points, blocks, dot, length, present, to_matrices, to_vectors, unrotate

FREE = np.flatnonzero(SPREAD.ravel() > 0)
"""The unknowns of a frame are the pelvis's position and these entries of the flattened angles."""
UNKNOWNS = 3 + len(FREE)
_TURNED = FREE // 3
_MOVES = np.c_[np.ones((len(SEGMENTS), 3)), MOVED_BY[:, _TURNED]]
_STIFFNESS = SPREAD.ravel()[FREE] ** -2.0
_BEYOND_RANGE = np.radians(10) ** -2.0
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


@dataclass(frozen=True)
class System:
    """The least-squares problem of some frames, linearised at their poses and scaled by its weights."""

    frames: Frames
    weights: Array
    """(F, P)"""
    residuals: Array
    """(F, 3P)"""
    jacobian: Array
    """(F, 3P, UNKNOWNS)"""
    hessian: Array
    gradient: Array


def _cross_matrices(vectors: Points) -> Array:
    matrices = np.zeros((*vectors.shape, 3))
    matrices[..., [2, 0, 1], [1, 2, 0]] = vectors
    return matrices - matrices.swapaxes(-1, -2)


def point_jacobian(pose: Pose, frames: Frames, segments: Array, points: Points, weights: Array) -> Array:
    """(F, P, 3, UNKNOWNS) how the weighted points move with each unknown."""
    angle = np.maximum(length(pose.angles), 1e-4)[..., None, None]
    skew = _cross_matrices(pose.angles)
    rates = np.eye(3) - (1 - np.cos(angle)) / angle**2 * skew + (angle - np.sin(angle)) / angle**3 * skew @ skew
    axes = (frames.axes @ rates).swapaxes(-1, -2).reshape(len(pose), -1, 3)[:, FREE]
    twists = np.zeros((len(pose), 6, UNKNOWNS))
    twists[:, :3, :3] = np.eye(3)
    twists[:, :3, 3:] = np.cross(frames.joints[:, _TURNED], axes).swapaxes(1, 2)
    twists[:, 3:, 3:] = axes.swapaxes(1, 2)
    levers = np.zeros((*points.shape, 6))
    levers[..., [0, 1, 2], [0, 1, 2]] = weights[..., None]
    levers[..., 3:] = _cross_matrices(-points * weights[..., None])
    jacobian = (levers.reshape(len(pose), -1, 6) @ twists).reshape(*points.shape, UNKNOWNS)
    jacobian *= _MOVES[segments, None]
    return jacobian


def _excess(pose: Pose) -> Array:
    return (pose.angles - np.clip(pose.angles, LOWEST, HIGHEST)).reshape(len(pose), -1)[:, FREE]


def linearise(kinematics: KinematicModel, observed: Points, pose: Pose, scale: float = OUTLIER_SCALE) -> System:
    """The problem at these poses. `observed` is (F, P, 3), and a residual of `scale` metres gets half the weight."""
    frames = forward_kinematics(pose, kinematics.bones)
    points = frames.to_world(kinematics.segments, kinematics.local)
    seen = present(observed)
    errors = np.where(seen[..., None], observed - points, 0)
    weights = seen / kinematics.sigma / np.sqrt(1 + (dot(errors, errors) / scale**2) ** 2)
    jacobian = point_jacobian(pose, frames, kinematics.segments, points, weights).reshape(len(pose), -1, UNKNOWNS)
    residuals = (errors * weights[..., None]).reshape(len(pose), -1)
    hessian = jacobian.swapaxes(1, 2) @ jacobian
    gradient = (residuals[:, None] @ jacobian)[:, 0]
    excess = _excess(pose)
    diagonal = np.einsum("fii->fi", hessian)
    diagonal += 1.0
    diagonal[:, 3:] += _STIFFNESS + _BEYOND_RANGE * (excess != 0)
    gradient[:, 3:] += _STIFFNESS * (USUAL - pose.angles).reshape(len(pose), -1)[:, FREE] - _BEYOND_RANGE * excess
    return System(frames, weights, residuals, jacobian, hessian, gradient)


def costs(kinematics: KinematicModel, observed: Points, pose: Pose, scale: float = OUTLIER_SCALE) -> Array:
    """(F,) what `solve` minimises. An outlier costs about the same however far away it is."""
    errors = np.nan_to_num(observed - kinematics.points(pose))
    data = (scale / kinematics.sigma) ** 2 * np.arctan(dot(errors, errors) / scale**2)
    return data.sum(1) + pose_costs(pose)


def pose_costs(pose: Pose) -> Array:
    """(F,) how unusual each pose is, as a sum of squared standard scores."""
    unusual = _STIFFNESS * (pose.angles - USUAL).reshape(len(pose), -1)[:, FREE] ** 2
    return (unusual + _BEYOND_RANGE * _excess(pose) ** 2).sum(1)


def advance(pose: Pose, step: Array) -> Pose:
    """The poses after a step (F, UNKNOWNS), which is cut short where it is too long to trust."""
    turn = np.zeros((len(pose), SPREAD.size))
    turn[:, FREE] = step[:, 3:]
    angles = pose.angles + turn.reshape(pose.angles.shape).clip(-0.6, 0.6)
    whole = np.maximum(length(angles[:, 0]), np.pi)[:, None]
    angles[:, 0] *= np.where(whole > np.pi, 1 - 2 * np.pi / whole, 1)  # the same rotation, the short way round
    return Pose(angles, pose.position + step[:, :3].clip(-0.2, 0.2))


def solve(
    kinematics: KinematicModel,
    observed: Points,
    pose: Pose,
    scales: list[float],
    smooth: tuple[Array, float] | None = None,
) -> Pose:
    """One iteration for each outlier scale, at most. `smooth` draws the joints toward angles, with a sigma."""
    pose = pose.copy()
    active = np.arange(len(pose))
    for scale in scales:
        moving = np.ones(len(active), bool)
        for chunk in blocks(len(active), _CHUNK):
            rows = active[chunk]
            current = pose[rows]
            system = linearise(kinematics, observed[rows], current, scale)
            if smooth:
                pull = (smooth[0][rows] - current.angles).reshape(len(rows), -1)[:, FREE[3:]]
                np.einsum("fii->fi", system.hessian)[:, 6:] += smooth[1] ** -2
                system.gradient[:, 6:] += smooth[1] ** -2 * pull
            step = np.linalg.solve(system.hessian, system.gradient[..., None])[..., 0]
            pose[rows] = advance(current, step)
            moving[chunk] = (dot(step, system.gradient) > 1.0) | (scale != scales[-1])
        active = active[moving]
    return pose


def uncertainty(kinematics: KinematicModel, pose: Pose, seen: Array, segments: Array, local: Points) -> Array:
    """(F, K) the standard error, in metres, of other points on the skeleton when just the seen points are observed."""
    result = np.empty((len(pose), len(segments)))
    for chunk in blocks(len(pose), _CHUNK):
        part = pose[chunk]
        system = linearise(kinematics, np.where(seen[chunk, :, None], kinematics.points(part), np.nan), part)
        points = system.frames.to_world(segments, local)
        moves = point_jacobian(part, system.frames, segments, points, np.ones(points.shape[:2]))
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
    depth = MOVED_BY.sum(1)
    seen, targets = present(observed), np.nan_to_num(observed)
    angles = np.zeros((len(observed), len(SEGMENTS), 3))
    axes, joints = np.zeros((*angles.shape, 3)), np.zeros_like(angles)
    for segment, parent in enumerate(PARENTS):
        local = unrotate(reference.axes[0, segment], rest - reference.joints[0, segment])
        below = np.maximum(depth[kinematics.segments] - depth[segment], 0)
        weights = seen * MOVED_BY[kinematics.segments, segment] * 0.15**below / (dot(local, local) + 0.01)
        if parent < 0:
            weights /= weights.sum(1, keepdims=True) + 1e-12
            centre, middle = np.einsum("fp,fpi->fi", weights, targets), weights @ local
            spread = (weights[..., None] * (targets - centre[:, None])).swapaxes(1, 2) @ local
            axes[:, 0] = _nearest_rotation(spread + 1e-9 * np.eye(3))
            joints[:, 0] = centre - np.einsum("fij,fj->fi", axes[:, 0], middle)
            angles[:, 0] = to_vectors(axes[:, 0])
            continue
        joints[:, segment] = joints[:, parent] + axes[:, parent] @ kinematics.bones[segment]
        spread = (weights[..., None] * (targets - joints[:, segment, None])).swapaxes(1, 2) @ local
        turn = _nearest_rotation(axes[:, parent].swapaxes(1, 2) @ spread + 1e-3 * to_matrices(USUAL[segment]))
        free = SPREAD[segment] > 0
        angles[:, segment] = to_vectors(turn).clip(LOWEST[segment] - 0.3, HIGHEST[segment] + 0.3) * free
        axes[:, segment] = axes[:, parent] @ to_matrices(angles[:, segment])
    return Pose(angles, joints[:, 0])


def _nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    return left @ right
