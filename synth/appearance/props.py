"""Things that people hold. Each is made anew in every frame, around the hand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from synth.anatomy.keypoints import KEYPOINT
from synth.anatomy.skeleton import SEGMENT, Frames
from synth.appearance.shapes import ellipsoids, placed, sheets, tubes
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, Rotations, axes_from, length, to_matrices
from synth.surfaces.colour import any_colour, to_linear
from synth.surfaces.mesh import Mesh, merged

BLACK = 0.015
Random = np.random.Generator


@dataclass(frozen=True)
class Hand:
    """A hand in the world, in metres."""

    grip: Points
    """The middle of a handle that it closes on."""
    axes: Rotations
    """Toward the thumb's side, out of the palm, and toward the wrist."""
    level: Rotations
    """The way that the person faces, outward from their body, and up."""
    elbow: Points

    @classmethod
    def of(cls, frames: Frames, keypoints: Points, side: str) -> "Hand":
        """The left or right hand of a posed skeleton with these anatomical keypoints."""
        names = "knuckle_2", "knuckle_5", "wrist", "elbow"
        index, little, wrist, elbow = keypoints[[KEYPOINT[f"{side}_{name}"] for name in names]]
        axes, knuckles = frames.axes[0, SEGMENT[f"{side}_hand"]] * (1, -SIDES[side], 1), (index + little) / 2
        level = axes_from(UP, np.cross(frames.axes[0, SEGMENT["pelvis"], :, 1], UP)) * (1, SIDES[side], 1)
        return cls(knuckles + length(knuckles - wrist) * axes @ (0, 0.46, -0.05), axes, level, elbow)


def _paint(random: Random) -> Array:
    return to_linear(any_colour(random))


def _along_x(*places: float) -> Points:
    return np.outer(places, (1, 0, 0))


def _phone(hand: Hand, random: Random) -> Mesh:
    slab = ellipsoids((0.025, 0.002, 0.0), (0.07, 0.005, 0.034), _paint(random) * 0.4, square=0.15)
    return placed(slab, hand.axes, hand.grip)


def _bottle(hand: Hand, random: Random) -> Mesh:
    line, radii = _along_x(-0.101, -0.1, 0.07, 0.105, 0.13, 0.131), (0, 0.028, 0.028, 0.013, 0.013, 0)
    return placed(tubes(line + (0, 0.008, 0), radii, _paint(random), 8), hand.axes, hand.grip)


def _ball(hand: Hand, random: Random) -> Mesh:
    radius, panels = random.uniform(0.07, 0.12), (np.arange(9)[:, None] // 3 + np.arange(14) // 2) % 3 == 0
    colours = np.where(panels[..., None], _paint(random), random.choice([(0.8, 0.8, 0.8), (0.6, 0.16, 0.03)]))
    return placed(ellipsoids((0, radius - 0.01, 0), radius, colours, 14), hand.axes, hand.grip)


def _racket(hand: Hand, random: Random) -> Mesh:
    colour, turn = _paint(random), np.linspace(0, 2 * np.pi, 19)
    head = np.c_[0.43 - 0.165 * np.cos(turn), 0 * turn, 0.125 * np.sin(turn)]
    throat = [[(0.13, 0, 0), head[row]] for row in (2, -3)]
    strings = [head[[row, -1 - row]] for row in range(2, 8)] + [
        head[[row % 18, (9 - row) % 18]] for row in range(-3, 4)
    ]
    pieces = [
        tubes(_along_x(-0.061, -0.06, 0.13), (0, 0.016, 0.014), BLACK),
        tubes(throat, 0.008, colour, 4),
        tubes(head, 0.009, colour, 4),
        tubes(strings, 0.0013, 0.7, 3),
    ]
    return placed(merged(pieces), hand.axes @ to_matrices(np.array([0, 0.6, 0])), hand.grip)


def _bag(hand: Hand, random: Random) -> Mesh:
    """It hangs straight down, clear of the leg."""
    colour, (wide, thick, tall) = _paint(random), random.uniform((0.12, 0.03, 0.1), (0.21, 0.06, 0.17))
    strap = [(-0.08, thick, -0.13), (-0.04, 0, -0.005), (0.04, 0, -0.005), (0.08, thick, -0.13)]
    outline = np.array([(1, 0.7), (0.8, 1), (-0.8, 1), (-1, 0.7), (-1, -0.7), (-0.8, -1), (0.8, -1), (1, -0.7)])
    rings = [
        np.c_[outline * (wide * x, thick * y) + (0, thick), np.full(8, -0.11 - 2 * tall * z)]
        for x, y, z in ((0.9, 0, 0), (0.92, 0.6, 0.03), (1, 1, 0.6), (1, 1, 0.97), (0.9, 0, 1))
    ]
    return placed(
        merged([sheets(np.array([rings]), colour, True), tubes(strap, 0.006, 0.5 * colour, 4)]), hand.level, hand.grip
    )


PROPS: dict[str, tuple[Callable[[Hand, Random], Mesh], str]] = {
    "phone": (_phone, "loose"),
    "bottle": (_bottle, "loose"),
    "ball": (_ball, "open"),
    "racket": (_racket, "handle"),
    "bag": (_bag, "fist"),
}
"""What makes each prop, and the grip that holds it."""
