"""The official model cannot be shipped, so these tests make a file of its structure, with a mesh numbered otherwise."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from smplx.joint_names import JOINT_NAMES

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import JOINT, SEGMENT, USUAL, Pose, forward_kinematics
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS
from synth.body.skinning import skin
from synth.config.tables import both_sides, mirrored, table
from synth.geometry.arrays import to_matrices
from synth.mocap.simulation import simulate

from .helpers import SMALL, distance, fit_one, fitted_trial, in_file, scene_sampler
from .test_clothes import assert_clothed

PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 15, 15, 15]
PARENTS += [
    parent for wrist, first in ((20, 25), (21, 40)) for f in range(first, first + 15, 3) for parent in (wrist, f, f + 1)
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    body = load_body()
    angles = 0 * USUAL
    angles[[SEGMENT["left_upper_arm"], SEGMENT["right_upper_arm"]], 0] = np.pi / 2, -np.pi / 2  # SMPL-X binds in a T
    pose = Pose(angles[None], np.zeros((1, 3)))
    shapes = [body.shape(row) for row in np.vstack([np.zeros(body.shape_size), np.eye(body.shape_size)[:10]])]
    stack = np.array([skin(body, shape, pose, body.vertices(shape), body.skinning) for shape in shapes])
    joints = forward_kinematics(pose, body.bones(shapes[0].joints)).joints[0]

    names, heads, weights = JOINT_NAMES[:55], {}, np.zeros((len(stack[0]), 55))
    for segment, bone, sign in both_sides(table("bodies/smplx")["segments"]):
        bone = bone or f"{'left' if sign > 0 else 'right'}_elbow"
        heads.setdefault(bone, joints[SEGMENT[segment]])
        weights[:, names.index(bone)] += body.weights[:, SEGMENT[segment]]
    heads |= {"spine3": joints[JOINT["thoracic"]] + (0, 0, 0.05), "jaw": joints[JOINT["atlas"]]}
    for side, sign in ("left", 1), ("right", -1):
        eye = body.eyeballs & (sign * stack[0, :, 1] > 0)
        heads[f"{side}_eye_smplhf"] = stack[0, eye].mean(0)
        weights[eye] = np.eye(55)[names.index(f"{side}_eye_smplhf")]
        for finger, forward in {
            "index": 0.025,
            "middle": 0.008,
            "ring": -0.01,
            "pinky": -0.027,
            "thumb": 0.035,
        }.items():
            heads |= {
                f"{side}_{finger}{n}": heads[f"{side}_wrist"] + (forward, sign * (0.06 + 0.02 * n), 0)
                for n in (1, 2, 3)
            }

    for name, lopsided in ("hip", (0.004, 0, 0.011)), ("knee", (0, 0.004, -0.01)), ("elbow", (0, 0.02, 0.024)):
        for side, sign in ("left", 1), ("right", -1):  # as in the official model, whose thighs are 438 and 417 mm
            heads[f"{side}_{name}"] = heads[f"{side}_{name}"] + np.multiply(lopsided, (sign, 1, sign)) / 2

    regressor, tree = np.zeros((55, len(stack[0]))), KDTree(stack[0])
    for row, name in zip(regressor, names, strict=True):
        near = tree.query(heads[name], 300)[1]
        row[near] = np.linalg.lstsq(np.c_[stack[0, near], np.ones(300)].T, np.r_[heads[name], 1], rcond=None)[0]
    order = np.random.default_rng(0).permutation(len(stack[0]))
    stack = stack[:, order][..., [1, 2, 0]]
    path = tmp_path_factory.mktemp("smplx") / "SMPLX_NEUTRAL.npz"
    np.savez(
        path,
        v_template=stack[0],
        shapedirs=np.pad((stack[1:] - stack[0]).transpose(1, 2, 0), ((0, 0), (0, 0), (0, 10))),
        posedirs=np.zeros((len(order), 3, 486), np.float32),
        J_regressor=regressor[:, order],
        weights=weights[order],
        f=np.argsort(order)[body.faces],
        kintree_table=np.array([PARENTS, range(55)]),
        **{
            f"hands_{kind}{side}": value
            for side in "lr"
            for kind, value in (("components", np.eye(45)), ("mean", np.zeros(45)))
        },
        lmk_faces_idx=np.zeros(51, int),
        lmk_bary_coords=np.full((51, 3), 1 / 3),
    )
    return path


def test_without_the_file_the_error_says_where_to_get_it(samples):
    with pytest.raises(synth.SynthError, match="SYNTH_SMPLX"):
        synth.fit(samples["walk"], body="smplx")


def test_lopsided_rest_joints_become_mirror_images(model, monkeypatch):
    with np.load(model) as stored:
        given = dict(zip(JOINT_NAMES, stored["J_regressor"] @ stored["v_template"], strict=False))
    left, right = (distance(given[f"{side}_hip"], given[f"{side}_knee"]) for side in ("left", "right"))
    assert left - right > 0.015
    monkeypatch.setenv("SYNTH_SMPLX", str(model))
    joints = load_body("smplx").joint_stack
    assert joints[:, [JOINT[mirrored(name)] for name in JOINT]] * (1, -1, 1) == pytest.approx(joints, abs=1e-4)


def test_a_fit_stored_under_other_rest_axes_keeps_its_joints(sources):
    body, motion = load_body(), sources["run"].motion
    earlier = replace(body, bind=to_matrices(np.random.default_rng(0).normal(0, 0.05, (len(JOINT), 3))) @ body.bind)
    frames = forward_kinematics(motion.pose, earlier.bones(motion.shape.joints))
    stored = frames.to_world(KEYPOINT_SEGMENTS, earlier.local_keypoints(motion.shape))
    loaded = replace(motion, shape=body.with_joints_at(motion.shape, motion.pose, stored))
    rows = [KEYPOINT[name] for name in KEYPOINT if name in JOINT]
    assert distance(motion.keypoints(), stored)[:, rows].max() > 0.02
    assert distance(loaded.keypoints(), stored)[:, rows].max() < 1e-5


def test_it_is_fitted_clothed_rendered_and_labelled_by_the_same_code(model, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTH_SMPLX", str(model.parent))
    fit = fit_one(samples["walk"], body="smplx")
    assert (
        max(
            distance(in_file(fit)[:, KEYPOINT[name]] / 1000, track).mean()
            for name, track in simulate("walk").joints.items()
        )
        < 0.005
    )
    shots = scene_sampler(fitted_trial(fit.motion))
    for index in range(5):
        assert_clothed(shots.shot(index).people[0].avatar)
    dataset = synth.generate(samples["walk"], tmp_path / "ds", body="smplx", count=4, size=SMALL, workers=1)
    description = json.loads((dataset / "dataset.json").read_text())
    assert "non-commercial" in description["licences"]["body"]
    assert description["anatomy_verified"] is False
    assert synth.validate(dataset) == []
