"""What the benchmarks share: the test data, other programs' environments, and tables."""

import contextlib
import csv
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SYNTH = Path(sys.executable).with_name("synth")


def data() -> Path:
    if not os.environ.get("SYNTH_TEST_DATA"):
        sys.exit("The benchmarks need real recordings. Set SYNTH_TEST_DATA to the folder that holds c3d/ and opensim/.")
    return Path(os.environ["SYNTH_TEST_DATA"]).resolve()


def manifest() -> list[dict[str, str]]:
    return list(csv.DictReader((data() / "c3d/manifest.tsv").read_text().splitlines(), delimiter="\t"))


def recordings(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in data().glob(f"c3d/{pattern}.c3d"))


def python_with(name: str, *requirements: str) -> Path:
    """An environment of its own, for a program whose dependencies clash with ours."""
    folder = Path(sys.prefix) / name
    if not (folder / "ready").exists():
        print(f"Installing {' '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "-qq", *requirements], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Blender reports every file that it saves."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)


def command(*arguments: object) -> tuple[float, float]:
    return measured([SYNTH, *arguments])


def measured(arguments: list[object]) -> tuple[float, float]:
    """A program's seconds and peak megabytes. A small process starts it, since a child inherits its parent's peak."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(-1).ru_maxrss)"
    )
    seconds, result = timed(
        lambda: subprocess.run([sys.executable, "-c", launcher, *map(str, arguments)], capture_output=True, text=True)
    )
    if result.returncode:
        sys.exit(result.stderr)
    return seconds, int(result.stdout.split()[-1]) / 1024


def show(title: str, rows: list[dict[str, Any]]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
        return "" if value is None else str(value)

    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, ["---"] * len(columns), *([cell(row.get(key)) for key in columns] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
