"""Renders a shot. Cycles' samples go to the people; the surroundings need only their light from it."""

from dataclasses import dataclass
from functools import lru_cache

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render import plates, sensor
from synth.render.background import Background
from synth.render.blender_scene import BlenderScene
from synth.render.compositing import composite
from synth.render.shading import Atlas
from synth.render.tiles import mosaic, tiles
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster
from synth.scene.shot import Place, Shot


@dataclass(frozen=True)
class Quality:
    """How many samples Cycles takes, for the people and for the light on the surroundings."""

    budget: float
    """Samples for the people, as a multiple of the frame's pixels. So small people, whose every pixel counts, get more
    on each, and close-ups, which denoise well, get fewer."""
    fewest: int
    most: int
    light_samples: int
    light_factor: int
    """How many times coarser than the image the light on the surroundings is."""

    def people_samples(self, share: float) -> int:
        """The samples for each pixel, when the people's tiles take this share of the frame."""
        return min(max(round(self.budget / max(share, 1e-9)), self.fewest), self.most)


QUALITIES = {
    "draft": Quality(budget=0.12, fewest=1, most=4, light_samples=1, light_factor=6),
    "standard": Quality(budget=0.5, fewest=1, most=12, light_samples=2, light_factor=4),
    "high": Quality(budget=2.0, fewest=4, most=32, light_samples=4, light_factor=2),
}


@dataclass(frozen=True)
class Layers:
    """What people add to a photograph of a place: `photograph * shadow * (1 - alpha) + people`."""

    people: Array
    """Linear RGB, premultiplied."""
    alpha: Array
    shadow: Array
    """(height, width, 3) the light on the place with the people in it, over the light without them."""


class Renderer:
    """Renders shots on `auto`, `cpu` or a GPU backend. A process has one at a time."""

    def __init__(self, device: str = "auto") -> None:
        self.blender_scene = BlenderScene(device)
        self.blender_scene.settle_noise(max(quality.most for quality in QUALITIES.values()))
        self._atlas = Atlas()
        self._background = lru_cache(maxsize=1)(self._new_background)  # a fixed camera keeps it through a sequence

    def _new_background(self, place: Place, camera: Camera, factor: int) -> Background:
        return Background(place, camera, self._atlas, factor)

    def radiance(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> tuple[Array, Array]:
        """The image in linear RGB, and how much of each pixel is a person."""
        settings, canvas, blender_scene = QUALITIES[quality], shot.camera.pinhole, self.blender_scene
        blender_scene.show_place(shot.place)
        meshes = [mesh for person in people for mesh in person.meshes]
        blender_scene.show_people(meshes)
        seed = 0 if shot.sequence else shot.seed  # the same noise in every frame, so that walls do not shimmer
        light = blender_scene.light(canvas.shrunk(settings.light_factor), settings.light_samples, seed)
        image = self._background(shot.place, canvas, settings.light_factor).lit(light)
        areas = list(tiles(canvas, meshes))
        samples = settings.people_samples(sum(image[area].size for area in areas) / image.size)
        layer = mosaic(canvas, areas, lambda view: blender_scene.people(view, samples, seed))
        alpha = composite(image, layer, canvas, RayCaster(shot, people))
        return shot.camera.from_pinhole(image), shot.camera.from_pinhole(alpha)

    def layers(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> Layers:
        """The people and their shadows. The place lights them, hides them and takes their shadows, but is not drawn."""
        image, alpha = self.radiance(shot, people, quality)
        return Layers(image * alpha[..., None], alpha, image * 0 + 1)

    def jpeg(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> bytes:
        """The finished image, with the shot's sensor effects."""
        if shot.place.plates:
            layers = self.layers(shot, people, quality)
            return plates.develop(layers.people, layers.alpha, layers.shadow, shot)
        image, alpha = self.radiance(shot, people, quality)
        return sensor.develop(image, sensor.meter(image, alpha), shot.effects, shot.seed)
