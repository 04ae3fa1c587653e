"""Floors, walls and the faces of furniture: tileable sRGB images. The grey ones take their colour from a tint."""

from collections.abc import Callable

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.colour import any_colour
from synth.surfaces.painting import mottle, noise, scribble

SIZE = 512
_AXIS = (np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE
Random = np.random.Generator


def _mottled(strengths: dict[int, float]) -> Callable[[Random], Array]:
    return lambda random: 0.88 * mottle(random, SIZE, strengths)


def _laid(random: Random, across: int, down: int, shift: Array, joint: float, variation: float) -> tuple[Array, Array]:
    """Blocks in shifted rows: each one's shade, and a mask of the joints between them."""
    row = (_AXIS * down).astype(int)[:, None]
    along = (_AXIS * across + shift[row]) % across
    edge = np.minimum(
        np.abs(along - along.round()) / across, (np.abs(_AXIS * down - (_AXIS * down).round()) / down)[:, None]
    )
    shades = 1 + variation * random.standard_normal((down, across))
    return shades[row, along.astype(int) % across].astype(np.float32), np.clip(1 - (edge - joint / 2) * SIZE, 0, 1)


def _planks(random: Random) -> Array:
    rows = int(random.integers(10, 20))
    shades, joints = _laid(random, 2, rows, random.random(rows), 0, 0.06)
    grain = (
        1
        + 0.04 * noise(random, SIZE, 8, 256)
        + 0.03 * noise(random, SIZE, 12, 70)
        + 0.015 * noise(random, SIZE, 90, 256)
    )
    return 0.85 * shades * grain * (1 - 0.4 * joints)


def _wood(random: Random) -> Array:
    return 0.85 * (1 + 0.04 * noise(random, SIZE, 5, 150) + 0.04 * noise(random, SIZE, 4, 25))


def _tiles(random: Random) -> Array:
    count = int(random.choice([4, 6, 8]))
    shades, joints = _laid(random, count, count, np.zeros(count), 0.002, random.choice([0.015, 0.05]))
    return 0.88 * shades * mottle(random, SIZE, {14: 0.015, 120: 0.015}) * (1 - 0.35 * joints)


def _paving(random: Random) -> Array:
    count = int(random.choice([3, 6, 10]))
    shades, joints = _laid(random, count, 2 * count, np.arange(2 * count) / 2, 0.003, 0.05)
    return 0.85 * shades * mottle(random, SIZE, {5: 0.03, 40: 0.025, 256: 0.04}) * (1 - 0.45 * joints)


def _brick(random: Random) -> Array:
    shades, joints = _laid(random, 9, 28, np.arange(28) / 2, 0.003, 0.09)
    return 0.75 * shades * mottle(random, SIZE, {6: 0.03, 170: 0.05}) * (1 - joints) + 0.92 * joints


def _growth(random: Random, strengths: dict[int, float]) -> Array:
    green, dry = mottle(random, SIZE, strengths), mottle(random, SIZE, {4: 0.07, 40: 0.06})
    return 0.75 * green[..., None] * np.stack([dry, np.ones_like(dry), np.ones_like(dry)], -1)


def _track(random: Random) -> Array:
    image = mottle(random, SIZE, {6: 0.02, 256: 0.04})[..., None] * single([0.66, 0.33, 0.26])
    image[np.abs(_AXIS * 2 % 1 - 0.5) < 0.02] = 0.88
    return image


def _curtain(random: Random) -> Array:
    return 0.8 + 0.09 * noise(random, SIZE, 40, 1) + 0.015 * noise(random, SIZE, 90, 4)


def _palette(random: Random, count: int) -> Array:
    return np.array([any_colour(random, 0.25) for _ in range(count)], np.float32)


def _picture(random: Random) -> Array:
    colours = _palette(random, 6)
    blend = np.clip(0.5 + 0.4 * noise(random, SIZE, 3) + 0.1 * noise(random, SIZE, 20), 0, 1)[..., None]
    image = np.ascontiguousarray(colours[0] + blend * (colours[1] - colours[0]))
    scribble(random, image, colours[2:], int(random.integers(2, 14)), int(random.integers(0, 4)))
    cv2.rectangle(image, (0, 0), (SIZE, SIZE), colours[5].tolist(), int(random.integers(10, 50)))
    return image


def _shelves(random: Random) -> Array:
    image = np.full((SIZE, SIZE, 3), 0.14, np.float32)
    colours = _palette(random, 30)
    for bottom in np.linspace(0, SIZE, 6)[1:].astype(int):
        left = 0
        while left < SIZE:
            width = int(random.choice([7, 10, 14, 20, 45]))
            if random.random() < 0.8:
                image[bottom - random.integers(50, 90) : bottom, left : left + width - 1] = random.choice(colours)
            left += width
        image[bottom - 9 : bottom] = 0.8
    image[:, :9] = image[:, -9:] = image[:6] = 0.8
    return image


def _cupboard(random: Random) -> Array:
    across, down = int(random.integers(2, 4)), int(random.choice([1, 2, 4]))
    shades, joints = _laid(random, across, down, np.zeros(down), 0.008, 0.01)
    handles = (np.abs(_AXIS * across % 1 - 0.5) < 0.15) & (np.abs(_AXIS * down % 1 - 0.25) < 0.008 * down)[:, None]
    return 0.9 * shades * (1 - 0.6 * np.maximum(joints, handles))


def _door(random: Random) -> Array:
    image = _wood(random).T.copy() * 0.4 + 0.52
    cv2.rectangle(image, (0, -20), (SIZE, SIZE + 40), 0.6, 44)
    cv2.rectangle(image, (120, 60), (392, int(random.choice([220, 440]))), 0.68, int(random.choice([5, -1])))
    cv2.line(image, (400, 268), (460, 268), 0.25, 7)
    return image


def _window(random: Random) -> Array:
    leaves = np.clip(3 * (_AXIS[:, None] - 0.55) + 0.5 * noise(random, SIZE, 7) + 0.3 * noise(random, SIZE, 40), 0, 1)
    image = single([0.85, 0.92, 1]) + leaves[..., None] * single([-0.45, -0.4, -0.65])
    _, bars = _laid(random, int(random.integers(2, 4)), 2, np.zeros(2), 0.03, 0)
    return image * (1 - 0.7 * bars[..., None])


def _facade(random: Random) -> Array:
    """Two storeys of three windows."""
    wall = (
        _brick(random)[::2, ::2].repeat(2, 0).repeat(2, 1)
        if random.random() < 0.3
        else 0.85 * mottle(random, SIZE, {4: 0.03, 90: 0.02})
    )
    image = cv2.merge([wall.astype(np.float32)] * 3)
    half, tall = int(random.integers(30, 70)), int(random.integers(100, 160))
    for left, top in [(x, y) for x in (85, 256, 427) for y in (40, 296)]:
        glass = single([0.2, 0.25, 0.32]) * random.uniform(0.6, 1.9)
        image[top : top + tall, left - half : left + half] = glass * np.linspace(1.3, 0.7, tall)[:, None, None]
        cv2.rectangle(image, (left - half, top), (left + half, top + tall), (1, 1, 1), 4)
        cv2.line(image, (left, top), (left, top + tall), (1, 1, 1), 3)
    image[250:257] *= 0.75
    return image


FINISHES: dict[str, Callable[[Random], Array]] = {
    "paint": _mottled({3: 0.01, 12: 0.005, 200: 0.006}),
    "lino": _mottled({5: 0.012, 50: 0.012, 256: 0.03}),
    "carpet": _mottled({6: 0.02, 70: 0.025, 256: 0.07}),
    "concrete": _mottled({3: 0.035, 11: 0.03, 50: 0.02, 256: 0.03}),
    "asphalt": _mottled({3: 0.04, 14: 0.025, 256: 0.08}),
    "grass": lambda random: _growth(random, {5: 0.06, 30: 0.06, 110: 0.08, 256: 0.14}),
    "foliage": lambda random: _growth(random, {8: 0.15, 28: 0.2, 80: 0.22}),
    "planks": _planks, "wood": _wood, "tiles": _tiles, "paving": _paving, "brick": _brick, "track": _track,
    "curtain": _curtain, "picture": _picture, "shelves": _shelves, "cupboard": _cupboard, "door": _door,
    "window": _window, "facade": _facade,
}  # fmt: skip
VARIANTS = {"picture": 24, "facade": 6, "shelves": 4}
"""How many versions of a finish are drawn, if not three. Each process paints a version once."""
STRETCHED = ("picture", "shelves", "cupboard", "door", "window")
"""These cover a face once. The others repeat."""
TILE_METRES = {"facade": 7.0, "track": 2.44, "grass": 3.0, "foliage": 2.5, "wood": 1.0, "concrete": 3.0, "asphalt": 3.0}
