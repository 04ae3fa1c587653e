from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pydantic import ValidationError
from scipy.spatial import KDTree

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import SEGMENT, SEGMENTS, Pose, forward_kinematics
from synth.appearance.description import Gear
from synth.appearance.hair import hair
from synth.appearance.outfits import PLAIN_OUTFIT
from synth.appearance.rest_body import RestBody
from synth.appearance.skin import skin_parts
from synth.body import growth
from synth.body.library import load_body
from synth.body.mirroring import mirror_motion
from synth.body.model import KEYPOINT_SEGMENTS
from synth.body.skinning import skin
from synth.config.tables import table
from synth.labels.annotate import annotate
from synth.scene.people import People
from synth.scene.posing import pose_people, skeleton

from .helpers import causes, distance, fitted_trial, joints, scene_sampler, seen_from

LOOKS = table("looks")


def avatars(trial, count, **people):
    shots = scene_sampler(trial, people=people)
    return [shots.shot(index).people[0].avatar for index in range(count)]


def changed(shot, **appearance):
    person = shot.people[0]
    avatar = replace(person.avatar, appearance=replace(person.avatar.appearance, **appearance))
    return replace(shot, people=(replace(person, avatar=avatar),))


def to_surface(mesh, points):
    triangles = mesh.vertices[mesh.faces]
    near = triangles[KDTree(triangles.mean(1)).query(points, min(40, len(triangles)))[1]]
    targets = np.repeat(points, near.shape[1], 0)
    return (
        distance(trimesh.triangles.closest_point(near.reshape(-1, 3, 3), targets), targets)
        .reshape(len(near), -1)
        .min(1)
    )


def symmetric_pose(**degrees):
    angles = np.zeros((1, len(SEGMENTS), 3))
    for name, turn in degrees.items():
        angles[0, [SEGMENT[f"left_{name}"], SEGMENT[f"right_{name}"]]] = np.radians(turn) * [(1, 1, 1), (-1, 1, -1)]
    return Pose(angles, np.array([[0, 0, 1.0]]))


@pytest.fixture(scope="module")
def standing(sources):
    """Facing along X, from the front, in plain clothes and with no gear."""
    shot = scene_sampler(sources["squat"], sequence=True).shot(0)
    return seen_from(changed(shot, outfit=PLAIN_OUTFIT, hair_style="cropped", gear=Gear()), (3, 0, 0.5))


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({"sex": {"female": 0.3}}, "add up to 1"),
        ({"aids": {"cane": 0.7, "walker": 0.7}}, "1 or less"),
        ({"aids": "crutch"}, "did you mean 'crutches'"),
        ({"footwear": []}, "add up to 1"),
        ({"age": [40, 20]}, "lower first"),
    ],
)
def test_a_wrong_choice_is_refused_with_its_remedy(people, message):
    with pytest.raises(ValidationError, match=message):
        People(**people)


def test_the_labels_record_people_within_the_jobs_choices(sources):
    people = {"age": (60, 80), "sex": "Female", "bmi": (30, 36), "outfits": ["lab"], "footwear": {"barefoot": 1}}
    body = load_body()
    for avatar in avatars(sources["walk"], 8, **people):
        labels, vertices = avatar.description, body.vertices(avatar.shape)
        litres = 1000 * trimesh.Trimesh(vertices, body.faces, process=False).volume
        assert (labels["sex"], labels["outfit"], labels["footwear"], labels["beard"]) == (
            "female",
            "lab",
            "barefoot",
            "none",
        )
        assert 60 <= labels["age"] <= 80
        assert 29.8 <= labels["bmi"] <= 36.2
        assert labels["bmi"] == pytest.approx(litres / np.ptp(vertices[:, 2]) ** 2, rel=0.02)
        assert not labels["retargeted"]


def test_children_are_not_small_adults(sources):
    body = load_body()

    def proportions(age):
        rows = []
        for avatar in avatars(sources["walk"], 8, age=age):
            marks, stature = body.landmarks(avatar.shape), body.stature(avatar.shape)
            head, leg = (
                np.ptp(body.vertices(avatar.shape)[body.segments == SEGMENT["head"], 2]),
                -marks[LANDMARK["left_heel_sole"], 2],
            )
            off_own_joints = distance(avatar.shape.joints, body.shape(avatar.shape.coefficients).joints)
            rows.append((stature, stature / head, leg / stature, off_own_joints[SEGMENT["left_shank"] :].max()))
        return np.array(rows)

    children, adults = proportions((4, 6)), proportions((25, 40))
    assert (np.abs(children[:, 0] - 1.09) < 0.18).all()
    assert children[:, 1].mean() < adults[:, 1].mean() - 1  # heads to the stature
    assert children[:, 2].max() < adults[:, 2].min()
    assert children[:, 3].max() < 0.015


@given(st.floats(0.9, 2.2), st.floats(0.9, 2.2))
def test_retargeting_arrives_at_the_stature_asked_for(recorded, wanted):
    assert growth.scaled_stature(recorded, growth.leg_scale(recorded, wanted)) == pytest.approx(wanted)


@given(
    st.integers(0, 2**31 - 1),
    st.sampled_from(list(LOOKS["expressions"])),
    st.sampled_from(list(LOOKS["grips"])),
    st.floats(3, 95),
)
def test_no_face_or_grip_takes_the_skin_from_under_a_keypoint(standing, seed, expression, grip, age):
    avatar, body = standing.people[0].avatar, load_body()
    appearance = replace(avatar.appearance, seed=seed, expression=expression, grips=(grip, grip), age=age, beard="none")
    rest_body = RestBody(body, avatar.shape)
    face, eyes = skin_parts(rest_body, appearance, np.zeros(len(rest_body.vertices), bool))
    moved = distance(face.mesh.vertices, rest_body.vertices[~body.eyeballs])
    points = dict(zip(KEYPOINT, body.keypoints(avatar.shape), strict=True))
    nearest = KDTree(rest_body.vertices[~body.eyeballs]).query
    assert moved[body.segments[~body.eyeballs] == SEGMENT["head"]].max() > 0.002
    assert max(moved[nearest(points[name])[1]] for name in ("nose", "left_ear", "right_ear", "head_top")) < 0.001
    assert to_surface(eyes.mesh, [points["left_eye"], points["right_eye"]]).max() < 0.003
    assert max(moved[nearest(points[f"left_{name}"])[1]] for name in ("knuckle_2", "knuckle_5", "wrist_radial")) < 0.008


def test_a_fist_is_shorter_than_an_open_hand(standing):
    def reach(grip):
        (person,) = pose_people(changed(standing, grips=(grip, "relaxed")))
        hand = person.parts[0].weights[:, [SEGMENT["left_hand"]]].toarray()[:, 0] > 0.9
        return distance(person.meshes[0].vertices[hand], person.keypoints[KEYPOINT["left_wrist"]]).max()

    assert reach("fist") < 0.75 * reach("open")


@pytest.mark.parametrize("style", [name for name, row in LOOKS["hair_styles"].items() if "comb" in row])
def test_hair_grows_from_the_scalp_and_leaves_the_face_clear(standing, style):
    shot = changed(standing, hair_style=style)
    (person,) = pose_people(shot)
    (mesh,) = [mesh for part, mesh in zip(person.parts, person.meshes, strict=True) if part.name == "hair"]
    assert distance(mesh.vertices, person.keypoints[KEYPOINT["atlas"]]).min() < 0.1
    assert len(mesh.faces) < 8000
    assert {causes(shot)[name] for name in ("nose", "left_eye", "right_eye", "head_top")} == {"visible"}


def test_long_hair_hides_the_ears(standing):
    def ear(style):
        return causes(seen_from(changed(standing, hair_style=style), (0, 3, 0.6)))["left_ear"]

    assert (ear("long"), ear("ponytail")) == ("clothing", "visible")


def test_a_ponytail_hangs_down_from_someone_who_leans_back(standing):
    avatar, body = standing.people[0].avatar, load_body()
    (part,) = hair(RestBody(body, avatar.shape), replace(avatar.appearance, hair_style="ponytail"))
    pose = symmetric_pose()
    pose.angles[0, 0, 1] = -np.pi / 2
    tip = part.mesh.vertices[:, 2].argmin()
    head = forward_kinematics(pose, body.bones(avatar.shape.joints)).joints[0, SEGMENT["head"]]
    assert part.posed(body, avatar.shape, pose).vertices[tip, 2] < head[2] - 0.22


@pytest.mark.parametrize(
    ("pose", "litres"),
    [
        ({"upper_arm": (5, 0, 0)}, 1.5),
        ({"upper_arm": (135, 0, 0), "clavicle": (25, 0, 0)}, 2),
        ({"upper_arm": (45, 0, 0), "thigh": (0, -110, 0), "shank": (0, 130, 0)}, 1),
    ],
    ids=["arms down", "arms up", "deep squat"],
)
def test_the_skin_keeps_its_volume_and_its_landmarks(pose, litres):
    body, pose = load_body(), symmetric_pose(**pose)
    shape = body.shape(np.zeros(body.shape_size))
    rest = trimesh.Trimesh(body.vertices(shape), body.faces, process=False)
    posed = trimesh.Trimesh(skin(body, shape, pose, rest.vertices, body.skinning), body.faces, process=False)
    points = forward_kinematics(pose, body.bones(shape.joints)).to_world(KEYPOINT_SEGMENTS, body.local_keypoints(shape))
    assert 1000 * abs(posed.volume - rest.volume) < litres
    assert to_surface(posed, joints(points, "acromion", "trochanter", "knee_lateral")[0]).max() < 0.015


@pytest.mark.parametrize("mirrored", [False, True])
def test_markers_sit_where_the_recording_had_them_unless_displaced(sources, mirrored):
    motion = mirror_motion(sources["walk"].motion) if mirrored else sources["walk"].motion
    body, misses = load_body(), {}
    local = body.to_local(motion.markers, motion.marker_segments, motion.shape.joints)
    for displaced in 0, 1:
        people = {"markers": 1, "displaced_markers": displaced, "bmi": (22, 22)}
        shot = scene_sampler(fitted_trial(motion), sequence=True, people=people).shot(40)
        (person,) = pose_people(changed(shot, outfit=PLAIN_OUTFIT))
        recorded = person.frames.to_world(motion.marker_segments, local)[0]
        assert person.person.avatar.description["markers"] == ("recorded", "displaced")[displaced]
        misses[displaced] = np.median(KDTree(person.meshes[-1].vertices).query(recorded)[0])
        carriers = trimesh.util.concatenate([trimesh.Trimesh(m.vertices, m.faces) for m in person.meshes[:-1]])
        assert to_surface(carriers, person.meshes[-1].vertices[::30]).max() < 0.025
    assert misses[0] < 0.015 < 0.022 < misses[1]


def test_four_markers_close_together_on_a_shank_get_a_plate(standing):
    body, shape = load_body(), standing.people[0].avatar.shape
    knee, ankle = shape.joints[[SEGMENT["left_shank"], SEGMENT["left_foot"]]]
    corners = (knee + ankle) / 2 + [(x, 0.06, z) for x in (-0.025, 0.025) for z in (-0.04, 0.04)]
    rows = KDTree(body.vertices(shape)).query(corners)[1].tolist()
    two, four = (pose_people(changed(standing, gear=Gear(markers=tuple(rows[:n]))))[0].meshes[-1] for n in (2, 4))
    assert len(four.faces) > 2 * len(two.faces)


def test_by_default_only_some_people_in_the_lab_wear_markers(sources):
    worn = [each.description["markers"] for each in avatars(sources["walk"], 30, outfits="lab")]
    assert set(worn) == {"none", "recorded", "displaced"}


def test_a_mask_hides_the_nose_and_dark_glasses_the_eyes(standing):
    def face(**gear):
        seen = causes(changed(standing, gear=Gear(**gear)))
        return seen["nose"], seen["left_eye"], seen["right_eye"]

    assert face(face_mask=True) == ("clothing", "visible", "visible")
    assert face(glasses="dark") == ("visible", "clothing", "clothing")
    assert face(glasses="clear") == ("visible",) * 3


@pytest.mark.parametrize(("aid", "hands"), [("cane", 1), ("crutches", 2), ("walker", 2)])
def test_an_aid_stays_in_the_hands_and_reaches_the_floor(sources, aid, hands):
    shots, lowest = scene_sampler(sources["walk"], sequence=True, people={"aids": aid}), []
    for index in range(0, 100, 20):
        (person,) = pose_people(shots.shot(index))
        vertices = np.concatenate([mesh.vertices for mesh in person.objects])
        knuckles = joints(person.keypoints[None], "knuckle_2")[0]
        assert (KDTree(vertices).query(knuckles)[0] < 0.07).sum() == hands
        lowest.append(vertices[:, 2].min())
    assert person.person.avatar.description["aid"] == aid
    assert -0.02 < min(lowest) < 0.02


def test_arms_that_were_put_on_a_walker_are_not_called_measured(sources):
    person = scene_sampler(sources["walk"], sequence=True, people={"aids": "walker"}).shot(30).people[0]
    recorded = sources["walk"].keypoints[[person.source["frame"]]]
    assert person.source["varied"] == "walker"
    assert (person.measured[KEYPOINT["left_wrist"]], person.measured[KEYPOINT["left_knee"]]) == (False, True)
    assert joints(skeleton(person)[1][None], "knee") == pytest.approx(joints(recorded, "knee"), abs=1e-5)


def test_a_runner_gets_no_cane(sources):
    shots = scene_sampler(sources["run"], sequence=True, people={"aids": "cane"})
    assert shots.shot(0).people[0].avatar.description["aid"] == "none"


def test_an_orthosis_hides_its_ankle_as_an_object_and_is_no_part_of_the_mask(standing):
    bare = seen_from(standing, (-3, 0, -0.3))
    worn = changed(bare, gear=Gear(aid="orthosis", side="left"))
    before, after = (annotate(shot, pose_people(shot)).annotations[0] for shot in (bare, worn))
    x, y = np.reshape(after["keypoints"], (-1, 3))[KEYPOINT["left_ankle"], :2].round().astype(int)
    assert (causes(worn)["left_ankle"], causes(worn)["right_ankle"]) == ("object", "visible")
    assert [coco_mask.decode(each["segmentation"])[y, x] for each in (before, after)] == [1, 0]


def test_every_prop_is_held_in_a_hand_above_the_floor(sources):
    shots, held = scene_sampler(sources["walk"], people={"props": 1, "aids": {}, "outfits": ["sport", "casual"]}), {}
    for shot in map(shots.shot, range(40)):
        held[shot.people[0].avatar.description["prop"]] = shot
    assert held.keys() - {"none"} == {"phone", "bottle", "ball", "racket", "bag"}
    for name in held.keys() - {"none"}:
        (person,) = pose_people(held[name])
        (prop,) = person.objects
        assert to_surface(prop, joints(person.keypoints[None], "knuckle_2")[0]).min() < 0.06
        assert prop.vertices[:, 2].min() > 0
