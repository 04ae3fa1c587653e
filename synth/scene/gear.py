"""Draws what a person has besides clothes: markers, glasses, a mask, a walking aid or something in the hand."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.landmarks import LANDMARK, LANDMARK_SEGMENTS
from synth.anatomy.skeleton import PARENTS
from synth.appearance.description import Gear
from synth.appearance.objects import held_objects
from synth.appearance.props import PROPS
from synth.body import activity
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.config.tables import SIDES, table, unsided
from synth.geometry.arrays import Array, Points, length, spread, unit
from synth.scene.people import People
from synth.scene.placed_motion import PlacedMotion
from synth.scene.posing import skeleton
from synth.scene.shot import Avatar
from synth.scene.supports import needs_support

MARKED_IN_THE_LAB = 0.55
DISPLACEMENT = 0.045
"""The standard deviation of a displaced marker from its place, along each axis, in metres."""
FASTEST_WALK = 1.9
"""In metres a second."""
_THICK_PARTS = {("pelvis", "cervical"): 0.11, ("atlas", "head_top"): 0.08} | {
    (f"{side}_{upper}", f"{side}_{lower}"): radius
    for side in SIDES
    for upper, lower, radius in (("hip", "knee", 0.055), ("knee", "ankle", 0.04))
}
"""Lines between keypoints, and how near a prop may come to each on a body 1.7 m tall, in metres."""
Random = np.random.Generator


def equip(placement: PlacedMotion, avatar: Avatar, people: People, random: Random) -> Avatar:
    """The avatar with gear that is drawn by the job's shares and suits the frames that they are shown in."""
    style, motion = avatar.appearance.outfit.style, placement.trial.motion
    marked, displaced, glasses, dark, mask, left, aided, holding = random.random(8)
    placing = "none"
    if marked < (MARKED_IN_THE_LAB * (style == "lab") if people.markers is None else people.markers):
        placing = (
            "displaced" if displaced < people.displaced_markers else "recorded" if len(motion.markers) else "standard"
        )
    aid = [*people.aids, "none"][np.searchsorted(np.cumsum(list(people.aids.values())), aided, "right")]
    side = "left" if left < (0.3 if aid == "none" else 0.5) else "right"
    gear = Gear(
        markers=() if placing == "none" else _marker_vertices(motion, placing == "displaced", random),
        glasses="none" if glasses >= people.glasses else "dark" if dark < 0.3 * (style != "lab") else "clear",
        face_mask=bool(mask < people.face_masks),
        aid=aid if aid in ("none", "orthosis") or _could_use(aid, side, placement) else "none",
        side=side,
    )
    if gear.aid == "none" and holding < people.props:
        props = random.permutation(table("looks")["props"].get(style, table("looks")["props"]["any"]))
        choices = (replace(gear, prop=str(prop)) for prop in dict.fromkeys(props))
        gear = next((choice for choice in choices if _has_room(placement, _with(avatar, choice))), gear)
    names = {key: getattr(gear, key) for key in ("aid", "prop", "glasses", "face_mask")}
    return replace(_with(avatar, gear), description=avatar.description | {"markers": placing} | names)


def _with(avatar: Avatar, gear: Gear) -> Avatar:
    """The avatar with this gear, and with their fingers closed on it."""
    grips = dict(zip(SIDES, avatar.appearance.grips, strict=True))
    if gear.prop != "none":
        grips[gear.side] = PROPS[gear.prop][1]
    grips |= dict.fromkeys(_hands_on(gear.aid, gear.side), "handle")
    return replace(avatar, appearance=replace(avatar.appearance, gear=gear, grips=(grips["left"], grips["right"])))


def _hands_on(aid: str, side: str) -> list[str]:
    return {"cane": [side], "crutches": [*SIDES], "walker": [*SIDES]}.get(aid, [])


def _marker_vertices(motion: Motion, displaced: bool, random: Random) -> tuple[int, ...]:
    """The skin's vertex under each of the recording's markers or, if it had none, of a usual full-body set."""
    body, places, segments = load_body(motion.body), motion.markers, motion.marker_segments
    if not len(places):
        rows = [row for name, row in LANDMARK.items() if unsided(name) in table("looks")["standard_markers"]]
        places, segments = body.landmarks(motion.shape)[rows], LANDMARK_SEGMENTS[rows]
    if displaced:  # a few are left off, too
        kept = random.random(len(places)) < 0.85
        places, segments = (places + random.normal(0, DISPLACEMENT, places.shape))[kept], segments[kept]
    skin, vertices = body.vertices(motion.shape), []
    for place, segment in zip(places, segments, strict=True):
        near = np.flatnonzero(
            ((body.segments == segment) | (body.segments == PARENTS[segment]) | (PARENTS[body.segments] == segment))
            & ~body.eyeballs
        )
        vertices.append(int(near[length(skin[near] - place).argmin()]))
    return tuple(dict.fromkeys(vertices))


def _could_use(aid: str, side: str, placement: PlacedMotion) -> bool:
    """Whether the person stands or walks on a level floor in all their frames, with the hands that it needs low."""
    trial, frames = placement.trial, placement.frames
    motion, points = trial.motion, trial.keypoints[frames]
    shoulders, hips, knees, toes = (activity.both(points, name) for name in ("shoulder", "hip", "knee", "mtp"))
    trunk = (shoulders - hips).mean(1)
    upright = (unit(trunk)[:, 2] > 0.85) & (unit(hips - knees)[..., 2].max(1) > 0.85) & (toes[..., 2].min(1) < 0.09)
    wrists = points[:, [KEYPOINT[f"{each}_wrist"] for each in _hands_on(aid, side)], 2]
    low = aid == "walker" or (wrists.max(1) < hips[..., 2].mean(1) + 0.4 * length(trunk)).all()
    around = np.clip(frames + np.array([[-2], [2]]), 0, len(motion.pose) - 1)
    speeds = length(np.diff(motion.pose.position[around], axis=0)) * motion.rate / 4
    if not (upright.all() and low) or (speeds > FASTEST_WALK).any():
        return False
    return not needs_support(motion, trial.keypoints) and activity.belt_velocity(motion, trial.keypoints) is None


def _has_room(placement: PlacedMotion, avatar: Avatar) -> bool:
    """Whether the prop stays above the floor and outside the body, in a hand that bears no weight."""
    stature = load_body(avatar.body).stature(avatar.shape)
    for step in spread(np.arange(len(placement.frames)), 12):
        frames, keypoints = skeleton(placement.person(avatar, step, 0))
        (prop,) = held_objects(avatar.appearance, frames, keypoints, stature)
        lowest = keypoints[:, 2].min()
        if (
            prop.vertices[:, 2].min() < max(lowest, 0) + 0.05
            or (_clearances(prop.vertices, keypoints, stature) < 0).any()
        ):
            return False
    return activity.crank_centre(placement.trial.keypoints) is None


def _clearances(points: Points, keypoints: Points, stature: float) -> Array:
    ends = keypoints[[[KEYPOINT[name] for name in pair] for pair in _THICK_PARTS]]
    distances = cdist(np.linspace(ends[:, 0], ends[:, 1], 10, axis=1).reshape(-1, 3), points).reshape(len(ends), -1)
    return np.asarray(distances.min(1) - stature / 1.7 * np.array(list(_THICK_PARTS.values())))
