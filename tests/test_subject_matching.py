"""Who shares a body shape, who counts as one subject, and what is a static trial."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.fitting.static import mismatches
from synth.mocap.simulation import simulate, write_simulation
from synth.pipeline.job import load_job
from synth.pipeline.scan import plan_trials, scan

from .helpers import fit_one, signature, walking

BUILD = np.random.default_rng(0).uniform(0.05, 0.45, 28)


def partition(planned, key):
    groups = {}
    for trial in planned:
        groups.setdefault(getattr(trial, key), set()).add(Path(trial.entry.path).stem)
    return set(map(frozenset, groups.values()))


def sets(*groups):
    return {frozenset(group.split()) for group in groups}


def plan(*found):
    planned, problems = plan_trials(list(found))
    assert problems == {}
    return planned


@given(st.integers(0, 2**32), st.floats(0, 0.9))
def test_a_mismatch_is_numpys_upper_quartile_of_what_both_have(seed, missing):
    random = np.random.default_rng(seed)
    own, others = random.random(12), np.where(random.random((5, 12)) < missing, np.nan, random.random((5, 12)))
    expected = [np.nanpercentile(abs(row - own), 75) if np.isfinite(row).sum() >= 4 else np.inf for row in others]
    assert mismatches(own, others)[0] == pytest.approx(expected)


def archive(people, trials, random):
    """People as alike as adults are: 5% apart in size, with markers placed to 8 mm, which wander by 1.5 mm."""
    for person in range(people):
        build = BUILD * random.normal(1, 0.05) + random.normal(0, 0.008, 28)
        for n in range(trials):
            yield signature(f"{person}-{n}", build + random.normal(0, 0.0015, 28), walking(random), still=n == 0)


@given(st.integers(0, 2**32))
def test_an_archive_of_unnamed_trials_is_sorted_into_its_people_in_any_order(seed):
    random = np.random.default_rng(seed)
    found = list(archive(8, 4, random))
    planned = plan(*(found[index] for index in random.permutation(len(found))))
    people = sets(*(" ".join(f"{person}-{n}" for n in range(4)) for person in range(8)))
    assert partition(planned, "subject") == partition(planned, "group") == partition(planned, "reference") == people
    assert all(trial.entry.static == trial.entry.path[:-5] + "0.c3d" for trial in planned if trial.rendered)
    assert sum(trial.rendered for trial in planned) == 24


def test_the_time_to_sort_an_archive_grows_with_its_size_and_not_its_square():
    seconds = []
    for people in 50, 400:
        found, start = list(archive(people, 5, np.random.default_rng(0))), time.process_time()
        assert len(partition(plan(*found), "subject")) == pytest.approx(people, rel=0.1)
        seconds.append(time.process_time() - start)
    assert seconds[1] < 20 * seconds[0]


@pytest.mark.parametrize("name", ["Patient", "Bob", ""])
def test_two_people_under_one_name_share_neither_a_shape_nor_a_static_trial(name):
    tall, short = signature("tall", BUILD, name=name), signature("short", BUILD * 0.955, name=name)
    planned = plan(tall, short, signature("standing", BUILD, name=name, still=True))
    assert partition(planned, "reference") == sets("tall standing", "short")
    assert [trial.entry.static for trial in planned] == ["/standing.c3d", None, None]
    assert len(partition(planned, "subject")) == (1 if name == "Bob" else 2)


def test_a_name_or_a_likeness_alone_shares_no_shape():
    planned = plan(*(signature(f"{name}{n}", BUILD, name=name) for name in ("", "ann") for n in range(2)))
    assert all(trial.reference == trial.id for trial in planned)


def test_thirty_unnamed_people_in_small_steps_do_not_chain():
    random = np.random.default_rng(0)
    sizes = (1.5 + 0.014 * np.arange(30)) / 1.75
    found = [
        signature(f"{person}-{n}", BUILD * size + random.normal(0, 0.0003, 28))
        for person, size in enumerate(sizes)
        for n in range(10)
    ]
    planned = plan(*found)
    assert partition(planned, "subject") == sets(*(" ".join(f"{p}-{n}" for n in range(10)) for p in range(30)))
    assert all(trial.reference == trial.id for trial in planned)


def test_a_crowd_of_unnamed_people_forms_no_group_of_different_sizes():
    sizes = np.random.default_rng(0).normal(1, 0.05, 200)
    planned = plan(*(signature(str(person), BUILD * size) for person, size in enumerate(sizes)))
    assert max(np.ptp(sizes[list(map(int, group))]) for group in partition(planned, "group")) < 0.02


def test_a_stated_subject_has_one_shape_for_each_size():
    visits = {"young1": 0.8, "young2": 0.803, "older1": 1.0, "older2": 1.005, "taller": 1.03}
    planned = plan(*(signature(name, BUILD * size, subject="P1") for name, size in visits.items()))
    assert partition(planned, "reference") == sets("young1 young2", "older1 older2", "taller")
    assert len(partition(planned, "subject")) == 1


def test_a_child_who_has_grown_gets_the_skeleton_of_each_visit(tmp_path):
    for name, stature in ("first", 1.2), ("second", 1.45):
        write_simulation(tmp_path / f"{name}.c3d", simulate("walk", stature, cycles=1))
    (tmp_path / "job.yaml").write_text("recordings: {path: ., subject: child}")
    fits = synth.fit(tmp_path / "job.yaml")
    for name in "first", "second":
        assert fits[name].report["segment_lengths_mm"] == fit_one(tmp_path / f"{name}.c3d").report["segment_lengths_mm"]


def test_the_jobs_word_outranks_names_and_two_names_for_one_body_are_reported():
    planned = plan(
        signature("a", BUILD, name="Ann", subject="P1"),
        signature("b", BUILD * 0.9, name="Bo", subject=" p1"),
        signature("c", BUILD * 0.8, name="ANN"),
        signature("twin", BUILD * 1.1, name="Cy"),
        signature("other-twin", BUILD * 1.1 + 0.0005, name="Di"),
        signature("unnamed", BUILD * 1.1 + 0.0005),
    )
    assert partition(planned, "subject") == sets("a b c", "twin", "other-twin unnamed")
    assert [trial.resembles for trial in planned[2:4]] == [None, planned[4].id]


def test_a_trimmed_copy_is_the_same_recording():
    random = np.random.default_rng(0)
    gap = walking(random)
    found = {"a": gap, "cut": gap[90:300] + random.normal(0, 0.00003, 210), "next": walking(random)}
    planned = plan(*(signature(name, BUILD + random.normal(0, 0.002, 28), each) for name, each in found.items()))
    assert partition(planned, "recording") == sets("a cut", "next")


def test_a_standing_arm_exercise_is_rendered_and_is_no_static_trial(tmp_path):
    walk = simulate("walk", cycles=1)
    write_simulation(tmp_path / "walk.c3d", walk)
    standing = {label: np.repeat(track[:1], len(track), 0) for label, track in walk.markers.items()}
    swinging = {
        label: track - walk.markers[f"{label[0]}SHO"] + standing[f"{label[0]}SHO"]
        for label, track in walk.markers.items()
        if label[1:] in ("ELB", "WRA", "WRB", "FIN")
    }
    write_simulation(tmp_path / "arms.c3d", replace(walk, markers=standing | swinging))

    def roles():
        trials = scan(load_job(tmp_path).recordings, Path)[0]
        return {Path(t.entry.path).stem: (t.rendered, t.entry.static and Path(t.entry.static).stem) for t in trials}

    assert roles() == {"walk": (True, None), "arms": (True, None)}
    write_simulation(tmp_path / "still.c3d", replace(walk, markers=standing))
    assert roles() == {"walk": (True, "still"), "arms": (True, "still"), "still": (False, None)}
