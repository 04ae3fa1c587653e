"""Reads a video with each frame's time, and runs an estimator on some of its frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from synth.anatomy.keypoints import COCO
from synth.evaluation.marker_alignment import LIMBS
from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.vision.files import open_video, to_camera_size

WATCHED_RATE = 10
"""Frames a second that the estimator sees. The detector looks for new people in one of them each second."""


class NoEstimator(SynthError):
    """The estimator or the detector is not installed, or cannot be downloaded."""


@dataclass(frozen=True)
class Video:
    """A video file, and the lens that it was filmed through."""

    path: Path
    camera: Camera
    posed: bool
    """Whether the camera's pose is the calibration's."""
    rate: float | None = None
    """The true frames a second, if the file plays at another speed."""

    @property
    def nominal_rate(self) -> float:
        """Frames a second."""
        return self.rate or float(open_video(self.path).get(cv2.CAP_PROP_FPS))

    def step(self, most: float | None) -> int:
        """Every how many frames to take, for about `most` a second."""
        return max(1, round(self.nominal_rate / most)) if most else 1

    def frames(self, task: str, span: tuple[float, float], most: float | None) -> Iterator[tuple[int, float, Array]]:
        """The number, time in seconds and BGR pixels of the frames in a span of time, up to about `most` a second.

        Times are the file's own stamps, since phones vary their rate and drop frames.
        """
        video, rate, time = open_video(self.path), self.nominal_rate, -np.inf
        if not rate > 0:
            raise SynthError(f"{self.path} states no frame rate. Give it with --video-rate.")
        step, size = self.step(most), (self.camera.width, self.camera.height)
        with progress.task(task, int(video.get(cv2.CAP_PROP_FRAME_COUNT)), "frames") as advance:
            for index in count():
                if time > span[1] or not video.grab():
                    break
                stamp = index / rate if self.rate else video.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time = stamp if stamp > time else time + 1 / rate
                if index % step == 0 and span[0] <= time <= span[1]:
                    yield index, time, to_camera_size(video.retrieve()[1], size, self.path)
                advance(1)
        if not index:
            raise SynthError(f"{self.path} has no frame that OpenCV can decode.")


@dataclass(frozen=True)
class Sighting:
    """Everyone whom the estimator found in one frame."""

    time: float
    boxes: Array
    """(people, 4) left, top, width and height."""
    limbs: Array
    """(people, 12, 3) x and y in pixels, and a confidence; NaN where it is unsure."""


def watch(video: Video, model: Path | None, span: tuple[float, float]) -> list[Sighting]:
    """What a model from `synth train`, or else MediaPipe's networks, sees in a span of a video's time."""
    try:
        from synth.training.mediapipe_network import SIDE
        from synth.training.model_files import MEDIAPIPE, load_network, starting_network
        from synth.training.network import KEYPOINT_THRESHOLD, Layout
        from synth.training.tracker import Tracker
        from synth.vision.detector import load_detector

        load_detector()
        stock = None if model else starting_network(MEDIAPIPE, Layout(COCO, (SIDE, SIDE)))
    except SynthError as error:
        raise NoEstimator(str(error)) from None
    network = stock or load_network(Path(model or ""))[0]
    names = network.layout.points.names
    if not set(COCO.names[LIMBS]) <= set(names):
        raise SynthError(f"{model} lacks some of the limb joints. Leave out --model.")
    rows, sightings = [names.index(name) for name in COCO.names[LIMBS]], list[Sighting]()
    for _, time, pixels in video.frames("Finding people", span, WATCHED_RATE):
        if len(sightings) % WATCHED_RATE == 0:
            track = Tracker(network)
        boxes, located = track(pixels)
        limbs = located[:, rows, :3]
        sightings.append(Sighting(time, boxes, np.where(limbs[..., 2:] >= KEYPOINT_THRESHOLD, limbs, np.nan)))
    return sightings
