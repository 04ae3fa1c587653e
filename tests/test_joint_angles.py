"""The signs of joint angles, and the files that `synth fit --opensim` writes."""

import json
from dataclasses import replace

import numpy as np
import pytest

import synth
from synth.anatomy.angles import joint_angles, opensim_angles
from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.skeleton import SEGMENT
from synth.mocap.formats import read_recording
from synth.pipeline.opensim_files import coordinates

from .helpers import fit_one, run


def test_abduction_and_rotation_have_the_signs_of_vicons_angles(data):
    """Plug-in Gait counts adduction and internal rotation as positive."""
    path = data / "c3d/zoo__child_HC002D_walk.c3d"
    recording, motion = read_recording(path), fit_one(path).motion
    labelled = [joint_angles(angles) for angles in motion.pose.angles[motion.valid]]
    exported = opensim_angles(motion.pose.angles[motion.valid])
    for side in "left", "right":
        stored = recording.points[motion.valid, recording.labels.index(f"{side[0].upper()}HipAngles")]
        both = np.isfinite(stored[:, 0])
        ours = np.array([frame[f"{side}_hip"] for frame in labelled]) * (1, -1, -1)
        for axis, name in enumerate(("hip_flexion", "hip_adduction", "hip_rotation")):
            for values in ours[:, axis], exported[f"{name}_{side[0]}"]:
                assert np.corrcoef(values[both], stored[both, axis])[0, 1] > 0.7
        for joint, axis in ("knee", 1), ("knee", 2), ("ankle", 2):
            stored = recording.points[motion.valid, recording.labels.index(f"{side[0].upper()}{joint.title()}Angles")]
            values, both = np.array([frame[f"{side}_{joint}"][axis] for frame in labelled]), np.isfinite(stored[:, 0])
            assert np.corrcoef(-values[both], stored[both, axis])[0, 1] > (0.7 if axis == 2 else 0.2)


@pytest.mark.parametrize(("side", "outward"), [("left", 1), ("right", -1)])
def test_a_limb_that_is_raised_sideways_or_turned_out_has_positive_angles(side, outward):
    for segment, joint, names in (
        ("thigh", "hip", "hip_adduction hip_rotation"),
        ("upper_arm", "shoulder", "arm_add arm_rot"),
    ):
        for axis, name in zip((0, 2), names.split(), strict=True):
            angles = np.zeros((1, len(SEGMENT), 3))
            angles[0, SEGMENT[f"{side}_{segment}"], axis] = outward * np.radians(20)
            assert joint_angles(angles[0])[f"{side}_{joint}"][1 + axis // 2] == 20
            assert opensim_angles(angles)[f"{name}_{side[0]}"] == pytest.approx(-20)


def test_opensim_files_hold_the_fit_and_never_replace_a_users(samples, sources, tmp_path):
    name, motion = samples["walk"].stem, sources["walk"].motion
    (tmp_path / f"{name}.trc").write_text("mine")
    for _ in range(2):
        assert run("fit", samples["walk"], "--out", tmp_path, "--opensim").returncode == 0
    assert (tmp_path / f"{name}.trc").read_text() == "mine"
    trc, mot = tmp_path / f"{name}-2.trc", tmp_path / f"{name}-2.mot"
    assert list(tmp_path.glob("*.mot")) == [mot]

    names = trc.read_text().splitlines()[3].split()[2:]
    points = np.loadtxt(trc, skiprows=6)[:, 2:].reshape(-1, len(names), 3)
    x, y, z = 1000 * motion.keypoints(["left_knee"])[:, 0].T
    assert np.allclose(points[:, names.index("left_knee")], np.c_[x, z, -y], atol=0.01)
    table = np.genfromtxt(mot, skip_header=6, names=True)
    thigh, shank = np.diff(
        points[:, [names.index(f"right_{name}") for name in ("hip", "knee", "ankle")]], axis=1
    ).swapaxes(0, 1)
    bend = np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shank), axis=1), (thigh * shank).sum(1)))
    assert np.abs(table["knee_angle_r"] - bend).mean() < 3

    cycle = json.loads((tmp_path / f"{name}-2.json").read_text())["gait_cycle"]
    assert all(65 < 2 * np.argmax(cycle[side]["knee_angle"]) < 80 for side in ("left", "right"))
    assert (tmp_path / "summary.html").read_text().count("<polyline") == 10
    with pytest.raises(synth.SynthError, match="keypoints, not markers"):
        synth.fit(trc)


def test_joints_without_markers_are_not_exported(sources):
    motion = sources["walk"].motion
    legs = [name.endswith(("hip", "knee", "ankle", "mtp")) for name in ANATOMICAL.names]
    left_out = coordinates(motion).keys() - coordinates(replace(motion, measured=motion.measured & legs)).keys()
    assert {name.partition("_")[0] for name in left_out} == {"lumbar", "arm", "elbow"}
