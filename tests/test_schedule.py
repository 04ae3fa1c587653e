"""Which frames the images show."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.scene.schedule import Schedule
from synth.scene.sequences import apportion

from .helpers import fitted_trial, scene_sampler


def repeated(trial, frames):
    motion = trial.motion
    return fitted_trial(replace(motion, pose=motion.pose[frames], valid=motion.valid[frames]))


def test_hard_cases_come_at_their_rates(sources):
    rates = {"occluder": 0.5, "group": 0.3, "baggy": 0.2, "unusual_pose": 0.6, "extreme_view": 0.4, "low_light": 0.25}
    shots = scene_sampler(*sources.values(), hard_cases=rates)
    conditions = [
        shot.conditions | {"low_light": shot.conditions["light"] == "low"} for shot in map(shots.shot, range(200))
    ]
    assert {name: np.mean([each[name] for each in conditions]) for name in rates} == pytest.approx(rates, abs=0.1)


def test_long_standing_does_not_fill_a_dataset(sources):
    schedule = scene_sampler(repeated(sources["squat"], np.r_[np.zeros(3000, int), np.arange(280)])).schedule
    assert np.mean([schedule.clip(index).frames[0] > 3030 for index in range(200)]) > 0.6


def test_stills_draw_on_every_valid_frame_and_no_other(sources, monkeypatch):
    monkeypatch.setattr("synth.scene.stills.MOST_RANGES", 20)
    walk = sources["walk"].motion
    valid = walk.valid & (np.arange(len(walk.valid)) % 50 > 4)
    schedule = scene_sampler(fitted_trial(replace(walk, valid=valid)), count=3000).schedule
    assert {schedule.clip(index).frames[0] for index in range(3000)} == set(np.flatnonzero(valid))


def test_an_image_of_a_million_loads_only_the_motion_that_it_shows(sources):
    eager, loaded = scene_sampler(*sources.values(), count=1_000_000).schedule, []
    lazy = Schedule(eager.settings, eager.blocks, eager._pool, lambda name: loaded.append(name) or sources[name])
    assert {lazy.clip(lazy.locate(999_999)[0]).trial.id} == set(loaded)


@given(st.integers(0, 10**7), st.lists(st.floats(0.01, 100), min_size=1, max_size=9))
def test_shares_add_up(total, weights):
    counts = apportion(total, weights)
    assert sum(counts) == total
    assert counts == pytest.approx(total * np.array(weights) / sum(weights), abs=1)


@given(st.integers(1, 1500))
def test_sequences_have_exactly_the_count_and_consecutive_frames(sources, count):
    schedule = scene_sampler(*sources.values(), count=count, sequence=True, scene="gait-lab").schedule
    located = [schedule.locate(index) for index in range(count)]
    clips = {first: schedule.clip(first) for first in {row[0] for row in located}}
    assert schedule.total == len(set(located)) == count
    assert all(view < 2 and step < len(clips[first].frames) for first, view, step in located)
    assert all((np.diff(clip.frames) == 1).all() for clip in clips.values())
