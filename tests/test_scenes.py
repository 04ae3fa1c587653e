import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import KEYPOINT
from synth.scene.camera_placement import frames_in_view
from synth.scene.posing import pose_people, skeleton, surroundings
from synth.scene.presets import CalibratedCamera, preset_names

from .helpers import BARE, distance, fit_one, fitted_trial, joints, save, scene_sampler, tracks


def test_no_camera_near_the_floor_sees_a_skirt(sources):
    shots = scene_sampler(sources["walk"], scene="default", hard_cases={"extreme_view": 0.7})
    worn = {True: set(), False: set()}
    for shot in map(shots.shot, range(150)):
        worn[bool(shot.camera.eye[2] < 0.4)].add(shot.people[0].avatar.appearance.outfit.bottom.skirt)
    assert worn == {True: {False}, False: {False, True}}


def test_by_default_the_joints_are_the_recorded_ones_whoever_wears_them(sources):
    shots, recorded = scene_sampler(sources["run"]), sources["run"].motion.keypoints()
    girths = []
    for person in (shots.shot(index).people[0] for index in range(20)):
        points, names = skeleton(person)[1][None], ("hip", "knee", "ankle", "mtp", "shoulder", "elbow", "wrist")
        assert joints(points, *names) == pytest.approx(joints(recorded[[person.source["frame"]]], *names), abs=1e-9)
        girths.append(distance(points[0, KEYPOINT["xiphoid"]], points[0, KEYPOINT["t10"]]))
    assert np.ptp(girths) > 0.04


def test_retargeting_changes_stature_and_keeps_planted_feet_planted(sources):
    shots = scene_sampler(sources["squat"], sequence=True, stature=(1.3, 1.3))
    people = [shots.shot(index).people[0] for index in range(0, 280, 20)]
    points = np.array([skeleton(person)[1] for person in people])
    recorded = sources["squat"].motion.keypoints()[::20]
    assert people[0].avatar.description["retargeted"]
    assert points[0, KEYPOINT["head_top"], 2] == pytest.approx(1.3, abs=0.04)
    assert np.ptp(joints(points, "mtp"), axis=0).max() <= np.ptp(joints(recorded, "mtp"), axis=0).max()


@pytest.mark.parametrize("scene", preset_names())
def test_people_stand_on_the_floor_and_clear_of_furniture_and_each_other(sources, scene):
    shots = scene_sampler(*sources.values(), scene=scene, hard_cases={"occluder": 0.6, "group": 0.5})
    for shot in map(shots.shot, range(0, 16, 2)):
        people, place = pose_people(shot), surroundings(shot.place)
        for person in people:
            vertices = person.intersector.vertices[::15]
            pelvis = person.keypoints[KEYPOINT["pelvis"]]
            raised = vertices[vertices[:, 2] > 0.05]
            assert (place.cast(pelvis, raised - pelvis).distance > 1).all()
            assert pelvis[2] - place.cast(pelvis, np.array([[0, 0, -1.0]])).distance[0] == pytest.approx(0, abs=0.005)
            assert -0.03 < vertices[:, 2].min() < 0.15
            assert all(
                KDTree(other.intersector.vertices).query(vertices)[0].min() > 0.02
                for other in people
                if other is not person
            )
        assert shot.conditions["people"] == len(people)


def test_on_a_treadmill_the_cameras_follow_the_pelvis(data):
    motion = fit_one(data / "c3d/c3dviewer__pig_treadmill_run.c3d").motion
    shots = scene_sampler(fitted_trial(motion), scene="gait-lab")
    views = {
        name: np.median([s.conditions["azimuth"] for s in map(shots.shot, range(20)) if s.camera.name == name])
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
    shot = scene_sampler(fitted_trial(motion), scene=BARE | {"calibration": [camera]}).shot(0)
    frame = shot.people[0].source["frame"]
    knee = (named["LKNE"][frame] + named["LKNM"][frame]) / 2
    expected = cv2.projectPoints(
        knee[None], np.array([np.pi, 0, 0]), *(np.array(camera[key], float) for key in ("t", "K", "distortion"))
    )[0]
    assert shot.camera.project(skeleton(shot.people[0])[1])[0][KEYPOINT["left_knee"]] == pytest.approx(
        expected.ravel(), abs=1.5
    )


@pytest.mark.parametrize("cameras", [{}, {"fill": (0.95, 1), "field_of_view": (70, 100), "distortion": 0.5}])
def test_with_no_cut_off_every_vertex_of_the_person_is_in_the_image(sources, cameras):
    scene = BARE | {"skirts": True, "cameras": {"cut_off": 0} | cameras}
    shots = scene_sampler(*sources.values(), scene=scene, hard_cases={"extreme_view": 0.3})
    for shot in map(shots.shot, range(25)):
        assert shot.camera.project(pose_people(shot)[0].intersector.vertices[::5].astype(float))[1].all()


def test_a_calibrated_camera_sees_only_the_frames_in_which_the_person_passes_it(sources):
    motion = sources["walk"].motion
    along = motion.pose.position[:, 0] - motion.source_to_world[0, 3]
    looking_along_y = {"size": (100, 1000), "K": [[400, 0, 49.5], [0, 400, 499.5], [0, 0, 1]], "units": "m"}
    looking_along_y["R"] = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    cameras = [CalibratedCamera(name="lab", t=(-along.mean(), 1, ahead), **looking_along_y) for ahead in (4, -4)]
    passing, facing_away = frames_in_view(motion, cameras).T
    from_axis = np.abs(along - along.mean())  # the image is 1 m wide at 4 m
    assert passing[from_axis < 0.4].all()
    assert passing[from_axis > 0.6].mean() == 0
    assert not facing_away.any()
