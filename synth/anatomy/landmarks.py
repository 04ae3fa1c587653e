"""The named places on the skin, as `assets/landmarks.yaml` defines them."""

from dataclasses import dataclass

import numpy as np

from synth.anatomy.skeleton import SEGMENT
from synth.config.tables import both_sides, table
from synth.geometry.arrays import Points, unit

REFERENCE_STATURE = 1.7
"""The tables give distances for a body of this height, in metres."""


@dataclass(frozen=True)
class Landmark:
    segment: int
    origin: dict[str, float]
    shift: Points
    toward: Points
    tip: bool
    slack: float
    lift: float
    beside: Points
    soft: bool


LANDMARKS = {
    name: Landmark(
        segment=SEGMENT[row["segment"]],
        origin=row.get("from", {}),
        shift=np.multiply(row.get("shift", (0, 0, 0)), (1, sign, 1)) / 1000,
        toward=unit(np.multiply(row["toward"], (1.0, sign, 1))),
        tip=row.get("tip", False),
        slack=row["slack"] / 1000,
        lift=row.get("lift", 0) / 1000,
        beside=np.multiply(row.get("beside", (0, 0, 0)), (1, sign, 1)) / 1000,
        soft=row.get("soft", False),
    )
    for name, row, sign in both_sides(table("landmarks"))
}
LANDMARK = {name: index for index, name in enumerate(LANDMARKS)}
LANDMARK_SEGMENTS = np.array([landmark.segment for landmark in LANDMARKS.values()])
