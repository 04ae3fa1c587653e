"""Textures with their mipmaps in one image, so that one call samples them all."""

import cv2
import numpy as np

from synth.arrays import Array, single
from synth.surfaces.colour import BYTE_TO_LINEAR
from synth.surfaces.finishes import SIZE
from synth.surfaces.textures import Texture, pixels

LEVELS = 9
_SIDES = SIZE >> np.arange(LEVELS)
_TOPS = np.r_[0, 0, np.cumsum(_SIDES[1:-1] + 2)]
_LEFTS = np.r_[0, np.full(LEVELS - 1, SIZE + 2)]
_HEIGHT, _WIDTH = SIZE + 2 * LEVELS, SIZE + SIZE // 2 + 4
_ROWS, _COLUMNS = 32, 4


class Atlas:
    def __init__(self) -> None:
        self._image = np.zeros((_ROWS * _HEIGHT, _COLUMNS * _WIDTH, 3), np.uint8)
        self._slots: dict[Texture, int] = {}
        row, column = np.divmod(np.arange(_ROWS * _COLUMNS), _COLUMNS)
        self._lefts = single(column[:, None] * _WIDTH + _LEFTS).ravel()
        self._tops = single(row[:, None] * _HEIGHT + _TOPS).ravel()
        self._sides = single(np.tile(_SIDES, len(row)))

    def load(self, textures: list[Texture]) -> Array:
        """Each texture's slot, which holds until the next call."""
        if len(self._slots.keys() | textures) > _ROWS * _COLUMNS:
            self._slots.clear()
        for texture in textures:
            if texture not in self._slots:
                slot = self._slots[texture] = len(self._slots)
                image = pixels(texture)[..., :3]
                for level, side in enumerate(_SIDES):
                    image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
                    top, left = (int(starts[slot * LEVELS + level]) for starts in (self._tops, self._lefts))
                    self._image[top : top + side + 2, left : left + side + 2] = cv2.copyMakeBorder(
                        image, 1, 1, 1, 1, cv2.BORDER_WRAP
                    )
        return np.array([self._slots[texture] for texture in textures], np.int32)

    def sample(self, slots: Array, u: Array, v: Array, footprint: Array) -> Array:
        """Linear RGB. All are two-dimensional, and `footprint` is a pixel's width in texture coordinates."""
        entry = slots * LEVELS + np.clip(np.frexp(footprint * single(0.6 * SIZE))[1], 0, LEVELS - 1)
        side = self._sides.take(entry)
        x = self._lefts.take(entry) + (u - np.floor(u)) * side + 0.5
        y = self._tops.take(entry) + (np.ceil(v) - v) * side + 0.5
        return cv2.LUT(cv2.remap(self._image, x, y, cv2.INTER_LINEAR), BYTE_TO_LINEAR)
