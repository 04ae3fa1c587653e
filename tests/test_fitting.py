import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import synth
from synth.anatomy.centres import chord
from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import SEGMENT
from synth.body.motion import Motion
from synth.fitting.fit import fit_trial
from synth.geometry.arrays import blocks
from synth.mocap.reading import read_trials
from synth.mocap.simulation import STATURES, simulate, write_simulation
from synth.pipeline.job import load_job
from synth.pipeline.scan import scan
from synth.storage.files import cache_folder

from .helpers import distance, fit_one, in_file, joints, manifest, run, save, tracks
from .truth import errors_mm

LIMBS = "hip", "knee", "ankle", "shoulder", "elbow", "wrist"
LEGS = LIMBS[:3]
VICON = dict(zip(LIMBS, ("FEP", "FEO", "TIO", "HUP", "HUO", "RAO"), strict=True))
WITH_LEGS = [row for row in manifest() if "no legs" not in row["notes"]]


@pytest.mark.parametrize("row", WITH_LEGS, ids=lambda row: row["file"])
def test_every_real_file_does_what_its_manifest_says(data, row):
    path = data / "c3d" / row["file"]
    if "refuse" in row["expected"]:
        with pytest.raises(synth.SynthError, match=row["file"]):
            synth.fit(path)
        return
    fits = synth.fit(path, static=data / "c3d" / row["static_trial"] if row["static_trial"] else None)
    assert len(fits) == (2 if "two people" in row["expected"] else 1)
    for fit in fits.values():
        motion, points = fit.motion, fit.motion.keypoints()[fit.motion.valid]
        assert fit.report["marker_rms_mm"] <= 12
        tracked = np.isfinite(fit.markers[..., 0]).mean(1) >= 0.9 * np.isfinite(fit.markers[..., 0]).mean(1).max()
        assert motion.valid[tracked].mean() >= 0.95
        assert motion.valid.mean() >= 0.95 or not row["file"].startswith("cmu")
        up = np.eye(3)["XYZ".index(row["up"][1])] * {"mm": 0.001, "m": 1}[row["units"]]
        assert motion.source_to_world[2, :3] == pytest.approx(up)
        assert -0.04 < np.percentile(points[..., 2].min(1), 2) < 0.05
        angles = np.degrees(motion.pose.angles[motion.valid])
        for side in "left", "right":  # knees and elbows bend the way that people's do
            assert angles[:, SEGMENT[f"{side}_shank"], 1].min() > -25
            assert angles[:, SEGMENT[f"{side}_forearm"], 1].max() < 25
            assert np.abs(angles[:, SEGMENT[f"{side}_shank"], 2]).max() < 60


@pytest.mark.parametrize(("name", "stature"), [*STATURES.items(), ("walk", 1.25)])
def test_simulated_joints_are_found_within_5_mm(tmp_path, name, stature):
    """The simulator's hips follow the same equations as the fit's, so they are checked on real files instead."""
    truth = simulate(name, stature)
    fit = fit_one(write_simulation(tmp_path / "a.c3d", truth))
    assert max(error for joint, error in errors_mm(fit, truth).items() if "hip" not in joint) < 5
    assert (fit.report["verdict"], fit.report["warnings"]) == ("good", [])


WITH_VICONS_CENTRES = [
    "c3d/c3dorg__cgm24_walk", "c3d/pycgm__pig_59993_static", "c3d/pycgm__pig_rom_static", "c3d/pycgm__pig_test_static",
    "c3d/zoo__child_HC002D_static", "c3d/zoo__child_HC002D_turn", "c3d/zoo__child_HC002D_walk",
    "more/pig_computed_knees", "more/pig_obese_walk",
]  # fmt: skip


@pytest.mark.parametrize("name", WITH_VICONS_CENTRES)
def test_each_measured_leg_joint_is_near_vicons_own(data, name):
    named, fit = tracks(data / f"{name}.c3d")[0], fit_one(data / f"{name}.c3d", hip="davis")
    assert all(fit.report["labels"][f"L{VICON[joint]}"].startswith("ignored") for joint in LEGS)
    theirs = np.stack([named[side + VICON[joint]] for joint in LEGS for side in "LR"], 1)
    errors = np.nanmean(distance(joints(in_file(fit), *LEGS), theirs), 0)
    measured = joints(fit.motion.measured, *LEGS).any(0)
    assert errors[measured].max(initial=0) < 25
    assert measured.all() or fit.report["verdict"] == "check"
    assert measured.all() or name in ("c3d/pycgm__pig_59993_static", "more/pig_obese_walk")


def test_arms_agree_with_vicons_own(data):
    """Vicon offsets every wrist by about 30 mm, and a straight arm leaves its elbow's plane open."""
    errors = []
    for name in WITH_VICONS_CENTRES[1:7]:
        named, fit = tracks(data / f"{name}.c3d")[0], fit_one(data / f"{name}.c3d", hip="davis")
        theirs = np.stack([named[side + VICON[joint]] for joint in LIMBS[3:] for side in "LR"], 1)
        errors.append(np.nanmean(distance(joints(in_file(fit), *LIMBS[3:]), theirs), 0))
    assert np.mean(errors) <= 25
    assert np.max(errors[-2:]) <= 40  # each joint of the two trials that move


def test_default_hips_agree_with_those_that_opensims_authors_found_from_motion(data):
    """Their two centres are 24 mm out of level with each other, so the pair is compared as a whole."""
    named, fit = tracks(data / "c3d/opensim__run_static.c3d")[0], fit_one(data / "c3d/opensim__run_static.c3d")
    left, right = joints(in_file(fit), "hip").swapaxes(0, 1)
    assert np.nanmean(distance(left + right, named["LHJC"] + named["RHJC"])) / 2 < 25
    assert np.nanmean(distance(left, right) - distance(named["LHJC"], named["RHJC"])) == pytest.approx(0, abs=10)


@pytest.mark.parametrize("name", ["c3d/zoo__child_HC002D_walk", "more/pig_computed_knees"])
def test_the_chord_with_plug_in_gaits_rotation_offsets_gives_vicons_knee(data, name):
    named, stated = tracks(data / f"{name}.c3d")[0], read_trials(data / f"{name}.c3d")[0].measurements
    for side, sign in ("left", 1), ("right", -1):
        hip, lateral, wand, knee = (named[side[0].upper() + code] for code in ("FEP", "KNE", "THI", "FEO"))
        found = chord(
            hip, lateral, wand, np.nanmedian(distance(lateral, knee)), sign * stated[f"{side}_thigh_rotation"]
        )
        assert np.nanmedian(distance(found, knee)) < 0.1


@pytest.mark.parametrize("name", ["ezc3d__qualisys_walk", "rehazenter__2014001_walk"])
def test_knees_and_ankles_lie_between_their_markers(data, name):
    named = tracks(data / f"c3d/{name}.c3d")[0]
    midpoints = [(named[f"{s}_{a}"] + named[f"{s}_{b}"]) / 2 for a, b in (("FLE", "FME"), ("FAL", "TAM")) for s in "LR"]
    assert (
        np.nanmean(
            distance(joints(in_file(fit_one(data / f"c3d/{name}.c3d")), "knee", "ankle"), np.stack(midpoints, 1))
        )
        < 8
    )


RESAVED = {
    "y up": (Rotation.from_euler("x", -90, degrees=True).as_matrix(), str, "mm"),
    "metres": (np.eye(3) / 1000, str, "m"),
    "turned": (Rotation.from_euler("z", 137, degrees=True).as_matrix(), str, "mm"),
    "lower case": (np.eye(3), str.lower, "mm"),
    "prefixed": (np.eye(3), "Subject 01:{}".format, "mm"),
    "underscored": (np.eye(3), "Skeleton_001_{}".format, "mm"),
}


@pytest.mark.parametrize("change", RESAVED)
def test_a_trial_saved_another_way_gives_the_same_joints(data, tmp_path, change):
    path, (matrix, rename, units) = data / "c3d/cmu__02_03_run.c3d", RESAVED[change]
    named, rate = tracks(path)
    shuffled = np.random.default_rng(0).permutation(list(named))
    again = save(
        tmp_path / "again.c3d",
        {rename(label): np.nan_to_num(named[label]) @ matrix.T for label in shuffled},
        rate,
        units,
    )
    assert distance(in_file(fit_one(again)) @ np.linalg.inv(matrix).T, in_file(fit_one(path))).max() < 2


def _swap(named, pairs, frames=slice(None)):
    for a, b in pairs:
        named[a][frames], named[b][frames] = named[b][frames].copy(), named[a][frames].copy()


def _sides(*stems):
    return [(f"L{stem}", f"R{stem}") for stem in stems]


LEG_STEMS = "THI", "KNE", "SHN", "ANK", "HEE", "TOE", "MT5"
MISTAKES = {
    "knees swapped throughout": (_sides("KNE"), slice(None)),
    "legs swapped throughout": (_sides(*LEG_STEMS), slice(None)),
    "all sides swapped": (
        _sides(*LEG_STEMS, "FWT", "BWT", "SHO", "UPA", "ELB", "FRM", "WRA", "WRB", "FIN", "FHD", "BHD"),
        slice(None),
    ),
    "heel and toe swapped throughout": ([("LHEE", "LTOE")], slice(None)),
    "heels swapped briefly": (_sides("HEE"), slice(100, 106)),
    "knees swapped for long": (_sides("KNE"), slice(60, 200)),
    "knee and thigh swapped for long": ([("RKNE", "RTHI")], slice(150, 280)),
    "waist swapped for long": (_sides("FWT"), slice(0, 110)),
    "legs swapped for a while": (_sides(*LEG_STEMS), slice(120, 200)),
    "feet swapped for a while": (_sides("ANK", "HEE", "TOE", "MT5"), slice(120, 200)),
    "elbows swapped for long": (_sides("ELB"), slice(100, 220)),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mislabelled_markers_give_the_right_joints_or_none(data, tmp_path, mistake):
    path = data / "c3d/cmu__02_01_walk.c3d"
    (named, rate), (pairs, frames) = tracks(path), MISTAKES[mistake]
    _swap(named, pairs, frames)
    fit = fit_one(save(tmp_path / "mislabelled.c3d", named, rate))
    errors = distance(joints(in_file(fit), *LIMBS), joints(in_file(fit_one(path)), *LIMBS))
    assert errors[joints(fit.motion.measured, *LIMBS)].max() < 25
    assert np.delete(fit.motion.valid, frames if frames.stop else []).mean() > 0.9


def test_frames_without_a_leg_are_not_valid_and_an_arm_without_markers_is_not_measured(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    for stem in "THI", "THAP", "KNE", "KNM", "TIB", "TIAP", "ANK", "MED", "HEE", "TOE", "FMH", "VMH":
        named[f"L{stem}"][50:100] = np.nan
    for stem in "UPA", "ELB", "MEP", "FRM", "WRA", "WRB", "FIN":
        named[f"R{stem}"][200:260] = np.nan
    motion = fit_one(save(tmp_path / "gaps.c3d", named)).motion
    assert np.flatnonzero(~motion.valid).tolist() == list(range(50, 100))
    assert np.isnan(motion.keypoints()[50:100]).all()
    assert np.flatnonzero(motion.valid & ~motion.measured[:, KEYPOINT["right_wrist"]]).tolist() == list(range(200, 260))


def test_the_arms_of_a_lower_body_trial_swing_against_the_legs(data):
    motion = fit_one(data / "c3d/c3dorg__cgm24_walk.c3d").motion
    points = motion.keypoints()
    ahead = (points[-1] - points[0])[KEYPOINT["pelvis"]]
    arms, legs = (np.diff(joints(points, name), axis=1)[:, 0] @ ahead for name in ("wrist", "knee"))
    assert np.corrcoef(arms, legs)[0, 1] < -0.8
    assert [name for name, row in list(KEYPOINT.items())[:17] if motion.measured[:, row].any()] == list(KEYPOINT)[11:17]


def test_an_unknown_marker_is_used_if_it_rides_on_a_segment(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    named["Q7"], named["ball"] = named.pop("LTIAP"), np.full_like(named["C7"], 900)
    labels = fit_one(save(tmp_path / "unknown.c3d", named)).report["labels"]
    assert labels["Q7"] == "rides on left_shank"
    assert labels["ball"].startswith("ignored")


def test_markers_that_no_body_could_wear_are_refused(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    random = np.random.default_rng(0)
    scrambled = {
        label: track + 150 * np.sin(np.arange(len(track))[:, None] / 9 + random.uniform(0, 7, 3))
        for label, track in named.items()
    }
    with pytest.raises(synth.SynthError, match=r"too poor|cannot be placed"):
        synth.fit(save(tmp_path / "scrambled.c3d", scrambled))


def test_clusters_need_their_own_static_trial(data):
    with pytest.raises(synth.SynthError, match="--static"):
        synth.fit(data / "c3d/opensim__run.c3d")
    with pytest.raises(synth.SynthError, match="not a static trial of"):
        synth.fit(data / "c3d/opensim__run.c3d", static=data / "c3d/pycgm__pig_rom_static.c3d")


def test_a_pelvis_cluster_works_through_a_static_trial_beside_it(tmp_path):
    truth = simulate("walk")
    named = {label: 1000 * track for label, track in truth.markers.items()}
    named |= {
        f"PELV{n}": 2 * named[f"{side}PSI"] - (named["LPSI"] + named["RPSI"]) / 2 for n, side in ((1, "L"), (2, "R"))
    }
    named["PELV3"] = (named["LASI"] + 2 * named["RASI"]) / 3
    save(tmp_path / "static.c3d", {label: track[[30] * 20] for label, track in named.items()})
    save(
        tmp_path / "walk.c3d",
        {label: track for label, track in named.items() if label[1:] not in ("ASI", "PSI", "KNM", "MED")},
    )
    points = in_file(synth.fit(tmp_path)["walk"]) / 1000
    assert (
        max(distance(points[:, KEYPOINT[name]], truth.joints[name]).mean() for name in ("left_hip", "right_knee"))
        < 0.005
    )


def test_a_folder_is_sorted_into_subjects_and_static_trials(data):
    trials, problems = scan(load_job(data / "c3d").recordings, Path)
    by_name = {Path(trial.entry.path).name: trial for trial in trials}
    assert {name: Path(t.entry.static).name for name, t in by_name.items() if t.entry.static} == {
        row["file"]: row["static_trial"] for row in manifest() if row["static_trial"]
    }
    refused = {row["file"] for row in WITH_LEGS if "refuse" in row["expected"]}
    assert {Path(path).name for path in problems} == refused - {"c3dorg__dance_unlabelled.c3d"}  # its fit refuses that
    walker = by_name["cmu__02_01_walk.c3d"].subject
    assert {name[:7] for name, trial in by_name.items() if trial.subject == walker} == {"cmu__02"}
    assert sum(trial.subject == walker for trial in trials) == 3


def test_a_stated_subject_has_one_shape_and_a_bad_file_does_not_stop_the_batch(tmp_path):
    for name in "walk", "squat":
        write_simulation(tmp_path / "in" / f"{name}.c3d", simulate(name, 1.7)).rename(tmp_path / f"in/{name}.C3D")
    (tmp_path / "in/broken.c3d").write_text("nothing")
    (tmp_path / "job.yaml").write_text("recordings: [{path: in, subject: P1}]")
    result = run("fit", tmp_path / "job.yaml", "--out", tmp_path / "out")
    assert result.returncode == 0
    assert "broken.c3d" in result.stderr
    walk, squat = (Motion.load(tmp_path / f"out/{name}.npz") for name in ("walk", "squat"))
    assert walk.shape.joints == pytest.approx(squat.shape.joints)
    stored = np.load(tmp_path / "out/walk.npz")
    assert stored["keypoints"].shape == (330, len(stored["names"]), 3)
    assert stored["keypoints"] == pytest.approx(walk.keypoints())
    assert json.loads((tmp_path / "out/walk.json").read_text())["joint_centres"]["left_hip"] == "harrington"
    assert (tmp_path / "out/walk.png").read_bytes().startswith(b"\x89PNG")


def test_a_folder_that_workers_share_gives_the_fits_of_one_process(samples, tmp_path, monkeypatch):
    fits = []
    for cores in 1, 2:
        shutil.rmtree(cache_folder("fits"))
        monkeypatch.setattr("synth.pipeline.batch_fitting.usable_cores", lambda cores=cores: cores)
        fits.append(synth.fit(list(samples.values()), tmp_path / str(cores)))
    assert len(fits[0]) == 4
    assert {name: fit.report for name, fit in fits[0].items()} == {name: fit.report for name, fit in fits[1].items()}
    assert len(list((tmp_path / "2").iterdir())) == 14


def test_a_copy_under_another_name_is_fitted_from_the_cache(samples, tmp_path, monkeypatch):
    first = fit_one(samples["run"])
    monkeypatch.setattr("synth.pipeline.motion_cache.fit_trial", None)
    assert fit_one(shutil.copy(samples["run"], tmp_path / "copy.c3d")).report == first.report


def test_the_shoulder_offset_can_be_set(samples):
    usual, shallow = (fit_one(samples["walk"], shoulder_offset_mm=offset).motion.keypoints() for offset in (None, 25))
    assert (joints(shallow, "shoulder") - joints(usual, "shoulder"))[..., 2].mean() == pytest.approx(
        0.0612 - 0.025, abs=0.005
    )


def test_a_motion_from_a_later_format_is_refused(sources, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("synth.body.motion.FORMAT_VERSION", 2)
        (tmp_path / "later.npz").write_bytes(sources["run"].motion.to_bytes())
    with pytest.raises(synth.SynthError, match="newer"):
        Motion.load(tmp_path / "later.npz")


def test_a_long_recording_is_tracked_in_blocks_without_a_seam(samples, monkeypatch):
    trial = read_trials(samples["walk"])[0]
    trial.positions[100:220] = np.nan  # a whole block without markers
    whole = fit_trial(trial).motion
    monkeypatch.setattr("synth.fitting.tracking.OVERLAP", 10)
    monkeypatch.setattr("synth.fitting.tracking.blocks", lambda count: blocks(count, 60))
    in_blocks = fit_trial(trial).motion
    assert (in_blocks.valid == whole.valid).all()
    assert np.nanmax(distance(joints(in_blocks.keypoints(), *LIMBS), joints(whole.keypoints(), *LIMBS))) < 0.001
