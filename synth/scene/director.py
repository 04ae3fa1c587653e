"""Recipe, fitted trials and index to Shot. Nothing else goes in, so any worker makes the same one."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from synth.arrays import length, unit
from synth.scene import cameras, footing
from synth.scene.casting import Role, bystanders, companions, draw_scale, keypoints_of
from synth.scene.characters import draw_character
from synth.scene.lens import Lens
from synth.scene.packs import Assets
from synth.scene.places import build_place
from synth.scene.recipe import Recipe
from synth.scene.schedule import Schedule, Take
from synth.scene.shot import Character, Effects, Person, Place, Shot
from synth.scene.splits import Source

MOST_TRACKS = 10
LOWEST_VIEW_OF_A_SKIRT = 0.5
"""In metres. From a lower camera everyone wears trousers or shorts, so that none looks up a skirt."""
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class _Staging:
    take: Take
    cast: list[tuple[Role, Character]]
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
        lead = Role(take.source, take.frames, draw_scale(recipe, take.source, who))
        roles, pool = [lead], self.schedule.pools[take.split]
        if hard["group"] or recipe.sequence:
            roles += companions(take, lead, pool)
        lenses = self._lenses(take, roles, hard["extreme_view"], view)
        if hard["group"] and not recipe.sequence:
            roles += bystanders(recipe, pool, roles, lenses, crowd)
        skirts = scene.skirts and min(lens.eye[2] for lens in lenses) > LOWEST_VIEW_OF_A_SKIRT
        cast = [
            (role, draw_character(role.source.motion, role.scale, skirts, hard["baggy"], self.assets, who))
            for role in roles
        ]

        weights = np.array([setting.weight for setting in scene.places])
        setting = scene.places[where.choice(len(weights), p=weights / weights.sum())]
        points = np.concatenate([role.points() for role in roles])
        place, occluded = build_place(setting, points, lenses, self.assets, hard["occluder"], where)
        supports = footing.supports(take.source.motion, keypoints_of(take.source), lead.scale, where)
        effects = (
            cameras.draw_effects(hard["low_light"], view)
            if scene.sensor_effects
            else Effects(exposure=-2.5 * hard["low_light"])
        )
        hard |= {"occluder": occluded, "group": len(roles) > 1, "unusual_pose": take.unusual}
        hard["extreme_view"] &= lenses[0].name == "roaming" and not recipe.sequence
        return _Staging(take, cast, replace(place, meshes=(*place.meshes, *supports)), lenses, effects, hard)

    def _lenses(self, take: Take, roles: list[Role], extreme: bool, random: Random) -> list[Lens]:
        scene, size, motion = self.recipe.scene, self.recipe.size, take.source.motion
        if scene.rig or scene.calibration:
            path = np.concatenate([role.points(take.whole[role.source.motion.valid[take.whole]]) for role in roles])
            placed = [
                cameras.placed_camera(camera, size, path, footing.travel(motion, take.whole)) for camera in scene.rig
            ]
            return placed + [cameras.calibrated_camera(camera, motion.source_to_world) for camera in scene.calibration]
        lowest = 0.12 + roles[0].scale * np.nan_to_num(motion.support).max()
        ranges = scene.cameras
        if self.recipe.sequence:  # the whole path stays in view
            ranges, extreme = ranges.model_copy(update={"cut_off": 0, "fill": (0.5, 0.7)}), False
        heading, people = footing.facing(motion.pose.angles[take.frames, 0]), [role.points() for role in roles]
        return [cameras.roaming_camera(ranges, size, people, heading, lowest, extreme, random)]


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
