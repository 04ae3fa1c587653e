from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from synth.anatomy.keypoints import COCO, KEYPOINT
from synth.anatomy.skeleton import SEGMENT
from synth.appearance.description import Gear
from synth.appearance.outfits import PLAIN_OUTFIT, Garment
from synth.dataset.records import CAUSES
from synth.geometry.arrays import length, perpendicular, unit
from synth.geometry.camera import Camera
from synth.labels.annotate import annotate
from synth.labels.occlusion import occlusion
from synth.scene.furniture import solid
from synth.scene.posing import pose_people, skeleton
from synth.scene.ray_caster import RayCaster

from .helpers import BARE, causes, fit_one, fitted_trial, scene_sampler, seen_from

BARREL = np.array([-0.25, 0.06, 0.002, -0.001, 0])


def wearing(shot, **garments):
    person = shot.people[0]
    appearance = person.avatar.appearance
    changes = {key: Garment(key, *cut[:2], PLAIN_OUTFIT.top.texture, *cut[2:]) for key, cut in garments.items()}
    avatar = replace(
        person.avatar,
        appearance=replace(appearance, hair_style="short", gear=Gear(), outfit=replace(PLAIN_OUTFIT, **changes)),
    )
    return replace(shot, people=(replace(person, avatar=avatar),))


@pytest.fixture(scope="module")
def real_walk(data):
    return fitted_trial(fit_one(data / "c3d/cmu__02_01_walk.c3d").motion)


@pytest.fixture(scope="module")
def standing(sources):
    """Facing along X, from the front."""
    shot = scene_sampler(sources["squat"], sequence=True).shot(0)
    return seen_from(wearing(shot, top=(0.5, 0.2), bottom=(1.95, 0.3)), (4, 0, 0.1))


def shares(shots):
    found = [causes(shot) for shot in shots]
    return {name: np.mean([each[name] == "visible" for each in found]) for name in KEYPOINT}


def gait_lab(walk, camera):
    """Several people, each through a part of the walk."""
    for seed in range(8):
        shots = scene_sampler(walk, scene="gait-lab", sequence=True, seed=seed)
        frames = len(walk.motion.valid)
        yield from (shots.shot(camera * frames + frame) for frame in range(5 * seed, frames, 43))


def test_from_the_side_the_far_hip_and_shoulder_are_hidden_and_the_near_joints_show(real_walk):
    shots = list(gait_lab(real_walk, 0))
    visible = shares(shots)
    assert {shot.camera.name for shot in shots} == {"sagittal"}
    assert max(visible["left_hip"], visible["left_shoulder"]) <= 0.05
    assert min(visible["right_knee"], visible["right_ankle"], visible["right_shoulder"]) >= 0.95
    assert 0.4 < visible["left_knee"] < 0.95  # hidden only as the legs cross


def test_from_the_front_eyes_shoulders_hips_and_trousered_knees_show(real_walk):
    def knees_apart(shot):  # when they line up, the near trouser leg does hide the far knee
        left, right = skeleton(shot.people[0])[1][[KEYPOINT["left_knee"], KEYPOINT["right_knee"]]]
        return length(perpendicular(left - right, unit(left - shot.camera.eye))) > 0.09

    shots = [wearing(shot, bottom=(1.95, 0.5)) for shot in gait_lab(real_walk, 1) if knees_apart(shot)]
    assert len(shots) > 40
    visible = shares(shots)
    assert (
        min(visible[f"{side}_{name}"] for side in ("left", "right") for name in ("eye", "shoulder", "hip", "knee"))
        >= 0.95
    )
    points = np.reshape(annotate(shots[0], pose_people(shots[0])).annotations[0]["keypoints"], (-1, 3))
    assert points[KEYPOINT["left_shoulder"], 0] > points[KEYPOINT["right_shoulder"], 0]  # their left is on our right


@pytest.fixture(scope="module")
def views_around(data, real_walk):
    """The person, the camera's position and the causes, for walkers and runners alone, seen from all around."""
    runner = fitted_trial(fit_one(data / "c3d/c3dviewer__pig_treadmill_run.c3d").motion)
    random, views = np.random.default_rng(0), []
    for trial in real_walk, runner:
        shots = scene_sampler(trial, scene=BARE | {"skirts": True}, hard_cases={"baggy": 0.15})
        for shot in map(shots.shot, range(18)):
            shot, (person,) = seen_from(shot, (4, 0, 0)), pose_people(shot)
            pelvis, rest = person.keypoints[KEYPOINT["pelvis"]], person.body.keypoints(person.person.avatar.shape)
            for turn in np.radians(np.arange(0, 360, 6) + random.uniform(0, 6)):
                eye = pelvis + 4 * np.array([np.cos(turn), np.sin(turn), random.uniform(-0.14, 0.53)])
                rays = RayCaster(replace(shot, camera=Camera.aimed("", (640, 480), eye, pelvis, 600)), (person,))
                found = occlusion(rays, 0, person, COCO.keypoints, person.keypoints[:17], rest[:17])[0]
                views.append((person, eye, dict(zip(COCO.names, np.take(CAUSES, found), strict=True))))
    return views


def azimuth(person, eye, joint):
    """Degrees from the front of a pair of joints, toward the left. A runner's shoulders twist 15° from the hips."""
    left, right = (person.keypoints[KEYPOINT[f"{side}_{joint}"]] for side in ("left", "right"))
    return np.angle(1j * complex(*(eye - (left + right) / 2)[:2]) / complex(*(left - right)[:2]), deg=True)


@pytest.mark.parametrize(
    ("joint", "low", "high"),
    [*(("shoulder", low, low + 25) for low in (0, 25, 130, 155)), ("hip", 0, 25), ("hip", 155, 180)],
)
def test_both_of_a_pair_show_from_the_front_and_back(views_around, joint, low, high):
    chosen = [seen for person, eye, seen in views_around if low <= abs(azimuth(person, eye, joint)) < high]
    assert np.mean([seen[f"left_{joint}"] == seen[f"right_{joint}"] == "visible" for seen in chosen]) >= 0.85


@pytest.mark.parametrize("joint", ["shoulder", "hip"])
def test_the_far_one_of_a_pair_is_hidden_from_the_side(views_around, joint):
    views = [(azimuth(person, eye, joint), seen) for person, eye, seen in views_around]
    far = [seen[f"{'right' if at > 0 else 'left'}_{joint}"] for at, seen in views if 70 < abs(at) < 110]
    assert np.mean([cause != "visible" for cause in far]) >= 0.95


def test_its_own_calf_and_thigh_do_not_hide_a_bent_knee_from_behind(views_around):
    in_plain_view = []
    for person, eye, seen in views_around:
        for side, other in ("left", "right"), ("right", "left"):
            names = f"{side}_knee", f"{side}_heel", f"{other}_hip", f"{other}_knee", f"{other}_ankle"
            knee, heel, *leg = person.keypoints[[KEYPOINT[name] for name in names]]
            in_the_way = np.r_[[heel], np.linspace(*leg[:2], 8), np.linspace(*leg[1:], 8)]
            clear = length(perpendicular(in_the_way - knee, unit(eye - knee))).min() > 0.14
            bent = person.person.pose.angles[0, SEGMENT[f"{side}_shank"], 1] > np.radians(45)
            if clear and bent and abs(azimuth(person, eye, "hip")) > 130:
                in_plain_view.append(seen[f"{side}_knee"])
    assert len(in_plain_view) > 100
    assert in_plain_view.count("self") / len(in_plain_view) < 0.02


def test_a_baggy_shirt_hides_the_landmarks_under_it_but_not_the_hips(standing):
    seen = causes(seen_from(wearing(standing, top=(0.5, 4)), (-4, 0, 1)))
    assert (seen["left_psis"], seen["left_hip"]) == ("clothing", "visible")


def test_from_behind_the_face_is_hidden_and_the_back_shows(standing):
    seen = causes(seen_from(standing, (-4, 0, 0.1)))
    assert {seen[name] for name in ("nose", "left_eye", "left_asis", "xiphoid")} <= {"self", "clothing"}
    assert {seen[name] for name in ("left_psis", "t10", "left_heel", "left_hip")} == {"visible"}


def test_a_box_before_a_knee_hides_it_in_the_labels_and_in_the_picture(standing, renderer):
    knee = skeleton(standing.people[0])[1][KEYPOINT["left_knee"]]
    box = replace(
        solid("box", knee + 0.25 * (standing.camera.eye - knee), np.full(3, 0.12), "paint"), tint=np.array([0, 1.0, 0])
    )
    shot = replace(standing, place=replace(standing.place, meshes=(*standing.place.meshes, box)))
    seen = causes(shot)
    assert (seen["left_knee"], seen["right_knee"], seen["left_hip"]) == ("object", "visible", "visible")
    image, alpha = renderer.radiance(shot, pose_people(shot), "draft")
    x, y = shot.camera.project(knee[None])[0][0].round().astype(int)
    assert alpha[y, x] == 0
    assert image[y, x, 1] > 20 * image[y, x, 0]


def test_someone_in_front_hides_the_one_behind(standing):
    first = standing.people[0]
    behind = replace(first, pose=replace(first.pose, position=first.pose.position - (1, 0.03, 0)), track_id=2)
    shot = replace(standing, people=(first, behind))
    assert causes(shot, 1)["left_hip"] == "person"
    front, back = annotate(shot, pose_people(shot), ["amodal"]).annotations
    assert coco_mask.area(coco_mask.merge([front["segmentation"], back["segmentation"]], intersect=True)) == 0
    assert (front["occluded_share"], back["occluded_share"] > 0.6) == (pytest.approx(0, abs=0.005), True)


def test_a_person_under_32_by_32_pixels_has_a_box_but_no_keypoints(standing):
    shots = [seen_from(standing, (4, 0, 0.1), focal) for focal in range(130, 240, 20)]
    people = [annotate(shot, pose_people(shot)).annotations[0] for shot in shots]
    assert {each["area"] < 1024 for each in people} == {True, False}
    for each in people:
        for fields in each, each["annotator"]:
            assert (fields["num_keypoints"] > 0) == any(fields["keypoints"]) == (each["area"] >= 1024)


def test_a_long_skirt_hides_the_knees(standing):
    seen = causes(wearing(standing, bottom=(1.6, 0.4, True)))
    assert (seen["left_knee"], seen["right_knee"], seen["left_ankle"], seen["left_hip"]) == (
        "clothing",
        "clothing",
        "visible",
        "visible",
    )


def test_points_behind_the_camera_or_folded_back_are_outside():
    camera = replace(
        Camera.aimed("", (640, 480), np.zeros(3), np.array([1.0, 0, 0]), 600), distortion=np.array([-0.2, 0, 0, 0, 0])
    )
    points = np.array([[1, 0.1, 0], [-1, 0.1, 0], [1, 2.2, 0.1]])
    pixels, inside = camera.project(points)
    assert 0 < pixels[2, 0] < 639  # the polynomial does fold it into the frame
    assert inside.tolist() == [True, False, False]


@given(st.floats(-0.25, 0.2), st.floats(-0.003, 0.003), st.integers(0, 639), st.integers(0, 479))
def test_a_pixels_ray_projects_back_onto_it(k1, p1, x, y):
    camera = replace(
        Camera.aimed("", (640, 480), np.ones(3), np.zeros(3), 600, 0.3), distortion=np.array([k1, 0.05, p1, -p1, 0])
    )
    point = camera.eye + 3 * camera.directions(camera.flat_rays(np.array([x]), np.array([y]))).astype(float)
    assert cv2.projectPoints(point, cv2.Rodrigues(camera.R)[0], camera.t, camera.K, camera.distortion)[
        0
    ].ravel() == pytest.approx([x, y], abs=0.01)


@pytest.mark.parametrize("distortion", [np.zeros(5), BARREL], ids=["pinhole", "distorted"])
def test_a_bright_ball_is_rendered_where_it_projects(standing, renderer, distortion):
    intrinsics = np.array([[600, 0, 331.3], [0, 600 + 12 * distortion.any(), 228.6], [0, 0, 1]])
    camera = replace(
        Camera.aimed("", (640, 480), np.array([4, 1, 3.0]), np.array([0, 0, 3.0]), 600, 0.2),
        K=intrinsics,
        distortion=distortion,
    )
    pixels = np.array([[12.3, 11.6], [626.4, 13.2], [14.7, 465.5], [624.2, 467.8], [320.5, 240.25]])
    rays = cv2.undistortPoints(pixels[:, None], camera.K, distortion)[:, 0]
    centres = camera.eye + 3 * np.c_[rays, np.ones(5)] @ camera.R
    expected = cv2.projectPoints(centres, cv2.Rodrigues(camera.R)[0], camera.t, camera.K, distortion)[0][:, 0]
    balls = [solid("ball", centre, np.full(3, 0.03), "paint") for centre in centres]

    renderer.blender_scene.show_place(standing.place)
    renderer.blender_scene.show_people(balls)
    by_blender = camera.from_pinhole(renderer.blender_scene.people(camera.pinhole, 16, 0)[..., 3].copy())
    place = replace(
        standing.place,
        meshes=(*standing.place.meshes, *(replace(ball, glow=1e4, tint=np.full(3, 1e-4)) for ball in balls)),
    )
    dark = replace(place, ambient=0 * place.ambient, lamp=replace(place.lamp, power=np.full(3, 1e-6)))
    as_furniture = renderer.radiance(replace(standing, camera=camera, place=dark), pose_people(standing), "draft")[0][
        ..., 1
    ]
    for image in by_blender, as_furniture:
        for centre in expected:
            left, top = centre.round().astype(int) - 8
            moments = cv2.moments(image[top : top + 17, left : left + 17])
            assert (
                np.hypot(
                    left + moments["m10"] / moments["m00"] - centre[0],
                    top + moments["m01"] / moments["m00"] - centre[1],
                )
                < 0.25
            )


@pytest.mark.parametrize("distortion", [np.zeros(5), BARREL], ids=["pinhole", "distorted"])
@pytest.mark.parametrize("index", [0, 1])
def test_the_mask_matches_blenders_alpha(sources, renderer, distortion, index):
    shot = seen_from(scene_sampler(sources["run"]).shot(index), (2.5, 1.5, 0.4))
    shot = replace(shot, camera=replace(shot.camera, distortion=distortion).window(-150, 0, 640, 480))
    people = pose_people(shot)
    renderer.blender_scene.show_place(shot.place)
    renderer.blender_scene.show_people(people[0].meshes)
    alpha = shot.camera.from_pinhole(renderer.blender_scene.people(shot.camera.pinhole, 16, 0)[..., 3].copy()) > 0.5
    composited = renderer.radiance(shot, people)[1] > 0.5
    mask = coco_mask.decode(annotate(shot, people).annotations[0]["segmentation"]) > 0
    for rendered in alpha, composited:
        assert (mask & rendered).sum() / (mask | rendered).sum() >= 0.98


def test_an_image_does_not_depend_on_what_was_rendered_before(sources, renderer):
    shots = scene_sampler(sources["walk"], sources["run"], scene="default", size=(160, 120), hard_cases={"group": 0.4})

    def picture(index):
        shot = shots.shot(index)
        return renderer.radiance(shot, pose_people(shot), "draft")[0]

    first = [picture(index) for index in range(12)]
    for index in reversed(range(12)):
        assert np.abs(picture(index) - first[index]).mean() < 2e-3 * first[index].mean()
