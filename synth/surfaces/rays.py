"""Casts rays at meshes, with Embree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synth.geometry.arrays import Array, Points
from synth.surfaces.embree import ANY, LANES, PACKET, RAY, SOLID, Tree, intersect, intersect_packet, new_packet
from synth.surfaces.kernels import Triple, double, inlined, kernel, store, triple
from synth.surfaces.mesh import Mesh
from synth.surfaces.mipmaps import IMAGE, NO_IMAGE, is_hole, mipmap

NO_FACE = -1
FAR = 1e9
_MOST_LAYERS = 40
_VALID, _OPTIONS = (PACKET.fields[name][1] for name in ("valid", "options"))  # type: ignore[index]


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


class Target(NamedTuple):
    """A `MeshIntersector`, for compiled code."""

    tree: int
    starts: Array
    """The first face of each of the tree's instances, and last a 0 for a tree that has none."""
    mesh_of_face: Array
    uv: Array
    holes: Array
    """An IMAGE for each mesh."""
    ray: Array
    """One RAY, which holds the last hit."""
    packet: Array


class MeshIntersector:
    """Several meshes as one target for rays, which pass through the holes of cut-out textures."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.meshes = meshes
        self.vertices = np.concatenate([mesh.vertices for mesh in meshes], dtype=np.float32)
        self._sizes = [len(mesh.faces) for mesh in meshes]
        self.faces = np.concatenate([mesh.faces for mesh in meshes], dtype=np.int32, casting="unsafe")
        self.mesh_of_face = np.repeat(np.arange(len(meshes), dtype=np.int32), self._sizes)
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])], dtype=np.int32)
        self.faces += np.repeat(starts, 3 * np.array(self._sizes)).reshape(-1, 3)
        self._holes = [mipmap(mesh.texture, True) if mesh.texture.cut_out else None for mesh in meshes]

    @cached_property
    def uv(self) -> Array:
        """(faces, 3, 2) the texture coordinates of all the faces' corners."""
        uv = np.concatenate([mesh.uv for mesh in self.meshes], dtype=np.float32)
        return np.ascontiguousarray(uv).reshape(len(self.faces), 3, 2)

    @cached_property
    def tree(self) -> Tree:
        """Embree's view of the triangles."""
        solid = np.repeat([mesh.blocks_light for mesh in self.meshes], self._sizes)
        return Tree.of_triangles(self.vertices, self.faces, solid)

    @property
    def _starts(self) -> Array:
        return np.zeros(1, np.int64)

    @cached_property
    def target(self) -> Target:
        """For `first_hit`. It is valid only while this object lives."""
        holes = np.array([each.image if each else NO_IMAGE for each in self._holes], IMAGE)
        uv = self.uv if any(self._holes) else np.zeros((0, 3, 2), np.float32)
        return Target(self.tree.handle, self._starts, self.mesh_of_face, uv, holes, np.zeros(1, RAY), new_packet())

    def distances(self, origins: Points, directions: Points, limit: Array | float = FAR) -> Array:
        """The distance of each ray's first hit, or infinity if there is none within the limit."""
        return self.cast(origins, directions, limit).distance

    def cast(self, origins: Points, directions: Points, limit: Array | float = FAR) -> Hits:
        """The first opaque surface on each ray."""
        return cast_rays(self.target, origins, directions, limit)


class JoinedIntersector(MeshIntersector):
    """Several plain intersectors as one, which reuses their trees. Its meshes and faces are theirs, in order."""

    def __init__(self, parts: Sequence[MeshIntersector]) -> None:
        super().__init__([mesh for part in parts for mesh in part.meshes])
        self._parts = parts

    @cached_property
    def tree(self) -> Tree:
        """Embree's view of the triangles."""
        return Tree.of_trees([part.tree for part in self._parts])

    @property
    def _starts(self) -> Array:
        return np.r_[np.cumsum([0, *(len(part.faces) for part in self._parts[:-1])]), 0]


def cast_rays(
    target: Target, origins: Points, directions: Points, limit: Array | float = FAR, of_light: bool = False
) -> Hits:
    """The `first_hit` of each ray. It is several times as fast if consecutive rays run side by side."""
    count = len(directions)
    faces, found = np.empty(count, np.int32), np.zeros((3, count), np.float32)
    found[0] = limit
    starts, ways = (np.require(each, np.float32, ("C", "W")).reshape(-1, 3) for each in (origins, directions))
    _cast(target, starts, ways, of_light, faces, found)
    return Hits(faces, *found)


@kernel
def _cast(target: Target, origins: Array, directions: Array, of_light: bool, faces: Array, found: Array) -> None:
    """`found` comes with each ray's limit in its first row, and leaves with distance, u and v."""
    packet, address, hit = target.packet[0], target.packet.ctypes.data, target.ray[0]
    for first in range(0, len(directions), LANES):
        for lane in range(LANES):
            ray = min(first + lane, len(directions) - 1)
            store(packet.origin[:, lane], triple(origins[min(ray, len(origins) - 1)]))
            store(packet.direction[:, lane], triple(directions[ray]))
            packet.far[lane], packet.mask[lane] = found[0, ray], SOLID if of_light else ANY
            packet.valid[lane] = packet.geometry[lane] = packet.instance[lane] = -1
        intersect_packet(address + _VALID, target.tree, address, address + _OPTIONS)
        for lane in range(min(LANES, len(directions) - first)):
            ray, face, far, u, v = first + lane, NO_FACE, packet.far[lane], packet.u[lane], packet.v[lane]
            if packet.geometry[lane] >= 0:
                face = target.starts[packet.instance[lane]] + packet.face[lane]
                if in_a_hole(target, face, (1.0 - u - v, 1.0 * u, 1.0 * v)):
                    origin = triple(origins[min(ray, len(origins) - 1)])
                    face = first_hit(target, origin, triple(directions[ray]), double(found[0, ray]), of_light)
                    far, u, v = hit.far, hit.u, hit.v
            faces[ray], found[0, ray] = face, np.inf
            if face != NO_FACE:
                found[0, ray], found[1, ray], found[2, ray] = far, u, v


@inlined
def first_hit(target: Target, origin: Triple, direction: Triple, limit: float, of_light: bool) -> int:
    """The first opaque face on a ray, or NO_FACE. A ray `of_light` also passes through meshes that block none."""
    ray = target.ray[0]
    store(ray.origin, origin)
    store(ray.direction, direction)
    ray.near, ray.mask = 0, SOLID if of_light else ANY
    for _ in range(_MOST_LAYERS):
        ray.far, ray.geometry, ray.instance = limit, -1, -1
        intersect(target.tree, target.ray.ctypes.data, 0)
        if ray.geometry < 0:
            return NO_FACE
        face = target.starts[ray.instance] + ray.face
        if not in_a_hole(target, face, (1.0 - ray.u - ray.v, 1.0 * ray.u, 1.0 * ray.v)):
            break
        ray.near = ray.far * 1.00001 + 1e-6
    return int(face)


@inlined
def in_a_hole(target: Target, face: int, weights: Triple) -> bool:
    """Whether a face is cut out at the point with these barycentric coordinates."""
    holes = target.holes[target.mesh_of_face[face]]
    if not holes.side:
        return False
    u, v = texture_coordinates(target.uv[face], weights)
    return is_hole(holes, u, v)


@inlined
def texture_coordinates(uv: Array, weights: Triple) -> tuple[float, float]:
    """The weighted sum of the coordinates (3, 2) at a face's corners."""
    a, b, c = weights
    return a * uv[0, 0] + b * uv[1, 0] + c * uv[2, 0], a * uv[0, 1] + b * uv[1, 1] + c * uv[2, 1]
