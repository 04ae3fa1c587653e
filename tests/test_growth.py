"""A dataset is resumed, extended and repaired without any image, label or subject moving."""

import errno
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import synth
from synth.mocap.simulation import simulate, write_simulation
from synth.pipeline import growth, scan, steps
from synth.pipeline.job import RecordingEntry, load_job
from synth.pipeline.orchestrator import Orchestrator, run_step
from synth.pipeline.workspace import Workspace
from synth.storage.files import PRIVATE_CACHE

from .helpers import SECRET, holds, labels_of, load
from .released import unpack

TINY = {"size": (64, 64), "quality": "draft", "scene": "studio", "splits": {"train": 0.5, "val": 0.5}}


@pytest.fixture(autouse=True)
def one_blender(renderer, monkeypatch):
    monkeypatch.setattr(steps, "renderer", lambda _: renderer)


def work(out, sources, shards=None, **options):
    """Run a job in this process, stopping after so many shards. Returns all that it told the user."""
    job, workspace, said = load_job(sources, **options), Workspace.local(out), []
    run = Orchestrator(workspace)
    while run.step != "finished":
        for done, part in enumerate(run.due):
            if run.step == "shard" and done == shards:
                return "\n".join(said)
            result = run_step(workspace, run.step, part, job)
            run.record(part, result)
            said += result.get("skipped", []) + result.get("notes", [])
        run.advance()
    return "\n".join(said)


def contents(out):
    """Every image's bytes, record and annotations, by its path."""
    found = {}
    for split in json.loads((out / "dataset.json").read_text())["counts"]["splits"]:
        labels = load(out, "anatomical_keypoints_{}", split)
        for image in labels["images"]:
            path = f"images/{split}/{image['file_name']}"
            people = [each for each in labels["annotations"] if each["image_id"] == image["id"]]
            found[path] = (out / path).read_bytes(), image, people
    return found


def description(out):
    return json.loads((out / "dataset.json").read_text())


def shots(out):
    sampler = steps.scene_sampler(Workspace.local(out))
    return [sampler.shot(index) for index in range(sampler.schedule.total)]


def people(samples, **splits):
    return [{"path": str(samples[name]), "subject": SECRET + name, "split": split} for name, split in splits.items()]


@pytest.mark.parametrize("sequence", [False, True])
def test_a_recording_that_was_away_during_fitting_changes_nothing_that_exists(samples, tmp_path, monkeypatch, sequence):
    out, fit_planned = tmp_path / "ds", steps.fit_planned
    job = TINY | {"recordings": people(samples, walk="train", run="val", squat="train")}
    job |= {"sequence": True, "frame_rate": 1} if sequence else {"count": 6}

    def away(trial, *arguments):
        if "squat" in trial.entry.path:
            raise synth.SynthError("squat is away")
        return fit_planned(trial, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(steps, "fit_planned", away)
        assert "squat is away" in work(out, [], shards=1, **job)
    planned = [(shot.split, shot.people[0].source) for shot in shots(out)]
    said = work(out, [], **job)
    assert [(shot.split, shot.people[0].source) for shot in shots(out)][: len(planned)] == planned
    assert synth.validate(out) == []
    assert len(description(out)["trials"]) == 2 + sequence
    assert ("squat.c3d. The dataset's 6 images were planned without" in said) != sequence


def test_a_dataset_grows_by_count_and_by_recordings_and_is_repaired(samples, tmp_path):
    out, first = tmp_path / "ds", people(samples, walk="train", run="val")
    work(out, [], recordings=first, count=4, **TINY)
    before, key = contents(out), json.loads(out.with_suffix(".key.json").read_text())
    moved = shutil.copy(samples["walk"], tmp_path / "renamed.c3d")
    more = [first[0] | {"path": str(moved), "split": None}, first[1], *people(samples, squat="train")]
    work(out, [], recordings=more, count=8, **TINY)
    after = contents(out)
    assert before.items() <= after.items()
    assert (len(after), synth.validate(out), description(out)["batches"]) == (8, [], [4, 4])
    shown = [each["source"]["trial"] for each in load(out)["annotations"]]
    assert shown == [next(t["id"] for t in key["trials"] if "walk" in t["entry"]["path"])] * 2 + ["trial-003"] * 2
    assert holds(out, SECRET) == []
    assert out.with_suffix(".key.json").stat().st_mode & 0o077 == 0

    damaged, neighbour = out / "images/train/00000001.jpg", out / "images/train/00000002.jpg"
    written = neighbour.stat().st_mtime_ns
    damaged.write_bytes(damaged.read_bytes()[::-1])
    (out / "annotations/person_keypoints_val.json").write_text("{")
    out.with_suffix(".key.json").unlink()
    assert "Making 1 damaged" in work(out, [], recordings=more, count=8, **TINY)
    assert (contents(out), synth.validate(out), neighbour.stat().st_mtime_ns) == (after, [], written)

    for change, cause in [
        ({"count": 7}, "never shrinks"),
        ({"seed": 1}, r"other settings \(seed\)"),
        ({"recordings": more[1:]}, "renamed.c3d, which this job lacks"),
        ({"marker_map": {"markers": {"LTOE": "ignore"}}}, "another static trial, marker map"),
        ({"recordings": [more[0] | {"split": "val"}, *more[1:]]}, "is in train already"),
    ]:
        with pytest.raises(synth.SynthError, match=cause):
            synth.generate([], out, 1, **TINY | {"recordings": more, "count": 9} | change)
    assert (contents(out), synth.validate(out)) == (after, [])


def test_a_dataset_keeps_its_own_values_where_a_later_release_has_other_defaults(samples, tmp_path):
    out, job = tmp_path / "ds", TINY | {"count": 2, "people": {"glasses": 0.9}}
    work(out, samples["walk"], shards=0, **job)
    file = out / ".work/schedule.json"
    stored = json.loads(file.read_text())
    earlier = stored["settings"]  # as a release with other defaults would have filled them in
    earlier |= {"group_size": [2, 5], "poses": earlier["poses"] | {"mirror": 0.25}}
    earlier["people"]["face_masks"] = earlier["hard_cases"]["baggy"] = 0.77
    earlier["scene"]["places"][0]["name"] = "old-studio"
    file.write_text(json.dumps(stored))

    def checked(**changes):
        return growth.check_settings(Workspace.local(out), load_job(samples["walk"], **job | changes))

    assert checked().fixed_settings() == earlier
    for change in [
        {"scene": "gym"},
        {"group_size": (3, 3)},
        {"poses": {"mirror": 0.5}},
        {"people": {}},
        {"hard_cases": {"baggy": 0.123}},
    ]:
        with pytest.raises(synth.SynthError, match=rf"other settings \({next(iter(change))}"):
            checked(**change)


def test_a_job_that_goes_on_parses_only_new_or_changed_recordings(samples, tmp_path, monkeypatch):
    parsed, read_trials = [], scan.read_trials
    monkeypatch.setattr(scan, "read_trials", lambda path, *more: parsed.append(path.stem) or read_trials(path, *more))
    monkeypatch.setenv(PRIVATE_CACHE, str(tmp_path / "cache"))

    def scanned(name, sample, **entry):
        path = str(shutil.copy(samples[sample], tmp_path / f"{name}.c3d"))
        trials, problems = scan.scan([RecordingEntry(path=path, **entry)], Path)
        return trials[0] if trials else problems[path]

    first, moved = scanned("first", "walk", subject="anna"), scanned("moved", "walk")
    assert (moved.fingerprint, moved.entry.subject, Path(moved.entry.path).stem) == (first.fingerprint, None, "moved")
    assert scanned("first", "run").fingerprint != first.fingerprint
    no_legs = {"markers": {f"{side}{label}": "ignore" for side in "LR" for label in ("KNE", "ANK", "HEE", "TOE")}}
    for name in "lacking", "copy":
        assert f"{name}.c3d cannot be placed" in scanned(name, "walk", marker_map=no_legs)
    assert parsed == ["first", "first", "lacking"]


@pytest.mark.parametrize("fault", ["leak", "labels"])
def test_assembly_refuses_a_leak_or_missing_labels_and_the_next_run_mends_it(samples, tmp_path, fault):
    out, job = tmp_path / "ds", TINY | {"recordings": people(samples, walk="train", run="val"), "count": 4}
    work(out, [], **job)
    labels, val = labels_of(out), max(out.glob(".work/shards/*"))
    record = json.loads(val.read_text())
    if fault == "leak":
        record["entries"][0]["annotations"][0]["source"] = load(out)["annotations"][0]["source"]
    else:
        record["entries"].pop()
    val.write_text(json.dumps(record))
    with pytest.raises(synth.SynthError, match={"leak": "leakage", "labels": "labels for 1"}[fault]):
        steps.assemble(Workspace.local(out))
    assert not (out / "dataset.json").exists()
    work(out, [], **job)
    assert labels_of(out) == labels


def test_jobs_with_different_recordings_draw_different_people_and_rooms(samples, tmp_path):
    looks = []
    for name in "walk", "run":
        work(tmp_path / name, samples[name], shards=0, count=5, splits={"train": 1})
        looks.append({each for s in shots(tmp_path / name) for each in (s.people[0].avatar.appearance.seed, s.seed)})
    assert not looks[0] & looks[1]


def test_small_jobs_say_how_they_were_split(samples, tmp_path):
    def said(name, recordings):
        return work(tmp_path / name, [], shards=0, recordings=recordings)

    assert "Split by frame" in said("one", str(samples["walk"]))
    assert "Split by trial" in said(
        "two", [{"path": str(samples[name]), "subject": "anna"} for name in ("walk", "run")]
    )
    named = [shutil.copy(samples[name], tmp_path) for name in ("walk", "reach")]
    for path in map(Path, named):
        path.write_bytes(path.read_bytes().replace(b"walk:", b"same:").replace(b"reach:", b"same :"))
    assert "differ in size, but both give the name" in said("named", named)
    few = said("few", people(samples, walk="train", run="val"))
    assert "no test split: none of the 2 subjects" in few
    assert "split: test}" in few


def camera(name, x, focal):
    """At one side of the walkway, looking across it at the point x."""
    return {
        "name": name, "size": [64, 64], "K": [[focal, 0, 31.5], [0, focal, 31.5], [0, 0, 1]],
        "R": [[1, 0, 0], [0, 0, -1], [0, 1, 0]], "t": [-x, 1, 4], "units": "m",
    }  # fmt: skip


@pytest.mark.parametrize(("places", "together"), [((1, 1.5, 2), True), ((0.3, 3.5, 3.5), False)])
def test_calibrated_stills_show_the_person_to_every_camera_and_move_what_they_would_not_see(
    samples, tmp_path, places, together
):
    walk = simulate("walk", 1.6, cycles=1)
    for name, shift in ("upstairs", (0, 0, 3)), ("elsewhere", (30, 0, 0)):
        write_simulation(
            tmp_path / f"{name}.c3d", replace(walk, markers={k: v + shift for k, v in walk.markers.items()})
        )
    scene = {"places": ["studio"], "calibration": [camera(f"c{n}", x, 110) for n, x in enumerate(places)]}
    said = work(tmp_path / "ds", [samples["walk"], *tmp_path.glob("*.c3d")], shards=0, scene=scene, count=29)
    assert "upstairs.c3d is put into the cameras' common view, on their floor, since a camera would be under" in said
    assert "on their floor, since the person is never in view of c0, c1, c2" in said
    assert said.count("Moved:") == 2
    made = shots(tmp_path / "ds")
    assert [shot.camera.name for shot in made] == ["c0", "c1", "c2"] * 10
    assert all(shot.camera.project(shot.people[0].pose.position)[0][0, 0] == pytest.approx(32, abs=36) for shot in made)
    moments = [{(s.split, s.people[0].source["frame"]) for s in made[n : n + 3]} for n in range(0, 30, 3)]
    assert all(len(moment) == 1 for moment in moments) == together


def test_a_full_disk_stops_the_job_and_is_not_blamed_on_a_recording(samples, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("synth.pipeline.scan.cached", full)
    with pytest.raises(OSError, match="No space left"):
        work(tmp_path / "ds", list(samples.values()), count=1)


def test_blenders_failure_on_a_full_temporary_folder_is_put_down_to_that(tmp_path, monkeypatch):
    def garbled(*_):
        raise ValueError("Invalid part index '0': file has 0 parts.")

    monkeypatch.setattr(steps, "make_shard", garbled)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="temporary folder is full"):
        run_step(Workspace.local(tmp_path), "shard", "0")


def test_verdicts_are_counted_and_warnings_and_static_trials_are_said_but_not_published(samples, tmp_path, monkeypatch):
    walk, fit_planned = simulate("walk", 1.6, cycles=1), steps.fit_planned
    write_simulation(tmp_path / "in/walk.c3d", walk)
    (tmp_path / "in/walk.c3d").rename(tmp_path / os.fsdecode(b"in/\xc0\xed.c3d"))  # a name that is not UTF-8
    write_simulation(tmp_path / "in/still.c3d", replace(walk, markers={k: v[[0] * 9] for k, v in walk.markers.items()}))
    (tmp_path / "in/broken.c3d").write_text("nothing")

    def doubtful(*arguments):
        fit = fit_planned(*arguments)
        return replace(fit, report=fit.report | {"verdict": "check", "warnings": [f"{SECRET}:LKNE is far off."]})

    monkeypatch.setattr(steps, "fit_planned", doubtful)
    said = work(tmp_path / "ds", tmp_path / "in", count=1, **TINY)
    assert f".c3d: {SECRET}:LKNE is far off." in said
    assert "still.c3d is a static trial" in said
    assert description(tmp_path / "ds")["verdicts"] == {"good": 0, "check": 1, "refused": 1}
    assert "0 good, 1 to check, and 1 refused" in (tmp_path / "ds/README.md").read_text()
    assert holds(tmp_path / "ds", SECRET) == []


def subjects(out):
    return {split: set(counts["subjects"]) for split, counts in description(out)["counts"]["splits"].items()}


def test_a_released_dataset_is_extended_and_its_subjects_keep_their_splits(samples, tmp_path):
    released = unpack(tmp_path)
    out = released / "dataset"
    before, splits = contents(out), subjects(out)
    shutil.copy(samples["reach"], released / "recordings")
    assert "An earlier release" in work(out, released / "job.yaml", count=15)
    assert before.items() <= contents(out).items()
    assert (len(contents(out)), synth.validate(out)) == (15, [])
    assert all(splits[split] <= subjects(out)[split] for split in splits)
    assert description(out)["verdicts"]["unchecked"] == 3
    assert out.with_suffix(".key.json").stat().st_mode & 0o077 == 0


def test_an_unfinished_released_job_gets_the_splits_that_the_release_gave_the_finished_one(tmp_path):
    released = unpack(tmp_path)
    out, first = released / "unfinished", released / "unfinished/.work/shards/0000000.json"
    record = json.loads(first.read_text())  # as if an earlier run of the release had had other splits
    record["entries"][0]["annotations"][0]["source"] = load(released / "dataset", split="val")["annotations"][0][
        "source"
    ]
    first.write_text(json.dumps(record))
    work(out, released / "job.yaml")
    assert (subjects(out), synth.validate(out)) == (subjects(released / "dataset"), [])


def test_a_released_dataset_is_not_taken_over_with_a_changed_recording(samples, tmp_path):
    released = unpack(tmp_path)
    shutil.copy(samples["walk"], next(released.glob("recordings/*walk*")))
    with pytest.raises(synth.SynthError, match="does not all have"):
        work(released / "dataset", released / "job.yaml")
    assert synth.validate(released / "dataset") == []


def test_an_unfinished_released_job_does_not_go_on_to_put_one_person_in_two_splits(tmp_path):
    released = unpack(tmp_path)
    out, job = released / "unfinished", load_job(released / "job.yaml")
    work(out, released / "job.yaml", 0, recordings=[{"path": each.path, "subject": "one"} for each in job.recordings])
    assert {shot.split for shot in shots(out)} == {"train"}
    assert len(Workspace.local(out).shards.finished()) >= 2


def test_a_dataset_without_its_working_files_is_left_alone(tmp_path):
    released = unpack(tmp_path)
    shutil.rmtree(released / "dataset/.work/shards")
    with pytest.raises(synth.SynthError, match=r"without the \.work folder"):
        synth.generate(released / "job.yaml", released / "dataset")
    assert synth.validate(released / "dataset") == []


def test_a_sequence_that_another_release_began_is_made_again_whole(samples, tmp_path, monkeypatch):
    out, job = tmp_path / "ds", TINY | {"sequence": True, "count": 6, "frame_rate": 1}
    job["recordings"] = people(samples, walk="train", run="val")
    with monkeypatch.context() as patch:
        patch.setattr("synth.dataset.shards.release", lambda: "another")
        work(out, [], shards=2, **job)
    assert "So are 1 images" in work(out, [], **job)
    releases = [entry["release"] for entry in Workspace.local(out).shards.entries(range(3))]
    assert [release == "another" for release in releases] == [True] * 3 + [False] * 3
