"""Scores any estimator's predictions on a dataset."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.convert import read_as
from synth.dataset.layout import Dataset
from synth.dataset.records import AnnotatedImage
from synth.evaluation.page import WorstPredictions, gait_sections, tables
from synth.evaluation.precision import AveragePrecision
from synth.evaluation.predictions import Predictions
from synth.evaluation.scoring import Breakdown, MixUpCheck, measure
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section, html_page
from synth.storage.files import write_bytes

FORMAT_VERSION = 1
BATCH_IMAGES = 500


def evaluate(
    dataset: str | Path, predictions: str | Path, out: str | Path, split: str | None = None, skeleton: str | None = None
) -> dict[str, Any]:
    """Scores an estimator against a dataset's labels. Writes report.json and report.html, and returns the former.

    Args:
        dataset: A dataset's folder.
        predictions: A COCO results file, or a folder of OpenPose files as OpenPose or Pose2Sim writes them.
        out: The folder for the report.
        split: The split to score. By default, all those that the predictions are for.
        skeleton: The predictions' skeleton. By default, the usual one for that many keypoints.

    Example:
        >>> report = synth.evaluate("ds", "predictions.json", "report", split="test")
        >>> report["ap"], report["by_joint"]["left_knee"]["pixel_error"]
    """
    source = Dataset(dataset)
    found = Predictions(Path(predictions), source)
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
    mix_ups.check()

    headline = precision.result()
    report: dict[str, Any] = {"format_version": FORMAT_VERSION, **headline, "skeleton": points.name, "splits": splits}
    report |= {"images": images, "people": breakdown.people, **breakdown.result()}
    summary = f"{breakdown.people} people in {images} images of {', '.join(splits)}; {points.convention}."
    sections = [Section("Average precision", summary, [headline]), *tables(report)]
    if has_sequences:
        from synth.evaluation.gait import analyse_gait  # its libraries take seconds to load

        gait = analyse_gait(_rows(source, splits, points, images), found, points)
        report["gait"] = {"angles": gait.table(), "similarity": gait.mean_similarity()}
        sections += gait_sections(gait)
    write_bytes(Path(out) / "report.json", orjson.dumps(report, option=orjson.OPT_INDENT_2))
    write_bytes(Path(out) / "report.html", html_page("Evaluation", [*sections, worst.section()]))
    return report


def _rows(
    dataset: Dataset, splits: list[str], points: KeypointSet, total: int
) -> Iterator[tuple[AnnotatedImage, AnnotatedImage]]:
    with progress.task("Comparing angles", total, "images") as advance:
        for split in splits:
            for pair in zip(read_as(dataset, split, points), dataset.read(split, "coco"), strict=True):
                yield pair
                advance(1)
