"""The sections of an evaluation's report.html."""

from typing import TYPE_CHECKING

import numpy as np

from synth.anatomy.keypoints import KeypointSet
from synth.dataset import drawing
from synth.dataset.layout import Dataset, Record, image_path
from synth.evaluation import scoring
from synth.evaluation.scoring import Errors, Rows
from synth.reporting.pages import Section, data_url

if TYPE_CHECKING:
    from synth.evaluation.gait import Stride

WORST_SHOWN = 8


def tables(report: Record) -> list[Section]:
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


def gait_sections(gait: Record, strides: list["Stride"]) -> list[Section]:
    from synth.evaluation.plots import agreement_plots

    note = "Mean over sequences. The same movement has dtw 0 and cosine 1."
    similarity = Section("Similarity of the movement", note, [gait["similarity"]] if gait["similarity"] else [])
    if not gait["angles"]:
        return [
            similarity,
            Section("Planar joint angles", "No sequence shows a whole stride from the side or the front."),
        ]
    scatter, course = (data_url(plot, "png") for plot in agreement_plots(strides, gait["angles"]))
    note = "Repeated-measures Bland-Altman and correlation, in degrees. The ankle needs a skeleton with toes."
    return [
        similarity,
        Section("Planar joint angles", note, gait["angles"], scatter),
        Section("Error through the stride", "Mean and SD over strides, from heel strike to heel strike.", plot=course),
    ]


def worst(dataset: Dataset, split_of: dict[int, str], rows: Rows, errors: Errors, points: KeypointSet) -> Section:
    relative = np.where(errors.labelled, errors.pixels / errors.sizes[:, None], np.nan)
    shares = np.ma.masked_invalid(relative).mean(1).filled(-1)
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
