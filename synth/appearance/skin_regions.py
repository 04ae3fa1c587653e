"""A region of the skin as a mesh of its own, from which the cap of the hair is made."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import trimesh
from scipy import sparse

from synth.appearance.body_coordinates import body_coordinates
from synth.body.model import Body
from synth.geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class SkinRegion:
    """A piece of the skin's mesh, with the vertices of its border moved onto a smooth line."""

    sample: sparse.csr_array
    """Takes any values on the skin's vertices to the region's."""
    faces: Array
    depth: Array
    """How far inside the region each of the skin's vertices is, in metres; negative outside."""


@lru_cache(maxsize=200)
def skin_region(body: Body, outline: Callable[..., Array], *sizes: Hashable) -> SkinRegion:
    """The region in which `outline(body coordinates, *sizes)`, a depth in metres for each vertex, is positive."""
    depth = outline(body_coordinates(body), *sizes)
    skin_faces = np.flatnonzero((depth[body.faces] > 0).any(1))
    used, faces = np.unique(body.faces[skin_faces], return_inverse=True)
    faces, own = faces.reshape(-1, 3), depth[used]
    edges = trimesh.geometry.faces_to_edges(faces)
    both = np.concatenate([edges, edges[:, ::-1]])

    crossing = both[(own[both[:, 0]] <= 0) & (own[both[:, 1]] > 0)]
    crossing = crossing[np.argsort(own[crossing[:, 1]], kind="stable")]
    partner = np.arange(len(used))
    partner[crossing[:, 0]] = crossing[:, 1]  # the deepest neighbour is written last
    pull = np.where(own <= 0, own / np.minimum(own - own[partner], -1e-9), 0)
    rows = np.tile(np.arange(len(used)), 2)
    sample = sparse.csr_array((np.r_[1 - pull, pull], (rows, np.r_[used, used[partner]])), (len(used), len(depth)))

    return SkinRegion(sample, faces, depth)
