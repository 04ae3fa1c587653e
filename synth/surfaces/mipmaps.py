"""Textures at every size, as compiled code reads them."""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from cachetools import LRUCache, cached
from numba import types
from numba.extending import intrinsic

from synth.geometry.arrays import Array
from synth.surfaces.kernels import inlined
from synth.surfaces.textures import Texture, pixels

IMAGE = np.dtype([("address", "i8"), ("side", "i8")])
"""Where a `Mipmap` lies in memory. A side of 0 stands for no image."""
NO_IMAGE = (0, 0)
LINEAR_FROM = 128
"""Colours in smaller levels are averaged as squares, which is nearly as light is. Larger ones would be slow."""
_SQUARES = np.arange(256, dtype=np.float32) ** 2


class Mipmap:
    """A texture's RGBA bytes, then the same at half the size, and so on down to one texel."""

    def __init__(self, texture: Texture, colour: bool) -> None:
        levels = [pixels(texture)]
        image = levels[0]
        if image.shape != (len(image), len(image), 4) or len(image).bit_count() != 1:
            raise ValueError(f"{texture} is not a square whose side is a power of two")
        if texture.cut_out and (solid := image[..., 3] > 127).any():  # so that holes do not darken the smaller levels
            image = levels[0] = image.copy()
            image[~solid, :3] = cv2.mean(image, solid.view(np.uint8))[:3]
        while len(image) > 1:
            if colour and image.dtype == np.uint8 and len(image) <= LINEAR_FROM:
                image = cv2.LUT(image, _SQUARES)
            image = cv2.resize(image, (len(image) // 2,) * 2, interpolation=cv2.INTER_AREA)
            levels.append(image if image.dtype == np.uint8 else cv2.convertScaleAbs(cv2.sqrt(image)))
        self.texels: Array = np.concatenate([level.reshape(-1, 4) for level in levels])
        self.image = self.texels.ctypes.data, len(levels[0])
        """An IMAGE, which is valid only while this object lives."""


_shared = cached(LRUCache(3 * 2**27, getsizeof=lambda made: made.texels.nbytes))(Mipmap)
_recent = lru_cache(maxsize=32)(Mipmap)


def mipmap(texture: Texture, colour: bool) -> Mipmap:
    """The mipmap of a texture that holds sRGB colours, or else data."""
    return _shared(texture, colour) if texture.shared else _recent(texture, colour)


def _load_texel(_: Any, address: Any, index: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.inttoptr(arguments[0], context.get_value_type(types.CPointer(types.uint32)))
        return builder.zext(builder.load(builder.gep(start, [arguments[1]])), context.get_value_type(types.int64))

    return types.int64(types.int64, types.int64), load


_texel: Any = intrinsic(_load_texel)
"""The 32 bits of the texel with an index, from an address."""


@inlined
def is_hole(image: Any, u: float, v: float) -> bool:
    """Whether an IMAGE's alpha is under a half at these coordinates."""
    side = image.side
    row, column = math.floor(-v * side) & (side - 1), math.floor(u * side) & (side - 1)
    return _texel(image.address, row * side + column) < 1 << 31


@inlined
def look_up(image: Any, u: float, v: float, footprint: float) -> tuple[int, int, int]:
    """An IMAGE's red, green and blue bytes, averaged over about `footprint` of its width. It repeats."""
    side, start = image.side, 0
    while side > 1 and footprint * side > 2:
        side, start = side >> 1, start + side * side
    x, y = math.floor((u * side - 0.5) * 64), math.floor((-v * side - 0.5) * 64)
    left, right, across, down = (x >> 6) & (side - 1), ((x >> 6) + 1) & (side - 1), x & 63, y & 63
    top, bottom = start + ((y >> 6) & (side - 1)) * side, start + (((y >> 6) + 1) & (side - 1)) * side
    upper = _spread(image, top + left) * (64 - across) + _spread(image, top + right) * across
    lower = _spread(image, bottom + left) * (64 - across) + _spread(image, bottom + right) * across
    total = upper * (64 - down) + lower * down + 0x8000080000800
    return total >> 12 & 255, total >> 32 & 255, total >> 52 & 255


@inlined
def _spread(image: Any, index: int) -> int:
    """A texel's three colours, 20 bits apart, so that one multiplication weighs them all."""
    texel = _texel(image.address, index)
    return texel & 0xFF | (texel & 0xFF00) << 12 | (texel & 0xFF0000) << 24
