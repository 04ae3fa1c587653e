"""Casts rays at meshes, with Embree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from synth.geometry.arrays import Array, Points, single
from synth.surfaces.mesh import Mesh, joined
from synth.surfaces.textures import opacity

_MOST_LAYERS = 40
_FAR = 1e9


@dataclass(frozen=True)
class Hits:
    """The first hit of each ray, at barycentric coordinates `u` and `v` on its face."""

    face: Array
    """Counting through all the meshes; -1 where nothing was hit."""
    distance: Array
    """In lengths of the ray's direction; infinite where nothing was hit."""
    u: Array
    v: Array

    def blend(self, corners: Array, rows: Array | slice = slice(None)) -> Array:
        """Values (faces, 3, C) at the faces' corners, interpolated to the hits."""
        at, u, v = corners[self.face[rows]], self.u[rows, None], self.v[rows, None]
        return (1 - u - v) * at[:, 0] + u * at[:, 1] + v * at[:, 2]


class MeshIntersector:
    """Several meshes as one target for rays, which pass through the holes of cut-out textures."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.meshes = meshes
        vertices, faces = joined(meshes)
        self.vertices, self.faces = single(vertices), faces.astype(np.int32)
        self.mesh_of_face = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
        self._has_holes = any(mesh.texture.cut_out for mesh in meshes)
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, self.vertices, self.faces)

    @cached_property
    def uv(self) -> Array:
        """The texture coordinates of all the faces' corners."""
        return np.concatenate([mesh.uv for mesh in self.meshes]).astype(np.float32)

    def distances(self, origins: Points, directions: Points, limit: Array | float = _FAR) -> Array:
        """Only the distance of each hit, which is quicker, and more so with a limit. Infinite beyond that."""
        if self._has_holes:
            found = self.cast(origins, directions).distance
        else:
            limits = np.full(len(directions), limit, np.float32)
            found = self._scene.run(*_rays(origins, directions), dists=limits, query="DISTANCE")
        return np.where(found < single(limit), found, single(np.inf))

    def cast(self, origins: Points, directions: Points) -> Hits:
        """The first opaque surface on each ray."""
        origins, directions = _rays(origins, directions)
        hits = self._cast_once(origins, directions)
        rays = np.flatnonzero(hits.face >= 0)
        for _ in range(_MOST_LAYERS if self._has_holes else 0):
            rays = rays[self._in_a_hole(hits, rays)]
            if not len(rays):
                break
            passed = hits.distance[rays] + 1e-4
            beyond = self._cast_once(origins[rays] + passed[:, None] * directions[rays], directions[rays])
            hits.face[rays], hits.distance[rays] = beyond.face, passed + beyond.distance
            hits.u[rays], hits.v[rays] = beyond.u, beyond.v
            rays = rays[beyond.face >= 0]
        return hits

    def _cast_once(self, origins: Array, directions: Array) -> Hits:
        found = self._scene.run(origins, directions, output=1)
        return Hits(found["primID"], np.where(found["primID"] >= 0, found["tfar"], np.inf), found["u"], found["v"])

    def _in_a_hole(self, hits: Hits, rays: Array) -> Array:
        holes = np.zeros(len(rays), bool)
        for index, mesh in enumerate(self.meshes):
            if mesh.texture.cut_out:
                own = self.mesh_of_face[hits.face[rays]] == index
                holes[own] = opacity(mesh.texture, hits.blend(self.uv, rays[own])) < 0.5
        return holes


def _rays(origins: Points, directions: Points) -> tuple[Array, Array]:
    directions = np.ascontiguousarray(directions, np.float32)
    return np.ascontiguousarray(np.broadcast_to(single(origins), directions.shape)), directions
