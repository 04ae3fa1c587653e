"""Lengths of cloth, each a tileable square about 1.4 m wide."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.surfaces.painting import noise

SIZE = 256
_AXIS = (np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE
Random = np.random.Generator


def _bands(count: int, share: float) -> Array:
    return np.clip((share / 2 - np.abs((_AXIS * count) % 1 - 0.5)) * SIZE / count + 0.5, 0, 1)


def _mix(colours: Array, share: Array) -> Array:
    share = np.broadcast_to(share, (SIZE, SIZE)).astype(np.float32)
    return cv2.merge([float(first) + share * float(second - first) for first, second in colours[:2].T])


@cache
def _grain(across: int, down: int) -> Array:
    """Noise that every length of cloth shares."""
    return noise(np.random.default_rng([across, down]), SIZE, across, down)


def _faded(colours: Array, share: Array) -> Array:
    """The first colour, paler by this share."""
    return _mix(np.array([colours[0], colours[0] * 0.75 + 0.3]), share)


def _plain(random: Random, colours: Array) -> Array:
    return _faded(colours, 0.012 * _grain(9, 9) + 0.012 * _grain(200, 200))


def _heather(random: Random, colours: Array) -> Array:
    return _faded(colours, 0.1 + 0.07 * _grain(90, 250) + 0.02 * _grain(20, 30))


def _knit(random: Random, colours: Array) -> Array:
    return (
        _plain(random, colours)
        * (1 - 0.14 * _bands(int(random.choice([32, 64])), 0.3) + 0.03 * _grain(250, 120))[..., None]
    )


def _wrapped(random: Random, colours: Array) -> Array:
    """A bandage, in overlapping turns."""
    return _faded(colours, 0.25 * ((36 * _AXIS[:, None] + 3 * _AXIS) % 1) ** 3)


def _striped(random: Random, colours: Array) -> Array:
    return _mix(colours, _bands(int(random.integers(12, 60)), random.uniform(0.2, 0.5))[:, None])


def _pinstriped(random: Random, colours: Array) -> Array:
    return _mix(colours, 0.6 * _bands(int(random.choice([64, 80])), 0.3))


def _banded(random: Random, colours: Array) -> Array:
    """A team's broad stripes or hoops."""
    bands = _bands(int(random.integers(9, 18)), 0.5)
    return _mix(colours, bands[:, None] if random.random() < 0.4 else bands)


def _checked(random: Random, colours: Array) -> Array:
    count = int(random.integers(13, 42))
    bands, lines = 0.45 * _bands(count, 0.5), 0.3 * _bands(count, 0.1)
    return _mix(colours, bands[:, None] + bands) + (lines[:, None] + lines)[..., None] * (colours[2] - colours[1])


def _dotted(random: Random, colours: Array) -> Array:
    waves = np.cos(2 * np.pi * int(random.integers(16, 32)) * _AXIS)
    return _mix(colours, np.clip(5 * (waves[:, None] * waves - 0.6), 0, 1))


def _denim(random: Random, colours: Array) -> Array:
    """Worn pale down the front and back of each leg."""
    worn = random.uniform(0.03, 0.16) * (1 - np.cos(10 * np.pi * _AXIS)) * np.sin(np.pi * _AXIS[:, None]) ** 4
    return _faded(colours, worn + 0.04 * noise(random, SIZE, 14, 9) + 0.045 * _grain(220, 40) + 0.03 * _grain(200, 200))


def _printed(random: Random, colours: Array) -> Array:
    """Leaves, and flowers of five petals."""
    image, size = (255 * _mix(colours, np.zeros(1))).astype(np.uint8), random.uniform(2, 5)
    petals = np.exp(2j * np.pi * np.arange(20) / 20)
    for colour, outline in (
        (colours[2], petals.real * 1.5 + 0.5j * petals.imag),
        (colours[1], petals * (1 + 0.3 * (petals**5).real)),
    ):
        count = int(3000 / size**2)
        shapes = size * random.uniform(0.6, 1.2, (count, 1)) * np.exp(7j * random.random((count, 1))) * outline
        corners = np.dstack([shapes.real, shapes.imag]) + random.uniform(0, SIZE, (count, 1, 2))
        cv2.fillPoly(image, list((4 * corners).astype(np.int32)), (255 * colour).tolist(), cv2.LINE_AA, 2)
    return image / np.float32(255)


def _camouflage(random: Random, colours: Array) -> Array:
    return (
        _faded(colours, 0.3 * (noise(random, SIZE, 24, 32) > 0.5)) * np.where(_grain(22, 30) > 0.4, 0.6, 1)[..., None]
    )


FABRICS: dict[str, Callable[[Random, Array], Array]] = {
    "plain": _plain, "stretch": _plain, "nylon": _plain, "leather": _plain, "heather": _heather, "knit": _knit,
    "wrapped": _wrapped, "striped": _striped, "pinstriped": _pinstriped, "banded": _banded, "checked": _checked,
    "dotted": _dotted, "denim": _denim, "printed": _printed, "camouflage": _camouflage,
}  # fmt: skip


def weave(kind: str, random: Random, colours: Array) -> Array:
    """(SIZE, SIZE, 3) sRGB, from three colours."""
    return FABRICS[kind](random, colours)
