"""A small dataset from simulated recordings."""

from pathlib import Path

from synth.mocap.simulation import write_samples
from synth.pipeline.local import generate

IMAGES = 24


def demo(out: str | Path = "synth-demo") -> Path:
    """The recordings are left beside the dataset, to try the other commands on."""
    return generate(write_samples(Path(f"{Path(out).resolve()}-recordings")), out, count=IMAGES)
