"""The floor and light of a real room, worked out from its plates."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, Points, single, unit
from synth.geometry.camera import Camera
from synth.packs.plate import Plate, read_plate
from synth.reporting.errors import SynthError
from synth.scene import sky
from synth.scene.shot import Lamp, Place, Shot
from synth.scene.solids import solid
from synth.surfaces.colour import BYTE_TO_LINEAR, LUMINANCE

SHRINK = 16
MEAN_ALBEDO, PALE_ALBEDO = 0.3, 0.7
"""What a room's surfaces reflect on average, and at the 90th percentile."""


@lru_cache(maxsize=32)
def _coarse(plate: Plate) -> Array:
    linear = BYTE_TO_LINEAR[plate.pixels[::2, ::2]]
    return cv2.resize(linear, None, fx=2 / SHRINK, fy=2 / SHRINK, interpolation=cv2.INTER_AREA) + 1e-4


@lru_cache(maxsize=32)
def white_in(plate: Plate) -> Array:
    """The linear RGB that a white wall would have in the plate, which gives its light's strength and colour.

    The colour is that of the pale, nearly grey surfaces, so that a blue floor is not taken for blue light.
    """
    colours = _coarse(plate).reshape(-1, 3)
    luminance, saturation = colours @ LUMINANCE, 1 - colours.min(1) / colours.max(1)
    weights = np.minimum(luminance, 0.6) * np.exp(-((saturation / 0.45) ** 2)) * (colours.max(1) < 0.95) + 1e-9
    cast = np.average(colours / luminance[:, None], 0, weights)
    return single(cast * np.sqrt(luminance.mean() / MEAN_ALBEDO * np.percentile(luminance, 90) / PALE_ALBEDO))


def plate_place(paths: tuple[str, ...], cameras: list[Camera], centre: Points, random: np.random.Generator) -> Place:
    """A floor, and light in which a white wall is about 1, for people who stand at `centre`.

    The ambient light is what the plates show in each direction. They seldom show the lamps, so one soft light is
    drawn overhead, leaning toward the room's brighter side.
    """
    plates = {plate.camera: plate for plate in map(read_plate, paths)}
    rays = sky.directions(*sky.AMBIENT_SIZE)
    total, views, floors = np.full(rays.shape, 0.02), np.full((*rays.shape[:2], 1), 0.05), []
    for camera in cameras:
        plate = plates.get(camera.name)
        if plate is None or plate.pixels.shape[:2] != (camera.height, camera.width):
            raise SynthError(f"The job's plates have none for the camera '{camera.name}'. Give --plates again.")
        albedo = _coarse(plate) / white_in(plate)
        pixels, seen = camera.project(np.r_[[centre], camera.eye + rays.reshape(-1, 3)])
        columns, rows = (pixels // SHRINK).clip(0, np.array(albedo.shape[1::-1]) - 1).astype(int).T
        floors.append(albedo[rows[0], columns[0]])
        total += (albedo[rows, columns] * seen[:, None])[1:].reshape(rays.shape)
        views += seen[1:].reshape(views.shape)
    around = cv2.GaussianBlur(single(total / views), (0, 0), 2)
    brighter = np.mean((around @ LUMINANCE)[..., None] * rays, (0, 1)) / around.mean()
    toward = unit(np.r_[6 * brighter[:2] + random.normal(0, 0.45, 2), 1])
    strength, share = 2 ** random.normal(0.4, 0.25), random.uniform(0.45, 0.65)
    ambient = single(around * (1.7 * strength * (1 - share) / around[: len(around) // 2].mean()))
    lamp = Lamp(True, toward, random.uniform(0.3, 0.7), np.full(3, 2.4 * np.pi * strength * share))
    floor = solid("box", np.array([0, 0, -0.5]), np.array([200, 200, 1]), "paint")
    floor = replace(floor, tint=np.median(floors, 0).clip(0.03, 0.7))
    return Place("plate", (floor,), ambient, lamp, plates=plates)


def crowd_regions(shot: Shot) -> list[Array]:
    """A mask (height, width) for each region of the shot's plate in which a real person was found."""
    plate, masks = shot.place.plates.get(shot.camera.name), []
    for left, top, right, bottom in plate.crowds if plate else ():
        masks.append(np.zeros((shot.camera.height, shot.camera.width), bool, order="F"))  # as COCO encodes it
        masks[-1][top:bottom, left:right] = True
    return masks
