"""Sets furniture and occluders down where people and cameras leave room."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from synth.geometry.arrays import Array, Points, length, unit
from synth.packs.library import ASSET_CHANCE, Assets
from synth.packs.props import read_prop
from synth.scene.furniture import Furniture, draw_furniture, occluder_names, yaw
from synth.scene.presets import PlaceSettings
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector

BALL_CLEARANCE = 0.15
"""Between a ball in the air and any keypoint or camera, in metres."""
CLEARANCE = 0.3
"""Between furniture and any keypoint or camera, in metres."""


@dataclass
class FloorPlan:
    """The floor plan, in axes along the walls whose origin is among the people."""

    low: Array
    high: Array
    eyes: Array
    """(cameras, 2)."""
    occupied: Array
    """Points (N, 2) that people and cameras need."""
    sightlines: Array
    taken: dict[str, list[list[float]]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def around(cls, people: Points, eyes: Points, margins: Array) -> "FloorPlan":
        """With walls at `margins` (low and high, x and y) from the people's keypoints and the cameras."""
        present, targets = np.concatenate([people, eyes])[:, :2], _thinned(people[:, :2])
        lines = [np.linspace(eye[:2], targets, int(length(eye) / 0.2) + 2).reshape(-1, 2) for eye in eyes]
        low, high = present.min(0) - margins[0], present.max(0) + margins[1]
        return cls(low, high, eyes[:, :2], present, _thinned(np.concatenate(lines)))

    def claim(self, piece: Furniture, turn: float, position: Points, in_view: bool = False) -> bool:
        """Reserve the piece's footprint, unless something needs it."""
        bounds, rotation = piece.bounds[:, :2], yaw(turn)[:2, :2]
        centre, half = bounds.mean(0), (bounds[1] - bounds[0]) / 2
        middle, reach = rotation @ centre + position[:2], np.abs(rotation) @ half
        box = left, near, right, far = np.concatenate([middle - reach, middle + reach]).tolist()
        layer = "floor" if piece.at in ("wall", "free") else piece.at
        if any(
            left < other[2] and other[0] < right and near < other[3] and other[1] < far for other in self.taken[layer]
        ):
            return False
        needs = [(self.occupied, CLEARANCE)] + [(self.sightlines, 0.17)] * (not in_view) if layer == "floor" else []
        if any((np.abs((points - middle) @ rotation) < half + margin).all(1).any() for points, margin in needs):
            return False
        self.taken[layer].append(box)
        return True

    def spot(self, at: str, spread: float, random: np.random.Generator) -> tuple[Array, int]:
        """A point for a piece that stands `at` a kind of place, and the wall behind it, from 0 to 3.

        It is within about `spread` radians of the people as a camera sees them, and usually beyond them.
        """
        eye = self.eyes[random.integers(len(self.eyes))]
        bearing = np.arctan2(-eye[1], -eye[0]) + random.normal(0, 0.7 * spread)
        ahead = np.array([np.cos(bearing), np.sin(bearing)])
        to_walls = (np.where(ahead > 0, self.high, self.low) - eye) / ahead
        axis, distance = int(to_walls.argmin()), to_walls.min()
        if at in ("free", "flat"):
            start = min(np.hypot(*eye) * (0.9 if at == "free" else 0.6), distance / 2 + 1)
            distance = start + (distance - start) * random.random() ** (1 if at == "free" else 2)
        return eye + distance * ahead, ((3, 1), (0, 2))[axis][int(ahead[axis] > 0)]


def _thinned(points: Array) -> Array:
    """Points (N, 2) rounded to a tenth of a metre, each once."""
    kept = np.unique(points.round(1) @ (1, 1j))
    return np.c_[kept.real, kept.imag]


def furnish(
    setting: PlaceSettings, plan: FloorPlan, height: float, spread: float, assets: Assets, random: np.random.Generator
) -> list[Mesh]:
    """Draw the furniture of a place with this ceiling's `height`, mostly within `spread` radians of the cameras' axes.

    A piece that finds no room there is tried elsewhere, and then left out.
    """
    pieces = [
        draw_furniture(name, random)
        for name, (few, many) in setting.furniture.items()
        for _ in range(random.integers(int(few), int(many) + 1))
    ]
    if assets.props and setting.furniture:
        pieces += [_prop(path) for path in random.choice(assets.props, 3)]
    middle, meshes = (plan.low + plan.high) / 2, []
    for piece in (pieces[index] for index in random.permutation(len(pieces))):
        (left, back, _), (right, front, _) = piece.bounds
        radius = np.hypot(max(right, -left), max(front, -back)) if piece.at == "free" else max(right, -left)
        half = np.maximum((plan.high - plan.low) / 2 - radius, 0)
        for width in spread, 1.5 * spread, 1.2, 3:
            spot, wall = plan.spot(piece.at, width, random)
            position = np.r_[spot.clip(middle - half, middle + half), height * (piece.at == "high")]
            turn = random.uniform(0, 2 * np.pi) if piece.at == "free" else wall * np.pi / 2
            if piece.at not in ("free", "flat"):
                axis, way = 1 - wall % 2, (1, -1, -1, 1)[wall]
                stand_off = -back + 0.02 * (piece.at == "wall") if setting.walls else -front - random.exponential(2)
                position[axis] = (plan.low if way > 0 else plan.high)[axis] + way * stand_off
            if plan.claim(piece, turn, position):
                meshes += piece.moved(turn, position)
                break
    return meshes


def occluder(
    setting: PlaceSettings,
    plan: FloorPlan,
    people: Points,
    shown: Array,
    eye: Points,
    assets: Assets,
    random: np.random.Generator,
) -> list[Mesh]:
    """Something that hides a part of the people, but not most of the keypoints that are `shown` in the image.

    It stands on the floor. If nothing there will do, as from overhead or close by, it is a ball in the air.
    """
    for attempt in range(60):
        flying, own = attempt >= 40, assets.props and random.random() < ASSET_CHANCE
        name = "ball" if flying else random.choice(occluder_names(list(setting.furniture) if attempt < 20 else []))
        piece = _prop(random.choice(assets.props)) if own and not flying else draw_furniture(name, random)
        target = random.choice(people[shown])
        apart, radius = float(length(eye - target)), piece.bounds[1, 2] / 2
        along = random.uniform(min(0.5, 0.3 * apart) if flying else 0.5, max(0.6 * apart, 0 if flying else 1))
        position = target + along * unit(eye - target) + random.normal(0, radius if flying else 0.25, 3)
        clear = length(np.r_[people, [eye]] - position).min() > radius + BALL_CLEARANCE and position[2] > radius
        position[2] = position[2] - radius if flying else 0
        turn = np.arctan2(eye[1], eye[0]) + np.pi / 2 + random.normal(0, 0.6)
        meshes = piece.moved(turn, position)
        hidden = np.mean(MeshIntersector(meshes).cast(eye, people[shown] - eye).distance < 1)
        if 0.03 < hidden < 0.55 and (clear if flying else plan.claim(piece, turn, position, in_view=True)):
            return meshes
    return []


def _prop(path: str) -> Furniture:
    return Furniture("prop", "free", read_prop(str(path)))
