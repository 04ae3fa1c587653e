"""What each kind of image is worth on real photographs, by the quick probe.

    transfer_factors.py [FACTOR...] [--work FOLDER]

One pool of images is rendered, with more varied poses than the default has and views from all sides alike. Each row
draws the same number of people from it, by a rule of its own.
The scores are on the photographs with even ids, on which choices may be made.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import data, show
from transfer_probe import Probe, half, reframed

import synth
from synth.dataset.crops import open_dataset
from synth.dataset.layout import Dataset
from synth.scene.presets import load_preset

IMAGES, PEOPLE, STEPS = 1760, 600, 400
POSES = {"upper_body": 0.15, "sport": 0.13, "airborne": 0.14, "upside_down": 0.03}
POSES |= {"sitting": 0.07, "lying": 0.03, "crouching": 0.05, "mirror": 0.5}
FACTORS: dict[str, Callable[[dict], float]] = {
    "the whole pool": lambda image: 1,
    "recorded poses alone": lambda image: image["pose"] == "recorded",
    "varied poses alone": lambda image: image["pose"] != "recorded",
    "nobody airborne or upside down": lambda image: image["pose"] not in ("airborne", "upside_down"),
    "nobody sitting, lying or crouching": lambda image: image["pose"] not in ("sitting", "lying", "crouching"),
    "fronts four times as often": lambda image: 1 + 3 * (abs(image["azimuth"]) < 75),
    "no low light": lambda image: image["light"] == "normal",
    "no occluders or groups": lambda image: not (image["occluder"] or image["group"]),
    "level views alone": lambda image: image["elevation"] < 15 and not image["extreme_view"],
}
"""Each gives the weight of an image, from its conditions."""


def pool(work: Path) -> Path:
    job = {"recordings": str(data() / "c3d"), "count": IMAGES, "splits": {"train": 1}, "poses": POSES}
    job["scene"] = load_preset("default").model_dump(mode="json")
    job["scene"]["cameras"] |= {"frontal": 0, "level": 0}
    (work / "pool.yaml").write_text(json.dumps(job))
    return synth.generate(work / "pool.yaml", work / "pool")


def measure(dataset: Path, names: list[str], probe: Probe) -> None:
    conditions = {image["file_name"]: image["conditions"] for image, _ in Dataset(dataset).read("train", "coco")}
    crops = reframed(open_dataset(dataset), True)
    features, rows = probe.features(crops, np.arange(len(crops))), []
    for name in names:
        weights = np.array([FACTORS[name](conditions[file]) for file in crops.column("file_name")], float)
        draws = (np.random.default_rng(seed) for seed in range(probe.seeds))
        chosen = [each.choice(len(crops), PEOPLE, False, weights / weights.sum()) for each in draws]
        rows.append({"people drawn": name} | probe.scores([[part[own] for part in features] for own in chosen]))
    show(f"PCK of the probe, from {PEOPLE} people", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factors", nargs="*", default=list(FACTORS))
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.work or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        tests = {"COCO": half(folder, "photos", 0), "sports": half(folder, "sports", 0, 500)}
        measure(pool(folder), arguments.factors, Probe(tests, STEPS))
