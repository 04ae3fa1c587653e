"""The people that a study's networks are scored on, and how its arms compare on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth.anatomy.keypoints import COCO
from synth.dataset.crops import Crops
from synth.dataset.layout import Record
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array, length
from synth.reporting.errors import SynthError
from synth.training.differences import paired_difference
from synth.training.inference import read_coco

FEWEST_LABELS = 10
"""People in photographs are scored when they have so many keypoints."""
PAIRS = (("all", "visible"), ("random", "visible"), ("all", "random"))
_HIPS = np.array([name.endswith("hip") for name in COCO.names])
_LIMBS = np.arange(len(COCO.names)) >= COCO.names.index("left_shoulder")


@dataclass(frozen=True)
class HeldOut:
    crops: Crops
    groups: Array
    grouped_by: str
    subsets: dict[str, Array]

    def errors(self, located: Array) -> Array:
        """As a share of the box's longer side."""
        truth, boxes = self.crops.column("keypoints"), self.crops.column("box")
        return length(located[..., :2] - truth[..., :2]) / boxes[:, 2:].max(1, keepdims=True)


def synthetic(crops: Crops) -> HeldOut:
    subjects, trials = (np.array([person["source"][key] for person in crops.people]) for key in ("subject", "trial"))
    groups, unit = (subjects, "subject") if len(set(subjects)) > 1 else (trials, "trial")
    return HeldOut(crops, groups, unit, {"visible": crops.flags == 2, "occluded": crops.flags == 1})


def photographs(path: Path, size: tuple[int, int]) -> HeldOut:
    rows, folder = read_coco(path)
    if any(len(each.get("keypoints", ())) != 3 * len(COCO.names) for _, people in rows for each in people):
        raise SynthError(f"{path} must give COCO's 17 keypoints for every person.")
    labelled = [
        (image, [each for each in people if np.count_nonzero(each["keypoints"][2::3]) >= FEWEST_LABELS])
        for image, people in rows
    ]
    crops = Crops(labelled, folder, COCO, size)
    if not len(crops):
        raise SynthError(f"Nobody in {path} has {FEWEST_LABELS} or more labelled keypoints.")
    visible = crops.flags == 2
    subsets = {
        "visible limb joints": visible & _LIMBS,
        "the same without hips": visible & _LIMBS & ~_HIPS,
        "visible hips": visible & _HIPS,
        "occluded": crops.flags == 1,
    }
    return HeldOut(crops, crops.column("image_id"), "photograph", subsets)


def _mean_pose(training: Crops, test: Crops) -> Array:
    """The training set's mean pose in its box, put in each test box."""
    keypoints, boxes, others = training.column("keypoints"), training.column("box"), test.column("box")
    relative = (keypoints[..., :2] - boxes[:, None, :2]) / boxes[:, None, 2:]
    mean = np.ma.average(relative, 0, np.repeat(keypoints[..., 2:] > 0, 2, 2)).filled(0.5)
    return others[:, None, :2] + mean * others[:, None, 2:]


def compare(test: HeldOut, errors: dict[str, Array], training: Crops) -> Record:
    """Errors are in per cent of the box."""
    everything = errors | {"constant mean pose": test.errors(_mean_pose(training, test.crops))[None]}
    return {
        "people": len(test.crops),
        "grouped_by": test.grouped_by,
        "arms": [
            {
                "joints": name,
                "arm": arm,
                "error": float(100 * values[:, counted].mean()),
                "pck": float(np.mean(values[:, counted] <= PCK_SHARE)),
            }
            for name, counted in test.subsets.items()
            if counted.any()
            for arm, values in everything.items()
        ],
        "differences": [
            {"joints": name, "arms": f"{a} − {b}"}
            | paired_difference(100 * errors[a], 100 * errors[b], counted, test.groups)
            for name, counted in test.subsets.items()
            for a, b in PAIRS
        ],
    }
