"""Scores any estimator's predictions on a dataset."""

from pathlib import Path

import orjson

from synth.anatomy.keypoints import ANATOMICAL, KeypointSet
from synth.dataset.convert import read_as
from synth.dataset.layout import Dataset, Record, records
from synth.evaluation import scoring
from synth.evaluation.page import gait_sections, tables, worst
from synth.evaluation.predictions import Detections, read_predictions, skeleton_of
from synth.evaluation.scoring import Rows
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section, html_page
from synth.storage.files import write_bytes

FORMAT_VERSION = 1
_NEEDED = (
    "id", "image_id", "category_id", "iscrowd", "bbox", "area", "keypoints", "num_keypoints", "keypoints_3d",
    "occlusion", "track_id", "source", "events", "top", "bottom", "skin_tone",
)  # fmt: skip
"""Of each annotation, since all are held in memory."""


def evaluate(
    dataset: str | Path, predictions: str | Path, out: str | Path, split: str | None = None, skeleton: str | None = None
) -> Record:
    """Writes report.json and report.html, and returns the former.

    By default it scores the splits that the predictions are for.
    """
    source, detections = Dataset(dataset), read_predictions(Path(predictions))
    points = skeleton_of(detections, skeleton)
    split_of = _splits(source, detections, split, predictions)
    splits = list(dict.fromkeys(split_of.values()))

    def read(wanted: KeypointSet) -> Rows:
        rows = (row for name in splits for row in read_as(source, name, wanted))
        return [
            (image, [{key: value for key, value in each.items() if key in _NEEDED} for each in annotations])
            for image, annotations in rows
        ]

    rows = read(points)
    errors = scoring.measure(rows, detections, points)
    scoring.check_plausible(errors, [row for row in rows if detections.get(row[0]["id"])], points)
    report: Record = {"format_version": FORMAT_VERSION, **scoring.average_precision(rows, detections, points)}
    headline = [{key: value for key, value in report.items() if key != "format_version"}]
    report |= {
        "skeleton": points.name,
        "splits": splits,
        "images": len(rows),
        "people": len(errors.sizes),
        **scoring.breakdown(errors, points),
    }

    summary = f"{len(errors.sizes)} people in {len(rows)} images of {', '.join(splits)}; {points.convention}."
    sections = [Section("Average precision", summary, headline), *tables(report)]
    if source.description["job"]["sequence"]:
        from synth.study import gait  # its libraries take seconds to load

        strides, similarities = gait.analyse(rows, read(ANATOMICAL), detections, points)
        report["gait"] = {"angles": gait.agreement_table(strides), "similarity": gait.mean_similarity(similarities)}
        sections += gait_sections(report["gait"], strides)
    sections.append(worst(source, split_of, rows, errors, points))
    write_bytes(Path(out) / "report.json", orjson.dumps(report, option=orjson.OPT_INDENT_2))
    write_bytes(Path(out) / "report.html", html_page("Evaluation", sections))
    return report


def _splits(dataset: Dataset, detections: Detections, split: str | None, path: str | Path) -> dict[int, str]:
    """The split of each image to be scored."""
    everywhere = {
        image["id"]: name
        for name in dataset.splits
        for image in records(dataset.annotation_file(name, "coco"), "images")
    }
    if foreign := sorted(detections.keys() - everywhere.keys()):
        raise SynthError(
            f"{path} has image ids that {dataset.root} does not, such as {foreign[0]}. "
            "Use the ids in its annotation files."
        )
    touched = {everywhere[image] for image, found in detections.items() if found}
    if split and dataset.annotation_file(split) and split not in touched:
        raise SynthError(
            f"The image ids in {path} belong to {' and '.join(sorted(touched))}, not to {split}. "
            "Predict on that split, or change --split."
        )
    return {image: name for image, name in everywhere.items() if name in ({split} if split else touched)}
