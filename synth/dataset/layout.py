"""A dataset on disk: where its files are, and reading them a record at a time."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import ijson
import orjson

from synth.dataset.description import Description
from synth.dataset.records import AnnotatedImage, ImageRecord
from synth.reporting.errors import SynthError, refuse_newer
from synth.storage.store import Store

FORMAT_VERSION = 1
DESCRIPTION, CHECKSUMS = "dataset.json", "checksums.sha256"
ANNOTATION_FILES = {
    "coco": "annotations/person_keypoints_{}.json",
    "visible_only": "annotations/person_keypoints_{}_visible_only.json",
    "anatomical": "annotations/anatomical_keypoints_{}.json",
    "coco-annotator": "annotations/annotator_keypoints_{}.json",
}
Record = Any


def image_path(split: str, image: ImageRecord) -> str:
    return f"images/{split}/{image['file_name']}"


def map_path(kind: str, split: str, image: ImageRecord) -> str:
    return f"{kind}/{split}/{Path(image['file_name']).stem}.png"


def records(file: Store, section: str) -> Iterator[Any]:
    with file.open() as stream:
        try:
            yield from ijson.items(stream, f"{section}.item", use_float=True)
        except ijson.JSONError:
            raise SynthError(f"{file} is not complete JSON. Copy or download the dataset again.") from None


def joined_records(file: Store) -> Iterator[AnnotatedImage]:
    """Each image with its annotations. Our files list both in the same order."""
    annotations = records(file, "annotations")
    waiting = next(annotations, None)
    for image in records(file, "images"):
        own = []
        while waiting is not None and waiting["image_id"] == image["id"]:
            own.append(waiting)
            waiting = next(annotations, None)
        yield image, own
    if waiting is not None:
        raise SynthError(f"{file}: annotation {waiting['id']} belongs to no image, or is out of order.")


class Dataset:
    def __init__(self, root: Store | Path | str) -> None:
        self.root = root if isinstance(root, Store) else Store.at(root)

    @cached_property
    def description(self) -> Description:
        try:
            description: Description = (self.root / DESCRIPTION).read_json()
            version = description["format_version"]
        except (FileNotFoundError, NotADirectoryError):
            raise SynthError(
                f"{self.root} is not a finished dataset: it has no {DESCRIPTION}. If a job was stopped, run it again."
            ) from None
        except (orjson.JSONDecodeError, KeyError, TypeError):
            raise SynthError(f"{self.root / DESCRIPTION} is damaged. Copy or download the dataset again.") from None
        refuse_newer(self.root, version, FORMAT_VERSION)
        return description

    @property
    def splits(self) -> list[str]:
        return list(self.description["counts"]["splits"])

    def annotation_file(self, split: str, kind: str = "anatomical") -> Store:
        if split not in self.splits:
            raise SynthError(f"{self.root} has no {split} split. It has {', '.join(self.splits)}.")
        if kind not in self.description["annotation_files"]:
            raise SynthError(f"{self.root} has no {kind} keypoints: its body model has no regressor for them.")
        return self.root / ANNOTATION_FILES[kind].format(split)

    def read(self, split: str, kind: str = "anatomical") -> Iterator[AnnotatedImage]:
        return joined_records(self.annotation_file(split, kind))
