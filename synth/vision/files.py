"""Picture and video files, and the calibrated cameras that they come from."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".mpg", ".mpeg", ".mts", ".webm", ".wmv")
BLACK = 20
"""Out of 255."""
CODEC_BLOCK = 16
"""Encoders round a frame's sides to a multiple of up to this many pixels."""


def is_video(path: Path) -> bool:
    """By the file's name."""
    return path.suffix.lower() in VIDEO_SUFFIXES


def open_video(path: Path) -> Any:
    """OpenCV's reader, which turns a phone's frames upright."""
    video = cv2.VideoCapture(str(path.absolute()))
    if not video.isOpened():
        raise SynthError(f"{path} is missing, or is not a video that OpenCV reads.")
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video


def video_frames(path: Path) -> Iterator[Array]:
    """Each frame in turn, as BGR."""
    video = open_video(path)
    for index in count():
        found, pixels = video.read()
        if not found and not index:
            raise SynthError(f"{path} has no frame that OpenCV can decode.")
        if not found:
            return
        yield pixels


def frames_of(path: Path) -> Iterator[Array]:
    """A video's frames, or a picture as one frame, upright and as BGR."""
    if is_video(path):
        yield from video_frames(path)
    elif (picture := cv2.imread(str(path))) is None:
        raise SynthError(f"{path} is missing or not an image.")
    else:
        yield picture


def files_of_cameras(files: Sequence[Path], names: Sequence[str]) -> dict[str, Path]:
    """Each camera's file, by name. Case, punctuation and leading zeros do not count, so `cam01.mp4` is `Cam_1`'s.

    Failing that, the camera's name may be a part of the file's, as in `empty_room_cam1.mp4`.
    """

    def words(name: str) -> str:
        return "".join(f" {word.lstrip('0')} " for word in re.findall(r"\d+|[^\W\d_]+", name.lower()))

    found: dict[str, Path] = {}
    for name in names:
        own = [file for file in files if words(name) in (words(file.stem), words(file.name))]
        own = own or [file for file in files if words(name) in words(file.stem) and file not in found.values()]
        if len(own) != 1:
            listed = ", ".join(file.name for file in (own or files)[:32]) or "no picture or video"
            raise SynthError(
                f"The camera '{name}' needs exactly one file that is named after it, such as '{name}.mp4'. "
                f"Found: {listed}."
            )
        found[name] = own[0]
    if len(set(found.values())) < len(found):
        raise SynthError(f"One file's name fits several of the cameras {', '.join(names)}. Name each after one.")
    return found


def to_camera_size(frame: Array, size: Sequence[int], source: object) -> Array:
    """A frame from the file `source`, at the width and height that its camera was calibrated for.

    Editors shrink a frame to fit between black bars, and encoders add or drop a few pixels at the right and the
    bottom. Both are undone, and a frame of the same proportions is scaled. Raises SynthError for any other.
    """
    (height, width), (across, down) = frame.shape[:2], size
    scale = min(width / across, height / down)
    left, top = round((width - scale * across) / 2), round((height - scale * down) / 2)
    bars = [frame[:top], frame[height - top :], frame[:, :left], frame[:, width - left :]]
    if max(left, top) > 1 and all(np.percentile(bar, 75) < BLACK for bar in bars if bar.size):
        frame = frame[top : height - top, left : width - left]
        height, width = frame.shape[:2]
    elif max(abs(width - across), abs(height - down)) < CODEC_BLOCK:
        lacking = 0, max(down - height, 0), 0, max(across - width, 0)
        return cv2.copyMakeBorder(frame[:down, :across], *lacking, cv2.BORDER_REFLECT)
    if abs(width * down / (height * across) - 1) < 0.01:
        return cv2.resize(frame, (across, down), interpolation=cv2.INTER_AREA if width > across else cv2.INTER_CUBIC)
    turned = (width > height) != (across > down)
    raise SynthError(
        f"{source} is {width} × {height} pixels, but its camera was calibrated at {across} × {down}. "
        + ("Turn it as the calibration has it." if turned else "Use the camera's whole picture, uncropped.")
    )
