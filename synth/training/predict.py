"""`synth predict`: a trained model, or the silhouette baseline, on images, video or a dataset."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import cv2

from synth.anatomy.keypoints import COCO, KeypointSet
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import path_list, require_writable, to_json, write_bytes
from synth.training.frames import Frame, is_video, open_video, read_frames
from synth.training.inference import locate_in
from synth.training.model_files import WEIGHTS, load_network
from synth.training.network import PoseNetwork
from synth.training.prediction_files import Prediction, Writer, coco_result, openpose_writer, overlay_writer
from synth.training.tracker import Tracker
from synth.vision.detector import detect_people

SILHOUETTE = "silhouette"


def predict(
    model: str | Path,
    sources: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    format: str | None = None,
    detect: bool | None = None,
    split: str | None = None,
    fit: str | Path | None = None,
) -> list[dict[str, Any]]:
    """Finds people and their keypoints.

    Args:
        model: A folder from `train`, or a `weights.pt` from `run_study`; or `silhouette`, the classical baseline
            for fixed cameras.
        sources: Images, videos or folders of them; or one dataset; or one COCO file with people's boxes.
        out: Where to write the results, if anywhere.
        format: `coco` for a results file, `openpose` for a folder with a file for each picture, or `video` for an MP4
            with the skeletons drawn. By default `video` if `out` ends in .mp4, and otherwise `coco`.
        detect: Whether a detector finds the people. Without it, the boxes of the dataset or COCO file are used, and any
            other picture is taken to show one person. It is on by default, except for a COCO file and for a study's
            weights on images.
        split: Of a dataset; by default the first that it has of test, val and train.
        fit: For `silhouette`: the dataset on whose train split it is fitted. By default, the dataset that it runs on.

    Returns:
        COCO results, one for each person: `image_id`, `file_name`, `bbox`, `score`, and `keypoints` as x and y in
        pixels and a confidence. Models from `train` add `occluded`, a probability for each keypoint. Videos add
        `frame`, counted from 0. `silhouette` adds its `segmentation` and `area`, and a `posture`.

    Example:
        >>> people = synth.predict("model", "walk.mp4", "pose", format="openpose")
    """
    paths = path_list(sources)
    target = Path(out) if out else None
    format = format or ("video" if target and is_video(target) else "coco")
    if not paths:
        raise SynthError("Give images, a video or a dataset to run on.")
    if target and target.exists() and any(path.exists() and target.samefile(path) for path in (*paths, Path(model))):
        raise SynthError(f"{out} is one of the inputs, and would be overwritten. Choose another --out.")
    if target and format != "openpose":
        require_writable(target.parent)
    total, frames = read_frames(paths, split)
    if str(model) == SILHOUETTE and not (Path(model) / WEIGHTS).exists():
        from synth.training.silhouette_model import predict_silhouettes

        points, predictions = COCO, predict_silhouettes(paths, split, fit)
    elif fit:
        raise SynthError(f"--fit is for the {SILHOUETTE} model alone.")
    else:
        network = load_network(Path(model))[0]
        if detect is None:
            detect = paths[0].suffix.lower() != ".json" and (network.layout.auxiliary or is_video(paths[0]))
        points, predictions = network.layout.points, _located(network, frames, detect)
    results = []
    with _writer(format, target, paths, points) as write, progress.task("Predicting", total, "frames") as advance:
        for frame, located, fields in predictions:
            place = {} if frame.index is None else {"frame": frame.index}
            for found, more in zip(located, fields, strict=True):
                results.append(coco_result(frame.image_id, frame.file_name, found) | more | place)
            write(frame, located)
            advance(1)
    if target and format == "coco":
        write_bytes(target, to_json(results))
    return results


def _located(network: PoseNetwork, frames: Iterator[Frame], detect: bool) -> Iterator[Prediction]:
    for frame in frames:
        if frame.index == 0:
            track = Tracker(network)
        if detect and frame.index is not None:
            boxes, located = track(frame.pixels)
        else:
            boxes = detect_people(frame.pixels) if detect else frame.boxes
            located = locate_in(network, frame.pixels, boxes)
        yield frame, located[:, : len(network.layout.points.names)], [{"bbox": box.round(1).tolist()} for box in boxes]


def _writer(format: str, out: Path | None, paths: list[Path], points: KeypointSet) -> AbstractContextManager[Writer]:
    if format not in ("coco", "openpose", "video"):
        raise SynthError(f"--format takes coco, openpose or video, not '{format}'.")
    if out and out.is_dir() and format != "openpose":
        raise SynthError(f"{out} is a folder. Name a file, or add --format openpose.")
    if out is None or format == "coco":
        return nullcontext(lambda frame, found: None)
    if format == "openpose":
        return openpose_writer(out)
    if len(paths) > 1 or not is_video(paths[0]) or out.suffix.lower() != ".mp4":
        raise SynthError("An overlay is made from one video, and its name ends in .mp4.")
    return overlay_writer(out, points, open_video(paths[0]).get(cv2.CAP_PROP_FPS))
