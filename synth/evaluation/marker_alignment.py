"""Aligns a video with marker-based joints when neither the camera's pose nor the offset between the clocks is known.

The seven unknowns are fitted to an estimator's keypoints, so they absorb any error that all its joints share.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from synth.geometry.arrays import Array, Points, length
from synth.geometry.camera import Camera
from synth.reporting.errors import SynthError

OFFSET_STEP = 0.04
"""Seconds between the offsets that are tried."""
LEAST_OVERLAP = 0.8
"""Offsets are tried at which the two recordings share this much of the shorter one."""
ROBUST_METRES = 0.02
"""Errors above this count by their size, not by its square."""
SEARCH_POINTS = 400


@dataclass(frozen=True)
class Alignment:
    """A camera in the markers' world, and the marker-based joints at each video frame."""

    camera: Camera
    offset: float
    """Seconds to add to the video's time to get the markers' time."""
    joints: Points
    """(frames, K, 3) in metres; NaN in frames that the markers' recording does not cover."""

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


def align(camera: Camera, frame_times: Array, keypoints: Array, joint_times: Array, joints: Points) -> Alignment:
    """Fits the camera's pose and the time offset; only the intrinsics of `camera` are used.

    `keypoints` is (frames, K, 2) in pixels, NaN where none was found. `joints` is (samples, K, 3) in metres, without
    gaps. Times are in seconds. Perspective-n-point is solved on a grid of offsets, and the best is refined by robust
    least squares.
    """
    path = make_interp_spline(joint_times, joints, k=1)
    seen = np.isfinite(keypoints).all(2)

    def covered(offset: float) -> Array:
        return (frame_times + offset >= joint_times[0]) & (frame_times + offset <= joint_times[-1])

    def aligned(values: Array) -> Alignment:
        posed = replace(camera, R=Rotation.from_rotvec(values[:3]).as_matrix(), t=values[3:6])
        return Alignment(posed, float(values[6]), path(frame_times + values[6]))

    def solve(offset: float) -> tuple[float, Array]:
        used = seen & covered(offset)[:, None]
        if used.sum() < 12:
            return np.inf, np.zeros(7)
        rows = np.random.default_rng(0).permutation(used.sum())[:SEARCH_POINTS]
        world, pixels = path(frame_times + offset)[used][rows], keypoints[used][rows].astype(float)
        _, turn, shift = cv2.solvePnP(world, pixels, camera.K, camera.distortion, flags=cv2.SOLVEPNP_SQPNP)
        projected = cv2.projectPoints(world, turn, shift, camera.K, camera.distortion)[0][:, 0]
        return float(length(projected - pixels).mean()), np.r_[turn.ravel(), shift.ravel(), offset]

    overlap = LEAST_OVERLAP * min(np.ptp(frame_times), np.ptp(joint_times))
    earliest, latest = joint_times[0] + overlap - frame_times[-1], joint_times[-1] - overlap - frame_times[0]
    cost, start = min(map(solve, np.arange(earliest, latest + OFFSET_STEP, OFFSET_STEP)), key=lambda each: each[0])
    if np.isinf(cost):
        raise SynthError("Too few keypoints were found in the video to align it with the markers.")
    used = seen & covered(start[6])[:, None]
    fitted = least_squares(
        lambda values: aligned(values).errors(keypoints)[used].ravel(), start, loss="soft_l1", f_scale=ROBUST_METRES
    )
    result = aligned(fitted.x)
    return replace(result, joints=np.where(covered(result.offset)[:, None, None], result.joints, np.nan))
