"""How widely a dataset's people are spread over the poses that a body can take."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from synth.anatomy.keypoints import KEYPOINT
from synth.config.tables import SIDES
from synth.dataset.records import Annotation
from synth.geometry.arrays import dot, unit

CELL = 15
"""The width of a cell, in degrees."""
_CELLS = 180 // CELL
PLANES = {
    "Legs": ("hip angle", "knee flexion"),
    "Arms": ("arm elevation", "elbow flexion"),
    "Trunk": ("tilt from upright", "hip angle"),
}
_JOINTS = [
    [KEYPOINT[f"{side}_{name}"] for side in SIDES] for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
]


class PoseCoverage:
    """Counts each side of each person in grids of two angles, which it takes from the 3D keypoints."""

    def __init__(self) -> None:
        self.grids = {name: np.zeros((_CELLS, _CELLS), int) for name in PLANES}
        self.kinds: Counter[str] = Counter()
        self.mirrored: Counter[str] = Counter()

    def add(self, annotation: Annotation) -> None:
        """Count one person."""
        kind = annotation["source"].get("varied", "recorded")
        self.kinds[kind] += 1
        self.mirrored[kind] += annotation["source"].get("mirrored", False)
        shoulder, elbow, wrist, hip, knee, ankle = np.array(annotation["keypoints_3d"])[_JOINTS]
        down = np.tile((hip - shoulder).mean(0), (2, 1))
        between = {
            "hip angle": (down, knee - hip),
            "knee flexion": (knee - hip, ankle - knee),
            "arm elevation": (down, elbow - shoulder),
            "elbow flexion": (elbow - shoulder, wrist - elbow),
            "tilt from upright": (down, np.array([[0, 0, -1]] * 2)),
        }
        angles = np.degrees(np.arccos(dot(*unit(np.array(list(between.values()))).swapaxes(0, 1)).clip(-1, 1)))
        cells = dict(zip(between, np.minimum(angles // CELL, _CELLS - 1).astype(int), strict=True))
        for name, (across, up) in PLANES.items():
            np.add.at(self.grids[name], (cells[up], cells[across]), 1)

    def summary(self) -> list[tuple[str, int, int]]:
        """For each grid: its name, how many cells hold anyone, and how few of them hold 90% of the people."""
        totals = {name: np.sort(grid[grid > 0])[::-1].cumsum() for name, grid in self.grids.items()}
        return [
            (name, len(total), int(np.searchsorted(total, 0.9 * total[-1])) + 1)
            for name, total in totals.items()
            if len(total)
        ]

    def plot(self, name: str, axes: Axes) -> None:
        """Draw one grid."""
        grid, (across, up) = self.grids[name], PLANES[name]
        scale = LogNorm(1, max(grid.max(), 10))
        picture = axes.imshow(grid, "viridis_r", scale, origin="lower", extent=(0, 180, 0, 180), aspect="auto")
        axes.figure.colorbar(picture, label="sides of people", format="%g").minorticks_off()  # formulae are slow
        axes.set(title=name, xlabel=f"{across}, degrees", ylabel=f"{up}, degrees")
