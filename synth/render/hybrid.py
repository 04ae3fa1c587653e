"""The fast renderer. It rasterises every surface at full resolution, and traces their light at a lower one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from synth.geometry.arrays import Array, length
from synth.geometry.camera import Camera
from synth.render.contact import darken_contacts
from synth.render.light import Rays, trace_light
from synth.render.picture import Picture
from synth.render.probes import Grid, Probes, place_probes
from synth.render.spots import disc_spots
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
    "standard": Detail(12500, Rays(2, 1, 8), 0.01, Rays(3, 1, 6)),
}


class Frame:
    """A place and some figures through a pinhole camera. A figure is a person, or an object that is lit as finely."""

    def __init__(
        self, place: Place, ground: MeshIntersector, figures: Sequence[MeshIntersector], detail: Detail, seed: int
    ) -> None:
        self.world, self.spots = World(place, [ground, *figures]), disc_spots(seed)
        self._place, self._figures, self._detail = place, figures, detail
        self._starts = np.cumsum([len(part.faces) for part in (ground, *figures)]).tolist()

    def whole(self, camera: Camera) -> tuple[Array, Array]:
        """The image in linear RGB, and the share of each pixel that the figures fill."""
        picture = Picture(self.world, camera)
        self._draw_figures(picture)
        alpha = picture.alpha()
        self._draw_ground(picture)
        drawn = picture.image()
        image = cv2.cvtColor(drawn, cv2.COLOR_RGBA2RGB)
        add_sky(image, drawn[..., 3], self._place, camera)
        return image, alpha

    def figures(self, camera: Camera) -> Array:
        """The figures alone, in premultiplied linear RGBA."""
        picture = Picture(self.world, camera)
        self._draw_figures(picture)
        return picture.image()

    def ground(self, camera: Camera) -> Array:
        """The ground alone in linear RGB, with the figures' shadows."""
        picture = Picture(self.world, camera, self._starts[0])
        self._draw_ground(picture)
        return picture.image()[..., :3]

    def ground_probes(self, picture: Picture) -> Probes:
        """Probes on all that shows of the ground."""
        width, height = picture.camera.width, picture.camera.height
        cell = max(np.sqrt(width * height / self._detail.place_cells), 2)
        return place_probes(self.world.surfaces, picture.view, _grid((0, 0, width, height), cell, 0, self._starts[0]))

    def darken_contacts(self, picture: Picture) -> None:
        """Note on the picture's canvas where the figures touch the ground."""
        surfaces, open_share = self.world.surfaces, picture.canvas.open_share
        for figure in self._figures:
            darken_contacts(surfaces, picture.view, picture.camera, figure, self._starts[0], self.spots, open_share)

    def _draw_ground(self, picture: Picture) -> None:
        self.darken_contacts(picture)
        self._draw(picture, self.ground_probes(picture), self._detail.place_rays)

    def _draw_figures(self, picture: Picture) -> None:
        camera = picture.camera
        for figure, start, stop in zip(self._figures, self._starts, self._starts[1:], strict=False):
            distance = float(length(figure.vertices[::16].mean(0) - camera.eye))
            cell = min(self._detail.person_cell * picture.view.focal / distance, max(camera.width, camera.height) / 120)
            grid = _grid(camera.bounds(figure.vertices, 2), cell, start, stop)
            self._draw(picture, place_probes(self.world.surfaces, picture.view, grid), self._detail.person_rays)

    def _draw(self, picture: Picture, probes: Probes, rays: Rays) -> None:
        if len(probes.points):
            light = trace_light(self.world.surfaces, self.world.lights, probes, picture.view.eye, rays, self.spots)
            picture.draw(self.world, probes, light, self.spots)


def add_sky(image: Array, drawn: Array, place: Place, camera: Camera) -> None:
    """Fill what is not `drawn` of each pixel of a linear RGB image with the place's panorama, if it has one."""
    if place.panorama:
        open_sky = np.maximum(1 - drawn, 0)
        left, top, width, height = box = cv2.boundingRect((open_sky > 1e-3).view(np.uint8))
        if width:
            area = np.s_[top : top + height, left : left + width]
            panorama = sky.look_up(place.panorama, place.panorama_turn, camera.rays(box))
            image[area] += cv2.merge([open_sky[area]] * 3) * panorama


def _grid(box: tuple[int, int, int, int], cell: float, start: int, stop: int) -> Grid:
    (left, top, width, height), side = box, max(round(cell), 1)
    return Grid(left, top, -(-width // side), -(-height // side), side, start, stop)
