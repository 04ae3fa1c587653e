import json
import os
import shutil
import signal
import subprocess

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import SEGMENTS

from .helpers import SECRET, SYNTH, holds, labels_of, load, refusal, run, until


def test_annotators_hips_are_wider_than_the_joint_centres(dataset):
    def width(name):
        hips = np.array([each["keypoints_3d"][11:13] for each in load(dataset, name)["annotations"]])
        return np.linalg.norm(hips[:, 0] - hips[:, 1], axis=1).mean()

    assert 1.03 < width("annotator_keypoints_{}") / width("person_keypoints_{}") < 1.6


def test_depth_parts_and_surface_agree_with_the_keypoints_and_masks(dataset):
    content, checked = load(dataset), 0
    for image in content["images"]:
        depth, parts, surface = (
            cv2.imread(str(dataset / kind / "train" / image["file_name"].replace("jpg", "png")), -1)
            for kind in ("depth", "parts", "surface")
        )
        people = [each for each in content["annotations"] if each["image_id"] == image["id"]]
        assert ((parts > 0) == sum(coco_mask.decode(each["segmentation"]) for each in people)).all()
        for person in people:
            x, y, flag = np.round(person["keypoints"][3 * KEYPOINT["left_knee"] :][:3]).astype(int)
            if flag and person["visible_fraction"][KEYPOINT["left_knee"]] == 1 and person["bbox"][3] > 60:
                knee = (
                    np.dot(image["camera"]["R"], person["keypoints_3d"][KEYPOINT["left_knee"]]) + image["camera"]["t"]
                )
                assert 0 < knee[2] - depth[y, x] / 1000 < 0.17
                assert SEGMENTS[parts[y, x] - 1] in ("left_thigh", "left_shank")
                assert (surface[y, x, ::-1] - 32768.0) / 32767 * 1.25 == pytest.approx([0, 0.14, -0.41], abs=0.15)
                checked += 1
    assert checked >= 3


def test_a_killed_run_resumes_on_one_worker_to_the_labels_of_two(job_file, dataset, tmp_path):
    out = tmp_path / "ds"
    process = subprocess.Popen([SYNTH, "generate", job_file, "--out", out, "--workers", "1"], stderr=subprocess.DEVNULL)
    until(lambda: len(list(out.glob(".work/shards/*.json"))) >= 2)
    assert "Another process" in refusal("generate", job_file, "--out", out) or process.poll() is not None
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    first, second = sorted(out.glob("images/train/*.jpg"))[:3:2]
    written = first.stat().st_mtime_ns
    second.unlink()
    assert run("generate", job_file, "--out", out, "--workers", 1).returncode == 0
    assert first.stat().st_mtime_ns == written
    assert labels_of(out) == labels_of(dataset)
    assert synth.validate(out) == []


def test_a_folder_that_holds_something_else_is_left_alone(job_file, dataset, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    before = labels_of(dataset)
    for out, options in (tmp_path, {}), (tmp_path / "thesis.txt", {}), (dataset, {"seed": 1}):
        with pytest.raises(synth.SynthError, match="left as it is"):
            synth.generate(job_file, out, **options)
    with pytest.raises(synth.SynthError, match="left as it is"):
        synth.export(dataset, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["years of work"]
    assert labels_of(dataset) == before


def test_a_planted_name_is_only_in_the_key(dataset, sequences, tmp_path):
    for name in "coco", "yolo", "mmpose":
        synth.export(dataset, tmp_path / name, name)
    synth.preview(dataset, tmp_path / "sheet.jpg")
    assert holds(dataset, SECRET) + holds(sequences, SECRET) + holds(tmp_path, SECRET) == []
    assert holds(dataset, str(dataset.parent)) == []
    assert SECRET in dataset.with_suffix(".key.json").read_text()


def test_sequences_have_fixed_cameras_times_tracks_angles_events_and_video(sequences):
    content = load(sequences)
    side = [image for image in content["images"] if image["camera"]["name"] == "sagittal"]
    people = [each for each in content["annotations"] if each["image_id"] in {image["id"] for image in side}]
    assert len(content["images"]) == 2 * len(side) == 132
    assert len({json.dumps(image["camera"]) for image in side}) == len({each["track_id"] for each in people}) == 1
    assert [image["time"] for image in side] == pytest.approx(np.arange(66) / 20)
    assert max(each["joint_angles"]["left_knee"][0] for each in people) == pytest.approx(62, abs=4)
    strikes = [
        each["source"]["frame"] for each in people if "left_heel_strike" in [event["name"] for event in each["events"]]
    ]
    assert strikes[:2] == pytest.approx([110, 220], abs=6)
    assert cv2.VideoCapture(str(sequences / "videos/train/000001.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 66
    assert synth.validate(sequences) == []


def _edit(change, names=("person_keypoints_{}", "anatomical_keypoints_{}"), split="train"):
    def damage(root):
        for name in names:
            content = load(root, name, split)
            change(content["annotations"][0], root)
            (root / f"annotations/{name.format(split)}.json").write_text(json.dumps(content))

    return damage


DAMAGE = {
    "is missing": lambda root: next(root.glob("images/val/*")).unlink(),
    "checksum": lambda root: next(root.glob("images/val/*")).write_bytes(next(root.glob("images/test/*")).read_bytes()),
    "no annotation file lists": lambda root: (root / "images/val/extra.jpg").touch(),
    "not complete JSON": lambda root: os.truncate(root / "annotations/person_keypoints_val.json", 3000),
    "reprojection": _edit(lambda person, _: person.update(keypoints_3d=np.add(person["keypoints_3d"], 0.01).tolist())),
    "num_keypoints": _edit(lambda person, _: person.update(num_keypoints=1)),
    "area or bbox": _edit(lambda person, _: person.update(area=person["area"] + 9)),
    "visible-only": _edit(lambda person, _: person.update(keypoints=[1] * 51), ["person_keypoints_{}_visible_only"]),
    "malformed": _edit(lambda person, _: person.pop("occlusion")),
    "leakage": _edit(lambda person, root: person.update(source=load(root)["annotations"][0]["source"]), split="val"),
}


@pytest.mark.parametrize("problem", DAMAGE)
def test_validation_names_the_damage(dataset, tmp_path, problem):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    assert synth.validate(copy) == []
    DAMAGE[problem](copy)
    assert problem in "\n".join(synth.validate(copy))
