"""Panoramas, and the light that they give."""

from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, Points, single, unit
from synth.scene.shot import Lamp
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.hdr import panorama

AMBIENT_SIZE = (64, 32)
CLEAR_SKIES, SUN_WIDTH = 0.6, 0.01
"""The share of outdoor places in direct sunlight, and the sun's width in radians."""
SUN_THRESHOLD = 4.0
"""Whatever is this many times brighter than the mean is gathered into one lamp, which renders with less noise."""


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
    """Draw a turn of the panorama in radians, its ambient light, and its sun, which is clear or behind cloud."""
    ambient, toward, power = _split(path)
    columns = int(random.integers(AMBIENT_SIZE[0]))
    turn = -2 * np.pi * columns / AMBIENT_SIZE[0]
    azimuth = np.arctan2(toward[1], toward[0]) + turn
    elevation = max(np.arcsin(toward[2]), np.radians(random.uniform(18, 65)))
    place = np.array([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)])
    brightness = float(power @ LUMINANCE)
    colour = (power + 2 * brightness + 1e-6) / (3 * brightness + 1e-6)
    clear = random.random() < CLEAR_SKIES
    width, strength = (SUN_WIDTH, random.uniform(3, 7)) if clear else (random.uniform(0.2, 0.6), random.uniform(1, 2.5))
    grey = (ambient @ LUMINANCE)[..., None]  # a camera's white balance takes out much of the sky's colour
    return turn, np.roll((ambient + grey) / 2, columns, axis=1), Lamp(True, place, width, strength * colour)


def room_light(position: Points, target: Points, random: np.random.Generator) -> tuple[Array, Lamp]:
    """Draw soft ambient light, and a ceiling lamp at `position` that is bright enough for a person at `target`."""
    warmth = random.normal(0.04, 0.06, 2)
    ambient, lamp = (np.array([1 + each, 1, 1 - 1.4 * each]) for each in warmth)
    share, offset = random.uniform(0.25, 0.65), position - target
    watts = np.pi * np.sum(offset**2) * 8 * share / max(unit(offset)[2], 0.6)
    sky = np.broadcast_to(single(2.2 * (1 - share) * ambient), (*AMBIENT_SIZE[::-1], 3))
    return sky, Lamp(False, position, random.uniform(0.15, 0.5), watts * lamp, np.array([0, 0, -1.0]))


def window_light(pane: Points, target: Points, random: np.random.Generator) -> Lamp:
    """The daylight from an upright pane with these four corners, on the side of `target`."""
    middle, across = pane.mean(0), np.cross(pane[1] - pane[0], pane[2] - pane[0])
    area, facing = float(np.linalg.norm(across)), unit(across) * np.sign(across @ (target - pane[0]))
    radiance = random.uniform(5, 16) * np.array([0.92, 1, 1.12])
    return Lamp(False, middle + 0.15 * facing, np.sqrt(area / np.pi), np.pi * area * radiance, facing)
