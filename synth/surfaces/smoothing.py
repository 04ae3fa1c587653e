"""Smooths triangle meshes by distance on the surface, so that finely meshed detail goes as readily as coarse."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from synth.geometry.arrays import Array, Points, dot, length
from synth.surfaces.mesh import border_edges, face_normals

Filter = Callable[[Array], Array]
"""A linear map of values (vertices, C) on a mesh, which holds for any mesh with the same faces and a similar shape."""


def _laplacian(vertices: Points, faces: Array) -> tuple[sparse.csr_array, Array]:
    """The cotangent Laplacian, and the area around each vertex."""
    doubled = np.maximum(length(face_normals(vertices, faces)), 1e-10)
    ahead, behind = np.roll(faces, -1, 1), np.roll(faces, 1, 1)
    cotangents = dot(vertices[ahead] - vertices[faces], vertices[behind] - vertices[faces]) / doubled[:, None]
    weights = sparse.csr_array((cotangents.ravel() / 2, (ahead.ravel(), behind.ravel())), (len(vertices),) * 2)
    weights += weights.T
    areas = np.bincount(faces.ravel(), doubled.repeat(3) / 6, len(vertices))
    return sparse.csr_array(sparse.diags_array(weights.sum(1)) - weights), np.maximum(areas, 1e-10)


def _minimiser(energy: sparse.csr_array, hold: Array, free: Array) -> Filter:
    """Changes the free vertices' values x so as to minimise xᵀ energy x + Σ hold (x − x₀)²."""
    rows = energy[free]
    solve = splu(sparse.csc_array(rows[:, free] + sparse.diags_array(hold[free]))).solve

    def apply(values: Array) -> Array:
        result = values.copy()
        result[free] -= solve(rows @ values)
        return result

    return apply


def fairing(vertices: Points, faces: Array, radii: Array) -> Filter:
    """Removes bumps and dents of up to about each vertex's radius, in metres. The mesh keeps its size and borders."""
    laplacian, areas = _laplacian(vertices, faces)
    inner = ~np.isin(np.arange(len(vertices)), border_edges(faces))
    bending = laplacian @ sparse.diags_array(inner / areas) @ laplacian
    return _minimiser(bending, areas / np.maximum(radii, 1e-3) ** 4, np.flatnonzero(inner & (radii > 1e-3)))


def membrane(vertices: Points, faces: Array, region: Array) -> Filter:
    """Replaces a region by a film stretched across its border."""
    for _ in range(4):  # each pass measures distances on the film of the pass before
        stretch = _minimiser(_laplacian(vertices, faces)[0], np.zeros(len(vertices)), np.flatnonzero(region))
        vertices = stretch(vertices)
    return stretch
