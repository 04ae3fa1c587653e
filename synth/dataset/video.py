"""Writes MP4 files."""

import errno
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import cv2

from synth.dataset.drawing import decode
from synth.dataset.layout import ANNOTATION_FILES, image_path, records
from synth.dataset.listing import Listing
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.storage.store import Store


@contextmanager
def video_writer(target: Store, rate: float) -> Iterator[Callable[[Array], None]]:
    """Yields a function that adds a BGR frame to an MP4 of `rate` frames a second, which appears once it is whole."""
    video, frames = cv2.VideoWriter(), 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "video.mp4"

        def write(pixels: Array) -> None:
            nonlocal frames
            codec, size = cv2.VideoWriter.fourcc(*"mp4v"), pixels.shape[1::-1]
            if not video.isOpened() and not video.open(str(scratch), codec, round(rate, 2), size):
                raise SynthError(
                    f"{target} could not be encoded at {size[0]}×{size[1]} and {rate:.0f} frames a second."
                )
            video.write(pixels)
            frames += 1

        yield write
        video.release()
        if cv2.VideoCapture(str(scratch)).get(cv2.CAP_PROP_FRAME_COUNT) != frames:  # the writer says nothing
            raise OSError(errno.EIO, "the video was not written whole", str(scratch))
        Store.at(scratch).copy_to(target)


def write_videos(files: Listing, split: str) -> None:
    """Encode each sequence of a split from its images, once the split's annotation files are written."""
    images = records(files.root / ANNOTATION_FILES["coco"].format(split), "images")
    for number, members in groupby(images, key=lambda image: image["sequence_id"]):
        frames, path = list(members), f"videos/{split}/{number:06d}.mp4"
        rate = (len(frames) - 1) / (frames[-1]["time"] - frames[0]["time"]) if len(frames) > 1 else 1
        with video_writer(files.root / path, rate) as write:
            for image in frames:
                write(decode((files.root / image_path(split, image)).read()))
        files.add(path)
