"""The fast renderer. It rasterises every surface at full resolution, and traces their light at a lower one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from synth.geometry.arrays import Array, length
from synth.geometry.camera import Camera
from synth.render.light import CHANNELS, Rays, disc_spots, trace_light
from synth.render.probes import Grid, place_probes
from synth.render.raster import View, rasterise
from synth.render.shading import shade
from synth.render.world import World
from synth.scene import sky
from synth.scene.shot import Place
from synth.surfaces.rays import MeshIntersector

SOFTNESS = 0.39
"""A blur, in pixels, that makes the image as sharp as one by Cycles."""


@dataclass(frozen=True)
class Detail:
    """How finely the light is traced."""

    place_cells: int
    """How many cells of probes cover the frame."""
    place_rays: Rays
    person_cell: float
    """The width of a cell on a person, in metres. It is at least a pixel."""
    person_rays: Rays


DETAILS = {
    "draft": Detail(5000, Rays(2, 1, 3), 0.035, Rays(4, 1, 3)),
    "standard": Detail(19200, Rays(2, 2, 4), 0.018, Rays(8, 2, 6)),
}


class Frame:
    """A place and some figures through a pinhole camera. A figure is a person, or an object that is lit as finely."""

    def __init__(
        self, place: Place, ground: MeshIntersector, figures: Sequence[MeshIntersector], detail: Detail, seed: int
    ) -> None:
        self._place, self._figures, self._detail, self._seed = place, figures, detail, seed
        self._world = World(place, [ground, *figures])
        self._starts = np.cumsum([len(part.faces) for part in (ground, *figures)]).tolist()

    def whole(self, camera: Camera) -> tuple[Array, Array]:
        """The image in linear RGB, and the share of each pixel that the figures fill."""
        view = rasterise(self._world, camera)
        image, alpha = self._draw_figures(view, camera)
        open_sky = 1 - alpha - self._draw_ground(view, camera, image)
        left, top, width, height = box = cv2.boundingRect((open_sky > 1e-3).view(np.uint8))
        if self._place.panorama and width:
            area = np.s_[top : top + height, left : left + width]
            panorama = sky.look_up(self._place.panorama, self._place.panorama_turn, camera.rays(box))
            image[area] += cv2.merge([open_sky[area].clip(0)] * 3) * panorama
        return _filtered(image), _filtered(alpha)

    def figures(self, camera: Camera) -> tuple[Array, Array]:
        """The figures alone, in premultiplied linear RGB, and their alpha."""
        image, alpha = self._draw_figures(rasterise(self._world, camera), camera)
        return _filtered(image), _filtered(alpha)

    def ground(self, camera: Camera) -> Array:
        """The ground alone in linear RGB, with the figures' shadows."""
        image = np.zeros((camera.height, camera.width, 3), np.float32)
        self._draw_ground(rasterise(self._world, camera, self._starts[0]), camera, image)
        return image

    def _draw_ground(self, view: View, camera: Camera, image: Array) -> Array:
        cover, box = np.zeros(image.shape[:2], np.float32), (0, 0, camera.width, camera.height)
        cell = np.sqrt(cover.size / self._detail.place_cells)
        self._draw(view, _grid(box, cell, 0, self._starts[0]), self._detail.place_rays, image, cover)
        return cover

    def _draw_figures(self, view: View, camera: Camera) -> tuple[Array, Array]:
        size = camera.height, camera.width
        image, alpha = np.zeros((*size, 3), np.float32), np.zeros(size, np.float32)
        for figure, start, stop in zip(self._figures, self._starts, self._starts[1:], strict=False):
            box, distance = camera.bounds(figure.vertices, 2), length(figure.vertices[::16].mean(0) - camera.eye)
            cell = min(self._detail.person_cell * view.focal / float(distance), max(size) / 60)
            self._draw(view, _grid(box, cell, start, stop), self._detail.person_rays, image, alpha)
        return image, alpha

    def _draw(self, view: View, grid: Grid, rays: Rays, image: Array, cover: Array) -> None:
        surfaces, lights, (near, far) = self._world.surfaces, self._world.lights, map(float, self._place.horizon)
        probes = place_probes(surfaces, view, grid)
        if len(probes.points):
            light, local = trace_light(surfaces, lights, probes, view.eye, rays, self._seed), np.zeros(CHANNELS, "f4")
            shade(surfaces, lights, view, probes, light, disc_spots(self._seed), (near, far), local, image, cover)


def _grid(box: tuple[int, int, int, int], cell: float, start: int, stop: int) -> Grid:
    (left, top, width, height), side = box, max(round(cell), 1)
    return Grid(left, top, -(-width // side), -(-height // side), side, start, stop)


def _filtered(image: Array) -> Array:
    return cv2.GaussianBlur(image, (3, 3), SOFTNESS)
