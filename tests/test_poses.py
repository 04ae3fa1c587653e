"""Mirrored and varied poses are possible for a body, rest on something, and say what they are."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree

import synth
from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import HIGHEST, LOWEST, SEGMENT, SEGMENTS, USUAL, Pose
from synth.body.contact import BodySurface
from synth.body.library import load_body
from synth.body.skinning import skin
from synth.dataset.conditions import conditions_of
from synth.dataset.pose_coverage import PoseCoverage
from synth.scene.camera_placement import roaming_camera
from synth.scene.pose_shares import Poses
from synth.scene.posing import skeleton
from synth.scene.presets import RoamingCameras
from synth.scene.settings import RenderSettings
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector

from .helpers import fitted_trial, joints, load, scene_sampler

KINDS = list(Poses().kinds)
TILTS = {"sitting": (0, 70), "lying": (60, 120), "crouching": (0, 110), "upside_down": (110, 180)}
TILTS |= {"sport": (0, 120), "airborne": (0, 180)}


def shots(trial, count=8, **settings):
    sampler = scene_sampler(trial, count=count, **settings)
    return [sampler.shot(index) for index in range(count)]


def whole_skin(person):
    body, shape = load_body(), person.avatar.shape
    return skin(body, shape, person.pose, body.vertices(shape), body.skinning)


def bones_through_skin(person):
    """How many forearms, hands and shanks cross the skin of a part outside their own limb."""
    body, vertices, points, crossings = load_body(), whole_skin(person), skeleton(person)[1], 0
    arm, leg = ("upper_arm", "forearm", "radius", "hand"), ("thigh", "shank", "foot", "toes")
    for side in "left", "right":
        for own, chain in (arm, ("elbow", "wrist", "knuckle_2")), (leg, ("knee", "ankle", "mtp")):
            faces = body.faces[~np.isin(body.segments, [SEGMENT[f"{side}_{name}"] for name in own])[body.faces].any(1)]
            others = MeshIntersector([Mesh(vertices, faces, np.zeros((len(faces), 3, 2)), np.ones(3))])
            ends = points[[KEYPOINT[f"{side}_{name}"] for name in chain]]
            lengths = np.linalg.norm(np.diff(ends, axis=0), axis=1)
            crossings += (others.cast(ends[:-1], np.diff(ends, axis=0) / lengths[:, None]).distance < lengths).sum()
    return crossings


def gaps_below(shot, number=0):
    """From each point of a person's skin down to the floor or furniture, in metres. Negative where it has sunk in."""
    vertices = whole_skin(shot.people[number])
    above = vertices + np.array([0, 0, 0.1])
    return MeshIntersector(shot.place.meshes).cast(above, np.tile([0, 0, -1.0], (len(above), 1))).distance - 0.1


@pytest.fixture(scope="module", params=KINDS)
def varied(request, sources):
    poses = {request.param: 1, "mirror": 0.5}
    return request.param, shots(sources["walk"], poses=poses, stature=(1.3, 1.95))


def test_varied_poses_are_within_the_ranges_and_pass_through_nothing(varied):
    kind, drawn = varied
    for person in (shot.people[0] for shot in drawn):
        assert person.source["varied"] == kind
        assert person.avatar.description["bottom"] not in ("skirt", "dress")
        assert ((person.pose.angles > LOWEST - 1e-5) & (person.pose.angles < HIGHEST + 1e-5)).all()
        assert bones_through_skin(person) == 0


def test_varied_people_rest_on_something_and_only_recorded_joints_are_measured(varied, sources):
    kind, drawn = varied
    for shot in drawn:
        person = shot.people[0]
        points, measured = skeleton(person)[1][None], dict(zip(KEYPOINT, person.measured, strict=True))
        assert not any(measured[name] for name in ("nose", "left_shoulder", "right_elbow", "left_wrist", "c7"))
        if kind == "upper_body":
            trial = sources["walk"].mirror_image if person.source.get("mirrored") else sources["walk"]
            recorded = trial.keypoints[person.source["frame"]]
            scale = points[0, KEYPOINT["pelvis"], 2] / recorded[KEYPOINT["pelvis"], 2]
            assert measured["left_knee"]
            assert points[0, person.measured] == pytest.approx(scale * recorded[person.measured], abs=0.08)
            legs = [SEGMENT[f"{side}_{name}"] for side in ("left", "right") for name in ("thigh", "shank", "foot")]
            angles = trial.motion.pose.angles[person.source["frame"]]
            assert person.pose.angles[0, [0, *legs]] == pytest.approx(angles[[0, *legs]], abs=1e-5)
            continue
        gaps, trunk = gaps_below(shot), (joints(points, "shoulder") - joints(points, "hip")).mean((0, 1))
        assert not person.measured.any()
        if kind == "airborne":
            assert 0.02 < whole_skin(person)[:, 2].min() < 0.91
        else:
            assert -0.025 < gaps.min() < 0.012
        assert TILTS[kind][0] <= np.degrees(np.arccos(trunk[2] / np.linalg.norm(trunk))) <= TILTS[kind][1]
        if kind in ("sitting", "lying"):
            assert gaps[load_body().segments == SEGMENT["pelvis"]].min() < 0.06


def test_bystanders_sit_on_seats_of_their_own_and_touch_nobody(sources):
    for shot in shots(sources["walk"], 4, poses={"sitting": 1}, hard_cases={"group": 1}, group_size=(3, 3)):
        assert [person.source["varied"] for person in shot.people] == ["sitting"] * 3
        for number in range(3):
            gaps = gaps_below(shot, number)
            assert gaps.min() > -0.025
            assert gaps[load_body().segments == SEGMENT["pelvis"]].min() < 0.06
        for one, other in combinations(map(whole_skin, shot.people), 2):
            assert KDTree(one).query(other[::10])[0].min() > 0.05


def test_bystanders_stay_on_their_feet_beside_someone_in_the_air(sources):
    for shot in shots(sources["walk"], 3, poses={"airborne": 1}, hard_cases={"group": 1}, group_size=(2, 2)):
        assert [person.source["varied"] for person in shot.people] == ["airborne", "upper_body"]


def test_a_bystander_is_scored_under_their_own_pose():
    image = {"camera": {"name": "roaming"}, "conditions": {"pose": "airborne"}}
    people = [], [{"source": {"varied": "sitting"}}], [{"source": {}}]
    assert [conditions_of(image, each)["pose"] for each in people] == ["airborne", "sitting", "recorded"]


def test_an_arm_in_the_chest_is_found_and_one_at_the_side_is_not(sources):
    surface, angles = BodySurface(load_body(), sources["walk"].motion.shape), USUAL.copy()
    angles[[SEGMENT["left_upper_arm"], SEGMENT["right_upper_arm"]], 0] = 0.3, -0.3
    for across, expected in (0.3, False), (-0.6, True):
        angles[SEGMENT["left_upper_arm"], 0] = across
        points = surface.posed(Pose(angles[None], np.zeros((1, 3))))
        assert surface.intersects_itself(points, np.ones(len(SEGMENTS), bool)) == expected


def test_a_mirrored_person_is_the_recorded_one_with_the_sides_exchanged(sources):
    motion = sources["walk"].motion
    measured = motion.measured & np.array([not name.startswith("left") for name in KEYPOINT])
    trial = fitted_trial(replace(motion, measured=measured))
    for shot in shots(trial, 4, poses={"mirror": 1}, hard_cases={"group": 1}):
        person = shot.people[0]
        expected = trial.keypoints[[person.source["frame"]]][:, ANATOMICAL.flips] * (1, -1, 1)
        names = "shoulder", "elbow", "wrist", "hip", "knee", "ankle"
        assert joints(skeleton(person)[1][None], *names) == pytest.approx(joints(expected, *names), abs=1e-3)
        assert person.measured[KEYPOINT["left_knee"]]
        assert not person.measured[KEYPOINT["right_knee"]]
        assert all(each.source["mirrored"] for each in shot.people)


def test_a_shot_does_not_depend_on_those_before_and_the_others_stay_as_they_were(sources):
    settings = {"count": 8, "poses": {"lying": 0.25, "sitting": 0.25}}
    drawn, plain = shots(sources["walk"], **settings), shots(sources["walk"])
    again = scene_sampler(sources["walk"], **settings)
    assert len({shot.conditions["pose"] for shot in drawn}) > 1
    for index in reversed(range(8)):
        other = plain[index] if drawn[index].conditions["pose"] == "recorded" else again.shot(index)
        assert np.array_equal(drawn[index].people[0].pose.angles, other.people[0].pose.angles)
        assert np.array_equal(drawn[index].camera.t, other.camera.t)


@pytest.mark.parametrize("height", [0.06, 0.7])
def test_someone_who_was_recorded_lying_is_on_the_floor_or_a_couch(sources, height):
    motion, angles = sources["squat"].motion, 0 * USUAL
    angles[0, 1], count = -np.pi / 2, len(motion.valid)
    lying = replace(motion, pose=Pose(np.tile(angles, (count, 1, 1)), np.tile([1, 2, height], (count, 1))))
    for shot in shots(fitted_trial(lying), 3, poses={"upper_body": 1}):
        assert "varied" not in shot.people[0].source
        assert -(0.005 if height < 0.1 else 0.04) < gaps_below(shot).min() < 0.03


def test_even_draws_give_one_squat_its_share_among_many_walks(sources):
    def share(walks):
        trials = [fitted_trial(sources["walk"].motion, f"walk{number}") for number in range(walks)]
        schedule = scene_sampler(sources["squat"], *trials, count=200, poses={"even": True}).schedule
        return Counter(schedule.clip(index).trial.id for index in range(200))["squat"] / 200

    assert share(20) == pytest.approx(share(1), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"poses": {"mirror": 0.5}, "sequence": True}, "sequences stay as recorded"),
        ({"poses": {"lying": 0.1}, "scene": "gait-lab"}, "fixed cameras"),
        ({"poses": {"lying": 0.6, "sitting": 0.6}}, "add up to 1 or less"),
    ],
)
def test_poses_that_cannot_be_given_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        RenderSettings(**settings)


@pytest.mark.parametrize(
    "settings", [{"sequence": True}, {"scene": "gait-lab"}, {"truth": ["forces"]}, {"truth": ["emg"]}, {"poses": {}}]
)
def test_poses_are_varied_by_default_except_where_the_recorded_ones_matter(settings):
    assert RenderSettings().poses.beyond_recordings
    assert not RenderSettings(**settings).poses.beyond_recordings


def test_the_default_scene_shows_seven_people_in_ten_from_the_front(sources):
    points, ranges, random = sources["walk"].keypoints[0], RenderSettings().scene.cameras, np.random.default_rng(0)
    eyes = np.array([roaming_camera(ranges, (64, 64), [points], 0, 0.1, False, random).eye for _ in range(300)])
    ahead, sideways = (eyes - points.mean(0)).T[:2]
    assert np.mean(np.abs(np.arctan2(sideways, ahead)) < np.radians(75)) == pytest.approx(0.71, abs=0.07)


@pytest.mark.parametrize(("elevation", "expected"), [((-8, 28), (-5, 10)), ((20, 40), (20, 20))])
def test_level_cameras_have_long_lenses_and_keep_within_the_scenes_ranges(sources, elevation, expected):
    points, random = sources["walk"].keypoints[0], np.random.default_rng(0)
    ranges = RoamingCameras(level=1, elevation=elevation, field_of_view=(20, 80))
    cameras = [roaming_camera(ranges, (64, 64), [points], 0, -9, False, random) for _ in range(60)]
    rays = np.array([camera.eye for camera in cameras]) - (points.min(0) + points.max(0)) / 2
    angles = np.degrees(np.arcsin(rays[:, 2] / np.linalg.norm(rays, axis=1)))
    assert (angles.min(), angles.max()) == pytest.approx(expected, abs=1)
    assert 45 < max(np.degrees(2 * np.arctan(32 / camera.K[0, 0])) for camera in cameras) <= 50


def test_coverage_counts_the_angles_of_a_known_pose():
    points = np.zeros((17, 3))  # upright, with the thighs 100 degrees from the trunk and the arms straight up
    places = {"shoulder": (0, 0, 1), "elbow": (0, 0, 2), "wrist": (0, 0, 3), "knee": (1, 0, 0.18), "ankle": (1, 0, -1)}
    for name, place in places.items():
        points[[KEYPOINT[f"left_{name}"], KEYPOINT[f"right_{name}"]]] = place
    coverage = PoseCoverage()
    coverage.add({"keypoints_3d": points.tolist(), "source": {}})
    cells = {name: np.argwhere(grid == 2).tolist() for name, grid in coverage.grids.items()}
    assert cells == {"Legs": [[6, 6]], "Arms": [[0, 11]], "Trunk": [[6, 0]]}


def test_a_dataset_records_its_poses_and_grows(samples, tmp_path):
    job = {"size": (128, 96), "quality": "draft", "workers": 1, "splits": {"train": 1}, "hard_cases": {"group": 0}}
    job["poses"] = {"mirror": 1, "crouching": 1}
    out = synth.generate(samples["walk"], tmp_path / "ds", count=2, **job)
    before = load(out)["annotations"]
    synth.generate(samples["walk"], out, count=3, **job)
    people = load(out)["annotations"]
    assert people[:2] == before
    assert {(each["source"]["mirrored"], each["source"]["varied"]) for each in people} == {(True, "crouching")}
    assert not any(any(each["measured"]) for each in people)
    assert "| crouching | 3 | 3 |" in (out / "README.md").read_text()
    assert synth.validate(out) == []
    with pytest.raises(synth.SynthError, match=r"other settings \(poses\)"):
        synth.generate(samples["walk"], out, count=4, **job | {"poses": {}})
