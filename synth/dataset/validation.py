"""Checks a dataset, a record at a time, and names what is wrong."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, islice, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from synth.anatomy.keypoints import COCO
from synth.dataset.convert import OCCLUDING, drop, select
from synth.dataset.kinetic_checks import kinetic_problems
from synth.dataset.layout import Dataset, image_path, records
from synth.dataset.listing import damaged_files
from synth.dataset.records import CAUSES, Annotation, ImageRecord, Region, camera_of
from synth.geometry.camera import Camera
from synth.reporting import progress
from synth.reporting.errors import SynthError

MOST_PROBLEMS = 100
REPROJECTION_PIXELS = 0.01
_FLAGS = dict.fromkeys(CAUSES, 1) | {"visible": 2, "outside": 0, "unmeasured": 0}


class LeakCheck:
    """Collects which frames of which trials each split shows, and finds what two splits share."""

    def __init__(self) -> None:
        self._frames: dict[str, dict[tuple[str, str], tuple[int, int]]] = defaultdict(dict)

    def add(self, split: str, annotations: Iterable[Annotation]) -> None:
        """Note the people of one image."""
        for source in (annotation["source"] for annotation in annotations):
            key = source["subject"], source["trial"]
            frames = *self._frames[split].get(key, ()), source["frame"]
            self._frames[split][key] = min(frames), max(frames)

    def problems(self, split_by: str) -> Iterator[str]:
        """What is in two splits, although the dataset says that it is split by subject, trial or time."""
        for (first, one), (second, other) in combinations(self._frames.items(), 2):
            subjects = {subject for subject, _ in one} & {subject for subject, _ in other}
            shared = {f"subject {subject}" for subject in subjects if split_by == "subject"}
            for key in one.keys() & other.keys():
                if split_by != "time" or (one[key][0] <= other[key][1] and other[key][0] <= one[key][1]):
                    shared.add(f"trial {key[1]}")
            yield from (f"split leakage: {what} is in both {first} and {second}" for what in sorted(shared))


def validate(dataset: str | Path) -> list[str]:
    """Check a dataset's files, labels and splits.

    Args:
        dataset: The dataset's folder.

    Returns:
        The first 100 problems, as sentences. A sound dataset has none.

    Example:
        >>> synth.validate("ds")
        ['images/val/00000812.jpg has changed: its checksum differs']
    """
    return list(islice(_problems(Dataset(dataset)), MOST_PROBLEMS))


def _problems(dataset: Dataset) -> Iterator[str]:
    leaks = LeakCheck()
    yield from damaged_files(dataset.root)
    with progress.task("Checking labels", dataset.description["counts"]["images"], "images") as advance:
        for split in dataset.splits:
            try:
                for problems in _split(dataset, split, leaks):
                    yield from problems
                    advance(1)
            except (SynthError, FileNotFoundError) as error:
                yield f"{split}: {error}"
            except (KeyError, ValueError, TypeError, IndexError) as error:
                yield f"{split}: a record is malformed ({type(error).__name__}: {error})"
    yield from leaks.problems(dataset.description["split_by"])


def _split(dataset: Dataset, split: str, leaks: LeakCheck) -> Iterator[list[str]]:
    """The problems of each image in turn, and then those of the split as a whole."""
    kinds = dataset.description["annotation_files"]
    categories = {kind: next(records(dataset.annotation_file(split, kind), "categories")) for kind in kinds}
    sizes = {kind: len(category["keypoints"]) for kind, category in categories.items()}
    images = people = last_id = 0
    for rows in zip_longest(*(dataset.read(split, kind) for kind in kinds)):
        image, annotations = next(filter(None, rows))
        if any(row is None or row[0] != image or len(row[1]) != len(annotations) for row in rows):
            yield [f"{split}: the annotation files differ in their images or people, from image {image['id']} on"]
            return
        problems = list(_image(dataset, split, image, last_id))
        camera, last_id, images = camera_of(image), image["id"], images + 1
        for versions in zip(*(others for _, others in rows), strict=True):
            people += 1
            person = dict(zip(kinds, versions, strict=True))
            name = f"annotation {person['anatomical']['id']}"
            problems += [f"{name}: {problem}" for problem in _person(person, people, image, camera, sizes)]
        for crowd in image.get("crowds", ()):
            people += 1
            problems += [f"a crowd: {problem}" for problem in _mask(crowd, camera)]
        leaks.add(split, annotations)
        yield [f"{image_path(split, image)}: {problem}" for problem in problems]
    if images != (expected := dataset.description["counts"]["splits"][split]["images"]):
        yield [f"{split} has {images} images, and dataset.json says {expected}"]
    if strays := max(len((dataset.root / "images" / split).names()) - images, 0):
        yield [f"images/{split} holds {strays} files that no annotation file lists"]


def _person(
    person: dict[str, Annotation], number: int, image: ImageRecord, camera: Camera, sizes: dict[str, int]
) -> Iterator[str]:
    """From their annotation in each kind of file. The other files follow from the two that are checked in full."""
    for kind in "anatomical", "coco-annotator":
        if kind in person:
            yield from _keypoints(person[kind], camera, sizes[kind])
    yield from _mask(person["anatomical"], camera)
    if (person["anatomical"]["category_id"], person["anatomical"]["iscrowd"]) != (1, 0):
        yield "it is not a single person"
    yield from kinetic_problems(person["anatomical"])
    if person["anatomical"]["id"] != number:
        yield "its id is out of sequence"
    if person["coco"] != select(person["anatomical"], image, COCO):
        yield from _keypoints(person["coco"], camera, sizes["coco"])
        yield from _mask(person["coco"], camera)
        yield "the COCO and anatomical files disagree"
    if person["visible_only"] != drop(person["coco"], OCCLUDING):
        yield "the visible-only file does not hold exactly the visible keypoints"


def _image(dataset: Dataset, split: str, image: ImageRecord, last_id: int) -> Iterator[str]:
    if image["id"] <= last_id:
        yield "its id is not above the one before"
    try:
        with (dataset.root / image_path(split, image)).open() as file:
            size = Image.open(file).size
    except OSError:
        yield "it is missing or not an image"
    else:
        if size != (image["width"], image["height"]):
            yield f"it is {size[0]}×{size[1]}, not the stated size"


def _keypoints(annotation: Annotation, camera: Camera, count: int) -> Iterator[str]:
    lists = annotation["keypoints_3d"], annotation["occlusion"], annotation["visible_fraction"], annotation["measured"]
    if len(annotation["keypoints"]) != 3 * count or {len(values) for values in lists} != {count}:
        yield f"it does not have the category's {count} keypoints"
        return
    if annotation["area"] < 32**2 and not annotation["num_keypoints"] and not any(annotation["keypoints"]):
        return  # as in COCO, so small a person has no keypoints
    keypoints = np.array(annotation["keypoints"]).reshape(-1, 3)
    labelled = keypoints[:, 2] > 0
    pixels, inside = camera.project(np.array(annotation["keypoints_3d"]))
    if annotation["num_keypoints"] != labelled.sum():
        yield "num_keypoints is not the number of labelled keypoints"
    if keypoints[:, 2].tolist() != [_FLAGS[cause] for cause in annotation["occlusion"]] or keypoints[~labelled].any():
        yield "v does not agree with the cause of occlusion"
    if ((np.array(annotation["visible_fraction"]) >= 0.5) != (keypoints[:, 2] == 2)).any():
        yield "v does not agree with visible_fraction"
    error = np.abs(pixels - keypoints[:, :2])[labelled].max(initial=0)
    measured = np.not_equal(annotation["occlusion"], "unmeasured")
    if not error <= REPROJECTION_PIXELS or (inside != labelled)[measured].any():
        yield f"reprojection of keypoints_3d misses the keypoints (by up to {error:.2f} px) or the image"


def _mask(annotation: Annotation | Region, camera: Camera) -> Iterator[str]:
    mask = annotation["segmentation"]
    if mask["size"] != [camera.height, camera.width]:
        yield "its mask is not the image's size"
    elif (
        coco_mask.area(mask) != annotation["area"]
        or coco_mask.toBbox(mask).tolist() != annotation["bbox"]
        or not annotation["area"]
    ):
        yield "its area or bbox is not its mask's"
