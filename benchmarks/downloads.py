"""Uploads and downloads on loopback, at a usual size and at ten times that."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from common import HERE, command, recordings, show
from labels import SEEDS, assemble_copies

import synth
from synth.service.queue.jobstore import FullStatus, JobStore
from synth.storage.store import Store

sys.path.append(str(HERE.parent))
from tests.farm import Farm


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 2**20


def main(farm: Farm) -> None:
    (walk,), store, rows = recordings("cmu__02_01_walk"), JobStore(Store.at(farm.store)), []
    seed = synth.generate(walk, farm.folder / "seed", count=SEEDS, splits={"train": 1})
    sizes = 1000, 10_000
    for images in sizes:
        assemble_copies(seed, Path(store.workspace(str(images)).dataset.url), images)
        store.save(FullStatus(id=str(images), created=0, state="finished"))
    farm.start("redis")  # and no worker, so that nothing else runs
    farm.start("api")
    os.environ |= farm.environment

    def note(what: str, folder: Path, *arguments: object) -> None:
        seconds, peak = command(*arguments)
        rows.append({"": what, "MB": megabytes(folder), "seconds": seconds, "client's peak MB": peak})

    for count in 100, 1000:
        (folder := farm.folder / f"{count} recordings").mkdir()
        for number in range(count):
            shutil.copyfile(walk, folder / f"{number}.c3d")
        note(f"submit {folder.name}", folder, "submit", folder)
    for images in sizes:
        for kind, options in ("images", ()), ("images as YOLO", ("--format", "yolo")):
            out = farm.folder / f"{images} {kind}"
            note(f"download {out.name}", out, "download", images, "--out", out, *options)
    rows += [{"": " ".join(words), "seconds": command(*words)[0]} for words in (["status"], ["--help"])]
    show("Transfers", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Farm(Path(scratch)) as running:
        main(running)
