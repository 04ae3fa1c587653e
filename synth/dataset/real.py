"""COCO keypoint files of photographs that people labelled, to export or train on beside our datasets."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar, cast

import orjson
from PIL import ExifTags, Image
from pydantic import BaseModel, ConfigDict, Field, model_validator

from synth.anatomy.keypoints import KeypointSet
from synth.config.userfiles import validate
from synth.dataset.layout import user_records
from synth.dataset.records import CocoAnnotation, CocoImage, CocoRow
from synth.reporting.errors import SynthError
from synth.storage.store import Store

AREA_OF_BOX = 0.53
"""The share of their box that a person covers, which mmpose assumes when a file gives no `area`."""
_SPLIT_WORDS = {"train": "train(ing)?", "val": "val(id|idation)?", "test": "test(ing)?"}
Id = Annotated[int, Field(gt=-(2**63), lt=2**63)] | str


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class _Category(_Entry):
    id: Id
    name: str = ""
    keypoints: list[str] = []


class _Licence(_Entry):
    id: Id
    name: str = ""
    url: str = ""


class _Image(_Entry):
    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None
    license: Id | None = None
    flickr_url: str | None = None


class _Annotation(_Entry):
    image_id: Id
    category_id: Id | None = None
    iscrowd: Annotated[int, Field(ge=0, le=1)] = 0
    bbox: tuple[float, float, float, float]
    area: float | None = None
    keypoints: list[float] = []
    segmentation: Any = None


Entry = TypeVar("Entry", bound=_Entry)


class RealFile:
    """A COCO keypoint file from elsewhere. Its records are checked, and kept in a temporary database on disk.

    `folder` holds its images: `images`, or else the first usual place that has the file's first image. `split` is the
    one that the name of the file or of its folder gives, as in `person_keypoints_val2017.json`, or else train.
    """

    def __init__(self, path: str | Path, images: str | Path | None = None) -> None:
        self.path = Path(path)
        if any(isinstance(info, dict) and "dropped_occlusion" in info for info in user_records(self.path, "info")):
            raise SynthError(f"{path} holds mocap-synth's labels, not annotators'. Give its dataset's folder instead.")
        category = self._person_category()
        self.names = ["_".join(re.findall(r"[a-z0-9]+", name.lower())) for name in category.keypoints]
        self.licences = {
            str(each.id): f"{each.name} {each.url}".strip() for each in self._entries("licenses", _Licence)
        }
        self.split = _split_named(self.path.stem) or _split_named(self.path.absolute().parent.name) or "train"
        self._database = sqlite3.connect("")
        self._load(category)
        self.sizes = {self.split: self._database.execute("SELECT count(*) FROM images").fetchone()[0]}
        self.folder = self._find_images(images)

    def _entries(self, section: str, model: type[Entry]) -> Iterator[Entry]:
        for number, entry in enumerate(user_records(self.path, f"{section}.item"), 1):
            yield validate(model, entry, f"{self.path}, entry {number} of {section}")

    def _person_category(self) -> _Category:
        found = [each for each in self._entries("categories", _Category) if each.keypoints]
        found = [each for each in found if each.name.lower() == "person"] or found
        if len(found) != 1:
            raise SynthError(f"{self.path} is not a COCO keypoint file: one category, person, must name the keypoints.")
        return found[0]

    def _load(self, category: _Category) -> None:
        run = self._database.execute
        run("CREATE TABLE images (id TEXT PRIMARY KEY, record)")
        run("CREATE TABLE people (image TEXT, record)")
        for image in self._entries("images", _Image):
            if not run("INSERT OR IGNORE INTO images VALUES (?, ?)", (image.id, image.model_dump_json())).rowcount:
                raise SynthError(f"{self.path} has two images with the id {image.id}.")
        for person in self._entries("annotations", _Annotation):
            if person.category_id not in (category.id, None) or min(person.bbox[2:]) <= 0:
                continue
            if len(person.keypoints) not in (0, 3 * len(self.names)) or set(person.keypoints[2::3]) - {0, 1, 2}:
                raise SynthError(
                    f"{self.path}: someone in image {person.image_id} does not have x, y and v (0, 1 or 2) "
                    f"for each of the category's {len(self.names)} keypoints."
                )
            run("INSERT INTO people VALUES (?, ?)", (person.image_id, person.model_dump_json()))
        run("CREATE INDEX by_image ON people (image)")
        if stray := run("SELECT image FROM people WHERE image NOT IN (SELECT id FROM images)").fetchone():
            raise SynthError(f"{self.path} has annotations for image {stray[0]}, which it does not list.")

    def _images(self) -> Iterator[_Image]:
        for (record,) in self._database.execute("SELECT record FROM images ORDER BY rowid"):
            yield _Image.model_validate_json(record)

    def _find_images(self, given: str | Path | None) -> Path:
        if not self.sizes[self.split]:
            raise SynthError(f"{self.path} lists no images.")
        first, here, part = self._name(next(self._images())), self.path.absolute().parent, self.path.stem.split("_")[-1]
        usual = [here / "images", here, here.parent / "images" / part, here.parent / part, here.parent / "images"]
        places = [Path(given)] if given else usual
        for place in places:
            if (place / first).is_file():
                return place
        raise SynthError(
            f"{self.path} names {first}, which is not in {' or '.join(map(str, places))}. "
            "Give the images' folder with --real-images."
        )

    def _name(self, image: _Image) -> str:
        name = PurePosixPath(image.file_name.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise SynthError(f"{self.path} names {name}, outside its images' folder. Make file names relative to it.")
        return str(name)

    def read(self, points: KeypointSet, drop_occluded: bool = False) -> Iterator[CocoRow]:
        """Each image with its people and crowds, in the file's order and under its ids.

        Keypoints are taken by name. Those that the file lacks, or that lie outside the image, are (0, 0, 0).
        """
        rows = [self.names.index(name) if name in self.names else None for name in points.names]
        if set(rows) == {None}:
            raise SynthError(f"{self.path} has none of {points.name}'s keypoints, such as {points.names[0]}.")
        for image in self._images():
            width, height = self._size(image)
            stored = self._database.execute("SELECT record FROM people WHERE image = ? ORDER BY rowid", (image.id,))
            people = [_person(orjson.loads(record), rows, width, height, 1 + drop_occluded) for (record,) in stored]
            changes = {"file_name": self._name(image), "width": width, "height": height}
            yield cast(CocoImage, image.model_dump(exclude_none=True) | changes), people

    def _size(self, image: _Image) -> tuple[int, int]:
        """As trainers see the picture, which is after any turn that its EXIF data ask for."""
        file = self.folder / self._name(image)
        try:
            with Image.open(file) as picture:
                turned = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                width, height = picture.size[:: -1 if turned else 1]
        except (OSError, ValueError, Image.DecompressionBombError):
            raise SynthError(f"{self.path} names {file}, which is missing or cannot be read as an image.") from None
        if (image.width or width, image.height or height) != (width, height):
            raise SynthError(
                f"{file} is {width}×{height}, but was labelled at {image.width}×{image.height} in {self.path}. "
                "Use the pictures as they were labelled, not resized or turned."
            )
        return width, height

    def image_file(self, split: str, image: CocoImage) -> Store:
        """Where one of its images is."""
        return Store.at(self.folder / image["file_name"])


def _split_named(name: str) -> str | None:
    """A name with several, such as train_val, gives the first."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((split for split, form in _SPLIT_WORDS.items() if any(re.fullmatch(form, w) for w in words)), None)


def _person(stored: dict[str, Any], rows: list[int | None], width: int, height: int, least_flag: int) -> CocoAnnotation:
    flat: list[float] = []
    for row in rows:
        x, y, v = stored["keypoints"][3 * row : 3 * row + 3] if row is not None and stored["keypoints"] else (0, 0, 0)
        flat += (x, y, int(v)) if v >= least_flag and -0.5 <= x <= width and -0.5 <= y <= height else (0, 0, 0)
    changes = {
        "category_id": 1,
        "area": stored["area"] or AREA_OF_BOX * stored["bbox"][2] * stored["bbox"][3],
        "keypoints": flat,
        "num_keypoints": sum(v > 0 for v in flat[2::3]),
    }
    return cast(CocoAnnotation, {key: value for key, value in (stored | changes).items() if value is not None})
