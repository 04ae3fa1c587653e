"""Lays rendered people into a plate, as its camera would have recorded them."""

from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.packs.plate import Plate
from synth.render import sensor
from synth.scene.plate_place import white_in
from synth.scene.shot import Shot

RENDERED_BLUR = 0.45
"""The standard deviation of the renderer's own pixel filter."""
_LIGHT_OF_BYTE = sensor.untone(np.arange(256) / 255)


def develop(people: Array, alpha: Array, shadow: Array, shot: Shot) -> bytes:
    """The JPEG of premultiplied people, lit by the plate's place, over the plate with their shadows on it.

    The people take the plate's exposure, colour, black level, blur and noise. Elsewhere its pixels are kept.
    """
    plate = shot.place.plates[shot.camera.name]
    shown = single(plate.pixels) / 255
    changed = (alpha > 0) | (cv2.transform(np.abs(shadow - 1), np.ones((1, 3))) > 0.005)
    left, top, width, height = cv2.boundingRect(cv2.dilate(changed.view(np.uint8), np.ones((19, 19), np.uint8)))
    if width:
        box = np.s_[top : top + height, left : left + width]
        black = _black_level(plate)
        layer = np.dstack([people[box] * white_in(plate) + black * alpha[box][..., None], alpha[box]])
        if plate.blur > RENDERED_BLUR:
            layer = cv2.GaussianBlur(layer, (0, 0), np.sqrt(plate.blur**2 - RENDERED_BLUR**2))
        room, cover = _LIGHT_OF_BYTE[plate.pixels[box]], layer[..., 3:].clip(0, 1)
        room -= np.maximum(room - black, 0) * (1 - shadow[box])
        shown[box] = sensor.tone(room * (1 - cover) + layer[..., :3])
        lacking = np.sqrt(cover * (2 - cover))  # the plate's own noise is weakened by 1 - cover
        shown[box] += lacking * sensor.grain(room.shape, plate.noise, shot.seed + 1)
    if plate.lost_noise:
        shown += sensor.grain(shown.shape, plate.lost_noise, shot.seed)
    return sensor.encode(cv2.cvtColor(shown, cv2.COLOR_RGB2BGR), shot.effects.jpeg_quality)


@lru_cache(maxsize=32)
def _black_level(plate: Plate) -> Array:
    """The light that glare adds to the darkest things."""
    return single(np.minimum(np.percentile(_LIGHT_OF_BYTE[plate.pixels[::8, ::8]], 0.5, (0, 1)), 0.015))
