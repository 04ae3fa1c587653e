"""Steps, belts, bicycles and stools go to the people who need them, and to nobody else."""

from dataclasses import replace

import numpy as np
import pytest

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import SEGMENT, USUAL, Pose
from synth.body import activity
from synth.scene.supports import needs_support, supports
from synth.surfaces.rays import MeshIntersector

from .helpers import fit_one, joints

DOWN = np.array([[0, 0, -1.0]])


def built(motion, frame=0):
    return supports(motion, motion.keypoints(), np.array([frame]), 1, np.random.default_rng(0))


def on_a_belt(motion, slowed=1):
    """The same gait with its progress taken out, and the velocity that this gives the ground."""
    position = motion.pose.position
    drift = np.linspace(0, position[-1] - position[0], len(position)) * (1, 1, 0)
    rate = motion.rate / slowed
    return replace(motion, pose=Pose(motion.pose.angles, position - drift), rate=rate), -drift[1] * rate


@pytest.mark.parametrize(("name", "slowed"), [("walk", 1), ("walk", 4), ("run", 1)])
def test_a_belt_moves_as_the_ground_did(sources, name, slowed):
    motion, ground = on_a_belt(sources[name].motion, slowed)
    belt = activity.belt_velocity(motion, motion.keypoints())
    assert belt @ ground / (ground @ ground) == pytest.approx(1, abs=0.1)
    assert built(motion)


def test_people_on_the_ground_get_nothing(sources):
    for trial in sources.values():
        assert built(trial.motion) == []
        assert not needs_support(trial.motion, trial.motion.keypoints())


def test_feet_that_slide_to_and_fro_get_no_belt(sources):
    motion = on_a_belt(sources["walk"].motion)[0]
    there_and_back = np.r_[: len(motion.valid), len(motion.valid) - 1 : -1 : -1]
    arrays = {key: getattr(motion, key)[there_and_back] for key in ("pose", "valid", "measured", "support")}
    assert built(replace(motion, **arrays)) == []


def test_a_real_runner_gets_a_belt_and_a_real_squatter_no_stool(data):
    runner, squatter = (
        fit_one(data / f"c3d/{name}.c3d").motion for name in ("c3dviewer__pig_treadmill_run", "nimble__squat_yup")
    )
    belt = activity.belt_velocity(runner, runner.keypoints())
    assert np.cos(activity.bearing(-belt) - activity.facing(runner.pose.angles[:, 0])) > 0.99
    assert built(squatter) == []


def test_someone_seated_gets_a_stool_under_them(sources):
    motion, angles = sources["squat"].motion, 0 * USUAL
    for side in "left", "right":
        angles[[SEGMENT[f"{side}_thigh"], SEGMENT[f"{side}_shank"]], 1] = -np.pi / 2, np.pi / 2
    count = len(motion.valid)
    seated = replace(motion, pose=Pose(np.tile(angles, (count, 1, 1)), np.tile([1, 2, 0.52], (count, 1))))
    assert MeshIntersector(built(seated)).cast(np.array([1, 2, 0.52]), DOWN).distance == pytest.approx(0.1, abs=0.02)


def test_sittings_are_found_in_a_real_sit_to_stand(data):
    table = np.genfromtxt(data / "lab/sit_to_stand/joints.csv", delimiter=",", names=True)
    keypoints = np.full((len(table), len(KEYPOINT), 3), np.nan)
    for name in {column[:-2] for column in table.dtype.names[1:]}:
        keypoints[:, KEYPOINT[name]] = np.c_[table[f"{name}_x"], -table[f"{name}_z"], table[f"{name}_y"]]
    found = activity.sittings(keypoints, 1 / np.diff(table["time"]).mean())
    hips = keypoints[:, KEYPOINT["left_hip"], 2]
    assert found
    assert max(hips[sitting].max() for sitting in found) < hips.min() + 0.05


def test_steps_hold_up_someone_on_stairs(data):
    motion = fit_one(data / "c3d/pycgm__pig_test_stairs_down.c3d").motion
    steps, feet = MeshIntersector(built(motion)), joints(motion.keypoints(), "mtp")[motion.valid][::10]
    gaps = [np.minimum(steps.cast(pair, DOWN.repeat(2, 0)).distance, pair[:, 2]).min() for pair in feet]
    assert np.nanmax(motion.support) > 0.6
    assert np.percentile(gaps, 90) < 0.07


def test_a_real_cyclist_gets_a_saddle_and_pedals_and_no_belt(data):
    motion = fit_one(data / "more/french_cycling.c3d").motion
    keypoints = motion.keypoints()
    assert activity.belt_velocity(motion, keypoints) is None
    assert needs_support(motion, keypoints)
    for frame in 0, 30, 60:
        points = keypoints[frame, [KEYPOINT[name] for name in ("pelvis", "left_mtp", "right_mtp")]]
        assert (
            MeshIntersector(built(motion, frame)).cast(points, DOWN.repeat(3, 0)).distance < (0.12, 0.05, 0.05)
        ).all()
