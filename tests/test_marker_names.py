import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.mocap.cleaning import clean
from synth.mocap.names import normalise, propose
from synth.mocap.reading import read_trials
from synth.mocap.simulation import simulate

from .helpers import refusal, run, save, tracks


@pytest.mark.parametrize(
    ("place", "labels"),
    [
        ("left_asis", "LASI L.ASIS l_asis ASIS_L LeftASIS asis-left L_IAS"),
        ("right_knee_lateral", "RKNE R.Knee r_knee_lat RLFC R_FLE Knee_Lateral_R RKneeOut R.Knee.Lat"),
        ("right_knee_medial", "RKNM R.Knee.Medial r_mknee RMFC R_FME RightMedialEpicondyle"),
        ("left_ankle_lateral", "LANK L_FAL LLMAL LMALL Left_Lateral_Malleolus LAnkleOut"),
        ("left_waist_front", "LFWT WaistLFront"),
        ("sacrum", "SACR V.Sacral VSAC sacrum"),
    ],
)
def test_the_spellings_of_a_landmark_are_one(place, labels):
    assert {
        label: next(iter(propose([normalise(label)], [True])[1][0][0])) for label in labels.split()
    } == dict.fromkeys(labels.split(), place)


@given(st.integers(10, 180), st.integers(1, 3), st.floats(0.04, 1))
def test_a_spike_is_dropped_and_bridged(start, frames, size):
    truth = simulate("run").markers["LTOE"][:, None]
    spiked = truth.copy()
    spiked[start : start + frames, 0, 1] += size + 0.2
    spikes = clean(spiked, 100)
    assert spikes[start : start + frames].all()
    assert np.nanmax(np.abs(spiked - truth)) < 0.02


def test_filtering_has_no_lag_and_long_gaps_stay_gaps():
    truth = np.sin(np.arange(400) / 15)[:, None, None] * np.full(3, 0.3)
    noisy = truth + np.random.default_rng(0).normal(0, 0.001, truth.shape)
    noisy[100:105] = noisy[200:260] = np.nan
    cleaned = noisy.copy()
    clean(cleaned, 100)
    assert np.isnan(cleaned[200:260]).all()
    assert np.isfinite(cleaned[:200]).all()
    assert np.nanstd(cleaned - truth) < 0.7 * np.nanstd(noisy - truth)


def test_units_come_from_the_body_when_the_file_states_them_wrongly(samples, tmp_path):
    assert read_trials(save(tmp_path / "a.c3d", tracks(samples["walk"])[0], units="m"))[0].units == "mm"


def test_computed_points_are_not_markers_even_without_types_or_residuals(data, tmp_path):
    for name, markers in ("cmu__16_57_run_stop_330pts", 41), ("zoo__child_HC002D_walk", 59):
        original = read_trials(data / f"c3d/{name}.c3d")[0]
        assert len(original.markers) == markers
        named, rate = tracks(data / f"c3d/{name}.c3d")
        again = synth.inspect(save(tmp_path / f"{name}.c3d", dict(list(named.items())[:250]), rate))["people"][0][
            "labels"
        ]
        used = {label for label, meaning in again.items() if not meaning.startswith("ignored")}
        assert used <= {marker.label.split(":")[-1] for marker in original.markers}


def test_inspect_says_how_a_file_was_understood(data):
    found = json.loads(run("inspect", data / "c3d/ktk__tennis_two_players.c3d", "--json").stdout)
    assert (found["rate"], found["frames"], found["units"], found["up"]) == (50, 599, "m", "+Z")
    assert [person["labels"][f"{person['name']}:LKNE"] for person in found["people"]] == ["left_knee_lateral"] * 2


def test_the_marker_map_in_the_error_works_once_filled_in(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    named["Genou G"], named["Genou D"] = named.pop("LKNE"), named.pop("RKNE")
    del named["LFMH"]  # with whole feet, the knees would be estimated
    path = save(tmp_path / "french.c3d", named)
    astray = {label: 0 * named[label] + 3000 for label in ("Genou G", "Genou D")}  # so that geometry cannot place them
    message = refusal("fit", save(tmp_path / "astray.c3d", named | astray), "--out", tmp_path)
    assert "left_knee_lateral, right_knee_lateral" in message
    filled = (
        message[message.index("markers:\n") :]
        .replace('G":', 'G": left_knee_lateral')
        .replace('D":\n', 'D": Right Knee Lateral\n')
    )
    (tmp_path / "map.yaml").write_text(filled, "utf-16", newline="\r\n")
    assert run("fit", path, "--out", tmp_path, "--marker-map", tmp_path / "map.yaml").returncode == 0
    assert json.loads((tmp_path / "french.json").read_text())["labels"]["Genou D"] == "right_knee_lateral"
