"""Reads an estimator's output, and refuses what belongs to another dataset or skeleton."""

import json
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from synth.anatomy.keypoints import KEYPOINT_SETS, KeypointSet
from synth.dataset.convert import find_skeleton
from synth.dataset.layout import Dataset, records, user_records
from synth.dataset.records import ImageRecord
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.vision.files import is_video

log = logging.getLogger("synth")
_IMAGE_NAME = re.compile(r"(\d+)(?:_keypoints)?|(\d{8,})_\d+")
"""OpenPose names a file after its image. Pose2Sim adds the image's place in its folder."""
_FRAME_NAME = re.compile(r"(.+)_(\d{1,12})(?:_keypoints)?")
"""Both add the frame, counted from 0, to a video's name."""


@dataclass(frozen=True)
class Detection:
    """One person as an estimator found them."""

    keypoints: Array
    """(K, 3) x and y in pixels, and a confidence; NaN where the estimator gave none."""
    score: float
    keypoints_3d: Array | None = None
    """(K, 3) in metres, along the camera's axes."""


Detections = dict[int, list[Detection]]
"""By image id."""


class Predictions:
    """An estimator's detections in a dataset's images, kept in a temporary database on disk.

    `path` is a COCO results file, or a folder of OpenPose files, as OpenPose and Pose2Sim write them.
    """

    def __init__(self, path: Path, dataset: Dataset) -> None:
        if not path.exists():
            raise SynthError(f"{path} does not exist.")
        self.path, self._dataset, self._sizes = path, dataset, set[int]()
        self._run = sqlite3.connect("").execute
        self._run("CREATE TABLE detections (image, score, keypoints, points, in_world)")
        self._index_images()
        try:
            for image_id, person in self._openpose_people() if path.is_dir() else self._coco_people():
                self._add(image_id, person)
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise SynthError(
                f"{path} is neither COCO results (a list of image_id, keypoints as x, y, confidence, and score) "
                f"nor a folder of OpenPose files: {type(error).__name__}: {error}."
            ) from None
        if not self._sizes:
            raise SynthError(f"{path} holds no predictions.")
        self._run("CREATE INDEX by_image ON detections (image)")

    def _index_images(self) -> None:
        """A sequence's video is known by its number, as in `videos/`, and by its camera's name."""
        self._run("CREATE TABLE images (id INTEGER PRIMARY KEY, split, sequence, frame, file)")
        self._videos: dict[str, set[int]] = {}
        self._has_every_frame = True
        for split, size in self._dataset.sizes.items():
            for image in islice(records(self._dataset.annotation_file(split, "coco"), "images"), size):
                sequence, frame = image.get("sequence_id"), image.get("video_frame", image.get("frame_index"))
                self._run("INSERT INTO images VALUES (?, ?, ?, ?, NULL)", (image["id"], split, sequence, frame))
                self._has_every_frame &= "video_frame" not in image
                for name in (f"{sequence:06d}", image["camera"]["name"].lower()) if sequence is not None else ():
                    self._videos.setdefault(name, set()).add(sequence)
        self._run("CREATE INDEX by_frame ON images (sequence, frame)")

    def _coco_people(self) -> Iterator[tuple[int, Any]]:
        """From a list of results, or else from the annotations of a whole COCO file."""
        listed = next(user_records(self.path, "item"), None) is not None
        for row in user_records(self.path, "item" if listed else "annotations.item"):
            if self._videos and "frame" in row and is_video(video := Path(str(row.get("file_name")))):
                if (image_id := self._image_of_frame(video.stem, int(row["frame"]), self.path)) is not None:
                    yield image_id, row  # on a video, `synth predict` counts ids of its own
            else:
                self._require_image(int(row["image_id"]))
                yield int(row["image_id"]), row

    def _require_image(self, image_id: int) -> None:
        if not self._run("SELECT 1 FROM images WHERE id = ?", (image_id,)).fetchone():
            raise SynthError(
                f"{self.path} has image ids that {self._dataset.root} does not, such as {image_id}. "
                "Use the ids in its annotation files."
            )

    def _openpose_people(self) -> Iterator[tuple[int, Any]]:
        for folder, _, names in os.walk(self.path):
            for file in (Path(folder, name) for name in names if name.endswith(".json") and name[0] != "."):
                if (image_id := self._image_named(file)) is None:
                    continue
                if earlier := self._run("SELECT file FROM images WHERE id = ?", (image_id,)).fetchone()[0]:
                    raise SynthError(
                        f"{earlier} and {file} are both for image {image_id}. Give a folder that holds one run's files."
                    )
                self._run("UPDATE images SET file = ? WHERE id = ?", (str(file), image_id))
                try:
                    content = json.loads(file.read_bytes())  # Pose2Sim writes NaN, which only Python's parser takes
                except ValueError as error:
                    raise SynthError(f"{file} is not JSON: {error}.") from None
                yield from ((image_id, {"keypoints": person["pose_keypoints_2d"]}) for person in content["people"])

    def _image_named(self, file: Path) -> int | None:
        """None for a frame of real video that the dataset does not label."""
        if name := _IMAGE_NAME.fullmatch(file.stem):
            self._require_image(image_id := int(name[1] or name[2]))
            return image_id
        name = _FRAME_NAME.fullmatch(file.stem)
        if not name or not self._videos:
            raise SynthError(
                f"{file} is not named after one of the dataset's images or videos, as 00000001_keypoints.json is. "
                "Run the estimator on its images/ or videos/."
            )
        return self._image_of_frame(name[1], int(name[2]), file)

    def _image_of_frame(self, video: str, frame: int, file: Path) -> int | None:
        sequence = self._sequence_named(video, file)
        found = self._run("SELECT id FROM images WHERE sequence = ? AND frame = ?", (sequence, frame)).fetchone()
        if not found and self._has_every_frame:
            raise SynthError(f"{file} is for a frame that sequence {sequence} of {self._dataset.root} does not have.")
        return found[0] if found else None

    def _sequence_named(self, video: str, file: Path) -> int:
        """A dataset with one sequence leaves no doubt, whatever its video was called."""
        found = self._videos.get(video.lower()) or set().union(*self._videos.values())
        if len(found) > 1:
            raise SynthError(
                f"{file} could be for any of {len(found)} sequences. Name each video after its sequence_id, "
                f"as in {min(found):06d}.mp4, or after its camera if that filmed only one."
            )
        return min(found)

    def _add(self, image_id: int, person: Any) -> None:
        keypoints = np.array(person["keypoints"], float)
        if keypoints.ndim > 1 and keypoints.shape[-1] != 3:
            raise ValueError("each keypoint needs x, y and a confidence")
        keypoints = keypoints.reshape(-1, 3)
        keypoints[~keypoints.any(1) | ~np.isfinite(keypoints).all(1)] = np.nan
        if np.isnan(keypoints).all():  # Pose2Sim keeps an empty place for someone who has left the picture
            return
        score = np.nan_to_num(keypoints[:, 2]).mean() if person.get("score") is None else person["score"]
        points = person.get("keypoints_3d")
        points = None if points is None else np.array(points, float).reshape(keypoints.shape).tobytes()
        in_world = "visible_fraction" in person  # a dataset's own annotation
        self._sizes.add(len(keypoints))
        row = image_id, float(score), keypoints.tobytes(), points, in_world
        self._run("INSERT INTO detections VALUES (?, ?, ?, ?, ?)", row)

    def of(self, image: ImageRecord) -> list[Detection]:
        """The detections in one image."""
        found = []
        query = "SELECT score, keypoints, points, in_world FROM detections WHERE image = ? ORDER BY rowid"
        for score, keypoints, points, in_world in self._run(query, (image["id"],)):
            points = None if points is None else np.frombuffer(points).reshape(-1, 3)
            if points is not None and in_world:
                points = points @ np.transpose(image["camera"]["R"])
            found.append(Detection(np.frombuffer(keypoints).reshape(-1, 3), score, points))
        return found

    def skeleton(self, name: str | None) -> KeypointSet:
        """The named skeleton, or the usual one for as many keypoints as the predictions have."""
        choices = [find_skeleton(name)] if name else list(KEYPOINT_SETS.values())
        for points in choices:
            if self._sizes == {len(points.names)}:
                return points
        known = ", ".join(f"{points.name} has {len(points.names)}" for points in choices)
        raise SynthError(
            f"The predictions have {' or '.join(map(str, sorted(self._sizes)))} keypoints, which "
            f"is another skeleton: {known}. Name theirs with --skeleton."
        )

    def splits(self, wanted: str | None) -> list[str]:
        """The splits to score: the wanted one, or all those that the predictions are for."""
        touched = {row[0] for row in self._run("SELECT DISTINCT split FROM images JOIN detections ON id = image")}
        if wanted and self._dataset.annotation_file(wanted) and wanted not in touched:
            raise SynthError(
                f"The image ids in {self.path} belong to {' and '.join(sorted(touched))}, not to {wanted}. "
                "Predict on that split, or change --split."
            )
        splits = [split for split in self._dataset.splits if split in ({wanted} if wanted else touched)]
        for split in splits if self.path.is_dir() else ():
            if absent := self._run("SELECT count(*) FROM images WHERE split = ? AND file IS NULL", (split,)).fetchone()[
                0
            ]:
                log.warning(
                    "%d images of %s have no file in %s. Their people count as missed.", absent, split, self.path
                )
        return splits
