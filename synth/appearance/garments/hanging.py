"""The cloth step of a skirt, by position-based dynamics (Müller et al. 2007).

The legs move from standing to the pose in a fixed number of steps, and push the cloth as they go. Nothing is carried
from one image to the next: the swing comes from the posture's pull. So any worker finds the same cloth.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.posture import Posture
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, length, rotate, smoothstep, to_matrices, unit
from synth.surfaces.mesh import Mesh

STEPS, SETTLING = 24, 8
"""While the legs move, and after."""
CLEARANCE = 0.012
"""Between a leg and the cloth's vertices, in metres."""
_LEGS = np.array([[JOINT[f"{side}_{name}"] for name in ("hip", "knee", "ankle")] for side in SIDES])
_PELVIS = SEGMENT["pelvis"]


@dataclass(frozen=True, eq=False)
class HangingCloth:
    """A tube of `rings` (rings, columns, 3) in the rest pose, whose first `held` rings follow the skin."""

    rings: Points
    held: int
    joints: Points
    radii: Array
    """Of a leg at its hip, knee and ankle, in metres."""

    def __call__(self, mesh: Mesh, posture: Posture) -> Mesh:
        """The skinned mesh, with its free rings hanging around the legs. It is solved in the pelvis's axes."""
        turn, origin = posture.turns[_PELVIS], posture.joints[_PELVIS]
        skinned = ((mesh.vertices - origin) @ turn).reshape(self.rings.shape)
        legs = (posture.joints[_LEGS] - origin) @ turn
        bones = np.diff(legs, axis=1)
        progress = np.minimum(np.arange(1, STEPS + SETTLING + 1) / STEPS, 1)
        moving = rotate(to_matrices(progress[:, None, None, None] * _swing(-UP, bones)), length(bones)[..., None] * -UP)
        path = legs[:, :1] + np.concatenate([np.zeros((len(progress), 2, 1, 3)), moving.cumsum(2)], 2)

        # Someone who sits or squats has the skirt under their thighs, and the rest hangs from the knees.
        thighs, heights = unit(bones[:, 0]), self.rings[:, 0, 2] - self.rings[self.held - 1, 0, 2]
        seated = smoothstep(thighs[:, 0].min(), 0.55, 0.9) * smoothstep(
            -heights, *length(bones[0, 0]) * np.r_[1.2, 0.9]
        )
        pull = posture.pull[[_PELVIS, *_LEGS[:, 0]]].mean(0)
        down = unit(np.r_[pull[:2], min(pull[2], -0.7)]) @ turn
        turns = to_matrices(_swing(-UP, down + seated[:, None] * (thighs.mean(0) - down)))
        spine = np.cumsum(
            turns[..., 2] * np.minimum(np.diff(heights, prepend=0), 0)[:, None] * (heights < 0)[:, None], 0
        )
        level = self.rings - heights[:, None, None] * UP
        wanted = spine[:, None] + level
        wanted += smoothstep(-heights, 0, 0.2)[:, None, None] * (level @ turns.swapaxes(1, 2) - level)
        wanted[: self.held] = skinned[: self.held]

        floor = np.r_[turn[2], posture.joints[:, 2].min() - origin[2] - 0.02]
        cloth = self.rings.copy()
        _settle(cloth, self.rings, wanted, self.held, progress, path, self.radii + CLEARANCE, floor)
        return replace(mesh, vertices=cloth.reshape(-1, 3) @ turn.T + origin)


def _swing(start: Points, end: Points) -> Points:
    """The rotation vectors that turn one direction to the others by the shortest way."""
    end = unit(end)
    return unit(np.cross(start, end)) * np.arccos(np.clip(end @ start, -1, 1))[..., None]


@njit(cache=True, error_model="numpy")
def _settle(
    cloth: Array, rest: Array, wanted: Array, held: int, progress: Array, path: Array, radii: Array, floor: Array
) -> None:
    """Each vertex falls toward its wanted place, as far as its threads, the legs and the floor allow."""
    rings, columns = cloth.shape[:2]
    for step in range(len(progress)):
        for ring in range(rings):
            for column in range(columns):
                for axis in range(3):
                    start = rest[ring, column, axis]
                    off = start + progress[step] * (wanted[ring, column, axis] - start) - cloth[ring, column, axis]
                    cloth[ring, column, axis] += off if ring < held else min(max(0.3 * off, -0.012), 0.012)
            if ring < held:
                continue
            _stiffen(cloth, wanted, ring)
            for sweep in range(3):
                for count in range(columns):
                    column = count if sweep % 2 else columns - 1 - count
                    _thread(cloth, rest, ring, column, ring, (column + 1) % columns, 0.5, 1.25)
                for column in range(columns):
                    _thread(cloth, rest, ring, column, ring - 1, column, 1.0, 1.02)
                    if sweep:
                        _collide(cloth, ring, column, path[step], radii, floor)


@njit(inline="always")
def _stiffen(cloth: Array, wanted: Array, ring: int) -> None:
    """Cloth resists bending, so a vertex that is pushed from its place takes its neighbours in the ring along."""
    columns = cloth.shape[1]
    for axis in range(3):
        for count in range(2 * columns):
            column = count if count < columns else 2 * columns - 1 - count
            left, right = column - 1, (column + 1) % columns
            beside = (
                cloth[ring, left, axis]
                - wanted[ring, left, axis]
                + cloth[ring, right, axis]
                - wanted[ring, right, axis]
            )
            cloth[ring, column, axis] = wanted[ring, column, axis] + beside / 2


@njit(inline="always")
def _thread(cloth: Array, rest: Array, a: int, b: int, c: int, d: int, share: float, stretch: float) -> None:
    """Shortens the thread from vertex (a, b) to (c, d) if it is too long. The first takes `share` of the move."""
    now = before = 0.0
    for axis in range(3):
        now += (cloth[a, b, axis] - cloth[c, d, axis]) ** 2
        before += (stretch * (rest[a, b, axis] - rest[c, d, axis])) ** 2
    if now > before:
        excess = 1 - math.sqrt(before / now)
        for axis in range(3):
            move = excess * (cloth[a, b, axis] - cloth[c, d, axis])
            cloth[a, b, axis] -= share * move
            cloth[c, d, axis] += (1 - share) * move


@njit(inline="always")
def _collide(cloth: Array, ring: int, column: int, legs: Array, radii: Array, floor: Array) -> None:
    x, y, z = cloth[ring, column, 0], cloth[ring, column, 1], cloth[ring, column, 2]
    for side in range(2):
        for bone in range(2):
            ax, ay, az = legs[side, bone, 0], legs[side, bone, 1], legs[side, bone, 2]
            bx, by, bz = legs[side, bone + 1, 0] - ax, legs[side, bone + 1, 1] - ay, legs[side, bone + 1, 2] - az
            along = min(max(((x - ax) * bx + (y - ay) * by + (z - az) * bz) / (bx * bx + by * by + bz * bz), 0.0), 1.0)
            dx, dy, dz = x - ax - along * bx, y - ay - along * by, z - az - along * bz
            radius, squared = radii[bone] + along * (radii[bone + 1] - radii[bone]), dx * dx + dy * dy + dz * dz
            if 0 < squared < radius * radius:
                push = radius / math.sqrt(squared) - 1
                x, y, z = x + push * dx, y + push * dy, z + push * dz
    below = max(floor[3] - x * floor[0] - y * floor[1] - z * floor[2], 0.0)
    cloth[ring, column, 0], cloth[ring, column, 1] = x + below * floor[0], y + below * floor[1]
    cloth[ring, column, 2] = z + below * floor[2]
