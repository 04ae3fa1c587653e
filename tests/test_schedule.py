from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.scene.recipe import Recipe
from synth.scene.schedule import Schedule
from synth.scene.splits import Source, apportion

from .helpers import BARE, scene_sampler


def test_hard_cases_come_at_their_rates(sources):
    rates = {"occluder": 0.5, "group": 0.3, "baggy": 0.2, "unusual_pose": 0.6, "extreme_view": 0.4, "low_light": 0.25}
    shots = scene_sampler(*sources.values(), hard_cases=rates)
    conditions = [
        shot.conditions | {"low_light": shot.conditions["light"] == "low"} for shot in map(shots.shot, range(200))
    ]
    assert {name: np.mean([each[name] for each in conditions]) for name in rates} == pytest.approx(rates, abs=0.1)


def test_long_standing_does_not_fill_a_dataset(sources):
    motion = sources["squat"].motion
    frames = np.r_[np.zeros(3000, int), np.arange(280)]
    dull = replace(motion, pose=motion.pose[frames], valid=motion.valid[frames])
    schedule = Schedule(Recipe(scene=BARE, splits={"train": 1}), [Source(*"abcde", dull)])
    assert np.mean([schedule.take(number).frames[0] > 3030 for number in range(200)]) > 0.6


def test_splits_keep_subjects_apart_else_trials_else_time(sources):
    def division(*rows):
        return Schedule(Recipe(count=100), list(rows)).division

    walk, run, squat, reach = sources.values()
    by_subject = division(walk, replace(run, group="walk"), squat, reach)
    assert by_subject.by == "subject"
    assert {"walk", "run"} in [{source.trial for source, _ in rows} for rows in by_subject.frames.values()]
    assert division(*(replace(source, group="one") for source in sources.values())).by == "trial"
    by_time = division(walk, replace(walk, trial="copy"))
    train, val, test = (np.concatenate([frames for _, frames in rows]) for rows in by_time.frames.values())
    assert by_time.by == "time"
    assert min(val.min() - train.max(), test.min() - val.max()) >= 30


@given(st.integers(0, 10**7), st.lists(st.floats(0.01, 100), min_size=1, max_size=9))
def test_shares_add_up(total, weights):
    counts = apportion(total, weights)
    assert sum(counts) == total
    assert counts == pytest.approx(total * np.array(weights) / sum(weights), abs=1)


@given(st.integers(1, 1500))
def test_sequences_have_exactly_the_count_and_consecutive_frames(sources, count):
    schedule = Schedule(Recipe(count=count, sequence=True, scene="gait-lab"), list(sources.values()))
    located = [schedule.locate(index) for index in range(count)]
    assert schedule.total == len(set(located)) == count
    assert all(view < 2 and step < len(schedule.take(number).frames) for number, view, step in located)
    assert all((np.diff(schedule.take(number).frames) == 1).all() for number in {row[0] for row in located})
