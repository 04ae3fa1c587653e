"""Commands that score and train pose estimators."""

from pathlib import Path
from typing import Annotated

import typer

import synth
from synth.cli import options as o
from synth.reporting import progress

app = typer.Typer()


@app.command()
def evaluate(
    dataset: o.DatasetFolder,
    predictions: Annotated[Path, typer.Argument(help="COCO results JSON, or a folder of OpenPose JSON.")],
    out: o.Out,
    split: Annotated[str | None, typer.Option(help="By default, the splits that the predictions are for.")] = None,
    skeleton: Annotated[str | None, typer.Option(help="By default, the usual one for that many keypoints.")] = None,
) -> None:
    """Score an estimator's predictions."""
    report = synth.evaluate(dataset, predictions, out, split, skeleton)
    print(
        f"AP {report['ap']:.3f}, PCK {report['overall']['pck']:.3f} on "
        f"{', '.join(report['splits'])}\nReport: {out / 'report.html'}"
    )


@app.command()
def study(
    dataset: o.DatasetFolder,
    out: o.Out,
    test: Annotated[Path | None, typer.Option(help="Also score on the real photographs of this COCO file.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    epochs: Annotated[int, typer.Option(min=1)] = 20,
    batch: Annotated[int, typer.Option(min=2)] = 32,
    size: Annotated[tuple[int, int], typer.Option(help="The crop's width and height.")] = (128, 160),
    backbone: Annotated[
        str, typer.Option(help="A ResNet's name on Hugging Face, or its folder.")
    ] = "microsoft/resnet-18",
) -> None:
    """Compare training with and without occluded joints.

    A third arm drops as many joints at random. Run it again to resume, or to add seeds.
    """
    with progress.shown():
        report = synth.run_study(dataset, out, test, seeds, epochs, batch, size, backbone)
    print(f"{report['conclusion']}\nReport: {out / 'report.html'}")


@app.command()
def predict(
    weights: Annotated[Path, typer.Argument(help="A weights.pt from `synth study`.")],
    images: Annotated[list[Path], typer.Argument(help="Images of one person each, or one COCO file with boxes.")],
    out: Annotated[Path, typer.Option(help="The COCO results file to write.")],
) -> None:
    """Run a trained network on images."""
    print(f"People written to {out}: {len(synth.predict(weights, images, out))}")
