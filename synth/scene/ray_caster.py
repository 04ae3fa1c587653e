"""What the camera sees along a ray: which person, or the surroundings."""

from dataclasses import dataclass

import numpy as np

from synth.geometry.arrays import Array, Points
from synth.scene.posing import PosedPerson, surroundings
from synth.scene.shot import Shot
from synth.surfaces.rays import Hits


@dataclass(frozen=True)
class SceneHits:
    """What some rays hit. `nearest` indexes `hits`, and `distance` is to that hit."""

    hits: list[Hits]
    """On each person as if they were alone, and last on the surroundings."""
    nearest: Array
    distance: Array


class RayCaster:
    """Casts rays from a shot's camera. Distances are in lengths of each ray's direction."""

    def __init__(self, shot: Shot, people: tuple[PosedPerson, ...]) -> None:
        self.camera = shot.camera
        self.intersectors = [*(person.intersector for person in people), surroundings(shot.place)]

    def cast(self, directions: Points) -> SceneHits:
        """The hits on everything along each direction."""
        hits = [intersector.cast(self.camera.eye, directions) for intersector in self.intersectors]
        distances = np.array([each.distance for each in hits])
        return SceneHits(hits, distances.argmin(0), distances.min(0))

    def shows_a_person(self, directions: Points) -> Array:
        """Which rays meet a person before the surroundings."""
        shown = np.zeros(len(directions), bool)
        for intersector in self.intersectors[:-1]:
            open_rays = directions[~shown]
            shown[~shown] = self.unobstructed(open_rays, intersector.distances(self.camera.eye, open_rays))
        return shown

    def unobstructed(self, directions: Points, distances: Array) -> Array:
        """Which rays get as far as a finite distance without meeting the surroundings."""
        clear = np.isfinite(distances)
        clear[clear] = np.isinf(self.intersectors[-1].distances(self.camera.eye, directions[clear], distances[clear]))
        return clear

    def at_hits(self, person: int, values: Array, hits: Hits, rows: Array) -> Array:
        """Values (vertices, C) on a person's meshes, where these rays hit them."""
        corners = values[self.intersectors[person].faces[hits.face[rows]]]
        return Hits(np.arange(len(rows)), hits.distance[rows], hits.u[rows], hits.v[rows]).blend(corners)
