"""Keypoint sets: one definition of names, edges, left-right pairs and OKS sigmas, from which every format derives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from synth.anatomy.skeleton import SEGMENT
from synth.config.tables import both_sides, mirrored, table


@dataclass(frozen=True)
class Keypoint:
    """A point that can be labelled, as `assets/keypoints.yaml` or `assets/skeletons.yaml` defines it."""

    name: str
    sigma: float
    patch: tuple[int, ...]
    reach: float
    under_hair: bool
    mean_of: tuple[str, ...]
    seen_as: str
    """The anatomical keypoint whose occlusion it shares."""


@dataclass(frozen=True)
class KeypointSet:
    """A skeleton: keypoints in the order of an annotation's. `convention` says in words where on the body they lie."""

    name: str
    convention: str
    keypoints: tuple[Keypoint, ...]
    links: tuple[tuple[str, str], ...]

    @cached_property
    def names(self) -> list[str]:
        return [keypoint.name for keypoint in self.keypoints]

    @property
    def sigmas(self) -> list[float]:
        return [keypoint.sigma for keypoint in self.keypoints]

    @property
    def flips(self) -> list[int]:
        """For each keypoint, the one that it becomes in a mirrored image."""
        return [self.names.index(mirrored(name)) for name in self.names]

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """The pairs of keypoints that a line joins, on both sides of the body, as indices from 0."""
        links = [
            pair for a, b in self.links for pair in ((a, b), (mirrored(a), mirrored(b))) if set(pair) <= set(self.names)
        ]
        indices = [(self.names.index(a), self.names.index(b)) for a, b in links]
        return sorted({(min(pair), max(pair)) for pair in indices})


_ROWS = {name: row for name, row, _ in both_sides(table("keypoints"))}
_OWN = {
    name: Keypoint(
        name,
        row["sigma"],
        tuple(SEGMENT[s] for s in row["patch"]),
        row["reach"] / 1000,
        row.get("under_hair", False),
        (name,),
        name,
    )
    for name, row in _ROWS.items()
}
_LINKS = (*((name, row["parent"]) for name, row in _ROWS.items() if "parent" in row), ("left_hip", "right_hip"))
POINTS = _OWN | {
    name: replace(_OWN[seen], name=name, mean_of=tuple(row["of"]), seen_as=seen)
    for name, row, _ in both_sides(table("skeletons")["points"])
    for seen in [row.get("seen_as", row["of"][-1])]
}


def keypoint_set(
    name: str, convention: str, names: Sequence[str], chains: Sequence[Sequence[str]] = (), sigmas: Sequence[float] = ()
) -> KeypointSet:
    """A skeleton of the named `POINTS`. Lines are drawn along `chains`, and `sigmas` replace the points' own."""
    points = [POINTS[point] for point in names]
    if sigmas:
        points = [replace(point, sigma=sigma) for point, sigma in zip(points, sigmas, strict=True)]
    links = tuple(pair for chain in chains for pair in pairwise(chain)) or _LINKS
    return KeypointSet(name, convention, tuple(points), links)


ANATOMICAL = keypoint_set("anatomical", "anatomical joint centres and bony landmarks", list(_OWN))
COCO = keypoint_set("coco", "COCO's 17 names, with the limb joints at anatomical joint centres", list(_OWN)[:17])
ANNOTATOR = replace(COCO, name="coco-annotator", convention="COCO's 17, where COCO's annotators click")
KEYPOINT_SETS = {each.name: each for each in (COCO, ANATOMICAL, ANNOTATOR)} | {
    name: keypoint_set(name, **row) for name, row in table("skeletons")["skeletons"].items()
}
KEYPOINT = {name: index for index, name in enumerate(ANATOMICAL.names)}
