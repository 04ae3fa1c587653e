"""Scores an estimator on a video for which only the lens is known."""

from pathlib import Path

import numpy as np

from synth.anatomy.keypoints import COCO
from synth.calibration.reading import read_calibration
from synth.evaluation.marker_alignment import LIMB_FLIPS, LIMBS, align
from synth.footage.joint_fit import upright_joints
from synth.geometry.arrays import Array, length


def score_keypoints(times: Array, keypoints: Array, recording: Path, calibration: Path) -> dict[str, float]:
    """Mean distances in mm from a table of joint centres, across the line of sight, overall and by joint.

    `keypoints` is (frames, 12, 2): COCO's limb joints in pixels, NaN where none was found, at `times` in seconds. The
    camera's pose and the time offset are fitted to these very keypoints, so every estimator is flattered alike.
    """
    tracks, rate, _ = upright_joints(recording)
    joints = np.stack([tracks[name] for name in COCO.names[LIMBS]], 1)
    fitted = align(read_calibration(calibration)[0].camera, times, keypoints, np.arange(len(joints)) / rate, joints)
    errors = 1000 * length(fitted.errors(keypoints))
    scored = np.isfinite(errors).all(1)
    by_joint = zip(COCO.names[LIMBS][::2], errors[scored].reshape(-1, 6, 2).mean((0, 2)), strict=True)
    row = {"frames": int(scored.sum()), "mm": errors[scored].mean()}
    row |= {name.removeprefix("left_"): mm for name, mm in by_joint}
    return row | {"swapped, %": 100 * fitted.swapped(keypoints, LIMB_FLIPS)[scored].mean()}
