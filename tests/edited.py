"""Copies of a dataset with other labels or another description, which are far quicker to make than to render."""

import json
import os
import shutil
from collections import defaultdict
from itertools import cycle


def same(record):
    return record


def emptied(person):
    """As a person under 32×32 pixels is stored."""
    return person | {"keypoints": [0] * len(person["keypoints"]), "num_keypoints": 0}


def rewrite(path, change):
    content = json.loads(path.read_text())
    path.unlink()  # it is a hard link to the original
    path.write_text(json.dumps(change(content)))


def edited(dataset, out, person=same, image=same, splits=None, description=same):
    """`person`, `image` and `description` give each new record from the old. `splits` are those to keep."""
    shutil.copytree(dataset, out, copy_function=os.link, ignore=shutil.ignore_patterns(".work", "checksums.sha256"))

    def labels(old):
        return old | {"images": list(map(image, old["images"])), "annotations": list(map(person, old["annotations"]))}

    def described(old):
        old["counts"]["splits"] = {split: old["counts"]["splits"][split] for split in splits or old["counts"]["splits"]}
        return description(old)

    for path in list((out / "annotations").iterdir()):
        rewrite(path, labels)
    rewrite(out / "dataset.json", described)
    return out


def repeated(dataset, out, size):
    """The train split alone, repeated up to so many images."""
    edited(dataset, out, splits=["train"])
    shutil.rmtree(out / "images")
    (out / "images/train").mkdir(parents=True)

    def labels(old):
        people, new = defaultdict(list), old | {"images": [], "annotations": []}
        for person in old["annotations"]:
            people[person["image_id"]].append(person)
        for number, image in zip(range(1, size + 1), cycle(old["images"])):
            new["images"].append(image | {"id": number, "file_name": f"{number:08d}.jpg"})
            new["annotations"] += [person | {"image_id": number} for person in people[image["id"]]]
            if not (copy := out / f"images/train/{number:08d}.jpg").exists():
                os.link(dataset / "images/train" / image["file_name"], copy)
        return new

    def counted(old):
        old["counts"]["splits"]["train"]["images"] = size
        return old

    for kind in "person", "anatomical":
        rewrite(out / f"annotations/{kind}_keypoints_train.json", labels)
    rewrite(out / "dataset.json", counted)
    return out
