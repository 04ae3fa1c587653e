"""Cuts a triangle mesh along a smooth line, as shears cut cloth."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from synth.geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh that was cut from another."""

    sample: sparse.csr_array
    """Takes any values on the other mesh's vertices to this one's."""
    faces: Array
    uv: Array
    border: Array
    """(edges, 2) along the cut, each with the piece on its left."""
    border_uv: Array


def cut(faces: Array, uv: Array, depth: Array, keep_both: bool = False) -> Piece:
    """The part of a mesh where `depth`, a value for each vertex, is positive. `keep_both` only adds the cut's edges."""
    inside = depth[faces] > 0
    count = inside @ np.ones(3, int)
    crossed = np.flatnonzero(count % 3)
    tip_inside = count[crossed] == 1
    order = ((inside[crossed] == tip_inside[:, None]).argmax(1)[:, None] + np.arange(3)) % 3  # the odd corner first
    corners, corner_uv = faces[crossed[:, None], order], uv[crossed[:, None], order]

    def crossing(start: Array, end: Array) -> Array:
        return np.clip(depth[start] / (depth[start] - depth[end]), 0.02, 0.98)

    low, high = np.minimum(corners[:, :1], corners[:, 1:]), np.maximum(corners[:, :1], corners[:, 1:])
    edges, added = np.unique(low * len(depth) + high, return_inverse=True)
    share = crossing(corners[:, :1], corners[:, 1:])[..., None]
    corners = np.c_[corners, len(depth) + added.reshape(-1, 2)]
    corner_uv = np.concatenate([corner_uv, corner_uv[:, :1] + share * (corner_uv[:, 1:] - corner_uv[:, :1])], 1)

    whole = (count == 3) | (keep_both & (count == 0))
    triangles = ([0, 3, 4], tip_inside), ([3, 1, 2], ~tip_inside), ([3, 2, 4], ~tip_inside)
    faces, uv = (
        np.concatenate([old[whole], *(new[kept | keep_both][:, each] for each, kept in triangles)])
        for old, new in ((faces, corners), (uv, corner_uv))
    )
    used = np.bincount(faces.ravel(), minlength=len(depth) + len(edges)) > 0
    renumbered, kept = np.cumsum(used) - 1, np.flatnonzero(used[: len(depth)])
    ends = np.c_[np.divmod(edges, len(depth))]
    share = crossing(*ends.T)
    starts = np.r_[np.arange(len(kept)), len(kept) + 2 * np.arange(len(edges) + 1)]
    values = np.r_[np.ones(len(kept)), np.c_[1 - share, share].ravel()]
    sample = sparse.csr_array((values, np.r_[kept, ends.ravel()], starts), (len(starts) - 1, len(depth)))
    border = np.arange(len(crossed))[:, None], np.where(tip_inside[:, None], (3, 4), (4, 3))
    return Piece(sample, renumbered[faces], uv, renumbered[corners[border]], corner_uv[border])


def strip(edges: Array, size: int, rings: int) -> Array:
    """Faces that carry a piece on from its border `edges`, through so many rings of `size` vertices each."""
    a, b = (edges + size * np.arange(rings - 1)[:, None, None]).reshape(-1, 2).T
    return np.r_[np.c_[b, a, a + size], np.c_[b, a + size, b + size]]
