"""Draws everything that an image shows. Only the schedule and the index go in, so every worker draws the same."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np

from synth.body import activity
from synth.geometry.camera import Camera
from synth.packs.library import Assets
from synth.scene import camera_placement
from synth.scene.avatars import draw_avatar
from synth.scene.clip import Clip, Stranger
from synth.scene.common_view import calibration_to_world
from synth.scene.effects import Effects, draw_effects
from synth.scene.gear import equip
from synth.scene.placed_motion import PlacedMotion, bystanders, companions, draw_scale, out_of_the_floor
from synth.scene.places import build_place
from synth.scene.schedule import Schedule
from synth.scene.shot import Avatar, Person, Place, Shot
from synth.scene.supports import needs_support, supports
from synth.scene.varied_poses import vary_pose
from synth.scene.viewpoint import viewpoint

MOST_TRACKS = 10
LOWEST_VIEW_OF_A_SKIRT = 0.5
"""In metres. From a lower camera everyone wears trousers or shorts, so that none looks up a skirt."""
BYSTANDERS_POSES = ("upper_body", "sitting", "crouching", "sport")
"""A bystander who is drawn for another kind of pose gets the first of these."""
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class _Setup:
    clip: Clip
    people: list[tuple[PlacedMotion, Avatar]]
    place: Place
    cameras: list[Camera]
    effects: Effects
    hard_cases: dict[str, bool]


class SceneSampler:
    """Turns a schedule's clips into shots, by drawing their people, place, cameras and sensor effects."""

    def __init__(self, schedule: Schedule, assets: Assets | None = None) -> None:
        self.schedule, self.settings, self.assets = schedule, schedule.settings, assets or Assets()
        self._cached_setup = lru_cache(maxsize=2)(self._set_up)

    def shot(self, index: int) -> Shot:
        """What the image with this index shows."""
        first, view, step = self.schedule.locate(index)
        setup = self._cached_setup(first)
        clip, camera = setup.clip, setup.cameras[view]
        people = tuple(
            placement.person(who, step, MOST_TRACKS * clip.number + n)
            for n, (placement, who) in enumerate(setup.people, 1)
        )
        sequence: dict[str, Any] = {}
        if self.settings.sequence:
            rate = clip.trial.motion.rate
            sequence = {
                "sequence_id": self.schedule.sequence_id(index),
                "frame_index": step,
                "time": round(clip.frames[step] / rate, 6),
            }
        seed = int(np.random.default_rng([*clip.seed, 4, index]).integers(2**31))
        conditions = _conditions(setup, camera, people[0])
        if self.settings.poses.beyond_recordings:
            source = people[0].source
            conditions |= {"pose": source.get("varied", "recorded"), "mirrored": source.get("mirrored", False)}
        return Shot(index, clip.split, seed, people, setup.place, camera, setup.effects, conditions, sequence)

    def _set_up(self, first: int) -> _Setup:
        settings, scene, clip = self.settings, self.settings.scene, self.schedule.clip(first)
        chance, who, where, view, crowd = np.random.default_rng([*clip.seed, 3, clip.number]).spawn(5)
        hard = {name: bool(chance.random() < rate) for name, rate in settings.hard_cases.model_dump().items()}
        mirror, posing = np.random.default_rng([*clip.seed, 5, clip.number]).spawn(2)
        if mirror.random() < settings.poses.mirror:
            clip = clip.mirror_image()
        clip, lead = self._posed(clip, draw_scale(settings, clip.trial, who), hard["baggy"], posing)
        placements = [lead]
        if hard["group"] or settings.sequence:
            placements += companions(clip, lead, settings.people)
        cameras = self._cameras(clip, placements, hard["extreme_view"], view)
        # A bystander might be set down in the first person's steps, bicycle or couch.
        if hard["group"] and clip.stranger and not needs_support(clip.trial.motion, clip.trial.keypoints):
            stranger = partial(self._stranger, clip, hard["baggy"], crowd)
            placements += bystanders(settings.group_size, stranger, placements, cameras, crowd)
        skirts = scene.skirts and min(camera.eye[2] for camera in cameras) > LOWEST_VIEW_OF_A_SKIRT
        skirts = skirts and activity.crank_centre(clip.trial.keypoints) is None  # a saddle would poke through one
        people = []
        for each in placements:
            avatar = each.avatar or draw_avatar(
                each.trial.motion, each.scale, skirts, hard["baggy"], self.assets, who, settings.people
            )
            people.append((each, avatar))
        people = [(each, equip(each, avatar, settings.people, who)) for each, avatar in people]
        if not (settings.sequence or scene.rig or scene.calibration):
            people = [(out_of_the_floor(placement, avatar), avatar) for placement, avatar in people]

        weights = np.array([setting.weight for setting in scene.places])
        setting = scene.places[where.choice(len(weights), p=weights / weights.sum())]
        points = np.concatenate([placement.points() for placement in placements])
        place, occluded = build_place(setting, points, cameras, self.assets, hard["occluder"], where)
        beneath = [mesh for each in placements for mesh in each.placed_furniture()]
        if not lead.avatar:
            beneath += supports(clip.trial.motion, clip.trial.keypoints, clip.frames, lead.scale, where)
        hard["low_light"] &= not place.plates  # a plate has its own exposure and flaws
        effects = Effects(exposure=-1.2 * hard["low_light"])
        if scene.sensor_effects and not place.plates:
            effects = draw_effects(hard["low_light"], view)
        hard |= {"occluder": occluded, "group": len(placements) > 1, "unusual_pose": clip.unusual}
        hard["extreme_view"] &= cameras[0].name == "roaming" and not settings.sequence
        return _Setup(clip, people, replace(place, meshes=(*place.meshes, *beneath)), cameras, effects, hard)

    def _posed(
        self, clip: Clip, scale: float, baggy: bool, random: Random, bystander: bool = False
    ) -> tuple[Clip, PlacedMotion]:
        """The clip and its person, in the recorded pose or, by the job's shares, in one that was not recorded."""
        shares, recorded = self.settings.poses.kinds, (clip, PlacedMotion(clip.trial, clip.frames, scale))
        row = np.searchsorted(np.cumsum(list(shares.values())), random.random(), "right")
        if row == len(shares):
            return recorded
        kind = list(shares)[row]
        kind = BYSTANDERS_POSES[0] if bystander and kind not in BYSTANDERS_POSES else kind
        skirts = False  # none would cover someone who is upside down, or sits with their knees up
        avatar = draw_avatar(clip.trial.motion, scale, skirts, baggy, self.assets, random, self.settings.people)
        if (varied := vary_pose(clip, kind, avatar, scale, random)) is None:
            return recorded
        clip, furniture = varied
        return clip, PlacedMotion(clip.trial, clip.frames, avatar=avatar, furniture=furniture)

    def _stranger(self, clip: Clip, baggy: bool, random: Random) -> PlacedMotion | None:
        """Someone from any trial of the split. None if that trial needs more than a floor."""
        trial, frame = cast(Stranger, clip.stranger)(random.random())
        if needs_support(trial.motion, trial.keypoints):
            return None
        own = replace(clip, trial=trial, frames=np.array([frame]))
        return self._posed(own, draw_scale(self.settings, trial, random), baggy, random, bystander=True)[1]

    def _cameras(self, clip: Clip, placements: list[PlacedMotion], extreme: bool, random: Random) -> list[Camera]:
        scene, size, motion = self.settings.scene, self.settings.size, clip.trial.motion
        if scene.rig or scene.calibration:
            path = np.concatenate(
                [placement.points(clip.whole[placement.trial.motion.valid[clip.whole]]) for placement in placements]
            )
            placed = [
                camera_placement.placed_camera(camera, size, path, activity.travel(motion, clip.whole))
                for camera in scene.rig
            ]
            to_world = calibration_to_world(clip, placements[0].scale, self.settings, random)
            return placed + [camera_placement.calibrated_camera(camera, to_world) for camera in scene.calibration]
        lowest = 0.12 + placements[0].scale * np.nan_to_num(motion.support).max()
        ranges = scene.cameras
        if self.settings.sequence:  # the whole path stays in view
            ranges, extreme = ranges.model_copy(update={"cut_off": 0, "fill": (0.5, 0.7)}), False
        heading, people = (
            activity.facing(motion.pose.angles[clip.frames, 0]),
            [placement.points() for placement in placements],
        )
        return [camera_placement.roaming_camera(ranges, size, people, heading, lowest, extreme, random)]


def _conditions(setup: _Setup, camera: Camera, lead: Person) -> dict[str, Any]:
    hard = dict(setup.hard_cases)
    return {
        "scene": setup.place.name,
        "light": "low" if hard.pop("low_light") else "normal",
        **viewpoint(camera, lead),
        "people": len(setup.people),
        **hard,
        "effects": asdict(setup.effects),
    }
