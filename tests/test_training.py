import ast
import json
import shutil
import tomllib
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rtmlib import RTMPose

import synth
from synth.anatomy.keypoints import ANATOMICAL, COCO, KEYPOINT_SETS
from synth.dataset.crops import Crops
from synth.dataset.layout import Dataset
from synth.dataset.real import RealFile
from synth.evaluation.marker_alignment import align
from synth.geometry.camera import Camera
from synth.training import mediapipe_files, trainer
from synth.training.batches import Batches, People
from synth.training.inference import locate, locate_in
from synth.training.model_files import load_network, save_network, starting_network
from synth.training.network import UNKNOWN, Layout
from synth.training.onnx_export import export_onnx, pose2sim_lines
from synth.training.train import real_crops
from synth.training.trainer import Budget, fit
from synth.training.validation import box_errors
from synth.vision.files import video_frames

from .helpers import SECRET, holds, load, refusal
from .networks import save_tiny

HALPE = KEYPOINT_SETS["halpe26"]


@pytest.fixture(scope="module")
def real(dataset, tmp_path_factory):
    """The test split, as a COCO file from elsewhere."""
    folder = tmp_path_factory.mktemp("real") / SECRET
    shutil.copytree(dataset / "images/test", folder / "images")
    content = load(dataset, split="test") | {"info": {}, "licenses": [{"id": 4, "name": "Attribution License"}]}
    content["images"] = [image | {"license": 4} for image in content["images"]]
    (folder / "people.json").write_text(json.dumps(content))
    return folder / "people.json"


@pytest.fixture(scope="module")
def model(dataset, real, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    synth.train(dataset, out, real, epochs=3, batch=8)
    return out


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    return save_tiny("resnet", tmp_path_factory.mktemp("resnet"))


def through_rtmlib(onnx_file, network, image, box):
    """rtmlib's keypoints and scores, and the network's own on the very crop that rtmlib made."""
    pose = RTMPose(str(onnx_file), network.layout.size)
    keypoints, scores = pose(image, [box])
    crop, centre, scale = pose.preprocess(image, box)
    rgb = torch.tensor((crop * pose.std + pose.mean)[..., ::-1] / 255, dtype=torch.float32).permute(2, 0, 1)
    with torch.no_grad(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        own = network.cpu()(rgb[None])[0, : len(network.layout.points.names)].numpy()
    in_crop = (keypoints[0] - centre + scale / 2) / scale * network.layout.size
    return np.c_[in_crop, scores[0]], np.c_[own[:, :2].clip(0, np.array(network.layout.size) - 0.5), own[:, 2]]


def test_rtmlib_gets_the_torch_models_keypoints_and_confidences(model, dataset):
    labels = load(dataset)
    person = max(labels["annotations"], key=lambda each: each["area"])
    name = next(image["file_name"] for image in labels["images"] if image["id"] == person["image_id"])
    x, y, width, height = person["bbox"]
    image, network = cv2.imread(str(dataset / "images/train" / name)), load_network(model)[0]
    theirs, ours = through_rtmlib(model / "model.onnx", network, image, [x, y, x + width, y + height])
    assert theirs.shape == (26, 3)
    assert np.abs(theirs - ours)[:, :2].max() < 0.3
    assert np.abs(theirs - ours)[:, 2].max() < 0.01


def test_a_model_folder_has_its_lines_and_licences_and_names_nobody(model, dataset, real):
    pose = tomllib.loads((model / "pose2sim.toml").read_text())["pose"]
    mode = ast.literal_eval(pose["mode"])
    assert pose["pose_model"] == "Body_with_feet"
    assert (mode["pose_model"], mode["pose_input_size"]) == (str(model / "model.onnx"), [256, 256])
    card = (model / "README.md").read_text()
    assert all(terms in card for terms in ("Apache-2.0", "Attribution License", "CC0"))
    assert "data:image/jpeg" in (model / "report.html").read_text()
    assert not holds(model, SECRET)
    assert b"mediapipe_network.py" not in (model / "model.onnx").read_bytes()
    assert synth.train(dataset, model, real, epochs=3, batch=8) == json.loads((model / "report.json").read_text())
    with pytest.raises(synth.SynthError, match="other settings"):
        synth.train(dataset, model, epochs=3, batch=8)


def test_the_starting_model_finds_what_annotators_clicked_and_is_unsure_without_a_person(data):
    file, network = RealFile(data / "photos/person_keypoints.json"), starting_network("mediapipe", Layout(COCO, (0, 0)))
    rows = [(image, [each for each in people if each["num_keypoints"] == 17]) for image, people in file.read(COCO)]
    crops = Crops([row for row in rows if row[1]][:10], file.folder, COCO, network.layout.size)
    assert np.median(box_errors(crops, locate(network, crops))) < 0.025
    wall = np.full((200, 200, 3), 140, np.uint8)
    assert locate_in(network, wall, np.array([[50.0, 20, 80, 160]]))[..., 2].max() < 0.3


def test_predict_follows_a_walker_and_writes_pose2sims_files_and_an_overlay(model, data, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "cam01.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 20, (720, 1280))
    for frame in islice(video_frames(data / "lab/four_cameras/cam03.mp4"), 0, 30, 6):
        video.write(cv2.resize(frame, (720, 1280)))
    video.release()
    people = synth.predict(model, tmp_path / "cam01.mp4", tmp_path / "pose", "openpose")
    assert [each["frame"] for each in people] == [0, 1, 2, 3, 4]
    for person in people:
        points = dict(zip(HALPE.names, np.reshape(person["keypoints"], (26, 3)), strict=True))
        heights = [points[name][1] for name in ("head", "neck", "hip", "left_knee", "left_ankle")]
        assert heights == sorted(heights)
        assert person["score"] > 0.5
        assert len(person["occluded"]) == 26
    last = json.loads((tmp_path / "pose/cam01_json/cam01_000004.json").read_text())
    assert last["people"][0]["pose_keypoints_2d"] == people[-1]["keypoints"]
    synth.predict(model, tmp_path / "cam01.mp4", tmp_path / "overlay.mp4", detect=False)
    assert [frame.shape for frame in video_frames(tmp_path / "overlay.mp4")] == [(1280, 720, 3)] * 5
    with pytest.raises(synth.SynthError, match="overwritten"):
        synth.predict(model, tmp_path / "cam01.mp4", tmp_path / "cam01.mp4")


def test_evaluate_reads_both_kinds_of_prediction_for_a_dataset(model, dataset, tmp_path):
    synth.predict(model, dataset, tmp_path / "found.json", detect=False)
    synth.predict(model, dataset, tmp_path / "found", "openpose", detect=False)
    coco, openpose = (
        synth.evaluate(dataset, tmp_path / name, tmp_path / f"{name}.out") for name in ("found.json", "found")
    )
    assert coco["splits"] == ["test"]
    assert coco["overall"]["pck"] == openpose["overall"]["pck"]


@pytest.mark.parametrize("kind", ["vitpose", "dinov2"])
def test_transformers_models_learn_and_are_saved_and_exported(kind, dataset, tmp_path):
    network = starting_network(save_tiny(kind, tmp_path / kind), Layout(ANATOMICAL, (64, 64)))
    crops = synth.open_dataset(dataset, skeleton="anatomical", size=network.layout.size)
    history = fit(network, Batches(network.layout, People([crops]), None, 4, 0), Budget(epochs=3), tmp_path)
    assert history.losses[-1] < history.losses[0]
    save_network(network, tmp_path / "weights.pt")
    (tmp_path / "model.onnx").write_bytes(export_onnx(network))
    image = cv2.imread(str(next(dataset.glob("images/train/*.jpg"))))
    theirs, ours = through_rtmlib(tmp_path / "model.onnx", load_network(tmp_path)[0], image, [10, 10, 90, 110])
    assert np.median(np.abs(theirs - ours)) < 0.3


def test_a_heat_map_is_read_where_it_was_taught_and_a_dropped_joint_gives_no_gradient(resnet):
    network = starting_network(resnet, Layout(COCO, (48, 64), auxiliary=False))
    logits = torch.zeros(1, 17, 16, 12, requires_grad=True)
    network.maps = lambda images: logits
    batch = {"images": torch.zeros(1, 3, 64, 48), "keypoints": torch.tensor([21.3, 40.6]).expand(1, 17, 2)}
    batch |= {"flags": torch.full((1, 17), 2), "counted": torch.arange(17)[None] == 0}
    optimiser = torch.optim.Adam([logits], 0.3)
    for _ in range(150):
        optimiser.zero_grad()
        network.loss(batch).backward()
        optimiser.step()
    assert not logits[0, 1:].any()
    assert network.decode(batch)[0, 0, :2].tolist() == pytest.approx([21.3, 40.6], abs=0.2)


def test_photographs_are_in_every_batch_and_teach_only_the_annotators_outputs(dataset, real):
    network = starting_network("mediapipe", Layout(HALPE, (0, 0)))
    ours = People([synth.open_dataset(dataset, skeleton="halpe26", size=network.layout.size)])
    photographs = People([real_crops(RealFile(real), network.layout.size)])
    for number in range(3):
        counted = Batches(network.layout, ours, photographs, 8, 0)[number]["counted"]
        assert counted[:, :26].any(1).tolist() == [True] * 6 + [False] * 2 == (~counted[:, 26:].any(1)).tolist()
    batch = Batches(network.layout, None, photographs, 2, 0)[0]
    network.loss(batch | network.encode(batch["images"])).backward()
    moved = network.head.weight.grad[..., :2].flatten(1).any(1) | network.head.reweighting.grad.any(1)
    assert moved[26:].any()
    assert not moved[:26].any()


@pytest.mark.parametrize("pulled", [True, False])
def test_joints_that_mediapipe_knows_are_held_near_its_own_and_other_keypoints_are_free(dataset, pulled):
    layout = Layout(ANATOMICAL, (256, 256))
    people = People([synth.open_dataset(dataset, skeleton="anatomical", size=layout.size)])
    torch.manual_seed(0)
    network, batch = starting_network("mediapipe", layout), Batches(layout, people, None, 4, 0)[0]
    network.pull *= pulled
    batch |= network.encode(batch.pop("images")) | {"counted": torch.ones_like(batch["counted"])}
    start = network.decode(batch).detach()[..., :2]
    batch["keypoints"], optimiser = start + 8, torch.optim.Adam(network.head.parameters(), 0.003)
    for _ in range(200):
        optimiser.zero_grad()
        network.loss(batch).backward()
        optimiser.step()
    moved = dict(zip(ANATOMICAL.names, (network.decode(batch)[..., :2] - start).mean((0, 2)).tolist(), strict=False))
    assert moved["left_asis"] == pytest.approx(8, abs=0.5)
    assert 0 < moved["left_hip"] < 4 if pulled else moved["left_hip"] == pytest.approx(8, abs=0.5)


def test_a_keypoint_that_no_marker_informed_is_not_taught_as_absent(dataset):
    image, (person, *_) = next(row for row in Dataset(dataset).read("train", "coco") if row[1])
    keypoints = np.tile([*np.add(person["bbox"][:2], np.divide(person["bbox"][2:], 2)), 2], (17, 1))
    keypoints[[1, 15]] = 0
    causes = ["visible", "unmeasured", *["visible"] * 13, "outside", "visible"]
    rows = [(image, [person | {"keypoints": keypoints, "occlusion": causes}])]
    crops, layout = Crops(rows, dataset / "images/train", COCO, (64, 64)), Layout(COCO, (64, 64), auxiliary=False)
    flags = Batches(layout, People([crops]), None, 2, 0)[0]["flags"][0]
    assert flags[[0, 1, 15]].tolist() == [2, UNKNOWN, 0]


@pytest.mark.parametrize("validation_seconds", [0, 3, 7, 11])
def test_training_keeps_to_its_time_and_to_the_best_weights_across_an_interruption(
    dataset, resnet, tmp_path, monkeypatch, validation_seconds
):
    """On a simulated clock, by which a step takes 2 s and writing a checkpoint 3 s."""
    layout, errors, seen, spent = Layout(COCO, (64, 64)), iter([3, 1, None, *[2] * 10]), [], []
    batches = Batches(layout, People([synth.open_dataset(dataset, size=(64, 64))]), None, 2, 0)

    def taking(seconds, function):
        return lambda *arguments: spent.append(seconds) or function(*arguments)

    def validate():
        seen.append(network.head.weight.clone())
        if (error := next(errors)) is None:
            raise KeyboardInterrupt
        spent.append(validation_seconds)
        return error

    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: sum(spent)))
    monkeypatch.setattr(trainer, "_step", taking(2, trainer._step))
    monkeypatch.setattr(torch, "save", taking(3, torch.save))
    network = starting_network(resnet, layout)
    with pytest.raises(KeyboardInterrupt):
        fit(network, batches, Budget(seconds=80), tmp_path, validate)
    while spent[-1] == 2:  # the steps since the last checkpoint are lost
        spent.pop()
    network = starting_network(resnet, layout)
    history = fit(network, batches, Budget(seconds=80), tmp_path, validate)
    assert 60 < sum(spent) <= 80
    assert history.errors[:3] == [3, 1, 2]
    assert torch.equal(network.head.weight, seen[1])


def test_another_skeleton_reaches_pose2sim_as_a_tree_of_all_its_keypoints(tmp_path):
    def ids(nodes):
        return {node["name"]: node["id"] for node in nodes} | {
            name: number for node in nodes for name, number in ids(node.get("children", [])).items()
        }

    path = tmp_path / 'O\'Neil "é" lab' / "model.onnx"
    pose = tomllib.loads(pose2sim_lines(Layout(ANATOMICAL, (256, 256)), path))["pose"]
    assert sorted(ids(pose["CUSTOM"]).values()) == list(range(len(ANATOMICAL.names)))
    assert ids(pose["CUSTOM"])["RKnee"] == 14
    assert ast.literal_eval(pose["mode"])["pose_model"] == str(path)


def test_bad_input_is_refused_with_its_cause(dataset, tmp_path, monkeypatch):
    assert "not a finished dataset" in refusal("train", tmp_path, "--out", tmp_path / "model")
    (tmp_path / "notes.txt").write_text("mine")
    for message, call in {
        "already holds something else": lambda: synth.train(dataset, tmp_path),
        "above 0": lambda: synth.train(dataset, tmp_path / "model", minutes=0),
        "keep or drop": lambda: synth.train(dataset, tmp_path / "model", occluded="self"),
        "cannot be loaded": lambda: synth.train(dataset, tmp_path / "model", start=dataset),
        "not a weights file": lambda: synth.predict(tmp_path / "notes.txt", dataset),
        "does not exist": lambda: synth.predict(tmp_path, tmp_path / "walk.mp4"),
    }.items():
        with pytest.raises(synth.SynthError, match=message):
            call()
    monkeypatch.setattr(mediapipe_files, "_from_npm", lambda name: b"something else")
    with pytest.raises(synth.SynthError, match="could not be downloaded"):
        mediapipe_files.network_file({"file": "other.tflite", "generation": 1, "sha256": "0" * 64})


@settings(max_examples=4)
@given(st.floats(-0.3, 1.5), st.floats(0, 6.28))
def test_alignment_recovers_the_camera_and_the_clock_and_notices_a_swap(offset, bearing):
    random, times = np.random.default_rng(0), np.arange(300)[:, None, None] / 100
    swing = 0.2 * np.sin(times * random.uniform(2, 8, (12, 3)))
    joints = random.uniform(-0.6, 0.6, (12, 3)) + swing + times * (0.5, 0, 0)
    joint_times, rows = np.arange(len(joints)) / 100, np.arange(0, 160, 4) + round(100 * offset)
    target = joints.mean((0, 1))
    camera = Camera.aimed("a", (1280, 720), target + (6 * np.cos(bearing), 6 * np.sin(bearing), 0.5), target, 900)
    keypoints = camera.project(joints[rows.clip(0, len(joints) - 1)].reshape(-1, 3))[0].reshape(-1, 12, 2)
    keypoints[(rows < 0) | (rows >= len(joints))] = np.nan
    flips = [1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10]
    keypoints[20] = keypoints[20, flips]
    found = align(replace(camera, R=np.eye(3), t=np.zeros(3)), np.arange(40) * 0.04, keypoints, joint_times, joints)
    assert found.offset == pytest.approx(round(offset, 2), abs=0.005)
    assert np.linalg.norm(found.camera.eye - camera.eye) < 0.05
    assert set(found.swapped(keypoints, flips).nonzero()[0]) == {20}
