"""Images of linear light."""

from pathlib import Path

import cv2
import numpy as np
import OpenEXR

from synth.arrays import Array, single
from synth.errors import SynthError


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
