"""A pose for every frame, with mislabelled samples found and left out."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation, Slerp

from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import HIGHEST, JOINT, LOWEST, MOVED_BY, PARENTS, SEGMENT, Pose
from synth.body.model import KEYPOINT_SEGMENTS
from synth.config.tables import SIDES
from synth.fitting.solver import OUTLIER_SCALE, KinematicModel, costs, solve, solve_afresh, uncertainty
from synth.fitting.subject import Calibration, by_place
from synth.geometry.arrays import Array, Points, blocks, interpolated, length, present
from synth.mocap.cleaning import leaps
from synth.mocap.marker_map import bare_legs, marked_shoulders, marks_pelvis
from synth.mocap.trial import Trial

OVERLAP = 50
"""Frames that a block borrows from each neighbour, so that smoothing leaves no seam."""
COARSE_RATE = 15
REJECT_BEYOND = 0.06
WORST_FRAME_RMS = 0.035
LARGEST_UNCERTAINTY = 0.035
"""A keypoint is measured when the markers confine it this closely (the standard error in three dimensions)."""
LEG_UNCERTAINTY = 0.022
"""A frame is valid when they confine hips, knees and ankles this closely."""
TWISTED = np.radians(50)
SMOOTHING_SECONDS, SMOOTHING_SIGMA = 0.02, np.radians(4)
_POLISH = [OUTLIER_SCALE] * 8
_RESTART = [0.1, 0.06, *_POLISH]
_LIMBS = [
    MOVED_BY[:, SEGMENT[name]] for name in ("left_thigh", "right_thigh", "left_upper_arm", "right_upper_arm", "head")
]


@dataclass(frozen=True)
class Tracking:
    """The pose in each frame, and how far the markers bear it out. `valid` and `measured` are as in `Motion`."""

    pose: Pose
    valid: Array
    measured: Array
    errors: Array
    """(F, sites) each model marker's distance from the measured one; NaN in gaps and where it was rejected."""
    rejected: Array


def track(calibration: Calibration, trial: Trial) -> Tracking:
    """Poses the calibrated body in every frame of its trial, a block of frames at a time."""
    count, sites = len(trial.positions), len(calibration.columns)
    pose = Pose(np.empty((count, len(SEGMENT), 3)), np.empty((count, 3)))
    flags = [np.empty(shape, bool) for shape in (count, (count, len(KEYPOINT)), (count, sites))]
    whole = Tracking(pose, flags[0], flags[1], np.empty((count, sites), np.float32), flags[2])
    for block in blocks(count):
        start = max(0, block.start - OVERLAP)
        positions = site_positions(trial.positions[start : block.stop + OVERLAP], calibration).astype(float)
        part = _track_block(calibration, positions, trial.rate)
        for name, values in vars(part).items():
            getattr(whole, name)[block] = values[block.start - start : block.stop - start]
    return whole


def site_positions(positions: Points, calibration: Calibration) -> Points:
    """A trial's positions, with a column for each of the calibration's sites."""
    chosen = positions[:, calibration.columns]
    chosen[:, calibration.columns < 0] = np.nan
    return chosen


def _track_block(calibration: Calibration, positions: Points, rate: float) -> Tracking:
    markers = calibration.model.kinematics
    kinematics, observed = _observe(calibration, positions)
    pose = _follow(kinematics, observed, rate)

    rejected = _outliers(markers, positions, pose)
    positions = np.where(rejected[..., None], np.nan, positions)
    kinematics, observed = _observe(calibration, positions)
    changed = np.flatnonzero(rejected.any(1))
    pose[changed] = solve(kinematics, observed[changed], pose[changed], _POLISH)
    smoothed = ndimage.gaussian_filter1d(pose.angles, SMOOTHING_SECONDS * rate, axis=0, mode="nearest")
    jumps = length(smoothed - pose.angles)[..., None] > 3 * SMOOTHING_SIGMA
    pose = solve(kinematics, observed, pose, [OUTLIER_SCALE], (np.where(jumps, pose.angles, smoothed), SMOOTHING_SIGMA))

    errors = length(positions - markers.points(pose))
    seen = np.isfinite(errors)
    _, first, pattern = np.unique(np.packbits(seen, axis=1), axis=0, return_index=True, return_inverse=True)
    local = calibration.model.body.local_keypoints(calibration.model.shape)
    doubt = uncertainty(markers, pose[first], seen[first], KEYPOINT_SEGMENTS, local)[pattern.ravel()]
    twisted = (np.abs(pose.angles - pose.angles.clip(LOWEST, HIGHEST)) > TWISTED).any(2)
    measured = (doubt < LARGEST_UNCERTAINTY) & (seen @ _informs(markers.segments))
    close = np.nansum(errors**2, axis=1) <= WORST_FRAME_RMS**2 * seen.sum(1)
    bare = bare_legs(calibration.at)
    needed = [KEYPOINT[f"{side}_{joint}"] for side in SIDES if side not in bare for joint in ("hip", "knee", "ankle")]
    if not needed:
        needed = [KEYPOINT[f"{side}_shoulder"] for side in marked_shoulders(calibration.at)]
        needed += [KEYPOINT[f"{side}_hip"] for side in SIDES if marks_pelvis(calibration.at)]
    valid = (measured & (doubt < LEG_UNCERTAINTY))[:, needed].all(1) & close & ~twisted.any(1)
    return Tracking(pose, valid, measured & valid[:, None], errors, rejected)


def _informs(segments: Array) -> Array:
    """(sites, K) is the marker on the keypoint's segment, beyond it or, for a joint, on the segment before?"""
    joint = np.array([name in JOINT for name in ANATOMICAL.names])
    return MOVED_BY[segments][:, KEYPOINT_SEGMENTS] | (joint & (segments[:, None] == PARENTS[KEYPOINT_SEGMENTS]))


def _observe(calibration: Calibration, positions: Points) -> tuple[KinematicModel, Points]:
    """The markers, and the joint centres that they give in each frame."""
    centres = calibration.rules.from_markers(by_place(calibration.model, calibration.markers, positions))
    model = replace(calibration.model, centres={name: centre.sigma for name, centre in centres.items()})
    return model.kinematics, np.concatenate([positions, *(centre.track[:, None] for centre in centres.values())], 1)


def _follow(kinematics: KinematicModel, observed: Points, rate: float) -> Pose:
    """Solves 15 frames a second without a first guess. The others start from poses interpolated between those."""
    counts = present(observed).sum(1)
    usable = np.flatnonzero(counts >= min(6, counts.max()))
    coarse = np.unique(np.r_[usable[:: max(1, round(rate / COARSE_RATE))], usable[-1]])
    pose = _repair(kinematics, observed[coarse], solve_afresh(kinematics, observed[coarse]))
    if len(coarse) == 1:
        return pose[np.zeros(len(observed), int)]
    frames = np.arange(len(observed)).clip(coarse[0], coarse[-1])
    angles, position = (interpolated(frames, coarse, values) for values in (pose.angles, pose.position))
    angles[:, 0] = Slerp(coarse, Rotation.from_rotvec(pose.angles[:, 0]))(frames).as_rotvec()
    pose = Pose(angles, position)
    pose[usable] = _repair(
        kinematics, observed[usable], solve(kinematics, observed[usable], pose[usable], [0.06, *_POLISH])
    )
    return pose


def _repair(kinematics: KinematicModel, observed: Points, pose: Pose) -> Pose:
    """Restart frames that fit much worse than a neighbour from that neighbour, for as long as it helps."""
    cost = costs(kinematics, observed, pose)
    fresh = np.ones(len(pose), bool)
    while fresh.any():
        improved = np.zeros_like(fresh)
        for step in (-1, 1):
            source = (np.arange(len(pose)) + step).clip(0, len(pose) - 1)
            leap = length(pose.angles[:, 1:] - pose.angles[source, 1:]).max(1) > 0.4
            frames = np.flatnonzero(fresh[source] & (cost > cost[source] + np.where(leap, 3, 20)))
            if len(frames):
                tried = solve(kinematics, observed[frames], pose[source[frames]], _RESTART)
                new_cost = costs(kinematics, observed[frames], tried)
                better = new_cost < cost[frames] - 1
                pose[frames[better]], cost[frames[better]] = tried[better], new_cost[better]
                improved[frames[better]] = True
        fresh = improved
    return pose


def _outliers(markers: KinematicModel, positions: Points, pose: Pose) -> Array:
    """Samples far from the body's marker.

    A wrong marker passes close now and then, so an unbroken stretch that is often far is dropped whole. So are all
    of a limb's markers, or the pelvis's, in a frame where too many of them are.
    """
    seen = present(positions)
    rejected = length(positions - markers.points(pose)) > REJECT_BEYOND
    for column in np.flatnonzero(rejected.any(0)):
        for stretch in _stretches(positions[:, column]):
            if rejected[stretch, column].mean() > 0.3:
                rejected[stretch, column] = True
    for part in [*(limb[markers.segments] for limb in _LIMBS), markers.segments == 0]:
        rejected[:, part] |= seen[:, part] & (rejected[:, part].sum(1) > 0.4 * seen[:, part].sum(1))[:, None]
    return rejected


def _stretches(track: Points) -> list[slice]:
    """A label can change hands only at a gap or a leap."""
    breaks = np.union1d(leaps(track) + 1, np.flatnonzero(np.diff(present(track))) + 1)
    return [slice(start, stop) for start, stop in pairwise([0, *breaks, len(track)])]
