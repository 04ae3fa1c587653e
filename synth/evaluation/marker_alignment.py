"""Aligns a video with marker-based joints, by an estimator's keypoints: in time, and if need be in space too.

What is fitted to an estimator absorbs some of its error. A fitted pose absorbs any that all its joints share.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import COCO
from synth.geometry.arrays import Array, Points, length, present, spread
from synth.geometry.camera import Camera
from synth.reporting.errors import SynthError

LIMBS = slice(5, 17)
"""The shoulders, elbows, wrists, hips, knees and ankles, in COCO's keypoints and in the anatomical ones."""
LIMB_FLIPS = [each - LIMBS.start for each in COCO.flips[LIMBS]]
OFFSET_STEP = 0.04
"""Seconds between the offsets that are tried."""
LEAST_OVERLAP, LEAST_OVERLAP_IF_POSED = 0.8, 0.25
"""Offsets are tried at which the two recordings share this much of the shorter one."""
ANOTHER_OFFSET = 0.3
"""Offsets that are so many seconds apart are different answers, and not one answer's error."""
ROBUST_METRES = 0.02
"""Errors above this count by their size, not by its square."""
MISSED_METRES = 0.2
"""What a joint counts for in the search if it is farther off than this, or was not found."""
SEARCH_POINTS, SEARCH_FRAMES, FEWEST_POINTS = 400, 100, 12


class TooFewKeypoints(SynthError):
    """The video and the markers have too little in common to be aligned."""


@dataclass(frozen=True)
class Alignment:
    """A camera in the markers' world, and the marker-based joints at each video frame."""

    camera: Camera
    offset: float
    """Seconds to add to the video's time to get the markers' time."""
    joints: Points
    """(frames, K, 3) in metres; NaN where the markers' recording does not have them."""
    offset_error: float = 0.0
    """The standard error of an offset that was found, in seconds."""
    runner_up: float | None = None
    """The best of the offsets that are clearly different, if any was tried."""
    margin: float = np.inf
    """The mean error at that offset, as a multiple of the error at the best."""

    def errors(self, keypoints: Array) -> Array:
        """(frames, K, 2) keypoints minus projected joints, in metres at each joint's depth."""
        flat = self.joints.reshape(-1, 3)
        depth = self.camera.to_camera(flat)[:, 2:]
        pixels = self.camera.project(np.nan_to_num(flat))[0]
        return ((keypoints.reshape(-1, 2) - pixels) * depth / self.camera.K.diagonal()[:2]).reshape(keypoints.shape)

    def swapped(self, keypoints: Array, flips: list[int]) -> Array:
        """(frames, K) whether a left-right pair's error more than halves when the two are exchanged."""
        straight, crossed = (length(self.errors(each)) for each in (keypoints, keypoints[:, flips]))
        return crossed + crossed[:, flips] < (straight + straight[:, flips]) / 2

    def nearest(self, people: Array) -> Array:
        """Of several people's keypoints (people, frames, K, 2), those of the nearest to the joints in each frame."""
        costs = [np.fmin(length(self.errors(each)), 10 * MISSED_METRES).mean(1) for each in people]
        return people[np.argmin(costs, 0), np.arange(people.shape[1])]


class JointPath:
    """Joints (samples, K, 3) in metres, with NaN in gaps, at any time in seconds between their samples."""

    def __init__(self, times: Array, joints: Points) -> None:
        self.times, self.at = times, make_interp_spline(times, joints, k=1, check_finite=False)

    def covers(self, times: Array) -> Array:
        """Which times are within the recording."""
        return (times >= self.times[0]) & (times <= self.times[-1])

    def aligned(self, camera: Camera, frame_times: Array, offset: float) -> Alignment:
        """The alignment with this camera and offset."""
        times = frame_times + offset
        return Alignment(camera, float(offset), np.where(self.covers(times)[:, None, None], self.at(times), np.nan))

    def offsets(self, frame_times: Array, overlap: float) -> Array:
        """Those to try, at which a video and the recording share so much of the shorter one."""
        shared = overlap * min(np.ptp(frame_times), np.ptp(self.times))
        earliest, latest = self.times[0] + shared - frame_times[-1], self.times[-1] - shared - frame_times[0]
        return np.arange(earliest, latest + OFFSET_STEP, OFFSET_STEP)


def align(
    camera: Camera,
    frame_times: Array,
    keypoints: Array,
    joint_times: Array,
    joints: Points,
    offset: float | None = None,
) -> Alignment:
    """Fits the camera's pose and, unless it is given, the time offset; only the intrinsics of `camera` are used.

    `keypoints` is (frames, K, 2) in pixels, NaN where none was found. `joints` is (samples, K, 3) in metres. Times are
    in seconds. Perspective-n-point is solved on a grid of offsets, and the best is refined by robust least squares.
    """
    path, seen = JointPath(joint_times, joints), np.isfinite(keypoints).all(2)

    def posed(values: Array) -> tuple[Camera, float]:
        moved = replace(camera, R=Rotation.from_rotvec(values[:3]).as_matrix(), t=values[3:6])
        return moved, values[6] if offset is None else offset

    def solve(tried: float) -> tuple[float, Array]:
        frames = np.flatnonzero(path.covers(frame_times + tried))
        world = path.at(frame_times[frames] + tried)
        used = seen[frames] & present(world)
        if used.sum() < FEWEST_POINTS:
            return np.inf, np.zeros(7)
        rows = np.random.default_rng(0).permutation(used.sum())[:SEARCH_POINTS]
        world, pixels = world[used][rows], keypoints[frames][used][rows].astype(float)
        _, turn, shift = cv2.solvePnP(world, pixels, camera.K, camera.distortion, flags=cv2.SOLVEPNP_SQPNP)
        projected = cv2.projectPoints(world, turn, shift, camera.K, camera.distortion)[0][:, 0]
        return float(length(projected - pixels).mean()), np.r_[turn.ravel(), shift.ravel(), tried]

    def errors(values: Array) -> Array:
        moved, tried = posed(values)
        return Alignment(moved, tried, path.at(frame_times + tried)).errors(keypoints)

    offsets = path.offsets(frame_times, LEAST_OVERLAP) if offset is None else np.array([offset])
    costs, starts = map(np.array, zip(*map(solve, offsets), strict=True))
    start = starts[_best(costs)]
    values, error = _refined(errors, start, seen & present(path.aligned(camera, frame_times, start[6]).joints))
    moved, found = posed(values)
    return _rated(path.aligned(moved, frame_times, found), error, offsets, costs)


def align_in_time(
    camera: Camera, frame_times: Array, people: Array, joint_times: Array, joints: Points, near: float | None = None
) -> Alignment:
    """Fits the time offset for a camera whose pose is known: anywhere, or within half a second of `near`.

    `people` is (people, frames, K, 2), everyone's keypoints in any order; the rest is as for `align`. In the last step
    each joint gets a constant shift of its own. So an estimator that puts the hips too far forward does not make the
    person early, and the timing comes from how the joints speed up and slow down.
    """
    path, shorter = JointPath(joint_times, joints), min(np.ptp(frame_times), np.ptp(joint_times))

    def cost(offset: float) -> float:
        covered = np.flatnonzero(path.covers(frame_times + offset))
        rows = spread(covered, SEARCH_FRAMES)
        if len(rows) < 2:
            return np.inf
        tried = path.aligned(camera, frame_times[rows], offset)
        shown = camera.project(np.nan_to_num(tried.joints).reshape(-1, 3))[1] & present(tried.joints).ravel()
        if shown.sum() < 3 * FEWEST_POINTS:
            return np.inf
        errors = np.fmin(length(tried.errors(tried.nearest(people[:, rows]))), MISSED_METRES).ravel()[shown]
        lacking = max(LEAST_OVERLAP - np.ptp(frame_times[covered]) / shorter, 0)  # a short stretch can fit by chance
        return float(errors.mean() * (1 + lacking))

    offsets = path.offsets(frame_times, LEAST_OVERLAP_IF_POSED)
    offsets = offsets if near is None else near + np.arange(-0.5, 0.5, OFFSET_STEP)
    costs = np.array([cost(offset) for offset in offsets])
    start = path.aligned(camera, frame_times, offsets[_best(costs)])
    keypoints = start.nearest(people)

    def errors(values: Array) -> Array:
        tried = replace(start, joints=path.at(frame_times + values[-1]))
        return tried.errors(keypoints) - values[:-1].reshape(-1, 2)

    used = length(start.errors(keypoints)) < MISSED_METRES
    if used.sum() < FEWEST_POINTS:
        return start
    values, error = _refined(errors, np.r_[np.zeros(keypoints[0].size), start.offset], used)
    return _rated(path.aligned(camera, frame_times, values[-1]), error, offsets, costs)


def _best(costs: Array) -> int:
    if np.isinf(costs).all():
        raise TooFewKeypoints("Too few keypoints were found in the video to align it with the markers.")
    return int(costs.argmin())


def _refined(errors: Callable[[Array], Array], start: Array, used: Array) -> tuple[Array, float]:
    """The values with the least `errors` (frames, K, 2) where `used`, and the standard error of the last value.

    An estimator's errors are alike along one joint and within one frame, so each of those counts as one observation.
    """

    def residuals(values: Array) -> Array:
        return np.nan_to_num(errors(values)[used]).ravel()

    fitted = least_squares(residuals, start, loss="soft_l1", f_scale=ROBUST_METRES)
    weights = (1 + (fitted.fun / ROBUST_METRES) ** 2) ** -0.25
    pulls = np.linalg.pinv(weights[:, None] * approx_fprime(fitted.x, residuals), 1e-9)[-1] * weights * fitted.fun
    by_group = (np.bincount(groups, pulls.reshape(-1, 2).sum(1)) for groups in np.nonzero(used))
    return fitted.x, float(max(map(np.linalg.norm, by_group)))


def _rated(found: Alignment, error: float, offsets: Array, costs: Array) -> Alignment:
    others = np.flatnonzero((np.abs(offsets - found.offset) > ANOTHER_OFFSET) & np.isfinite(costs))
    if not len(others):
        return replace(found, offset_error=error)
    rival = others[costs[others].argmin()]
    margin = float(costs[rival] / max(costs.min(), 1e-9))
    return replace(found, offset_error=error, runner_up=float(offsets[rival]), margin=margin)
