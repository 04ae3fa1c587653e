"""The named places on the skin, as `assets/landmarks.yaml` defines them."""

from dataclasses import dataclass

import numpy as np

from synth.anatomy.skeleton import SEGMENT
from synth.config.tables import both_sides, table
from synth.geometry.arrays import Array, Points, unit

REFERENCE_STATURE = 1.7
"""The tables give distances for a body of this height, in metres."""
SKIN_SLACK, SOFT_SKIN_SLACK = 0.003, 0.009
"""How much the height of a marker above the skin varies, in metres."""


@dataclass(frozen=True)
class Landmark:
    """A row of the table, with its lengths in metres. The table's header explains the fields."""

    segment: int
    origin: dict[str, float]
    shift: Points
    toward: Points
    tip: bool
    slack: float
    lift: float
    beside: Points
    soft: bool
    loose: Points
    by_name: bool

    @property
    def reach(self) -> float:
        """How far markers stray from it in the worst direction: one standard deviation, in metres."""
        return float(np.hypot(self.slack, self.loose.max()))

    def covariance(self, normal: Points) -> Array:
        """(3, 3) how markers scatter about it, in m² along its segment's axes. `normal` is the skin's."""
        across = np.outer(normal, normal)
        depth = (SOFT_SKIN_SLACK if self.soft else SKIN_SLACK) + 0.15 * self.slack
        return across * depth**2 + (np.eye(3) - across) * self.slack**2 + np.diag(self.loose**2)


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
        loose=np.array(row.get("loose", (0, 0, 0))) / 1000,
        by_name=row.get("by_name", False),
    )
    for name, row, sign in both_sides(table("landmarks"))
}
LANDMARK = {name: index for index, name in enumerate(LANDMARKS)}
LANDMARK_SEGMENTS = np.array([landmark.segment for landmark in LANDMARKS.values()])
