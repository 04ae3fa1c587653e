"""`synth label`: from a lab's videos and the markers recorded with them to a dataset."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from synth.anatomy.keypoints import COCO
from synth.calibration.cameras import LabCamera
from synth.calibration.reading import read_calibration
from synth.config.tables import table
from synth.dataset import assembly, drawing
from synth.dataset.description import FLATTERS, PUBLISHED_FIT, Provenance, VideoAlignment
from synth.dataset.layout import ANNOTATION_FILES, SPLITS
from synth.dataset.records import Labels, SequenceFields
from synth.dataset.shards import Shards
from synth.dataset.video import video_writer
from synth.footage.annotating import Annotator, ids
from synth.footage.subjects import Subject, read_subjects
from synth.footage.synchronising import synchronise
from synth.footage.watching import NoEstimator, Sighting, Video, watch
from synth.geometry.camera import Camera
from synth.pipeline.job import camera_entry
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.scene.camera_placement import calibrated_camera
from synth.storage.files import Paths, new_folder, path_list, require_empty
from synth.storage.store import Store
from synth.vision.files import files_of_cameras, is_video, open_video

JPEG_QUALITY, SHARD_IMAGES = 95, 20
OVERLAY = "overlays/{:06d}.mp4"


def label(
    videos: Paths,
    recording: str | Path,
    calibration: str | Path,
    out: str | Path,
    offset: float | Sequence[float] | None = None,
    split: str = "train",
    frame_rate: float | None = None,
    video_rate: float | None = None,
    find_pose: bool = False,
    model: str | Path | None = None,
    **options: Any,
) -> Path:
    """Labels real videos from the markers that were recorded with them, as a dataset of sequences.

    Each video's alignment is logged on the `synth` logger, with a warning for anything doubtful, and is stored under
    `real_video` in `dataset.json`. The folder `overlays` gets each video with its labels drawn.

    Args:
        videos: One trial's videos, or a folder of them. With several cameras, each is named after its camera.
        recording: The trial's marker file, or a CSV table of joint centres.
        calibration: The cameras, in the recording's coordinates. Where it has only intrinsics, the pose is found.
        out: The dataset's folder, which must be new or empty.
        offset: The recording's time at a video's first frame, in seconds from the recording's first frame. Give one
            for all the videos, or one for each. By default it is found.
        split: The split that the images go to: `train`, `val` or `test`.
        frame_rate: Label about so many frames a second. By default every frame is labelled.
        video_rate: The frames a second at which the videos were filmed, if they play at another speed.
        find_pose: Use only the calibration's intrinsics, and find each camera's pose.
        model: A model from `train`, with which offsets and poses are found. By default MediaPipe's networks.
        **options: A job's `static`, `marker_map`, `hip`, `body` and `shoulder_offset_mm`.

    Returns:
        The dataset's folder.

    Raises:
        SynthError: If a file cannot be used, or the recording does not lie on the person in a video.

    Example:
        >>> synth.label("videos/", "walk.c3d", "Calib.toml", "real", split="test")
    """
    out, files = Path(out), _video_files(videos)
    offsets = np.ravel(offset).tolist() if offset is not None and np.size(offset) else [None]
    if len(offsets) not in (1, len(files)) or not all(math.isfinite(each or 0) for each in offsets):
        raise SynthError(f"Give one offset in seconds for all the videos, or one for each of the {len(files)}.")
    if split not in SPLITS:
        raise SynthError(f"The split must be one of {', '.join(SPLITS)}, not '{split}'.")
    if not all(1 <= rate <= 10_000 for rate in (frame_rate, video_rate) if rate is not None):
        raise SynthError("Frame rates must be from 1 to 10,000 a second.")
    require_empty(out)
    cameras = _cameras(files, read_calibration(calibration), find_pose)
    subjects, aligned = read_subjects(Path(recording), **options), []
    for file, each, stated in zip(files, cameras, offsets * (len(files) // len(offsets)), strict=True):
        video = Video(file, each.camera, each.posed, video_rate)
        if video.posed:
            video = replace(video, camera=_placed(each, subjects[0], calibration))
        sightings = _sightings(video, subjects[0], stated, Path(model) if model else None)
        camera, record = synchronise(video, subjects, sightings, stated)
        _report(file, record)
        aligned.append((video, Annotator(subjects, camera, record["offset"], sightings or []), record))
    with new_folder(out) as folder:
        root, images = Store.at(folder), 0
        shards = Shards(root, root / ".work")
        for number, (video, annotator, _) in enumerate(aligned, 1):
            labelled = _labelled(video, annotator, number, images, frame_rate, root / OVERLAY.format(number))
            while shard := [(split, *image) for image in islice(labelled, SHARD_IMAGES)]:
                shards.write(images, shard)
                images += len(shard)
        job = {"splits": {split: 1}, "frame_rate": frame_rate, "video_rate": video_rate}
        provenance = _provenance(subjects, [record for _, _, record in aligned], job)
        provenance["estimator"] = "a model from `synth train`" if model else "MediaPipe's pose networks"
        overlays = [OVERLAY.format(number + 1) for number in range(len(aligned))]
        assembly.assemble(
            root, None, {split: (images, shards.entries(sorted(shards.finished())))}, provenance, overlays
        )
        shards.work.remove()
    return out


def _video_files(videos: Paths) -> list[Path]:
    files = []
    for path in path_list(videos):
        inside = sorted(each for each in path.glob("[!.]*") if is_video(each))
        files += inside if path.is_dir() else [path]
    if not files:
        raise SynthError("No video was given. Name one trial's videos, or a folder that holds them.")
    for file in files:
        open_video(file)
    return files


def _cameras(files: list[Path], cameras: list[LabCamera], find_pose: bool) -> list[LabCamera]:
    """Each file's camera. One lens without a pose serves any number of videos, and one camera serves one."""
    cameras = [replace(each, posed=each.posed and not find_pose) for each in cameras]
    if len(cameras) == len(files) == 1:
        return cameras
    if len(cameras) == 1 and not cameras[0].posed:
        return [replace(cameras[0], camera=replace(cameras[0].camera, name=f"cam{n + 1}")) for n in range(len(files))]
    found: dict[Path, list[LabCamera]] = {file: [] for file in files}
    for each in cameras:
        with suppress(SynthError):  # a camera may have no video
            found[files_of_cameras(files, [each.camera.name])[each.camera.name]].append(each)
    for file in (file for file in files if len(found[file]) != 1):
        names = ", ".join(each.camera.name for each in cameras)
        raise SynthError(f"{file} must be the one video that is named after one of the cameras: {names}.")
    return [found[file][0] for file in files]


def _placed(each: LabCamera, subject: Subject, calibration: str | Path) -> Camera:
    try:
        return calibrated_camera(camera_entry(each.camera, calibration), subject.motion.source_to_world)
    except SynthError as error:
        raise SynthError(
            f"{error} If the calibration is in other coordinates than the markers, add --find-pose."
        ) from None


def _sightings(video: Video, subject: Subject, offset: float | None, model: Path | None) -> list[Sighting] | None:
    """None if the estimator cannot be had, and nothing depends on it."""
    span = (0, math.inf) if offset is None else (-offset - 0.5, subject.times[-1] - offset + 0.5)
    try:
        return watch(video, model, span)
    except NoEstimator as error:
        if offset is None or not video.posed:
            raise SynthError(f"{error} Without it, the offset and the cameras' poses must be given.") from None
        return None


def _report(file: Path, record: VideoAlignment) -> None:
    parts = [f"offset {record['offset']:.3f}"]
    parts += [f" ± {record['offset_error']:.3f} s, found" if record["offset_found"] else " s, as stated"]
    parts += [f" (any other leaves {record['margin']} times the error)"] * bool(record["margin"])
    parts += [f"; the labels are {record['error_mm']} mm from the estimator's keypoints"] * bool(record["error_mm"])
    log.info("%s: %s.", file, "".join(parts))
    if record["pose_found"]:
        log.warning("Note on %s: %s", file, FLATTERS)
    for text in record["warnings"]:
        log.warning("Check %s: %s", file, text)


def _labelled(
    video: Video, annotator: Annotator, sequence: int, first: int, most: float | None, overlay: Store
) -> Iterator[tuple[bytes, Labels]]:
    """The frames that show a recorded person, as images from the index `first` on. It also writes the overlay."""
    rate, done = video.nominal_rate / video.step(most), 0
    span = -annotator.offset, annotator.subjects[0].times[-1] - annotator.offset
    with video_writer(overlay, rate) as write:
        for frame, time, pixels in video.frames("Labelling", span, most):
            place: SequenceFields = {"sequence_id": sequence, "frame_index": done, "video_frame": frame}
            if labels := annotator.labels(first + done, place | {"time": round(time + annotator.offset, 6)}, 1 / rate):
                yield drawing.encode(pixels, JPEG_QUALITY), labels
                drawing.draw_people(pixels, labels.annotations, COCO)
                done += 1
            write(pixels)
        if not done:
            raise SynthError(f"Nobody of the recording is in view in {video.path}. Check the offset and the camera.")


def _provenance(subjects: list[Subject], videos: list[VideoAlignment], job: dict[str, Any]) -> Provenance:
    body = table(f"bodies/{subjects[0].motion.body}")
    trials = [
        dict(zip(("subject", "id"), ids(number), strict=True), fingerprint=subject.fingerprint)
        | {key: subject.report[key] for key in PUBLISHED_FIT}
        for number, subject in enumerate(subjects, 1)
    ]
    return {
        "job": job | {"sequence": True, "video": False, "truth": []},
        "versions": {name: version(name) for name in ("mocap-synth", "anny", "numpy", "opencv-python-headless")},
        "licences": {
            "videos and recordings": "of real people, on the terms of the lab that made them and of their consent",
            "body": body["licence"],
        },
        "assets": {},
        "anatomy_verified": body["anatomy_verified"],
        "annotation_files": [kind for kind in ANNOTATION_FILES if kind != "coco-annotator"],
        "split_by": "none",
        "verdicts": {"good": 0, "check": 0, "refused": 0, **Counter(each.report["verdict"] for each in subjects)},
        "trials": trials,
        "real_video": videos,
    }
