"""The fast renderer. It rasterises every surface at full resolution, and traces their light at a lower one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from synth.geometry.arrays import Array, length
from synth.geometry.camera import Camera
from synth.render.contact import darken_contacts
from synth.render.light import CHANNELS, Rays, disc_spots, trace_light
from synth.render.probes import Grid, place_probes
from synth.render.raster import rasterise
from synth.render.shading import LIT, SPLATS, Canvas, shade
from synth.render.world import World
from synth.scene import sky
from synth.scene.shot import Place
from synth.surfaces.rays import MeshIntersector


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
    "draft": Detail(3000, Rays(2, 1, 2), 0.03, Rays(3, 1, 2)),
    "standard": Detail(12500, Rays(2, 1, 4), 0.012, Rays(5, 2, 6)),
}


class _Picture:
    """An image in the making. Its camera sees one pixel more all round, since each pixel takes from its neighbours."""

    def __init__(self, world: World, camera: Camera, faces: int | None = None) -> None:
        self.camera = camera.window(-1, -1, camera.width + 2, camera.height + 2)
        self.view = rasterise(world, self.camera, faces)
        edges, whole = np.zeros((2, camera.height + 4, camera.width + 4, 4), np.float32)
        self.canvas = Canvas(edges, whole, np.ones((self.camera.height, self.camera.width), np.float32))

    def image(self) -> Array:
        """What has been drawn, in premultiplied linear RGBA."""
        return _filtered(self.canvas.edges, self.canvas.whole)

    def alpha(self) -> Array:
        """The share of each pixel that has been drawn."""
        return _filtered(cv2.extractChannel(self.canvas.edges, 3), cv2.extractChannel(self.canvas.whole, 3))


def _filtered(edges: Array, whole: Array) -> Array:
    return cv2.add(edges, cv2.filter2D(whole, -1, SPLATS[-1]))[2:-2, 2:-2]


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
        picture = _Picture(self._world, camera)
        self._draw_figures(picture)
        alpha = picture.alpha()
        self._draw_ground(picture)
        drawn = picture.image()
        image = cv2.cvtColor(drawn, cv2.COLOR_RGBA2RGB)
        if self._place.panorama:
            open_sky = np.maximum(1 - drawn[..., 3], 0)
            left, top, width, height = box = cv2.boundingRect((open_sky > 1e-3).view(np.uint8))
            if width:
                area = np.s_[top : top + height, left : left + width]
                panorama = sky.look_up(self._place.panorama, self._place.panorama_turn, camera.rays(box))
                image[area] += cv2.merge([open_sky[area]] * 3) * panorama
        return image, alpha

    def figures(self, camera: Camera) -> Array:
        """The figures alone, in premultiplied linear RGBA."""
        picture = _Picture(self._world, camera)
        self._draw_figures(picture)
        return picture.image()

    def ground(self, camera: Camera) -> Array:
        """The ground alone in linear RGB, with the figures' shadows."""
        picture = _Picture(self._world, camera, self._starts[0])
        self._draw_ground(picture)
        return picture.image()[..., :3]

    def _draw_ground(self, picture: _Picture) -> None:
        width, height = picture.camera.width, picture.camera.height
        surfaces, spots = self._world.surfaces, disc_spots(self._seed)
        for figure in self._figures:
            darken_contacts(
                surfaces, picture.view, picture.camera, figure, self._starts[0], spots, picture.canvas.open_share
            )
        cell = max(np.sqrt(width * height / self._detail.place_cells), 2)
        self._draw(picture, _grid((0, 0, width, height), cell, 0, self._starts[0]), self._detail.place_rays)

    def _draw_figures(self, picture: _Picture) -> None:
        camera = picture.camera
        for figure, start, stop in zip(self._figures, self._starts, self._starts[1:], strict=False):
            distance = float(length(figure.vertices[::16].mean(0) - camera.eye))
            cell = min(self._detail.person_cell * picture.view.focal / distance, max(camera.width, camera.height) / 120)
            self._draw(picture, _grid(camera.bounds(figure.vertices, 2), cell, start, stop), self._detail.person_rays)

    def _draw(self, picture: _Picture, grid: Grid, rays: Rays) -> None:
        surfaces, lights, (near, far) = self._world.surfaces, self._world.lights, map(float, self._place.horizon)
        view, spots, local = picture.view, disc_spots(self._seed), np.zeros(CHANNELS, np.float32)
        probes = place_probes(surfaces, view, grid)
        if len(probes.points):
            shared = np.full(picture.camera.width // 2 + 1, -1, LIT)
            light = trace_light(surfaces, lights, probes, view.eye, rays, spots)
            shade(surfaces, lights, view, probes, light, spots, (near, far), picture.canvas, local, shared)


def _grid(box: tuple[int, int, int, int], cell: float, start: int, stop: int) -> Grid:
    (left, top, width, height), side = box, max(round(cell), 1)
    return Grid(left, top, -(-width // side), -(-height // side), side, start, stop)
