"""Floors, walls and the faces of furniture: tileable sRGB images. The grey ones take their colour from a tint."""

from collections.abc import Callable

import cv2
import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.colour import any_colour
from synth.surfaces.hdr import bundled, panorama
from synth.surfaces.painting import mottle, noise, scribble

SIZE = 512
_AXIS = (np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE
_PHOTOGRAPHED = ("city", "courtyard", "forest", "sunset", "interior", "sunrise")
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


def _photograph(random: Random, names: tuple[str, ...] = _PHOTOGRAPHED) -> Array:
    """A part of one of Blender's panoramas."""
    image = panorama(bundled(str(random.choice(names))))
    side = int(len(image) * random.uniform(0.3, 0.45))
    left, top = random.integers(image.shape[1] - side), int(0.55 * len(image)) - int(0.75 * side)
    part = image[top : top + side, left : left + side]
    return cv2.resize(
        (part / (part + 2.5 * np.median(part) + 1e-6)) ** 0.6, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC
    )


def _write(random: Random, image: Array, box: tuple[int, int, int, int], height: int, ink: Array | float) -> None:
    """Lines of made-up words with this height, in a box of left, top, right and bottom."""
    left, top, right, bottom = box
    marks, font = np.zeros((bottom - top, right - left), np.uint8), int(random.choice([0, 2, 3]))
    for baseline in range(int(1.2 * height), bottom - top, int(1.7 * height)):
        letters = random.choice(list("aeioulnrstmdkbpg   "), int(random.uniform(0.9, 1.3) * (right - left) / height))
        text = "".join(letters).strip().title()
        cv2.putText(marks, text, (0, baseline), font, height / 22, 255, max(1, height // 8), cv2.LINE_AA)
    area = image[top:bottom, left:right]
    area += (ink - area) * (marks[..., None] / single(255))


def _picture(random: Random) -> Array:
    """A poster: a photograph or a design, with a heading and small print."""
    colours = _palette(random, 6)
    image = np.full((SIZE, SIZE, 3), colours[0] if random.random() < 0.5 else 0.9, np.float32)
    if random.random() < 0.6:
        image[100:350, 24:-24] = _photograph(random)[::2][:250, 24:-24]
    else:
        scribble(random, image[90:360], colours[1:], int(random.integers(4, 14)), 0)
    ink = 0.12 if image[0, 0].mean() > 0.5 else 0.92
    _write(random, image, (24, 14, 490, 95), 48, ink)
    _write(random, image, (24, 360, 490, 500), 14, ink)
    return image


def _lettering(random: Random) -> Array:
    colours = _palette(random, 3)
    image = np.full((SIZE // 2, SIZE, 3), colours[0], np.float32)
    image[-30:] = colours[1]
    _write(random, image, (30, 20, 490, 230), int(random.choice([60, 100])), 0.1 if colours[0].mean() > 0.55 else 0.92)
    return cv2.resize(image, (SIZE, SIZE))


def _notices(random: Random) -> Array:
    image = np.full((SIZE, SIZE, 3), _palette(random, 1)[0], np.float32)
    for left, top in random.integers(5, (410, 350), (14, 2)).tolist():
        image[top : top + 150, left : left + 95] = 0.92 - (random.random() < 0.4) * random.uniform(0, 0.4, 3)
        _write(random, image, (left + 8, top + 8, left + 88, top + 140), 7, 0.2)
    return image


def _whiteboard(random: Random) -> Array:
    image = np.full((SIZE, SIZE, 3), 0.92, np.float32)
    for left, top in random.integers(10, 320, (4, 2)).tolist():
        _write(random, image, (left, top, left + 180, top + 130), 15, _palette(random, 1)[0] * 0.6)
    return image


def _carton(random: Random) -> Array:
    image = cv2.merge([0.85 * mottle(random, SIZE, {4: 0.02, 100: 0.01})] * 3)
    image[:, 230:282] *= 0.85
    image[330:450, 320:470] = 1
    _write(random, image, (330, 335, 465, 445), 13, 0.2)
    _write(random, image, (30, 120, 220, 300), 40, 0.3)
    return image


def _pattern(random: Random) -> Array:
    """Mirrored blotches, as on a rug or a printed fabric."""
    bumps = int(random.choice([14, 24, 40]))
    quarter = np.digitize(noise(random, SIZE // 2, bumps, int(random.choice([1, bumps, bumps]))), [-0.7, 0, 0.7])
    colours = 0.45 + 0.55 * _palette(random, 4)
    return colours[np.pad(quarter, (0, SIZE // 2), "symmetric")] * mottle(random, SIZE, {256: 0.05})[..., None]


def _leaves(random: Random) -> Array:
    """A spray of them, with holes between."""
    image = np.full((SIZE // 2, SIZE // 2, 4), (150, 150, 150, 0), np.uint8)
    length = int(random.choice([7, 10, 15]))
    for _ in range(16000 // length**2):
        angle, reach = random.uniform(0, 2 * np.pi), (124 - length) * random.random() ** 0.62
        centre = round(128 + reach * np.cos(angle)), round(128 + reach * np.sin(angle))
        colour = random.uniform(140, 245) * np.array([random.uniform(0.85, 1.04), 1, 0.9])
        cv2.ellipse(image, centre, (length, length // 2), random.uniform(0, 180), 0, 360, [*colour, 255], -1)
    return image


def _netting(_: Random) -> Array:
    wires = ((_AXIS[:, None] + _AXIS) * 8 % 1 < 0.12) | ((_AXIS[:, None] - _AXIS) * 8 % 1 < 0.12)
    return np.dstack([np.full((SIZE, SIZE, 3), 0.9), wires])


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
    cv2.rectangle(image, (120, 60), (392, int(random.choice([220, 440]))), 0.6, int(random.choice([5, -1])))
    return image


def _window(random: Random) -> Array:
    """The view, which may be behind a blind that is partly down."""
    image = 0.3 + 0.7 * _photograph(random, _PHOTOGRAPHED[:4])
    slats = (_AXIS * 28 % 1 < 0.6) & (random.uniform(-0.8, 1.2) > _AXIS)
    image[slats] = 0.5
    return image


def _facade(random: Random) -> Array:
    """Two storeys of three windows."""
    bricks = np.tile(cv2.resize(_brick(random), (SIZE // 4, SIZE // 4), interpolation=cv2.INTER_AREA), (4, 4))
    wall = (bricks if random.random() < 0.4 else 0.85) * mottle(random, SIZE, {4: 0.03, 90: 0.02})
    image = cv2.merge([single(wall + 0.015 * noise(random, SIZE, 60, 3))] * 3)
    half, tall = int(random.integers(30, 70)), int(random.integers(100, 150))
    reflection = _photograph(random, _PHOTOGRAPHED[:4]) * 0.4 + 0.08
    for left, top in [(x, y) for x in (85, 256, 427) for y in (40, 296)]:
        pane = np.s_[top : top + tall, left - half : left + half]
        image[pane] = reflection[pane]
        image[pane][: max(0, int(tall * random.uniform(-0.8, 0.9)))] = random.uniform(0.5, 0.8)
        cv2.rectangle(image, (left - half, top), (left + half, top + tall), (1, 1, 1), 4)
        cv2.line(image, (left, top), (left, top + tall), (1, 1, 1), 3)
        image[top + 2 : top + 8, left - half : left + half] *= 0.5
        image[top + tall + 3 : top + tall + 8, left - half - 5 : left + half + 5] *= 0.55
    return image


def _asphalt(random: Random) -> Array:
    cracks = (np.abs(noise(random, SIZE, 4) + 0.2 * noise(random, SIZE, 40)) < 0.012) & (noise(random, SIZE, 3) > 0)
    return 0.88 * mottle(random, SIZE, {3: 0.04, 14: 0.025, 120: 0.03, 256: 0.08}) * (1 - 0.4 * cracks)


FINISHES: dict[str, Callable[[Random], Array]] = {
    "paint": _mottled({3: 0.01, 12: 0.005, 200: 0.006}),
    "lino": _mottled({5: 0.012, 50: 0.012, 256: 0.03}),
    "carpet": _mottled({6: 0.02, 70: 0.025, 256: 0.07}),
    "concrete": _mottled({3: 0.035, 11: 0.03, 50: 0.02, 256: 0.03}),
    "sand": _mottled({4: 0.03, 24: 0.045, 60: 0.04, 256: 0.04}),
    "bark": lambda random: 0.8 + 0.12 * noise(random, SIZE, 110, 14),
    "grass": lambda random: _growth(random, {5: 0.05, 30: 0.05, 110: 0.08, 256: 0.16}),
    "foliage": lambda random: _growth(random, {8: 0.15, 28: 0.2, 80: 0.22}),
    "planks": _planks, "wood": _wood, "tiles": _tiles, "paving": _paving, "brick": _brick, "track": _track,
    "curtain": _curtain, "picture": _picture, "shelves": _shelves, "cupboard": _cupboard, "door": _door,
    "window": _window, "facade": _facade, "asphalt": _asphalt, "photograph": _photograph, "lettering": _lettering,
    "notices": _notices, "whiteboard": _whiteboard, "carton": _carton, "pattern": _pattern, "leaves": _leaves,
    "netting": _netting,
}  # fmt: skip
VARIANTS = {"picture": 10, "photograph": 8, "lettering": 8, "facade": 5, "pattern": 5, "window": 5, "tiles": 5}
VARIANTS |= dict.fromkeys(("netting", "bark", "foliage", "paint", "shelves", "carton"), 1)
"""How many versions of a finish are drawn, if not three. Each process paints a version once."""
STRETCHED = (
    "picture",
    "shelves",
    "cupboard",
    "door",
    "window",
    "photograph",
    "lettering",
    "notices",
    "whiteboard",
    "carton",
)
"""These cover a face once. The others repeat."""
CUT_OUT = ("leaves", "netting")
TILE_METRES = {"facade": 7.0, "track": 2.44, "grass": 3.0, "foliage": 2.5, "wood": 1.0, "concrete": 3.0, "asphalt": 4.0}
TILE_METRES |= {"netting": 0.9, "sand": 4.0}
POLISH = {
    "lino": (0.12, 0.45),
    "planks": (0.12, 0.4),
    "tiles": (0.08, 0.45),
    "paint": (0.2, 0.6),
    "concrete": (0.3, 0.7),
}
"""The range of roughness of indoor floors that shine."""
