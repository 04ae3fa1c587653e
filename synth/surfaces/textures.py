"""Textures as plain data, and their pixels."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageOps

from synth.geometry.arrays import Array
from synth.surfaces.colour import BYTE_TO_LINEAR, Colour
from synth.surfaces.fabrics import FABRICS, weave
from synth.surfaces.finishes import FINISHES, SIZE


@dataclass(frozen=True)
class Texture:
    """What is needed to paint a texture, or to read it from a file."""

    kind: str
    """A fabric, a finish, `file` or `blank`."""
    seed: int = 0
    colours: tuple[Colour, ...] = ()
    path: str = ""
    cut_out: bool = False
    """The file's alpha channel makes holes."""


PLAIN = Texture("blank")


def pixels(texture: Texture) -> Array:
    """(N, N, 4) sRGB bytes, top row first."""
    return _cloth(texture) if texture.kind in FABRICS else _surface(texture)


@lru_cache(maxsize=24)
def _cloth(texture: Texture) -> Array:
    return _opaque(weave(texture.kind, np.random.default_rng(texture.seed), np.array(texture.colours, np.float32)))


@lru_cache(maxsize=128)
def _surface(texture: Texture) -> Array:
    if texture == PLAIN:
        return np.full((4, 4, 4), 255, np.uint8)
    if texture.kind != "file":
        return _opaque(FINISHES[texture.kind](np.random.default_rng(texture.seed)))
    image = np.array(open_image(texture.path).convert("RGBA" if texture.cut_out else "RGB").convert("RGBA"))
    return cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def open_image(path: str) -> Image.Image:
    """An image file, turned upright as its EXIF data say."""
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image)


def _opaque(image: Array) -> Array:
    code = cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_RGB2RGBA
    return cv2.cvtColor(np.clip(image * 255, 0, 255).astype(np.uint8), code)


@lru_cache(maxsize=1024)
def mean_colour(texture: Texture) -> Array:
    """The texture's mean, in linear RGB."""
    return BYTE_TO_LINEAR[pixels(texture)[::3, ::3, :3]].mean((0, 1))


def opacity(texture: Texture, uv: Array) -> Array:
    """The texture's alpha, from 0 to 1, at coordinates (N, 2)."""
    image = pixels(texture)
    column, row = (np.floor(uv * (1, -1) * len(image)).astype(int) % len(image)).T
    return image[row, column, 3] / 255
