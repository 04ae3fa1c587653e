"""What each kind of image is worth on real photographs, by the quick probe.

    transfer_factors.py [FACTOR...] [--work FOLDER]

Each row renders a dataset of its own, with one thing changed from the defaults, and takes the same number of people
from it. The scores are on the photographs with even ids, on which choices may be made.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from common import command, data, show
from transfer_probe import Probe, half

from synth.dataset.crops import open_dataset
from synth.scene.pose_shares import USUAL_POSES
from synth.scene.presets import load_preset

IMAGES, PEOPLE = 1150, 1000
PACKS = ("hdri", "textures", "makehuman")
"""Folders of the test data."""


def scene(**changes: Any) -> dict[str, Any]:
    """The default scene with other keys, of its own or of its cameras."""
    default = load_preset("default").model_dump(mode="json")
    for key, value in changes.items():
        (default if key in default else default["cameras"])[key] = value
    return {"scene": default}


def poses(**changes: float) -> dict[str, Any]:
    return {"poses": USUAL_POSES.model_dump() | changes}


FACTORS: dict[str, dict[str, Any]] = {
    "default": {},
    "another-seed": {"seed": 1},
    "recorded-poses": {"poses": {"mirror": 0.5}},
    "nobody-airborne": poses(airborne=0, upside_down=0),
    "twice-as-many-airborne": poses(airborne=2 * USUAL_POSES.airborne),
    "even-views": scene(frontal=0),
    "no-level-cameras": scene(level=0),
    "smaller-people": scene(fill=(0.15, 0.5)),
    "no-groups": {"hard_cases": {"group": 0}},
    "more-groups": {"hard_cases": {"group": 0.4}},
    "no-hard-light-or-views": {"hard_cases": {"occluder": 0, "low_light": 0, "extreme_view": 0}},
    "no-sensor-effects": scene(sensor_effects=False),
    "studio-alone": scene(places=["studio"]),
    "draft": {"quality": "draft"},
    "panoramas-and-textures": {"assets": PACKS[:2]},
    "makehuman": {"assets": PACKS[2:]},
}
"""Each is the part of a job that differs from the defaults."""


def job_file(work: Path, name: str) -> Path:
    job = {"recordings": str(data() / "c3d"), "count": IMAGES, "splits": {"train": 1}} | FACTORS[name]
    (path := work / f"{name}.yaml").write_text(json.dumps(job))
    return path


def main(work: Path, names: list[str]) -> None:
    os.environ["SYNTH_ASSETS"] = str(work / "packs")
    for pack in PACKS:
        command("assets", "add", data() / pack, "--name", pack)
    probe, rows = Probe({"COCO": half(work, "photos", 0), "sports": half(work, "sports", 0, 500)}), []
    for name in names:
        command("generate", job_file(work, name), "--out", work / name)
        rows.append({"images": name} | probe.scores(open_dataset(work / name), PEOPLE))
    show("PCK of the probe", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factors", nargs="*", default=list(FACTORS))
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.work or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        main(folder, arguments.factors)
