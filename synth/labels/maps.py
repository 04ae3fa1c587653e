"""Truth for every pixel: masks, depth, body parts, places on the body's surface and the skin's strain."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from synth.appearance.body_coordinates import body_coordinates
from synth.geometry.arrays import Array
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster

MAPS = ("depth", "parts", "surface", "strain")
SURFACE_RANGE = 1.25
"""Surface coordinates from minus this to plus this, in metres, are stored as 1 to 65535."""
STRETCH_SCALE = 10_000
"""A stretch is stored as so many times its value."""


def masks(ray_caster: RayCaster) -> list[tuple[Array, Array]]:
    """For each person, the pixels on which they show, and those on which they would with nothing in front."""
    camera, people = ray_caster.camera, ray_caster.intersectors[:-1]
    nearest = np.full((camera.height, camera.width), np.inf, np.float32)
    looks = []
    for intersector in people:
        left, top, width, height = bounds = camera.bounds(intersector.vertices, 2)
        box = np.s_[top : top + height, left : left + width]
        rays = camera.rays(bounds).reshape(-1, 3) if width and height else np.zeros((0, 3))
        distances = intersector.distances(camera.eye, rays)
        clear = ray_caster.unobstructed(rays, distances).reshape(height, width)
        distances = distances.reshape(height, width)
        np.minimum(nearest[box], distances, out=nearest[box])
        looks.append((box, distances, clear))
    result = []
    for box, distances, clear in looks:
        visible, whole = (np.zeros(nearest.shape, np.uint8, order="F") for _ in range(2))
        visible[box], whole[box] = clear & (distances == nearest[box]), np.isfinite(distances)
        nearest[box][visible[box] > 0] = 0  # a tie goes to the first
        result.append((visible, whole))
    return result


def dense_maps(
    ray_caster: RayCaster, people: tuple[PosedPerson, ...], wanted: Collection[str], stretches: Mapping[int, Array]
) -> dict[str, Array]:
    """Those of the `MAPS` that are `wanted`, as `docs/datasets.md` defines them.

    `stretches` (vertices, 2) are those of each person's skin, by the person's index.
    """
    if not set(wanted) & set(MAPS):
        return {}
    size = ray_caster.camera.height, ray_caster.camera.width
    seen = ray_caster.cast(ray_caster.camera.rays().reshape(-1, 3))
    millimetres = np.round(1000 * seen.distance)
    maps: dict[str, Array] = {
        "depth": np.where(millimetres < 2**16, millimetres, 0).astype(np.uint16),
        "parts": np.zeros(len(millimetres), np.uint8),
        "surface": np.zeros((len(millimetres), 3), np.uint16),
        "strain": np.zeros((len(millimetres), 3), np.uint16),
    }
    for index, person in enumerate(people):
        hits = seen.hits[index]
        rows = np.flatnonzero((seen.nearest == index) & (hits.face >= 0))
        segments = sparse.vstack([part.weights for part in person.parts]).toarray().argmax(1)
        corner = np.c_[1 - hits.u - hits.v, hits.u, hits.v][rows].argmax(1)
        maps["parts"][rows] = 1 + segments[ray_caster.intersectors[index].faces[hits.face[rows], corner]]
        if "surface" in wanted or index in stretches:
            skin = KDTree(person.body.vertices(person.person.avatar.shape))
            beneath = skin.query(np.concatenate([part.anchors for part in person.parts]))[1]
        if "surface" in wanted:
            on_mean_body = ray_caster.at_hits(index, body_coordinates(person.body).vertices[beneath], hits, rows)
            maps["surface"][rows] = np.round(32768 + 32767 * on_mean_body / SURFACE_RANGE)
        if index in stretches:
            stretch = ray_caster.at_hits(index, stretches[index][beneath], hits, rows)
            maps["strain"][rows, :2] = np.round(STRETCH_SCALE * stretch).clip(1, 2**16 - 1)
    return {name: maps[name].reshape(*size, *maps[name].shape[1:]) for name in MAPS if name in wanted}
