"""The shapes that furniture is made of. All are shaded smoothly, and have two vertices where an edge is hard."""

from functools import cache
from itertools import product

import numpy as np
import trimesh

from synth.config.tables import table
from synth.geometry.arrays import Array, Points, axes_from, unit
from synth.surfaces.finishes import STRETCHED, TILE_METRES
from synth.surfaces.mesh import Mesh, face_normals, grid

USUAL_TILE = 2.0
BEVEL = 0.012
"""Of a block's edges, in metres."""
_AXIS = {"bar": 1, "wheel": 2, "tyre": 2}
"""These turned shapes lie along X or Y."""


def solid(shape: str, centre: Points, size: Points, finish: str) -> Mesh:
    """One of the catalogue's shapes within a box, in metres. A face is textured from the side that it faces most."""
    corners, faces = _unit_shape(shape)
    if shape == "block":
        corners = np.sign(corners) * (0.5 - (np.abs(corners) < 0.5) * np.minimum(BEVEL / size, 0.25))
    vertices = corners * size + centre
    mapped = corners + 0.5 if finish in STRETCHED else vertices / TILE_METRES.get(finish, USUAL_TILE)
    return Mesh(vertices, faces, _projected(mapped, faces, face_normals(corners, faces)), np.ones(3))


def _projected(mapped: Points, faces: Array, normals: Points) -> Array:
    facing = np.abs(normals).argmax(1)
    uv = np.take_along_axis(mapped[faces], np.array([[1, 2], [0, 2], [0, 1]])[facing, None], 2)
    would_be_mirrored = (normals[np.arange(len(faces)), facing] > 0) == (facing == 1)
    uv[would_be_mirrored, :, 0] *= -1
    return uv


def tube(path: Points, diameter: float, sides: int = 6) -> Mesh:
    """A pipe, leg or cable through these points, with open ends."""
    steps = unit(np.diff(path, axis=0))
    along = unit(np.r_[steps[:1], steps] + np.r_[steps, steps[-1:]])
    across, rings, angles = np.array([0.3, 0.5, 0.81]), [], np.arange(sides) * 2 * np.pi / sides
    for point, direction in zip(path, along, strict=True):
        across, other, _ = axes_from(direction, across).T
        rings.append(point + diameter / 2 * (np.outer(np.cos(angles), other) + np.outer(np.sin(angles), across)))
    vertices, faces = np.concatenate(rings), grid(len(path), sides)[0]
    return Mesh(vertices, faces, _projected(vertices, faces, face_normals(vertices, faces)), np.ones(3))


def cards(centre: Points, size: Points, count: int, random: np.random.Generator) -> Mesh:
    """Squares for a cut-out texture of leaves, scattered through an ellipsoid and darker toward its bottom."""
    outward = unit(random.standard_normal((count, 3)))
    first = unit(np.cross(outward + random.normal(0, 0.6, (count, 3)), random.standard_normal((count, 3))))
    second = unit(np.cross(outward + random.normal(0, 0.4, (count, 3)), first))
    square, halves = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]), np.array([[0, 1, 2], [0, 2, 3]])
    spread = square @ np.stack([first, second], 1) * 0.95 / np.sqrt(count)
    corners = outward[:, None] * random.uniform(0.2, 0.36, (count, 1, 1)) + spread
    shade = np.repeat(random.uniform(0.75, 1.25, count) + 0.25 * outward[:, 2], 4)
    faces = (4 * np.arange(count)[:, None, None] + halves).reshape(-1, 3)
    uv = np.tile((square[halves] + 1) / 2, (count, 1, 1))
    return Mesh(corners.reshape(-1, 3) * size + centre, faces, uv, np.outer(shade, np.ones(3)))


@cache
def _unit_shape(shape: str) -> tuple[Points, Array]:
    """Vertices and faces within a unit cube."""
    catalogue = table("furniture")
    if shape in catalogue["turned"]:
        vertices, faces = _turned(np.array(catalogue["turned"][shape], float), 22 if shape in _AXIS else 12)
        return np.roll(vertices, _AXIS.get(shape, 0), axis=1), faces
    if shape in catalogue["outlines"]:
        outline = np.array(catalogue["outlines"][shape], float)
        return _hull(np.concatenate([outline[:, [0, 2, 1]] * (1, side, 1) for side in (-1, 1)]), hard=True)
    if shape == "sheet":
        return np.array([[1, 0, -1], [-1, 0, -1], [-1, 0, 1], [1, 0, 1]]) / 2, np.array([[0, 1, 2], [0, 2, 3]])
    if shape == "patch":
        return np.roll(_unit_shape("sheet")[0], 1, axis=1), _unit_shape("sheet")[1]
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    if shape == "box":
        return _hull(corners, hard=True)
    if shape == "block":
        return _hull((corners[:, None] * (0.9 + 0.1 * np.eye(3))).reshape(-1, 3), hard=False)
    squareness, lines = {"ball": (1, (12, 10)), "cushion": (0.35, (8, 6))}[shape]
    ball = trimesh.creation.uv_sphere(0.5, lines)
    return np.sign(ball.vertices) * np.abs(2 * ball.vertices.round(9)) ** squareness / 2, np.array(ball.faces)


def _hull(points: Points, hard: bool) -> tuple[Points, Array]:
    hull = trimesh.convex.convex_hull(points)
    if not hard:
        return np.array(hull.vertices), np.array(hull.faces)
    corners = np.c_[hull.triangles.reshape(-1, 3), hull.face_normals.round(3).repeat(3, 0) + 0]
    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
    return vertices[:, :3], faces.reshape(-1, 3)


def _turned(profile: Array, sides: int) -> tuple[Points, Array]:
    """From (diameter, height) pairs between 0 and 1, listed from the top."""
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = [np.c_[width * np.cos(angles), width * np.sin(angles), np.full(sides, 2 * z - 1)] for width, z in profile]
    vertices, faces = np.concatenate(rings) / 2, grid(len(profile), sides)[0]
    used, faces = np.unique(faces[face_normals(vertices, faces).any(1)], return_inverse=True)
    return vertices[used], faces.reshape(-1, 3)
