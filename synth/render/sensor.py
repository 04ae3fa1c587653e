"""From light to a JPEG: exposure, tone curve and a sensor's flaws. None of it moves a pixel off its label."""

from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.scene.shot import Effects
from synth.surfaces.colour import LUMINANCE

MIDDLE_GREY = 0.27
WHITE_POINT = 2.5


def meter(image: Array, alpha: Array) -> float:
    """The gain that a camera would choose, with some weight on the people."""
    luminance = np.minimum(image[::4, ::4] @ LUMINANCE, 3) + 1e-3
    whole = float(np.mean(np.sqrt(luminance)) ** 2)
    people = float(np.average(luminance, weights=alpha[::4, ::4] + 1e-6))
    return MIDDLE_GREY / (whole**0.7 * (1.5 * people) ** 0.3)


def tone(image: Array, contrast: float = 1.0) -> Array:
    """Display values from 0 to 1, with highlights rolled off."""
    image = np.minimum(image, single(WHITE_POINT))
    rolled = image * (1 + image * single(WHITE_POINT**-2)) / (1 + image)
    shown = cv2.pow(np.maximum(rolled, single(1e-6)), 1 / 2.2)
    steeper = 1.6 * (contrast - 0.75)  # an S-curve: shown + steeper × shown × (1 − shown) × (2 shown − 1)
    return ((single(-2 * steeper) * shown + single(3 * steeper)) * shown + single(1 - steeper)) * shown


@lru_cache(maxsize=4)
def _from_centre(height: int, width: int) -> Array:
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return cv2.merge([single((x**2 + y**2) / 2)] * 3)


def develop(image: Array, gain: float, effects: Effects, seed: int) -> bytes:
    """The JPEG of a linear RGB image, multiplied by `gain` and given the sensor's effects. `seed` draws the noise."""
    balance = np.array([1 + effects.warmth, 1 + effects.tint, 1 - effects.warmth])
    image = cv2.transform(image, np.diag(gain * 2**effects.exposure * balance)[::-1].astype(np.float32))  # to BGR
    if effects.vignette:
        image *= 1 - single(effects.vignette) * _from_centre(*image.shape[:2])
    if effects.motion_blur:
        image = cv2.filter2D(np.minimum(image, 4), -1, _streak(effects.motion_blur, effects.motion_angle))
    if effects.defocus:
        image = cv2.GaussianBlur(np.minimum(image, 4), (0, 0), effects.defocus)
    shown = tone(image, effects.contrast)
    if effects.noise:
        grain = np.frombuffer(np.random.default_rng(seed).bytes(shown.size), np.int8).reshape(shown.shape)
        shown += cv2.GaussianBlur(grain.astype(np.float32), (3, 3), 0.5) * single(effects.noise / 47)
    picture = cv2.convertScaleAbs(np.maximum(shown, 0), alpha=255)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, effects.jpeg_quality])[1].tobytes()


def _streak(pixels: float, angle: float) -> Array:
    reach = int(pixels / 2) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.clip(pixels / 2 + 0.5 - np.abs(along), 0, 1) * np.clip(1 - np.abs(across), 0, 1)
    return single(kernel / kernel.sum())
