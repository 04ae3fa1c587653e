"""Who goes to which split, and what the user is told about it."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import synth
from synth.pipeline.scan import plan_trials
from synth.pipeline.split_assignment import assign
from synth.pipeline.splits import name_position
from synth.scene.settings import RenderSettings

from .helpers import fitted_trial, signature, walking

BUILD = np.random.default_rng(0).uniform(0.05, 0.42, 28)


def splits_of(found, load=None, **settings):
    planned, _ = plan_trials(sorted(found, key=lambda each: each.content))
    windows = assign(planned, planned, {}, RenderSettings(**settings), load)
    return {trial.entry.path[1:-4]: "+".join(windows.get(trial.id, ())) for trial in planned}


def crowd(kind, people=300):
    """Two trials each of people who are known by the job, by their files, or only by their markers."""
    random = np.random.default_rng(1)
    for person in range(people):
        build = BUILD * random.normal(1, 0.07) + random.normal(0, 0.012, 28)
        for n in range(2):
            yield signature(
                f"{person}-{n}", build + random.normal(0, 0.001, 28), **({kind: f"P{person}"} if kind else {})
            )


@pytest.mark.parametrize("kind", ["subject", "name", None])
def test_a_subjects_split_depends_on_neither_the_seed_nor_the_other_recordings(kind):
    found = list(crowd(kind))
    splits = splits_of(found)
    assert all(splits[f"{person}-0"] == splits[f"{person}-1"] for person in range(300))
    assert {name: n / 600 for name, n in Counter(splits.values()).items()} == pytest.approx(
        {"train": 0.8, "val": 0.1, "test": 0.1}, abs=0.05
    )
    for seed, (start, stop) in enumerate([(0, 4), (4, 10), (10, 50), (50, 250)], 1):
        assert splits_of(found[start:stop], seed=seed).items() <= splits.items()


def test_the_rule_that_datasets_rely_on_never_changes():
    assert name_position("anna") == pytest.approx(0x55579B557896 / 2**48, abs=1e-12)  # echo -n anna | sha256sum


@pytest.mark.parametrize("kind", ["subject", "name"])
def test_a_named_child_who_grows_stays_in_one_split(kind):
    visits = [
        signature(f"{child}-{stature}", BUILD * stature / 1.75, **{kind: f"Child {child}"})
        for child in range(40)
        for stature in (1.2, 1.45)
    ]
    splits = splits_of(visits)
    assert all(splits[f"{child}-1.2"] == splits[f"{child}-1.45"] for child in range(40))
    assert set(splits.values()) == {"train", "val", "test"}


def test_a_pin_moves_all_of_a_subjects_recordings_and_nobody_else():
    found = list(crowd("name", 20))
    before = splits_of(found)
    assert before["0-1"] != "val"

    def pinned(trial, split):
        return replace(trial, entry=trial.entry.model_copy(update={"split": split}))

    assert splits_of([pinned(found[0], "val"), *found[1:]]) == before | {"0-0": "val", "0-1": "val"}
    with pytest.raises(synth.SynthError, match=r"0-0.c3d is pinned to val and /0-1.c3d to test"):
        splits_of([pinned(found[0], "val"), pinned(found[1], "test")])


def test_one_subject_is_split_by_trial_whatever_the_seed_and_copies_stay_together():
    gap = walking(np.random.default_rng(0))
    found = [signature(str(n), BUILD) for n in range(9)] + [signature("a", BUILD, gap), signature("b", BUILD, gap[50:])]
    splits = splits_of(found)
    assert splits.pop("b") == splits["a"]
    assert Counter(splits.values()) == {"train": 8, "val": 1, "test": 1}
    assert splits.items() <= splits_of(found, seed=5).items()


def test_one_recording_is_cut_in_time_with_gaps(sources):
    planned, _ = plan_trials([signature("walk", BUILD)])
    windows = assign(planned, planned, {}, RenderSettings(), lambda name: fitted_trial(sources["walk"].motion, name))
    train, val, test = windows["trial-001"].values()
    assert min(val[0] - train[1], test[0] - val[1]) + 1 >= 30


def test_a_copy_under_another_name_is_left_out_rather_than_leaked():
    gap = walking(np.random.default_rng(0))
    found = [
        signature("a", BUILD, gap, subject="a", split="train"),
        signature("b", BUILD, gap, subject="b", split="test"),
    ]
    assert splits_of([*found, signature("c", BUILD * 0.9, subject="c", split="val")]) == {
        "a": "train",
        "b": "",
        "c": "val",
    }
