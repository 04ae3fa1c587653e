"""People as a PyTorch dataset of crops."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, cast

import cv2
import numpy as np
import torch

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.convert import drop, dropped_causes, find_skeleton, read_as
from synth.dataset.layout import Dataset
from synth.dataset.records import CAUSES, UNMEASURED, Annotation, CocoRow
from synth.geometry.arrays import Array, single
from synth.reporting.errors import SynthError

PADDING = 1.25
_NAMES = ("file_name", "subject", "trial")
_REDUCED = {1: cv2.IMREAD_COLOR, 2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}


def crop_transform(
    box: Array, size: tuple[int, int], zoom: float = 1, turn: float = 0, shift: Array | float = 0, flip: bool = False
) -> Array:
    """(2, 3) from the image's pixels to those of a crop around a COCO box. `shift` is a share of the box."""
    centre = box[:2] + box[2:] * (0.5 + shift) - 0.5
    scale = zoom / PADDING * np.min(np.array(size) / np.maximum(box[2:], 1))
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = scale * np.diag([-1 if flip else 1, 1]) @ rotation
    return np.c_[linear, (np.array(size) - 1) / 2 - linear @ centre]


def crop(path: Path, transform: Array, size: tuple[int, int]) -> torch.Tensor:
    """RGB from 0 to 1, channels first. A large person is decoded at a reduced size, which is quick and averages."""
    shrink = 1 / np.sqrt(abs(np.linalg.det(transform[:, :2])))
    factor = max(each for each in _REDUCED if each == 1 or each <= 1.3 * shrink)
    enlarge = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
    pixels = cv2.warpAffine(read_image(path, factor), transform @ enlarge, size)
    return torch.from_numpy(single(pixels[..., ::-1].transpose(2, 0, 1)) / 255)


def read_image(path: Path, factor: int = 1) -> Array:
    """An image's BGR pixels, reduced by a factor of 1, 2 or 4."""
    image = cv2.imread(str(path), _REDUCED[factor])
    if image is None:
        raise SynthError(f"{path} is missing or not an image.")
    return image


def _mapped(file: IO[bytes], layout: np.dtype) -> Array:
    file.flush()
    return np.asarray(np.memmap(file, layout, "r")) if file.tell() else np.empty(0, layout)


class Crops(torch.utils.data.Dataset[dict[str, Any]]):
    """One item for each person. Augmentation is a function of `seed`, `epoch` and the index alone.

    Boxes and keypoints are kept in a memory-mapped temporary file, which a DataLoader's forked workers share.
    """

    def __init__(
        self,
        rows: Iterable[CocoRow],
        folder: Path,
        points: KeypointSet,
        size: tuple[int, int],
        augment: bool = False,
        seed: int = 0,
    ) -> None:
        self.folder, self.points, self.size, self.augment = folder, points, size, augment
        self.seed, self.epoch = seed, 0
        shape = len(points.names), 3
        labels = ("box", "f8", 4), ("keypoints", "f4", shape), ("unmeasured", "?", shape[:1])
        layout = np.dtype([("image_id", "i8"), *labels, ("names", "i8", 2)])
        with tempfile.TemporaryFile() as numbers, tempfile.TemporaryFile() as text:
            for image, people in rows:
                for person in people:
                    source, start = cast(Annotation, person).get("source"), text.tell()
                    ids = (source["subject"], source["trial"]) if source else ("", "")
                    text.write(json.dumps([image["file_name"], *ids]).encode())
                    unmeasured = np.equal(cast(Annotation, person).get("occlusion", ""), CAUSES[UNMEASURED])
                    keypoints = np.reshape(person["keypoints"], shape)
                    row = image["id"], person["bbox"], keypoints, unmeasured, (start, text.tell())
                    numbers.write(np.array(row, layout).tobytes())
            self._people, self._text = _mapped(numbers, layout), _mapped(text, np.dtype("u1"))

    def __len__(self) -> int:
        return len(self._people)

    def _names(self, person: np.void) -> dict[str, str]:
        return dict(zip(_NAMES, json.loads(self._text[slice(*person["names"])].tobytes()), strict=True))

    def column(self, key: str) -> Array:
        """Everyone's `image_id`, `box` (N, 4) or `keypoints` (N, K, 3) in the image, read-only.

        It also gives their `file_name`, `subject` or `trial`. The last two are empty for photographs.
        """
        if key in _NAMES:
            return np.array([self._names(person)[key] for person in self._people])
        return self._people[key]

    @property
    def flags(self) -> Array:
        """(people, K) COCO's v."""
        return self.column("keypoints")[..., 2]

    def __getitem__(self, index: int) -> dict[str, Any]:
        person, flip = self._people[index], False
        transform = crop_transform(person["box"], self.size)
        if self.augment:
            random = np.random.default_rng([self.seed, self.epoch, index])
            flip = bool(random.random() < 0.5)
            turn = random.normal(0, 0.3) * (random.random() < 0.5)
            box = person["box"] * (1, 1, 1, random.uniform(0.45, 0.8) if random.random() < 0.3 else 1)  # the upper body
            transform = crop_transform(box, self.size, random.uniform(0.8, 1.25), turn, random.normal(0, 0.05, 2), flip)
        keypoints = person["keypoints"][self.points.flips] if flip else person["keypoints"]
        positions = keypoints[:, :2] @ transform[:, :2].T + transform[:, 2]
        inside = ((positions > -0.5) & (positions < np.array(self.size) - 0.5)).all(1)
        visibility = (keypoints[:, 2] * inside).astype(np.int64)
        return {
            "image": crop(self.folder / self._names(person)["file_name"], transform, self.size),
            "keypoints": torch.from_numpy(single(positions * (visibility > 0)[:, None])),
            "visibility": torch.from_numpy(visibility),
            "unmeasured": torch.tensor(person["unmeasured"][self.points.flips] if flip else person["unmeasured"]),
            "to_image": torch.from_numpy(cv2.invertAffineTransform(transform)),
            "flipped": flip,
            "image_id": int(person["image_id"]),
        }


def open_dataset(
    dataset: str | Path,
    split: str = "train",
    skeleton: str = "coco",
    occluded: str = "keep",
    size: tuple[int, int] = (192, 256),
    augment: bool = False,
    seed: int = 0,
) -> Crops:
    """A split as a PyTorch dataset, with one crop for each person who has keypoints.

    An item holds `image` (RGB from 0 to 1, channels first), `keypoints` (K, 2) in the crop's pixels, `visibility`
    (COCO's v), `unmeasured` (true where real video has no label), `to_image` (the 2×3 map from the crop's pixels to the
    image's), `flipped` and `image_id`.

    Args:
        dataset: A dataset's folder.
        split: `train`, `val` or `test`.
        skeleton: A skeleton's name, or a list of keypoints.
        occluded: `keep`, `drop`, or the causes of occlusion to drop. The people are the same either way.
        size: The crop's width and height in pixels.
        augment: Zooms, turns, shifts and mirrors the crops. Set `epoch` on the result for new ones.
        seed: Decides the augmentation.

    Example:
        >>> loader = torch.utils.data.DataLoader(synth.open_dataset("ds", augment=True), 32, shuffle=True)
    """
    source, points, dropped = Dataset(dataset), find_skeleton(skeleton), dropped_causes(occluded)
    rows = (
        (image, [drop(person, dropped) for person in people if person["num_keypoints"]])
        for image, people in read_as(source, split, points)
    )
    return Crops(rows, Path(source.root.url) / "images" / split, points, size, augment, seed)
