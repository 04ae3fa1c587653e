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

    def through(self, left: int, top: int, width: int, height: int) -> Points:
        """The rays through the centres of these pixels, row by row."""
        return self.lens.directions(self.lens.flat_rays(np.arange(left, left + width), np.arange(top, top + height)))

    def at_hits(self, person: int, values: Array, hits: Hits, rows: Array) -> Array:
        """Values (vertices, C) on a person's meshes, where these rays hit them."""
        corners = values[self.casters[person].faces[hits.face[rows]]]
        return Hits(np.arange(len(rows)), hits.distance[rows], hits.u[rows], hits.v[rows]).blend(corners)
