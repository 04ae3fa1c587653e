import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.fitting.gait import gait_events
from synth.mocap.c3d import read_c3d
from synth.mocap.cleaning import clean
from synth.mocap.names import interpret, normalise
from synth.mocap.reading import read_trials
from synth.mocap.simulation import simulate

from .helpers import refusal, run, save, tracks


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "does not exist"),
        (lambda b: b"", "empty"),
        (lambda b: b[: len(b) // 2], "truncated"),
        (lambda b: b[:600], "truncated"),
        (lambda b: b"Frame,X,Y,Z\n" * 99, "not a C3D"),
    ],
)
def test_a_bad_file_gets_its_name_and_the_cause(samples, tmp_path, damage, cause):
    path = tmp_path / "bad.c3d"
    if damage:
        path.write_bytes(damage(samples["walk"].read_bytes()))
    message = refusal("generate", path, "--out", tmp_path / "ds")
    assert "bad.c3d" in message
    assert cause in message
    assert not (tmp_path / "ds").exists()


def test_a_folder_is_not_read_as_a_file(tmp_path):
    with pytest.raises(synth.SynthError, match="folder"):
        synth.inspect(tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_corrupt_parameters_are_read_or_refused_and_never_crash(samples, tmp_path, seed):
    random, content = np.random.default_rng(seed), np.fromfile(samples["run"], np.uint8)
    content[random.integers(2, 2500, 12)] = random.integers(0, 256, 12)
    content.tofile(tmp_path / "corrupt.c3d")
    try:
        assert read_trials(tmp_path / "corrupt.c3d")[0].positions.shape[2] == 3
    except synth.SynthError as error:
        assert "corrupt.c3d" in str(error)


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
    assert {label: interpret([normalise(label)], [True])[1][0][0] for label in labels.split()} == dict.fromkeys(
        labels.split(), place
    )


@given(st.integers(10, 180), st.integers(1, 3), st.floats(0.04, 1))
def test_a_spike_is_dropped_and_bridged(start, frames, size):
    truth = simulate("run").markers["LTOE"][:, None]
    spiked = truth.copy()
    spiked[start : start + frames, 0, 1] += size + 0.2
    cleaned, spikes = clean(spiked, 100)
    assert spikes[start : start + frames].all()
    assert np.nanmax(np.abs(cleaned - truth)) < 0.02


def test_filtering_has_no_lag_and_long_gaps_stay_gaps():
    truth = np.sin(np.arange(400) / 15)[:, None, None] * np.full(3, 0.3)
    noisy = truth + np.random.default_rng(0).normal(0, 0.001, truth.shape)
    noisy[100:105] = noisy[200:260] = np.nan
    cleaned = clean(noisy, 100)[0]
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


def test_a_recording_of_more_than_65535_frames_is_read_whole(tmp_path):
    points = 1 + np.random.default_rng(0).random((66_000, 3))
    assert len(read_c3d(save(tmp_path / "long.c3d", {"A": points, "B": points})).points) == 66_000


def test_inspect_says_how_a_file_was_understood(data):
    found = json.loads(run("inspect", data / "c3d/ktk__tennis_two_players.c3d", "--json").stdout)
    assert (found["rate"], found["frames"], found["units"], found["up"]) == (50, 599, "m", "+Z")
    assert [person["labels"][f"{person['name']}:LKNE"] for person in found["people"]] == ["left_knee_lateral"] * 2


def test_the_marker_map_in_the_error_works_once_filled_in(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    named["Genou G"], named["Genou D"] = named.pop("LKNE"), named.pop("RKNE")
    del named["LTHI"], named["LTHAP"]
    path = save(tmp_path / "french.c3d", named)
    message = refusal("fit", path, "--out", tmp_path)
    assert "left_knee_lateral, right_knee_lateral" in message
    filled = (
        message[message.index("markers:\n") :]
        .replace('G":', 'G": left_knee_lateral')
        .replace('D":\n', 'D": Right Knee Lateral\n')
    )
    (tmp_path / "map.yaml").write_text(filled, "utf-16", newline="\r\n")
    assert run("fit", path, "--out", tmp_path, "--marker-map", tmp_path / "map.yaml").returncode == 0
    assert json.loads((tmp_path / "french.json").read_text())["labels"]["Genou D"] == "right_knee_lateral"


@pytest.mark.parametrize("name", ["c3dorg__cgm24_walk", "ezc3d__qualisys_walk", "zoo__child_HC002D_walk"])
def test_stated_events_agree_with_the_force_plates_and_the_feet(data, name):
    path = data / f"c3d/{name}.c3d"
    trial, motion = read_trials(path)[0], synth.fit(path)[name].motion
    stated = [event for event in trial.events if event.source == "file"]
    plates = [event for event in trial.events if event.source == "force_plate"]
    feet = gait_events(motion, ())

    def lag(frame, side, kind, others):
        return min(abs(frame - at) for at, name in others if name == f"{side}_{kind}") / trial.rate

    assert (
        np.median([lag(e.frame, e.side, e.kind, [(s.frame, f"{s.side}_{s.kind}") for s in stated]) for e in plates])
        <= 0.03
    )
    assert np.median([lag(e.frame, e.side, e.kind, [row[:2] for row in feet]) for e in stated]) <= 0.05
