"""Images of linear light."""

from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
import OpenEXR

from synth.geometry.arrays import Array, single
from synth.reporting.errors import SynthError
from synth.surfaces.colour import LUMINANCE


def read_hdr(path: str) -> Array:
    """An EXR or Radiance file as RGB, or RGBA if it has alpha."""
    try:
        if Path(path).suffix.lower() == ".exr":
            channels = OpenEXR.File(path).channels()
            return single(channels["RGBA" if "RGBA" in channels else "RGB"].pixels)
        image = cv2.imread(path, cv2.IMREAD_UNCHANGED)
        if image is not None and image.dtype == np.float32:
            return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    except (RuntimeError, KeyError, IndexError):
        pass
    raise SynthError(f"{path} is not a readable HDR image.")


@cache
def bundled(name: str) -> str:
    """The file of one of Blender's own panoramas."""
    blender = Path(str(distribution("bpy").locate_file("bpy")))  # found without importing it
    return str(next(blender.glob(f"*/datafiles/studiolights/world/{name}.exr")))


WIDEST = 2048


@lru_cache(maxsize=8)
def panorama(path: str) -> Array:
    """Linear RGB, scaled to a mean luminance of 1 above the horizon."""
    image = read_hdr(path)[..., :3]
    if image.shape[1] != 2 * image.shape[0]:
        raise SynthError(f"{path} is not an HDR panorama twice as wide as it is high.")
    if image.shape[1] > WIDEST:
        image = cv2.resize(image, (WIDEST, WIDEST // 2), interpolation=cv2.INTER_AREA)
    image = np.clip(np.nan_to_num(image), 0, 1e6)
    upper = (image @ LUMINANCE)[: len(image) // 2].mean(1)
    return image / single(max(np.average(upper, weights=np.sin(np.linspace(0.01, np.pi / 2, len(upper)))), 1e-9))
