"""What each setting of a job is worth on real photographs, by the quick probe.

    transfer_factors.py [FACTOR...] [--work FOLDER]

Each row changes one thing from the defaults. The scores are on the photographs with even ids, which are the ones that
choices may be made on.
"""

import argparse
import json
import tempfile
from pathlib import Path

from common import data, show
from transfer_probe import Probe, half

import synth
from synth.dataset.crops import open_dataset

IMAGES, PEOPLE = 1100, 1000
FACTORS: dict[str, dict] = {
    "defaults": {},
}


def measure(name: str, work: Path, probe: Probe) -> dict[str, object]:
    job = work / f"{name}.yaml"
    settings = {"recordings": str(data() / "c3d"), "count": IMAGES, "splits": {"train": 1}}
    job.write_text(json.dumps(settings | FACTORS[name]))
    return {"factor": name} | probe.scores(open_dataset(synth.generate(job, work / name)), PEOPLE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factors", nargs="*", default=FACTORS)
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.work or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        tuning = Probe({"COCO": half(folder, "photos", 0), "sports": half(folder, "sports", 0, 500)})
        show("PCK of the probe", [measure(name, folder, tuning) for name in arguments.factors])
