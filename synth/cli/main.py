"""The `synth` command."""

import atexit
import gc
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from synth.cli import assets, building, datasets, recordings, service, studies
from synth.reporting.errors import SynthError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in building.app, recordings.app, datasets.app, studies.app, service.app:
    app.add_typer(commands)
app.add_typer(assets.app, name="assets")


def _print_version(asked: bool) -> None:
    if asked:
        print(version("mocap-synth"))
        raise typer.Exit


@app.callback()
def _synth(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn C3D marker recordings into rendered COCO keypoint datasets."""


class _Notes(logging.Handler):
    """Writes to whatever stderr is now, which a progress bar redirects."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def main() -> None:
    """Runs the command line, and shows a failure that the user can put right without a traceback."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # for file names that are not UTF-8
    gc.set_threshold(100_000)  # at the usual 700, a quarter of a short command goes to searching libraries for garbage
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # by default, each idle thread first spins for 0.1 s
    atexit.register(gc.freeze)
    log = logging.getLogger("synth")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except SynthError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename or 'a file'}: {error.strerror or error}. Put that right and run the command again."
        )
