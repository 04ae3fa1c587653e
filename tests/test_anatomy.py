import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from synth.anatomy.centres import HIP_METHODS, Pelvis, chord
from synth.anatomy.keypoints import ANATOMICAL, COCO, KEYPOINT_SETS
from synth.anatomy.skeleton import SEGMENTS, USUAL, Pose
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS
from synth.fitting import solver

turns = st.tuples(*[st.floats(-3, 3)] * 3).map(Rotation.from_rotvec)
WORKED = {
    "harrington": (-50.7, 86.5, -82.9),
    "bell": (-45.6, 86.4, -72.0),
    "hara": (-44.4, 83.7, -77.6),
    "davis": (-44.9, 79.1, -94.1),
}


@pytest.mark.parametrize("method", WORKED)
@given(turn=turns)
def test_hips_match_the_worked_examples_however_the_pelvis_is_turned(method, turn):
    front = 0 if method == "davis" else 0.007  # Davis measures from the markers, the others from the skin
    markers = turn.apply([[front, 0.12, 0], [front, -0.12, 0], [front - 0.184, 0, 0]])[:, None]
    right = HIP_METHODS[method](Pelvis.from_markers(*markers, radius=0.007, leg=0.88), -1)
    assert 1000 * turn.inv().apply(right)[0] * (1, -1, 1) == pytest.approx(WORKED[method], abs=0.1)


@given(turn=turns, half_width=st.floats(0.03, 0.08), wand=st.floats(0.09, 0.2))
def test_the_chord_finds_the_knee_that_the_markers_were_put_around(turn, half_width, wand):
    hip, lateral, on_wand = turn.apply([[0, 0, 0.42], [0, half_width, 0], [0, wand, 0.2]])[:, None]
    assert chord(hip, lateral, on_wand, half_width) == pytest.approx(np.zeros((1, 3)), abs=1e-9)


def test_coco_has_its_published_order_and_sigmas():
    from pycocotools.cocoeval import Params

    parts = "eye ear shoulder elbow wrist hip knee ankle".split()  # noqa: SIM905
    assert COCO.names == ["nose", *(f"{side}_{part}" for part in parts for side in ("left", "right"))]
    assert COCO.sigmas == pytest.approx(Params("keypoints").kpt_oks_sigmas)
    assert KEYPOINT_SETS["body25"].flips[:8] == [0, 1, 5, 6, 7, 2, 3, 4]
    assert [len(KEYPOINT_SETS[name].names) for name in ("body25", "halpe26", "mpii16", "h36m17")] == [25, 26, 16, 17]


@pytest.mark.parametrize(
    "segment",
    [
        "head",
        "thorax",
        "pelvis",
        "left_upper_arm",
        "left_radius",
        "left_hand",
        "right_thigh",
        "right_shank",
        "right_foot",
    ],
)
def test_every_segment_carries_three_keypoints_that_are_not_in_line(segment):
    body = load_body()
    points = body.keypoints(body.shape(np.zeros(body.shape_size)))
    own = [SEGMENTS[index] == segment for index in KEYPOINT_SEGMENTS]
    own[ANATOMICAL.names.index("left_elbow")] |= segment == "left_radius"
    assert np.linalg.svd(points[own] - points[own].mean(0))[1][1] > 0.02


def test_the_jacobian_matches_finite_differences():
    random, body = np.random.default_rng(0), load_body()
    bones, segments = body.bones(body.joint_stack[0]), np.arange(len(SEGMENTS))
    kinematics = solver.KinematicModel(
        bones, segments, random.normal(0, 0.1, (len(segments), 3)), np.ones(len(segments))
    )
    pose = solver.advance(Pose(USUAL[None].copy(), np.ones((1, 3))), random.normal(0, 0.5, (1, solver.UNKNOWNS)))
    system = solver.linearise(kinematics, kinematics.points(pose), pose)
    analytic = solver.point_jacobian(system, segments, kinematics.local)
    nudged = solver.advance(pose[[0] * solver.UNKNOWNS], 1e-6 * np.eye(solver.UNKNOWNS))
    assert np.moveaxis(kinematics.points(nudged) - kinematics.points(pose), 0, -1) / 1e-6 == pytest.approx(
        analytic[0], abs=1e-4
    )
