"""Commands that train and run pose estimators."""

from pathlib import Path
from typing import Annotated

import typer

import synth
from synth.cli import options as o
from synth.reporting import progress

app = typer.Typer()


@app.command()
def train(
    datasets: Annotated[list[Path], typer.Argument(help="One or more datasets' folders.")],
    out: o.Out,
    real: Annotated[
        list[Path] | None, typer.Option(help="A COCO keypoint file of real photographs to mix in. May be repeated.")
    ] = None,
    real_images: Annotated[
        list[Path] | None, typer.Option(help="The folder of each --real file's pictures, if not images/ beside it.")
    ] = None,
    start: Annotated[
        str, typer.Option(help="mediapipe, an earlier model, or a Transformers ViTPose or backbone by name or folder.")
    ] = "mediapipe",
    skeleton: o.Skeleton = "halpe26",
    occluded: Annotated[str, typer.Option(help="keep, or drop to leave occluded joints' positions unlearnt.")] = "keep",
    minutes: Annotated[float | None, typer.Option(help="Finish within this time.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="By default, 20 epochs or 30 minutes at most.")] = None,
    batch: Annotated[int, typer.Option(min=2, help="Crops in a batch.")] = 32,
    seed: Annotated[int, typer.Option(min=0, help="Of the new layers, the order and the augmentation.")] = 0,
    different_people: Annotated[
        bool, typer.Option("--different-people", help="Datasets of different recordings show different people.")
    ] = False,
) -> None:
    """Fine-tune a pose model for Pose2Sim and Sports2D. Run it again to resume."""
    with progress.shown():
        report = synth.train(
            datasets,
            out,
            real or (),
            real_images or (),
            start,
            skeleton,
            occluded,
            minutes,
            epochs,
            batch,
            seed,
            different_people,
        )
    print(f"Trained on {report['crops']:,} crops, at {report['crops_per_second']:.0f} a second.")
    if report["trained"]:
        print(
            f"Median error on the {report['split']} split: {report['trained']['median_mm']:.0f} mm, "
            f"from {report['untrained']['median_mm']:.0f} mm before training."
        )
    else:
        print(f"The model was not scored. {report['unscored']}")
    print(f"Report: {out / 'report.html'}\nLines for Pose2Sim: {out / 'pose2sim.toml'}")


@app.command()
def predict(
    model: Annotated[
        Path, typer.Argument(help="A folder from `synth train`, a weights.pt from `synth study`, or silhouette.")
    ],
    sources: Annotated[list[Path], typer.Argument(help="Images, videos or folders; a dataset; or a COCO file.")],
    out: Annotated[Path, typer.Option(help="A COCO results file, an .mp4 overlay, or a folder for OpenPose files.")],
    format: Annotated[
        str | None, typer.Option(help="coco, openpose or video; by default coco, or video for .mp4.")
    ] = None,
    detect: Annotated[
        bool | None, typer.Option(help="Find the people, or use the labels' boxes or else the whole picture.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Of a dataset; by default test, or else val or train.")] = None,
    fit: Annotated[Path | None, typer.Option(help="The dataset that the silhouette model is fitted on.")] = None,
) -> None:
    """Find people and their keypoints with a trained model, or from their silhouettes."""
    with progress.shown():
        people = synth.predict(model, sources, out, format, detect, split, fit)
    print(f"People written to {out}: {len(people)}")


@app.command()
def study(
    dataset: o.DatasetFolder,
    out: o.Out,
    test: Annotated[
        list[Path] | None,
        typer.Option(help="Also score on a COCO file or a `synth label` dataset. Repeatable."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    epochs: Annotated[int, typer.Option(min=1)] = 20,
    batch: Annotated[int, typer.Option(min=2)] = 32,
    size: Annotated[tuple[int, int], typer.Option(help="The crop's width and height.")] = (128, 160),
    backbone: Annotated[
        str, typer.Option(help="The starting model's name on Hugging Face, its folder, or mediapipe.")
    ] = "microsoft/resnet-18",
    skeleton: o.Skeleton = "coco",
) -> None:
    """Compare training with and without occluded joints.

    A third arm drops as many joints at random. Run it again to resume, or to add seeds.
    """
    with progress.shown():
        report = synth.run_study(dataset, out, test, seeds, epochs, batch, size, backbone, skeleton)
    print(f"{report['conclusion']}\nReport: {out / 'report.html'}")
