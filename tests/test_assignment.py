"""Geometry decides what a marker is."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.fitting.assignment.assign import assign_markers
from synth.fitting.assignment.geometry import LIMB_JOINTS
from synth.fitting.subject import recognise
from synth.mocap.names import split_labels
from synth.mocap.reading import read_trials
from synth.mocap.simulation import simulate
from synth.pipeline import fit_cache

from .helpers import distance, fit_one, in_file, joints, run, save, tracks
from .truth import WALK, errors_mm, markers, renamed, without

ON_A_LEG = "THI", "THAP", "KNE", "KNM", "TIB", "TIAP", "ANK", "MED", "HEE", "TOE", "FMH", "VMH"


def computed_knees():
    return without(markers(), "KNM") | {
        f"KNE{side[0].upper()}": 1000 * WALK.joints[f"{side}_knee"] for side in ("left", "right")
    }


def pelvic_frame():
    named = markers()
    outward = (named["LPSI"] - named["RPSI"]) * 1.45
    return without(named, "PSI") | {"L.PSIS": named["LPSI"] + outward, "R.PSIS": named["RPSI"] - outward}


def one_sacrum():
    named = markers()
    return without(named, "PSI") | {"Sacrum": (named["LPSI"] + named["RPSI"]) / 2}


def three_on_the_pelvis():
    return markers() | {"LASI": np.full_like(WALK.markers["LASI"], np.nan)}


TRAITS = {
    "computed knees beside the markers": computed_knees,
    "a radial head under a wrist's name": lambda: renamed(markers(), ELB="{}RAD", MEP="{}HUM"),
    "a pelvic frame": pelvic_frame,
    "one sacrum": one_sacrum,
    "three markers on the pelvis": three_on_the_pelvis,
    "a suffix on every label": lambda: {f"{label}_study": track for label, track in markers().items()},
    "unknown names for knees and ankles": lambda: renamed(markers(), KNE="Knie{}", KNM="Innen{}", ANK="Fessel{}"),
    "unknown names for the pelvis": lambda: renamed(markers(), ASI="Vorn{}", PSI="Hinten{}"),
    "a knee under the elbow's name": lambda: renamed(markers(), KNE="{}ELB", ELB="{}KNE"),
    "no names at all": lambda: {f"M{n}": track for n, track in enumerate(markers().values())},
}


@pytest.mark.parametrize("trait", TRAITS)
def test_joints_are_right_whatever_the_lab_calls_its_markers(tmp_path, trait):
    fit = fit_one(save(tmp_path / "walk.c3d", TRAITS[trait]()))
    errors = errors_mm(fit)
    assert {name: round(errors[name]) for name in LIMB_JOINTS if errors[name] > (15 if "hip" in name else 10)} == {}
    assert fit.motion.measured[:, [KEYPOINT[name] for name in LIMB_JOINTS[:6]]].all()


def test_a_computed_ankle_is_not_taken_for_the_medial_marker(tmp_path):
    lateral_only = without(markers(), "MED")
    centres = {f"{side[0]} ankle": 1000 * WALK.joints[f"{side}_ankle"] for side in ("left", "right")}
    plain, fit = (
        fit_one(save(tmp_path / "a.c3d", lateral_only)),
        fit_one(save(tmp_path / "b.c3d", lateral_only | centres)),
    )
    assert fit.report["labels"]["l ankle"] == "ignored: computed by other software"
    assert distance(joints(in_file(fit), "ankle"), joints(in_file(plain), "ankle")).max() < 1


def test_left_handed_axes_are_mirrored_and_the_command_says_so(tmp_path):
    path = save(tmp_path / "walk.c3d", {label: track[:, [0, 2, 1]] for label, track in markers().items()})
    assert max(errors_mm(fit_one(path), axes=(0, 2, 1)).values()) < 5
    assert "left-handed, so they were mirrored" in run("fit", path, "--out", tmp_path / "fits").stdout


@settings(max_examples=2)
@given(st.integers(0, 2**32), st.floats(1.2, 2))
def test_markers_without_names_are_placed_in_any_axes_and_order(tmp_path_factory, seed, stature):
    random, named = np.random.default_rng(seed), markers(simulate("walk", stature, cycles=1))
    order, turn = random.permutation(list(named)), Rotation.random(random_state=seed)
    path = save(
        tmp_path_factory.mktemp("cloud") / "a.c3d", {f"M{n}": turn.apply(named[label]) for n, label in enumerate(order)}
    )
    places = {order[int(marker.label[1:])]: marker.place for marker in recognise(read_trials(path)[0]).markers}
    expected = {"LKNE": "left_knee_lateral", "RANK": "right_ankle_lateral", "RHEE": "right_heel", "LASI": "left_asis"}
    assert {label: places[label] for label in expected} == expected


def test_a_cluster_is_never_taken_for_an_absent_knee(data, tmp_path):
    named, rate = tracks(data / "c3d/opensim__run.c3d")
    unknown = {f"{label[0]}Z{n}": track[:200] for n, (label, track) in enumerate(named.items())}
    with pytest.raises(synth.SynthError):
        synth.fit(save(tmp_path / "clusters.c3d", unknown, rate))


def test_the_error_offers_a_map_only_for_labels_that_it_could_help(tmp_path):
    bare = without(markers(), "KNE", "KNM", "THI", "THAP")
    with pytest.raises(synth.SynthError, match="left_knee_lateral") as error:
        synth.fit(save(tmp_path / "bare.c3d", bare))
    assert "map" not in str(error.value).partition("bare.c3d")[2]
    with pytest.raises(synth.SynthError, match=r'marker-map(?s:.*)"Ball 1"') as error:
        synth.fit(save(tmp_path / "balls.c3d", bare | {f"Ball {n}": 0 * bare["C7"] + 2000 * n for n in (1, 2)}))
    assert "LANK" not in str(error.value)


@given(
    st.from_regex(r"[A-Z][a-z]{3,8}\d?", fullmatch=True), st.sampled_from(["{a}_{m}", "{a}:{m}", "{m}_{a}", "{m}.{a}"])
)
def test_a_prefix_or_suffix_on_every_label_is_not_part_of_the_name(affix, pattern):
    labels = list(WALK.markers)
    assert [name for _, name in split_labels([pattern.format(a=affix, m=label) for label in labels])] == labels


def test_two_people_may_be_told_apart_by_suffixes(tmp_path):
    named = {f"{label}_{n}": track + (0, 2000 * n, 0) for n in (1, 2) for label, track in markers().items()}
    assert [len(trial.markers) for trial in read_trials(save(tmp_path / "two.c3d", named))] == [len(WALK.markers)] * 2


OTHER_LABS = {  # for each joint, the points of the file that it lies midway between
    "french_cycling": {"elbow": "{}RAD,{}HUM", "wrist": "{}WRA,{}WRB", "ankle": "{}ANE,{}ANI"},
    "abbreviations_static": {"elbow": "{}LHE,{}MHE", "wrist": "{}RS,{}US", "knee": "{}LFE,{}MFE"},
    "motek_hbm_static": {"knee": "{}LEK,{}MEK", "ankle": "{}LM,{}MM"},
    "bts_davis_standing": {"knee": "{} KNEE"},
    "bts_davis_walk": {"knee": "{} KNEE"},
    "pig_computed_knees": {"knee": "KNE{}"},
    "codamotion_walk": {}, "golf_swing": {}, "pig_obese_walk": {}, "xsens_basketball": {},
    "motive_export": {}, "opensim_walk": {}, "pig_upper_body": {},
}  # fmt: skip


@pytest.mark.parametrize("name", OTHER_LABS)
def test_other_labs_files_fit_with_their_joints_where_the_file_has_them(data, name):
    (path,) = data.glob(f"more/{name}.*")
    fit, named = fit_one(path), {label.upper(): track for label, track in tracks(path)[0].items()}
    assert fit.report["marker_rms_mm"] < 8
    assert fit.motion.valid.mean() > 0.8
    millimetres = 1000 * np.abs(fit.motion.source_to_world[:3, :3]).max()
    for joint, reference in OTHER_LABS[name].items():
        theirs = np.stack(
            [np.mean([named[label.format(side)] for label in reference.split(",")], 0) for side in "LR"], 1
        )
        assert millimetres * np.nanmean(distance(joints(in_file(fit), joint), theirs), 0).max() < 15
        assert joints(fit.motion.measured, joint).any(0).all()


def test_every_file_that_the_manifest_expects_to_fit_is_tested(data):
    rows = csv.DictReader((data / "more/manifest.tsv").read_text().splitlines(), delimiter="\t")
    assert {row["file"].partition(".")[0] for row in rows if row["expected"].startswith("fit")} == OTHER_LABS.keys()


def test_clusters_and_whole_feet_give_estimated_knees_that_are_not_measured(tmp_path):
    fit = fit_one(save(tmp_path / "clusters.c3d", without(markers(), "KNE", "KNM", "ANK", "MED")))
    assert max(error for name, error in errors_mm(fit).items() if name.endswith(("knee", "ankle"))) < 35
    assert not joints(fit.motion.measured, "knee", "ankle").any()
    assert "static trial" in " ".join(fit.report["warnings"])


@pytest.mark.parametrize("lowered_mm", [0, 400])
def test_an_upper_body_stands_or_sits_on_still_unmeasured_legs(tmp_path, lowered_mm):
    truth = simulate("reach")
    named = {label: track - (0, 0, lowered_mm) for label, track in without(markers(truth), *ON_A_LEG).items()}
    motion = fit_one(save(tmp_path / "upper.c3d", named)).motion
    points = motion.keypoints()
    assert joints(motion.measured, "hip", "shoulder", "wrist").all()
    assert not joints(motion.measured, "knee", "ankle", "heel").any()
    assert np.ptp(joints(points, "ankle"), axis=0).max() < 0.02
    assert joints(points, "heel", "toe_tip")[..., 2].mean() == pytest.approx(0.025, abs=0.02)
    thighs = (joints(points, "hip") - joints(points, "knee"))[..., 2].mean()
    assert thighs < 0.12 if lowered_mm else thighs > 0.35


@pytest.mark.parametrize("pelvis", [True, False])
def test_one_arm_is_measured_on_a_body_that_stands(tmp_path, pelvis):
    truth = simulate("reach")
    kept = "C7", "T10", "CLAV", "STRN", "RSHO", "RELB", "RMEP", "RWRA", "RWRB", "RFIN"
    kept += ("LASI", "RASI", "LPSI", "RPSI") * pelvis
    fit = fit_one(save(tmp_path / "arm.c3d", {label: markers(truth)[label] for label in kept}))
    errors, measured = errors_mm(fit, truth), fit.motion.measured.any(0)
    arm = ["right_shoulder", "right_elbow", "right_wrist"]
    assert [name for name in LIMB_JOINTS if measured[KEYPOINT[name]]] == ["left_hip", "right_hip"] * pelvis + arm
    assert max(errors["right_elbow"], errors["right_wrist"]) < 8
    assert errors["right_shoulder"] < 25
    assert joints(fit.motion.keypoints(), "heel")[..., 2].mean() == pytest.approx(0.025, abs=0.02)


def test_a_real_arm_whose_labels_state_no_side_is_found(data):
    path = data / "c3d/ezc3d__vicon_upper_limb_with_box.c3d"
    fit, named = fit_one(path), tracks(path)[0]
    elbow = in_file(fit)[:, KEYPOINT["right_elbow"]]
    assert np.nanmean(distance(elbow, (named["EPICl"] + named["EPICm"]) / 2)) < 10
    assert joints(fit.motion.measured, "elbow", "knee").any(0).tolist() == [False, True, False, False]


def test_a_real_recording_without_its_names_gives_the_joints_that_it_gave_with_them(data, tmp_path):
    path = data / "c3d/cmu__02_03_run.c3d"
    labelled, (named, rate) = fit_one(path), tracks(path)
    worn = [label.split(":")[-1] for label, meaning in labelled.report["labels"].items() if "ignored" not in meaning]
    fit = fit_one(save(tmp_path / "cloud.c3d", {f"*{n}": named[label] for n, label in enumerate(worn[::-1])}, rate))
    apart = np.nanmedian(distance(in_file(fit), in_file(labelled)), 0)
    assert max(apart[KEYPOINT[joint]] for joint in LIMB_JOINTS) < 20
    assert fit.report["verdict"] == "check"


def test_markers_are_placed_once_for_the_scan_and_the_fit(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(fit_cache, "assign_markers", lambda *given: calls.append(1) or assign_markers(*given))
    fit_one(save(tmp_path / "walk.c3d", renamed(markers(), KNE="Genou{}", ANK="Cheville{}")))
    assert len(calls) == 1


def test_a_leg_without_markers_walks_like_the_other_one_and_is_not_measured(tmp_path):
    truth = simulate("walk", cycles=2.2)
    named = {label: track for label, track in markers(truth).items() if not (label[0] == "R" and label[1:] in ON_A_LEG)}
    fit = fit_one(save(tmp_path / "one leg.c3d", named))
    errors = errors_mm(fit, truth)
    assert max(errors["left_knee"], errors["left_ankle"]) < 5
    assert errors["right_ankle"] < 60  # of a stride that moves it 600 mm beneath the pelvis
    assert joints(fit.motion.measured, "knee", "ankle").any(0).tolist() == [True, False, True, False]


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_broken_tracks_are_joined_and_reflections_dropped(tmp_path_factory, seed):
    random, pieces, owners = np.random.default_rng(seed), [], []
    for label, track in markers().items():
        cut, gap = random.integers(30, 120), random.integers(1, 15)
        for rows in (slice(cut), slice(cut + gap, None)) if random.random() < 0.5 else (slice(None),):
            pieces.append(np.full_like(track, np.nan))
            pieces[-1][rows] = track[rows]
            owners.append(label)
    ghost = np.full_like(pieces[0], np.nan)
    ghost[50:60] = 3000
    named = {f"*{n}": piece for n, piece in enumerate([*pieces, ghost])}
    (trial,) = read_trials(save(tmp_path_factory.mktemp("pieces") / "a.c3d", named))
    assert trial.ignored[f"*{len(pieces)}"]
    assert len(trial.markers) <= len(WALK.markers) + 3
    for marker, track in zip(trial.markers, trial.positions.swapaxes(0, 1), strict=True):
        assert np.nanmax(distance(track, WALK.markers[owners[int(marker.label[1:])]])) < 0.02


def test_the_error_names_a_needed_label_whose_marker_fell_off(tmp_path):
    named = without(markers(), "KNM", "THI", "THAP")
    with pytest.raises(synth.SynthError, match="LKNE is"):
        synth.fit(save(tmp_path / "fallen.c3d", named | {"LKNE": 0 * named["LKNE"] + 10}))
