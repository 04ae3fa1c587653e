"""The empty place behind a sequence. It is rendered once, and each frame draws again only what its figures change.

A backdrop depends on the place and the camera alone, so a frame is the same whichever frames came before it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.hybrid import Detail, Frame, add_sky
from synth.render.light import (
    AMBIENT,
    CHANNELS,
    LAMPS,
    NEARNESS,
    REFLECTION,
    aim_bounces,
    bounced_light,
    follow_bounces,
    whole_light,
)
from synth.render.picture import Picture
from synth.scene.shot import Place
from synth.surfaces.rays import MeshIntersector, cast_rays

SEED = 0
"""Every frame has the same noise, so that walls do not shimmer."""
UNSEEN, UNSEEN_IN_A_REFLECTION = 0.01, 0.04
"""Light that changes by less than these shares moves a pixel by no more than about one level in 255."""
_AROUND = np.ones((3, 3), np.uint8)


class Backdrop:
    """A place without people, through a pinhole camera, with every ray that lit it."""

    def __init__(self, place: Place, ground: MeshIntersector, camera: Camera, detail: Detail) -> None:
        self._place, self._ground, self._camera, self._detail = place, ground, camera, detail
        frame, rays = Frame(place, ground, [], detail, SEED), detail.place_rays
        world, spots = frame.world, frame.spots
        picture = self._picture = Picture(world, camera)
        probes = self._probes = frame.ground_probes(picture)
        self._bounces = aim_bounces(probes, picture.view.eye, rays._replace(ambient=2 * rays.ambient), spots)
        follow_bounces(world.surfaces, world.lights, probes, self._bounces, spots)
        self._rays = [
            np.ascontiguousarray(each)
            for each in (probes.points["position"][self._bounces["probe"]], self._bounces["direction"])
        ]
        self._bounced = bounced_light(probes, self._bounces)
        self._light = whole_light(world.lights, probes, self._bounced, rays, spots)
        self._unseen = _unseen_changes(self._light)
        picture.draw(world, probes, self._light, spots)
        self._image, self._sky = picture.image(), np.zeros((camera.height, camera.width, 3), np.float32)
        add_sky(self._sky, self._image[..., 3], place, camera)

    def behind(self, figures: Sequence[MeshIntersector]) -> tuple[Array, Array]:
        """The image with these figures in linear RGB, and the share of each pixel that they fill."""
        frame, camera = Frame(self._place, self._ground, figures, self._detail, SEED), self._camera
        image = cv2.add(cv2.cvtColor(self._shaded(frame, figures), cv2.COLOR_RGBA2RGB), self._sky)
        alpha = np.zeros(image.shape[:2], np.float32)
        left, top, width, height = box = camera.bounds(np.concatenate([each.vertices for each in figures]), 2)
        if width and height:
            area, layer = np.s_[top : top + height, left : left + width], frame.figures(camera.window(*box))
            alpha[area] = layer[..., 3]
            image[area] = image[area] * cv2.merge([1 - alpha[area]] * 3) + cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB)
        return image, alpha

    def _shaded(self, frame: Frame, figures: Sequence[MeshIntersector]) -> Array:
        """The ground in premultiplied RGBA, with the figures' shadows and reflections."""
        picture, probes, light = self._picture, self._probes, self._light_with(frame, figures)
        picture.clear()
        frame.darken_contacts(picture)
        grid, cells = probes.grid, np.zeros((probes.grid.rows, probes.grid.columns), np.uint8)
        changed = probes.points[np.flatnonzero(np.abs(light - self._light) > self._unseen) // CHANNELS]
        cells[changed["row"], changed["column"]] = 1
        pixels = cv2.resize(
            cv2.dilate(cells, _AROUND), None, fx=grid.cell, fy=grid.cell, interpolation=cv2.INTER_NEAREST
        )
        pixels = pixels[: picture.camera.height, : picture.camera.width] | (picture.canvas.open_share < 1)
        picture.canvas.wanted[:] = cv2.dilate(pixels, _AROUND)
        picture.draw(frame.world, probes, light, frame.spots)
        return cv2.copyTo(picture.image(), pixels[1:-1, 1:-1], self._image.copy())

    def _light_with(self, frame: Frame, figures: Sequence[MeshIntersector]) -> Array:
        """The probes' light. Of their bounces, only those that now meet a figure are followed again."""
        world, probes, (origins, directions) = frame.world, self._probes, self._rays
        hits = [cast_rays(figure.target, origins, directions, self._bounces["distance"]) for figure in figures]
        stopped = self._bounces[np.any([each.face >= 0 for each in hits], 0)]
        bounced = self._bounced - bounced_light(probes, stopped)
        follow_bounces(world.surfaces, world.lights, probes, stopped, frame.spots)
        bounced += bounced_light(probes, stopped)
        return whole_light(world.lights, probes, bounced, self._detail.place_rays, frame.spots)


def _unseen_changes(light: Array) -> Array:
    """(probes, CHANNELS) by how much each value of the probes' light may change before their pixels are drawn again."""
    limits, ambient = np.full_like(light, np.inf), light[:, AMBIENT:NEARNESS]
    limits[:, AMBIENT:NEARNESS] = UNSEEN * ambient
    limits[:, REFLECTION : REFLECTION + 3] = UNSEEN_IN_A_REFLECTION * np.maximum(light[:, REFLECTION:][:, :3], ambient)
    limits[:, LAMPS:] = UNSEEN / 2
    return limits
