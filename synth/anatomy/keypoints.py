"""Keypoint sets: one definition of names, edges, left-right pairs and OKS sigmas."""

from dataclasses import dataclass

from synth.anatomy.skeleton import SEGMENT
from synth.tables import both_sides, mirrored, table


@dataclass(frozen=True)
class Keypoint:
    name: str
    sigma: float
    patch: tuple[int, ...]
    reach: float
    parent: str | None


@dataclass(frozen=True)
class KeypointSet:
    name: str
    keypoints: tuple[Keypoint, ...]

    @property
    def names(self) -> list[str]:
        return [keypoint.name for keypoint in self.keypoints]

    @property
    def sigmas(self) -> list[float]:
        return [keypoint.sigma for keypoint in self.keypoints]

    @property
    def flips(self) -> list[int]:
        """For each keypoint, the one that it becomes in a mirrored image."""
        return [self.names.index(mirrored(name)) for name in self.names]

    @property
    def edges(self) -> list[tuple[int, int]]:
        pairs = [(point.name, point.parent) for point in self.keypoints if point.parent] + [("left_hip", "right_hip")]
        indices = [(self.names.index(a), self.names.index(b)) for a, b in pairs]
        return sorted({(min(pair), max(pair)) for pair in indices})


ANATOMICAL = KeypointSet(
    "anatomical",
    tuple(
        Keypoint(name, row["sigma"], tuple(SEGMENT[s] for s in row["patch"]), row["reach"] / 1000, row.get("parent"))
        for name, row, _ in both_sides(table("keypoints"))
    ),
)
COCO = KeypointSet("coco", ANATOMICAL.keypoints[:17])
KEYPOINT = {name: index for index, name in enumerate(ANATOMICAL.names)}
