"""Canes, forearm crutches, walkers and ankle-foot orthoses. Each is made anew in every frame, on a floor at Z = 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synth.anatomy.skeleton import SEGMENT, Frames
from synth.appearance.props import BLACK, Hand
from synth.appearance.shapes import ellipsoids, onto_hull, sheets, tubes
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import UP, Points, axes_from, length, unit
from synth.surfaces.colour import colour_near, to_linear
from synth.surfaces.mesh import Mesh, merged

SHAFTS = ["b4b6ba", "b4b6ba", "202022", "5c3c22", "any"]
SHELLS = ["e8e8e4", "e8e8e4", "202022", "any"]
CANE_LENGTH = 0.465
"""As a share of stature: about the height of the grip, with the arm hanging."""
Random = np.random.Generator


def _handle(hand: Hand) -> tuple[Mesh, Points]:
    """A handle through the fist, and its front end."""
    line = hand.grip + np.outer((-0.061, -0.06, 0.06, 0.061), hand.axes[:, 0])
    return tubes(line, (0, 0.015, 0.015, 0), BLACK), line[2]


def _shaft(top: Points, hand: Hand, stature: float, random: Random) -> list[Mesh]:
    """It slants forward and outward until its tip is on the floor, and lifts off when the hand is too high."""
    full = CANE_LENGTH * stature
    drop = min(top[2], 0.985 * full)
    tip = top + np.sqrt(full**2 - drop**2) * hand.level @ (0.8, 0.6, 0) - drop * UP
    ferrule = [tip + 0.045 * unit(top - tip), tip]
    return [tubes([top, tip], 0.0105, to_linear(colour_near(random, SHAFTS))), tubes(ferrule, (0.013, 0.018), BLACK)]


def cane(hand: Hand, stature: float, random: Random) -> Mesh:
    """A cane in this hand, for someone of this stature in metres."""
    handle, top = _handle(hand)
    return merged([handle, *_shaft(top, hand, stature, random)])


def crutch(hand: Hand, stature: float, random: Random) -> Mesh:
    """A crutch in this hand, with its cuff around the forearm."""
    middle, turn = 0.3 * hand.grip + 0.7 * hand.elbow, np.linspace(0.5, 2 * np.pi - 0.5, 9)
    axes = axes_from(hand.elbow - hand.grip, hand.axes[:, 0])
    ring = 0.031 * stature * np.c_[np.cos(turn), np.sin(turn)] @ axes.T[:2]
    cuff = middle + ring + np.outer((0.025, -0.025), axes[:, 2])[:, None]
    back = hand.grip - 0.06 * hand.axes[:, 0]
    stem = tubes([cuff[0, 4], back], 0.011, BLACK)
    return merged([_handle(hand)[0], sheets(cuff[None], BLACK, False), stem, *_shaft(back, hand, stature, random)])


def walker(hands: Sequence[Hand], random: Random) -> Mesh:
    """A frame under both hands, with wheels in front. Its legs reach the floor, whatever the hands' height."""
    colour, pieces, fronts = to_linear(colour_near(random, SHAFTS)), [], []
    for hand in hands:
        height = hand.grip[2]
        side = [
            (-0.2, 0.05, -height),
            (-0.13, 0, -0.07),
            (-0.08, 0, 0),
            (0.14, 0, 0),
            (0.19, 0, -0.06),
            (0.26, 0.05, 0.06 - height),
        ]
        frame = hand.grip + np.array(side) @ hand.level.T
        braces = np.array([(1 - share) * frame[[1, 4]] + share * frame[[0, 5]] for share in (0.05, 0.42)])
        wheel = ellipsoids(frame[-1], 0.06, BLACK)
        flat = wheel.vertices - 0.75 * np.outer((wheel.vertices - frame[-1]) @ hand.level[:, 1], hand.level[:, 1])
        pieces += [tubes(frame, 0.0125, colour), tubes(braces[1], 0.01, colour), replace(wheel, vertices=flat)]
        pieces.append(tubes(hand.grip + np.outer((-0.06, 0.08), hand.level[:, 0]), 0.017, BLACK))
        fronts.append(braces[:, 1])
    return merged([*pieces, tubes(np.swapaxes(fronts, 0, 1), 0.011, colour)])


def orthosis(parts: Sequence[SkinnedMesh], meshes: Sequence[Mesh], frames: Frames, side: str, random: Random) -> Mesh:
    """A shell behind the calf and heel, with two straps, over whatever is on that leg of these posed parts."""
    shank, foot = SEGMENT[f"{side}_shank"], SEGMENT[f"{side}_foot"]
    axes, (knee, ankle) = frames.axes[0, shank], frames.joints[0, [shank, foot]]
    leg = np.concatenate(
        [
            mesh.vertices[(part.weights[:, [shank, foot]].sum(1) > 0.9) & ~np.asarray(part.hangs)]
            for part, mesh in zip(parts, meshes, strict=True)
        ]
    )
    leg, size = (
        leg[(leg - ankle) @ frames.axes[0, foot, :, 0] < np.maximum((leg - ankle) @ frames.axes[0, foot, :, 2], 0.02)],
        length(knee - ankle),
    )

    def wrapped(levels: Sequence[float], degrees: float, ease: float) -> Points:
        turn = np.pi + np.radians(np.linspace(-degrees, degrees, 11))
        outward, rings = np.c_[np.cos(turn), np.sin(turn)] @ axes.T[:2], []
        for level in levels:
            centre = ankle + level * size * axes[:, 2]
            near = leg[np.argsort(np.abs((leg - centre) @ axes[:, 2]), kind="stable")]
            band = near[: max(40, np.count_nonzero(np.abs((near - centre) @ axes[:, 2]) < 0.1 * size))]
            rings.append(
                onto_hull(band, band.mean(0) - ((band.mean(0) - centre) @ axes[:, 2]) * axes[:, 2], outward, ease)
            )
        return np.array([rings])

    shell = sheets(
        wrapped((0.76, 0.6, 0.44, 0.28, 0.12, 0, -0.1), 95, 0.004), to_linear(colour_near(random, SHELLS)), False
    )
    straps = [sheets(wrapped(levels, 180, 0.008), 0.03, False) for levels in ((0.74, 0.64), (0.24, 0.16))]
    return merged([shell, *straps])
