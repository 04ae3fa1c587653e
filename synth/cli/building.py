"""Commands that build datasets."""

import json
from pathlib import Path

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
    print(f"Preview: {out / 'preview.jpg'}\nKey to its subjects, to keep private: {out.resolve()}.key.json")
