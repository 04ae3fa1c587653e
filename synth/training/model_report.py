"""A trained model's card and its report, for people to read."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from synth.dataset.crops import crop_transform, read_image
from synth.dataset.drawing import encode
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array
from synth.reporting.pages import Section, data_url, html_page, png, render_template
from synth.training.network import CONFIDENCE_RADIUS, Layout
from synth.training.prediction_files import draw
from synth.training.validation import Sample, box_errors

PICTURES = 12
PICTURE_SIZE = (320, 320)


def model_card(report: dict[str, Any], layout: Layout) -> bytes:
    """Markdown: what the model gives, what it learnt from, and the licences of all that went in."""
    return render_template("model_card.md", **report, convention=layout.points.convention).encode()


def report_page(report: dict[str, Any], sample: Sample | None, located: Array | None) -> bytes:
    """One HTML file with the learning curves and, where there are held-out people, scores and pictures."""
    run = (
        f"{report['crops']:,} crops of {report['people']:,} people from datasets and {report['real_people']:,} from "
        f"photographs, at {report['crops_per_second']:.0f} crops a second on {report['device']}. "
    )
    kept = "The weights with the lowest validation error were kept."
    last = "There was no validation, so the last weights were kept."
    sections = [Section("Training", run + (kept if report["errors"] else last), plot=data_url(_curves(report), "png"))]
    if sample is not None and located is not None:
        sections += _score_sections(report)
        legend = "From the best to the worst. Left is blue, right is orange, and a ring is a keypoint called occluded."
        sections.append(Section("Predictions", legend, tiles=_pictures(sample, located)))
    else:
        sections.append(Section("Not scored", report["unscored"]))
    return html_page("Pose model", sections)


def _curves(report: dict[str, Any]) -> bytes:
    figure = Figure(figsize=(11, 3.5), layout="constrained")
    curves = {"Training loss": report["losses"], "Validation error, % of the box": report["errors"]}
    for axes, (title, values) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        axes.plot(report["round_crops"][: len(values)], values, ".-")
        axes.set(title=title, xlabel="crops")
    return png(figure)


def _score_sections(report: dict[str, Any]) -> list[Section]:
    before, after = report["untrained"], report["trained"]
    overall = [
        {"model": name} | {key: scores[key] for key in ("hips_and_knees_mm", "mean_mm", "median_mm", "pck")}
        for name, scores in (("before training", before), ("trained", after))
    ]
    by_keypoint = [
        {"keypoint": name} | scores | {f"{key}_before": value for key, value in before["keypoints"][name].items()}
        for name, scores in after["keypoints"].items()
    ]
    method = (
        f"On {after['people']} people of the {report['split']} split, in their true boxes. Millimetres are across the "
        f"line of sight, at each keypoint's depth. PCK is the share within {PCK_SHARE} of the box's longer side. "
        "Scores on rendered images do not tell the error on real video."
    )
    meaning = f"A confidence should equal the share of keypoints within {CONFIDENCE_RADIUS} of the box's longer side."
    occlusion = [{key: after[key] for key in ("occluded_called_occluded", "visible_called_visible")}]
    return [
        Section("Held-out people", method, overall),
        Section("By keypoint", rows=by_keypoint),
        Section("Confidence", meaning, after["confidence"]),
        Section("Occlusion", "The share of keypoints that the model tells rightly.", occlusion),
    ]


def _pictures(sample: Sample, located: Array) -> list[tuple[str, str]]:
    crops, tiles = sample.crops, []
    errors = np.average(box_errors(crops, located), 1, crops.flags > 0)
    for row in np.argsort(errors)[np.unique(np.linspace(0, len(errors) - 1, PICTURES).astype(int))]:
        transform = crop_transform(crops.column("box")[row], PICTURE_SIZE)
        picture = cv2.warpAffine(read_image(Path(crops.column("file_name")[row])), transform, PICTURE_SIZE)
        found = located[row, : len(crops.points.names)].copy()
        found[:, :2] = found[:, :2] @ transform[:, :2].T + transform[:, 2]
        draw(picture, found[None], crops.points)
        tiles.append((data_url(encode(picture)), f"Mean error {100 * errors[row]:.1f}% of the box"))
    return tiles
