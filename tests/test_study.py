import json

import numpy as np
import pytest
import torch

import synth
from synth.training import trainer
from synth.training.differences import paired_difference
from synth.training.network import decode, heat_map_loss

from .helpers import run

TINY = {"epochs": 6, "batch": 6, "size": (64, 64)}


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    from transformers import ResNetConfig, ResNetModel

    folder = tmp_path_factory.mktemp("backbone")
    ResNetModel(
        ResNetConfig(embedding_size=32, hidden_sizes=[32, 32, 64, 64], depths=[1] * 4, layer_type="basic")
    ).save_pretrained(folder)
    return str(folder)


def test_the_arms_get_identical_inputs_and_differ_only_in_which_targets_count(dataset):
    crops = synth.open_dataset(dataset, size=(64, 64), augment=True)
    chosen = {arm: trainer.targets(crops, arm, 3) for arm in trainer.ARMS}
    fed = {
        arm: [torch.cat(part) for part in zip(*trainer.batches(crops, counted, 3, 1, 4), strict=True)]
        for arm, counted in chosen.items()
    }
    for arm in "visible", "random":
        assert torch.equal(fed[arm][0], fed["all"][0])
        assert torch.equal(fed[arm][1], fed["all"][1])
        assert (fed[arm][2] <= fed["all"][2]).all()
        assert fed[arm][2].sum() < fed["all"][2].sum()
    assert (chosen["random"].sum(0) == chosen["visible"].sum(0)).all()
    assert (chosen["random"] != chosen["visible"]).any()
    visible = {item["keypoints"].numpy().tobytes(): item["visibility"] == 2 for item in crops}  # mirrored crops too
    assert all(
        torch.equal(counted, visible[points.numpy().tobytes()])
        for points, counted in zip(*fed["visible"][1:], strict=True)
    )


def test_a_dropped_joint_gives_no_gradient_and_a_learnt_one_decodes_to_its_place():
    logits, target = torch.zeros(1, 2, 16, 12, requires_grad=True), torch.tensor([[[21.3, 40.6], [9.0, 9.0]]])
    optimiser = torch.optim.Adam([logits], 0.3)
    for _ in range(200):
        optimiser.zero_grad()
        heat_map_loss(logits, target, torch.tensor([[True, False]])).backward()
        optimiser.step()
    assert not logits[0, 1].any()
    assert decode(logits.detach())[0, 0, :2].tolist() == pytest.approx([21.3, 40.6], abs=0.2)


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
    photographs = dataset / "annotations/person_keypoints_val.json"
    whole = synth.run_study(dataset, tmp_path / "whole", photographs, seeds=1, backbone=backbone, **TINY)
    assert all(history[0][-1] < history[0][0] for history in whole["losses"].values())
    assert "noise" in whole["conclusion"]
    assert {row["arm"] for row in whole["photographs"]["arms"]} == {*trainer.ARMS, "constant mean pose"}

    batches = trainer.batches

    def interrupted(crops, counted, seed, epoch, size):
        if epoch == 3:
            raise KeyboardInterrupt
        return batches(crops, counted, seed, epoch, size)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "batches", interrupted)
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
    assert np.median(np.abs(np.subtract(again[0]["keypoints"], first[0]["keypoints"]))) < 0.5
