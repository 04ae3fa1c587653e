"""Writes predictions as COCO results, as OpenPose files or as a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.drawing import draw_people
from synth.dataset.video import video_writer
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.storage.files import new_folder
from synth.storage.store import Store
from synth.training.frames import Frame
from synth.training.network import KEYPOINT_THRESHOLD

Prediction = tuple[Frame, Array, list[dict[str, Any]]]
"""A frame, (people, K, 3 or 4) its predictions, and the further fields of each person's COCO result."""
Writer = Callable[[Frame, Array], None]
"""Takes a frame and (people, K, 3 or 4) its predictions."""


def coco_result(image_id: int | str, file_name: str, found: Array) -> dict[str, Any]:
    """One person in COCO's results format, with `occluded` added if the network predicts it."""
    result: dict[str, Any] = {"image_id": image_id, "file_name": file_name, "category_id": 1}
    result |= {"keypoints": found[:, :3].round(3).ravel().tolist(), "score": float(found[:, 2].mean())}
    return result | ({"occluded": found[:, 3].round(3).tolist()} if found.shape[1] > 3 else {})


@contextmanager
def openpose_writer(out: Path) -> Iterator[Writer]:
    """One file for each picture. A video's are named and placed as Pose2Sim's `pose` folder has them."""
    with new_folder(out) as folder:

        def write(frame: Frame, found: Array) -> None:
            stem = Path(frame.file_name).stem
            name = f"{stem}_keypoints.json" if frame.index is None else f"{stem}_json/{stem}_{frame.index:06d}.json"
            if (folder / name).exists():
                raise SynthError(f"Two of the files are named {stem}, and so would their results be. Rename one.")
            people = [{"person_id": [-1], "pose_keypoints_2d": each[:, :3].round(3).ravel().tolist()} for each in found]
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(orjson.dumps({"version": 1.3, "people": people}))

        yield write


@contextmanager
def overlay_writer(out: Path, points: KeypointSet, rate: float) -> Iterator[Writer]:
    """An MP4 of one video's frames with the skeletons drawn on them, at `rate` frames a second."""
    with video_writer(Store.at(out), rate) as add:

        def write(frame: Frame, found: Array) -> None:
            draw(frame.pixels, found, points)
            add(frame.pixels)

        yield write


def draw(image: Array, found: Array, points: KeypointSet) -> None:
    """Draws, in place, the predicted keypoints that Pose2Sim would keep. Those called occluded are rings."""
    people: list[Any] = []
    for each in found:
        flags = (each[:, 2] >= KEYPOINT_THRESHOLD) * (2 - (each[:, 3:] > 0.5).any(1))
        people.append({"keypoints": np.c_[each[:, :2], flags].ravel(), "bbox": [0, 0, *np.ptp(each[:, :2], axis=0)]})
    draw_people(image, people, points)
