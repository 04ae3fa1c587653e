"""Scores any estimator's predictions on a dataset."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.convert import read_as
from synth.dataset.description import FLATTERS
from synth.dataset.layout import Dataset
from synth.dataset.records import AnnotatedImage
from synth.evaluation.comparison import compare, comparison_sections, names_of
from synth.evaluation.page import WorstPredictions, gait_sections, tables
from synth.evaluation.precision import AveragePrecision
from synth.evaluation.predictions import Predictions
from synth.evaluation.scoring import Breakdown, MixUpCheck, measure
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section, html_page
from synth.storage.files import path_list, require_writable, write_bytes

FORMAT_VERSION = 1
BATCH_IMAGES = 500


def evaluate(
    dataset: str | Path,
    predictions: str | Path | Sequence[str | Path],
    out: str | Path,
    split: str | None = None,
    skeleton: str | Sequence[str] | None = None,
) -> dict[str, Any]:
    """Scores estimators against a dataset's labels. Writes report.json and report.html, and returns the former.

    Args:
        dataset: A dataset's folder.
        predictions: A COCO results file, or a folder of OpenPose files as OpenPose or Pose2Sim writes them. With
            several, the report sets them side by side under `comparison`, and has each one's own under `models`.
        out: The folder for the report.
        split: The split to score. By default, all those that the predictions are for.
        skeleton: The predictions' skeleton, for all or for each. By default, the usual one for that many keypoints.

    Example:
        >>> report = synth.evaluate("ds", "predictions.json", "report", split="test")
        >>> report["ap"], report["by_joint"]["left_knee"]["error_mm"]
        >>> synth.evaluate("real", ["ours.json", "theirs/pose"], "report")["comparison"]
    """
    source, out = Dataset(dataset), Path(out)
    paths = path_list(predictions)
    skeletons = [skeleton] if isinstance(skeleton, str) else [*(skeleton or [""])]
    if not paths or len(skeletons) not in (1, len(paths)):
        raise SynthError("Give one or more predictions, and one skeleton for all of them or one for each.")
    require_writable(out)
    if len(paths) == 1:
        return _write(out, "Evaluation", source, *_score(source, paths[0], split, skeletons[0]))
    pairs = zip(names_of(paths), paths, cycle(skeletons))
    scored = {name: _score(source, path, split, own) for name, path, own in pairs}
    rows = compare({name: report for name, (report, _) in scored.items()})
    models = {name: _write(out / name, f"Evaluation of {name}", source, *each) for name, each in scored.items()}
    report = {"format_version": FORMAT_VERSION, "comparison": rows, "models": models}
    return _write(out, "Comparison", source, report, comparison_sections(rows, models))


def _write(out: Path, title: str, source: Dataset, report: dict[str, Any], sections: list[Section]) -> dict[str, Any]:
    """With what the reader must know about labels that come from real video."""
    videos = source.description.get("real_video", [])
    notes = [FLATTERS] * any(video["pose_found"] for video in videos)
    notes += [f"Sequence {n}: {text}" for n, video in enumerate(videos, 1) for text in video["warnings"]]
    if notes:
        report = report | {"notes": notes}
        sections = [
            Section(
                "About the labels",
                " ".join([f"The videos were aligned with {source.description['estimator']}.", *notes]),
            ),
            *sections,
        ]
    write_bytes(out / "report.json", orjson.dumps(report, option=orjson.OPT_INDENT_2))
    write_bytes(out / "report.html", html_page(title, sections))
    return report


def _score(source: Dataset, path: Path, split: str | None, skeleton: str) -> tuple[dict[str, Any], list[Section]]:
    found = Predictions(path, source)
    points, splits = found.skeleton(skeleton), found.splits(split)
    images = sum(source.sizes[name] for name in splits)
    precision, breakdown, worst = AveragePrecision(points), Breakdown(points), WorstPredictions(source, points)
    mix_ups = MixUpCheck(points, batches=-(-images // BATCH_IMAGES))
    has_sequences = False
    with progress.task("Scoring", images, "images") as advance:
        for name in splits:
            remaining = read_as(source, name, points)
            while rows := list(islice(remaining, BATCH_IMAGES)):
                detections = {image["id"]: found.of(image) for image, _ in rows}
                errors = measure(rows, detections, points)
                precision.add(rows, detections)
                breakdown.add(errors)
                mix_ups.add(errors, detections)
                worst.add(errors, name)
                has_sequences |= "sequence_id" in rows[0][0]
                advance(len(rows))
    if not breakdown.people:
        raise SynthError(f"Nobody in {' or '.join(splits)} has keypoints. People under 32×32 pixels get none.")
    mix_ups.check(path)

    headline = precision.result()
    report: dict[str, Any] = {"format_version": FORMAT_VERSION, **headline, "skeleton": points.name, "splits": splits}
    report |= {"images": images, "people": breakdown.people, **breakdown.result()}
    summary = f"{breakdown.people} people in {images} images of {', '.join(splits)}; {points.convention}."
    sections = [Section("Average precision", summary, [headline]), *tables(report)]
    if has_sequences:
        from synth.evaluation.gait import analyse_gait  # its libraries take seconds to load

        gait = analyse_gait(_rows(source, splits, points, images), found, points)
        report["gait"] = {
            "angles": gait.table(),
            "every_frame": gait.every_frame(),
            "similarity": gait.mean_similarity(),
        }
        sections += gait_sections(gait)
    return report, [*sections, worst.section()]


def _rows(
    dataset: Dataset, splits: list[str], points: KeypointSet, total: int
) -> Iterator[tuple[AnnotatedImage, AnnotatedImage]]:
    with progress.task("Comparing angles", total, "images") as advance:
        for split in splits:
            for pair in zip(read_as(dataset, split, points), dataset.read(split, "coco"), strict=True):
                yield pair
                advance(1)
