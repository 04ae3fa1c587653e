"""The surroundings at full sharpness, from light that Cycles computes at a fraction of the resolution.

Surfaces are matt, so their colour is their texture times the light on them. The texture is looked up for every
pixel. The light varies slowly within one surface, so it is enlarged, with care not to cross an edge.
The whole frame is made this way, so nothing marks where the people are.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from synth.arrays import Array, dot, single, smoothstep, unit
from synth.render.atlas import Atlas
from synth.scene import sky
from synth.scene.geometry import surroundings
from synth.scene.lens import Lens
from synth.scene.shot import Place
from synth.surfaces.mesh import face_normals

_SUBPIXELS = single([[-0.375, -0.125], [0.125, -0.375], [0.375, 0.125], [-0.125, 0.375]])
_NEIGHBOURS = sorted(((x, y) for x in range(-2, 3) for y in range(-2, 3)), key=lambda step: np.hypot(*step))[:13]
_ROW = 1024
SOFTNESS = 0.4
"""A blur, in pixels, that makes the surroundings exactly as sharp as what Cycles renders."""


@dataclass(frozen=True)
class _Samples:
    albedo: Array
    glow: Array
    light_at: Array
    """Where to read each one's light."""

    def lit(self, light: Array) -> Array:
        return (
            self.albedo * cv2.remap(light, self.light_at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            + self.glow
        )


class Backdrop:
    def __init__(self, place: Place, lens: Lens, atlas: Atlas, factor: int) -> None:
        self._place, self._lens, self._atlas, self._factor = place, lens, atlas, factor
        self._describe_faces()
        grid = np.stack(
            np.meshgrid(np.arange(lens.width, dtype=np.float32), np.arange(lens.height, dtype=np.float32)), -1
        )
        rays, faces = self._rays(grid), self._cast_frame(grid)
        surfaces = self._surface.take(faces)
        low, high = _range(surfaces, np.ones((factor, factor), np.uint8), (0, 0))
        self._pure = np.where(low == high, low, -1)[::factor, ::factor]
        self._known, self._member = np.unique(self._pure.ravel(), return_inverse=True)
        self._pixels = self._shade(grid, rays, faces)

        low, high = _range(surfaces, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), (1, 1))
        edges = np.flatnonzero(low != high)
        self._edges = np.resize(edges, (len(edges) // _ROW + 1) * _ROW) if len(edges) else np.zeros(_ROW, int)
        finer = (grid.reshape(-1, 2)[self._edges] + _SUBPIXELS[:, None]).reshape(-1, _ROW, 2)
        self._edge_samples = self._shade(finer, self._rays(finer), self._cast(finer))

    def lit(self, light: Array) -> Array:
        """From the premultiplied RGBA of `Stage.light`."""
        light = light[..., :3] / np.maximum(light[..., 3:], 0.2)
        means = np.stack([np.bincount(self._member, channel) for channel in light.reshape(-1, 3).T], 1)
        means = np.resize(single(means / np.bincount(self._member)[:, None]), light.shape)
        around = cv2.GaussianBlur(np.minimum(light, 4), (0, 0), 24 / self._factor)
        light = np.concatenate([light, light[-1:], means, around])  # one image, so that one look-up serves all
        image = self._pixels.lit(light)
        image.reshape(-1, 3)[self._edges] = (
            np.minimum(self._edge_samples.lit(light), 8).reshape(len(_SUBPIXELS), -1, 3).mean(0)
        )
        return cv2.GaussianBlur(image, (3, 3), SOFTNESS)

    def _describe_faces(self) -> None:
        """Tables by face. Each has one more row, which the -1 of a ray into the sky picks."""
        caster, lens, meshes = surroundings(self._place), self._lens, self._place.meshes
        owner = caster.mesh_of_face
        normals = face_normals(caster.vertices, caster.faces)
        leaning = np.round(1.4 * normals / np.maximum(np.abs(normals).max(1, keepdims=True), 1e-20)) @ (1, 3, 9) + 13
        rounded = np.array([mesh.smooth or len(mesh.faces) > 400 for mesh in meshes])[owner]
        self._surface = single(np.r_[1 + 27 * owner + np.where(rounded, 0, leaning), 0])

        facing = unit(normals) * np.sign(dot(normals, lens.eye - caster.vertices[caster.faces[:, 0]]))[:, None]
        lamp = self._place.lamp
        to_lamp = lamp.place if lamp.sun else unit(lamp.place - caster.vertices[caster.faces[:, 0]])
        self._relief = single(np.r_[0.6 + 0.25 * facing[:, 2] + 0.45 * np.maximum(dot(facing, to_lamp), 0), 1])

        corners = (lens.to_camera(caster.vertices) @ lens.K.T)[caster.faces]
        adjugate = np.cross(np.roll(corners, -1, 1), np.roll(corners, -2, 1))
        determinant = np.einsum("fi,fi->f", adjugate[:, 0], corners[:, 0])
        uv = np.concatenate([caster.uv, np.ones((len(owner), 3, 1))], 2)
        to_texture = uv.swapaxes(1, 2) @ adjugate / np.where(np.abs(determinant) > 1e-12, determinant, 1)[:, None, None]
        self._to_texture = single(np.r_[to_texture.reshape(-1, 9), [[0] * 8 + [1e-4]]].T.copy())
        tints = np.concatenate(
            [
                mesh.tint[mesh.faces].mean(1) if mesh.tint.ndim == 2 else np.tile(mesh.tint, (len(mesh.faces), 1))
                for mesh in meshes
            ]
        )
        self._tint = single(np.r_[tints, [[0, 0, 0]]])
        self._glow = single(np.r_[np.array([mesh.glow for mesh in meshes])[owner], 0])
        self._slot = np.r_[self._atlas.load([mesh.texture for mesh in meshes])[owner], np.int32(0)]
        self._fades = single(np.r_[owner == 0, 1])

    def _rays(self, points: Array) -> Array:
        return cv2.transform(points, single(self._lens.R.T @ np.linalg.inv(self._lens.K)))

    def _cast(self, points: Array) -> Array:
        faces = surroundings(self._place).faces_hit(self._lens.eye, self._rays(points).reshape(-1, 3))
        return faces.reshape(points.shape[:2]).astype(np.intp)

    def _cast_frame(self, grid: Array) -> Array:
        """Every other row and column, and the pixels between those wherever they differ."""
        coarse = self._cast(np.ascontiguousarray(grid[::2, ::2]))
        low, high = _range(single(coarse), np.ones((2, 2), np.uint8), (0, 0))
        faces, mixed = (
            each.repeat(2, 0).repeat(2, 1)[: len(grid), : grid.shape[1]].copy() for each in (coarse, low != high)
        )
        mixed[::2, ::2] = False
        if mixed.any():
            faces[mixed] = self._cast(grid[mixed][None])[0]
        return faces

    def _shade(self, points: Array, rays: Array, faces: Array) -> _Samples:
        x, y = cv2.split(points)
        ux, uy, u1, vx, vy, v1, wx, wy, w1 = (row.take(faces) for row in self._to_texture)
        depth = 1 / np.maximum(wx * x + wy * y + w1, single(1e-4))
        u, v = (ux * x + uy * y + u1) * depth, (vx * x + vy * y + v1) * depth
        across, down = cv2.magnitude(ux - u * wx, vx - v * wx), cv2.magnitude(uy - u * wy, vy - v * wy)
        footprint = np.maximum(np.minimum(across, down), 0.5 * np.maximum(across, down)) * depth
        albedo = self._atlas.sample(self._slot.take(faces), u, v, footprint) * self._tint.take(faces, axis=0)
        glow = albedo * cv2.merge([self._glow.take(faces)] * 3)
        if self._place.panorama:
            fade = cv2.merge([smoothstep(depth, *self._place.horizon) * self._fades.take(faces)] * 3)
            glow += fade * sky.look_up(self._place.panorama, self._place.panorama_turn, rays)
            albedo *= 1 - fade
        source, thin = self._light_source(points, self._surface.take(faces))
        albedo.reshape(-1, 3)[thin] *= self._relief.take(faces.take(thin))[:, None]
        return _Samples(albedo, glow, source)

    def _light_source(self, points: Array, surfaces: Array) -> tuple[Array, Array]:
        """A sample near an edge takes the light of the nearest coarse pixel that lies wholly on its own surface.

        Failing that, it takes its surface's mean. Things too thin for any such pixel, which are returned too, take the
        light of their neighbourhood, shaded by the way they face.
        """
        source = (points + single(0.5)) / self._factor - single(0.5)
        low, high = _range(self._pure, np.ones((2, 2), np.uint8), (0, 0))
        inner = np.where(low == high, low, -1)
        safe = cv2.remap(inner, np.floor(source), None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE) == surfaces
        rows = np.flatnonzero(~safe)
        flat, own = source.reshape(-1, 2), surfaces.ravel()[rows]
        padded = np.pad(self._pure, 3, constant_values=-1)
        cells = (np.rint(flat[rows]).astype(np.intp) + 3) @ (1, padded.shape[1])
        for x, y in _NEIGHBOURS:
            cell = cells + (x + y * padded.shape[1])
            found = padded.take(cell) == own
            flat[rows[found], 1], flat[rows[found], 0] = np.subtract(np.divmod(cell[found], padded.shape[1]), 3)
            rows, own, cells = rows[~found], own[~found], cells[~found]
        height, width = self._pure.shape
        entry = np.searchsorted(self._known, own).clip(max=len(self._known) - 1)
        listed = self._known[entry] == own
        flat[rows[listed]] = np.c_[entry % width, height + 1 + entry // width][listed]
        flat[rows[~listed], 1] = np.maximum(flat[rows[~listed], 1], 0) + 2 * height + 1
        return source, rows[~listed]


def _range(image: Array, shape: Array, anchor: tuple[int, int]) -> tuple[Array, Array]:
    return cv2.erode(image, shape, anchor=anchor), cv2.dilate(image, shape, anchor=anchor)
