"""How well markers' positions on a posed body suit each thing that they could be."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES
from synth.fitting.assignment.options import COMPUTED, ON_LANDMARK, ON_SEGMENT, OPTIONS
from synth.fitting.assignment.priors import LabelPriors
from synth.fitting.calibration import MarkerModel, landmark_covariances
from synth.geometry.arrays import Array, Points, dot, length, median, single
from synth.surfaces.mesh import vertex_normals

BODY_ERROR = 0.01
"""How far the landmarks of a roughly fitted body are from the person's, in metres."""
SHOE = 0.014
"""Markers on a shoe sit lower than those on a bare foot, by about twice this."""
WOBBLE = 0.012
"""How far a marker moves on its segment, through the skin's movement and the fit's errors."""
DEEP, HIGH, HIGH_IF_NAMED, HIGH_ON_A_WAND = 0.014, 0.02, 0.04, 0.06
"""The spread of markers' heights below and above the skin."""
OFF_CENTRE = 0.016
"""The spread of other software's joint centres about ours."""
FARTHEST = 0.3
BESIDE_A_JOINT = 5.0
"""Skin slides most at a joint, so labs put a marker there only to mark a landmark."""
_LEVELS = {"knee": (-0.03, 0.04), "ankle": (-0.01, 0.06), "elbow": (-0.035, 0.035), "wrist": (-0.02, 0.025)}
"""How far below and above each joint that holds, in metres."""
LIMB_JOINTS = [f"{side}_{joint}" for joint in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist") for side in SIDES]


@dataclass(frozen=True)
class Locations:
    """Where M markers are on each of the S segments, in each of R fits, in metres."""

    local: Points
    """(R, M, S, 3) the median position in the segment's axes."""
    wobble: Array
    """(R, M, S) the median distance from that position."""
    height: Array
    """(R, M, S) above the segment's skin; infinite if that is far away, or if no landmark poses the segment."""


@cache
def _skin_patches(body: Body) -> list[tuple[Array, Points]]:
    """For each segment, some of its vertices and their normals in its axes, which hardly differ between shapes."""
    normals = vertex_normals(body.base_stack[0, body.skin], body.faces)
    patches = [np.flatnonzero(weights > 0.25) for weights in body.weights.T]
    patches = [own[:: 1 + len(own) // 600] for own in patches]
    return [(own, normals[own] @ axes) for own, axes in zip(patches, body.bind, strict=True)]


class BodySurface:
    """One body's landmarks and skin, in the axes of the segments that carry them."""

    def __init__(self, body: Body, shape: Shape, radius: float) -> None:
        self.body, self.shape, self.radius = body, shape, radius
        shoes = np.outer(
            MOVED_BY[LANDMARK_SEGMENTS][:, [SEGMENT[f"{side}_foot"] for side in SIDES]].any(1), [0, 0, SHOE]
        )
        self.kinematics = replace(MarkerModel.bare(body, shape, radius, list(LANDMARKS)), offsets=-shoes).kinematics
        covariance = landmark_covariances(body) + (BODY_ERROR**2 + shoes[..., None] ** 2) * np.eye(3)
        self.precision = np.linalg.inv(covariance)
        self.sigma = np.sqrt(np.trace(covariance, axis1=1, axis2=2) / 3)
        self._width = np.linalg.slogdet(covariance / 0.014**2)[1]
        vertices = body.vertices(shape)
        self._skin = [
            (KDTree((vertices[own] - joint) @ axes), normals)
            for (own, normals), joint, axes in zip(_skin_patches(body), shape.joints, body.bind, strict=True)
        ]

    def locate(self, pose: Pose, positions: Points, posed: Array) -> Locations:
        """For markers (F, M, 3) and R·F poses. `posed` (R, S) says which segments had landmarks to pose them."""
        frames = forward_kinematics(pose, self.kinematics.bones)
        axes = single(frames.axes).reshape(len(posed), len(positions), -1, 3, 3)
        joints = single(frames.joints).reshape(*axes.shape[:3], 1, 3)
        local = ((single(positions)[:, None] - joints) @ axes).transpose(1, 0, 3, 2, 4)
        usual = median(local)
        wobble = median(length(local - usual))
        height = np.full(wobble.shape, np.inf)
        for segment, (tree, normals) in enumerate(self._skin):
            near = (wobble[..., segment] < 0.07) & (length(usual[..., segment, :]) < 0.65)
            rows = np.nonzero(near & posed[:, None, segment])
            points = usual[..., segment, :][rows]
            distance, nearest = tree.query(points, distance_upper_bound=FARTHEST)
            nearest %= tree.n
            inside = dot(points - tree.data[nearest], normals[nearest]) < -0.8 * distance
            height[..., segment][rows] = np.where(inside, -distance, distance)
        return Locations(usual, wobble, height)

    def costs(self, found: Locations, priors: LabelPriors) -> Array:
        """(R, M, options). A marker that none of the frames shows is taken to be where its label says."""
        costs = np.zeros((*found.wobble.shape[:2], len(OPTIONS)))
        moving = (found.wobble / WOBBLE) ** 2
        offsets = found.local[:, :, LANDMARK_SEGMENTS] - self.kinematics.local
        offsets = offsets.reshape(-1, len(LANDMARKS), 3).swapaxes(0, 1)
        squares = (
            dot(offsets, offsets @ self.precision).T.reshape(*moving.shape[:2], -1) + moving[..., LANDMARK_SEGMENTS]
        )
        costs[..., ON_LANDMARK] = _heavy_tailed(squares) + self._width
        costs[..., ON_SEGMENT] = _segment_costs(found, priors.named[:, ON_SEGMENT], priors.wands)
        costs[..., ON_SEGMENT] += BESIDE_A_JOINT * (_beside_a_joint(found) & ~priors.named.any(1))[..., None]
        joints = [JOINT[name] for name in LIMB_JOINTS]
        squares = (length(found.local[:, :, joints]) / OFF_CENTRE) ** 2 + moving[..., joints]
        costs[..., COMPUTED] = np.fmin.reduce(squares, axis=-1)
        unseen = np.flatnonzero(np.isnan(found.wobble[0, :, 0]))
        costs[:, unseen, priors.proposed[unseen]] = 0
        return np.nan_to_num(costs, nan=1e3, posinf=1e3)


def _beside_a_joint(found: Locations) -> Array:
    """(R, M) is the marker level with a knee, ankle, elbow or wrist, and close to it?"""
    local = found.local[:, :, [JOINT[f"{side}_{joint}"] for joint in _LEVELS for side in SIDES]]
    low, high = np.repeat(list(_LEVELS.values()), len(SIDES), 0).T
    return ((local[..., 2] > low) & (local[..., 2] < high) & (length(local[..., :2]) < 0.08)).any(2)


def _segment_costs(found: Locations, named: Array, wands: Array) -> Array:
    """(R, M, S) the cost of riding on each segment, where `named` (M, S) are the segments that the labels name."""
    high = np.where(named, np.where(wands, HIGH_ON_A_WAND, HIGH_IF_NAMED)[:, None], HIGH)
    above = found.height - 0.01
    return _heavy_tailed((above / np.where(above < 0, DEEP, high)) ** 2 + (found.wobble / WOBBLE) ** 2)


def _heavy_tailed(squares: Array) -> Array:
    """Student's t with ten degrees of freedom, in three dimensions."""
    return 13 * np.log1p(squares / 10)
