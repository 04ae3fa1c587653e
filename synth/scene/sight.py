"""What the camera sees along a ray: which person, or the surroundings."""

from dataclasses import dataclass

import numpy as np

from synth.arrays import Array, Points
from synth.rays import Hits
from synth.scene.geometry import PosedPerson, surroundings
from synth.scene.shot import Shot


@dataclass(frozen=True)
class Seen:
    hits: list[Hits]
    """On each person as if they were alone, and last on the surroundings."""
    nearest: Array
    distance: Array


class Sight:
    def __init__(self, shot: Shot, people: tuple[PosedPerson, ...]) -> None:
        self.lens = shot.lens
        self.casters = [*(person.caster for person in people), surroundings(shot.place)]

    def look(self, directions: Points) -> Seen:
        hits = [caster.cast(self.lens.eye, directions) for caster in self.casters]
        distances = np.array([each.distance for each in hits])
        return Seen(hits, distances.argmin(0), distances.min(0))

    def shows_a_person(self, directions: Points) -> Array:
        shown = np.zeros(len(directions), bool)
        for caster in self.casters[:-1]:
            open_rays = directions[~shown]
            shown[~shown] = self.unobstructed(open_rays, caster.distances(self.lens.eye, open_rays))
        return shown

    def unobstructed(self, directions: Points, distances: Array) -> Array:
        """Which rays get as far as a finite distance without meeting the surroundings."""
        clear = np.isfinite(distances)
        clear[clear] = np.isinf(self.casters[-1].distances(self.lens.eye, directions[clear], distances[clear]))
        return clear

    def at_hits(self, person: int, values: Array, hits: Hits, rows: Array) -> Array:
        """Values (vertices, C) on a person's meshes, where these rays hit them."""
        corners = values[self.casters[person].faces[hits.face[rows]]]
        return Hits(np.arange(len(rows)), hits.distance[rows], hits.u[rows], hits.v[rows]).blend(corners)
