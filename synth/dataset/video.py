"""Sequences as MP4."""

import errno
import tempfile
from itertools import groupby
from pathlib import Path

import cv2

from synth.dataset.drawing import decode
from synth.dataset.layout import ANNOTATION_FILES, image_path, records
from synth.dataset.listing import Listing
from synth.reporting.errors import SynthError
from synth.storage.store import Store


def write_videos(files: Listing, split: str) -> None:
    """Encode each sequence of a split from its images, once the split's annotation files are written."""
    images = records(files.root / ANNOTATION_FILES["coco"].format(split), "images")
    for number, members in groupby(images, key=lambda image: image["sequence_id"]):
        frames = list(members)
        rate = (len(frames) - 1) / (frames[-1]["time"] - frames[0]["time"]) if len(frames) > 1 else 1
        with tempfile.TemporaryDirectory() as folder:
            scratch, path = Path(folder) / "video.mp4", f"videos/{split}/{number:06d}.mp4"
            video = cv2.VideoWriter(
                str(scratch), cv2.VideoWriter.fourcc(*"mp4v"), round(rate, 2), (frames[0]["width"], frames[0]["height"])
            )
            if not video.isOpened():
                raise SynthError(
                    f"{path} could not be encoded. Leave out 'video', or choose another size or frame rate."
                )
            for image in frames:
                video.write(decode((files.root / image_path(split, image)).read()))
            video.release()
            if cv2.VideoCapture(str(scratch)).get(cv2.CAP_PROP_FRAME_COUNT) != len(frames):  # the writer says nothing
                raise OSError(errno.EIO, "the video was not written whole", str(scratch))
            Store.at(scratch).copy_to(files.root / path)
        files.add(path)
