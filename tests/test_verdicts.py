"""Every fit gets a verdict, and `synth fit` keeps a record of them."""

import csv
import json
import re

import pytest

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.mocap.simulation import simulate, write_simulation

from .helpers import fit_one, run, save
from .truth import markers, without


def moved(named, label, toward, share):
    return named | {label: named[label] + share * (named[toward] - named[label])}


def short_shank():
    named = markers()
    lift = 0.16 * (named["LKNE"] - named["LANK"])
    return named | {f"L{stem}": named[f"L{stem}"] + lift for stem in ("ANK", "MED", "HEE", "TOE", "FMH", "VMH")}


def swapped_knees():
    named = markers()
    return named | {"LKNE": named["RKNE"], "RKNE": named["LKNE"]}


def wide_pelvis():
    named = markers()
    return moved(moved(named, "LASI", "RASI", -0.23), "RASI", "LASI", -0.19)


def long_shanks():
    named = markers()
    drops = {side: 0.4 * (named[f"{side}ANK"] - named[f"{side}KNE"]) for side in "LR"}
    return named | {
        s + stem: named[s + stem] + drops[s] for s in "LR" for stem in ("ANK", "MED", "HEE", "TOE", "FMH", "VMH")
    }


DOUBTS = {
    "a label on a fallen marker": (lambda: markers() | {"LELB": 0 * markers()["C7"] + 10}, "LELB .* was ignored", ()),
    "swapped labels": (swapped_knees, "other side than their labels say: LKNE, RKNE", ()),
    "a wand in front": (
        lambda: without(markers(), "KNM") | {"LTHI": markers()["LTHAP"] + 1},
        "wand LTHI .* rejected",
        (),
    ),
    "one short shank": (short_shank, "left shank measures", ("left_ankle",)),
    "long shanks": (long_shanks, "shank is .* implausible", ("left_knee", "right_ankle")),
    "a marker far from its landmark": (lambda: moved(markers(), "LKNE", "LTHI", 0.33), "LKNE", ("left_knee",)),
    "fat under the pelvic markers": (wide_pelvis, "farther apart than a pelvis", ("left_hip", "right_hip")),
}


@pytest.mark.parametrize("case", DOUBTS)
def test_a_doubtful_fit_is_marked_and_its_doubtful_joints_are_not_measured(tmp_path, case):
    make, warning, doubtful = DOUBTS[case]
    fit = fit_one(save(tmp_path / "walk.c3d", make()))
    assert fit.report["verdict"] == "check"
    assert re.search(warning, "\n".join(fit.report["warnings"]))
    assert not fit.motion.measured[:, [KEYPOINT[name] for name in doubtful]].any()
    assert fit.motion.measured[:, KEYPOINT["right_wrist"]].all()


@pytest.mark.parametrize("name", ["c3d/pycgm__pig_59993_static", "c3d/motonms__ior_walk_yup", "more/pig_obese_walk"])
def test_real_files_with_known_faults_are_not_good(data, name):
    assert fit_one(data / f"{name}.c3d").report["verdict"] == "check"


@pytest.mark.parametrize("name", ["cmu__02_01_walk", "ezc3d__qualisys_walk", "rehazenter__2014001_walk"])
def test_clean_real_files_are_good(data, name):
    assert fit_one(data / f"c3d/{name}.c3d").report["warnings"] == []


def test_a_named_static_trial_whose_skin_has_moved_gives_a_warning_and_another_persons_an_error(tmp_path):
    named = without(markers(), "THAP", "TIAP", "FHD", "BHD", "FMH", "VMH", "KNM", "MED", "MEP", "RBAK", "BAK")
    walk, standing = save(tmp_path / "walk.c3d", named), {label: track[[30] * 9] for label, track in named.items()}
    near = save(tmp_path / "near.c3d", {label: 1.07 * track for label, track in standing.items()})
    assert "differ from the static trial's" in " ".join(fit_one(walk, static=near).report["warnings"])
    with pytest.raises(synth.SynthError, match="not a static trial of"):
        synth.fit(walk, static=save(tmp_path / "far.c3d", {label: 0.75 * track for label, track in standing.items()}))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    save(folder / "clean.c3d", markers())
    save(folder / "=swapped<b>.c3d", swapped_knees())
    (folder / "broken.c3d").write_text("nothing")
    return folder


def test_fit_prints_each_verdict_and_writes_a_summary_in_which_names_stay_text(archive, tmp_path):
    printed = run("fit", archive, "--out", tmp_path).stdout
    assert "clean.npz: good" in printed
    assert "Warning: These markers are on the other side" in printed
    rows = csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines())
    assert [(row["name"], row["verdict"]) for row in rows] == [
        ("broken", "refused"),
        ("'=swapped<b>", "check"),
        ("clean", "good"),
    ]
    assert json.loads((tmp_path / "broken.json").read_text())["verdict"] == "refused"
    page = (tmp_path / "summary.html").read_text()
    assert "=swapped&lt;b&gt;" in page
    assert "<b>" not in page


def test_inspect_takes_a_folder(archive):
    found = synth.inspect(archive)
    assert [[person["verdict"] for person in file["people"]] for file in found] == [["check"], [], ["good"]]
    assert "1 good, 1 to check, 1 refused" in run("inspect", archive).stdout


def test_a_fit_replaces_its_own_earlier_files_and_never_another_persons(tmp_path):
    first, second = (write_simulation(tmp_path / f"{n}/walk.c3d", simulate("walk", 1.7 + n / 100, 1)) for n in (0, 1))
    out = tmp_path / "fits"
    assert list(synth.fit(first, out)) == ["walk"]
    kept = (out / "walk.npz").read_bytes()
    assert list(synth.fit(second, out)) == list(synth.fit(second, out, hip="bell")) == ["walk-2"]
    write_simulation(first, simulate("walk", 1.5, 1))
    assert list(synth.fit(first, out)) == ["walk-3"]
    assert (out / "walk.npz").read_bytes() == kept
    assert len((out / "summary.csv").read_text().splitlines()) == 4
