"""Combs locks of hair over the mean body's head. Each is a line of points, with the way that its flat side faces."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from synth.appearance.body_coordinates import BodyCoordinates
from synth.config.tables import SIDES
from synth.geometry.arrays import UP, Array, Points, dot, length, perpendicular, smoothstep, unit

STEP = 0.016
OVER_CLOTHES, OVER_EARS = 0.02, 0.013
UNDER_A_HAT = 0.006
"""How far hair stands off the scalp under a hat, in metres."""
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Bust:
    """The skin that hair lies on: the head without its ears and cavities, the neck and the upper trunk."""

    rows: Array
    points: Points
    normals: Points
    clearance: Array
    tree: KDTree

    def beneath(self, points: Points) -> tuple[Array, Points]:
        """Each point's height above the skin and what is worn on it, in metres, and the direction of that height."""
        distances, near = self.tree.query(points, 3)
        shares = 1 / (distances + 0.002) ** 2
        shares /= shares.sum(1, keepdims=True)
        heights = dot(points[:, None] - self.points[near], self.normals[near]) - self.clearance[near]
        return dot(shares, heights), unit((shares[..., None] * self.normals[near]).sum(1))


@cache
def bust(coordinates: BodyCoordinates, over_ears: bool) -> Bust:
    """The mean body's bust, for hair that falls over the ears or keeps behind them."""
    vertices, normals = coordinates.vertices, coordinates.normals
    head = vertices - coordinates.head_centre
    to_ear = np.min([length(vertices - coordinates.landmark(f"{side}_ear") + (0.008, 0, 0)) for side in SIDES], 0)
    outside = (dot(unit(head), normals) > 0.5) & (to_ear > 0.034) & (head[:, 0] < np.where(head[:, 2] > 0.015, 1, 0.05))
    rows = np.flatnonzero(np.where(coordinates.head > 0.5, outside, (head[:, 2] > -0.45) & (coordinates.arm < 0.5)))
    clearance = OVER_CLOTHES * smoothstep(head[:, 2], -0.1, -0.17) + over_ears * OVER_EARS * smoothstep(
        to_ear, 0.06, 0.035
    )
    return Bust(rows, vertices[rows], normals[rows], clearance[rows], KDTree(vertices[rows]))


def fullness(head: Points, volume: float, hat: bool) -> Array:
    """How far hair of this volume stands off the scalp, in metres, at points measured from the head's centre."""
    natural = volume * np.interp(head[..., 2], (-0.06, 0.02, 0.08), (0.45, 0.6, 1))
    return np.minimum(natural, np.interp(head[..., 2], (-0.04, -0.01), (volume, UNDER_A_HAT))) if hat else natural


def comb(
    coordinates: BodyCoordinates, style: dict[str, Any], roots: Points, ties: Points, hat: bool, random: Random
) -> tuple[Points, Points]:
    """Locks (N, K, 3) that grow from the roots, and their normals. Hair that is combed back ends at the nearest tie."""
    falls, centre, count = "ends" in style, coordinates.head_centre, len(roots)
    surface, start = bust(coordinates, falls), roots - centre
    parting, fringed = random.choice([0, 0.028, -0.028]), random.random() < style.get("fringe", 0)
    if style["comb"] == "parted":  # so that no gap opens along the parting
        roots = roots - np.outer(start[:, 1] - parting, (0, 0.85, 0)) * (np.abs(start[:, 1:2] - parting) < 0.022) * (
            start[:, 2:] > 0.05
        )
        height, normal = surface.beneath(roots)
        roots -= height[:, None] * normal
    fringe = fringed & (start[:, 0] > 0.035) & (np.abs(start[:, 1]) < 0.045)
    ahead = 0.55 * np.where(start[:, 0] > random.choice([0.01, 1]), 1, -1) * (style.get("ends", 0) < -0.15)
    goals = ties[length(roots[:, None] - ties).argmin(1)]
    layer = random.uniform(0.7, 1, count) * (np.interp(start[:, 2], (0, 0.1), (0.75, 1.1)) if falls else 1)
    stray = random.normal(0, 0.1 if falls or "tie" in style else 0.18, (count, 3))

    lines, normals = [roots], [surface.beneath(roots)[1]]
    for step in range(int((0.24 - style["ends"] if falls else 1.3 * style["length"]) / STEP) + 1):
        head = lines[-1] - centre
        if style["comb"] == "back":
            flow = unit(goals - lines[-1]) + 0.8 * UP * smoothstep(head[:, :1], 0.03, 0.08)
        else:
            flow = unit(head - (-0.055, 0.01, 0.1)) - 0.6 * UP
        if style["comb"] == "parted":
            aside = np.c_[-0.25 * np.ones(count), np.sign(start[:, 1] - parting), np.zeros(count)]
            on_top = (smoothstep(start[:, 0], -0.06, -0.02) * smoothstep(head[:, 2], 0.02, 0.07) * ~fringe)[:, None]
            flow = (1 - on_top) * flow * (0.3, 0.3, 1) + on_top * aside
            flow[:, 0] -= 1.6 * smoothstep(head[:, 0], 0.015, 0.06) * smoothstep(head[:, 2], 0.075, 0.04) * ~fringe
            flow[:, 0] += _near_shoulder(head) * ahead
            gathered = 0.05 * np.sign(head[:, 1]) * (ahead > 0)  # beside the neck in front, and on the spine behind
            flow[:, 1] += 14 * np.abs(ahead) * (gathered - head[:, 1]) * smoothstep(head[:, 2], -0.04, -0.12)
        clings = (head[:, 2] > 0.01) | (not falls)
        flow = unit(flow) + stray * clings[:, None]
        moved = lines[-1] + STEP * unit(np.where(clings[:, None], perpendicular(flow, normals[-1]), flow))
        height, normal = surface.beneath(moved)
        lift = fullness(moved - centre, style["volume"], hat) * layer * min(0.75 + 0.25 * step, 1) - height
        lines.append(moved + np.where(clings, lift, np.maximum(lift, -0.0015))[:, None] * normal)
        normals.append(normal)

    points = np.stack(lines, 1)
    heights = points[..., 2] - centre[2]
    if falls:
        ends = style["ends"] * random.uniform(0.85, 1.1) + random.normal(0, 0.012, count)
        steps = (heights > np.where(fringe, 0.03, ends)[:, None]).cumprod(1).sum(1) - random.uniform(0, 0.6, count)
    else:
        steps = (
            style["length"] * random.uniform(0.7, 1.2, count) * np.interp(start[:, 2], (-0.03, 0.07), (0.5, 1)) / STEP
        )
        if "tie" in style:
            steps = np.minimum(length(points - goals[:, None]).argmin(1), 1.2 * style["length"] / STEP)
        on_face = (points[..., 0] > centre[0] + 0.035) & (heights < 0.04)
        steps = np.minimum(steps, (~on_face).cumprod(1).sum(1) - 0.8)
    along = np.linspace(0, 1, 9 if falls else 6 if "tie" in style else 4) ** (1.35 if falls else 1)
    at = steps.clip(0.4, len(lines) - 1.001)[:, None] * along
    return _resampled(points, at), unit(_resampled(np.stack(normals, 1), at))


def _near_shoulder(head: Points) -> Array:
    """From 0 to 1: where falling hair must choose to go before or behind a shoulder."""
    across, up = np.abs(head[:, 1]), head[:, 2]
    return smoothstep(up, -0.03, -0.1) * smoothstep(up, -0.24, -0.17) * smoothstep(across, 0.03, 0.06)


def _resampled(lines: Points, at: Array) -> Points:
    rows, first = np.arange(len(lines))[:, None], at.astype(int)
    return lines[rows, first] + (at - first)[..., None] * (lines[rows, first + 1] - lines[rows, first])


def curls(roots: Points, outward: Points, size: float, random: Random) -> tuple[Points, Points]:
    """Short arcs that stand on the surface of curly hair, and their normals."""
    along = unit(perpendicular(random.standard_normal(roots.shape), outward))
    rise = size * random.uniform(0.1, 0.4, (len(roots), 1)) * outward
    points = np.stack([roots - 0.5 * size * along, roots + rise, roots + 0.6 * size * along + 0.5 * rise], 1)
    return points, np.repeat(outward[:, None], 3, 1)


def tied(tie: Points, outward: Points, bun: bool, random: Random) -> tuple[Points, Array]:
    """The middle line (K, 3) of a bun or a tail that starts at a tie, and its radius at each point, in metres."""
    along = np.linspace(0, 1, 8)
    if bun:
        size = random.uniform(0.032, 0.042)
        turn = np.pi * (0.15 + 0.85 * along)
        return tie + size * 0.8 * (0.7 - np.cos(turn))[:, None] * outward, size * np.sin(turn) + 0.001
    drop = random.uniform(0.15, 0.28)
    line = tie + 0.055 * (1 - np.exp(-7 * along))[:, None] * outward - drop * along[:, None] ** 1.7 * UP
    return line, random.uniform(0.9, 1.25) * np.array([0.012, 0.012, 0.019, 0.023, 0.023, 0.02, 0.014, 0.004])
