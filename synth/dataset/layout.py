"""A dataset on disk: where its files are, and reading them a record at a time."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import ijson

from synth.dataset.description import Description
from synth.dataset.records import AnnotatedImage, CocoImage, Region
from synth.reporting.errors import SynthError, refuse_newer
from synth.storage.store import Store

FORMAT_VERSION = 1
SPLITS = ("train", "val", "test")
DESCRIPTION, CHECKSUMS = "dataset.json", "checksums.sha256"
ANNOTATION_FILES = {
    "coco": "annotations/person_keypoints_{}.json",
    "visible_only": "annotations/person_keypoints_{}_visible_only.json",
    "anatomical": "annotations/anatomical_keypoints_{}.json",
    "coco-annotator": "annotations/annotator_keypoints_{}.json",
}


def image_path(split: str, image: CocoImage) -> str:
    """Where an image is, relative to its dataset."""
    return f"images/{split}/{image['file_name']}"


def map_path(kind: str, split: str, image: CocoImage) -> str:
    """Where an image's depth, parts or surface map is, relative to its dataset."""
    return f"{kind}/{split}/{Path(image['file_name']).stem}.png"


def records(file: Store, section: str) -> Iterator[Any]:
    """The entries of one list, such as `images`, in one of a dataset's COCO files."""
    with file.open() as stream:
        try:
            yield from ijson.items(stream, f"{section}.item", use_float=True)
        except ijson.JSONError:
            raise SynthError(f"{file} is not complete JSON. Copy or download the dataset again.") from None


def user_records(path: Path, prefix: str) -> Iterator[Any]:
    """The values under an ijson prefix, such as `images.item`, in a JSON file that another program wrote."""
    try:
        with path.open("rb") as stream:
            stream.seek(3 * (stream.read(3) == codecs.BOM_UTF8))
            yield from ijson.items(stream, prefix, use_float=True)
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = " ".join(str(error).split("(right here)")[0].split())[:200]  # with the text around the fault
        raise SynthError(f"{path} is not JSON in UTF-8: {cause}") from None
    except OSError as error:
        raise SynthError(f"{path} cannot be read: {error.strerror}.") from None


def joined_records(file: Store) -> Iterator[AnnotatedImage]:
    """Each image of one of our COCO files with its people, and with any `crowds`. Both lists are in one order."""
    annotations = records(file, "annotations")
    waiting = next(annotations, None)
    for image in records(file, "images"):
        own = []
        while waiting is not None and waiting["image_id"] == image["id"]:
            if waiting["iscrowd"]:
                image.setdefault("crowds", []).append({key: waiting[key] for key in Region.__annotations__})
            else:
                own.append(waiting)
            waiting = next(annotations, None)
        yield image, own
    if waiting is not None:
        raise SynthError(f"{file}: annotation {waiting['id']} belongs to no image, or is out of order.")


class Dataset:
    """A finished dataset, in a folder or in a store. Its labels are streamed, and never held in memory."""

    def __init__(self, root: Store | Path | str) -> None:
        self.root = root if isinstance(root, Store) else Store.at(root)

    @cached_property
    def description(self) -> Description:
        """The content of `dataset.json`."""
        try:
            description: Description = (self.root / DESCRIPTION).read_json()
            version = description["format_version"]
        except (FileNotFoundError, NotADirectoryError):
            raise SynthError(
                f"{self.root} is not a finished dataset: it has no {DESCRIPTION}. If a job was stopped, run it again."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise SynthError(f"{self.root / DESCRIPTION} is damaged. Copy or download the dataset again.") from None
        refuse_newer(self.root, version, FORMAT_VERSION)
        return description

    @property
    def sizes(self) -> dict[str, int]:
        """The number of images in each split that has any."""
        return {split: counts["images"] for split, counts in self.description["counts"]["splits"].items()}

    @property
    def splits(self) -> list[str]:
        """The names of the splits that have images."""
        return list(self.sizes)

    def annotation_file(self, split: str, kind: str = "anatomical") -> Store:
        """A split's COCO file of one of the kinds in `ANNOTATION_FILES`."""
        if split not in self.splits:
            raise SynthError(f"{self.root} has no {split} split. It has {', '.join(self.splits)}.")
        if kind not in self.description["annotation_files"]:
            raise SynthError(f"{self.root} has no {kind} keypoints, which only images rendered with Anny have.")
        return self.root / ANNOTATION_FILES[kind].format(split)

    def image_file(self, split: str, image: CocoImage) -> Store:
        """Where one of its images is."""
        if "/" in image["file_name"]:
            raise SynthError(f"{self.root} is damaged: {image['file_name']} is not a file in images/{split}.")
        return self.root / image_path(split, image)

    def read(self, split: str, kind: str = "anatomical") -> Iterator[AnnotatedImage]:
        """Each image of a split with its people, as stored."""
        return joined_records(self.annotation_file(split, kind))
