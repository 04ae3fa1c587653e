"""Array types and the vector algebra that every stage shares."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]
"""Positions or directions (..., 3), in metres. NaN where unknown."""
Rotations: TypeAlias = NDArray[Any]
"""Rotation matrices (..., 3, 3), whose columns are the rotated axes."""
UP = np.array([0.0, 0, 1])
"""The world's vertical."""


def single(values: ArrayLike) -> Array:
    """In single precision, which OpenCV, Embree and Blender work in."""
    return np.asarray(values, np.float32)


def dot(a: Points, b: Points) -> Array:
    """Along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Points) -> Array:
    """Along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Points) -> Points:
    """Scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def bounds(points: Array) -> Array:
    """The lowest and the highest of each coordinate. NumPy is ten times slower along the long axis of an array."""
    coordinates = points.T.copy()
    return np.array([coordinates.min(1), coordinates.max(1)])


def perpendicular(vectors: Points, axis: Points) -> Points:
    """The part of each vector that is at right angles to a unit axis."""
    return vectors - dot(vectors, axis)[..., None] * axis


def rotate(rotations: Rotations, vectors: Points) -> Points:
    """From the rotated axes' coordinates to their parent's."""
    return (rotations @ vectors[..., None])[..., 0]


def unrotate(rotations: Rotations, vectors: Points) -> Points:
    """The inverse of `rotate`."""
    return (vectors[..., None, :] @ rotations)[..., 0, :]


def present(points: Points) -> Array:
    """True for each point that is not in a gap."""
    return np.isfinite(points[..., 0])


def to_matrices(vectors: Points) -> Rotations:
    """Rotation matrices from rotation vectors, in radians."""
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def to_vectors(rotations: Rotations) -> Points:
    """Rotation vectors, in radians, from matrices."""
    return (
        Rotation.from_matrix(rotations.reshape(-1, 3, 3), assume_valid=True).as_rotvec().reshape(rotations.shape[:-1])
    )


def axes_from(z: Points, x: Points) -> Rotations:
    """The right-handed axes whose Z is given and whose X is as near to `x` as that allows."""
    z = unit(z)
    x = unit(perpendicular(x, z))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def smoothstep(values: Array, start: float, end: float) -> Array:
    """0 at `start`, 1 at `end`, and a smooth ramp between."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def median(values: Array) -> Array:
    """Median over the first axis that leaves out NaN, and is NaN without a warning when nothing is left."""
    ordered = np.sort(values, axis=0)
    if len(ordered) and np.isfinite(ordered[[0, -1]]).all():
        return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    count = np.isfinite(ordered).sum(0, keepdims=True)
    middle = [np.take_along_axis(ordered, index, 0)[0] for index in (np.maximum(count - 1, 0) // 2, count // 2)]
    return (middle[0] + middle[1]) / 2


def interpolated(at: Array, known: Array, values: Array) -> Array:
    """Values (N, ...) at the ascending positions `known`, joined by straight lines and held beyond both ends."""
    columns = [np.interp(at, known, column) for column in values.reshape(len(values), -1).T]
    return np.stack(columns, 1).reshape(len(at), *values.shape[1:])


def peaks(values: Array, apart: int, fall: float) -> Array:
    """Where a value is the highest for `apart` places each way, and those within thrice that fall by `fall` on both."""
    tops = np.flatnonzero(
        (values == ndimage.maximum_filter1d(values, 2 * apart - 1)) & (np.diff(values, prepend=0) != 0)
    )
    lows = [max(values[max(0, top - 3 * apart) : top + 1].min(), values[top : top + 3 * apart].min()) for top in tops]
    return tops[values[tops] - lows >= fall]


def runs(flags: Array) -> list[slice]:
    """The stretches in which a flag holds."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def blocks(count: int, size: int = 4096) -> list[slice]:
    """Cuts so many frames into nearly equal blocks, so that working memory does not grow with a recording's length."""
    edges = np.linspace(0, count, -(-count // size) + 1).astype(int)
    return [slice(start, stop) for start, stop in pairwise(edges.tolist())]


def spread(indices: Array, most: int) -> Array:
    """At most so many of the indices, evenly spaced."""
    return indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)]
