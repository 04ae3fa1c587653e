import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.fitting.static import mismatches
from synth.pipeline.job import RecordingEntry
from synth.pipeline.scan import plan_trials
from synth.pipeline.subject_matching import TrialSignature


def signature(path, distances, stride, name="", subject=None, still=False):
    pairs = {("a", str(number)): value for number, value in enumerate(distances)}
    return TrialSignature(
        RecordingEntry(path=path, subject=subject), path, 0, name, pairs, 20, None, still, np.float32(stride), 100
    )


def walking(random):
    return 0.4 + 0.2 * np.sin(np.arange(400) / random.uniform(8, 12)) + random.normal(0, 0.003, 400)


def partition(planned, key):
    return {frozenset(t.entry.path for t in planned if getattr(t, key) == getattr(each, key)) for each in planned}


@given(st.integers(0, 2**32), st.floats(0, 0.9))
def test_a_mismatch_is_numpys_upper_quartile_of_what_both_have(seed, missing):
    random = np.random.default_rng(seed)
    own, others = random.random(12), np.where(random.random((5, 12)) < missing, np.nan, random.random((5, 12)))
    expected = [np.nanpercentile(abs(row - own), 75) if np.isfinite(row).sum() >= 4 else np.inf for row in others]
    assert mismatches(own, others)[0] == pytest.approx(expected)


@given(st.integers(0, 2**32))
def test_an_archive_of_unnamed_trials_is_sorted_into_its_people_in_any_order(seed):
    random, found, people = np.random.default_rng(seed), [], set()
    for person in range(8):
        build, paths = random.uniform(0.05, 0.5, 20), [f"/{person // 2}/{person}-{n}.c3d" for n in range(4)]
        found += [
            signature(p, build + random.normal(0, 0.001, 20), walking(random), still=p == paths[0]) for p in paths
        ]
        people.add(frozenset(paths))
    planned, problems = plan_trials([found[index] for index in random.permutation(len(found))])
    assert (partition(planned, "subject"), partition(planned, "group"), problems) == (people, people, {})
    assert all(trial.entry.static == trial.entry.path[:-5] + "0.c3d" for trial in planned if trial.rendered)
    assert sum(trial.rendered for trial in planned) == 24


def test_the_jobs_word_outranks_names_and_names_outrank_likeness():
    random = np.random.default_rng(0)
    build, other = random.uniform(0.05, 0.5, (2, 20))
    planned, _ = plan_trials(
        [
            signature("/a.c3d", build, walking(random), name="Ann", subject="P1"),
            signature("/b.c3d", other, walking(random), name="Bo", subject=" p1"),
            signature("/twin.c3d", build + 0.002, walking(random), name="Cy"),
        ]
    )
    assert partition(planned, "subject") == {frozenset({"/a.c3d", "/b.c3d"}), frozenset({"/twin.c3d"})}
    assert len(partition(planned, "group")) == 1  # they may be one person, so they share a split


def test_a_trimmed_copy_is_the_same_recording():
    random = np.random.default_rng(0)
    build, stride = random.uniform(0.05, 0.5, 20), walking(random)
    found = [("/a.c3d", stride), ("/cut.c3d", stride[90:300]), ("/next.c3d", walking(random))]
    planned, _ = plan_trials([signature(path, build + random.normal(0, 0.002, 20), each) for path, each in found])
    assert partition(planned, "recording") == {frozenset({"/a.c3d", "/cut.c3d"}), frozenset({"/next.c3d"})}
