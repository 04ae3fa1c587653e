"""Draws poses that were not recorded: another upper body on recorded legs, or a posture from `assets/poses.yaml`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from synth.anatomy.skeleton import HIGHEST, LOWEST, MOVED_BY, SEGMENT, SEGMENTS, Pose
from synth.body.activity import both
from synth.body.contact import CLOTHING, TOUCHING, BodySurface
from synth.body.library import load_body
from synth.body.mirroring import mirror_pose
from synth.body.model import KEYPOINT_SEGMENTS
from synth.config.tables import SIDES, mirrored, table, unsided
from synth.geometry.arrays import Array, Points, bounds, to_matrices, to_vectors
from synth.scene.clip import Clip, FittedTrial
from synth.scene.shot import Avatar
from synth.scene.supports import needs_support, platform
from synth.surfaces.mesh import Mesh

POSTURES_TRIED, ATTEMPTS = 4, 10
"""So many postures of a kind are tried, each so many times, before the recorded pose is kept."""
SEAT = np.array([[-0.2, -0.21], [0.13, 0.21]])
"""A seat's corners around the point between the hips, in metres."""
COUCH_HEIGHTS = 0.35, 0.7
CLAVICLE_SHARE = 0.2
"""How much of the arm's elevation above 30 degrees comes from the clavicle."""
ARMS_ALIKE = 0.35
"""The share of poses in which both arms are made to do the same thing."""
_UPPER_BODY = MOVED_BY[:, SEGMENT["abdomen"]]
_EVERY_SEGMENT = np.ones(len(SEGMENTS), bool)
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class _Drawn:
    pose: Pose
    moved: Array
    """True for each segment that is not where it was recorded."""
    furniture: tuple[Mesh, ...] = ()
    level: float = 0.0
    """The height of what the feet rest on, in metres; NaN in the air."""


def vary_pose(
    clip: Clip, kind: str, avatar: Avatar, scale: float, random: Random
) -> tuple[Clip, tuple[Mesh, ...]] | None:
    """Put a still's avatar, who is `scale` times the size of the recorded person, in a pose of this kind.

    Returns a clip of one frame that holds the pose at the avatar's own size, and any seat or couch under it. None if
    the kind does not suit the recorded frame, or no sound pose is found.
    """
    trial, frame = clip.trial, int(clip.frames[0])
    surface = BodySurface(load_body(avatar.body), avatar.shape)
    with threadpool_limits(1):  # the matrices are small, and results must not depend on the number of cores
        if kind == "upper_body":
            drawn = _upper_body(surface, trial, frame, scale, random)
        else:
            drawn = _posture(surface, kind, random)
    if drawn is None:
        return None
    motion = replace(
        trial.motion,
        shape=avatar.shape,
        pose=Pose(drawn.pose.angles.round(6), drawn.pose.position.round(6)),
        valid=np.ones(1, bool),
        measured=trial.motion.measured[[frame]] & ~drawn.moved[KEYPOINT_SEGMENTS],
        support=np.full((1, 2), drawn.level),
        events=(),
        markers=scale * trial.motion.markers,
    )
    varied = replace(trial, motion=motion, changes={**trial.changes, "frame": frame, "varied": kind})
    only = np.zeros(1, int)
    clip = replace(clip, trial=varied, frames=only, whole=only, partners=[], unusual=False)
    return clip, drawn.furniture


def _upper_body(surface: BodySurface, trial: FittedTrial, frame: int, scale: float, random: Random) -> _Drawn | None:
    """Only for someone who is on their feet on the floor, since anyone else may rest on the arms or trunk."""
    shoulders, wrists, hips = (both(trial.keypoints[[frame]], name)[..., 2] for name in ("shoulder", "wrist", "hip"))
    upright = shoulders.min() > hips.max() + 0.15 and min(wrists.min(), hips.min()) > 0.25
    if not upright or needs_support(trial.motion, trial.keypoints):
        return None
    recorded = trial.motion.pose[[frame]]
    for _ in range(POSTURES_TRIED * ATTEMPTS):
        angles = np.where(_UPPER_BODY[:, None], _draw_angles({}, "upper_body", random), recorded.angles)
        points = surface.posed(pose := Pose(angles, scale * recorded.position))
        if points[_UPPER_BODY[surface.segments], 2].min() > 0 and not surface.intersects_itself(points, _UPPER_BODY):
            return _Drawn(pose, _UPPER_BODY)
    return None


def _posture(surface: BodySurface, kind: str, random: Random) -> _Drawn | None:
    postures = list(table("poses")["postures"][kind].values())
    for number in random.integers(len(postures), size=POSTURES_TRIED).repeat(ATTEMPTS):
        posture, other_way = postures[number], random.random() < 0.5
        rests_on, flat = (
            [SEGMENT[mirrored(name) if other_way else name] for each in posture.get(key, ()) for name in _sides(each)]
            for key in ("rests_on", "flat")
        )
        start = Pose(_draw_angles(posture["joints"], kind, random)[None], np.zeros((1, 3)))
        angles = (mirror_pose(start) if other_way else start).angles[0]
        if heights := posture.get("in_the_air"):
            lift = random.uniform(*heights) - surface.posed(replace(start, angles=angles[None]))[:, 2].min()
            pose: Pose | None = Pose(angles[None], np.array([[0, 0, lift]]))
        else:
            pose = surface.settled(angles, rests_on, flat, posture.get("balanced", False))
        if pose is None or surface.intersects_itself(points := surface.posed(pose), _EVERY_SEGMENT):
            continue
        if posture.get("seat"):
            if height := _seat_height(points, surface.segments):
                return _Drawn(pose, _EVERY_SEGMENT, platform(SEAT, height, random))
        elif random.random() < posture.get("couch", 0):
            height, corners = random.uniform(*COUCH_HEIGHTS), bounds(points[:, :2]) + np.array([[-0.05], [0.05]])
            raised = Pose(pose.angles, pose.position + np.array([0, 0, height]))
            return _Drawn(raised, _EVERY_SEGMENT, platform(corners, height, random), height)
        else:
            return _Drawn(pose, _EVERY_SEGMENT, level=np.nan if heights else 0.0)
    return None


def _seat_height(points: Points, segments: Array) -> float | None:
    """Of a seat that the buttocks rest on, in metres. None if a limb would be in it."""
    over = ((points[:, :2] > SEAT[0] - CLOTHING) & (points[:, :2] < SEAT[1] + CLOTHING)).all(1)
    seated = np.isin(segments, [SEGMENT[name] for name in ("pelvis", *_sides("thigh"))])
    buttocks = points[over & seated & (points[:, 0] < 0.03), 2].min()
    sound = points[over & seated, 2].min() > buttocks - TOUCHING and (points[over & ~seated, 2] > buttocks).all()
    return float(buttocks - CLOTHING) if sound else None


def _sides(name: str) -> list[str]:
    """The segments that a name in the table stands for."""
    return [name] if name in SEGMENT else [f"{side}_{name}" for side in SIDES]


def _draw_angles(joints: dict[str, Any], kind: str, random: Random) -> Array:
    """(segments, 3) rotation vectors within the ranges of motion, from a posture's joints and the table's others."""
    poses = table("poses")
    everyday = random.random() < poses["everyday_arms"][kind]
    choices = list(poses["arms"]["everyday" if everyday else "active"].values())
    left, right = random.integers(len(choices), size=2)
    arms = {"left": choices[left], "right": choices[left if random.random() < ARMS_ALIKE else right]}
    drawn = np.zeros((len(SEGMENTS), 3))
    for index, name in enumerate(SEGMENTS):
        side = name.partition("_")[0]
        rows = poses["upper_body"] | arms.get(side, {}) | joints
        row = rows.get(name, rows.get(unsided(name), {}))
        sign = SIDES.get(side, 1)
        drawn[index] = np.radians([random.uniform(*row.get(axis, (0, 0))) for axis in "xyz"]) * (sign, 1, sign)
    turns = to_matrices(drawn * (1, 1, 0)) @ to_matrices(drawn * (0, 0, 1))
    for side, sign in SIDES.items():
        clavicle, arm = SEGMENT[f"{side}_clavicle"], SEGMENT[f"{side}_upper_arm"]
        elevation = max(np.hypot(*drawn[arm, :2]) - np.radians(30), 0)
        turns[clavicle] = to_matrices(np.array([sign * CLAVICLE_SHARE * elevation, 0, 0]))
        turns[arm] = turns[clavicle].T @ turns[arm]
    return to_vectors(turns).clip(LOWEST, HIGHEST)
