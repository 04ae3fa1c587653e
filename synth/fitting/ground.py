"""Finds the floor, and what the feet stand on, from where the fitted body comes to rest."""

import numpy as np
from scipy import ndimage

from synth.anatomy.landmarks import LANDMARK, LANDMARK_SEGMENTS
from synth.anatomy.skeleton import JOINT, LOWEST, MOVED_BY, SEGMENT, Pose, forward_kinematics
from synth.body.model import Body, Shape
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, blocks, length, median, runs, spread

SOLE = 0.006
"""The skin stands this far above the floor, on the soles of the shoes."""
PEDAL_CLEARANCE = 0.12
"""The lowest that a cyclist's foot comes to the floor."""
FLESH = 0.03
"""How far the body flattens where it lies on the floor."""
LEVEL = 0.02
LOWEST_STEP = 0.07
STILL = 0.3
"""Metres a second."""
_SOLES = [f"{side}_{part}_sole" for side in SIDES for part in ("heel", "ball")]


def find_floor(body: Body, shape: Shape, pose: Pose, valid: Array) -> float:
    """The lowest level on which the body's lowest point dwells."""
    rows = np.flatnonzero(~np.isin(body.segments, [SEGMENT[f"{side}_toes"] for side in SIDES]))[::20]  # toes give way
    segments = body.segments[rows]
    local = body.to_local(body.vertices(shape)[rows], segments, shape.joints)
    frames = spread(np.flatnonzero(valid), 3000)
    posed = forward_kinematics(pose[frames], body.bones(shape.joints))
    flesh = FLESH * ~np.isin(segments, [SEGMENT[f"{side}_foot"] for side in SIDES])
    lowest = np.minimum(
        (posed.to_world(segments, local)[..., 2] + flesh).min(1), _soles(body, shape, pose[frames])[..., 2].min((1, 2))
    )
    return _lowest_level(lowest) - SOLE


def _lowest_level(heights: Array) -> float:
    """The middle of the lowest crowd of heights, passing over a few strays beneath it."""
    ordered = np.sort(heights.ravel())
    crowd = np.searchsorted(ordered, ordered + LEVEL) - np.arange(len(ordered))
    first = ordered[np.argmax(crowd >= 0.4 * crowd.max())]
    densest = ordered[np.argmax(crowd * (ordered < first + LEVEL))]
    return float(np.median(ordered[(ordered >= densest) & (ordered < densest + LEVEL)]))


def flat_soles(body: Body, shape: Shape, pose: Pose) -> dict[str, Points]:
    """Where the soles should be in the frames in which a foot is planted: level, and not under the lab's floor.

    Labs put foot markers at any height, so this is what tells how the foot lies among them.
    """
    soles = _soles(body, shape, pose)
    heights = soles[..., 2].mean(2)
    level = _lowest_level(heights)
    feet = forward_kinematics(pose, body.bones(shape.joints)).axes[:, [SEGMENT[f"{side}_foot"] for side in SIDES]]
    planted = (np.abs(heights - level) < 0.018) & (feet[..., 2, 2] > np.cos(np.radians(20)))
    planted &= np.abs(feet[..., 2, 0] - median(feet[planted][:, 2, 0])) < 0.06 if planted.any() else False
    soles[..., 2] = max(level, SOLE) if level > -0.05 else level
    soles[~planted] = np.nan
    return dict(zip(_SOLES, soles.reshape(len(pose), -1, 3).swapaxes(0, 1), strict=True))


def _soles(body: Body, shape: Shape, pose: Pose) -> Points:
    """(F, 2 feet, heel and ball, 3)"""
    rows = [LANDMARK[name] for name in _SOLES]
    local = body.to_local(body.landmarks(shape)[rows], LANDMARK_SEGMENTS[rows], shape.joints)
    bones = body.bones(shape.joints)
    soles = [
        forward_kinematics(pose[block], bones).to_world(LANDMARK_SEGMENTS[rows], local) for block in blocks(len(pose))
    ]
    return np.concatenate(soles).reshape(-1, 2, 2, 3)


def find_support(body: Body, shape: Shape, pose: Pose, valid: Array, rate: float) -> Array:
    """(F, 2) the height of the floor or step under each foot while it stands there; otherwise NaN."""
    soles = _soles(body, shape, pose)
    heights = soles[..., 2].min(2) - SOLE
    others = ~MOVED_BY[:, [SEGMENT[f"{side}_foot"] for side in SIDES]].any(1)
    bones = body.bones(shape.joints)
    joints = [forward_kinematics(pose[block], bones).joints[:, others, 2].min(1) for block in blocks(len(pose))]
    lowest = np.minimum(heights.min(1), np.concatenate(joints) - 0.15)
    support = np.where(valid[:, None] & (heights < 0.03), 0.0, np.nan)
    speeds = (
        length(ndimage.gaussian_filter1d(soles, max(0.02 * rate, 0.8), axis=0, order=1, mode="nearest")).min(2) * rate
    )
    for foot in range(2):
        for stance in runs(valid & (speeds[:, foot] < STILL)):
            level = float(np.median(heights[stance, foot]))
            carries = (heights[stance, foot] < lowest[stance] + 0.02).any()  # a foot that is held up needs no step
            if level > LOWEST_STEP and carries and stance.stop - stance.start >= 0.2 * rate:
                support[stance, foot] = level
    return support


def bend_toes(body: Body, shape: Shape, pose: Pose, support: Array) -> Pose:
    """Toes give way to the ground under them."""
    frames = forward_kinematics(pose, body.bones(shape.joints))
    angles = pose.angles.copy()
    for foot, side in enumerate(SIDES):
        toes, mtp = SEGMENT[f"{side}_toes"], JOINT[f"{side}_mtp"]
        tip = body.vertices(shape)[body.segments == toes]
        reach = float(tip[:, 0].max() - shape.joints[mtp, 0])
        clearance = (
            frames.joints[:, mtp, 2] - np.nan_to_num(support[:, foot]) - (shape.joints[mtp, 2] - tip[:, 2].min())
        )
        pitch = -np.arcsin(frames.axes[:, toes, 2, 0].clip(-1, 1))
        excess = np.maximum(pitch - np.arcsin(np.clip(clearance / reach, 0, 1)), 0) * (frames.axes[:, toes, 2, 2] > 0)
        angles[:, toes, 1] = np.maximum(angles[:, toes, 1] - excess, LOWEST[toes, 1])
    return Pose(angles, pose.position)
