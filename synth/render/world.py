"""A shot's triangles, materials and lights as tables, for compiled code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from synth.geometry.arrays import Array, single
from synth.render.lamps import lamp_table
from synth.scene.shot import Place
from synth.surfaces.colour import BYTE_TO_LINEAR
from synth.surfaces.kernels import add, cross, kernel, store, triple, unit
from synth.surfaces.mesh import Mesh, vertex_tints
from synth.surfaces.mipmaps import IMAGE, NO_IMAGE, Mipmap, mipmap
from synth.surfaces.rays import JoinedIntersector, MeshIntersector, Target
from synth.surfaces.textures import PLAIN, Texture

_FINISH = ("roughness", "specular", "metallic", "sheen", "normal_strength", "map_repeats")
MATERIAL = np.dtype(
    [(name, IMAGE) for name in ("texture", "normal_map", "roughness_map")]
    + [(name, "f8") for name in (*_FINISH, "glow")]
    + [("mean_colour", "3f8"), ("smooth", "?"), ("fades", "?")],
    align=True,
)
"""A mesh's `Material` and texture. One that `fades` gives way to the panorama with distance."""


class Surfaces(NamedTuple):
    """What the triangles look like. Positions, normals and tints are for each vertex."""

    faces: Array
    positions: Array
    normals: Array
    tints: Array
    uv: Array
    mesh_of_face: Array
    materials: Array


class Lights(NamedTuple):
    """What lights them, and what stands in its way."""

    target: Target
    lamps: Array
    ambient: Array


class World:
    """The triangles of some intersectors, in a place's light. The first mesh is the place's floor."""

    def __init__(self, place: Place, parts: Sequence[MeshIntersector]) -> None:
        whole = self.intersector = JoinedIntersector(parts)
        self.horizon = float(place.horizon[0]), float(place.horizon[1])
        self._mipmaps: list[Mipmap] = []
        materials = np.array([self._material(mesh) for mesh in whole.meshes], MATERIAL)
        materials[0]["fades"] = bool(place.panorama)
        tints, normals = vertex_tints(whole.meshes, np.float32), np.zeros_like(whole.vertices)
        _vertex_normals(whole.vertices, whole.faces, normals)
        faces, owners = whole.faces.view(np.uint32), whole.mesh_of_face.view(np.uint32)
        self.surfaces = Surfaces(faces, whole.vertices, normals, tints, whole.uv, owners, materials)
        self.lights = Lights(whole.target, lamp_table(place.lamps), np.array(single(place.ambient), order="C"))

    def _material(self, mesh: Mesh) -> tuple[Any, ...]:
        material = mesh.material
        texture = self._image(mesh.texture, True)
        mean = (1, 1, 1) if texture == NO_IMAGE else BYTE_TO_LINEAR[self._mipmaps[-1].texels[-1, :3]]
        maps = self._image(material.normal_map, False), self._image(material.roughness_map, False)
        return texture, *maps, *(getattr(material, name) for name in _FINISH), mesh.glow, mean, mesh.smooth, False

    def _image(self, texture: Texture | None, colour: bool) -> tuple[int, int]:
        if texture is None or texture == PLAIN:
            return NO_IMAGE
        self._mipmaps.append(mipmap(texture, colour))  # the tables hold only its address
        return self._mipmaps[-1].image


@kernel
def _vertex_normals(vertices: Array, faces: Array, normals: Array) -> None:
    """Each face counts by the sine of its angle at the vertex, which is close to Blender's rule."""
    for face in range(len(faces)):
        a, b, c = triple(vertices[faces[face, 0]]), triple(vertices[faces[face, 1]]), triple(vertices[faces[face, 2]])
        edges = unit(add(b, a, -1.0)), unit(add(c, b, -1.0)), unit(add(a, c, -1.0))
        for corner in range(3):
            total = normals[faces[face, corner]]
            store(total, add(triple(total), cross(edges[(corner + 2) % 3], edges[corner]), 1.0))
    for vertex in range(len(normals)):
        store(normals[vertex], unit(triple(normals[vertex])))
