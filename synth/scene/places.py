"""Builds a room or an outdoor place around the people and cameras of a shot."""

from dataclasses import replace

import numpy as np

from synth.geometry.arrays import Points, length, unit
from synth.geometry.camera import Camera
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene import sky
from synth.scene.furnishing import FloorPlan, furnish, occluder
from synth.scene.furniture import Furniture, draw_furniture, solid, with_finish, yaw
from synth.scene.plate_place import plate_place
from synth.scene.presets import PlaceSettings, Surface
from synth.scene.shot import Place
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import Texture

_TRIM = Surface(finish="paint", colours=["f0f0ec", "8c7458", "70747c"])
_CEILING = Surface(finish="tiles", colours=["ffffff"])


def build_place(
    setting: PlaceSettings,
    people: Points,
    cameras: list[Camera],
    assets: Assets,
    occlude: bool,
    random: np.random.Generator,
) -> tuple[Place, bool]:
    """Draw a place around the keypoints (N, 3) of all the `people`. Also says whether an occluder found room."""
    centre = people.mean(0) * (1, 1, 0)
    away = centre - cameras[0].eye
    turn = np.arctan2(away[1], away[0]) + random.normal(0, 0.15) if setting.corridor else random.uniform(0, 2 * np.pi)
    bodies, eyes = ((points - centre) @ yaw(turn) for points in (people, np.array([camera.eye for camera in cameras])))
    present = np.concatenate([bodies, eyes])
    margins = random.uniform(*setting.margin, (2, 2)) + setting.corridor * random.uniform((2, 0), (9, 0), (2, 2))
    targets = bodies[:: max(1, len(bodies) // 120)]
    sightlines = np.concatenate([np.linspace(eye, targets, int(length(eye) / 0.2) + 2).reshape(-1, 3) for eye in eyes])
    plan = FloorPlan(
        present[:, :2].min(0) - margins[0], present[:, :2].max(0) + margins[1], present[:, :2], sightlines[:, :2]
    )
    height = max(random.uniform(*setting.height), present[:, 2].max() + 0.45)

    hiding = occluder(setting, plan, bodies, eyes[0], assets, random) if occlude else []
    if assets.plates:
        room = plate_place(assets.plates, cameras, centre, random)
        return replace(room, meshes=(*room.meshes, *Furniture("", "", tuple(hiding)).moved(turn, centre))), bool(hiding)
    meshes = _shell(setting, plan, height, assets, random)
    meshes += hiding + furnish(setting, plan, -eyes[0, :2], assets, random)
    if not setting.walls and assets.photos and random.random() < ASSET_CHANCE:
        meshes += _photo_backdrop(str(random.choice(assets.photos)), eyes[0], length(present).max())
    placed = tuple(Furniture("", "", tuple(meshes)).moved(turn, centre))

    if setting.walls:
        bearing = np.arctan2(eyes[0, 1], eyes[0, 0]) + random.normal(0, 1.1)
        spot = np.clip(
            random.uniform(1.5, 3.5) * np.array([np.cos(bearing), np.sin(bearing)]), plan.low + 0.6, plan.high - 0.6
        )
        ambient, lamp = sky.room_light(yaw(turn) @ np.r_[spot, height - 0.1] + centre, people.mean(0), random)
        return Place(setting.name, placed, ambient, lamp), bool(hiding)
    own = assets.panoramas and random.random() < 0.7
    path = str(random.choice(assets.panoramas)) if own else sky.bundled(str(random.choice(setting.panoramas)))
    spin, ambient, lamp = sky.daylight(path, random)
    reach = float(length(np.r_[plan.high - plan.low, 0]))
    return Place(setting.name, placed, ambient, lamp, path, spin, (reach, 2.5 * reach)), bool(hiding)


def _slab(low: list[float], high: list[float], surface: Surface) -> Mesh:
    return solid("box", np.add(low, high) / 2, np.subtract(high, low), surface.finish)


def _shell(
    setting: PlaceSettings, plan: FloorPlan, height: float, assets: Assets, random: np.random.Generator
) -> list[Mesh]:
    """The floor and, indoors, the walls and the ceiling, which lets the ambient light through."""

    def covering(choices: list[Surface], low: list[float], high: list[float]) -> Mesh:
        surface = choices[random.integers(len(choices))]
        mesh = with_finish(_slab(low, high, surface), surface, random)
        if choices is not setting.floors and choices is not setting.walls:
            return mesh
        if assets.textures and random.random() < ASSET_CHANCE:
            return replace(mesh, texture=Texture("file", path=str(random.choice(assets.textures))), tint=np.ones(3))
        return mesh

    (left, near), (right, far) = plan.low, plan.high
    if not setting.walls:
        return [covering(setting.floors, [-300, -300, -1], [300, 300, 0])]
    floor = covering(setting.floors, [left - 1, near - 1, -1], [right + 1, far + 1, 0])
    meshes = [floor]
    for choices, inset, top in (setting.walls, 0, height), ([_TRIM], 0.015, random.choice([0.08, 0.12, 0.12, 1.0])):
        room = covering(choices, [left + inset, near + inset, 0], [right - inset, far - inset, top])
        upright = np.ptp(room.vertices[room.faces, 2], axis=1) > 0
        meshes.append(replace(room, faces=room.faces[upright, ::-1], uv=room.uv[upright, ::-1]))
    overhead = [replace(covering([_CEILING], [left, near, height], [right, far, height + 0.1]), glow=0.25)]
    panel = draw_furniture("ceiling_light", random)
    for x in np.arange(left + 1.2, right - 0.7, 2.6)[:8]:
        for y in np.arange(near + 1, far - 0.4, 2.6)[:8]:
            overhead += panel.moved(0, np.array([x, y, height]))
    return meshes + [replace(mesh, blocks_light=False) for mesh in overhead]


def _photo_backdrop(path: str, eye: Points, reach: float) -> list[Mesh]:
    """A photograph that stands behind the people and faces the camera."""
    distance = min(reach, 3) + 1.5
    width = 1.6 * (length(eye) + distance)
    board = solid("box", np.array([0, 0, width / 3]), np.array([width, 0.02, width / 1.5]), "picture")
    board = replace(board, texture=Texture("file", path=path), glow=0.5, blocks_light=False)
    return Furniture("", "", (board,)).moved(np.arctan2(eye[1], eye[0]) + np.pi / 2, -unit(eye * (1, 1, 0)) * distance)
