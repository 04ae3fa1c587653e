from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import KEYPOINT
from synth.body.dressing import dress, private_regions
from synth.body.library import load_body
from synth.body.look import Garment
from synth.body.parts import Form
from synth.rays import Caster
from synth.scene.geometry import pose_people, skeleton, surroundings
from synth.scene.presets import preset_names
from synth.scene.recipe import Recipe
from synth.scene.schedule import Schedule
from synth.scene.splits import Source, apportion
from synth.surfaces.mesh import vertex_normals
from synth.tables import table

from .helpers import BARE, director, distance, fit_one, joints, save, tracks


def assert_clothed(character):
    body = load_body(character.body)
    form, parts = Form(body, character.shape), dress(body, character.shape, character.look)
    private = np.any(private_regions(form), axis=0)
    drawn = KDTree(np.concatenate([part.mesh.vertices for part in parts if part.name == "skin"]))
    assert drawn.query(form.vertices[private])[0].min() > 1e-6  # that skin is not there to be seen
    normals = vertex_normals(form.vertices, body.faces)[private]
    cloth = Caster([part.mesh for part in parts if part.name != "skin"])
    assert np.mean(cloth.cast(form.vertices[private] + 0.3 * normals, -normals).distance < 0.37) > 0.97


def test_no_camera_near_the_floor_sees_a_skirt(sources):
    shots = director(sources["walk"], scene="default", hard_cases={"extreme_view": 0.7})
    worn = {True: set(), False: set()}
    for shot in map(shots.shot, range(150)):
        worn[bool(shot.lens.eye[2] < 0.4)].add(shot.people[0].character.look.bottom.skirt)
    assert worn == {True: {False}, False: {False, True}}


def test_every_outfit_covers_torso_and_pelvis(sources):
    shots = director(*sources.values(), scene=BARE | {"skirts": True}, hard_cases={"baggy": 0.2}, stature=(1.1, 2))
    characters = [shots.shot(index).people[0].character for index in range(120)]
    wardrobe = table("wardrobe")
    assert {each.look.top.name for each in characters} == set(wardrobe["tops"])
    assert {each.look.bottom.name for each in characters} == {*wardrobe["bottoms"], "dress"}
    assert {each.description["skin_tone"] for each in characters} == set(range(1, 11))
    for character in characters:
        assert_clothed(character)
    nothing = Garment("none", -5, 0, characters[0].look.top.texture)
    assert_clothed(replace(characters[0], look=replace(characters[0].look, top=nothing, bottom=nothing)))


def test_skin_does_not_poke_through_in_a_squat(sources):
    for seed in range(8):
        shot = director(sources["squat"], sequence=True, seed=seed, scene=BARE | {"skirts": True}).shot(140)
        (person,) = pose_people(shot)
        look, skin = person.person.character.look, person.parts[0]
        chart = Form(person.body, person.person.character.shape)
        nearest = KDTree(chart.vertices).query(skin.anchors)[1]
        under = (chart.chart.leg[nearest] > 0.9) & (
            chart.chart.along_leg[nearest] < look.bottom.length - 0.3 * look.bottom.skirt - 0.2
        )
        assert not under.any()


def test_by_default_the_joints_are_the_recorded_ones_whoever_wears_them(sources):
    shots, recorded = director(sources["run"]), sources["run"].motion.keypoints()
    girths = []
    for person in (shots.shot(index).people[0] for index in range(20)):
        points, names = skeleton(person)[1][None], ("hip", "knee", "ankle", "mtp", "shoulder", "elbow", "wrist")
        assert joints(points, *names) == pytest.approx(joints(recorded[[person.source["frame"]]], *names), abs=1e-9)
        girths.append(distance(points[0, KEYPOINT["xiphoid"]], points[0, KEYPOINT["t10"]]))
    assert np.ptp(girths) > 0.04


def test_retargeting_changes_stature_and_keeps_planted_feet_planted(sources):
    shots = director(sources["squat"], sequence=True, stature=(1.3, 1.3))
    people = [shots.shot(index).people[0] for index in range(0, 280, 20)]
    points = np.array([skeleton(person)[1] for person in people])
    recorded = sources["squat"].motion.keypoints()[::20]
    assert people[0].character.description["retargeted"]
    assert points[0, KEYPOINT["head_top"], 2] == pytest.approx(1.3, abs=0.04)
    assert np.ptp(joints(points, "mtp"), axis=0).max() <= np.ptp(joints(recorded, "mtp"), axis=0).max()


@pytest.mark.parametrize("scene", preset_names())
def test_people_stand_on_the_floor_and_clear_of_furniture_and_each_other(sources, scene):
    shots = director(*sources.values(), scene=scene, hard_cases={"occluder": 0.6, "group": 0.5})
    for shot in map(shots.shot, range(0, 16, 2)):
        people, place = pose_people(shot), surroundings(shot.place)
        for person in people:
            vertices = person.caster.vertices[::15]
            pelvis = person.keypoints[KEYPOINT["pelvis"]]
            raised = vertices[vertices[:, 2] > 0.05]
            assert (place.cast(pelvis, raised - pelvis).distance > 1).all()
            assert pelvis[2] - place.cast(pelvis, np.array([[0, 0, -1.0]])).distance[0] == pytest.approx(0, abs=0.005)
            assert -0.03 < vertices[:, 2].min() < 0.15
            assert all(
                KDTree(other.caster.vertices).query(vertices)[0].min() > 0.02 for other in people if other is not person
            )
        assert shot.conditions["people"] == len(people)


def test_hard_cases_come_at_their_rates(sources):
    rates = {"occluder": 0.5, "group": 0.3, "baggy": 0.2, "unusual_pose": 0.6, "extreme_view": 0.4, "low_light": 0.25}
    shots = director(*sources.values(), hard_cases=rates)
    conditions = [
        shot.conditions | {"low_light": shot.conditions["light"] == "low"} for shot in map(shots.shot, range(200))
    ]
    assert {name: np.mean([each[name] for each in conditions]) for name in rates} == pytest.approx(rates, abs=0.1)


def test_long_standing_does_not_fill_a_dataset(sources):
    motion = sources["squat"].motion
    frames = np.r_[np.zeros(3000, int), np.arange(280)]
    dull = replace(motion, pose=motion.pose[frames], valid=motion.valid[frames])
    schedule = Schedule(Recipe(scene=BARE, splits={"train": 1}), [Source(*"abcde", dull)])
    assert np.mean([schedule.take(number).frames[0] > 3030 for number in range(200)]) > 0.6


def test_steps_hold_up_someone_on_stairs(data):
    motion = fit_one(data / "c3d/pycgm__pig_test_stairs_down.c3d").motion
    shots = director(Source(*"abcde", motion), sequence=True)
    place, gaps = surroundings(shots.shot(0).place), []
    for index in range(0, len(motion.valid), 10):
        feet = joints(skeleton(shots.shot(index).people[0])[1][None], "mtp")[0]
        gaps.append(place.cast(feet, np.array([[0, 0, -1.0]] * 2)).distance.min())
    assert np.nanmax(motion.support) > 0.6
    assert np.percentile(gaps, 90) < 0.07


def test_on_a_treadmill_the_cameras_follow_the_pelvis(data):
    motion = fit_one(data / "c3d/c3dviewer__pig_treadmill_run.c3d").motion
    shots = director(Source(*"abcde", motion), scene="gait-lab")
    views = {
        name: np.median([s.conditions["azimuth"] for s in map(shots.shot, range(20)) if s.lens.name == name])
        for name in ("sagittal", "frontal")
    }
    assert views == pytest.approx({"sagittal": -90, "frontal": 0}, abs=10)


def test_a_labs_calibration_projects_the_files_own_coordinates(samples, tmp_path):
    y_up = Rotation.from_euler("x", -90, degrees=True)
    named = {label: y_up.apply(track) + (0, 300, 0) for label, track in tracks(samples["squat"])[0].items()}
    motion = fit_one(save(tmp_path / "lab.c3d", named)).motion
    camera = {
        "name": "lab",
        "size": [800, 600],
        "K": [[900, 0, 390], [0, 905, 310], [0, 0, 1]],
        "R": np.diag([1, -1, -1]).tolist(),
    }
    camera |= {"t": [0, 1200, 4000], "units": "mm", "distortion": [-0.1, 0.02, 0.001, 0]}
    shot = director(Source(*"abcde", motion), scene=BARE | {"calibration": [camera]}).shot(0)
    frame = shot.people[0].source["frame"]
    knee = (named["LKNE"][frame] + named["LKNM"][frame]) / 2
    expected = cv2.projectPoints(
        knee[None], np.array([np.pi, 0, 0]), *(np.array(camera[key], float) for key in ("t", "K", "distortion"))
    )[0]
    assert shot.lens.project(skeleton(shot.people[0])[1])[0][KEYPOINT["left_knee"]] == pytest.approx(
        expected.ravel(), abs=1.5
    )


def test_splits_keep_subjects_apart_else_trials_else_time(sources):
    def division(*rows):
        return Schedule(Recipe(count=100), list(rows)).division

    walk, run, squat, reach = sources.values()
    by_subject = division(walk, replace(run, group="walk"), squat, reach)
    assert by_subject.by == "subject"
    assert {"walk", "run"} in [{source.trial for source, _ in rows} for rows in by_subject.frames.values()]
    assert division(*(replace(source, group="one") for source in sources.values())).by == "trial"
    by_time = division(walk, replace(walk, trial="copy"))
    train, val, test = (np.concatenate([frames for _, frames in rows]) for rows in by_time.frames.values())
    assert by_time.by == "time"
    assert min(val.min() - train.max(), test.min() - val.max()) >= 30


@given(st.integers(0, 10**7), st.lists(st.floats(0.01, 100), min_size=1, max_size=9))
def test_shares_add_up(total, weights):
    counts = apportion(total, weights)
    assert sum(counts) == total
    assert counts == pytest.approx(total * np.array(weights) / sum(weights), abs=1)


@given(st.integers(1, 1500))
def test_sequences_have_exactly_the_count_and_consecutive_frames(sources, count):
    schedule = Schedule(Recipe(count=count, sequence=True, scene="gait-lab"), list(sources.values()))
    located = [schedule.locate(index) for index in range(count)]
    assert schedule.total == len(set(located)) == count
    assert all(view < 2 and step < len(schedule.take(number).frames) for number, view, step in located)
    assert all((np.diff(schedule.take(number).frames) == 1).all() for number in {row[0] for row in located})
