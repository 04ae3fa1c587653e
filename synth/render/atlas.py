"""Textures with their mipmaps in one array, for compiled code to read."""

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.surfaces.finishes import SIZE
from synth.surfaces.textures import Texture, pixels

LEVELS = 9
_SIDES = SIZE >> np.arange(LEVELS)
STARTS = np.r_[0, np.cumsum(_SIDES**2)]
"""Where each level begins among a texture's texels."""
SLOTS = 128


class Atlas:
    def __init__(self) -> None:
        self.texels = np.zeros((SLOTS * STARTS[-1], 3), np.uint8)
        """sRGB, row by row."""
        self._starts: dict[Texture, int] = {}

    def load(self, textures: list[Texture]) -> Array:
        """Where each one's texels begin, which holds until the next call."""
        if len(self._starts.keys() | textures) > SLOTS:
            self._starts.clear()
        for texture in textures:
            if texture not in self._starts:
                start = self._starts[texture] = len(self._starts) * STARTS[-1]
                image = pixels(texture)[..., :3]
                for side, first in zip(_SIDES, start + STARTS, strict=False):
                    image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
                    self.texels[first : first + side**2] = image.reshape(-1, 3)
        return np.array([self._starts[texture] for texture in textures])
