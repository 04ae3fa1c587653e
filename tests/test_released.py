"""What users stored with release 0.1.0 opens whole."""

import json

import numpy as np
import pytest

import synth
from synth.body.motion import Motion

from .farm import Farm
from .helpers import load, run
from .released import unpack


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path / "released")


def images_of(dataset):
    return {path.relative_to(dataset): path.read_bytes() for path in dataset.glob("images/*/*.jpg")}


def assert_finished(dataset, begun):
    """The images of the shards that were done are kept, and the rest are made."""
    assert synth.validate(dataset) == []
    assert len(images_of(dataset)) == 12
    assert len({name for name, content in images_of(dataset).items() if begun.get(name) == content}) >= 4


def test_a_dataset_validates_exports_and_loads(released, tmp_path):
    dataset = released / "dataset"
    assert synth.validate(dataset) == []
    people = [each for each in load(dataset)["annotations"] if each["num_keypoints"]]
    exported = load(synth.export(dataset, tmp_path / "coco"))["annotations"]
    assert [each["keypoints"] for each in exported if each["num_keypoints"]] == [each["keypoints"] for each in people]
    assert len(synth.open_dataset(dataset, "train")) == len(people)


def test_the_finished_job_run_again_changes_no_image_or_label(released):
    dataset = released / "dataset"
    images, labels = images_of(dataset), load(dataset)["annotations"]
    synth.generate(released / "job.yaml", dataset, workers=1)
    assert images_of(dataset) == images
    assert [each["keypoints"] for each in load(dataset)["annotations"]] == [each["keypoints"] for each in labels]


def test_an_unfinished_dataset_is_finished(released):
    begun = images_of(released / "unfinished")
    assert_finished(synth.generate(released / "job.yaml", released / "unfinished", workers=1), begun)


def test_a_fit_gives_the_keypoints_that_it_stored(released):
    stored = np.load(released / "fit/walk.npz")["keypoints"]
    keypoints = Motion.load(released / "fit/walk.npz").keypoints()
    assert np.isfinite(stored).all()
    np.testing.assert_allclose(keypoints[:, : stored.shape[1]], stored, atol=1e-4)


def test_study_weights_predict_what_they_did(released):
    study = released / "study/all-seed0"
    found = synth.predict(study / "weights.pt", [released / "dataset/annotations/person_keypoints_val.json"])
    before = json.loads((study / "synthetic.json").read_text())
    assert np.median(np.abs(np.subtract(found[0]["keypoints"], before[0]["keypoints"]))) < 0.5


def test_a_pack_is_listed(released, monkeypatch):
    monkeypatch.setenv("SYNTH_ASSETS", str(released / "assets"))
    assert "tiles: 1 textures. Licence: CC0" in run("assets", "list").stdout


def test_a_store_keeps_its_tokens_serves_its_finished_job_and_finishes_the_other(released):
    token = json.loads((released / "store/store.json").read_text())["token"]
    statuses = sorted(
        (json.loads(path.read_text()) for path in released.glob("store/jobs/*/status.json")),
        key=lambda status: status["created"],
    )
    finished, unfinished = (status["id"] for status in statuses)
    before = {job: images_of(released / "store/jobs" / job / "dataset") for job in (finished, unfinished)}
    with Farm(released, broker=False, SYNTH_TOKEN="") as farm:
        farm.start("api")
        client = synth.Client(farm.url, token)
        assert images_of(client.download(finished, released / "first")) == before[finished]
        assert synth.validate(released / "first") == []
        assert len(list(client.download(finished, released / "yolo", format="yolo").glob("labels/*/*"))) == 4
        assert "walk.c3d" in json.dumps(client.key(finished))
        assert_finished(client.download(unfinished, released / "second", wait=True), before[unfinished])
