"""Cloth, hair and shoes. A garment's texture is a metre square, with the middle of the chest at its centre."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.surfaces.painting import mottle, noise, scribble

SIZE = 256
_AXIS = (np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE
Random = np.random.Generator


def _bands(count: int, share: float) -> Array:
    return np.clip((share / 2 - np.abs((_AXIS * count) % 1 - 0.5)) * SIZE / count + 0.5, 0, 1)


def _mix(colours: Array, share: Array) -> Array:
    share = np.broadcast_to(share, (SIZE, SIZE)).astype(np.float32)
    return cv2.merge([float(first) + share * float(second - first) for first, second in colours[:2].T])


def _plain(random: Random, colours: Array) -> Array:
    return _mix(colours, np.zeros(1))


def _striped(random: Random, colours: Array) -> Array:
    bands = _bands(int(random.integers(6, 45)), random.uniform(0.2, 0.5))
    return _mix(colours, bands[:, None] if random.random() < 0.75 else bands)


def _checked(random: Random, colours: Array) -> Array:
    count = int(random.integers(10, 30))
    bands = 0.42 * _bands(count, 0.5) + 0.12 * _bands(2 * count, 0.2)
    return _mix(colours, bands[:, None] + bands)


def _denim(random: Random, colours: Array) -> Array:
    faded = 0.13 + 0.05 * noise(random, SIZE, 9, 4) + 0.03 * noise(random, SIZE, 128, 24)
    return _mix(np.array([colours[0], colours[0] * 0.6 + 0.45]), np.clip(faded + 0.1 * np.cos(4 * np.pi * _AXIS), 0, 1))


def _printed(random: Random, colours: Array) -> Array:
    bumps = int(random.integers(12, 50))
    image = _mix(colours, np.clip(6 * (noise(random, SIZE, bumps) - random.uniform(0, 0.8)), 0, 1))
    image[noise(random, SIZE, bumps) > 1] = colours[2]
    return image


def _graphic(random: Random, colours: Array) -> Array:
    image = _plain(random, colours)
    scribble(random, image[100:160, 100:156], colours[1:], int(random.integers(0, 5)), int(random.integers(1, 3)))
    return image


def _panelled(random: Random, colours: Array) -> Array:
    """Sportswear, with stripes down the sides."""
    return _mix(colours, _bands(2, random.uniform(0.04, 0.2)))


def _jacket(random: Random, colours: Array) -> Array:
    """Open or zipped, over a shirt of the second colour."""
    opening = random.choice([0.004, 0.03, 0.06]) + random.uniform(0, 0.25) * np.clip(0.5 - _AXIS, 0, 1)[:, None]
    edge = np.abs(_AXIS - 0.5) - opening
    image = _mix(colours, np.clip(-edge * SIZE, 0, 1)) * (1 - 0.4 * np.exp(-((edge / 0.006) ** 2)))[..., None]
    image[184:186, 85:108] *= 0.6
    image[184:186, 148:171] *= 0.6
    return image


def _hair(random: Random, colours: Array) -> Array:
    return _mix(colours, np.clip(0.25 + 0.2 * noise(random, SIZE, 100, 6) + 0.13 * noise(random, SIZE, 24, 4), -0.2, 1))


def _curls(random: Random, colours: Array) -> Array:
    return _mix(colours, np.clip(0.2 + 0.25 * noise(random, SIZE, 90), -0.3, 1))


def _shoe(random: Random, colours: Array) -> Array:
    """Seen from the side: heel on the left, sole at the bottom."""
    image = _plain(random, colours)
    for stripe in range(random.integers(0, 4)):
        cv2.line(image, (85 + 24 * stripe, 215), (120 + 24 * stripe, 110), colours[1].tolist(), 10)
    image[215:] = colours[2]
    return image


FABRICS: dict[str, Callable[[Random, Array], Array]] = {
    "plain": _plain, "striped": _striped, "checked": _checked, "denim": _denim, "printed": _printed,
    "graphic": _graphic, "panelled": _panelled, "jacket": _jacket, "hair": _hair, "curls": _curls, "shoe": _shoe,
}  # fmt: skip


@cache
def _creases(variant: int) -> Array:
    """The shading of wrinkles that are too fine for the mesh."""
    random = np.random.default_rng(variant)
    ridges = sum(
        np.exp(-((noise(random, SIZE, *bumps) / 0.3) ** 2)) * np.clip(noise(random, SIZE, 7), 0, 1)
        for bumps in ((5, 22), (18, 4), (9, 12))
    )
    relief = ridges - np.roll(ridges, (2, 1), (0, 1))
    shade = mottle(random, SIZE, {6: 0.012, 128: 0.012}) + 0.1 * relief - 0.05 * ridges
    return cv2.merge([shade] * 3)


def weave(kind: str, random: Random, colours: Array) -> Array:
    """(SIZE, SIZE, 3) sRGB, from three colours."""
    return FABRICS[kind](random, colours) * _creases(int(random.integers(8)))
