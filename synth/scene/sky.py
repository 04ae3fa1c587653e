"""Panoramas, and the light that they give."""

from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np

from synth.geometry.arrays import Array, Points, single, unit
from synth.scene.shot import Lamp
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.hdr import panorama

AMBIENT_SIZE = (64, 32)
SUN_THRESHOLD = 4.0
"""Whatever is this many times brighter than the mean is gathered into one lamp, which renders with less noise."""


@cache
def bundled(name: str) -> str:
    """The file of one of Blender's own panoramas."""
    blender = Path(str(distribution("bpy").locate_file("bpy")))  # found without importing it
    return str(next(blender.glob(f"*/datafiles/studiolights/world/{name}.exr")))


def directions(width: int, height: int) -> Points:
    """The unit vector toward each pixel of an equirectangular image, in Blender's layout."""
    azimuth, elevation = np.meshgrid(
        np.pi * (1 - (2 * np.arange(width) + 1) / width), np.pi * (0.5 - (np.arange(height) + 0.5) / height)
    )
    return np.stack([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], -1)


def look_up(path: str, turn: float, rays: Points) -> Array:
    """Linear RGB of the panorama, turned about the vertical by `turn` radians, along each ray (rows, columns, 3)."""
    image = panorama(path)
    x, y, z = cv2.split(rays)
    column = (0.5 - (np.arctan2(y, x) - single(turn)) / single(2 * np.pi)) * image.shape[1] - 0.5
    row = (0.5 - np.arctan2(z, cv2.magnitude(x, y)) / single(np.pi)) * (len(image) - 1)
    return cv2.remap(image, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


@lru_cache(maxsize=64)
def _split(path: str) -> tuple[Array, Points, Array]:
    image = cv2.resize(panorama(path), AMBIENT_SIZE, interpolation=cv2.INTER_AREA)
    ambient = image * np.minimum(1, SUN_THRESHOLD / np.maximum(image @ LUMINANCE, 1e-9))[..., None]
    rays = directions(*AMBIENT_SIZE)
    solid_angles = np.hypot(rays[..., 0], rays[..., 1]) * 2 * np.pi**2 / np.prod(AMBIENT_SIZE)
    excess = (image - ambient) * solid_angles[..., None]
    toward = np.einsum("hw,hwi->i", excess @ LUMINANCE, rays) + (0, 0, 1e-6)
    return cv2.GaussianBlur(ambient, (0, 0), 1.5), unit(toward), excess.sum((0, 1))


def daylight(path: str, random: np.random.Generator) -> tuple[float, Array, Lamp]:
    """Draw a turn of the panorama in radians, its ambient light, and its sun, whose height and strength vary."""
    ambient, toward, power = _split(path)
    columns = int(random.integers(AMBIENT_SIZE[0]))
    turn = -2 * np.pi * columns / AMBIENT_SIZE[0]
    azimuth = np.arctan2(toward[1], toward[0]) + turn
    elevation = max(np.arcsin(toward[2]), np.radians(random.uniform(15, 60)))
    place = np.array([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)])
    brightness = float(power @ LUMINANCE)
    colour = (power + brightness + 1e-6) / (2 * brightness + 1e-6)
    strength = np.clip(brightness, 1.5, 5) * random.uniform(0.3, 1.2)
    grey = (ambient @ LUMINANCE)[..., None]  # a camera's white balance takes out much of the sky's colour
    return (
        turn,
        np.roll((ambient + grey) / 2, columns, axis=1),
        Lamp(True, place, np.radians(random.uniform(5, 20)), strength * colour),
    )


def room_light(position: Points, target: Points, random: np.random.Generator) -> tuple[Array, Lamp]:
    """Draw soft ambient light, and one lamp at `position` that is bright enough for a person at `target`."""
    warmth = random.normal(0.04, 0.07, 2)
    ambient, lamp = (np.array([1 + each, 1, 1 - 1.4 * each]) for each in warmth)
    share = random.uniform(0.25, 0.7)
    watts = 4 * np.pi**2 * np.sum((position - target) ** 2) * 3.5 * share
    sky = np.broadcast_to(single(2 * (1 - share) * ambient), (*AMBIENT_SIZE[::-1], 3))
    return sky, Lamp(False, position, random.uniform(0.15, 0.3), watts * lamp)
