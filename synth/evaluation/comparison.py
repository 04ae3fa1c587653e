"""Sets the reports of several estimators side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from synth.anatomy.keypoints import COCO
from synth.evaluation.marker_alignment import LIMBS
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section

Reports = Mapping[str, dict[str, Any]]
"""By the estimator's name."""
_ANGLES = {
    "angles": ("Planar joint angles through whole strides", "As in Wade et al. (2023)."),
    "every_frame": ("Planar joint angles in every frame", "Oblique views and movements without strides count too."),
}


def names_of(paths: Sequence[Path]) -> list[str]:
    """The files' names without their suffixes, with as many of their folders as it takes to tell them apart."""
    parts = [(path if path.is_dir() else path.with_suffix("")).resolve().parts[1:] for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        if len(set(names := ["-".join(each[-depth:]) for each in parts])) == len(paths):
            return names
    raise SynthError("Two of the predictions have the same name. Give each once, or rename one.")


def compare(reports: Reports) -> list[dict[str, Any]]:
    """A row for each estimator, over the limb joints that all their skeletons have, left and right together."""
    if len({tuple(report["splits"]) for report in reports.values()}) > 1:
        splits = "; ".join(f"{name} is for {', '.join(report['splits'])}" for name, report in reports.items())
        raise SynthError(f"The predictions are for different images: {splits}. Choose one with --split.")
    shared = [name for name in COCO.names[LIMBS] if all(name in report["by_joint"] for report in reports.values())]
    rows = []
    for model, report in reports.items():
        joints = {name: report["by_joint"][name] for name in shared if report["by_joint"][name]["keypoints"]}
        row = {
            "model": model,
            "ap": report["ap"],
            "found": _mean(joints, "found"),
            "error_mm": _mean(joints, "error_mm"),
        }
        for kind in dict.fromkeys(name.partition("_")[2] for name in joints):
            row[f"{kind}_mm"] = _mean({name: each for name, each in joints.items() if name.endswith(kind)}, "error_mm")
        rows.append(row)
    return rows


def _mean(joints: Mapping[str, Any], key: str) -> float | None:
    """Over the keypoints that count for it: all for `found`, and those that were found for an error."""
    weights = [each["keypoints"] * (1 if key == "found" else each["found"]) for each in joints.values()]
    total = sum(weight * (each[key] or 0) for weight, each in zip(weights, joints.values(), strict=True))
    return total / sum(weights) if sum(weights) else None


def comparison_sections(rows: list[dict[str, Any]], reports: Reports) -> list[Section]:
    """The table from `compare`, and each kind of angle statistics with the estimators on neighbouring rows."""
    note = (
        "Mean distance from the labels in mm, across the line of sight, over the limb joints that were found. AP is in "
        "each estimator's own skeleton. Each has a full report in the folder of its name."
    )
    sections = [Section("Joint centres", note, rows)]
    for key, (heading, text) in _ANGLES.items():
        angles = [
            {"view": row["view"], "joint": row["joint"], "model": model} | row
            for model, report in reports.items()
            for row in report.get("gait", {}).get(key, ())
        ]
        if angles:
            angles.sort(key=lambda row: (row["view"], row["joint"]))
            sections.append(Section(heading, f"{text} Bland-Altman and correlation, in degrees.", angles))
    return sections
