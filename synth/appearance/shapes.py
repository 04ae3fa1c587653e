"""Small meshes coloured by vertex, from which eyes, hair and the things that people carry are put together."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from synth.geometry.arrays import Array, Points, Rotations, axes_from, unit
from synth.surfaces.material import PLASTIC
from synth.surfaces.mesh import Mesh, grid


def sheets(points: Points, tint: ArrayLike, closed: bool) -> Mesh:
    """A grid of faces on each of (N, rows, columns, 3) points, rolled into a tube if `closed`.

    `tint` is linear RGB, broadcast to the points. The texture runs once across each grid and once along it.
    """
    count, rows, columns = points.shape[:3]
    faces, corners = grid(rows, columns, closed)
    faces = (faces + rows * columns * np.arange(count)[:, None, None]).reshape(-1, 3)
    uv = np.tile(corners / (columns - (not closed), rows - 1), (count, 1, 1))
    tints = np.broadcast_to(np.asarray(tint), points.shape).reshape(-1, 3)
    return Mesh(points.reshape(-1, 3), faces, uv, tints, material=PLASTIC)


def tubes(paths: ArrayLike, radii: ArrayLike, tint: ArrayLike, sides: int = 6) -> Mesh:
    """A tube along each of the paths (N, K, 3), or along one (K, 3). `radii`, in metres, are broadcast to (N, K)."""
    points = np.array(paths, float, ndmin=3)
    along = np.gradient(points, axis=1)
    least_used = np.linalg.eigh(along.swapaxes(1, 2) @ along)[1][:, None, :, 0]
    across = axes_from(along, np.broadcast_to(least_used, along.shape))
    turn = -2 * np.pi * np.arange(sides) / sides
    rings = (across[..., :2] @ np.array([np.cos(turn), np.sin(turn)])).swapaxes(2, 3)
    return sheets(points[:, :, None] + np.asarray(radii)[..., None, None] * rings, tint, True)


def ellipsoids(centres: ArrayLike, radii: ArrayLike, tint: ArrayLike, sides: int = 8, square: float = 1) -> Mesh:
    """One around each of the centres (N, 3), or one centre. A `square` well under 1 makes a rounded box."""
    up, around = np.meshgrid(np.linspace(0, np.pi, sides // 2 + 2), 2 * np.pi * np.arange(sides) / sides, indexing="ij")
    ball = np.stack([np.sin(up) * np.cos(around), np.sin(up) * np.sin(around), np.cos(up)], -1).round(9)
    shape = np.sign(ball) * np.abs(ball) ** square * radii
    return sheets(np.array(centres, float, ndmin=2)[:, None, None] + shape, tint, True)


def placed(mesh: Mesh, axes: Rotations | Array, origin: Points) -> Mesh:
    """The mesh, which was made in these axes and about this origin, in their parent's."""
    return replace(mesh, vertices=mesh.vertices @ axes.T + origin)


def onto_hull(points: Points, starts: Points, directions: Points, ease: Array | float) -> Points:
    """Where rays from inside the points' convex hull leave it, and then `ease` metres farther."""
    planes, directions = ConvexHull(points).equations, unit(directions)
    approach, room = directions @ planes[:, :3].T, -(starts @ planes[:, :3].T + planes[:, 3])
    distances = (np.maximum(room, 0) / np.maximum(approach, 1e-9) + (approach <= 0)).min(-1)
    return np.asarray(starts + (distances + ease)[..., None] * directions)
