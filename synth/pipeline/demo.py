"""A small dataset from simulated recordings."""

from pathlib import Path

import yaml

from synth.mocap.simulation import write_samples
from synth.pipeline.local import generate

IMAGES = 24
PINS = {"simulated_run": "val", "simulated_reach": "test"}
"""Four subjects are too few to fill every split by chance."""


def demo(out: str | Path = "synth-demo") -> Path:
    """Make a dataset of 24 images from four simulated people, with no data of your own.

    Args:
        out: The dataset's folder. The recordings and their job file are left in `OUT-recordings`.

    Returns:
        The dataset's folder.

    Example:
        >>> synth.validate(synth.demo("synth-demo"))
        []
    """
    folder = Path(f"{Path(out).resolve()}-recordings")
    entries = [{"path": path.name, "split": PINS.get(path.stem, "train")} for path in write_samples(folder)]
    (folder / "job.yaml").write_text(yaml.safe_dump({"recordings": entries, "count": IMAGES}, sort_keys=False))
    return generate(folder / "job.yaml", out)
