"""Shot to pixels. Cycles' samples go to the people; the surroundings need only their light from it."""

from dataclasses import dataclass
from functools import lru_cache

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render import sensor
from synth.render.atlas import Atlas
from synth.render.backdrop import Backdrop
from synth.render.blender_scene import BlenderScene
from synth.render.outline import lay_over
from synth.render.windows import mosaic, windows
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster
from synth.scene.shot import Place, Shot


@dataclass(frozen=True)
class Quality:
    budget: float
    """Samples for the people, as a multiple of the frame's pixels. So small people, whose every pixel counts, get more
    on each, and close-ups, which denoise well, get fewer."""
    fewest: int
    most: int
    light_samples: int
    light_factor: int
    """How many times coarser than the image the light on the surroundings is."""

    def people_samples(self, share: float) -> int:
        """For each pixel, when the people's windows take this share of the frame."""
        return min(max(round(self.budget / max(share, 1e-9)), self.fewest), self.most)


QUALITIES = {
    "draft": Quality(budget=0.12, fewest=1, most=4, light_samples=1, light_factor=6),
    "standard": Quality(budget=0.5, fewest=1, most=12, light_samples=2, light_factor=4),
    "high": Quality(budget=2.0, fewest=4, most=32, light_samples=4, light_factor=2),
}


class Renderer:
    def __init__(self, device: str = "auto") -> None:
        self.blender_scene = BlenderScene(device)
        self.blender_scene.settle_noise(max(quality.most for quality in QUALITIES.values()))
        self._atlas = Atlas()
        self._backdrop = lru_cache(maxsize=1)(self._new_backdrop)  # a fixed camera keeps it through a sequence

    def _new_backdrop(self, place: Place, camera: Camera, factor: int) -> Backdrop:
        return Backdrop(place, camera, self._atlas, factor)

    def radiance(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> tuple[Array, Array]:
        """Linear RGB, and how much of each pixel is a person."""
        settings, canvas, blender_scene = QUALITIES[quality], shot.camera.pinhole, self.blender_scene
        blender_scene.show_place(shot.place)
        meshes = [mesh for person in people for mesh in person.meshes]
        blender_scene.show_people(meshes)
        seed = 0 if shot.sequence else shot.seed  # the same noise in every frame, so that walls do not shimmer
        light = blender_scene.light(canvas.shrunk(settings.light_factor), settings.light_samples, seed)
        image = self._backdrop(shot.place, canvas, settings.light_factor).lit(light)
        areas = list(windows(canvas, meshes))
        samples = settings.people_samples(sum(image[area].size for area in areas) / image.size)
        layer = mosaic(canvas, areas, lambda view: blender_scene.people(view, samples, seed))
        alpha = lay_over(image, layer, canvas, RayCaster(shot, people))
        return shot.camera.from_pinhole(image), shot.camera.from_pinhole(alpha)

    def jpeg(self, shot: Shot, people: tuple[PosedPerson, ...], quality: str = "standard") -> bytes:
        image, alpha = self.radiance(shot, people, quality)
        return sensor.develop(image, sensor.meter(image, alpha), shot.effects, shot.seed)
