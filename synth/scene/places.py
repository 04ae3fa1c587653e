"""Builds a room or an outdoor place around the people and cameras of a shot."""

from dataclasses import replace

import numpy as np

from synth.geometry.arrays import Points, length, unit
from synth.geometry.camera import Camera
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene import shells, sky
from synth.scene.furnishing import FloorPlan, furnish, occluder
from synth.scene.furniture import Furniture, merged_by_look, yaw
from synth.scene.plate_place import plate_place
from synth.scene.presets import PlaceSettings
from synth.scene.shot import Place
from synth.scene.solids import solid
from synth.surfaces.hdr import bundled
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import Texture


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
    plan = FloorPlan.around(bodies, eyes, margins)
    shown = cameras[0].project(people)[1]
    hiding = occluder(setting, plan, bodies, shown, eyes[0], assets, random) if occlude and shown.any() else []
    if assets.plates:
        room = plate_place(assets.plates, cameras, centre, random)
        return replace(room, meshes=(*room.meshes, *Furniture("", "", tuple(hiding)).moved(turn, centre))), bool(hiding)

    height = max(random.uniform(*setting.height), present[:, 2].max() + 0.45)
    spread = max(np.arctan(camera.width / 2 / camera.K[0, 0]) for camera in cameras)
    meshes = hiding + furnish(setting, plan, height, spread, assets, random)
    panes = [mesh.vertices for mesh in meshes if mesh.texture.kind == "window"]
    if setting.walls:
        meshes += shells.walls(setting, plan.low, plan.high, height, assets, random)
        meshes += shells.ceiling(plan.low, plan.high, height, height - present[:, 2].max(), random)
    elif assets.photos and random.random() < ASSET_CHANCE:
        meshes += _photo_backdrop(str(random.choice(assets.photos)), eyes[0], length(present).max())
    floor = shells.floor(setting, plan.low, plan.high, assets, random)
    placed = tuple(Furniture("", "", (floor, *merged_by_look(meshes))).moved(turn, centre))

    if setting.walls:
        bearing = np.arctan2(eyes[0, 1], eyes[0, 0]) + random.normal(0, 1.1)
        spot = np.clip(
            random.uniform(1, 2.5) * np.array([np.cos(bearing), np.sin(bearing)]), plan.low + 0.6, plan.high - 0.6
        )
        ambient, lamp = sky.room_light(yaw(turn) @ np.r_[spot, height - 0.1] + centre, people.mean(0), random)
        nearest = sorted(panes, key=lambda pane: float(length(pane.mean(0))))[:1]
        daylight = tuple(sky.window_light(pane @ yaw(turn).T + centre, centre, random) for pane in nearest)
        return Place(setting.name, placed, ambient, lamp, fill_lamps=daylight), bool(hiding)
    own = assets.panoramas and random.random() < 0.7
    path = str(random.choice(assets.panoramas)) if own else bundled(str(random.choice(setting.panoramas)))
    spin, ambient, lamp = sky.daylight(path, random)
    reach = float(length(np.r_[plan.high - plan.low, 0]))
    return Place(setting.name, placed, ambient, lamp, path, spin, (reach, 2.5 * reach)), bool(hiding)


def _photo_backdrop(path: str, eye: Points, reach: float) -> list[Mesh]:
    """A photograph that stands behind the people and faces the camera."""
    distance = min(reach, 3) + 1.5
    width = 1.6 * (length(eye) + distance)
    board = solid("box", np.array([0, 0, width / 3]), np.array([width, 0.02, width / 1.5]), "picture")
    board = replace(board, texture=Texture("file", path=path), glow=0.5, blocks_light=False)
    return Furniture("", "", (board,)).moved(np.arctan2(eye[1], eye[0]) + np.pi / 2, -unit(eye * (1, 1, 0)) * distance)
