"""The service's commands."""

import json
import os
from datetime import timedelta
from typing import Annotated, Any

import typer

import synth
from synth.cli import options as o
from synth.dataset.formats import ExportFormat
from synth.reporting import progress
from synth.reporting.errors import SynthError

app = typer.Typer()
JobId = Annotated[str, typer.Argument(metavar="ID")]
Name = Annotated[str | None, typer.Option(help="What the service calls it. Both tokens see the name.")]


@app.command()
def serve(host: str = "127.0.0.1", port: int = 8000, workers: o.Workers = None, device: o.Device = "auto") -> None:
    """Run the HTTP API and its web page. Without SYNTH_BROKER, jobs run on local processes."""
    from synth.service.api.app import serve as run

    run(host, port, workers, device)


@app.command()
def worker(concurrency: o.Workers = None, device: o.Device = "auto") -> None:
    """Fit, render and train for the service at SYNTH_BROKER and SYNTH_STORE."""
    from synth.service.queue.celery_worker import run_worker

    run_worker(os.environ.get("SYNTH_BROKER", ""), concurrency, device)


@app.command()
def submit(
    sources: o.Sources,
    count: o.Count = None,
    seed: o.Seed = None,
    scene: o.Scene = None,
    calibration: o.Calibration = None,
    plates: o.Plates = None,
    sequence: o.Sequence = None,
    quality: o.Quality = None,
    assets: o.Assets = None,
    static: o.Static = None,
    marker_map: o.MarkerMap = None,
    hip: o.Hip = None,
    body: o.Body = None,
    name: Name = None,
    extend: Annotated[str | None, typer.Option(metavar="ID", help="Grow this job's dataset instead.")] = None,
) -> None:
    """Upload recordings, queue a job, and print its id."""
    arguments = dict(locals())
    with progress.shown():
        job = synth.Client().submit(**arguments)
    print(job)


@app.command()
def submit_training(
    datasets: Annotated[list[str], typer.Argument(metavar="ID...", help="Finished dataset jobs.")],
    start: Annotated[str | None, typer.Option(help="mediapipe, a finished training's id, or an added model.")] = None,
    skeleton: Annotated[str | None, typer.Option(help="A skeleton's name; halpe26 by default.")] = None,
    occluded: Annotated[str | None, typer.Option(help="keep or drop.")] = None,
    minutes: float | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    seed: int | None = None,
    different_people: Annotated[bool, typer.Option("--different-people")] = False,
    name: Name = None,
) -> None:
    """Queue `synth train`, with its options, on the service's datasets, and print the job's id."""
    arguments = dict(locals())
    print(synth.Client().train(**arguments))


def _line(status: dict[str, Any]) -> str:
    if status.get("kind") == "training":
        parts = [f"{status['trained']:.0%} trained"]
    else:
        parts = [f"{status['images_done']}/{status['images'] or '?'} images"]
        parts += [f"{status['images_per_second']:.2f}/s"] if status["seconds_left"] else []
    parts += [f"{timedelta(seconds=round(status['seconds_left']))} left"] if status["seconds_left"] else []
    name = "".join(filter(str.isprintable, status.get("name", "")))
    return f"{status['id']}  {status['state']:<10}  {', '.join(parts)}  {name}".rstrip()


def _listed(status: dict[str, Any]) -> str:
    return _line(status) + (f", stalled: {status['stalled']}" if status.get("stalled") else "")


@app.command()
def status(job: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, as_json: o.AsJson = False) -> None:
    """Show one job, or list them all."""
    found = synth.Client().status(job) if job else synth.Client().jobs()
    if as_json:
        print(json.dumps(found, indent=2))
    elif job:
        notes = [f"{kind}: {note}" for kind in ("skipped", "notes", "retries") for note in found.get(kind, [])]
        print(*filter(None, [_line(found), found.get("error"), found.get("stalled"), *notes]), sep="\n")
    else:
        print("\n".join(map(_listed, found)) or "No jobs.")


@app.command()
def cancel(job: JobId) -> None:
    """Stop a job. What it has made is kept."""
    print(_line(synth.Client().cancel(job)))


@app.command()
def resume(job: JobId) -> None:
    """Go on with a cancelled or failed job."""
    print(_line(synth.Client().resume(job)))


@app.command()
def uploads(as_json: o.AsJson = False) -> None:
    """List the recordings and asset packs on the service, and the jobs that use each."""
    found = synth.Client().uploads()
    lines = [f"{upload['id']}  {', '.join(upload['jobs']) or 'unused'}" for upload in found]
    print(json.dumps(found, indent=2) if as_json else "\n".join(lines) or "No uploads.")


@app.command()
def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Of jobs or of uploads.")],
    keep_uploads: Annotated[bool, typer.Option("--keep-uploads", help="Leave a job's uploads in the library.")] = False,
) -> None:
    """Remove jobs or uploads from the service.

    A job takes its dataset, its key and the uploads that no other job uses with it.
    """
    client = synth.Client()
    jobs = {job["id"] for job in client.jobs()}
    known = jobs | {upload["id"] for upload in client.uploads()} if set(ids) - jobs else jobs
    for name in set(ids) - known:
        raise SynthError(f"There is no such job or upload: {name}. `synth status` and `synth uploads` list them.")
    for name in dict.fromkeys(ids):
        client.delete(name, keep_uploads) if name in jobs else client.delete_upload(name)


@app.command()
def download(
    job: JobId,
    out: o.Out,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the job to finish.")] = False,
    format: Annotated[ExportFormat | None, typer.Option(help="Download an export instead.")] = None,
    skeleton: o.Skeleton = "coco",
    occluded: o.Occluded = "keep",
) -> None:
    """Download a job's dataset or model and check it. Run it again to resume."""
    with progress.shown():
        synth.Client().download(job, out, wait, format, skeleton, occluded)
    print(f"Downloaded to {out}")
