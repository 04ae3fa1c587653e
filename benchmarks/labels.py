"""Time and memory of the steps that handle labels, on real shards repeated up to 100,000 small images."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import orjson
from common import command, measured, recordings, show

import synth
from synth.dataset import assembly
from synth.dataset.layout import Dataset, image_path
from synth.dataset.shards import ShardEntry
from synth.pipeline.workspace import Workspace
from synth.storage.store import Store

SIZES = 10_000, 100_000
SEEDS = 40


def assemble_copies(seed: Path, out: Path, total: int) -> None:
    entries, source = list(Workspace.local(seed).shards.entries(range(SEEDS // 2))), Dataset(seed)
    stored = [orjson.dumps(entry) for entry in entries]
    (out / "images/train").mkdir(parents=True)

    def copies() -> Iterator[ShardEntry]:
        for number in range(1, total + 1):
            entry = orjson.loads(stored[number % SEEDS])
            ((path, known),) = entry["files"].items()
            entry["image"] |= {"id": number, "file_name": f"{number:08d}.jpg"}
            entry["annotations"] = [each | {"image_id": number} for each in entry["annotations"]]
            os.link(seed / path, out / image_path("train", entry["image"]))
            yield entry | {"files": {image_path("train", entry["image"]): known}}

    assembly.assemble(
        Store.at(out), Store.at(out) / ".work/manifest.jsonl", {"train": (total, copies())}, source.description
    )


def main(folder: Path, sizes: list[int]) -> None:
    seed, rows = (
        synth.generate(
            recordings("cmu__02_0[13]*"), folder / "seed", count=SEEDS, size=(224, 168), splits={"train": 1}
        ),
        [],
    )
    for total in sizes:
        out = folder / str(total)
        steps = {
            "assemble": measured([sys.executable, __file__, "assemble", seed, out, total]),
            "validate": command("validate", out),
        }
        steps |= {
            f"export {kind}": command("export", out, "--out", folder / f"{kind}{total}", "--format", kind)
            for kind in ("coco", "yolo")
        }
        truth = out / "annotations/person_keypoints_train.json"
        steps["evaluate"] = command("evaluate", out, truth, "--out", folder / f"report{total}")
        steps["preview"] = command("preview", out)
        rows += [
            {"images": total, "step": name, "seconds": seconds, "peak MB": megabytes}
            for name, (seconds, megabytes) in steps.items()
        ]
    show("Handling labels", rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["assemble"]:
        assemble_copies(Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), [int(size) for size in sys.argv[1:] or (1000, *SIZES)])
