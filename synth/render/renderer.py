"""Renders a shot: with the fast hybrid renderer, or with Cycles for the highest quality and on a GPU."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render import backdrop, cycles, plates, sensor
from synth.render.gpus import GpuLink
from synth.render.hybrid import DETAILS, Frame
from synth.scene.posing import PosedPerson, surroundings
from synth.scene.shot import Place, Shot
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector

if TYPE_CHECKING:
    from synth.render.blender_scene import BlenderScene

CYCLES_SAMPLES = {"draft": 8, "standard": 16, "high": 32}
SHADOW_PIXELS = 60_000
"""The size of the image from which the shadows on a plate are enlarged."""
PLATE_MARGIN = 10
"""So many pixels around the people leave room for a plate's blur."""


class Renderer:
    """Renders shots on this process's core, or on the cards behind a link."""

    def __init__(self, gpus: GpuLink | None = None) -> None:
        self._gpus = gpus

    @property
    def blender_scene(self) -> "BlenderScene":
        """The scene in which Cycles renders on the CPU."""
        return cycles.blender_scene(None)

    def radiance(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> tuple[Array, Array]:
        """The image in linear RGB, and how much of each pixel is a person or something that one holds."""
        canvas, figures, seed = shot.camera.pinhole, _figures(people), _seed(shot)
        image = self._by_cycles(shot.place, figures, canvas, quality, seed, False)
        if image is None and shot.sequence and figures:
            image, alpha = _backdrop(shot.place, canvas, quality).behind(figures)
        elif image is None:
            image, alpha = Frame(shot.place, surroundings(shot.place), figures, DETAILS[quality], seed).whole(canvas)
        else:
            alpha = Frame(shot.place, surroundings(shot.place), figures, DETAILS["draft"], seed).figures(canvas)[..., 3]
        return shot.camera.from_pinhole(image), shot.camera.from_pinhole(alpha)

    def layers(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> plates.Layers:
        """All but the floor, and its shadows on the floor. The floor hides what is under it, but is not drawn."""
        camera, seed = shot.camera, _seed(shot)
        place, figures = replace(shot.place, meshes=shot.place.meshes[:1]), _figures(people, shot.place.meshes[1:])
        floor, detail = MeshIntersector(place.meshes), DETAILS.get(quality, DETAILS["standard"])
        frame, empty = (Frame(place, floor, each, detail, seed) for each in (figures, []))
        box = camera.bounds(np.concatenate([each.vertices for each in figures]), PLATE_MARGIN)
        layer = np.zeros((0, 0, 4), np.float32)
        if min(box[2:]):
            view = camera.window(*box)
            drawn = self._by_cycles(replace(place, plates={}), figures, view.pinhole, quality, seed, True)
            layer = view.from_pinhole(frame.figures(view.pinhole) if drawn is None else drawn)
        scale = max(round(np.sqrt(camera.width * camera.height / SHADOW_PIXELS)), 1)
        small = camera.shrunk(scale)
        shaded, bare = (each.ground(small.pinhole) + 1e-6 for each in (frame, empty))
        return plates.Layers(box, layer, small.from_pinhole(shaded / bare), scale)

    def jpeg(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> bytes:
        """The finished image, with the shot's sensor effects."""
        if shot.place.plates:
            return plates.develop(self.layers(shot, people, quality), shot)
        image, alpha = self.radiance(shot, people, quality)
        return sensor.develop(image, sensor.meter(image, alpha), shot.effects, shot.seed)

    def _by_cycles(
        self, place: Place, figures: list[MeshIntersector], camera: Camera, quality: str, seed: int, alone: bool
    ) -> Array | None:
        """Cycles' image, or None if the hybrid renderer is to make it."""
        meshes = tuple(mesh for figure in figures for mesh in figure.meshes)
        frame = cycles.CyclesFrame(place, meshes, camera, CYCLES_SAMPLES[quality], seed, alone)
        if self._gpus and self._gpus.serves(quality):
            if (image := self._gpus.render(frame)) is not None:
                return np.asarray(image)
            self._gpus = None
        return None if quality in DETAILS else cycles.path_trace(frame)


@lru_cache(maxsize=1)
def _backdrop(place: Place, camera: Camera, quality: str) -> backdrop.Backdrop:
    return backdrop.Backdrop(place, surroundings(place), camera, DETAILS[quality])


def _figures(people: tuple[PosedPerson, ...], props: tuple[Mesh, ...] = ()) -> list[MeshIntersector]:
    things = (*(person.objects for person in people), props)
    return [person.intersector for person in people] + [MeshIntersector(meshes) for meshes in things if meshes]


def _seed(shot: Shot) -> int:
    return backdrop.SEED if shot.sequence else shot.seed
