"""The dark line where a foot or a hand meets the ground, which is too thin for the ground's probes."""

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.lamps import around
from synth.render.raster import SUBPIXELS, View, interpolate, locate
from synth.render.world import Surfaces
from synth.surfaces.kernels import add, kernel, triple
from synth.surfaces.rays import NO_FACE, MeshIntersector, Target, first_hit

REACH = 0.05
"""In metres. The probes see to the shade of whatever is farther off."""
RAYS = 10


def darken_contacts(
    surfaces: Surfaces,
    view: View,
    camera: Camera,
    figure: MeshIntersector,
    ground: int,
    spots: Array,
    open_share: Array,
) -> None:
    """Lower the `open_share` of the light at the pixels of the first `ground` faces around a figure's lowest parts."""
    heights = figure.vertices[:, 2]
    low = figure.vertices[heights < heights.min() + REACH]
    pixels, seen = camera.project(low)
    if seen.any():
        reach = min(int(REACH * view.focal / camera.to_camera(low[seen])[:, 2].min()) + 1, 40)
        wanted = np.zeros(open_share.shape, np.uint8)
        wanted[tuple(pixels[seen, ::-1].round().astype(int).T)] = 1
        wanted = cv2.dilate(wanted, np.ones((2 * reach + 1,) * 2, np.uint8))
        _cast(surfaces, view, figure.target, cv2.findNonZero(wanted).reshape(-1, 2), ground, spots, open_share)


@kernel
def _cast(
    surfaces: Surfaces, view: View, figure: Target, pixels: Array, ground: int, spots: Array, open_share: Array
) -> None:
    for pixel in range(len(pixels)):
        x, y = pixels[pixel, 0], pixels[pixel, 1]
        for sample in range(len(SUBPIXELS)):
            face = view.seen[y, sample, x]
            if 0 <= face < ground:
                weights = locate(view, face, x + SUBPIXELS[sample, 0], y + SUBPIXELS[sample, 1])[0]
                point = interpolate(surfaces.positions, surfaces.faces[face], weights)
                normal, first, shut = triple(view.planes[face].normal), RAYS * ((x & 1) + 2 * (y & 1)), 0.0
                for ray in range(first, first + RAYS):
                    direction = add(around(normal, spots[ray]), normal, 1.0 * spots[ray, 2])
                    if first_hit(figure, point, direction, REACH, True) != NO_FACE:
                        shut += 1 - figure.ray[0].far / REACH
                open_share[y, x] *= 1 - shut / RAYS
                break
