"""What stands on a force plate in each frame, judged from the fitted body and from other people's markers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import MOVED_BY, SEGMENT, forward_kinematics
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, Rotations, axes_from, blocks, length

TOUCHING = 0.04
"""A part of the body that is fitted this near to a plate's surface, in metres, may rest on it."""
STANDING = 0.06
"""A foot that bears a load is fitted no farther from the surface, whatever its shoe."""
MARGIN = 0.01
"""The error of a fitted outline, along the surface."""
MARKER_REACH = 0.2
"""How far another person's foot can be from its markers."""
SWINGING = 1.0
"""Metres a second. A foot that moves so much faster than the other carries nothing, however low it passes."""
SETTLING_SECONDS = 0.04
"""A plate is shared for so long before anything else is seen to touch it, and after."""
_SOLE_GRID, _BODY_GRID = 0.02, 0.06


@dataclass(frozen=True)
class Surface:
    """The top of a plate, in the world."""

    centre: Points
    axes: Rotations
    """Along its sides, and up."""
    half: Array
    """Half the length of each side."""

    @classmethod
    def of(cls, corners: Points) -> "Surface":
        """From its corners (4, 3), in order around it."""
        sides = corners[0] - corners[1], corners[0] - corners[3]
        normal = np.cross(*sides)
        return cls(corners.mean(0), axes_from(normal * np.sign(normal @ UP), sides[0]), length(np.array(sides)) / 2)

    def local(self, points: Points) -> Points:
        """World points in its axes."""
        return (points - self.centre) @ self.axes

    def beyond(self, local: Points) -> Array:
        """How far points in its axes are outside its edges, which is negative over it."""
        return np.asarray((np.abs(local[..., :2]) - self.half).max(-1))

    def near(self, local: Points, margin: float, height: float | Array) -> Array:
        """Which points are over it, or within the margin, and no higher. Those far beneath are on a lower step."""
        return (self.beyond(local) < margin) & (local[..., 2] < height) & (local[..., 2] > -2 * STANDING)


@dataclass(frozen=True)
class Contacts:
    """How the people in a recording meet one plate. Feet are left, then right."""

    empty: Array
    """(F,) surely nobody is on it."""
    touches: Array
    """(F, 2) the foot may rest on it."""
    alone: Array
    """(F, 2) the whole foot is on it, and nothing else is."""
    only_support: Array
    """(F, 2) besides, the other foot is in the air."""


class Outline:
    """Points on a fitted person's soles and on the rest of their skin, through a motion."""

    def __init__(self, motion: Motion, others: Points) -> None:
        """`others` (F, M, 3) are the markers of the other people in the recording."""
        self.motion, self.others, self._body = motion, others, load_body(motion.body)
        body, skin = self._body, self._body.vertices(motion.shape)
        height = skin[:, 2] - skin[:, 2].min()
        feet = [MOVED_BY[body.segments, SEGMENT[f"{side}_foot"]] & (height < 0.03) for side in SIDES]
        parts = [_thinned(skin[:, :2], foot, _SOLE_GRID) for foot in feet] + [_thinned(skin, height > 0.2, _BODY_GRID)]
        self._segments = [body.segments[rows] for rows in parts]
        self._local = [body.to_local(skin[rows], body.segments[rows], motion.shape.joints) for rows in parts]

    def points(self, frames: slice | Array) -> list[Points]:
        """(frames, N, 3) for the left sole, the right sole and the rest."""
        posed = forward_kinematics(self.motion.pose[frames], self._body.bones(self.motion.shape.joints))
        return [posed.to_world(*part) for part in zip(self._segments, self._local, strict=True)]

    @cached_property
    def known(self) -> Array:
        """(F,) whether markers place both feet."""
        ankles = [KEYPOINT[f"{side}_ankle"] for side in SIDES]
        return np.asarray(self.motion.valid & self.motion.measured[:, ankles].all(1))

    def contacts(self, surface: Surface) -> Contacts:
        """Who stands on a plate in each frame."""
        judged = zip(*(self._judge(surface, block) for block in blocks(len(self.known), 1024)), strict=True)
        empty, touches, whole, lifted, crowded = map(np.concatenate, judged)
        frames = 2 * round(SETTLING_SECONDS * self.motion.rate) + 1
        shared = ndimage.maximum_filter1d(touches[:, ::-1] | crowded[:, None], frames, axis=0)
        alone = whole & ~shared & self.known[:, None]
        return Contacts(empty & self.known, touches & self.known[:, None], alone, alone & lifted[:, ::-1])

    def _judge(self, surface: Surface, block: slice) -> tuple[Array, ...]:
        wider = np.arange(block.start - 1, block.stop + 1).clip(0, len(self.known) - 1)
        *soles, rest = map(surface.local, self.points(wider))
        velocities = [(sole[2:] - sole[:-2]) * self.motion.rate / 2 for sole in soles]
        soles, rest = [sole[1:-1] for sole in soles], rest[1:-1]
        rows, lowest = np.arange(len(rest)), [sole[..., 2].argmin(1) for sole in soles]
        heights = np.stack([sole[rows, point, 2] for sole, point in zip(soles, lowest, strict=True)], 1)
        floor = heights.min(1, keepdims=True).clip(0, STANDING)
        touches, lifted = np.empty((2, len(rest), 2), bool)
        for foot, other in (0, 1), (1, 0):
            ground = velocities[other][rows, lowest[other], None]  # on a treadmill it moves
            swings = (length(velocities[foot]) > SWINGING) & (length(velocities[foot] - ground) > SWINGING)
            swings &= (length(velocities[foot]) > length(ground)) | (soles[foot][..., 2] > heights[:, [other]] + MARGIN)
            touches[:, foot] = (surface.near(soles[foot], MARGIN, floor + TOUCHING) & ~swings).any(1)
            lifted[:, foot] = swings.all(1) | (heights[:, foot] > heights[:, other] + STANDING)
        whole = np.stack([surface.beyond(sole).max(1) < 0 for sole in soles], 1) & (np.abs(heights) < STANDING)
        crowded = surface.near(rest, _BODY_GRID / 2, STANDING).any(1)
        crowded |= surface.near(surface.local(self.others[block]), MARKER_REACH, MARKER_REACH).any(1)
        empty = ~crowded & ~surface.near(np.concatenate(soles, 1), TOUCHING, 2 * STANDING).any(1)
        return empty, touches, whole, lifted, crowded

    def distances(self, foot: int, frames: Array, surface: Surface, points: Points) -> Array:
        """Along a plate, how far a point in each of these frames is from the nearest point of a sole."""
        offsets = (self.points(frames[block])[foot] - points[block, None] for block in blocks(len(frames), 1024))
        return np.concatenate([[], *(length(each @ surface.axes[:, :2]).min(1) for each in offsets)])


def _thinned(points: Array, chosen: Array, grid: float) -> Array:
    """One of the chosen points from each cell of a grid, and the outermost ones."""
    rows = np.flatnonzero(chosen)
    cells = np.unique(np.floor(points[rows] / grid), axis=0, return_index=True)[1]
    return rows[np.unique(np.r_[cells, points[rows].argmin(0), points[rows].argmax(0)])]
