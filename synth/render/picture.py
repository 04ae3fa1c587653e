"""An image in the making, and the drawing of surfaces into it."""

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.light import CHANNELS
from synth.render.probes import Probes
from synth.render.raster import rasterise
from synth.render.shading import LIT, SPLATS, Canvas, shade
from synth.render.world import World


class Picture:
    """A camera's view of a world, or of its first so many faces.

    Its own camera sees one pixel more all round, since each pixel takes from its neighbours.
    """

    def __init__(self, world: World, camera: Camera, faces: int | None = None) -> None:
        self.camera = camera.window(-1, -1, camera.width + 2, camera.height + 2)
        self.view = rasterise(world, self.camera, faces)
        self.clear()

    def clear(self) -> None:
        """Start again on an empty canvas."""
        height, width = size = self.camera.height, self.camera.width
        edges, whole = np.zeros((2, height + 2, width + 2, 4), np.float32)
        self.canvas = Canvas(edges, whole, np.ones(size, np.float32), np.ones(size, np.uint8))

    def draw(self, world: World, probes: Probes, light: Array, spots: Array) -> None:
        """Draw the probes' faces in this light."""
        local, shared = np.zeros(CHANNELS, np.float32), np.full(self.camera.width // 2 + 1, -1, LIT)
        shade(world.surfaces, world.lights, self.view, probes, light, spots, world.horizon, self.canvas, local, shared)

    def image(self) -> Array:
        """What has been drawn, in premultiplied linear RGBA."""
        return _filtered(self.canvas.edges, self.canvas.whole)

    def alpha(self) -> Array:
        """The share of each pixel that has been drawn."""
        return _filtered(cv2.extractChannel(self.canvas.edges, 3), cv2.extractChannel(self.canvas.whole, 3))


def _filtered(edges: Array, whole: Array) -> Array:
    return cv2.add(edges, cv2.filter2D(whole, -1, SPLATS[-1]))[2:-2, 2:-2]
