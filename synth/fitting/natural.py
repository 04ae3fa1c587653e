"""Moves the parts that carry no markers as people do."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import HIGHEST, LOWEST, SEGMENT, USUAL, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, axes_from, interpolated, smoothstep, to_matrices, to_vectors

FADE_SECONDS = 0.5
HIGHEST_GAZE = np.radians(3)


def fill_unmarked(pose: Pose, informed: Array, rate: float) -> Pose:
    """Joints with no marker beyond them move naturally, fading from and to their measured angles around a gap.

    `informed` (F, segments) is true where a marker is on the segment or beyond it.
    """
    natural = _natural_angles(pose, rate)
    angles = pose.angles.copy()
    frames = np.arange(len(pose))
    for segment in np.flatnonzero(~informed[:, 1:].all(0)) + 1:
        known, unknown = np.flatnonzero(informed[:, segment]), ~informed[:, segment]
        filled = natural[:, segment]
        if len(known):
            fade = smoothstep(ndimage.distance_transform_edt(unknown), FADE_SECONDS * rate, 0)
            departure = (angles[:, segment] - filled)[known]
            filled = filled + fade[:, None] * interpolated(frames, known, departure)
        angles[unknown, segment] = filled[unknown]
    return Pose(angles, pose.position)


def _natural_angles(pose: Pose, rate: float) -> Array:
    angles = np.tile(USUAL, (len(pose), 1, 1))
    pelvis = to_matrices(pose.angles[:, 0])
    upright = smoothstep(pelvis[:, 2, 2], 0.3, 0.8)[:, None]
    level = axes_from(UP + 0 * pelvis[:, :, 2], np.cross(pelvis[:, :, 1], UP))
    righting = to_vectors(pelvis.swapaxes(1, 2) @ level) * upright
    for name, share in ("abdomen", 0.45), ("thorax", 0.25), ("neck", 0.1), ("head", 0.1):
        angles[:, SEGMENT[name]] = share * righting

    hips = {side: -pose.angles[:, SEGMENT[f"{side}_thigh"], 1] for side in SIDES}
    stride = ndimage.gaussian_filter1d(hips["right"] - hips["left"], 0.04 * rate, mode="nearest") * upright[:, 0]
    knees = np.stack([pose.angles[:, SEGMENT[f"{side}_shank"], 1] for side in SIDES]).mean(0)
    vigour = smoothstep(ndimage.gaussian_filter1d(knees, 0.5 * rate), 0.5, 0.9)  # running or squatting bends the elbows
    crouch = np.clip(np.minimum(*hips.values()) - 0.5, 0, 1)
    angles[:, SEGMENT["thorax"], 2] -= 0.12 * stride
    angles[:, SEGMENT["neck"], 2] += 0.12 * stride
    for side, sign in SIDES.items():
        swing = 0.42 * sign * stride
        arm = Rotation.from_euler("YX", np.c_[0.05 + 0.2 * vigour - swing - crouch, np.full(len(pose), sign * 0.17)])
        angles[:, SEGMENT[f"{side}_upper_arm"]] = arm.as_rotvec()
        angles[:, SEGMENT[f"{side}_forearm"], 1] = -(0.35 + 0.95 * vigour + 0.5 * np.maximum(swing, 0))
    return angles.clip(LOWEST, HIGHEST, out=angles)


def level_gaze(body: Body, shape: Shape, pose: Pose) -> dict[str, Points]:
    """Where the face should be if the head seems tipped back through the whole trial.

    People hardly ever keep looking up, while headbands often sit higher at the front than they should.
    """
    frames, head = forward_kinematics(pose, body.bones(shape.joints)), SEGMENT["head"]
    upright = frames.axes[:, SEGMENT["thorax"], 2, 2] > 0.8
    excess = np.median(np.arcsin(frames.axes[upright, head, 2, 0])) - HIGHEST_GAZE if upright.mean() > 0.5 else 0
    if excess <= 0:
        return {}
    names, segments = ["forehead", "head_back"], np.full(2, head)
    local = body.to_local(body.landmarks(shape)[[LANDMARK[name] for name in names]], segments, shape.joints)
    nodded = local.mean(0) + (local - local.mean(0)) @ to_matrices(np.array([0, excess, 0])).T
    return dict(zip(names, frames.to_world(segments, nodded).swapaxes(0, 1), strict=True))
