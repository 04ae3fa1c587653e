"""Scores a network on people from the datasets that it does not train on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from synth.dataset.convert import read_as
from synth.dataset.crops import Crops
from synth.dataset.layout import Dataset
from synth.dataset.records import camera_of
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array, length
from synth.training.inference import in_image
from synth.training.network import CONFIDENCE_RADIUS, Layout, PoseNetwork
from synth.vision.torch_setup import best_device

CONFIDENCE_BANDS = (0, 0.3, 0.5, 0.7, 0.9, 1)
"""Pose2Sim drops keypoints under 0.3, and people whose mean is under 0.5."""


def box_errors(crops: Crops, located: Array) -> Array:
    """(people, K) distances from the labels, as shares of each box's longer side."""
    truth, boxes = crops.column("keypoints"), crops.column("box")
    return length(located[:, : truth.shape[1], :2] - truth[..., :2]) / boxes[:, 2:].max(1, keepdims=True)


@dataclass(frozen=True)
class Sample:
    """People from one split, spread evenly over it."""

    split: str
    crops: Crops
    millimetres: Array
    """(people, K) the size of a pixel at each keypoint's depth."""

    @classmethod
    def of(cls, datasets: Sequence[Dataset], split: str, layout: Layout, most: int) -> "Sample | None":
        """From about `most` images. None if the split has nobody with keypoints."""
        having, rows, sizes = [each for each in datasets if split in each.splits], [], []
        step = max(1, round(sum(each.sizes[split] for each in having) / most))
        for dataset in having:
            for image, people in islice(read_as(dataset, split, layout.points), 0, None, step):
                camera, path = camera_of(image), dataset.image_file(split, image).url
                people = [each for each in people if each["num_keypoints"]]
                rows.append((image | {"file_name": path}, people))
                sizes += [camera.to_camera(np.array(each["keypoints_3d"]))[:, 2] / camera.K[0, 0] for each in people]
        return cls(split, Crops(rows, Path(), layout.points, layout.size), 1000 * np.array(sizes)) if sizes else None

    def scores(self, located: Array) -> dict[str, Any]:
        """Errors overall and by keypoint, and how true the confidences and the occlusion flags are."""
        names, flags = self.crops.points.names, self.crops.flags
        errors, labelled = box_errors(self.crops, located), flags > 0
        millimetres = errors * self.crops.column("box")[:, 2:].max(1, keepdims=True) * self.millimetres
        confidence, occluded = located[:, : len(names), 2], located[:, : len(names), 3] > 0.5

        def over(mask: Array, values: Array, statistic: Any = np.mean) -> float | None:
            return float(statistic(values[mask])) if mask.any() else None

        def summary(mask: Array) -> dict[str, float | None]:
            middle = over(mask, millimetres, np.median)
            return {"mean_mm": over(mask, millimetres), "median_mm": middle, "pck": over(mask, errors <= PCK_SHARE)}

        hips_and_knees = labelled & [name.partition("_")[2] in ("hip", "knee") for name in names]
        bands = {(low, high): (confidence >= low) & (confidence <= high) for low, high in pairwise(CONFIDENCE_BANDS)}
        near = labelled & (errors <= CONFIDENCE_RADIUS)
        return summary(labelled) | {
            "people": len(flags),
            "hips_and_knees_mm": over(hips_and_knees, millimetres),
            "keypoints": {name: summary(labelled & (np.array(names) == name)) for name in names},
            "confidence": [
                {"confidence": f"{low} to {high}", "keypoints": int(mask.sum()), "share_near": over(mask, near)}
                for (low, high), mask in bands.items()
            ],
            "occluded_called_occluded": over(flags == 1, occluded),
            "visible_called_visible": over(flags == 2, ~occluded),
        }


def validator(network: PoseNetwork, sample: Sample) -> Callable[[], float]:
    """The function that gives the network's mean error, in % of the box, with each miss counted as 10% at most."""
    with torch.no_grad():
        encoded = [
            (network.encode(batch["image"].to(best_device())), batch["to_image"].numpy())
            for batch in torch.utils.data.DataLoader(sample.crops, 16)
        ]

    @torch.no_grad()
    def validate() -> float:
        located = np.concatenate([in_image(network.decode(features), back) for features, back in encoded])
        return float(100 * box_errors(sample.crops, located).clip(max=PCK_SHARE)[sample.crops.flags > 0].mean())

    return validate
