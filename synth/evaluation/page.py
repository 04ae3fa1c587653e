"""The sections of an evaluation's report.html."""

import heapq
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.anatomy.keypoints import KeypointSet
from synth.dataset import drawing
from synth.dataset.layout import Dataset, image_path
from synth.dataset.records import Annotation, ImageRecord
from synth.evaluation.scoring import PCK_SHARE, Errors
from synth.reporting.pages import Section, data_url

if TYPE_CHECKING:
    from synth.evaluation.gait import GaitAgreement

WORST_SHOWN = 8


def tables(report: dict[str, Any]) -> list[Section]:
    """The errors by visibility, cause, joint and condition."""

    def table(heading: str, groups: dict[str, Any], text: str = "") -> Section:
        return Section(heading, text, [{"": name} | row for name, row in groups.items() if row["keypoints"]])

    note = (
        f"PCK counts keypoints within {PCK_SHARE} of the box's longer side. "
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


def gait_sections(gait: "GaitAgreement") -> list[Section]:
    """The similarity of the movement, and the agreement of joint angles with its plots."""
    from synth.evaluation.plots import agreement_plots

    note, means = "Mean over sequences. The same movement has dtw 0 and cosine 1.", gait.mean_similarity()
    similarity = Section("Similarity of the movement", note, [means] if means else [])
    note = "In a stride or not, and with oblique views counted as views from the side. In degrees."
    frames = Section("Planar joint angles in every frame", note, gait.every_frame())
    if not gait.table():
        note = "No sequence shows a whole stride from the side or the front."
        return [similarity, Section("Planar joint angles", note), frames]
    scatter, course = (data_url(plot, "png") for plot in agreement_plots(gait))
    note = "Repeated-measures Bland-Altman and correlation, in degrees. The ankle needs a skeleton with toes."
    return [
        similarity,
        Section("Planar joint angles", note, gait.table(), scatter),
        Section("Error through the stride", "Mean and SD over strides, from heel strike to heel strike.", plot=course),
        frames,
    ]


class WorstPredictions:
    """The few people who were found with the largest mean error, as a share of their box."""

    def __init__(self, dataset: Dataset, points: KeypointSet) -> None:
        self._dataset, self._points = dataset, points
        self._worst: list[tuple[float, str, ImageRecord, Annotation]] = []

    def add(self, errors: Errors, split: str) -> None:
        """Considers some more people."""
        shares = np.ma.masked_invalid(errors.pixels / errors.sizes).mean(1).filled(-1)
        for row in np.argsort(-shares)[: min(WORST_SHOWN, np.sum(shares >= 0))]:
            flags = np.where(errors.truth[row, :, 2] == 2, 2, 1) * np.isfinite(errors.predicted[row, :, 0])
            drawn = np.c_[np.nan_to_num(errors.predicted[row]).clip(-1e4, 1e4), flags].ravel().tolist()
            self._worst.append((shares[row], split, errors.images[row], errors.people[row] | {"keypoints": drawn}))
        self._worst = heapq.nlargest(WORST_SHOWN, self._worst, key=lambda each: each[0])

    def section(self) -> Section:
        """Their images, with the predictions drawn."""
        tiles = []
        for share, split, image, person in self._worst:
            picture = drawing.labelled(
                self._dataset.image_file(split, image).read(), [person], (520, 520), self._points
            )
            caption = f"{image_path(split, image)}: mean error {share:.0%} of the box"
            tiles.append((data_url(drawing.encode(picture, 85)), caption))
        legend = "Left is blue and right is orange. A ring marks a keypoint that is really occluded."
        return Section("The worst predictions", legend, tiles=tiles)
