"""A plate: a picture of a real room from one camera, with what is needed to render people into it."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import IO

import numpy as np

from synth.geometry.arrays import Array
from synth.reporting.errors import refuse_newer

FORMAT_VERSION = 1
SUFFIX = ".plate"
LONGEST_SIDE = 4096


@dataclass(frozen=True, eq=False)
class Plate:
    """What one camera sees of its room when nobody is in it."""

    camera: str
    pixels: Array
    """(height, width, 3) RGB bytes, at the camera's size."""
    crowds: Array
    """(N, 4) left, top, right and bottom of each region that real people never left."""
    noise: float
    """The standard deviation of the noise that `pixels` hold, as a share of white."""
    lost_noise: float
    """That of the noise which a video's median took out."""
    blur: float
    """The standard deviation of the blur of its sharpest edges, in pixels."""

    def save(self, file: IO[bytes]) -> None:
        """Write it as NumPy's npz."""
        np.savez_compressed(file, format_version=FORMAT_VERSION, **vars(self))


@lru_cache(maxsize=32)
def read_plate(path: str) -> Plate:
    """What `Plate.save` wrote."""
    with np.load(path) as stored:
        refuse_newer(path, int(stored["format_version"]), FORMAT_VERSION)
        if sum(entry.file_size for entry in stored.zip.infolist()) > 4 * LONGEST_SIDE**2:
            raise ValueError(f"a plate's sides are at most {LONGEST_SIDE} pixels")
        camera, pixels, crowds, *levels = (stored[field.name] for field in fields(Plate))
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not all(0 <= level <= 10 for level in levels):
        raise ValueError("it is not a plate")
    return Plate(str(camera), pixels, crowds.astype(int).reshape(-1, 4), *map(float, levels))
