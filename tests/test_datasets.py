import json
import os
import runpy
import shutil
import signal
import subprocess
import sys

import cv2
import jsonschema
import numpy as np
import pytest
import yaml
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import synth
from synth.anatomy.keypoints import KEYPOINT, KEYPOINT_SETS
from synth.anatomy.skeleton import SEGMENTS
from synth.pipeline.job import load_job

from .helpers import SECRET, SYNTH, holds, labels_of, load, refusal, run, until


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
            x, y, _ = np.round(person["keypoints"][3 * KEYPOINT["left_knee"] :][:3]).astype(int)
            if person["visible_fraction"][KEYPOINT["left_knee"]] == 1 and person["bbox"][3] > 60:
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


def test_the_cards_job_gives_the_same_settings_again(dataset, job_file, tmp_path):
    job = json.loads((dataset / "README.md").read_text().split("```")[1].removeprefix("json"))
    (tmp_path / "job.json").write_text(json.dumps(job | {"recordings": [str(job_file.parent)]}))
    assert load_job(tmp_path / "job.json") == load_job(job_file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cuont: 5", "unknown key 'cuont'; did you mean 'count'"),
        ("scene: gaitlab", "gait-lab"),
        ("hard_cases: {group: 2}", "hard_cases.group"),
        ("count: 1\ncount: 2", "given twice"),
        ("count: " + "[" * 50 + "]" * 50, "nested"),
        ("size: [9000, 100]", "size.0"),
        (
            "a: &a [1, 1, 1, 1]\n"
            + "".join(f"{c}: &{c} [{f'*{p}, ' * 9}]\n" for p, c in zip("abcdefg", "bcdefgh", strict=True)),
            "values",
        ),
    ],
)
def test_a_mistake_in_a_job_gets_the_key_and_the_remedy(samples, tmp_path, text, message):
    (tmp_path / "job.yaml").write_text(f"recordings: {samples['walk']}\n{text}")
    with pytest.raises(synth.SynthError, match=message):
        load_job(tmp_path / "job.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_on_windows_is_the_same_job(samples, tmp_path, encoding):
    (tmp_path / "my files").mkdir()
    shutil.copy(samples["walk"], tmp_path / "my files/gång.c3d")
    text = "recordings:\n  - {path: my files/gång.c3d, subject: 010}\n\nscene: mine.yaml\ncount: 7\n"
    (tmp_path / "plain.yaml").write_text(text)
    (tmp_path / "mine.yaml").write_text("places: [park]\n", encoding, newline="\r\n")
    (tmp_path / "windows.yaml").write_text(text.replace("/", "\\"), encoding, newline="\r\n")
    assert load_job(tmp_path / "windows.yaml") == load_job(tmp_path / "plain.yaml")
    assert load_job(tmp_path / "windows.yaml").recordings[0].subject == "010"


def test_the_examples_follow_the_schema_and_load(samples, tmp_path, pytestconfig):
    schema = json.loads(run("schema").stdout)
    examples = shutil.copytree(pytestconfig.rootpath / "examples", tmp_path / "examples")
    (examples / "recordings").mkdir()
    for name in "walk", "static":
        shutil.copy(samples["walk"], examples / f"recordings/{name}.c3d")
    for path in examples.glob("*job.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
        assert load_job(path).recordings


def test_help_and_status_import_nothing_heavy():
    code = (
        "import sys, synth.cli.main, synth.workers.client; print({'torch', 'bpy', 'numpy', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
