import json
import shutil

import numpy as np
import pytest
import torch

import synth
from synth.anatomy.keypoints import COCO
from synth.dataset.layout import Dataset
from synth.training.batches import Batches, People
from synth.training.model_files import starting_network
from synth.training.network import Layout
from synth.training.study.differences import paired_difference
from synth.training.study.run import ARMS, targets
from synth.training.trainer import Budget, fit

from .helpers import run
from .networks import save_tiny
from .released import unpack

TINY = {"epochs": 5, "batch": 6, "size": (64, 64)}


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save_tiny("resnet", tmp_path_factory.mktemp("backbone"))


def test_the_arms_get_identical_inputs_and_differ_only_in_which_targets_count(dataset):
    crops, layout = synth.open_dataset(dataset, size=(64, 64), augment=True), Layout(COCO, (64, 64), auxiliary=False)
    chosen = {arm: targets(crops, arm, 3) for arm in ARMS}
    fed = {arm: Batches(layout, People([crops], [chosen[arm]], True), None, 24, 3)[1] for arm in ARMS}
    for arm in "visible", "random":
        assert torch.equal(fed[arm]["images"], fed["all"]["images"])
        assert torch.equal(fed[arm]["keypoints"], fed["all"]["keypoints"])
        assert (fed[arm]["counted"] <= fed["all"]["counted"]).all()
        assert fed[arm]["counted"].sum() < fed["all"]["counted"].sum()
    assert (chosen["random"].sum(0) == chosen["visible"].sum(0)).all()
    assert (chosen["random"] != chosen["visible"]).any()
    assert torch.equal(fed["visible"]["counted"], fed["visible"]["flags"] == 2)  # in mirrored crops too


def test_arms_that_share_frozen_features_learn_what_they_would_alone(dataset, tmp_path):
    layout, shared = Layout(COCO, (256, 256), auxiliary=False), {}
    crops = synth.open_dataset(dataset, size=layout.size, augment=True)

    def losses(arm, folder, encoded):
        torch.manual_seed(0)
        network = starting_network("mediapipe", layout)
        batches = Batches(layout, People([crops], [targets(crops, arm, 0)]), None, 4, 0)
        return fit(network, batches, Budget(1), tmp_path / folder, encoded=encoded).losses

    first = losses("all", "a", shared)
    assert shared
    assert losses("visible", "b", shared) == losses("visible", "c", None) != first


def test_intervals_respect_the_groups():
    """With differences that are shared within subjects and zero on average, about 1 in 20 is declared real."""
    groups, random, verdicts = np.repeat(np.arange(6), 30), np.random.default_rng(0), []
    for _ in range(300):
        noise = random.normal(size=6)[groups, None] + random.normal(0, 0.3, (3, 1, 1)) + random.normal(size=(3, 180, 4))
        verdicts.append(paired_difference(noise, 0 * noise, np.ones((180, 4), bool), groups)["verdict"])
    assert 0.92 < verdicts.count("within the noise") / 300 < 0.99
    assert paired_difference(noise + 4, 0 * noise, np.ones((180, 4), bool), groups)["verdict"] == "higher"
    assert paired_difference(noise[:1] + 4, 0 * noise[:1], np.ones((180, 4), bool), groups)["low"] is None


def test_a_tiny_study_learns_resumes_and_keeps_usable_weights(dataset, backbone, tmp_path, monkeypatch):
    photographs = dataset / "annotations/person_keypoints_train.json"
    whole = synth.run_study(dataset, tmp_path / "whole", photographs, seeds=1, backbone=backbone, **TINY)
    assert all(history[0][-1] < history[0][0] for history in whole["losses"].values())
    assert "noise" in whole["conclusion"]
    assert {row["arm"] for row in whole["photographs"]["arms"]} == {*ARMS, "constant mean pose"}

    batch_at = Batches.__getitem__

    def interrupted(batches, number):
        if number == 3 * batches.per_epoch:
            raise KeyboardInterrupt
        return batch_at(batches, number)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Batches, "__getitem__", interrupted)
        synth.run_study(dataset, tmp_path / "resumed", seeds=1, backbone=backbone, **TINY)
    resumed = synth.run_study(dataset, tmp_path / "resumed", seeds=1, backbone=backbone, **TINY)
    assert resumed["losses"] == whole["losses"]
    with pytest.raises(synth.SynthError, match="other settings"):
        synth.run_study(dataset, tmp_path / "resumed", backbone=backbone)

    run(
        "predict",
        tmp_path / "whole/all-seed0/weights.pt",
        dataset / "annotations/person_keypoints_test.json",
        "--out",
        tmp_path / "p.json",
    )
    again, first = (
        json.loads(path.read_text()) for path in (tmp_path / "p.json", tmp_path / "whole/all-seed0/synthetic.json")
    )
    assert min(np.median(np.abs(np.subtract(each["keypoints"], first[0]["keypoints"]))) for each in again) < 0.5


def test_a_study_takes_another_skeleton_and_scores_it_on_cocos_joints(dataset, backbone, tmp_path):
    photographs = dataset / "annotations/person_keypoints_train.json"
    options = TINY | {"epochs": 1, "seeds": 1, "backbone": backbone, "skeleton": "body25"}
    report = synth.run_study(dataset, tmp_path, [photographs, dataset], **options)
    splits = Dataset(dataset).splits
    assert report["video"]["people"] == sum(len(synth.open_dataset(dataset, each, "body25")) for each in splits)
    coco = synth.run_study(dataset, tmp_path / "coco", photographs, **options | {"skeleton": "coco"})
    assert len(json.loads((tmp_path / "all-seed0/synthetic.json").read_text())[0]["keypoints"]) == 3 * 25
    mean_pose = [each["photographs"]["arms"][3] for each in (report, coco)]
    assert mean_pose[0]["error"] == pytest.approx(mean_pose[1]["error"], abs=0.01)


def test_a_released_study_is_scored_again_but_a_seed_never_mixes_two_trainers(tmp_path):
    released = unpack(tmp_path)
    study = released / "study"
    stored = json.loads((study / "study.json").read_text())
    options = {key: stored[key] for key in ("epochs", "batch", "size", "backbone")}
    for arm in "visible", "random":
        shutil.rmtree(study / f"{arm}-seed0", ignore_errors=True)
    with pytest.raises(synth.SynthError, match="earlier mocap-synth"):
        synth.run_study(released / "dataset", study, seeds=1, **options)
    for arm in "visible", "random":
        shutil.copytree(study / "all-seed0", study / f"{arm}-seed0")
    report = synth.run_study(released / "dataset", study, seeds=1, **options)
    assert report["synthetic"]["differences"][0]["difference"] == 0
