"""Who is in a take, and where: the lead, those who were recorded with them, and bystanders."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import Pose
from synth.arrays import Array, Points, length, spread, unit
from synth.body.library import load_body
from synth.scene.furniture import yaw
from synth.scene.lens import Lens
from synth.scene.recipe import Recipe
from synth.scene.schedule import Pool, Take
from synth.scene.shot import Character, Person
from synth.scene.splits import Source

PERSONAL_SPACE = 0.42
"""Between two people's skeletons, in metres: enough for both bodies and baggy clothes."""
NEAREST_BYSTANDER = 1.2
"""To a camera, in metres."""
ATTEMPTS = 60
Random = np.random.Generator


@lru_cache(maxsize=64)
def keypoints_of(source: Source) -> Points:
    return source.motion.keypoints().astype(np.float32)


@dataclass(frozen=True, eq=False)
class Role:
    """A source's frames, scaled about the origin, turned about the vertical and moved."""

    source: Source
    frames: Array
    scale: float = 1.0
    turn: float = 0.0
    shift: Points | float = 0.0

    def points(self, frames: Array | None = None) -> Points:
        """Keypoints (N, 3) through its own frames, or the given ones."""
        chosen = spread(self.frames if frames is None else frames, 40)
        return (self.scale * keypoints_of(self.source)[chosen] @ yaw(self.turn).T + self.shift).reshape(-1, 3)

    def skeleton(self) -> Points:
        """Points all along the limbs and trunk."""
        joints = self.points().reshape(-1, len(KEYPOINT), 3)[:, np.array(ANATOMICAL.edges)]
        return np.concatenate([self.points(), np.linspace(joints[:, :, 0], joints[:, :, 1], 5)[1:-1].reshape(-1, 3)])

    def person(self, character: Character, step: int, track: int) -> Person:
        frame, motion = int(self.frames[step]), self.source.motion
        pose = motion.pose[[frame]]
        if self.turn:
            turned = Rotation.from_rotvec([0, 0, self.turn]) * Rotation.from_rotvec(pose.angles[:, 0])
            pose.angles[:, 0] = turned.as_rotvec()
        pose = Pose(pose.angles, self.scale * pose.position @ yaw(self.turn).T + self.shift)
        source = {"subject": self.source.subject, "trial": self.source.trial, "frame": frame}
        since = self.frames[step - 1] if step else frame - 1  # a sequence may skip frames
        events = tuple((name, origin) for at, name, origin in motion.events if since < at <= frame)
        return Person(character, pose, motion.measured[frame], source, track, events)


def draw_scale(recipe: Recipe, source: Source, random: Random) -> float:
    """Scaling the whole motion about a point on the floor keeps planted feet planted."""
    if recipe.stature is None:
        return 1.0
    return float(random.uniform(*recipe.stature)) / load_body(source.motion.body).stature(source.motion.shape)


def companions(take: Take, lead: Role, pool: Pool) -> list[Role]:
    """The others in the same file, where they really were, unless they would touch."""
    roles = [lead]
    for source in pool.sources:
        if source.file == take.source.file and source is not take.source and source.motion.valid[take.frames].all():
            role = Role(source, take.frames, lead.scale)
            moments = (
                [replace(each, frames=frame[None]) for each in (role, *roles)] for frame in spread(take.frames, 200)
            )
            if all(_apart(first, others) for first, *others in moments):
                roles.append(role)
    return roles[1:]


def bystanders(recipe: Recipe, pool: Pool, roles: list[Role], lenses: list[Lens], random: Random) -> list[Role]:
    """People from any trial of the split, set down so that they overlap the first in the picture."""
    centre = roles[0].points().mean(0) * (1, 1, 0)
    ahead = unit((centre - lenses[0].eye) * (1, 1, 0))
    wanted = random.integers(min(recipe.group_size), max(recipe.group_size) + 1)
    everyone = list(roles)
    for attempt in range(ATTEMPTS):
        if len(everyone) >= wanted:
            break
        source, frame = pool.draw(random.random())
        role = Role(source, np.array([frame]), draw_scale(recipe, source, random), random.uniform(0, 2 * np.pi))
        offset = random.uniform(-1.2, 2.2) * ahead + random.normal(0, 0.55) * np.cross(ahead, [0, 0, 1])
        spot = centre + offset * (1 + 2 * attempt / ATTEMPTS)
        role = replace(role, shift=spot - role.points().mean(0) * (1, 1, 0))
        on_steps = any((each.source.motion.support > 0).any() for each in (role, roles[0]))
        to_camera = min(length(role.points() - lens.eye).min() for lens in lenses)
        if not on_steps and to_camera > NEAREST_BYSTANDER and _apart(role, everyone):
            everyone.append(role)
    return everyone[len(roles) :]


def _apart(role: Role, others: list[Role]) -> bool:
    own = role.skeleton()
    return all(
        cdist(own, other.skeleton()).min() > PERSONAL_SPACE * max(role.scale, other.scale, 1) for other in others
    )
