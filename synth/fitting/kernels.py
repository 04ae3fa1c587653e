"""The solver's compiled loops, which work on one frame at a time.

An unknown moves only the segments beyond it. So each segment's points are summed into an inertia and a wrench, as in
rigid-body dynamics, and the Hessian is built and factorised along the tree alone (Featherstone 2005).
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from synth.geometry.arrays import Array, Points, Rotations

kernel = njit(cache=True, nogil=True, error_model="numpy")
Vector = tuple[float, float, float]
BEYOND_RANGE = np.radians(10) ** -2.0
"""The stiffness of a joint that is past its range."""
LONGEST_TURN, LONGEST_SHIFT = 0.6, 0.2
"""One step is cut to so many radians and metres."""


class Tree(NamedTuple):
    """S segments and U unknowns: the pelvis's position, then the free angles. Parents come first."""

    parents: Array
    segment: Array
    """(U,) the segment that each unknown moves, and `axis` the component that it is."""
    axis: Array
    above: Array
    """(U,) the next unknown toward the root, or -1."""
    lowest: Array
    """(S, 3) as are the rest, in radians."""
    usual: Array
    highest: Array
    stiffness: Array


class Skeleton(NamedTuple):
    """The bones (S, 3), and P points with their segments, places on them and standard errors."""

    bones: Points
    segments: Array
    local: Points
    sigma: Array


class System(NamedTuple):
    """The least-squares problem of F frames, linearised at their poses."""

    axes: Rotations
    joints: Points
    twists: Array
    """(F, U, 6) how each unknown moves the world's origin, and the axis about which it turns."""
    weights: Array
    """(F, P)"""
    errors: Points
    """(F, P, 3) from each point to its observation; zero in gaps."""
    hessian: Array
    """(F, U, U) the lower triangle."""
    gradient: Array


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _row(table: Array, row: int, start: int = 0) -> Vector:
    return table[row, start], table[row, start + 1], table[row, start + 2]


@kernel
def _rotate(axes: Rotations, segment: int, v: Vector) -> Vector:
    return (
        axes[segment, 0, 0] * v[0] + axes[segment, 0, 1] * v[1] + axes[segment, 0, 2] * v[2],
        axes[segment, 1, 0] * v[0] + axes[segment, 1, 1] * v[1] + axes[segment, 1, 2] * v[2],
        axes[segment, 2, 0] * v[0] + axes[segment, 2, 1] * v[1] + axes[segment, 2, 2] * v[2],
    )


@kernel
def _series(turn: Vector, axis: int, first: float, second: float) -> Vector:
    """A column of I + first·K + second·K², where K takes the cross product with `turn`."""
    unit = 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)
    once = _cross(turn, unit)
    twice = _cross(turn, once)
    return (
        unit[0] + first * once[0] + second * twice[0],
        unit[1] + first * once[1] + second * twice[1],
        unit[2] + first * once[2] + second * twice[2],
    )


@kernel
def _coefficients(turn: Vector) -> Vector:
    """Those of Rodrigues's formula and its derivative."""
    angle = max(np.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2), 1e-4)
    sine = np.sin(angle)
    return sine / angle, (1 - np.cos(angle)) / angle**2, (angle - sine) / angle**3


@kernel
def _turn_segment(axes: Rotations, segment: int, parent: int, turn: Vector, first: float, second: float) -> None:
    for axis in range(3):
        column = _series(turn, axis, first, second)
        if parent >= 0:
            column = _rotate(axes, parent, column)
        axes[segment, 0, axis], axes[segment, 1, axis], axes[segment, 2, axis] = column


@kernel
def _pose(tree: Tree, bones: Points, angles: Array, position: Points, system: System, slot: int) -> None:
    """Forward kinematics, with each unknown's twist."""
    axes, joints, twists, unknown = system.axes[slot], system.joints[slot], system.twists[slot], 3
    for i in range(3):
        joints[0, i], twists[i, i] = position[i], 1
    for segment, parent in enumerate(tree.parents):
        if parent >= 0:
            bone = _rotate(axes, parent, _row(bones, segment))
            for i in range(3):
                joints[segment, i] = joints[parent, i] + bone[i]
        turn = _row(angles, segment)
        first, second, third = _coefficients(turn)
        _turn_segment(axes, segment, parent, turn, first, second)
        while unknown < len(twists) and tree.segment[unknown] == segment:
            spin = _rotate(axes, segment, _series(turn, tree.axis[unknown], -second, third))
            shift = _cross(_row(joints, segment), spin)
            for i in range(3):
                twists[unknown, i], twists[unknown, 3 + i] = shift[i], spin[i]
            unknown += 1


@kernel
def _gather(tree: Tree, model: Skeleton, observed: Points, scale: float, system: System, slot: int) -> Array:
    """For the points on and beyond each segment: their mass, first and second moments, force and torque."""
    axes, joints, sums = system.axes[slot], system.joints[slot], np.zeros((len(tree.parents), 19))
    for index, segment in enumerate(model.segments):
        if np.isnan(observed[index, 0]):
            continue
        arm = _rotate(axes, segment, _row(model.local, index))
        point = joints[segment, 0] + arm[0], joints[segment, 1] + arm[1], joints[segment, 2] + arm[2]
        error = observed[index, 0] - point[0], observed[index, 1] - point[1], observed[index, 2] - point[2]
        mass = model.sigma[index] ** -2 / (1 + ((error[0] ** 2 + error[1] ** 2 + error[2] ** 2) / scale**2) ** 2)
        system.weights[slot, index], torque = np.sqrt(mass), _cross(point, error)
        sums[segment, 0] += mass
        for i in range(3):
            system.errors[slot, index, i] = error[i]
            sums[segment, 1 + i] += mass * point[i]
            sums[segment, 13 + i] += mass * error[i]
            sums[segment, 16 + i] += mass * torque[i]
            for j in range(3):
                sums[segment, 4 + 3 * i + j] += mass * point[i] * point[j]
    for segment in range(len(sums) - 1, 0, -1):
        for i in range(19):
            sums[tree.parents[segment], i] += sums[segment, i]
    return sums


@kernel
def _linearise(
    tree: Tree,
    model: Skeleton,
    observed: Points,
    angles: Array,
    position: Points,
    scale: float,
    system: System,
    slot: int,
) -> None:
    _pose(tree, model.bones, angles, position, system, slot)
    sums, above = _gather(tree, model, observed, scale, system, slot), tree.above
    twists, hessian, gradient, momentum = system.twists[slot], system.hessian[slot], system.gradient[slot], np.empty(6)
    for unknown, segment in enumerate(tree.segment):
        shift, spin, centre = _row(twists, unknown), _row(twists, unknown, 3), _row(sums, segment, 1)
        swept, carried = _cross(spin, centre), _cross(centre, shift)
        gradient[unknown] = 0
        for i in range(3):
            gradient[unknown] += shift[i] * sums[segment, 13 + i] + spin[i] * sums[segment, 16 + i]
            momentum[i], momentum[3 + i] = sums[segment, 0] * shift[i] + swept[i], carried[i]
            for j in range(3):
                momentum[3 + i] += sums[segment, 4 + 4 * j] * spin[i] - sums[segment, 4 + 3 * i + j] * spin[j]
        other = unknown
        while other >= 0:
            total = 0.0
            for i in range(6):
                total += twists[other, i] * momentum[i]
            hessian[unknown, other], other = total, above[other]
        hessian[unknown, unknown] += 1
        if segment:
            at = segment, tree.axis[unknown]
            excess = angles[at] - min(max(angles[at], tree.lowest[at]), tree.highest[at])
            hessian[unknown, unknown] += tree.stiffness[at] + BEYOND_RANGE * (excess != 0)
            gradient[unknown] += tree.stiffness[at] * (tree.usual[at] - angles[at]) - BEYOND_RANGE * excess


@kernel
def _solve_along(above: Array, hessian: Array, step: Array) -> float:
    """Turns a gradient into the step, and destroys the Hessian. Returns the fall in cost that the step promises."""
    fall = 0.0
    for last in range(len(above) - 1, -1, -1):
        row = above[last]
        while row >= 0:
            share, column = hessian[last, row] / hessian[last, last], row
            while column >= 0:
                hessian[row, column] -= share * hessian[last, column]
                column = above[column]
            step[row] -= share * step[last]
            hessian[last, row], row = share, above[row]
        fall += step[last] ** 2 / hessian[last, last]
    for unknown, row in enumerate(above):
        step[unknown] /= hessian[unknown, unknown]
        while row >= 0:
            step[unknown] -= hessian[unknown, row] * step[row]
            row = above[row]
    return fall


@kernel
def advance(tree: Tree, angles: Array, position: Points, step: Array) -> None:
    """Takes one frame's step, in place. It is cut short where it is too long to trust."""
    for unknown in range(3, len(step)):
        angles[tree.segment[unknown], tree.axis[unknown]] += min(max(step[unknown], -LONGEST_TURN), LONGEST_TURN)
    whole = np.sqrt(angles[0, 0] ** 2 + angles[0, 1] ** 2 + angles[0, 2] ** 2)
    for i in range(3):
        position[i] += min(max(step[i], -LONGEST_SHIFT), LONGEST_SHIFT)
        if whole > np.pi:  # the same rotation, the short way round
            angles[0, i] *= 1 - 2 * np.pi / whole


@kernel
def linearise(
    tree: Tree, model: Skeleton, observed: Points, angles: Array, position: Points, scale: float, system: System
) -> None:
    """Fills a system of zeros."""
    for frame in range(len(observed)):
        _linearise(tree, model, observed[frame], angles[frame], position[frame], scale, system, frame)


@kernel
def solve(
    tree: Tree,
    model: Skeleton,
    observed: Points,
    angles: Array,
    position: Points,
    scales: Array,
    pull: float,
    toward: Array,
    scratch: System,
) -> None:
    """Improves the poses in place. `pull` is the stiffness that draws the joints `toward` other angles."""
    hessian, step = scratch.hessian[0], scratch.gradient[0]
    for frame in range(len(observed)):
        for scale in scales:
            _linearise(
                tree, model, observed[frame], angles[frame], position[frame], scale, scratch, len(scratch.axes) - 1
            )
            for unknown in range(6, len(step)):
                at = frame, tree.segment[unknown], tree.axis[unknown]
                hessian[unknown, unknown] += pull
                step[unknown] += pull * (toward[at] - angles[at])
            fall = _solve_along(tree.above, hessian, step)
            advance(tree, angles[frame], position[frame], step)
            if fall <= 1 and scale == scales[-1]:
                break


@kernel
def _nearest_turn(matrix: Array) -> Vector:
    """The rotation vector nearest to a matrix. Its quaternion is an eigenvector, found by repeated squaring."""
    form, square, size = np.zeros((4, 4)), np.empty((4, 4)), 1e-30
    for i in range(3):
        form[3, 3] += matrix[i, i]
        form[3, i] = form[i, 3] = matrix[(i + 2) % 3, (i + 1) % 3] - matrix[(i + 1) % 3, (i + 2) % 3]
        for j in range(3):
            form[i, j] += matrix[i, j] + matrix[j, i]
            form[i, i] -= matrix[j, j]
            size += abs(matrix[i, j])
    for i in range(4):
        form[i, i] += size
    for _ in range(24):
        size = (form[0, 0] + form[1, 1] + form[2, 2] + form[3, 3]) ** -2
        for i in range(4):
            for j in range(4):
                square[i, j] = 0
                for k in range(4):
                    square[i, j] += size * form[i, k] * form[j, k]
        form, square = square, form
        if form[0, 0] + form[1, 1] + form[2, 2] + form[3, 3] > 1 - 1e-6:
            break
    best = 3
    for i in range(3):
        best = i if form[i, i] > form[best, best] else best
    x, y, z = _row(form, best)
    sine = max(np.sqrt(x**2 + y**2 + z**2), 1e-12)
    gain = np.copysign(2 * np.arctan2(sine, abs(form[best, 3])) / sine, form[best, 3])
    return gain * x, gain * y, gain * z


@kernel
def face_markers(
    tree: Tree, bones: Points, local: Points, weights: Array, observed: Points, angles: Array, position: Points
) -> None:
    """Turns each segment, from the pelvis outward, so that points (S, P, 3) on it face their observations.

    `weights` (S, P) says how much each counts. The poses are filled in place, and must start as zeros.
    """
    count = len(tree.parents)
    axes, joints, middle, spread = np.empty((count, 3, 3)), np.empty((count, 3)), np.empty((2, 3)), np.empty((3, 3))
    for frame in range(len(observed)):
        middle[:], total = 0, 1e-12
        for point, weight in enumerate(weights[0]):
            if not np.isnan(observed[frame, point, 0]):
                total += weight
                for i in range(3):
                    middle[0, i] += weight * observed[frame, point, i]
                    middle[1, i] += weight * local[0, point, i]
        for segment, parent in enumerate(tree.parents):
            usual = _row(tree.usual, segment)
            first, second, _ = _coefficients(usual)
            _turn_segment(axes, segment, parent, usual, first, second)
            bone = _rotate(axes, parent, _row(bones, segment)) if segment else (0.0, 0.0, 0.0)
            for i in range(3):
                joints[segment, i] = joints[parent, i] + bone[i] if segment else middle[0, i] / total
                for j in range(3):
                    spread[i, j] = axes[segment, i, j] * (1e-3 if segment else 1e-9 * total)
            for point in range(weights.shape[1]):
                if weights[segment, point] and not np.isnan(observed[frame, point, 0]):
                    for i in range(3):
                        reach = weights[segment, point] * (observed[frame, point, i] - joints[segment, i])
                        for j in range(3):
                            spread[i, j] += reach * local[segment, point, j]
            for j in range(3 if segment else 0):  # into the parent's axes
                x, y, z = spread[0, j], spread[1, j], spread[2, j]
                for i in range(3):
                    spread[i, j] = axes[parent, 0, i] * x + axes[parent, 1, i] * y + axes[parent, 2, i] * z
            for i, angle in enumerate(_nearest_turn(spread)):
                if not segment or tree.stiffness[segment, i]:
                    low, high = tree.lowest[segment, i] - 0.3, tree.highest[segment, i] + 0.3
                    angles[frame, segment, i] = min(max(angle, low), high)
            turn = _row(angles[frame], segment)
            first, second, _ = _coefficients(turn)
            _turn_segment(axes, segment, parent, turn, first, second)
            if not segment:
                offset = _rotate(axes, segment, _row(middle, 1))
                for i in range(3):
                    joints[0, i] -= offset[i] / total
                    position[frame, i] = joints[0, i]
