from dataclasses import replace

import ezc3d
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import Pose
from synth.appearance.description import PLAIN_APPEARANCE
from synth.geometry.arrays import unit
from synth.kinetics.ground_reactions import ground_reactions
from synth.kinetics.measure import measure
from synth.labels.kinetics import kinetic_fields
from synth.mocap.formats import read_recording
from synth.scene.placed_motion import PlacedMotion
from synth.scene.posing import PosedPerson, skeleton
from synth.scene.shot import Avatar

from .helpers import fit_one, tracks
from .plates import WEIGHT, corners, steps, under_each, walk, write_walk


@pytest.fixture(scope="module")
def motion(sources):
    return sources["walk"].motion


def measured(motion, path):
    return measure(path, 0, motion, ["forces"])


def assert_true_where_given(reactions, motion, loads, least=0.9):
    """Each step's load is given to its foot in most of its frames, and nothing else is given."""
    expected = np.full(reactions.shape, np.nan)
    for step in loads:
        centre = step.centre + motion.source_to_world[:3, 3]
        expected[step.frames, step.foot] = np.stack([step.force, centre, step.moment], 1)[step.frames]
        assert np.isfinite(reactions[step.frames, step.foot, 0, 0]).mean() >= least
    given = np.isfinite(reactions[..., 0, 0])
    assert (np.abs(reactions - expected)[given].max((0, 2)) < (0.1, 0.001, 0.02)).all()


@pytest.mark.parametrize("kind", [1, 2, 3, 4, 6, 7])
def test_each_type_of_plate_gives_each_foot_its_true_load(motion, tmp_path, kind):
    loads = steps()[:2]
    kinetics, notes = measured(motion, write_walk(tmp_path / "a.c3d", under_each(loads), kind, first=731))
    assert {step.foot for step in loads} == {0, 1}
    assert_true_where_given(kinetics.reactions, motion, loads)
    assert (notes, kinetics.mass) == ([], pytest.approx(WEIGHT / 9.81))


def test_kistlers_correction_of_the_centre_is_ezc3ds(tmp_path):
    step = steps()[0]
    polynomial = [[2e-15, -6e-11, 3e-6, -3e-11, 4e-7, -0.02, 1e-15, 5e-11, 2e-6, 2e-11, -3e-7, 0.04]]
    plate = (step.middle + (0.05, 0.08, 0), (0.6, 0.4), [step])
    path = write_walk(tmp_path / "a.c3d", [plate], 3, stated={"FORCE_PLATFORM:FPCOPPOLY": polynomial})
    (ours,), (theirs,) = read_recording(path).plates, ezc3d.c3d(str(path), True)["data"]["platform"]
    centre = ours.corners.mean(0) + np.cross([0, 0, 1], ours.moment[step.frames]) / ours.force[step.frames, 2:]
    assert np.abs(centre - theirs["center_of_pressure"].T[::10][step.frames]).max() < 0.01
    assert np.abs(centre - 1000 * step.centre[step.frames]).max() > 3


@pytest.mark.parametrize(
    "change",
    [
        lambda signals: signals * (1, 1, 1, 0.001, 0.001, 0.001),
        lambda signals: -signals,
        lambda signals: signals + (9, -6, 35, 4000, -2500, 800),
    ],
    ids=["moments in N·m", "the force on the plate", "not zeroed"],
)
def test_labs_habits_give_the_same_load(motion, tmp_path, change):
    kinetics, _ = measured(motion, write_walk(tmp_path / "a.c3d", under_each(steps()[:1]), change=change))
    assert_true_where_given(kinetics.reactions, motion, steps()[:1])


def test_a_room_in_metres_with_y_up_and_a_raised_floor_gives_the_same_load(tmp_path):
    def moved(points):
        return (points + (0, 0, 0.3))[..., [0, 2, 1]] * (1, 1, -1)

    step, markers = steps()[0], {label: moved(track) / 1000 for label, track in walk().markers.items()}
    stated = {"POINT:UNITS": "m", "FORCE_PLATFORM:CORNERS": [moved(corners(step.middle) / 1000)]}
    stated["FORCE_PLATFORM:ORIGIN"] = [[0.003, -0.002, -0.04]]
    path = write_walk(tmp_path / "a.c3d", under_each([step]), stated=stated, markers=markers)
    motion = fit_one(path).motion
    reactions = measured(motion, path)[0].reactions
    assert_true_where_given(reactions, motion, [replace(step, centre=step.centre + (0, 0, 0.3))])
    assert np.nanmax(np.abs(reactions[:, :, 1, 2])) < 0.02


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"change": lambda signals: 0 * signals}, "no load"),
        ({"change": lambda signals: signals / 4.45}, "scale is in doubt"),
        ({"change": lambda signals: signals * (1, -1, 1, 1, 1, 1)}, "leans away"),
        ({"change": lambda signals: np.roll(signals, 70, 0)}, "nobody is on it"),
        ({"change": lambda signals: signals + np.outer(signals[:, 2], (0, 0, 0, 0, 120, 0))}, "not under the foot"),
        ({"stated": {"ANALOG:UNITS": ["lbf"] * 6}}, "pounds"),
        ({"stated": {"FORCE_PLATFORM:CORNERS": np.zeros((1, 4, 3))}}, "corners"),
        ({"stated": {"FORCE_PLATFORM:ORIGIN": None}}, "ORIGIN"),
    ],
)
def test_a_plate_that_disagrees_with_the_body_gives_nothing_and_says_why(motion, tmp_path, fault, cause):
    kinetics, notes = measured(motion, write_walk(tmp_path / "a.c3d", under_each(steps()[:1]), **fault))
    assert np.isnan(kinetics.reactions).all()
    assert cause in notes[0]


@pytest.mark.parametrize("shift", [(0.2, 0, 0), (-0.2, 0, 0), (0, 0.19, 0)], ids=["heel", "toes", "side"])
def test_a_foot_partly_off_a_plate_gets_nothing(motion, tmp_path, shift):
    step = steps()[0]
    kinetics, notes = measured(motion, write_walk(tmp_path / "a.c3d", [(step.middle + shift, (0.5, 0.4), [step])]))
    assert np.isnan(kinetics.reactions).all()
    assert "partly off" in notes[0]


@pytest.mark.parametrize("belt", [False, True], ids=["a long plate", "a treadmill"])
def test_feet_that_share_a_plate_get_only_their_time_alone_on_it(motion, tmp_path, belt):
    travel = belt * np.linspace(*motion.pose.position[[0, -1]], len(motion.valid)) * (1, 0, 0)
    motion = replace(motion, pose=Pose(motion.pose.angles, motion.pose.position - travel))
    loads = [replace(step, centre=step.centre - travel) for step in steps()]
    plates = read_recording(write_walk(tmp_path / "a.c3d", [(np.zeros(3), (12.0, 1.0), loads)])).plates
    reactions, _ = ground_reactions(plates, motion, np.zeros((len(travel), 0, 3)), WEIGHT)
    assert_true_where_given(reactions, motion, loads, least=0.3)


def test_a_plate_that_another_person_is_on_is_nobodys(motion, tmp_path):
    step = steps()[0]
    spot = step.middle + (0, 0.15, 0) - walk().markers["LHEE"][0] * (1, 1, 0)
    markers = {f"A:{label}": track for label, track in walk().markers.items()}
    for offset, least in (spot, 0), (spot + (0, 2, 0), 0.9):
        markers |= {f"B:{label}": 0 * track + track[0] + offset for label, track in walk().markers.items()}
        path = write_walk(
            tmp_path / "a.c3d", under_each([step]), markers=markers, emg={"L SOL": np.ones(10 * len(step.force))}
        )
        kinetics, notes = measure(path, 0, motion, ["forces", "emg"])
        given = np.isfinite(kinetics.reactions[step.frames, step.foot, 0, 0]).mean()
        assert given > least if least else given == 0
        assert np.isnan(kinetics.mass)
        assert "several people" in notes[-1]


@pytest.fixture(scope="module")
def kinetics(motion, tmp_path_factory):
    found, _ = measured(motion, write_walk(tmp_path_factory.mktemp("plates") / "a.c3d", under_each(steps()[:1])))
    return replace(found, envelopes={"left_soleus": np.full(len(motion.valid), 0.5)})


def drawn(trial, frame, scale=1.0, turn=0.0, shift=0.0, **description):
    shape = replace(trial.motion.shape, joints=scale * trial.motion.shape.joints)
    avatar = Avatar(trial.motion.body, shape, PLAIN_APPEARANCE, description)
    person = PlacedMotion(trial, np.array([frame]), scale, turn, shift).person(avatar, 0, 1)
    return PosedPerson(person, None, (), (), *skeleton(person))


@settings(max_examples=15)
@given(st.floats(0, 6.3), st.floats(-5, 5), st.booleans(), st.integers(5, 45))
def test_a_reaction_turns_moves_and_mirrors_with_its_foot(sources, kinetics, turn, shift, mirror, since):
    step = steps()[0]
    frame, trial = step.frames.start + since, sources["walk"]
    posed = drawn(trial.mirror_image if mirror else trial, frame, turn=turn, shift=np.array([shift, 1, 0]))
    fields = kinetic_fields(posed, kinetics, ["forces", "emg"])
    side, other = ("left", "right")[:: 1 if step.foot == mirror else -1]
    place = Rotation.from_rotvec([0, 0, turn]).as_matrix() @ np.diag([1, -1 if mirror else 1, 1])
    centre = place @ (step.centre[frame] + trial.motion.source_to_world[:3, 3]) + (shift, 1, 0)
    assert fields["ground_reaction"] == {
        other: None,
        side: {
            "force": pytest.approx(place @ step.force[frame], abs=0.1),
            "centre": pytest.approx(centre, abs=0.001),
            "moment": pytest.approx(step.moment[frame] * (-1 if mirror else 1), abs=0.02),
        },
    }
    assert np.linalg.norm(centre - posed.keypoints[KEYPOINT[f"{side}_ankle"]]) < 0.2
    assert fields["emg"] == {"right_soleus" if mirror else "left_soleus": 0.5}


def test_someone_who_is_not_drawn_as_recorded_has_no_forces_mass_or_emg(sources, kinetics):
    trial, frame = sources["walk"], steps()[0].frames.start + 20
    for posed in (
        drawn(trial, frame, scale=1.03),
        drawn(trial, frame, retargeted=True),
        drawn(trial, frame, aid="crutches"),
        drawn(trial, frame, shift=np.array([0, 0, 0.3])),
        drawn(replace(trial, changes={"varied": "upper_body"}), frame),
    ):
        fields = kinetic_fields(posed, kinetics, ["forces", "emg"])
        assert fields == {"ground_reaction": {"left": None, "right": None}, "body_mass": None, "emg": {}}


@pytest.mark.parametrize(
    "name", ["more/bts_davis_walk", "c3d/ezc3d__qualisys_walk", "more/codamotion_walk", "c3d/c3dorg__helenhayes_walk"]
)
def test_real_plates_of_types_1_to_4_agree_with_ezc3d_and_act_under_the_foot(data, name):
    path = data / f"{name}.c3d"
    motion = fit_one(path).motion
    reactions, to_world = measured(motion, path)[0].reactions, motion.source_to_world
    frames, feet = np.nonzero(reactions[:, :, 0, 2] > 300)
    assert len(frames) > 0.4 * motion.rate
    force, centre, moment = reactions[frames, feet].swapaxes(0, 1)
    heel, toe = (motion.keypoints([f"left_{n}", f"right_{n}"])[frames, feet] for n in ("heel", "toe_tip"))
    along = unit((toe - heel)[:, :2])
    assert np.abs(np.cross(along, (centre - heel)[:, :2])).max() < 0.06
    assert (((centre - heel)[:, :2] * along).sum(1) > 0).all()
    assert np.abs(centre[:, 2]).max() < 0.03
    if "bts" not in name:  # whose frames ezc3d scrambles
        plates = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"]["platform"]
        theirs = np.array([[plate["force"].T, plate["moment"].T / 1000] for plate in plates])
        theirs = theirs[:, :, :: theirs.shape[2] // len(motion.valid)]
        theirs = (theirs - theirs[:, :, :8].mean(2, keepdims=True))[:, :, frames]  # the plates are empty at first
        middles = np.array([plate["corners"].mean(1) for plate in plates]) / 1000 + to_world[:3, 3]
        own = np.linalg.norm(middles[:, None] - centre, axis=2).argmin(0), np.arange(len(frames))
        assert np.abs(theirs[:, 0][own] - force).max() < 3
        assert np.abs(theirs[:, 1][own] - moment - np.cross(centre - middles[own[0]], force)).max() < 1


def test_a_real_stride_carries_body_weight_and_joined_plates_give_nothing_wrong(data):
    path = data / "more/pig_computed_knees.c3d"
    motion = fit_one(path).motion
    kinetics, _ = measured(motion, path)
    upward = np.nan_to_num(kinetics.reactions[:, :, 0, 2])
    strikes = np.sort(np.nonzero(np.diff(upward > 0, axis=0) & (upward[1:] > 0))[0])
    assert upward[strikes[1] : strikes[3]].sum(1).mean() == pytest.approx(9.81 * kinetics.mass, rel=0.03)

    plates = read_recording(path).plates
    every = np.concatenate([plate.corners for plate in plates])
    (left, near, _), (right, far, _) = every.min(0) - 3000, every.max(0) + 3000
    whole = np.array([[right, near, 0], [left, near, 0], [left, far, 0], [right, far, 0]])
    arms = [plate.corners.mean(0) - plate.origin - whole.mean(0) for plate in plates]
    moment = sum(plate.moment + np.cross(arm, plate.force) for plate, arm in zip(plates, arms, strict=True))
    joined = replace(plates[0], corners=whole, force=sum(p.force for p in plates), moment=moment, origin=np.zeros(3))
    shared = ground_reactions((joined,), motion, np.zeros((len(moment), 0, 3)), 800)[0][strikes[1] : strikes[3]]
    given = np.isfinite(shared[..., 0, 0])
    assert given.any(1).mean() > 0.5
    assert np.abs(shared - kinetics.reactions[strikes[1] : strikes[3]])[given][:, 0].max() < 20


def test_real_standing_gives_body_weight_unless_the_feet_share_or_straddle_plates(data):
    path = data / "more/motek_hbm_static.c3d"
    motion = fit_one(path).motion
    force, centre, _ = np.moveaxis(measured(motion, path)[0].reactions.mean(0), 1, 0)
    named, _ = tracks(path)
    pelvis = np.nanmean([named[label] for label in ("LASIS", "RASIS", "LPSIS", "RPSIS")], (0, 1)) / 1000
    assert np.abs(force.sum(0)[:2]).max() < 0.02 * force.sum(0)[2]
    assert np.linalg.norm(np.average(centre, 0, force[:, 2])[:2] - pelvis[:2]) < 0.05

    path = data / "c3d/zoo__child_HC002D_static.c3d"
    kinetics, notes = measured(fit_one(path).motion, path)
    assert read_recording(path).plates[0].force[:, 2].mean() == pytest.approx(9.81 * kinetics.mass, rel=0.04)
    assert np.isnan(kinetics.reactions).all()
    assert "shares it" in notes[0]
