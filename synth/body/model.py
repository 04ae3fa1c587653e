"""The one interface to every body model: a linear space of shapes on our skeleton."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.landmarks import LANDMARK, LANDMARK_SEGMENTS
from synth.anatomy.skeleton import JOINT, MOVED_BY, PARENTS, Pose, forward_kinematics
from synth.geometry.arrays import Array, Points, Rotations, present, spread, unrotate

KEYPOINT_SEGMENTS = np.array([JOINT[n] if n in JOINT else LANDMARK_SEGMENTS[LANDMARK[n]] for n in ANATOMICAL.names])


@dataclass(frozen=True)
class Shape:
    """One person's body, in the bind pose."""

    coefficients: Array
    joints: Points
    """The joint centres. They start from the model's own, and the fit moves them to what the markers say."""


@dataclass(frozen=True, eq=False)
class Body:
    """A body model in its bind pose: X forward, Y left, Z up, with the origin between the hips.

    Stacks hold the mean body first, then the change for one standard deviation of each shape coefficient.
    """

    name: str
    base_stack: Array
    """Every vertex of the model, those that only hold clothes too."""
    base_weights: Array
    """(vertices, segments) for skinning."""
    skin: Array
    """Which of them make the body's surface. `faces` and the other arrays count these alone."""
    annotator: Array
    uv: Array
    joint_stack: Array
    landmark_stack: Array
    landmark_normals: Points
    """In the axes of each landmark's segment."""
    faces: Array
    eyeballs: Array
    """(V,) true on the eyes."""
    bind: Rotations
    """Each segment's axes in the bind pose."""
    people: Array
    femininity: Array

    @property
    def shape_size(self) -> int:
        """The number of shape coefficients."""
        return len(self.base_stack) - 1

    @cached_property
    def weights(self) -> Array:
        """(vertices, segments) the skin's skinning weights."""
        return self.base_weights[self.skin]

    @cached_property
    def annotator_stack(self) -> Array:
        """The stack of the 17 points that COCO's annotators click."""
        return self.annotator @ self.base_stack

    @cached_property
    def annotator_weights(self) -> Array:
        """Those points' skinning weights."""
        return self.annotator @ self.base_weights

    @cached_property
    def skinning(self) -> sparse.csr_array:
        """`weights` as a sparse matrix."""
        return sparse.csr_array(self.weights)

    @cached_property
    def segments(self) -> Array:
        """The segment that moves each vertex most."""
        return self.weights.argmax(1)

    def shape(self, coefficients: Array) -> Shape:
        """The shape with these coefficients and the model's own joints."""
        return Shape(coefficients, blend(self.joint_stack, coefficients))

    def vertices(self, shape: Shape) -> Points:
        """The skin in the bind pose, in metres."""
        return blend(self.base_stack, shape.coefficients)[self.skin]

    def landmarks(self, shape: Shape) -> Points:
        """The landmarks in the bind pose, in metres."""
        return blend(self.landmark_stack, shape.coefficients)

    def stature(self, shape: Shape) -> float:
        """The height from sole to crown, in metres."""
        heights = self.landmarks(shape)[:, 2]
        return float(heights[LANDMARK["head_top"]] - heights[LANDMARK["left_heel_sole"]])

    def to_local(self, points: Points, segments: Array, joints: Points) -> Points:
        """Bind-pose points in the axes of the segments that carry them."""
        return unrotate(self.bind[segments], points - joints[..., segments, :])

    def bones(self, joints: Points) -> Points:
        """Each joint's place in its parent's axes."""
        return self.to_local(joints, np.maximum(PARENTS, 0), joints)

    def keypoints(self, shape: Shape) -> Points:
        """The anatomical keypoints in the bind pose."""
        skin = self.landmarks(shape)
        return np.array([shape.joints[JOINT[n]] if n in JOINT else skin[LANDMARK[n]] for n in ANATOMICAL.names])

    def local_keypoints(self, shape: Shape) -> Points:
        """The anatomical keypoints in the axes of the segments that carry them."""
        return self.to_local(self.keypoints(shape), KEYPOINT_SEGMENTS, shape.joints)

    def with_joints_at(self, shape: Shape, pose: Pose, keypoints: Points) -> Shape:
        """The shape whose joint centres, in these poses, are those among the anatomical `keypoints` (F, K, 3).

        Rest joints mean something only with the segments' rest axes. This carries a stored fit over a change of those.
        """
        frames = spread(np.flatnonzero(present(keypoints).all(1)), 20)
        rows = [row for row, name in enumerate(ANATOMICAL.names) if name in JOINT]
        joints, parents = KEYPOINT_SEGMENTS[rows], np.maximum(PARENTS, 0)
        posed = forward_kinematics(pose[frames], self.bones(shape.joints))
        carries = (MOVED_BY & (PARENTS >= 0)).astype(float)
        to_world = posed.axes[:, parents] @ self.bind[parents].swapaxes(1, 2)
        jacobian = np.einsum("kb,fbij->fkibj", carries[joints], to_world).reshape(-1, shape.joints.size)
        errors = keypoints[frames][:, rows] - posed.joints[:, joints]
        bone_changes = np.linalg.lstsq(jacobian, errors.ravel(), rcond=1e-6)[0].reshape(-1, 3)
        return Shape(shape.coefficients, shape.joints + carries @ bone_changes)


def blend(stack: Array, coefficients: Array) -> Array:
    """A stack's mean plus its components, weighted by the shape coefficients."""
    return (stack[0] + np.tensordot(coefficients.astype(stack.dtype), stack[1:], 1)).astype(float)
