"""Textures as plain data, and their pixels."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageOps

from synth.geometry.arrays import Array
from synth.surfaces.colour import Colour
from synth.surfaces.fabrics import FABRICS, weave
from synth.surfaces.finishes import FINISHES, SIZE


@dataclass(frozen=True)
class Texture:
    """What is needed to paint a texture, or to read it from a file."""

    kind: str
    """A fabric, a finish, `file`, `painted` or `blank`."""
    seed: int = 0
    colours: tuple[Colour, ...] = ()
    path: str = ""
    cut_out: bool = False
    """Alpha under a half makes holes, for light and labels alike."""
    painter: Callable[..., Array] | None = None
    arguments: tuple[Hashable, ...] = ()
    shared: bool = True
    """If not, it serves one image, and is not kept at the expense of those that serve many."""


PLAIN = Texture("blank")


def painted(painter: Callable[..., Array], *arguments: Hashable, cut_out: bool = False, shared: bool = True) -> Texture:
    """The texture whose pixels are `painter(*arguments)`, which is called when they are first needed.

    It returns grey, RGB or RGBA, top row first, as bytes or from 0 to 1. The image is square, and its side is a power
    of two up to 1,024.
    """
    return Texture("painted", cut_out=cut_out, painter=painter, arguments=arguments, shared=shared)


@lru_cache(maxsize=32)
def pixels(texture: Texture) -> Array:
    """(N, N, 4) sRGB bytes, top row first."""
    if texture.painter:
        return _rgba(texture.painter(*texture.arguments))
    return _cloth(texture) if texture.kind in FABRICS else _surface(texture)


def _cloth(texture: Texture) -> Array:
    return _rgba(weave(texture.kind, np.random.default_rng(texture.seed), np.array(texture.colours, np.float32)))


def _surface(texture: Texture) -> Array:
    if texture == PLAIN:
        return np.full((4, 4, 4), 255, np.uint8)
    if texture.kind != "file":
        return _rgba(FINISHES[texture.kind](np.random.default_rng(texture.seed)))
    image = np.array(open_image(texture.path).convert("RGBA" if texture.cut_out else "RGB").convert("RGBA"))
    return cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def open_image(path: str) -> Image.Image:
    """An image file, turned upright as its EXIF data say."""
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image)


def _rgba(image: Array) -> Array:
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if image.shape[2:] == (4,):
        return image
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_RGB2RGBA)
