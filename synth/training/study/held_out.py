"""The people that a study's networks are scored on, and how its arms compare on them."""

import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from synth.anatomy.keypoints import COCO
from synth.dataset.convert import read_as
from synth.dataset.crops import Crops
from synth.dataset.layout import Dataset
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.training.frames import read_coco
from synth.training.network import Layout
from synth.training.study.differences import paired_difference
from synth.training.validation import box_errors

FEWEST_LABELS = 10
"""People in photographs are scored when they have so many keypoints."""
MOST_FRAMES = 200
"""Of each dataset of video."""
PAIRS = (("all", "visible"), ("random", "visible"), ("all", "random"))


@dataclass(frozen=True)
class HeldOut:
    """Test people, the group that each belongs to, and named (people, K) masks of the keypoints to score."""

    crops: Crops
    groups: Array
    grouped_by: str
    subsets: dict[str, Array]


def synthetic(crops: Crops) -> HeldOut:
    """A dataset's split, grouped by subject, or by trial if it has only one subject."""
    unit = "subject" if len(set(crops.column("subject"))) > 1 else "trial"
    return HeldOut(crops, crops.column(unit), unit, {"visible": crops.flags == 2, "occluded": crops.flags == 1})


def real_tests(paths: list[Path], layout: Layout) -> dict[str, HeldOut]:
    """`video` from those that are datasets, and `photographs` from the one that is a COCO file."""
    folders, files = [path for path in paths if path.is_dir()], [path for path in paths if not path.is_dir()]
    if len(files) > 1:
        raise SynthError("--test takes one COCO file at most, and any number of datasets.")
    tests = {"photographs": photographs(files[0], layout)} if files else {}
    return tests | ({"video": video(folders, layout)} if folders else {})


def video(folders: list[Path], layout: Layout) -> HeldOut:
    """Frames from all splits of datasets, spread evenly over each, and grouped by dataset and trial."""
    rows, groups = [], []
    for number, dataset in enumerate(map(Dataset, folders)):
        step = math.ceil(sum(dataset.sizes.values()) / MOST_FRAMES)
        for split in dataset.splits:
            for image, people in islice(read_as(dataset, split, layout.points), 0, None, step):
                people = [each for each in people if each["num_keypoints"]]
                rows.append((image | {"file_name": dataset.image_file(split, image).url}, people))
                groups += [f"{number} {each['source']['trial']}" for each in people]
    if not groups:
        raise SynthError("Nobody in the datasets of --test has keypoints of this skeleton.")
    crops = Crops(rows, Path(), layout.points, layout.size)
    return HeldOut(crops, np.array(groups), "trial", {"visible": crops.flags == 2, "occluded": crops.flags == 1})


def photographs(path: Path, layout: Layout) -> HeldOut:
    """The well-labelled people of a COCO file, on those of COCO's keypoints that the skeleton has."""
    rows, folder = read_coco(path)
    if any(len(each.get("keypoints", ())) != 3 * len(COCO.names) for _, people in rows for each in people):
        raise SynthError(f"{path} must give COCO's 17 keypoints for every person.")
    names = layout.points.names
    chosen = np.array([[name == other for other in COCO.names] for name in names])
    for _, people in rows:
        people[:] = [
            {"bbox": each["bbox"], "keypoints": (chosen @ np.reshape(each["keypoints"], (-1, 3))).ravel().tolist()}
            for each in people
            if np.count_nonzero(each["keypoints"][2::3]) >= FEWEST_LABELS
        ]
    crops = Crops(rows, folder, layout.points, layout.size)
    if not len(crops):
        raise SynthError(f"Nobody in {path} has {FEWEST_LABELS} or more labelled keypoints.")
    visible, hips = crops.flags == 2, np.isin(names, ["left_hip", "right_hip"])
    limbs = np.isin(names, COCO.names[COCO.names.index("left_shoulder") :])
    subsets = {
        "visible limb joints": visible & limbs,
        "the same without hips": visible & limbs & ~hips,
        "visible hips": visible & hips,
        "occluded": crops.flags == 1,
    }
    return HeldOut(crops, crops.column("image_id"), "photograph", subsets)


def _mean_pose(training: Crops, test: Crops) -> Array:
    """The training set's mean pose in its box, put in each test box."""
    keypoints, boxes, others = training.column("keypoints"), training.column("box"), test.column("box")
    relative = (keypoints[..., :2] - boxes[:, None, :2]) / boxes[:, None, 2:]
    mean = np.ma.average(relative, 0, np.repeat(keypoints[..., 2:] > 0, 2, 2)).filled(0.5)
    return others[:, None, :2] + mean * others[:, None, 2:]


def compare(test: HeldOut, errors: dict[str, Array], training: Crops) -> dict[str, Any]:
    """Each arm's error, in % of the box, and PCK, and the paired differences, from (seeds, people, K) errors."""
    everything = errors | {"constant mean pose": box_errors(test.crops, _mean_pose(training, test.crops))[None]}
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
