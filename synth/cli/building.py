"""Commands that build datasets."""

import json
from pathlib import Path
from typing import Annotated, get_args

import typer

import synth
from synth.cli import options as o
from synth.reporting import progress

app = typer.Typer()


@app.command()
def demo(out: o.Out = Path("synth-demo")) -> None:
    """Make a small dataset from simulated recordings."""
    with progress.shown():
        synth.demo(out)
    _announce(out)


@app.command()
def generate(
    sources: o.Sources,
    out: o.Out,
    count: o.Count = None,
    seed: o.Seed = None,
    scene: o.Scene = None,
    calibration: o.Calibration = None,
    plates: o.Plates = None,
    sequence: o.Sequence = None,
    quality: o.Quality = None,
    assets: o.Assets = None,
    workers: o.Workers = None,
    device: o.Device = "auto",
    static: o.Static = None,
    marker_map: o.MarkerMap = None,
    hip: o.Hip = None,
    body: o.Body = None,
) -> None:
    """Render a dataset. Run it again to resume, repair or extend it."""
    arguments = dict(locals())
    with progress.shown():
        synth.generate(**arguments)
    _announce(out)


@app.command()
def label(
    videos: Annotated[list[Path], typer.Argument(help="One trial's videos, named after their cameras, or a folder.")],
    recording: Annotated[Path, typer.Option(help="The trial's marker file, or a CSV table of joint centres.")],
    calibration: Annotated[Path, get_args(o.Calibration)[1]],
    out: o.Out,
    offset: Annotated[
        list[float] | None,
        typer.Option(help="The recording's time at the video's first frame, in seconds; once, or for each video."),
    ] = None,
    split: Annotated[str, typer.Option(help="train, val or test.")] = "train",
    frame_rate: Annotated[float | None, typer.Option(help="Frames a second to label; all by default.")] = None,
    video_rate: Annotated[float | None, typer.Option(help="The true frames a second of slow-motion video.")] = None,
    find_pose: Annotated[bool, typer.Option("--find-pose", help="Use only the calibration's intrinsics.")] = False,
    model: Annotated[Path | None, typer.Option(help="A trained model to align with, in place of MediaPipe.")] = None,
    static: o.Static = None,
    marker_map: o.MarkerMap = None,
    hip: o.Hip = None,
    body: o.Body = None,
) -> None:
    """Label real video from the markers that were recorded with it. An offset that is not given is found."""
    arguments = dict(locals())
    with progress.shown():
        synth.label(**arguments)
    _announce(out)


@app.command()
def schema() -> None:
    """Print the JSON schema of job files."""
    from synth.pipeline.job import Job

    print(json.dumps(Job.model_json_schema(), indent=2))


def _announce(out: Path) -> None:
    from synth.dataset.layout import Dataset

    description = Dataset(out).description
    print(f"Dataset: {out}")
    for name, split in description["counts"]["splits"].items():
        print(f"  {name}: {split['images']} image(s) of {len(split['subjects'])} subject(s)")
    print("Fits:", ", ".join(f"{count} {verdict}" for verdict, count in description["verdicts"].items()))
    print(f"Preview: {out / 'preview.jpg'}")
    if "real_video" in description:
        print(f"Videos with the labels drawn, to check: {out / 'overlays'}")
    else:
        print(f"Key to its subjects, to keep private: {out.resolve()}.key.json")
