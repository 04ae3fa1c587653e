import json
import runpy
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import synth
from synth.anatomy.keypoints import KEYPOINT_SETS

from .helpers import load, refusal


def self_score(path):
    truth = COCO(path)
    people = [dict(each, score=1) for each in truth.dataset["annotations"] if each["num_keypoints"]]
    scorer = COCOeval(truth, truth.loadRes(people), "keypoints")
    scorer.params.kpt_oks_sigmas = np.array(truth.cats[1]["sigmas"])
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[0]


def assert_reprojects(content):
    images = {image["id"]: image["camera"] for image in content["images"]}
    for person in content["annotations"]:
        turn, *rest = (np.array(images[person["image_id"]][key], float) for key in ("R", "t", "K", "distortion"))
        pixels = cv2.projectPoints(np.array(person["keypoints_3d"]), cv2.Rodrigues(turn)[0], *rest)[0][:, 0]
        keypoints = np.reshape(person["keypoints"], (-1, 3))
        assert np.abs(pixels - keypoints[:, :2])[keypoints[:, 2] > 0].max(initial=0) < 0.01


def test_pycocotools_loads_every_file_and_the_labels_score_1(dataset):
    files = sorted((dataset / "annotations").iterdir())
    assert len(files) == 12
    for path in files:
        assert self_score(path) == pytest.approx(1)
        assert_reprojects(json.loads(path.read_text()))
    assert len(list(dataset.glob("images/*/*.jpg"))) == 20


def test_the_visible_only_file_differs_only_in_its_occluded_keypoints(dataset):
    full, visible = load(dataset), load(dataset, "person_keypoints_{}_visible_only")
    a, b = (
        np.array([each["keypoints"] for each in content["annotations"]]).reshape(-1, 17, 3)
        for content in (full, visible)
    )
    assert full["images"] == visible["images"]
    assert (a[..., 2] == 1).any()
    assert (b == a * (a[..., 2:] == 2)).all()
    assert [each["num_keypoints"] for each in visible["annotations"]] == (b[..., 2] > 0).sum(1).tolist()


@pytest.mark.parametrize("skeleton", [*KEYPOINT_SETS, "nose, neck, left_asis, right_asis"])
def test_every_skeleton_exports_to_coco(dataset, tmp_path, skeleton):
    kept, dropped = (synth.export(dataset, tmp_path / name, "coco", skeleton, name) for name in ("keep", "drop"))
    assert self_score(kept / "annotations/person_keypoints_train.json") == pytest.approx(1)
    a, b = load(kept), load(dropped)
    assert_reprojects(a)
    assert a["images"] == b["images"]
    assert [each["bbox"] for each in a["annotations"]] == [each["bbox"] for each in b["annotations"]]
    assert 1 not in [v for each in b["annotations"] for v in each["keypoints"][2::3]]
    assert a["info"]["convention"]


def test_only_chosen_causes_are_dropped(dataset, tmp_path):
    people = load(synth.export(dataset, tmp_path / "out", occluded="object, person"))["annotations"]
    flags = {(cause, v) for each in people for cause, v in zip(each["occlusion"], each["keypoints"][2::3], strict=True)}
    assert {("self", 1), ("object", 0)} <= flags
    assert not flags & {("object", 1), ("person", 1), ("self", 0)}


def test_yolo_and_mmpose_exports_hold_the_same_labels(dataset, tmp_path):
    yolo, content = synth.export(dataset, tmp_path / "yolo", "yolo"), load(dataset)
    image, person = content["images"][0], content["annotations"][0]
    row = np.loadtxt(yolo / "labels/train" / image["file_name"].replace("jpg", "txt"), ndmin=2)[0]
    size, keypoints = np.array([image["width"], image["height"]]), np.reshape(person["keypoints"], (-1, 3))
    assert np.r_[(row[1:3] - row[3:5] / 2) * size, row[3:5] * size] == pytest.approx(person["bbox"], abs=0.01)
    assert (row[5:].reshape(-1, 3)[:, :2] * size - 0.5)[keypoints[:, 2] > 0] == pytest.approx(
        keypoints[keypoints[:, 2] > 0, :2], abs=0.01
    )
    settings = yaml.safe_load((yolo / "data.yaml").read_text())
    assert (settings["kpt_shape"], settings["flip_idx"]) == (
        [17, 3],
        [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15],
    )
    info = runpy.run_path(synth.export(dataset, tmp_path / "mmpose", "mmpose", "mpii16") / "dataset_info.py")[
        "dataset_info"
    ]
    assert (info["keypoint_info"][0]["swap"], info["keypoint_info"][6]["swap"], len(info["sigmas"])) == (
        "left_ankle",
        "",
        16,
    )


def test_crops_map_back_to_the_labels_and_flips_swap_sides(dataset):
    crops, flips = synth.open_dataset(dataset, augment=True), set()
    for item, person in zip(crops, load(dataset)["annotations"], strict=True):
        back = item["keypoints"].numpy() @ item["to_image"].numpy()[:, :2].T + item["to_image"].numpy()[:, 2]
        order = [0, *(index + (1 if index % 2 else -1) for index in range(1, 17))] if item["flipped"] else slice(None)
        shown = item["visibility"].numpy() > 0
        assert back[shown] == pytest.approx(np.reshape(person["keypoints"], (-1, 3))[order][shown, :2], abs=0.01)
        assert (np.linalg.det(item["to_image"][:, :2]) < 0) == item["flipped"]
        assert item["image"].shape == (3, 256, 192)
        flips.add(item["flipped"])
    assert flips == {True, False}


def test_a_damaged_image_fails_the_checksums_of_an_export_too(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    (copy / "images/train/00000002.jpg").write_bytes(b"damaged")
    out = synth.export(copy, tmp_path / "out", "yolo")
    checked = subprocess.run(["sha256sum", "--quiet", "-c", "checksums.sha256"], cwd=out, capture_output=True)
    assert checked.stdout == b"images/train/00000002.jpg: FAILED\n"


def test_previews_can_be_filtered(dataset, tmp_path):
    _, gallery = synth.preview(dataset, tmp_path / "sheet", ["occluder", "split=train"])
    assert (
        gallery.read_text().count("<figure>")
        == sum(image["conditions"]["occluder"] for image in load(dataset)["images"])
        > 0
    )
    assert "did you mean 'light'" in refusal("preview", dataset, "--where", "lihgt=low")
