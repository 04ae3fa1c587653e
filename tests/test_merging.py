import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import synth
from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset.layout import Dataset
from synth.dataset.leaks import refuse_leaks

from .edited import edited
from .helpers import load, refusal, run
from .released import unpack

NAMES = KEYPOINT_SETS["coco"].names
POSE = [[10 + index, 40 - index, 1 + index % 2] for index in range(17)]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released")) / "dataset"


def photographs(folder, name="person_keypoints.json", shade=0, change=lambda content: None):
    """As labelling tools write them: ids from 0, out of order, with a byte order mark and names of their own."""
    (folder / "images/day 1").mkdir(parents=True)
    files = ["00000001.jpg", "day 1/00000001.PNG"]
    for index, file in enumerate(files):
        Image.new("RGB", (64, 48), (shade, 100 * index, 0)).save(folder / "images" / file)
    person = {"id": 0, "category_id": 7, "bbox": [8, 20, 60, 22], "keypoints": np.ravel(POSE[::-1]).tolist()}
    content = {
        "annotations": [
            person | {"image_id": 0},
            person | {"image_id": 1},
            {"image_id": 0, "category_id": 7, "bbox": [0, 0, 9, 9], "area": 50, "iscrowd": 1},
            {"image_id": 0, "category_id": 1, "bbox": [0, 0, 9, 9]},
        ],
        "images": [
            {"id": 1, "file_name": files[0], "width": 64, "height": 48, "license": 1},
            {"id": 0, "file_name": files[1]},
        ],
        "categories": [
            {"id": 1, "name": "dog"},
            {"id": 7, "name": "Person", "keypoints": [each.replace("_", " ").title() for each in NAMES[::-1]]},
        ],
        "licenses": [{"id": 1, "name": "CC BY-NC <b>2.0"}],
    }
    change(content)
    (folder / name).write_text(json.dumps(content), encoding="utf-8-sig")
    return folder / name


def test_datasets_and_photographs_merge_without_a_collision(dataset, released, tmp_path):
    real, out = photographs(tmp_path / "photos"), tmp_path / "out"
    result = run("export", dataset, released, "--real", real, "--out", out, "--different-people")
    assert "coco-annotator" in result.stderr
    subprocess.run(["sha256sum", "--quiet", "-c", "checksums.sha256"], cwd=out, check=True)
    ids, owners = [], {}
    for split in "train", "val", "test":
        merged = COCO(out / f"annotations/person_keypoints_{split}.json")
        assert len(merged.anns) == len(merged.dataset["annotations"])
        for image in merged.dataset["images"]:
            ids.append(image["id"])
            if (number := image["origin"]["source"]) < 3:
                source, old = [dataset, released][number - 1], image["origin"]["id"]
                people = [
                    e for e in load(source, "annotator_keypoints_{}", split)["annotations"] if e["image_id"] == old
                ]
                assert [each["keypoints"] for each in merged.imgToAnns[image["id"]]] == [e["keypoints"] for e in people]
                assert (out / "images" / split / image["file_name"]).samefile(source / f"images/{split}/{old:08d}.jpg")
                for each in merged.imgToAnns[image["id"]]:
                    for key in each["track_id"], each["source"]["subject"], each["source"]["trial"]:
                        assert owners.setdefault(key, number) == number
    assert ids == list(range(1, 20 + 12 + 2 + 1))

    train = load(out)
    first, second, crowd = train["annotations"][-3:]
    assert first["keypoints"] == second["keypoints"] == np.ravel(POSE).tolist()
    assert (first["category_id"], first["num_keypoints"], crowd["iscrowd"], crowd["num_keypoints"]) == (1, 17, 1, 0)
    licences = {each["id"]: each["name"] for each in train["licenses"]}
    assert "Poly Haven" in licences[train["images"][0]["license"]]
    assert licences[train["images"][-2]["license"]] == "CC BY-NC <b>2.0"
    note = (out / "README.md").read_text()
    assert (note.count("Poly Haven"), note.count("CC BY-NC &lt;b&gt;2.0"), note.count(tmp_path.name)) == (2, 1, 0)


def test_photographs_reach_yolo_in_the_split_that_their_name_gives(dataset, tmp_path):
    real = photographs(tmp_path / "photos", "person_keypoints_val2017.json")
    shutil.move(tmp_path / "photos/images", tmp_path / "elsewhere")
    assert "--real-images" in refusal("export", dataset, real, "--out", tmp_path / "out")
    out = synth.export([dataset, real], tmp_path / "out", "yolo", occluded="drop", real_images=tmp_path / "elsewhere")
    (picture,) = out.glob("images/val/*.png")
    origins = [json.loads(line) for line in (out / "origins.jsonl").read_text().splitlines()]
    assert (len(origins), origins[15]["license"]) == (22, "CC BY-NC <b>2.0")
    assert origins[16] == {"file": f"images/val/{picture.name}", "source": 2, "id": 0, "license": None}
    row = np.loadtxt(out / f"labels/val/{picture.stem}.txt")  # one row: YOLO has no crowds
    assert row[1:5] * (64, 48, 64, 48) == pytest.approx((36, 31, 56, 22), abs=0.01)  # the box ends at the image's edge
    assert row[5:11] * (64, 48, 1, 64, 48, 1) == pytest.approx((0, 0, 0, 11.5, 39.5, 2), abs=0.01)


def test_annotators_keypoints_are_mixed_with_anatomical_ones_only_on_request(dataset, tmp_path):
    real, out = photographs(tmp_path / "photos"), tmp_path / "out"
    other = edited(dataset, tmp_path / "other", description=lambda old: old | {"annotation_files": ["coco"]})
    for source, skeleton in (dataset, "coco"), (dataset, "halpe26"), (other, None):
        with pytest.raises(synth.SynthError, match="--mix-conventions"):
            synth.export(source, out, skeleton=skeleton, real=real)
    with pytest.raises(synth.SynthError, match="not annotators'"):
        synth.export(dataset, out, real=dataset / "annotations/person_keypoints_val.json")
    synth.export(dataset, out, skeleton="halpe26", real=real, mix_conventions=True)
    assert load(out)["annotations"][-2]["keypoints"] == np.ravel(POSE).tolist() + [0] * 27
    assert "mixes two conventions" in (out / "README.md").read_text()


def test_a_picture_is_exported_once_and_never_to_two_splits(dataset, tmp_path):
    train, again, val = (photographs(tmp_path / name) for name in ("train", "again", "valid"))
    assert len(list(synth.export([dataset, dataset, train, again], tmp_path / "out").glob("images/*/*"))) == 22
    with pytest.raises(synth.SynthError, match="the same picture"):
        synth.export(dataset, tmp_path / "leaky", real=[train, val])


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("labelled at 32×48", lambda content: content["images"][0].update(width=32)),
        ("missing or cannot be read", lambda content: content["images"][1].update(file_name="gone.jpg")),
        ("outside its images' folder", lambda content: content["images"][1].update(file_name="../images/00000001.jpg")),
        ("two images with the id 1", lambda content: content["images"][1].update(id=1)),
        ("for image 9, which it does not list", lambda content: content["annotations"][0].update(image_id=9)),
        ("x, y and v", lambda content: content["annotations"][0].update(keypoints=[5, 5, 0.9] * 17)),
        ("entry 2 of annotations: bbox", lambda content: content["annotations"][1].pop("bbox")),
        ("not a COCO keypoint file", lambda content: content["categories"].pop()),
        (
            "none of coco-annotator's",
            lambda content: content["categories"][1].update(keypoints=list("abcdefghijklmnopq")),
        ),
    ],
)
def test_a_faulty_real_file_is_refused_by_its_cause(released, tmp_path, message, change):
    with pytest.raises(synth.SynthError, match=message):
        synth.export(released, tmp_path / "out", real=photographs(tmp_path, change=change))
    assert not (tmp_path / "out").exists()


def test_a_released_dataset_made_again_with_another_seed_is_refused(released, tmp_path):
    def swapped(old):
        train, val = old["counts"]["splits"].values()
        train["subjects"], val["subjects"] = val["subjects"], train["subjects"]
        return old

    other = edited(released, tmp_path / "other", description=swapped)
    assert "would leak" in refusal("export", released, other, "--out", tmp_path / "out", "--different-people")


def test_other_recordings_merge_only_under_one_rule_or_on_the_users_word(released, tmp_path):
    def made(name, rule, **options):
        def described(old):
            trials = [trial | {"fingerprint": name + trial["id"]} for trial in old["trials"]]
            return old | {"split_rule": rule, "trials": trials}

        return Dataset(edited(released, tmp_path / name, description=described, **options))

    first = made("first", "a")
    refuse_leaks([first, made("same", "a")])
    refuse_leaks([made("all", None, splits=["train"]), made("train", None, splits=["train"])])
    for pair in (first, made("pinned", "b")), (first, Dataset(released)), (made("old", None), Dataset(released)):
        with pytest.raises(synth.SynthError, match="--different-people"):
            refuse_leaks(pair)
        refuse_leaks(pair, different_people=True)


def test_one_recording_split_by_time_merges_only_if_it_is_cut_alike(released, tmp_path):
    def made(name, frames):
        def moved(each):
            frame = frames[each["image_id"] in val] + each["image_id"]
            return each | {"source": load(released)["annotations"][0]["source"] | {"frame": frame}}

        return Dataset(edited(released, tmp_path / name, moved, description=lambda old: old | {"split_by": "time"}))

    val = {image["id"] for image in load(released, split="val")["images"]}
    first = made("first", (0, 100))
    refuse_leaks([first, made("alike", (5, 105))])
    with pytest.raises(synth.SynthError, match="is in val in the first, and in train in the second"):
        refuse_leaks([first, made("later", (105, 200))])
