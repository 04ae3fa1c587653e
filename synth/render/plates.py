"""Lays rendered people into a plate, as its camera would have recorded them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.packs.plate import Plate
from synth.render import sensor
from synth.scene.plate_place import white_in
from synth.scene.shot import Shot
from synth.surfaces.kernels import clamp, inlined, kernel

RENDERED_BLUR = 0.45
"""The standard deviation of the renderer's own pixel filter."""
_LIGHT_OF_BYTE = sensor.untone(np.arange(256) / 255)
_STEPS = 2048
_BYTE_OF_ROOT = 255 * sensor.tone(single(np.linspace(0, 1, _STEPS + 1) ** 2 * sensor.WHITE_POINT)).ravel()
"""The tone curve, in even steps of the square root of the light."""


@dataclass(frozen=True)
class Layers:
    """What people add to a photograph of a place: `photograph * shadow * (1 - alpha) + people`."""

    box: tuple[int, int, int, int]
    """Left, top, width and height of the pixels that `people` covers."""
    people: Array
    """Linear RGBA, premultiplied. It includes all of the place's meshes but the floor."""
    shadow: Array
    """The light on the floor with those on it, over the light without them, in RGB at a lower resolution."""
    shadow_scale: int
    """How many of the camera's pixels, across and down, one of `shadow` covers."""


def develop(layers: Layers, shot: Shot) -> bytes:
    """The JPEG of people, lit by the plate's place, over the plate with their shadows on it.

    The people take the plate's exposure, colour, black level, blur and noise. Elsewhere its pixels are kept.
    """
    plate, scale = shot.place.plates[shot.camera.name], layers.shadow_scale
    picture, black = plate.pixels.copy(), _black_level(plate)
    shaded = (np.abs(layers.shadow - 1) @ np.ones(3, np.float32) > 0.005).view(np.uint8)
    left, top, width, height = cv2.boundingRect(cv2.dilate(shaded, np.ones((3, 3), np.uint8)))
    if width:
        shadow = cv2.resize(layers.shadow[top : top + height, left : left + width], None, fx=scale, fy=scale)
        _darken(picture, left * scale, top * scale, shadow, black)
    left, top, width, height = layers.box
    if layers.people.size:
        layer = cv2.transform(layers.people, single(np.c_[np.eye(4, 3) * white_in(plate), [*black, 1]]))
        if plate.blur > RENDERED_BLUR:
            layer = cv2.GaussianBlur(layer, (0, 0), np.sqrt(plate.blur**2 - RENDERED_BLUR**2))
        _cover(picture, left, top, layer, sensor.grain((height, width, 3), shot.seed + 1), 255 * plate.noise)
    return sensor.encode(
        cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), plate.lost_noise, shot.seed, shot.effects.jpeg_quality
    )


@inlined
def _shown(light: float) -> float:
    """From 0 to 255."""
    return float(_BYTE_OF_ROOT[int(math.sqrt(clamp(light / sensor.WHITE_POINT, 0.0, 1.0)) * _STEPS + 0.5)])


@kernel
def _darken(picture: Array, left: int, top: int, shadow: Array, black: Array) -> None:
    """Lays a shadow on the picture, with its corner at `left` and `top`. It leaves the light that glare adds."""
    for y in range(min(shadow.shape[0], picture.shape[0] - top)):
        for x in range(min(shadow.shape[1], picture.shape[1] - left)):
            pixel, left_over = picture[top + y, left + x], shadow[y, x]
            if abs(left_over[0] + left_over[1] + left_over[2] - 3) > 0.005:
                for channel in range(3):
                    room = _LIGHT_OF_BYTE[pixel[channel]]
                    pixel[channel] = int(_shown(room - max(room - black[channel], 0) * (1 - left_over[channel])) + 0.5)


@kernel
def _cover(picture: Array, left: int, top: int, layer: Array, grain: Array, noise: float) -> None:
    """Lays premultiplied linear RGBA on the picture, with `noise` levels of grain in place of the picture's own."""
    for y in range(layer.shape[0]):
        for x in range(layer.shape[1]):
            pixel, cover = picture[top + y, left + x], min(layer[y, x, 3], 1)
            if cover > 1e-4:
                lacking = math.sqrt(cover * (2 - cover)) * noise / sensor.GRAIN  # its own is weakened by 1 - cover
                for channel in range(3):
                    shown = _shown(_LIGHT_OF_BYTE[pixel[channel]] * (1 - cover) + layer[y, x, channel])
                    pixel[channel] = int(clamp(shown + lacking * (grain[y, x, channel] - 127.5), 0.0, 255.0) + 0.5)


@lru_cache(maxsize=32)
def _black_level(plate: Plate) -> Array:
    """The light that glare adds to the darkest things."""
    return single(np.minimum(np.percentile(_LIGHT_OF_BYTE[plate.pixels[::8, ::8]], 0.5, (0, 1)), 0.015))
