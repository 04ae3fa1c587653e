"""Ties one video to the recording: the offset between their clocks, the camera's pose, and how sure both are."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from synth.dataset.description import VideoAlignment
from synth.evaluation.marker_alignment import Alignment, JointPath, TooFewKeypoints, align, align_in_time
from synth.evaluation.predictions import Detection
from synth.evaluation.tracking import follow
from synth.footage.subjects import Subject
from synth.footage.watching import WATCHED_RATE, Sighting, Video
from synth.geometry.arrays import Array, length
from synth.geometry.camera import Camera
from synth.reporting.errors import SynthError

DOUBTFUL_MM, WRONG_MM = 50, 100
"""Median distances of the joints from an estimator's keypoints. A sound alignment leaves 15 to 35 mm."""
LEAST_MARGIN = 1.15
"""The next best offset should leave errors at least so many times as large."""
UNCHECKED = "No estimator could run, so the labels were not checked against the video, and bystanders are not masked."


def synchronise(
    video: Video, subjects: list[Subject], sightings: list[Sighting] | None, offset: float | None
) -> tuple[Camera, VideoAlignment]:
    """The camera in the subjects' world, and the record of how the video was aligned.

    `sightings` is None where no estimator could run, and then the offset and the pose must be known. Raises SynthError
    if the recording does not lie on anyone in the video.
    """
    record: VideoAlignment = {
        "camera": video.camera.name,
        "offset": offset or 0.0,
        "offset_found": offset is None,
        "offset_error": None,
        "margin": None,
        "pose_found": not video.posed,
        "error_mm": None,
        "warnings": [UNCHECKED],
    }
    if sightings is None:
        return video.camera, record
    times, people = np.array([each.time for each in sightings]), _people(video, sightings)
    tried = []
    for subject in subjects if np.isfinite(people).any() else ():
        with suppress(TooFewKeypoints):
            found = _aligned(video, subject, times, people, offset)
            errors = 1000 * length(found.errors(found.nearest(people)))
            if np.isfinite(errors).any():
                tried.append((float(np.nanmedian(np.abs(errors))), found, subject))
    if not tried:
        raise _mismatch(
            video, offset, f"Hardly anyone is found in {video.path} while the recording lasts and is in view"
        )
    error, found, subject = min(tried, key=lambda each: each[0])
    if error > WRONG_MM:
        raise _mismatch(video, offset, f"The recording's joints are {error:.0f} mm from the person in {video.path}")
    warnings = [f"The labels are {error:.0f} mm from the estimator's keypoints. 15 to 35 is usual."] * (
        error > DOUBTFUL_MM
    )
    if offset is None:
        record["offset_error"] = round(found.offset_error, 5)
        record["margin"] = None if found.runner_up is None else round(found.margin, 2)
        warnings += _doubts(found, 1 / video.nominal_rate)
    elif video.posed:
        with suppress(TooFewKeypoints):
            best = align_in_time(video.camera, times, people, subject.times, subject.limbs, near=offset)
            if abs(best.offset - offset) > max(1 / video.nominal_rate, 4 * best.offset_error):
                warnings.append(f"The video fits an offset of {best.offset:.3f} s better than the stated one.")
    return found.camera, record | {"offset": round(found.offset, 5), "error_mm": round(error, 1), "warnings": warnings}


def _people(video: Video, sightings: list[Sighting]) -> Array:
    """(people, frames, 12, 2) everyone's keypoints or, where the pose is to be found, those of whoever moves most."""
    seen = [each.limbs for each in sightings]
    if not video.posed:
        followed = follow([[Detection(limbs, 1.0) for limbs in each] for each in seen], WATCHED_RATE)
        seen = [followed[row].keypoints[None] if row in followed else each[:0] for row, each in enumerate(seen)]
    people = np.full((max(map(len, seen), default=0), len(seen), 12, 2), np.nan)
    for row, each in enumerate(seen):
        people[: len(each), row] = each[..., :2]
    return people


def _aligned(video: Video, subject: Subject, times: Array, people: Array, offset: float | None) -> Alignment:
    if not video.posed:
        return align(video.camera, times, people[0], subject.times, subject.limbs, offset)
    if offset is None:
        return align_in_time(video.camera, times, people, subject.times, subject.limbs)
    return JointPath(subject.times, subject.limbs).aligned(video.camera, times, offset)


def _doubts(found: Alignment, frame: float) -> Iterator[str]:
    if found.offset_error > frame / 2:
        yield f"The offset is uncertain by {1000 * found.offset_error:.0f} ms, over half a frame. State it if you can."
    if found.margin < LEAST_MARGIN:
        yield (
            f"An offset of {found.runner_up:.2f} s fits almost as well, as when a movement repeats or there is little "
            "of it. State the offset if you can."
        )


def _mismatch(video: Video, offset: float | None, finding: str) -> SynthError:
    return SynthError(
        f"{finding}, so nothing was labelled. Check that the video and the recording are of one trial, and that the "
        "video plays at its true speed."
        + " The offset is the recording's time at the video's first frame; leave it out to have it found."
        * (offset is not None)
        + " If the camera has moved, or is calibrated in other coordinates than the markers, add --find-pose."
        * video.posed
    )
