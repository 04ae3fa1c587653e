"""Commands on finished datasets."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import synth
from synth.cli import options as o
from synth.dataset.formats import ExportFormat
from synth.reporting import progress

app = typer.Typer()


@app.command()
def preview(
    dataset: o.DatasetFolder,
    out: Annotated[Path | None, typer.Option(help="The sheet's path; the gallery goes beside it.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(help="A condition such as light=low, occluder or distance>5. May be repeated.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=500)] = 16,
    skeleton: o.Skeleton = "coco",
) -> None:
    """Make a contact sheet and an HTML gallery, with the labels drawn."""
    print(*synth.preview(dataset, out, where or (), count, skeleton), sep="\n")


@app.command()
def validate(dataset: o.DatasetFolder) -> None:
    """Check a dataset's files, labels and splits."""
    with progress.shown():
        problems = synth.validate(dataset)
    if problems:
        raise synth.SynthError(
            "\n  ".join([f"{dataset} is damaged. Copy or download it again, or run its job again:", *problems])
        )
    print(f"{dataset} is sound.")


@app.command()
def evaluate(
    dataset: o.DatasetFolder,
    predictions: Annotated[
        list[Path], typer.Argument(help="COCO results JSON, or a folder of OpenPose or Pose2Sim files; or several.")
    ],
    out: o.Out,
    split: Annotated[str | None, typer.Option(help="By default, the splits that the predictions are for.")] = None,
    skeleton: Annotated[
        list[str] | None, typer.Option(help="Once, or for each; by default the usual one for that many keypoints.")
    ] = None,
) -> None:
    """Score an estimator's predictions, or compare several estimators."""
    with progress.shown():
        report = synth.evaluate(dataset, predictions, out, split, skeleton)
    if "comparison" in report:
        _print_comparison(report["comparison"])
    else:
        print(f"AP {report['ap']:.3f}, PCK {report['overall']['pck']:.3f} on {', '.join(report['splits'])}")
    print(*report.get("notes", ()), f"Report: {out / 'report.html'}", sep="\n")


def _print_comparison(rows: list[dict[str, Any]]) -> None:
    columns, width = [key for key in rows[0] if key.endswith("_mm")], max(len(row["model"]) for row in rows) + 9
    titles = ["found, %", "all", *(key.removesuffix("_mm") for key in columns[1:])]
    print("Error, mm".ljust(width), *(title.rjust(8) for title in titles))
    for row in rows:
        values = [100 * (row["found"] or 0), *(row[key] for key in columns)]
        print(row["model"].ljust(width), *("-".rjust(8) if each is None else f"{each:8.1f}" for each in values))


@app.command()
def export(
    datasets: Annotated[list[Path], typer.Argument(help="The folder of one dataset, or of several to merge.")],
    out: o.Out,
    format: ExportFormat = "coco",
    skeleton: Annotated[str | None, get_args(o.Skeleton)[1]] = None,
    occluded: o.Occluded = "keep",
    real: Annotated[
        list[Path] | None, typer.Option(help="A COCO keypoint file of photographs to add. May be repeated.")
    ] = None,
    real_images: Annotated[
        list[Path] | None, typer.Option(help="The folder of each real file's pictures, if not images/ beside it.")
    ] = None,
    different_people: Annotated[
        bool, typer.Option("--different-people", help="Nobody was recorded for two of the datasets.")
    ] = False,
    mix_conventions: Annotated[
        bool, typer.Option("--mix-conventions", help="Keep anatomical keypoints beside those that annotators clicked.")
    ] = False,
) -> None:
    """Write datasets in a trainer's format, for any skeleton.

    The skeleton is coco by default, or coco-annotator with real photographs.
    """
    with progress.shown():
        synth.export(
            datasets,
            out,
            format,
            skeleton,
            occluded,
            real=real or (),
            real_images=real_images or (),
            different_people=different_people,
            mix_conventions=mix_conventions,
        )
    print(f"Exported to {out}. Its README.md says how to train on it.")
