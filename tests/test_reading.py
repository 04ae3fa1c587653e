import numpy as np
import pytest

import synth
from synth.fitting.gait import gait_events
from synth.mocap.c3d import read_c3d
from synth.mocap.reading import read_trials

from .helpers import refusal, save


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


@pytest.mark.parametrize("seed", range(12))
def test_corrupt_parameters_are_read_or_refused_and_never_crash(samples, tmp_path, seed):
    random, content = np.random.default_rng(seed), np.fromfile(samples["run"], np.uint8)
    content[random.integers(2, 2500, 12)] = random.integers(0, 256, 12)
    content.tofile(tmp_path / "corrupt.c3d")
    try:
        assert read_trials(tmp_path / "corrupt.c3d")[0].positions.shape[2] == 3
    except synth.SynthError as error:
        assert "corrupt.c3d" in str(error)


def test_a_recording_of_more_than_65535_frames_is_read_whole(tmp_path):
    points = 1 + np.random.default_rng(0).random((66_000, 3))
    assert len(read_c3d(save(tmp_path / "long.c3d", {"A": points, "B": points})).points) == 66_000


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
