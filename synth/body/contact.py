"""Where a posed body meets the floor, and itself."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import ConvexHull

from synth.anatomy.skeleton import HIGHEST, LOWEST, MOVED_BY, SEGMENT, SEGMENTS, SPREAD, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.body.skinning import skin
from synth.config.tables import SIDES, unsided
from synth.geometry.arrays import Array, Points, length, unrotate

CLOTHING = 0.006
"""Soles and cloth keep the skin this far from what it rests on, in metres."""
TOUCHING = 0.025
"""Skin within this many metres of a surface rests on it."""
SOFT_TISSUE = 0.015
"""How far one part of the body may press into another, in metres."""
_MOST_DEPTH = np.array([0.003 if "hand" in name else SOFT_TISSUE for name in SEGMENTS])
"""For each segment. A hand is so thin that it would vanish in that depth."""
_LIMBS = {SEGMENT[f"{side}_{name}"]: root for side in SIDES for name, root in (("upper_arm", 0.16), ("thigh", 0.24))}
"""Each limb's first segment, and how far from its joint the limb is one with the trunk, in metres at 1.7 m tall."""
_MASSES = {"pelvis": 0.14, "abdomen": 0.14, "thorax": 0.16, "head": 0.08, "thigh": 0.06, "shank": 0.07, "foot": 0.035}
_MASS = np.array([(_MASSES | {"upper_arm": 0.02, "forearm": 0.02}).get(unsided(name), 0.005) for name in SEGMENTS])
"""A rough share of the body's mass for each joint to stand for."""
_FREE = HIGHEST > LOWEST
_GIVE = np.radians(np.clip(np.degrees(SPREAD[_FREE]), 4, 12))
_POINTS_OF_A_SEGMENT = 200


class BodySurface:
    """One person's skin, thinned to a few thousand points that can be posed quickly."""

    def __init__(self, body: Body, shape: Shape) -> None:
        own = [np.flatnonzero(body.segments == segment) for segment in range(len(SEGMENTS))]
        rows = np.concatenate([each[:: len(each) // (2 * _POINTS_OF_A_SEGMENT) + 1] for each in own])
        self.body, self.shape, self.segments = body, shape, body.segments[rows]
        self._rest, self._weights = body.vertices(shape)[rows], body.skinning[rows]
        self._parts = {segment: self.segments == segment for segment in np.unique(self.segments).tolist()}

    def posed(self, pose: Pose) -> Points:
        """(N, 3) the points in the first frame of the pose, in metres. `segments` says whose each is."""
        return skin(self.body, self.shape, pose, self._rest, self._weights)

    def intersects_itself(self, points: Points, moved: Array) -> bool:
        """Does a limb of these `posed` points enter the convex hull of another part of the body?

        `moved` is true for each segment to check. Two segments that both lie as they were recorded are passed over.
        """
        size = self.body.stature(self.shape) / 1.7
        limbs = {
            first: MOVED_BY[self.segments, first] & (length(self._rest - self.shape.joints[first]) > size * root)
            for first, root in _LIMBS.items()
        }
        for segment, part in self._parts.items():
            own = points[part]
            others = np.any([limb for first, limb in limbs.items() if not MOVED_BY[segment, first]], axis=0)
            near = others & (moved[self.segments] | moved[segment])
            near &= ((points > own.min(0)) & (points < own.max(0))).all(1)
            if near.any() and len(own) > 3:
                planes = ConvexHull(own, qhull_options="QJ").equations
                depths = -(points[near] @ planes[:, :3].T + planes[:, 3]).max(1)
                if (depths > _MOST_DEPTH[self.segments[near]]).any():
                    return True
        return False

    def settled(self, angles: Array, rests_on: Sequence[int], flat: Sequence[int], balanced: bool) -> Pose | None:
        """The pose nearest to `angles` (segments, 3), within the ranges of motion, that rests on the floor.

        The segments `rests_on` touch the floor and none is below it. The soles or palms of those in `flat` are level.
        If `balanced`, the weight is over the middle of those that touch. None if no such pose is found.
        """
        pose = Pose(angles[None], np.zeros((1, 3)))
        for _ in range(2):  # the skin slides over the segments as they move, so it is posed anew
            pose = self._solve(pose, angles, rests_on, flat, balanced)
        heights = self.posed(pose)[:, 2]
        if max(heights[self._parts[segment]].min() for segment in rests_on) > heights.min() + TOUCHING:
            return None
        return Pose(pose.angles, np.array([[0, 0, pose.position[0, 2] + CLOTHING - heights.min()]]))

    def _solve(self, start: Pose, wanted: Array, rests_on: Sequence[int], flat: Sequence[int], balanced: bool) -> Pose:
        bones, points = self.body.bones(self.shape.joints), self.posed(start)
        frames = forward_kinematics(start, bones)
        local = unrotate(frames.axes[0, self.segments], points - frames.joints[0, self.segments])
        parts = {segment: local[part].T for segment, part in self._parts.items()}
        bearing = np.isin(list(parts), rests_on)
        # The axis of each flat segment that points up: from the sole, or from the back of the hand.
        up = np.array([(0, SIDES[SEGMENTS[s].split("_")[0]], 0) if "hand" in SEGMENTS[s] else (0, 0, 1) for s in flat])

        def poses(values: Array) -> Pose:
            angles = np.zeros((len(values), *wanted.shape))
            angles[:, _FREE] = values[:, :-1]
            return Pose(angles, values[:, -1:] * (0, 0, 1))

        def errors(values: Array) -> Array:
            posed = forward_kinematics(poses(values), bones)
            lowest = np.stack(
                [posed.joints[:, s, 2] + (posed.axes[:, s, 2] @ own).min(1) for s, own in parts.items()], 1
            )
            tilts = np.einsum("fsij,sj->fsi", posed.axes[:, list(flat)], up.reshape(-1, 3)) - (0, 0, 1)
            lean = (_MASS / _MASS.sum()) @ posed.joints - posed.joints[:, list(rests_on)].mean(1)
            return np.c_[
                (values[:, :-1] - wanted[_FREE]) / _GIVE,
                np.where(bearing, lowest, np.minimum(lowest, 0)) / 0.005,
                tilts.reshape(len(values), -1) / 0.05,
                balanced * lean[:, :2] / 0.03,
            ]

        def jacobian(values: Array) -> Array:
            nudged = errors(values + 1e-4 * np.eye(len(values) + 1, len(values), -1))
            return (nudged[1:] - nudged[0]).T / 1e-4

        height = start.position[0, 2] - np.mean([points[self._parts[segment], 2].min() for segment in rests_on])
        limits = np.r_[LOWEST[_FREE], -np.inf], np.r_[HIGHEST[_FREE], np.inf]
        first = np.r_[start.angles[0, _FREE], height].clip(*limits)
        found = least_squares(lambda values: errors(values[None])[0], first, jacobian, limits, ftol=0.01, max_nfev=12)
        return poses(found.x[None])
