"""Brushes for tileable textures."""

import string
from functools import lru_cache

import cv2
import numpy as np

from synth.geometry.arrays import Array, single


def noise(random: np.random.Generator, size: int, across: int, down: int | None = None) -> Array:
    """A smooth, tileable square of about unit variance, with so many bumps across and down."""
    down = down or across
    return _enlarging(down, size).T @ random.standard_normal((down, across), np.float32) @ _enlarging(across, size)


@lru_cache(maxsize=256)
def _enlarging(bumps: int, size: int) -> Array:
    """(bumps, size) the weights of cubic interpolation around a circle."""
    to_grid, flags = np.array([[bumps / size, 0, 0], [0, 1, 0]]), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(single(np.eye(bumps)), to_grid, (size, bumps), flags=flags, borderMode=cv2.BORDER_WRAP)


def mottle(random: np.random.Generator, size: int, strengths: dict[int, float]) -> Array:
    """A square of values near 1. `strengths` maps a number of bumps across to the strength of that noise."""
    return 1 + sum((strength * noise(random, size, bumps) for bumps, strength in strengths.items()), single(0))


def scribble(random: np.random.Generator, image: Array, colours: Array, shapes: int, words: int) -> None:
    """Paints a design of discs, bars and letters over the image, in place."""
    height, width = image.shape[:2]
    layer = np.clip(image * 255, 0, 255).astype(np.uint8)

    def ink() -> list[float]:
        return list((255 * colours[random.integers(len(colours))]).tolist())

    for _ in range(shapes):
        centre = random.uniform(0.25, 0.75, 2) * (width, height)
        size = random.uniform(0.08, 0.25) * min(width, height)
        if random.random() < 0.5:
            cv2.circle(
                layer, centre.astype(int).tolist(), int(size), ink(), int(random.choice([-1, -1, 3])), cv2.LINE_AA
            )
        else:
            corners = centre + random.uniform(-1.4, 1.4, (random.integers(3, 5), 2)) * size
            cv2.fillPoly(layer, [corners.astype(np.int32)], ink(), cv2.LINE_AA)
    for line in range(words):
        text = "".join(random.choice(list(string.ascii_uppercase + string.digits), random.integers(2, 7)))
        scale = min(width / 24 / len(text), height / 30 / (words + 1))
        origin = int(width / 2 - 10 * scale * len(text)), int(height * (line + 1.2) / (words + 1))
        cv2.putText(
            layer, text, origin, int(random.choice([0, 2, 3])), scale, ink(), max(1, round(2.2 * scale)), cv2.LINE_AA
        )
    image[:] = layer / single(255)


def lettering(random: np.random.Generator, image: Array, colour: Array, number: bool, few: bool) -> None:
    """Fills an image of bytes with a player's number or with lines of made-up words; with `few`, only its top."""
    height, width = image.shape[:2]
    count = 1 if number or few or height < width / 3 else int(random.integers(1, 4))
    room, font = height / (4 if few else count), int(random.choice([0, 2, 3, 4, 7][: 2 if number else 5]))
    for line in range(count):
        letters = [
            random.choice(list("AEIOU" if index % 2 else "BCDFGHKLMNPRSTVW")) for index in range(random.integers(4, 9))
        ]
        text = str(random.integers(1, 40)) if number else "".join(letters)
        across, up = cv2.getTextSize(text, font, 1, 2)[0]
        scale = 0.85 * min(width / across, room / up)
        origin = int((width - scale * across) / 2), int(line * room + (room + scale * up) / 2)
        cv2.putText(image, text, origin, font, scale, colour.tolist(), max(1, round(3.5 * scale)), cv2.LINE_AA)
