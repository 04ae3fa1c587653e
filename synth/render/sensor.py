"""From light to a JPEG: exposure, tone curve and a sensor's flaws. None of it moves a pixel off its label."""

from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.scene.effects import Effects
from synth.surfaces.colour import LUMINANCE

MIDDLE_GREY, SHOWN_GREY = 0.18, 0.47
"""The linear value that a camera exposes for, and how bright it is shown."""
WHITE_POINT = 2.0
BRIGHTEST_PERSON, DARKEST_PERSON = 0.85, 0.25
"""The limits on the bright parts of people, after the gain."""
GRAIN = 50 / 1.75
"""The standard deviation of the brightness of `grain`."""
COARSE = 8
"""How many pixels across share one value of the glare and of the local exposure."""


def meter(image: Array, alpha: Array) -> float:
    """The gain that a camera would choose: for the whole frame, unless that burns people out or leaves them dark."""
    luminance = image[::4, ::4] @ LUMINANCE + 1e-4
    middle, highlights = np.percentile(luminance[::2, ::2], [50, 98])
    gain = MIDDLE_GREY / np.mean(np.sqrt(np.minimum(luminance, 8 * middle))) ** 2  # lamps and windows may burn out
    gain *= max(1, 0.9 / (gain * highlights)) ** 0.4  # a white room is not turned grey
    people = image[::2, ::2][alpha[::2, ::2] > 0.5]
    if len(people):
        bright = np.percentile(people.max(1), 96) + 1e-4
        gain = np.clip(np.clip(gain, DARKEST_PERSON / bright, BRIGHTEST_PERSON / bright), gain / 4, gain * 2)
    return float(gain)


def _curve(contrast: float) -> tuple[float, float, float]:
    """The power p, knee k and scale s of the tone curve, s xᵖ / (xᵖ + k)."""
    power = 0.82 * contrast
    grey, white = MIDDLE_GREY**power, WHITE_POINT**power
    knee = grey * (1 - SHOWN_GREY) / (SHOWN_GREY - grey / white)
    return power, knee, 1 + knee / white


def tone(image: Array, contrast: float = 1.0) -> Array:
    """Display values from 0 to 1, with highlights rolled off."""
    power, knee, scale = _curve(contrast)
    raised = cv2.pow(np.clip(image, single(1e-7), single(WHITE_POINT)), power)
    return cv2.divide(raised, raised + single(knee), scale=scale)


def untone(shown: Array) -> Array:
    """The linear values that `tone` turns into these display values."""
    power, knee, scale = _curve(1.0)
    return single((knee * shown / (scale - shown)) ** (1 / power))


@lru_cache(maxsize=4)
def _from_centre(height: int, width: int) -> Array:
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return single((x**2 + y**2) / 2)


def develop(image: Array, gain: float, effects: Effects, seed: int) -> bytes:
    """The JPEG of a linear RGB image, multiplied by `gain` and given the sensor's effects. `seed` draws the noise."""
    balance = gain * 2**effects.exposure * np.array([1 + effects.warmth, 1 + effects.tint, 1 - effects.warmth])
    colour = effects.saturation * np.eye(3) + (1 - effects.saturation) * LUMINANCE
    image = cv2.transform(image, single((colour * balance)[::-1]))  # to BGR
    if effects.vignette or effects.shadow_lift or effects.glare:
        image = _uneven(image, effects)
    if effects.motion_blur:
        image = cv2.filter2D(np.minimum(image, 4), -1, _streak(effects.motion_blur, effects.motion_angle))
    if effects.defocus:
        image = cv2.GaussianBlur(np.minimum(image, 4), (0, 0), effects.defocus)
    shown = tone(image, effects.contrast)
    if effects.sharpening:
        shown = cv2.addWeighted(
            shown, 1 + effects.sharpening, cv2.GaussianBlur(shown, (5, 5), 0.9), -effects.sharpening, 0
        )
    picture = cv2.convertScaleAbs(np.maximum(shown, 0), alpha=255)
    return encode(picture, effects.noise, seed, effects.jpeg_quality)


def encode(picture: Array, noise: float, seed: int, quality: int) -> bytes:
    """The JPEG of BGR bytes, with noise whose standard deviation in brightness is this share of white."""
    if noise:
        strength = 255 * noise / GRAIN
        picture = cv2.addWeighted(picture, 1, grain(picture.shape, seed), strength, -127.5 * strength)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def grain(shape: tuple[int, ...], seed: int) -> Array:
    """Bytes (height, width, 3) of noise about mid-grey. As in a camera, it has little colour."""
    size = int(np.prod(shape))
    white = np.random.PCG64(seed).random_raw(size // 8 + 1).view(np.uint8)[:size].reshape(shape)
    return cv2.GaussianBlur(cv2.transform(white, single((0.4 + 0.55 * np.eye(3)) / 1.75)), (3, 3), 0.5)


def _uneven(image: Array, effects: Effects) -> Array:
    """The effects that vary slowly over the frame."""
    size = image.shape[1::-1]
    coarse = np.clip(image[COARSE // 2 :: COARSE, COARSE // 2 :: COARSE], 1e-3, 20)
    gains = 1 - single(effects.vignette) * _from_centre(*coarse.shape[:2])
    if effects.shadow_lift:
        local = cv2.GaussianBlur(np.log(coarse.mean(2)), (0, 0), max(coarse.shape) / 16)
        gains *= np.exp(effects.shadow_lift * (local.mean() - local))
    image = image * cv2.resize(cv2.merge([gains] * 3), size)
    if effects.glare:
        image += cv2.resize(cv2.GaussianBlur(coarse, (0, 0), max(coarse.shape) / 30) * single(effects.glare), size)
    return image


def _streak(pixels: float, angle: float) -> Array:
    reach = int(pixels / 2) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.clip(pixels / 2 + 0.5 - np.abs(along), 0, 1) * np.clip(1 - np.abs(across), 0, 1)
    return single(kernel / kernel.sum())
