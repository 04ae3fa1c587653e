"""The pictures that `predict` runs on: image files, videos, a dataset, or the images of a COCO file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import orjson

from synth.dataset.crops import read_image
from synth.dataset.layout import DESCRIPTION, Dataset
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.vision.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_video, open_video, video_frames


@dataclass(frozen=True)
class Frame:
    """One picture to run on."""

    image_id: int | str
    file_name: str
    pixels: Array
    """BGR."""
    boxes: Array
    """(people, 4) those that the source gives, or else the whole picture."""
    index: int | None = None
    """In its video, from 0."""


def read_frames(paths: Sequence[Path], split: str | None = None) -> tuple[int, Iterator[Frame]]:
    """How many frames there are, as far as videos' headers tell, and the frames."""
    labelled = [path for path in paths if path.suffix.lower() == ".json" or (path / DESCRIPTION).exists()]
    if labelled and len(paths) > 1:
        raise SynthError(f"Give {labelled[0]} alone: a dataset or a COCO file has image ids of its own.")
    if split and not (labelled and labelled[0].is_dir()):
        raise SynthError("--split is for a dataset's folder.")
    if labelled and labelled[0].is_dir():
        dataset = Dataset(labelled[0])
        split = split or next(each for each in ("test", "val", "train") if each in dataset.splits)
        dataset.annotation_file(split)
        return dataset.sizes[split], _labelled(dataset.read(split, "coco"), labelled[0] / "images" / split)
    if labelled:
        rows, folder = read_coco(labelled[0])
        return len(rows), _labelled(iter(rows), folder)
    files = [file for path in paths for file in _files(path)]
    total = sum(max(1, int(open_video(file).get(cv2.CAP_PROP_FRAME_COUNT))) if is_video(file) else 1 for file in files)
    return total, _unlabelled(files)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise SynthError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    known = IMAGE_SUFFIXES + VIDEO_SUFFIXES
    files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in known and file.name[0] != "."]
    if not files:
        raise SynthError(f"{path} holds no images or videos, and is not a finished dataset.")
    return files


def _unlabelled(files: list[Path]) -> Iterator[Frame]:
    ids = count(1)
    for file in files:
        for index, pixels in enumerate(video_frames(file)) if is_video(file) else [(None, read_image(file))]:
            yield Frame(next(ids), str(file), pixels, np.array([[0, 0, *pixels.shape[1::-1]]], float), index)


def _labelled(rows: Iterator[tuple[Any, Any]], folder: Path) -> Iterator[Frame]:
    for image, people in rows:
        boxes = np.array([each["bbox"] for each in people if not each.get("iscrowd")], float).reshape(-1, 4)
        yield Frame(image["id"], image["file_name"], read_image(folder / image["file_name"]), boxes)


def read_coco(path: Path) -> tuple[list[tuple[Any, Any]], Path]:
    """Each image of any COCO file that has people's boxes, with those people; and the folder of the images."""
    try:
        content = orjson.loads(path.read_text(encoding="utf-8-sig"))
        people = defaultdict(list)
        for each in content["annotations"]:
            if not each.get("iscrowd") and each.get("category_id", 1) == 1 and min(each["bbox"][2:]) > 0:
                people[each["image_id"]].append(each)
        rows = [(image, people[image["id"]]) for image in content["images"] if people[image["id"]]]
        first = rows[0][0]["file_name"]
    except (ValueError, KeyError, TypeError, IndexError):
        raise SynthError(f"{path} is not a COCO file with images and people's boxes.") from None
    split, root = path.stem.rpartition("_")[2], path.resolve().parent
    folders = [root / "images", root, root.parent / "images" / split, root.parent / split]
    folder = next((folder for folder in folders if (folder / first).is_file()), None)
    if folder is None:
        raise SynthError(f"{path} names {first}, which is in none of {', '.join(map(str, folders))}.")
    return rows, folder
