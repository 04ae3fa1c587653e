"""Scores any estimator's predictions on a dataset."""

from pathlib import Path

import numpy as np
import orjson

from synth.anatomy.keypoints import ANATOMICAL, KeypointSet
from synth.dataset import drawing
from synth.dataset.convert import read_as
from synth.dataset.layout import Dataset, Record, image_path, records
from synth.errors import SynthError
from synth.files import write_bytes
from synth.pages import Section, data_url, html_page
from synth.study import scoring
from synth.study.predictions import Detections, read_predictions, skeleton_of
from synth.study.scoring import Errors, Rows

FORMAT_VERSION = 1
WORST_SHOWN = 8
_NEEDED = (
    "id",
    "image_id",
    "category_id",
    "iscrowd",
    "bbox",
    "area",
    "keypoints",
    "num_keypoints",
    "keypoints_3d",
    "occlusion",
    "track_id",
    "source",
    "events",
    "top",
    "bottom",
    "skin_tone",
)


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
            (image, [{key: each[key] for key in _NEEDED if key in each} for each in annotations])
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
    sections = [Section("Average precision", summary, headline), *_tables(report)]
    if source.description["job"]["sequence"]:
        report["gait"], more = _gait(rows, read(ANATOMICAL), detections, points)
        sections += more
    sections.append(_worst(source, split_of, rows, errors, points))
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


def _tables(report: Record) -> list[Section]:
    def table(heading: str, groups: Record, text: str = "") -> Section:
        return Section(heading, text, [{"": name} | row for name, row in groups.items() if row["keypoints"]])

    note = (
        f"PCK counts keypoints within {scoring.PCK_SHARE} of the box's longer side. "
        "One that was not found is wrong for PCK, and left out of the means."
    )
    return [
        table("Visible and occluded", {"all": report["overall"]} | report["by_visibility"], note),
        table("By cause of occlusion", report["by_cause"]),
        table("By joint", report["by_joint"]),
        table(
            "By condition",
            {f"{key}: {value}": row for key, groups in report["by_condition"].items() for value, row in groups.items()},
        ),
    ]


def _gait(rows: Rows, anatomical: Rows, detections: Detections, points: KeypointSet) -> tuple[Record, list[Section]]:
    from synth.study import gait, plots

    strides, similarities = gait.analyse(rows, anatomical, detections, points)
    table = gait.agreement_table(strides)
    alike = {key: float(np.mean([each[key] for each in similarities])) for key in ("dtw", "cosine") if similarities}
    sections = [
        Section(
            "Similarity of the movement",
            "Mean over sequences. The same movement has dtw 0 and cosine 1.",
            [alike] if alike else [],
        )
    ]
    if table:
        scatter, course = (data_url(plot, "png") for plot in plots.agreement_plots(strides, table))
        sections.append(
            Section(
                "Planar joint angles",
                "Repeated-measures Bland-Altman and correlation, in degrees. The ankle needs a skeleton with toes.",
                table,
                scatter,
            )
        )
        sections.append(
            Section(
                "Error through the stride", "Mean and SD over strides, from heel strike to heel strike.", plot=course
            )
        )
    else:
        sections.append(Section("Planar joint angles", "No sequence shows a whole stride from the side or the front."))
    return {"angles": table, "similarity": alike}, sections


def _worst(dataset: Dataset, split_of: dict[int, str], rows: Rows, errors: Errors, points: KeypointSet) -> Section:
    shares = (
        np.ma.masked_invalid(np.where(errors.labelled, errors.pixels / errors.sizes[:, None], np.nan))
        .mean(1)
        .filled(-1)
    )
    images, tiles = {image["id"]: image for image, _ in rows}, []
    for person in np.argsort(-shares)[: min(WORST_SHOWN, np.sum(shares >= 0))]:
        image = images[errors.image_ids[person]]
        path = image_path(split_of[image["id"]], image)
        flags = np.where(errors.causes[person] == 0, 2, 1) * np.isfinite(errors.predicted[person, :, 0])
        drawn = {
            "keypoints": np.c_[np.nan_to_num(errors.predicted[person]).clip(-1e4, 1e4), flags],
            "bbox": [0, 0, 0, errors.sizes[person]],
        }
        picture = drawing.labelled((dataset.root / path).read(), [drawn], (520, 520), points)
        tiles.append((data_url(drawing.encode(picture, 85)), f"{path}: mean error {shares[person]:.0%} of the box"))
    return Section(
        "The worst predictions",
        "Left is blue and right is orange. A ring marks a keypoint that is really occluded.",
        tiles=tiles,
    )
