"""The two lab clips with marker-based joints, on which any network or estimator is scored alike."""

import json
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
from common import HERE, data, python_with
from movenet import movenet_limbs

import synth
from synth.evaluation.marker_alignment import LIMBS
from synth.footage.scoring import score_keypoints
from synth.geometry.arrays import Array
from synth.training.inference import locate_in
from synth.training.network import PoseNetwork
from synth.vision.files import open_video, video_frames

CLIPS = {"sit_to_stand": 5, "walk": 1}
"""With the step between the frames that are scored. Both have shaped the default model, so neither is a clean test."""


def judges(pictures: list[Path]) -> dict[str, Array]:
    """The limb joints by each off-the-shelf model: MediaPipe, and MoveNet if SYNTH_MOVENET names its file."""
    return {"MediaPipe": mediapipe(pictures)} | movenet_limbs(pictures)


def mediapipe(pictures: list[Path]) -> Array:
    """(pictures, 12, 2) the limb joints that MediaPipe finds, one picture at a time; NaN where it finds nobody."""
    command = [python_with("mediapipe", "mediapipe==0.10.14"), HERE / "transfer_mediapipe.py", *pictures]
    return np.array(json.loads(subprocess.run(command, capture_output=True, check=True).stdout), float)


class Clip:
    """A clip's scored frames as picture files, with the box in which `synth predict` follows the subject in each."""

    def __init__(self, name: str, model: Path, work: Path) -> None:
        self.name, self.folder = name, data() / "lab" / name
        video, began, cpu = self.folder / "video.mp4", time.perf_counter(), time.process_time()
        people = synth.predict(model, video)
        largest = {each["frame"]: each for each in sorted(people, key=lambda each: each["bbox"][3])}
        seconds, cpu, frames = time.perf_counter() - began, time.process_time() - cpu, max(largest) + 1
        self.speed = {"clip": name, "frames a second": frames / seconds, "frames a CPU second": frames / cpu}
        self.people = {index: largest[index] for index in sorted(largest) if index % CLIPS[name] == 0}
        self.times = np.array(list(self.people)) / open_video(video).get(cv2.CAP_PROP_FPS)
        self.pictures = {index: work / f"{name}-{index}.bmp" for index in self.people}
        for index, frame in enumerate(video_frames(video)):
            if index in self.pictures:
                cv2.imwrite(str(self.pictures[index]), frame)

    def score(self, limbs: Array) -> dict[str, float]:
        """Distances in mm from the marker-based joints, of (frames, 12, 2) pixels."""
        return score_keypoints(self.times, limbs, self.folder / "joints.csv", self.folder / "camera.json")

    def predicted(self) -> Array:
        """What `synth predict` found."""
        return np.array([np.reshape(each["keypoints"], (-1, 3))[LIMBS, :2] for each in self.people.values()])

    def found_by(self, network: PoseNetwork) -> Array:
        """What another network finds in the same boxes."""
        boxes = (np.array([each["bbox"]]) for each in self.people.values())
        frames = (cv2.imread(str(picture)) for picture in self.pictures.values())
        return np.array([locate_in(network, *each)[0, LIMBS, :2] for each in zip(frames, boxes, strict=True)])
