"""CPU seconds of the commands that no other benchmark times, from the command line, from Python and over HTTP.

commands.py [PART...] [--dataset FOLDER] [--model FOLDER]
"""

import argparse
import json
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from common import HERE, command, data, recordings, show

import synth
from synth.dataset.layout import Dataset
from synth.service.queue.jobstore import FullStatus, JobStore
from synth.storage.files import PRIVATE_CACHE
from synth.storage.store import Store

sys.path.append(str(HERE.parent))
from tests.farm import Farm, descendants

SMALL, LARGE, ADDED = 20, 200, 8
"""Images: in the two datasets, unless a large one is given, and in an extension."""
JOBS = "small", "large"


class Bench:
    """A scratch folder, the datasets and the model that the parts share, and the table."""

    def __init__(self, folder: Path, dataset: Path | None, model: Path | None) -> None:
        self.folder, self.model, self.rows, self._names = folder, model, [], count()
        os.environ[PRIVATE_CACHE] = str(folder / "cache")
        self.small = synth.generate(recordings("cmu__02_0[13]*", "zoo*walk"), self.new(), count=SMALL)
        self.large = dataset or synth.generate(recordings("cmu*", "zoo*"), self.new(), count=LARGE, quality="draft")
        self.datasets = {f"{size(each):,} images": each for each in (self.small, self.large)}

    def new(self) -> Path:
        return self.folder / str(next(self._names))

    def row(self, name: str, given: str, **ways: Callable[[], object]) -> None:
        """Adds to the table what each way takes. `fit` and `inspect` start with nothing cached."""
        self.rows.append({"command": name, "input": given, "shell": None, "Python": None, "HTTP": None})
        for way, work in ways.items():
            before = cpu_seconds()
            with patch.dict(
                os.environ, {PRIVATE_CACHE: str(self.new())} if name.startswith(("fit", "inspect")) else {}
            ):
                work()
            self.rows[-1][way] = round(cpu_seconds() - before, 2)
        print(self.rows[-1], file=sys.stderr)

    def both(self, name: str, given: str, *arguments: Any, out: Callable[[], Path] | None, **options: Any) -> Path:
        """Times a command and its function, whose modules are imported first. Returns the last output."""
        word, outputs = name.split()[0], [{"out": out()} if out else {} for _ in "12"]
        function = getattr(synth, word)
        shell = partial(command, word, *shell_words(arguments, options | outputs[0]))
        self.row(name, given, shell=shell, Python=partial(function, *arguments, **options, **outputs[1]))
        return outputs[1].get("out", self.folder)

    def copy(self, dataset: Path) -> Path:
        shutil.copyfile(key_of(dataset), key_of(out := self.new()))
        return shutil.copytree(dataset, out)

    def job_of(self, dataset: Path) -> Path:
        (file := self.new().with_suffix(".json")).write_text(json.dumps(json.loads(key_of(dataset).read_text())["job"]))
        return file


def cpu_seconds() -> float:
    """Of this process and of all that it has started, whether they have ended or not."""
    ticks = 0
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return sum(os.times()[:4]) + ticks / os.sysconf("SC_CLK_TCK")


def shell_words(arguments: tuple[Any, ...], options: dict[str, Any]) -> list[object]:
    words = [word for each in arguments for word in (each if isinstance(each, list) else [each])]
    for key, value in options.items():
        words += [f"--{key.replace('_', '-')}"] + [value] * (value is not True)
    return words


def key_of(dataset: Path) -> Path:
    return dataset.with_name(f"{dataset.name}.key.json")


def size(dataset: Path) -> int:
    return sum(Dataset(dataset).sizes.values())


def fitting(bench: Bench) -> None:
    for given, sources in ("1 walk", recordings("zoo*walk")), ("10 files", [data() / "faults"]):
        bench.both("inspect", given, sources, out=None)
    for given, source in ("1 BVH file", data() / "bvh/bandai_kick.bvh"), ("14 BVH files", data() / "bvh"):
        bench.both("fit --opensim", given, source, out=bench.new, opensim=True)


def extending(bench: Bench) -> None:
    for given, dataset in bench.datasets.items():
        job, copy = bench.job_of(dataset), partial(bench.copy, dataset)
        synth.generate(job, copy())  # fills the cache, as the dataset's first run did on its user's machine
        bench.both("generate --count", f"{given}, {ADDED} added", job, out=copy, count=size(dataset) + ADDED)


def exporting(bench: Bench) -> None:
    for (given, dataset), photos in zip(bench.datasets.items(), ("photos", "sports"), strict=True):
        real = data() / photos / "person_keypoints.json"
        given += f", {len(json.loads(real.read_text())['images']):,} photographs"
        for layout in "coco", "yolo":
            bench.both(f"export --real --format {layout}", given, dataset, out=bench.new, real=real, format=layout)


def training(bench: Bench) -> None:
    trained = bench.both("train --epochs 1", f"{SMALL} images", bench.small, out=bench.new, epochs=1)
    model, photos, clip = bench.model or trained, data() / "photos", data() / "lab/walk/video.mp4"
    sources = {"1 photograph": min((photos / "images").iterdir()), "75 frames of video": clip}
    for given, source in (sources | {"302 people with boxes": photos / "person_keypoints.json"}).items():
        bench.both("predict", given, model, source, out=bench.new)


def labelling(bench: Bench) -> None:
    for given, name, rate in ("1 s of video", "walk", 60), ("13 s of video", "sit_to_stand", 15):
        clip = data() / "lab" / name
        files = {"recording": clip / "joints.csv", "calibration": clip / "camera.json"}
        made = bench.both(
            f"label --frame-rate {rate}", given, clip / "video.mp4", out=bench.new, frame_rate=rate, **files
        )
        truth = made / "annotations/person_keypoints_train.json"
        bench.both("evaluate", f"{size(made)} labelled frames", made, truth, out=bench.new)


def serving(bench: Bench) -> None:
    with Farm(bench.folder, broker=False) as farm:
        store = JobStore(Store.at(farm.store))
        for job, dataset in zip(JOBS, bench.datasets.values(), strict=True):
            shutil.copytree(dataset, store.workspace(job).dataset.url)
            shutil.copyfile(key_of(dataset), store.workspace(job).key.url)
            store.save(FullStatus(id=job, created=0, state="finished"))
        farm.start("api")
        os.environ |= farm.environment
        for part in served_jobs, served_forms, served_library:
            part(bench, farm)


def route(farm: Farm, path: str, method: str = "GET", **body: Any) -> Callable[[], Any]:
    def ask() -> Any:
        if not (answer := farm.request(path, method, **body)).ok:
            sys.exit(f"{method} {path}: {answer.text}")
        return answer.json() if "json" in answer.headers["Content-Type"] else answer.text

    return ask


def served_jobs(bench: Bench, farm: Farm) -> None:
    client = farm.client

    def to_the_end(name: str, given: str, **ways: Callable[[], object]) -> None:
        def finish(start: Callable[[], object]) -> None:
            start()
            for status in client.jobs():
                client.wait(status["id"])

        bench.row(name, given, **{way: partial(finish, start) for way, start in ways.items()})

    for job, (given, dataset) in zip(JOBS, bench.datasets.items(), strict=True):
        file, counts = bench.job_of(dataset), count(size(dataset) + ADDED, ADDED)
        client.wait(client.submit(file, extend=job, count=next(counts)))  # starts the worker, and fills its cache
        content = route(farm, f"/jobs/{job}/submitted")()
        to_the_end(
            "submit --extend",
            f"{given}, {ADDED} added",
            shell=partial(command, "submit", file, "--extend", job, "--count", next(counts)),
            Python=partial(client.submit, file, extend=job, count=next(counts)),
            HTTP=route(farm, f"/jobs/{job}/extend", "POST", json=content | {"count": next(counts)}),
        )
        paths = "card", "settings", "submitted", "pace", "files/dataset.json", "labels?image=1"
        asks = [route(farm, f"/jobs/{job}/{path}") for path in paths]
        bench.row("a job's six new GET routes", given, HTTP=lambda asks=asks: [ask() for ask in asks])
    client.wait(client.train(JOBS[0], epochs=1))  # loads torch in the worker
    to_the_end(
        "submit-training --epochs 1",
        f"{client.status(JOBS[0])['images']} images",
        shell=partial(command, "submit-training", JOBS[0], "--epochs", 1),
        HTTP=route(farm, "/trainings", "POST", json={"datasets": JOBS[:1], "epochs": 1}),
    )


def served_forms(bench: Bench, farm: Farm) -> None:
    def files(*paths: Path, **more: str) -> list[tuple[str, Any]]:
        return [("files", each) for each in (*((path.name, path.read_bytes()) for path in paths), *more.items())]

    asks = [route(farm, path) for path in ("/about", "/job-schema", "/training-schema", "/skeletons")]
    bench.row("the form's four GET routes", "", HTTP=lambda: [ask() for ask in asks])
    lab = data() / "lab/four_cameras"
    parse = route(farm, "/parse/calibration", "POST", files=files(lab / "Calib.qca.txt"))
    cameras = {"calibration.json": json.dumps({"calibration": parse()["calibration"][:1]})}
    bench.row("POST /parse/calibration", "4 cameras", HTTP=parse)
    bench.row("POST /plates", "1 video", HTTP=route(farm, "/plates", "POST", files=files(lab / "cam01.mp4", **cameras)))
    content, large = route(farm, f"/jobs/{JOBS[1]}/submitted")(), bench.job_of(bench.large)
    given = f"{len(content['recordings'])} recordings"
    bench.row("POST /job-file", given, HTTP=route(farm, "/job-file", "POST", json=content))
    bench.row("POST /parse/job", given, HTTP=route(farm, "/parse/job", "POST", files=files(large)))
    sample = route(farm, "/samples", "POST", json=route(farm, f"/jobs/{JOBS[0]}/submitted")())
    bench.row("POST /samples", "3 recordings", HTTP=lambda: farm.client.wait(sample()["id"]))


def served_library(bench: Bench, farm: Farm) -> None:
    client, walk = farm.client, recordings("cmu__02_01_walk")[0].read_bytes()
    for added in 0, 1000:
        for number in range(added):
            route(farm, "/recordings", "POST", data=walk, params={"name": f"{number}.c3d"})()
        given = f"{len(client.uploads()):,} uploads"
        bench.row(
            "uploads", given, shell=partial(command, "uploads"), Python=client.uploads, HTTP=route(farm, "/recordings")
        )
    unused = [each["id"] for each in client.uploads() if not each["jobs"] and "/" in each["id"]]
    bench.row("set_notes", f"1 of {given}", Python=partial(client.set_notes, unused[0], subject="anna"))
    bench.row(
        "delete",
        f"100 of {given}",
        shell=partial(command, "delete", *unused[:100]),
        Python=lambda: [client.delete_upload(each) for each in unused[100:200]],
    )
    bench.row(
        "GET /library", f"{len(client.uploads()):,} uploads", HTTP=route(farm, "/library")
    )  # it starts their fits


PARTS = {each.__name__: each for each in (fitting, extending, exporting, training, labelling, serving)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--dataset", type=Path, help="a large dataset, with its key beside it; it is only read")
    parser.add_argument("--model", type=Path, help="a model from `synth train`")
    chosen = parser.parse_args()
    logging.getLogger("synth").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), chosen.dataset, chosen.model)
        for part in chosen.parts:
            PARTS[part](bench)
        show("CPU seconds", bench.rows)
