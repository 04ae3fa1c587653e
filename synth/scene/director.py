"""Recipe, fitted trials and index to Shot. Nothing else goes in, so any worker makes the same one."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import Pose
from synth.arrays import Array, Points, length, spread, unit
from synth.body.library import load_body
from synth.scene import cameras, footing
from synth.scene.characters import draw_character
from synth.scene.furniture import yaw
from synth.scene.lens import Lens
from synth.scene.packs import Assets
from synth.scene.places import build_place
from synth.scene.recipe import Recipe
from synth.scene.schedule import Schedule, Take
from synth.scene.shot import Character, Effects, Person, Place, Shot
from synth.scene.splits import Source

PERSONAL_SPACE = 0.42
"""Between two people's skeletons, in metres: enough for both bodies and baggy clothes."""
MOST_TRACKS = 10
Random = np.random.Generator


@lru_cache(maxsize=64)
def _keypoints(source: Source) -> Points:
    return source.motion.keypoints().astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Role:
    """A source's frames, scaled about the origin, turned about the vertical and moved."""

    source: Source
    frames: Array
    scale: float = 1.0
    turn: float = 0.0
    shift: Points | float = 0.0

    def points(self, frames: Array | None = None) -> Points:
        """Keypoints (N, 3) through its own frames, or the given ones."""
        chosen = spread(self.frames if frames is None else frames, 40)
        return (self.scale * _keypoints(self.source)[chosen] @ yaw(self.turn).T + self.shift).reshape(-1, 3)

    def skeleton(self) -> Points:
        """Points all along the limbs and trunk."""
        joints = self.points().reshape(-1, len(KEYPOINT), 3)[:, np.array(ANATOMICAL.edges)]
        return np.concatenate([self.points(), np.linspace(joints[:, :, 0], joints[:, :, 1], 5)[1:-1].reshape(-1, 3)])

    def person(self, character: Character, step: int, track: int) -> Person:
        frame, motion = int(self.frames[step]), self.source.motion
        pose = motion.pose[[frame]]
        if self.turn:
            pose.angles[:, 0] = (
                Rotation.from_rotvec([0, 0, self.turn]) * Rotation.from_rotvec(pose.angles[:, 0])
            ).as_rotvec()
        pose = Pose(pose.angles, self.scale * pose.position @ yaw(self.turn).T + self.shift)
        source = {"subject": self.source.subject, "trial": self.source.trial, "frame": frame}
        since = self.frames[step - 1] if step else frame - 1  # a sequence may skip frames
        events = tuple((name, origin) for at, name, origin in motion.events if since < at <= frame)
        return Person(character, pose, motion.measured[frame], source, track, events)


@dataclass(frozen=True, eq=False)
class _Staging:
    take: Take
    cast: list[tuple[_Role, Character]]
    place: Place
    lenses: list[Lens]
    effects: Effects
    hard_cases: dict[str, bool]


class Director:
    def __init__(self, recipe: Recipe, sources: list[Source], assets: Assets | None = None) -> None:
        self.recipe, self.assets = recipe, assets or Assets()
        self.schedule = Schedule(recipe, sources)
        self._staged = lru_cache(maxsize=2)(self._stage)

    def shot(self, index: int) -> Shot:
        number, view, step = self.schedule.locate(index)
        staging = self._staged(number)
        take, lens = staging.take, staging.lenses[view]
        people = tuple(
            role.person(who, step, MOST_TRACKS * number + n) for n, (role, who) in enumerate(staging.cast, 1)
        )
        sequence: dict[str, Any] = {}
        if self.recipe.sequence:
            rate = take.source.motion.rate
            sequence = {
                "sequence_id": number * len(staging.lenses) + view + 1,
                "frame_index": step,
                "time": round(take.frames[step] / rate, 6),
            }
        seed = int(np.random.default_rng([self.recipe.seed, 4, index]).integers(2**31))
        conditions = _conditions(staging, lens, people[0])
        return Shot(index, take.split, seed, people, staging.place, lens, staging.effects, conditions, sequence)

    def _stage(self, number: int) -> _Staging:
        recipe, scene, take = self.recipe, self.recipe.scene, self.schedule.take(number)
        chance, who, where, view, crowd = np.random.default_rng([recipe.seed, 3, number]).spawn(5)
        hard = {name: bool(chance.random() < rate) for name, rate in recipe.hard_cases.model_dump().items()}
        lead = _Role(take.source, take.frames, self._scale(take.source, who))
        roles = [lead, *self._companions(take, lead, hard["group"] or recipe.sequence)]
        lenses = self._lenses(take, roles, hard["extreme_view"], view)
        if hard["group"] and not recipe.sequence:
            roles += self._bystanders(take, roles, lenses, crowd)
        cast = [
            (role, draw_character(role.source.motion, role.scale, scene.skirts, hard["baggy"], self.assets, who))
            for role in roles
        ]

        weights = np.array([setting.weight for setting in scene.places])
        setting = scene.places[where.choice(len(weights), p=weights / weights.sum())]
        points = np.concatenate([role.points() for role in roles])
        place, occluded = build_place(setting, points, lenses, self.assets, hard["occluder"], where)
        supports = footing.supports(take.source.motion, _keypoints(take.source), lead.scale, where)
        effects = (
            cameras.draw_effects(hard["low_light"], view)
            if scene.sensor_effects
            else Effects(exposure=-2.5 * hard["low_light"])
        )
        hard |= {"occluder": occluded, "group": len(roles) > 1, "unusual_pose": take.unusual}
        hard["extreme_view"] &= lenses[0].name == "roaming" and not recipe.sequence
        return _Staging(take, cast, replace(place, meshes=(*place.meshes, *supports)), lenses, effects, hard)

    def _scale(self, source: Source, random: Random) -> float:
        """Scaling the whole motion about a point on the floor keeps planted feet planted."""
        if self.recipe.stature is None:
            return 1.0
        return float(random.uniform(*self.recipe.stature)) / load_body(source.motion.body).stature(source.motion.shape)

    def _companions(self, take: Take, lead: _Role, wanted: bool) -> list[_Role]:
        """The others in the same file, where they really were, unless they would touch."""
        roles = [lead]
        for source in self.schedule.pools[take.split].sources if wanted else []:
            if source.file == take.source.file and source is not take.source and source.motion.valid[take.frames].all():
                role = _Role(source, take.frames, lead.scale)
                moments = [
                    [replace(each, frames=frame[None]) for each in (role, *roles)] for frame in spread(take.frames, 200)
                ]
                if all(_apart(first, others) for first, *others in moments):
                    roles.append(role)
        return roles[1:]

    def _bystanders(self, take: Take, roles: list[_Role], lenses: list[Lens], random: Random) -> list[_Role]:
        """People from any trial of the split, set down so that they overlap the first in the picture."""
        centre = roles[0].points().mean(0) * (1, 1, 0)
        ahead = unit((centre - lenses[0].eye) * (1, 1, 0))
        wanted = random.integers(min(self.recipe.group_size), max(self.recipe.group_size) + 1)
        everyone = list(roles)
        for attempt in range(60):
            if len(everyone) >= wanted:
                break
            source, frame = self.schedule.pools[take.split].draw(random.random())
            role = _Role(source, np.array([frame]), self._scale(source, random), random.uniform(0, 2 * np.pi))
            spot = centre + (
                random.uniform(-1.2, 2.2) * ahead + random.normal(0, 0.55) * np.cross(ahead, [0, 0, 1])
            ) * (1 + attempt / 30)
            role = replace(role, shift=spot - role.points().mean(0) * (1, 1, 0))
            on_steps = any((each.source.motion.support > 0).any() for each in (role, roles[0]))
            if (
                not on_steps
                and _apart(role, everyone)
                and min(length(role.points() - lens.eye).min() for lens in lenses) > 1.2
            ):
                everyone.append(role)
        return everyone[len(roles) :]

    def _lenses(self, take: Take, roles: list[_Role], extreme: bool, random: Random) -> list[Lens]:
        scene, size, motion = self.recipe.scene, self.recipe.size, take.source.motion
        if scene.rig or scene.calibration:
            path = np.concatenate([role.points(take.whole[role.source.motion.valid[take.whole]]) for role in roles])
            placed = [
                cameras.placed_camera(camera, size, path, footing.travel(motion, take.whole)) for camera in scene.rig
            ]
            return placed + [cameras.calibrated_camera(camera, motion.source_to_world) for camera in scene.calibration]
        lowest = 0.12 + roles[0].scale * np.nan_to_num(motion.support).max()
        ranges = (
            scene.cameras.model_copy(update={"cut_off": 0, "fill": (0.5, 0.7)})
            if self.recipe.sequence
            else scene.cameras
        )
        heading = footing.facing(motion.pose.angles[take.frames, 0])
        return [
            cameras.roaming_camera(
                ranges,
                size,
                [role.points() for role in roles],
                heading,
                lowest,
                extreme and not self.recipe.sequence,
                random,
            )
        ]


def _apart(role: _Role, others: list[_Role]) -> bool:
    own = role.skeleton()
    return all(
        cdist(own, other.skeleton()).min() > PERSONAL_SPACE * max(role.scale, other.scale, 1) for other in others
    )


def _conditions(staging: _Staging, lens: Lens, lead: Person) -> dict[str, Any]:
    offset = lens.eye - lead.pose.position[0]
    azimuth = np.degrees(footing.bearing(offset) - footing.facing(lead.pose.angles[0, 0]))
    hard = dict(staging.hard_cases)
    return {
        "scene": staging.place.name,
        "light": "low" if hard.pop("low_light") else "normal",
        "azimuth": round(float((azimuth + 180) % 360 - 180), 1),
        "elevation": round(float(np.degrees(np.arcsin(unit(offset)[2]))), 1),
        "distance": round(float(length(offset)), 2),
        "field_of_view": round(float(2 * np.degrees(np.arctan(max(lens.width, lens.height) / 2 / lens.K[0, 0]))), 1),
        "people": len(staging.cast),
        **hard,
        "effects": asdict(staging.effects),
    }
