"""Mirror images of poses and motions: Y changes sign, and left and right change places."""

from dataclasses import replace

import numpy as np

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.skeleton import SEGMENT, SEGMENTS, Pose
from synth.body.model import Shape
from synth.body.motion import Motion
from synth.config.tables import mirrored

_OTHER_SIDE = [SEGMENT[mirrored(name)] for name in SEGMENTS]
_REFLECT = np.array([1, -1, 1], np.int8)


def mirror_pose(pose: Pose) -> Pose:
    """The mirror image of each frame."""
    return Pose(pose.angles[:, _OTHER_SIDE] * -_REFLECT, pose.position * _REFLECT)


def mirror_motion(motion: Motion) -> Motion:
    """The mirror image of a motion and its skeleton. What was known of the left side is then known of the right."""
    return replace(
        motion,
        shape=Shape(motion.shape.coefficients, motion.shape.joints[_OTHER_SIDE] * _REFLECT),
        pose=mirror_pose(motion.pose),
        measured=motion.measured[:, ANATOMICAL.flips],
        support=motion.support[:, ::-1],
        source_to_world=np.diag([*_REFLECT, 1]) @ motion.source_to_world,
        markers=motion.markers * _REFLECT,
        marker_segments=np.array(_OTHER_SIDE)[motion.marker_segments],
        events=tuple((frame, mirrored(name), source) for frame, name, source in motion.events),
    )
