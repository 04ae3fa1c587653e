"""A fitted motion in OpenSim's files: TRC for its keypoints, and MOT for its joint angles."""

from typing import IO, Any

import numpy as np

from synth.anatomy.angles import COORDINATE_KEYPOINTS, TO_OPENSIM, opensim_angles
from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, to_matrices
from synth.mocap.formats import OWN_EXPORT

PELVIS_ORIGIN = np.array([0.033, 0, 0.046])
"""From between the hips to the origin of OpenSim's pelvis, as a share of the stature."""
STRIDE_SECONDS = 0.4, 2.5
CYCLE = np.linspace(0, 1, 51)
PLOTTED = "hip_flexion", "hip_adduction", "hip_rotation", "knee_angle", "ankle_angle"


def _known(motion: Motion) -> Array:
    """(F, K) the keypoints that the recording informs. An animated skeleton informs all, though none is measured."""
    return (motion.measured | ~motion.measured.any()) & motion.valid[:, None]


def coordinates(motion: Motion) -> dict[str, Array]:
    """OpenSim's coordinates in every frame, in degrees and metres, without those that markers seldom determine."""
    origin = PELVIS_ORIGIN * load_body(motion.body).stature(motion.shape)
    position = (motion.pose.position + to_matrices(motion.pose.angles[:, 0]) @ origin) @ TO_OPENSIM.T
    known = _known(motion)[motion.valid].mean(0) >= 0.5
    angles = {
        name: values
        for name, values in opensim_angles(motion.pose.angles).items()
        if name not in COORDINATE_KEYPOINTS or known[KEYPOINT[COORDINATE_KEYPOINTS[name]]]
    }
    return {f"pelvis_t{axis}": values for axis, values in zip("xyz", position.T, strict=True)} | angles


def write_trc(file: IO[bytes], motion: Motion) -> None:
    """The keypoints in millimetres with Y up. Those that no marker informs are NaN, or left out if that is always."""
    known = _known(motion)
    used = known.any(0)
    points = np.where(known[..., None], 1000 * motion.keypoints() @ TO_OPENSIM.T, np.nan)[:, used]
    names, frames, rate = np.array(ANATOMICAL.names)[used], np.arange(len(points)), f"{motion.rate:.8g}"
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{OWN_EXPORT}",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate}\t{rate}\t{len(frames)}\t{len(names)}\tmm\t{rate}\t1\t{len(frames)}",
        "Frame#\tTime" + "".join(f"\t{name}\t\t" for name in names),
        "\t" + "".join(f"\tX{n}\tY{n}\tZ{n}" for n in range(1, len(names) + 1)),
        "",
    ]
    rows = np.c_[frames + 1, frames / motion.rate, points.reshape(len(frames), -1)]
    np.savetxt(file, rows, ["%d", "%.6f", *["%.2f"] * (3 * len(names))], "\t", header="\n".join(header), comments="")


def write_mot(file: IO[bytes], motion: Motion) -> None:
    """The coordinates of the valid frames."""
    columns = {"time": np.arange(len(motion.valid)) / motion.rate} | coordinates(motion)
    rows = np.stack(list(columns.values()), 1)[motion.valid]
    header = [OWN_EXPORT, "version=1", f"nRows={len(rows)}", f"nColumns={len(columns)}", "inDegrees=yes", "endheader"]
    np.savetxt(file, rows, "%.6f", "\t", header="\n".join([*header, "\t".join(columns)]), comments="")


def gait_cycle(motion: Motion) -> dict[str, Any]:
    """For each side with whole strides: their number, and its mean angles at every 2% from heel strike to the next."""
    angles, cycle = coordinates(motion), {}
    upright = motion.valid & (to_matrices(motion.pose.angles[:, 0])[:, 2, 2] > 0.6)
    strikes = {side: [at for at, name, _ in motion.events if name == f"{side}_heel_strike"] for side in SIDES}
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        own, steps = strikes[side], np.diff(np.searchsorted(strikes[other], strikes[side]))
        strides = [
            start + CYCLE * (end - start)
            for start, end, between in zip(own, own[1:], steps, strict=False)
            if between == 1
            and STRIDE_SECONDS[0] < (end - start) / motion.rate < STRIDE_SECONDS[1]
            and upright[start : end + 1].all()
        ]
        if strides:
            cycle[side] = {"strides": len(strides)} | {
                name: np.interp(strides, np.arange(len(motion.valid)), angles[column]).mean(0).round(1).tolist()
                for name in PLOTTED
                if (column := f"{name}_{side[0]}") in angles
            }
    return cycle
