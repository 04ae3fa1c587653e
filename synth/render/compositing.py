"""Lays the people over the surroundings.

The denoiser cleans colour but not alpha, which a few samples leave ragged. So the coverage of the pixels along
the outline is measured again with rays that need no shading.
"""

import cv2
import numpy as np
from scipy.special import ndtri

from synth.geometry.arrays import Array, single
from synth.geometry.camera import Camera
from synth.scene.ray_caster import RayCaster

RAYS = 13
FILTER_SIGMA = 0.41
"""Of Cycles' pixel filter."""
_LATTICE = FILTER_SIGMA * ndtri((np.outer(np.arange(RAYS), (1, 5)) + (0, 2)) % RAYS / RAYS + 0.5 / RAYS)


def composite(image: Array, layer: Array, camera: Camera, ray_caster: RayCaster) -> Array:
    """Lay the premultiplied RGBA `layer` of people over `image`, in place. Returns the people's alpha."""
    alpha = layer[..., 3].clip(0, 1)
    left, top, width, height = cv2.boundingRect(cv2.dilate((alpha > 0).view(np.uint8), np.ones((3, 3), np.uint8)))
    if not width:
        return alpha
    box = np.s_[top : top + height, left : left + width]
    covered = alpha[box]
    colour = layer[box][..., :3] * (covered[..., None] > 0)
    near = cv2.GaussianBlur(np.dstack([colour, covered]), (3, 3), 0.45)
    rows, columns = np.nonzero((near[..., 3] > 0.02) & (near[..., 3] < 0.98))
    if len(rows):
        pixels = np.c_[columns + left, rows + top][:, None] + _LATTICE
        rays = camera.directions(single((pixels - camera.K[:2, 2]) / camera.K[0, 0]))
        share = ray_caster.shows_a_person(rays).reshape(-1, RAYS).mean(1)
        covered[rows, columns] = share
        colour[rows, columns] = near[rows, columns, :3] * (share / near[rows, columns, 3])[:, None]
    image[box] = image[box] * (1 - covered[..., None]) + colour
    return alpha
