"""The muscles of `assets/muscles.yaml`."""

from synth.config.tables import SIDES, table

MUSCLES = tuple(f"{side}_{name}" for name in table("muscles") for side in SIDES)
"""Each muscle of the left side is followed by that of the right."""
