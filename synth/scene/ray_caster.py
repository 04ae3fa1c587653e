"""What the camera sees along a ray: which person, or the surroundings."""

from dataclasses import dataclass

import numpy as np

from synth.geometry.arrays import Array, Points
from synth.scene.posing import PosedPerson, surroundings
from synth.scene.shot import Shot
from synth.surfaces.rays import Hits, JoinedIntersector, MeshIntersector


@dataclass(frozen=True)
class SceneHits:
    """What some rays hit. `nearest` indexes `hits`, and `distance` is to that hit."""

    hits: list[Hits]
    """On each person as if they were alone, and last on the surroundings and the objects that people hold."""
    nearest: Array
    distance: Array


class RayCaster:
    """Casts rays from a shot's camera. Distances are in lengths of each ray's direction."""

    def __init__(self, shot: Shot, people: tuple[PosedPerson, ...]) -> None:
        self.camera = shot.camera
        things = surroundings(shot.place)
        if held := [mesh for person in people for mesh in person.objects]:
            things = JoinedIntersector([things, MeshIntersector(held)])
        self.intersectors = [*(person.intersector for person in people), things]

    def cast(self, directions: Points) -> SceneHits:
        """The hits on everything along each direction."""
        hits = [intersector.cast(self.camera.eye, directions) for intersector in self.intersectors]
        distances = np.array([each.distance for each in hits])
        return SceneHits(hits, distances.argmin(0), distances.min(0))

    def unobstructed(self, directions: Points, distances: Array) -> Array:
        """Which rays get as far as a finite distance without meeting the surroundings."""
        clear = np.isfinite(distances)
        clear[clear] = np.isinf(self.intersectors[-1].distances(self.camera.eye, directions[clear], distances[clear]))
        return clear

    def at_hits(self, person: int, values: Array, hits: Hits, rows: Array) -> Array:
        """Values (vertices, C) on a person's meshes, where these rays hit them."""
        corners = values[self.intersectors[person].faces[hits.face[rows]]]
        return Hits(np.arange(len(rows)), hits.distance[rows], hits.u[rows], hits.v[rows]).blend(corners)
