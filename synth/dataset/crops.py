"""People as a PyTorch dataset of crops."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.convert import dropped_causes, find_skeleton, read_as
from synth.dataset.layout import Dataset, Record
from synth.geometry.arrays import Array, single
from synth.reporting.errors import SynthError

PADDING = 1.25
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
    image = cv2.imread(str(path), _REDUCED[factor])
    if image is None:
        raise SynthError(f"{path} is missing or not an image.")
    return image


class Crops(torch.utils.data.Dataset[dict[str, Any]]):
    """One item for each person. Augmentation is a function of `seed`, `epoch` and the index alone."""

    def __init__(
        self,
        rows: Iterable[tuple[Record, list[Record]]],
        folder: Path,
        points: KeypointSet,
        size: tuple[int, int],
        augment: bool = False,
        seed: int = 0,
    ) -> None:
        self.folder, self.points, self.size, self.augment = folder, points, size, augment
        self.seed, self.epoch = seed, 0
        self.people = [
            {
                "file_name": image["file_name"],
                "image_id": image["id"],
                "box": np.array(each["bbox"], float),
                "keypoints": np.array(each["keypoints"], np.float32).reshape(-1, 3),
                "source": each.get("source", {}),
            }
            for image, annotations in rows
            for each in annotations
        ]

    def __len__(self) -> int:
        return len(self.people)

    def column(self, key: str) -> Array:
        """Everyone's `image_id`, `box` or `keypoints`, in the image."""
        return np.array([person[key] for person in self.people])

    @property
    def flags(self) -> Array:
        """(people, K) COCO's v."""
        return self.column("keypoints")[..., 2]

    def __getitem__(self, index: int) -> dict[str, Any]:
        person, flip = self.people[index], False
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
            "image": crop(self.folder / person["file_name"], transform, self.size),
            "keypoints": torch.from_numpy(single(positions * (visibility > 0)[:, None])),
            "visibility": torch.from_numpy(visibility),
            "to_image": torch.from_numpy(cv2.invertAffineTransform(transform)),
            "flipped": flip,
            "image_id": person["image_id"],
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
    """Items hold `image`, `keypoints` in the crop, `visibility` (COCO's v), `to_image`, `flipped` and `image_id`.

    With `augment`, crops are zoomed, turned, shifted and mirrored; set `epoch` on the result for new ones.
    """
    source, points = Dataset(dataset), find_skeleton(skeleton)
    rows = read_as(source, split, points, dropped_causes(occluded))
    return Crops(rows, Path(source.root.url) / "images" / split, points, size, augment, seed)
