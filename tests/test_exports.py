import gc
import json
import runpy
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import synth
from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset import formats, layout
from synth.dataset.coco import coco_writer
from synth.dataset.records import region

from .edited import edited, emptied, repeated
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
    labelled = [path for path in files if any(each["num_keypoints"] for each in COCO(path).anns.values())]
    assert len(labelled) >= 8  # in these small images, everyone in one split may be under 32² pixels
    for path in labelled:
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
    people = [each for each in people if each["area"] >= 32**2]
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
    for item, person in zip(
        crops, (each for each in load(dataset)["annotations"] if each["num_keypoints"]), strict=True
    ):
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
        gallery.read_text().count("data:image/jpeg")
        == sum(image["conditions"]["occluder"] for image in load(dataset)["images"])
        > 0
    )
    assert "did you mean 'light'" in refusal("preview", dataset, "--where", "lihgt=low")


def test_sigmas_are_mmposes_and_reach_every_format(dataset, tmp_path):
    coco = [26, 25, 25, 35, 35, 79, 79, 72, 72, 62, 62, 107, 107, 87, 87, 89, 89]
    published = {
        "coco": coco,
        "halpe26": [*coco, 26, 26, 66, 79, 79, 79, 79, 79, 79],
        "mpii16": [89, 83, 107, 107, 83, 89, 26, 26, 26, 26, 62, 72, 179, 179, 72, 62],
    }
    for name, thousandths in published.items():
        yolo, mmpose = (synth.export(dataset, tmp_path / name / kind, kind, name) for kind in ("yolo", "mmpose"))
        assert (
            yaml.safe_load((yolo / "data.yaml").read_text())["kpt_oks_sigmas"]
            == runpy.run_path(mmpose / "dataset_info.py")["dataset_info"]["sigmas"]
            == load(mmpose)["categories"][0]["sigmas"]
            == [each / 1000 for each in thousandths]
        )


def test_people_without_keypoints_keep_their_box_and_get_no_crop(dataset, tmp_path):
    small = edited(dataset, tmp_path / "small", person=lambda each: emptied(each) if each["id"] % 2 else each)
    stored = load(small)["annotations"]
    exported = load(synth.export(small, tmp_path / "out", skeleton="halpe26"))["annotations"]
    assert [each["bbox"] for each in exported] == [each["bbox"] for each in stored]
    assert {(each["num_keypoints"], any(each["keypoints"])) for each in exported[::2]} == {(0, False)}
    for occluded in "keep", "drop":
        boxes = synth.open_dataset(small, occluded=occluded).column("box").tolist()
        assert boxes == [each["bbox"] for each in stored if each["num_keypoints"]]


@pytest.mark.parametrize("splits", [["train"], ["train", "test"], ["val"], ["test"], ["val", "test"]])
def test_no_trainer_validates_on_its_training_images(dataset, tmp_path, splits):
    copy = edited(dataset, tmp_path / "copy", splits=splits)
    out = synth.export(copy, tmp_path / "yolo", "yolo")
    settings = yaml.safe_load((out / "data.yaml").read_text())
    found = {
        split: {file.name for file in (out / settings[split]).iterdir()} if settings.get(split) else set()
        for split in ("train", "val", "test")
    }
    stored = {split: {file.name for file in copy.glob(f"images/{split}/*") if split in splits} for split in found}
    assert not found["train"] & found["val"]
    assert (found["train"] | found["val"], found["test"]) == (stored["train"] | stored["val"], stored["test"])
    assert bool(found["train"]) == bool(found["train"] and found["val"]) == ("train" in splits)
    assert len(list(out.glob("labels/val/*"))) == len(found["val"])

    lines = (synth.export(copy, tmp_path / "mmpose", "mmpose") / "README.md").read_text().splitlines()
    exec("\n".join(line[4:] for line in lines if line.startswith("    ")), config := {})
    for split in found:
        loader = config[f"{split}_dataloader"]
        assert loader["dataset"]["ann_file"].endswith(f"_{split}.json") if split in splits else loader is None


def test_images_held_out_for_yolo_are_of_other_subjects_where_there_are_enough(dataset, tmp_path):
    def subject(each):
        return each | {"source": each["source"] | {"subject": f"subject-{each['image_id'] % 6}"}}

    many = edited(repeated(dataset, tmp_path / "repeated", 60), tmp_path / "many", person=subject)
    out = synth.export(many, tmp_path / "yolo", "yolo")
    train, val = ({int(file.stem) % 6 for file in out.glob(f"images/{split}/*")} for split in ("train", "val"))
    assert val
    assert not train & val
    assert "by subject" in (out / "README.md").read_text()


def test_checksums_may_be_missing_or_in_any_order(dataset, tmp_path):
    copy = edited(dataset, tmp_path / "copy")
    listed = (dataset / "checksums.sha256").read_text().splitlines(keepends=True)
    (copy / "checksums.sha256").write_text("".join(reversed(listed)))
    first = synth.export(copy, tmp_path / "reversed")
    (copy / "checksums.sha256").unlink()
    second = synth.export(copy, tmp_path / "missing")
    assert (first / "checksums.sha256").read_text() == (second / "checksums.sha256").read_text()
    subprocess.run(["sha256sum", "--quiet", "-c", "checksums.sha256"], cwd=second, check=True)
    next(copy.glob("images/val/*")).unlink()
    with pytest.raises(synth.SynthError, match="jpg is missing"):
        synth.export(copy, tmp_path / "incomplete")
    assert not (tmp_path / "incomplete").exists()


def test_a_format_is_one_file_and_listing_them_imports_nothing_heavy(tmp_path):
    package = shutil.copytree(formats.__path__[0], tmp_path / "more_formats")
    (package / "csv.py").write_text("import numpy")
    script = "import sys, more_formats, synth.cli.datasets; print(more_formats.ExportFormat, 'numpy' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "typing.Literal['coco', 'csv', 'mmpose', 'yolo'] False\n"


@pytest.mark.parametrize("command", ["export", "preview", "open_dataset", "evaluate"])
def test_no_command_keeps_the_labels_that_it_has_read(dataset, tmp_path, monkeypatch, command):
    class Counted(dict):
        """Stands for an annotation's `source`, which every copy of the annotation shares."""

        alive = 0

        def __del__(self):
            Counted.alive -= 1

    def counted(file, read=layout.joined_records):
        for image, people in read(file):
            Counted.alive += len(people)
            yield image, [person | {"source": Counted(person["source"])} for person in people]
        gc.collect()
        at_the_end.append(Counted.alive)

    source, at_the_end = repeated(dataset, tmp_path / "many", 200), []
    monkeypatch.setattr(layout, "joined_records", counted)
    monkeypatch.setattr("synth.evaluation.report.BATCH_IMAGES", 10)
    arguments = {
        "export": (tmp_path / "out", "yolo"),
        "evaluate": (source / "annotations/person_keypoints_train.json", tmp_path),
    }
    getattr(synth, command)(source, *arguments.get(command, ()))
    assert max(at_the_end) < 50


def test_crowds_are_ignored_by_coco_painted_over_for_yolo_and_never_read_as_people(dataset, tmp_path):
    original, copy = layout.Dataset(dataset), layout.Dataset(edited(dataset, tmp_path / "ds"))
    first, people = next(original.read("train", "coco"))
    mask = np.zeros((first["height"], first["width"]), bool)
    mask[16:64, 32:96] = True
    crowd = {"crowds": [region(mask)]}
    for kind in original.description["annotation_files"]:
        file, points = copy.annotation_file("train", kind), KEYPOINT_SETS.get(kind, KEYPOINT_SETS["coco"])
        with coco_writer(file, points) as add:
            for image, annotations in original.read("train", kind):
                add(image | crowd if image == first else image, annotations)
    assert next(copy.read("train", "coco")) == (first | crowd, people)
    assert [problem for problem in synth.validate(tmp_path / "ds") if "checksums" not in problem] == []

    out = synth.export(tmp_path / "ds", tmp_path / "coco", skeleton="halpe26")
    coco = COCO(out / "annotations/person_keypoints_train.json")
    (written,) = coco.loadAnns(coco.getAnnIds(iscrowd=True))
    assert (written["image_id"], written["bbox"], written["keypoints"]) == (first["id"], [32, 16, 64, 48], [0] * 78)
    assert "crowds" not in coco.imgs[first["id"]]

    out, name = synth.export(tmp_path / "ds", tmp_path / "yolo", "yolo"), f"images/train/{first['file_name']}"
    painted, before = (cv2.imread(str(folder / name)).astype(int) for folder in (out, dataset))
    assert np.abs(painted - 114)[18:62, 34:94].max() < 3
    assert np.abs(painted - before)[~mask].mean() < 3
    assert np.abs(before - 114)[mask].mean() > 3
    assert len((out / f"labels/train/{first['id']:08d}.txt").read_text().splitlines()) == len(people)
