"""The cloth step of a skirt. Each ring of cloth falls from the one above it, and the legs lift it like tent poles.

Nothing is carried from one image to the next, since the swing comes from the posture's pull.
"""

from dataclasses import dataclass, replace

import numpy as np

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.posture import Posture
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, Rotations, dot, length, smoothstep, to_matrices, unit
from synth.surfaces.mesh import Mesh

CLEARANCE, CUSHION = 0.008, 0.025
"""The least distance from a leg to the cloth, and from how much farther it eases the cloth away, in metres."""
SLOPE = 0.75
"""How steeply cloth falls away on either side of a leg."""
GRIP = 0.05
"""Cloth that a leg lifts by this many metres lies along it."""
CARRIED = 0.93
"""The share of a ring's lift that the next one keeps."""
_LEGS = np.array([[JOINT[f"{side}_{name}"] for name in ("hip", "knee", "ankle")] for side in SIDES])
_PELVIS = SEGMENT["pelvis"]


@dataclass(frozen=True, eq=False)
class HangingCloth:
    """A tube of `rings` (rings, columns, 3) in the rest pose, whose first `held` rings follow the skin."""

    rings: Points
    held: int
    radii: Array
    """Of a leg at its hip, knee and ankle, in metres."""

    def __call__(self, mesh: Mesh, posture: Posture) -> Mesh:
        """The skinned mesh, with its free rings hanging around the legs. They are found in the pelvis's axes."""
        turn, origin = posture.turns[_PELVIS], posture.joints[_PELVIS]
        cloth = ((mesh.vertices - origin) @ turn).reshape(self.rings.shape)
        legs, pull = (posture.joints[_LEGS] - origin) @ turn, posture.pull[[_PELVIS, *_LEGS[:, 0]]].mean(0)
        free = self._unhindered(legs, unit(np.r_[pull[:2], min(pull[2], -0.7)]) @ turn)
        centres, turns, radii = self._poles(legs)
        angles = np.linspace(0, 2 * np.pi, cloth.shape[1], endpoint=False)
        outward = np.c_[np.cos(angles), np.sin(angles), np.zeros(len(angles))]
        for ring in range(self.held, len(cloth)):
            points = free[ring] + CARRIED * (cloth[ring - 1] - free[ring - 1])
            for centre, leg in zip(centres[ring], turns[ring], strict=True):
                local = (points - centre) @ leg
                out, aside = dot(local, outward), local[:, 0] * outward[:, 1] - local[:, 1] * outward[:, 0]
                inside = (1 + SLOPE) * radii[ring] - SLOPE * np.hypot(radii[ring], aside) - out
                lift = np.maximum(inside, 0) + np.maximum(CUSHION - np.abs(inside), 0) ** 2 / (4 * CUSHION)
                points += (lift[:, None] * outward - (np.tanh(lift / GRIP) * local[:, 2])[:, None] * UP) @ leg.T
            cloth[ring] = points
        vertices = cloth.reshape(-1, 3) @ turn.T + origin
        vertices[:, 2] = np.maximum(vertices[:, 2], posture.joints[:, 2].min() - 0.02)
        return replace(mesh, vertices=vertices)

    def _unhindered(self, legs: Points, down: Points) -> Points:
        """The rings if no leg were in their way. Someone who sits has them under the thighs as far as the knees."""
        thighs, drop = legs[:, 1] - legs[:, 0], np.maximum(self.rings[self.held - 1, 0, 2] - self.rings[:, 0, 2], 0)
        seated = (
            0.85 * smoothstep(unit(thighs)[:, 0].min(), 0.55, 0.9) * smoothstep(drop / length(thighs[0]), 1.05, 0.75)
        )
        ways = unit(down + seated[:, None] * (unit(thighs).mean(0) - down))
        spine, level = np.cumsum(ways * np.diff(drop, prepend=0)[:, None], 0), self.rings + drop[:, None, None] * UP
        return spine[:, None] + level + smoothstep(drop, 0, 0.2)[:, None, None] * (level @ _swing(down).T - level)

    def _poles(self, legs: Points) -> tuple[Points, Rotations, Array]:
        """Where each ring meets each leg (rings, 2, 3), how the leg is turned there, and its radius."""
        bones, depth = np.diff(legs, axis=1), -self.rings[:, 0, 2]
        marks = np.r_[0, np.cumsum(length(bones[0]))]
        shares = np.clip((depth[:, None] - marks[:2]) / np.diff(marks), 0, 1)
        shank = smoothstep(depth, marks[1] - 0.07, marks[1] + 0.07)[:, None, None]
        turns = _swing(unit(bones[:, 0]) + shank * (unit(bones[:, 1]) - unit(bones[:, 0])))
        centres = legs[:, 0] + np.einsum("rb,lbi->rli", shares, bones)
        return centres, turns, np.interp(depth, marks, self.radii) + CLEARANCE


def _swing(directions: Points) -> Rotations:
    """The shortest turns from straight down to these directions."""
    directions = unit(directions)
    return to_matrices(unit(np.cross(-UP, directions)) * np.arccos(np.clip(-directions[..., 2:], -1, 1)))
