"""Sets furniture and occluders down where people and cameras leave room."""

from dataclasses import dataclass, field

import numpy as np

from synth.geometry.arrays import Array, Points, length, unit
from synth.packs.library import ASSET_CHANCE, Assets, read_prop
from synth.scene.furniture import Furniture, draw_furniture, occluder_names, yaw
from synth.scene.presets import PlaceSettings
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector

CLEARANCE = 0.3
"""Between furniture and any keypoint or camera, in metres."""


@dataclass
class FloorPlan:
    """The floor plan, in axes along the walls."""

    low: Array
    high: Array
    occupied: Array
    """Points (N, 2) that people and cameras need."""
    sightlines: Array
    taken: dict[str, list[Array]] = field(default_factory=lambda: {"floor": [], "hung": [], "flat": []})

    def claim(self, piece: Furniture, turn: float, position: Points, in_view: bool = False) -> bool:
        """Reserve the piece's footprint, unless something needs it."""
        bounds, rotation = piece.bounds[:, :2], yaw(turn)[:2, :2]
        corners = np.array([[x, y] for x in bounds[:, 0] for y in bounds[:, 1]]) @ rotation.T + position[:2]
        box = np.array([corners.min(0), corners.max(0)])
        layer = piece.at if piece.at in self.taken else "floor"
        if any((box[0] < other[1]).all() and (other[0] < box[1]).all() for other in self.taken[layer]):
            return False
        needs = [(self.occupied, CLEARANCE)] + [(self.sightlines, 0.1)] * (not in_view) if layer == "floor" else []
        for points, margin in needs:
            local = (points - position[:2]) @ rotation
            if ((local > bounds[0] - margin) & (local < bounds[1] + margin)).all(1).any():
                return False
        self.taken[layer].append(box)
        return True


def furnish(
    setting: PlaceSettings, plan: FloorPlan, ahead: Array, assets: Assets, random: np.random.Generator
) -> list[Mesh]:
    """Draw the place's furniture, mostly along the walls that lie in the direction `ahead` of the camera."""
    pieces = [
        draw_furniture(name, random)
        for name, (few, many) in setting.furniture.items()
        for _ in range(random.integers(int(few), int(many) + 1))
    ]
    if assets.props and setting.furniture:
        pieces += [_prop(path) for path in random.choice(assets.props, 3)]
    inward = np.array([[0, 1], [-1, 0], [0, -1], [1, 0]])
    sizes = (plan.high - plan.low)[[0, 1, 0, 1]]
    chances = sizes * (1.25 - inward @ unit(ahead))  # furnish mostly the walls that the camera faces
    meshes = []
    for piece in pieces:
        (left, back, _), (right, front, _) = piece.bounds
        for _ in range(4):
            radius = np.hypot(right, front) if piece.at == "free" else max(right, -left)
            half = np.maximum((plan.high - plan.low) / 2 - radius, 0)
            position = np.r_[(plan.low + plan.high) / 2 + random.uniform(-1, 1, 2) * half, 0]
            turn = random.uniform(0, 2 * np.pi) if piece.at == "free" else 0.0
            if piece.at in ("wall", "hung"):
                wall = random.choice(4, p=chances / chances.sum())
                axis, turn = 1 - wall % 2, wall * np.pi / 2
                stand_off = -back + 0.02 * (piece.at == "wall") if setting.walls else -front - random.uniform(0, 1.5)
                way = inward[wall, axis]
                position[axis] = (plan.low if way > 0 else plan.high)[axis] + way * stand_off
            if plan.claim(piece, turn, position):
                meshes += piece.moved(turn, position)
                break
    return meshes


def occluder(
    setting: PlaceSettings, plan: FloorPlan, people: Points, eye: Points, assets: Assets, random: np.random.Generator
) -> list[Mesh]:
    """Something that hides a part of the people, but not most of them.

    It stands on the floor. If nothing there will do, as from overhead, it is a ball in the air.
    """
    for attempt in range(60):
        flying, own = attempt >= 40, assets.props and random.random() < ASSET_CHANCE
        name = "ball" if flying else random.choice(occluder_names(list(setting.furniture) if attempt < 20 else []))
        piece = _prop(random.choice(assets.props)) if own and not flying else draw_furniture(name, random)
        target = people[random.integers(len(people))]
        position = (
            target
            + random.uniform(0.5, max(0.6 * float(length(eye - target)), 1)) * unit(eye - target)
            + random.normal(0, 0.25, 3)
        )
        clear = length(np.r_[people, [eye]] - position).min() > 2 * CLEARANCE and position[2] > CLEARANCE
        position[2] = position[2] - piece.bounds[1, 2] / 2 if flying else 0
        turn = np.arctan2(eye[1], eye[0]) + np.pi / 2 + random.normal(0, 0.6)
        meshes = piece.moved(turn, position)
        hidden = np.mean(MeshIntersector(meshes).cast(eye, people - eye).distance < 1)
        if 0.03 < hidden < 0.55 and (clear if flying else plan.claim(piece, turn, position, in_view=True)):
            return meshes
    return []


def _prop(path: str) -> Furniture:
    return Furniture("prop", "free", read_prop(str(path)))
