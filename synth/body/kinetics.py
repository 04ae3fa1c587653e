"""The forces and muscle activity that were measured during a motion, and the file that stores them."""

from dataclasses import dataclass
from typing import IO

import numpy as np

from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points
from synth.reporting.errors import refuse_newer

FORMAT_VERSION = 1
LEG_JOINTS = tuple(f"{side}_{joint}" for side in SIDES for joint in ("hip", "knee", "ankle"))


@dataclass(frozen=True, eq=False)
class Kinetics:
    """One person's measurements in each frame of their motion, in its world. What was not measured is NaN."""

    legs: Points
    """(F, 6, 3) the `LEG_JOINTS`, which show where a scene has put the motion, and whether it has changed it."""
    reactions: Array
    """(F, 2, 3, 3) for the left and right foot: the force on it (N), its centre (m) and the moment about that (N·m)."""
    mass: float
    """In kilograms."""
    envelopes: dict[str, Array]
    """(F,) for each muscle, from 0 to 1."""

    def save(self, file: IO[bytes]) -> None:
        """Writes it as NumPy's .npz."""
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            legs=self.legs,
            reactions=self.reactions,
            mass=self.mass,
            muscles=np.array(list(self.envelopes), str),
            envelopes=list(self.envelopes.values()),
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> "Kinetics":
        """Reads what `save` wrote."""
        with np.load(file) as stored:
            refuse_newer("This file of forces and EMG", stored["format_version"], FORMAT_VERSION)
            envelopes = dict(zip(stored["muscles"].tolist(), stored["envelopes"], strict=True))
            return cls(stored["legs"], stored["reactions"], float(stored["mass"]), envelopes)
