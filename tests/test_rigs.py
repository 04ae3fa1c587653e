"""BVH and AMASS files: reading them, and moving our body as their skeletons move."""

import json
import os
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import synth
from synth.anatomy.angles import opensim_angles
from synth.anatomy.skeleton import SEGMENTS
from synth.body.library import load_body
from synth.fitting import ground
from synth.fitting.retargeting import retarget
from synth.mocap.axes import Z_UP
from synth.mocap.formats import check_recording, find_recordings, read_recording
from synth.mocap.marker_map import MarkerMap
from synth.mocap.reading import read_trials

from .helpers import SMALL, fit_one, in_file, joints, load
from .rig_writer import NAMES, Y_UP, amass, bvh, joint_names

LIMBS = [f"{name}_{side}" for name in ("hip_flexion", "knee_angle", "arm_flex", "elbow_flex") for side in "lr"]
TWO_BONES = """HIERARCHY
ROOT a
{
 OFFSET 9 9 9
 CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
 End Site
 {
  OFFSET 0 0 2
 }
}
MOTION
Frames: 2
Frame Time: .0083333
0 0 0 0 0 0
1 2 3 90 90 0
"""


@pytest.fixture(scope="module")
def walk(sources):
    motion = sources["walk"].motion
    return replace(motion, pose=motion.pose[:130])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("rigs") / "motion"


def fitted(file, content, marker_map=None):
    if isinstance(content, str):
        file.write_bytes(content.encode())
    else:
        with file.open("wb") as opened:
            np.savez(opened, **content)
    return retarget(read_trials(file, marker_map)[0])


def worst_difference(first, second, names=LIMBS):
    first, second = opensim_angles(first.pose.angles), opensim_angles(second.pose.angles)
    return max(np.abs(first[name] - second[name]).mean() for name in names)


def on_the_floor(motion):
    """The lowest that a sole comes, and the speed of each foot's slowest point while it touches the floor."""
    soles = ground._soles(load_body(), motion.shape, motion.pose)[motion.valid]
    heights = soles[..., 2].min(2) - ground.SOLE
    speeds = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=3).min(2) * motion.rate
    return heights.min(), speeds[np.maximum(heights[1:], heights[:-1]) < 0.005]


def test_rotations_apply_in_the_order_of_the_channels_and_positions_replace_the_offset(file):
    file.write_text(TWO_BONES)
    recording = read_recording(file)
    assert recording.rate == 120
    assert np.allclose(recording.points, [[[0, 0, 0], [0, 0, 2]], [[1, 2, 3], [3, 2, 3]]], atol=1e-6)


@pytest.mark.parametrize("rig", [rig for rig in NAMES if rig != "nameless"])
@pytest.mark.parametrize("odd_axes", [False, True])
def test_any_names_axes_and_scale_give_back_the_motion(walk, file, rig, odd_axes):
    random = np.random.default_rng([odd_axes, *rig.encode()])
    up, scale = random.choice(list(Z_UP)), random.choice([1, 100, 1000, 39.37, 17.7, 0.01])
    turns = random.choice(Rotation.create_group("O").as_matrix(), len(SEGMENTS)) if odd_axes else None
    fit = fitted(file, bvh(walk, rig, Z_UP[up].T, scale, "".join(random.permutation(list("XYZ"))), turns))
    assert (fit.report["up"], fit.report["verdict"], fit.report["valid_share"]) == (up, "good", 1)
    assert worst_difference(fit.motion, walk) < 3
    assert worst_difference(fit.motion, walk, ["pelvis_tilt", "lumbar_rotation", "ankle_angle_l"]) < 3
    assert not fit.motion.measured.any()
    ankles = joints(in_file(fit), "ankle") @ Z_UP[up].T / scale
    assert np.abs(ankles - joints(replace(walk, valid=walk.valid[:130]).keypoints(), "ankle")).mean() < 0.015


@pytest.mark.parametrize("width", [72, 156, 165])
def test_amass_gives_back_the_motion(walk, file, width):
    fit = fitted(file, amass(walk, width))
    assert (fit.report["up"], fit.report["valid_share"], fit.motion.rate) == ("+Z", 1, walk.rate)
    assert worst_difference(fit.motion, walk) < 8  # SMPL's limbs are not straight at rest
    assert not fit.motion.measured.any()


def test_the_size_of_an_amass_body_follows_from_its_steps(walk, file):
    arrays = amass(walk)
    small, large = (fitted(file, arrays | {"trans": arrays["trans"] * size}).report["stature_m"] for size in (0.85, 1))
    assert 1.08 < large / small < 1.2


def test_feet_that_slide_and_sink_in_the_file_are_planted(walk, file):
    drift = np.arange(130)[:, None] / walk.rate * [0.1, 0.05, -0.03]
    lowest, speeds = on_the_floor(
        fitted(file, bvh(replace(walk, pose=replace(walk.pose, position=walk.pose.position + drift)))).motion
    )
    assert lowest > -0.002
    assert len(speeds) > 130
    assert np.percentile(speeds, 80) < 0.01


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
def test_someone_who_lies_throughout_is_not_stood_up(walk, file, heading):
    pose = walk.pose[:20].copy()
    pose.angles[:], pose.position[:] = 0, (0.3, 0.4, 0.1)
    pose.angles[:, 0] = Rotation.from_euler("ZY", [heading, -90], degrees=True).as_rotvec()
    fit = fitted(file, amass(replace(walk, pose=pose)))
    assert fit.report["up"] == "+Z"
    assert 0 < fit.motion.keypoints(["pelvis", "cervical"])[..., 2].min() < fit.motion.keypoints()[..., 2].max() < 0.4


def test_a_rest_pose_before_the_motion_is_not_valid(walk, file):
    pose = walk.pose.copy()
    pose.angles[0], pose.position[0] = 0, 0
    assert np.flatnonzero(~fitted(file, bvh(replace(walk, pose=pose))).motion.valid).tolist() == [0]


def test_unknown_names_ask_for_a_map_which_then_serves(walk, file):
    with pytest.raises(synth.SynthError, match=r'(?s)--marker-map.*"LBone10":'):
        fitted(file, bvh(walk, "nameless"))
    named = MarkerMap(markers=dict(zip(joint_names("nameless"), SEGMENTS, strict=True)))
    assert worst_difference(fitted(file, bvh(walk, "nameless"), named).motion, walk) < 3


def test_left_handed_axes_are_refused(walk, file):
    with pytest.raises(synth.SynthError, match="left-handed"):
        fitted(file, bvh(walk, world=np.diag([-1, 1, 1]) @ Y_UP))


def test_a_file_is_the_same_however_it_was_saved(walk, file):
    text = bvh(walk)
    expected = fitted(file, text).motion.pose.angles
    for saved in "\ufeff" + text.replace("\n", "\r\n\r\n"), text.replace(".", ",").replace("\n{", "\t{").rstrip():
        assert np.array_equal(fitted(file, saved).motion.pose.angles, expected)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" 90 90 0\n", " 9", "line 15: it has 4 values for 6 channels"),
        ("90 90", "90 x", "line 15: it holds more than plain numbers"),
        ("90 90", "90 nan", "frame 2 has a value that is not a number"),
        ("OFFSET 0 0 2", "OFFSET 0 0", "line 8: 'OFFSET 0 0' is damaged"),
        (" }\n}", " }", "braces do not match"),
        ("MOTION", "ROOT b\nMOTION", "several skeletons"),
        ("Frames: 2", "Frames: 999999999", "limit of 5,000,000 frames"),
        ("End Site", "JOINT b {\nOFFSET 0 0 0\n" * 1000, "over 1,000 joints"),
        (".0083333", "0", "frame rate of 0 Hz"),
    ],
    ids=range(9),
)
def test_a_bad_bvh_file_gets_its_cause(file, old, new, cause):
    file.write_text(TWO_BONES.replace(old, new))
    with pytest.raises(synth.SynthError, match=cause):
        read_recording(file)


@pytest.mark.parametrize("kind", [bvh, amass])
@given(seed=st.integers(0, 10**6))
def test_a_damaged_file_is_refused_or_gives_finite_poses(walk, file, kind, seed):
    random = np.random.default_rng(seed)
    fitted(file, kind(replace(walk, pose=walk.pose[: random.integers(1, 4)])))
    content = bytearray(file.read_bytes())
    at = random.integers(len(content))
    content[at : at + random.choice([1, 1, 30, 10**6])] = random.choice([b"", b"{", b"}", b"9e9", b"-", b"\xff", b"\n"])
    file.write_bytes(content)
    with suppress(synth.SynthError):
        check_recording(file)
        assert np.isfinite(retarget(read_trials(file)[0]).motion.pose.angles).all()


class _Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_pickle_is_loaded(walk, file, tmp_path):
    trap = np.array(_Trap(tmp_path / "ran"), object)
    assert fitted(file, amass(walk) | {"gender": trap}).report["verdict"] == "good"
    with pytest.raises(synth.SynthError, match="Python objects"):
        fitted(file, amass(walk) | {"poses": trap})
    assert not (tmp_path / "ran").exists()


def test_a_folder_is_fitted_and_rendered_without_its_other_files(walk, samples, tmp_path):
    folder = tmp_path / "motions"
    folder.mkdir()
    (folder / "a.bvh").write_text(bvh(walk))
    np.savez(folder / "b.npz", **amass(walk))
    np.savez(folder / "shape.npz", betas=np.zeros(16))
    assert list(synth.fit(folder, folder / "fits", opensim=True)) == ["a", "b"]
    assert [path.name for path in find_recordings(folder)] == ["a.bvh", "b.npz"]
    labels = synth.inspect(folder / "a.bvh")["people"][0]["labels"]
    assert (labels["mixamorig:LeftLeg"], labels["mixamorig:LeftHand"]) == ("moves left_shank", "moves left_hand")
    dataset = synth.generate(folder, tmp_path / "ds", count=2, size=SMALL, quality="draft", splits={"train": 1})
    people = load(dataset)["annotations"]
    assert people
    assert not any(any(person["measured"]) for person in people)
    assert "mixamorig" not in json.dumps(people) + (dataset / "README.md").read_text()
    (folder / "a.c3d").write_bytes(samples["walk"].read_bytes())
    assert [path.name for path in find_recordings(folder)] == ["a.c3d", "b.npz"]


@pytest.mark.parametrize("name", ["bandai_kick", "cmu_02_01_walk", "cmu_martial_04", "gaitnet_cart"])
def test_real_rigs_stand_on_the_floor(data, name):
    fit = retarget(read_trials(data / f"bvh/{name}.bvh")[0])
    assert (fit.report["up"], fit.report["verdict"]) == ("+Y", "good")
    assert 1.55 < fit.report["stature_m"] < 1.85
    lowest, speeds = on_the_floor(fit.motion)
    assert lowest > -0.002
    assert np.percentile(speeds, 80) < 0.01


def test_one_take_gives_like_angles_as_bvh_and_as_markers(data):
    rig, markers = (fit_one(data / name).motion for name in ("bvh/cmu_02_01_walk.bvh", "c3d/cmu__02_01_walk.c3d"))
    assert worst_difference(rig, markers, [name for name in LIMBS if "knee" not in name]) < 6
    assert worst_difference(rig, markers) < 10  # the file's own knees are 7 degrees from the markers'
