"""Triangle meshes with materials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from synth.geometry.arrays import Array, Points, unit
from synth.surfaces.material import MATT, Material
from synth.surfaces.textures import PLAIN, Texture


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangle mesh and its material. Vertices are in metres."""

    vertices: Points
    faces: Array
    uv: Array
    """(faces, 3, 2), with v upward in the texture."""
    tint: Array
    """Linear RGB that multiplies the texture: one colour, or one for each vertex."""
    texture: Texture = PLAIN
    smooth: bool = True
    glow: float = 0.0
    """How brightly it shines in its own colour, to the camera and in reflections. Only lamps light other things."""
    blocks_light: bool = True
    """If not, as for a ceiling or a window's pane, it shows only to the camera and in reflections."""
    material: Material = MATT


def face_normals(vertices: Points, faces: Array) -> Points:
    """Each face's normal, whose length is twice its area."""
    first = vertices[faces[:, 0]]
    return np.cross(vertices[faces[:, 1]] - first, vertices[faces[:, 2]] - first)


def vertex_normals(vertices: Points, faces: Array) -> Points:
    """Each vertex's unit normal, weighted by the areas of its faces."""
    normals = np.repeat(face_normals(vertices, faces), 3, axis=0)
    return unit(np.stack([np.bincount(faces.ravel(), axis, len(vertices)) for axis in normals.T], 1))


def border_edges(faces: Array) -> Array:
    """(edges, 2) those that belong to one face only, each in that face's direction."""
    edges = faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    _, first, uses = np.unique(
        edges.max(1).astype(np.int64) << 32 | edges.min(1), return_index=True, return_counts=True
    )
    return edges[first[uses == 1]]


def grid(rows: int, columns: int, closed: bool = True) -> tuple[Array, Array]:
    """Faces of a tube of rings listed from the top, anticlockwise seen from above, and their (column, row) corners."""
    row, column = np.mgrid[: rows - 1, : columns - (not closed)].reshape(2, -1, 1)
    corners = np.stack([column + np.array([0, 0, 1, 0, 1, 1]), row + np.array([0, 1, 1, 0, 1, 0])], -1).reshape(
        -1, 3, 2
    )
    return corners[..., 1] * columns + corners[..., 0] % columns, corners


def joined(meshes: Sequence[Mesh]) -> tuple[Points, Array]:
    """The vertices and faces of all the meshes as one."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces)


def vertex_tints(meshes: Sequence[Mesh], dtype: DTypeLike = float) -> Array:
    """The tint of each of the vertices that `joined` gives."""
    tints, start = np.empty((sum(len(mesh.vertices) for mesh in meshes), 3), dtype), 0
    for mesh in meshes:
        tints[start : (start := start + len(mesh.vertices))] = mesh.tint
    return tints


def merged(meshes: Sequence[Mesh]) -> Mesh:
    """The meshes as one, with the first one's texture and material."""
    if len(meshes) == 1:
        return meshes[0]
    (vertices, faces), uv = joined(meshes), np.concatenate([mesh.uv for mesh in meshes])
    return replace(meshes[0], vertices=vertices, faces=faces, uv=uv, tint=vertex_tints(meshes))
