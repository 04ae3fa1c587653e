"""Commands on finished datasets."""

from pathlib import Path
from typing import Annotated

import typer

import synth
from synth.cli import options as o
from synth.config.choices import ExportFormat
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
def export(
    dataset: o.DatasetFolder,
    out: o.Out,
    format: ExportFormat = "coco",
    skeleton: o.Skeleton = "coco",
    occluded: o.Occluded = "keep",
) -> None:
    """Write a dataset in a trainer's format, for any skeleton."""
    with progress.shown():
        synth.export(dataset, out, format, skeleton, occluded)
    print(f"Exported to {out}. Its README.md says how to train on it.")
