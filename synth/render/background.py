"""The surroundings at full sharpness, from light that Cycles computes at a fraction of the resolution.

Surfaces are matt, so their colour is their texture times the light on them. The texture is looked up for every
pixel. The light varies slowly within one surface, so it is enlarged, with care not to cross an edge.
The whole frame is made this way, so nothing marks where the people are.
"""

from functools import cached_property

import cv2
import numpy as np

from synth.geometry.arrays import Array, dot, single, unit
from synth.geometry.camera import Camera
from synth.render.raster import Raster
from synth.render.shading import FACE, MIXED, SUBPIXELS, Atlas, Light, shade
from synth.scene import sky
from synth.scene.posing import surroundings
from synth.scene.shot import Place
from synth.surfaces.mesh import Mesh, face_normals

SOFTNESS = 0.4
"""A blur, in pixels, that makes the surroundings exactly as sharp as what Cycles renders."""
NEIGHBOURHOOD = 24
"""In pixels, for things that are too thin to have light of their own."""
INTRICATE = 400
"""A mesh with more faces, such as foliage, is lit as one surface."""


class Background:
    """A place as one pinhole camera sees it, ready to be lit. `factor` is how much coarser the light is."""

    def __init__(self, place: Place, camera: Camera, atlas: Atlas, factor: int) -> None:
        self._place, self._camera, self._atlas, self._factor = place, camera, atlas, factor
        intersector = surroundings(place)
        raster = Raster(camera, intersector.vertices, intersector.faces)
        self._seen = raster.faces_seen(SUBPIXELS)
        self._faces = _describe_faces(place, camera, raster, atlas)
        self._owners = _cell_owners(single(self._faces["surface"]).take(self._seen[0]), factor)

    def lit(self, light: Array) -> Array:
        """Linear RGB of the surroundings, from the premultiplied RGBA of `BlenderScene.light`."""
        size = self._camera.height, self._camera.width
        image, open_sky = np.zeros((*size, 3), np.float32), np.zeros(size, np.float32)
        shade(self._seen, self._faces, self._atlas.texels, self._sorted(light), self._place.horizon, image, open_sky)
        if self._place.panorama:
            image += cv2.merge([open_sky] * 3) * self._panorama
        return cv2.GaussianBlur(image, (3, 3), SOFTNESS)

    def _sorted(self, light: Array) -> Light:
        cells = light[..., :3] / np.maximum(light[..., 3:], 0.2)
        around = cv2.GaussianBlur(np.minimum(cells, 4), (0, 0), NEIGHBOURHOOD / self._factor)
        whole = self._owners != MIXED
        surfaces, owners = self._faces["surface"].max() + 1, self._owners[whole]
        counts = np.bincount(owners, minlength=surfaces)
        means = [np.bincount(owners, channel, surfaces) / np.maximum(counts, 1) for channel in cells[whole].T]
        by_surface = single(np.stack([*means, counts], 1))
        return Light(cells.reshape(-1, 3), self._owners, 1 / self._factor, by_surface, around.reshape(-1, 3))

    @cached_property
    def _panorama(self) -> Array:
        return sky.look_up(self._place.panorama, self._place.panorama_turn, self._camera.rays())


def _cell_owners(surfaces: Array, factor: int) -> Array:
    """The surface that fills each cell of the light, or MIXED."""
    cell = np.ones((factor, factor), np.uint8)
    low, high = (extreme(surfaces, cell, anchor=(0, 0))[::factor, ::factor] for extreme in (cv2.erode, cv2.dilate))
    return np.where(low == high, low, MIXED).astype(np.int32)


def _describe_faces(place: Place, camera: Camera, raster: Raster, atlas: Atlas) -> Array:
    """A FACE for each, and last one for the sky, which the raster's -1 picks."""
    intersector, meshes, lamp = surroundings(place), place.meshes, place.lamp
    owner, corner = intersector.mesh_of_face, intersector.vertices[intersector.faces[:, 0]]
    table = np.zeros(len(owner) + 1, FACE)
    table[-1]["fades"], faces = 1, table[:-1]

    normals = face_normals(intersector.vertices, intersector.faces)
    one_of_27_ways = np.round(1.4 * normals / np.maximum(np.abs(normals).max(1, keepdims=True), 1e-20)) @ (1, 3, 9) + 13
    rounded = np.array([mesh.smooth or len(mesh.faces) > INTRICATE for mesh in meshes])[owner]
    faces["surface"] = 1 + 27 * owner + np.where(rounded, 0, one_of_27_ways)

    facing = unit(normals) * np.sign(dot(normals, camera.eye - corner))[:, None]
    to_lamp = lamp.position if lamp.sun else unit(lamp.position - corner)
    faces["relief"] = 0.6 + 0.25 * facing[:, 2] + 0.45 * np.maximum(dot(facing, to_lamp), 0)

    uv = np.concatenate([intersector.uv, np.ones((len(owner), 3, 1))], 2)
    faces["to_texture"] = (uv.swapaxes(1, 2) @ raster.weights).reshape(-1, 9)
    faces["texture"] = atlas.load([mesh.texture for mesh in meshes])[owner]
    faces["tint"] = np.concatenate([_face_tints(mesh) for mesh in meshes])
    faces["glow"] = np.array([mesh.glow for mesh in meshes])[owner]
    faces["fades"] = (owner == 0) & bool(place.panorama)
    return table


def _face_tints(mesh: Mesh) -> Array:
    return mesh.tint[mesh.faces].mean(1) if mesh.tint.ndim == 2 else mesh.tint[None].repeat(len(mesh.faces), 0)
