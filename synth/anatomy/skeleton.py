"""The segments of the body, and where a pose puts them."""

from dataclasses import dataclass

import numpy as np

from synth.config.tables import both_sides, table
from synth.geometry.arrays import Array, Points, Rotations, rotate, to_matrices

_ROWS = list(both_sides(table("skeleton")))
SEGMENTS = tuple(name for name, _, _ in _ROWS)
JOINTS = tuple(row["joint"] for _, row, _ in _ROWS)
SEGMENT = {name: index for index, name in enumerate(SEGMENTS)}
JOINT = {name: index for index, name in enumerate(JOINTS)}
PARENTS = np.array([SEGMENT.get(row.get("parent"), -1) for _, row, _ in _ROWS])


def lineage(parents: Array) -> Array:
    """For a tree listed parents first: is [i, j] node i itself or one of its ancestors?"""
    related = np.eye(len(parents), dtype=bool)
    for child, parent in enumerate(parents[1:], 1):
        related[child] |= related[parent]
    return related


def _ranges() -> Array:
    ranges = np.zeros((len(SEGMENTS), 3, 4))
    for index, (_, row, sign) in enumerate(_ROWS):
        for axis, key in enumerate("xyz"):
            low, usual, high, spread = row.get(key, (0, 0, 0, 0))
            mirror = sign < 0 and key != "y"
            ranges[index, axis] = (-high, -usual, -low, spread) if mirror else (low, usual, high, spread)
    ranges[0] = (-np.inf, 0, np.inf, np.inf)
    return np.moveaxis(np.radians(ranges), -1, 0)


MOVED_BY = lineage(PARENTS)
LOWEST, USUAL, HIGHEST, SPREAD = _ranges()


@dataclass(frozen=True)
class Pose:
    """Poses of the skeleton, one for each frame."""

    angles: Array
    """(F, segments, 3) rotation vectors in radians, each relative to the parent; the pelvis's to the world."""
    position: Points
    """(F, 3) the point midway between the hips."""

    def __getitem__(self, frames: Array | slice | list[int]) -> "Pose":
        return Pose(self.angles[frames], self.position[frames])

    def __setitem__(self, frames: Array | slice, other: "Pose") -> None:
        self.angles[frames], self.position[frames] = other.angles, other.position

    def __len__(self) -> int:
        return len(self.angles)

    def copy(self) -> "Pose":
        return Pose(self.angles.copy(), self.position.copy())


@dataclass(frozen=True)
class Frames:
    """Each segment's axes (F, segments, 3, 3) and joint centre (F, segments, 3) in the world."""

    axes: Rotations
    joints: Points

    def to_world(self, segments: Array, local: Points) -> Points:
        """World positions (F, P, 3) of points that ride on segments."""
        return self.joints[:, segments] + np.einsum("fpij,pj->fpi", self.axes[:, segments], local)


def forward_kinematics(pose: Pose, bones: Points) -> Frames:
    """Forward kinematics. `bones` holds each joint's place in its parent's axes."""
    axes = to_matrices(pose.angles)
    joints = np.empty_like(pose.angles)
    joints[:, 0] = pose.position
    for child, parent in enumerate(PARENTS[1:], 1):
        joints[:, child] = joints[:, parent] + rotate(axes[:, parent], bones[child])
        axes[:, child] = axes[:, parent] @ axes[:, child]
    return Frames(axes, joints)
