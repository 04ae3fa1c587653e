"""The mean body's head as a map: its hairline, and the texture that is wrapped around it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from synth.appearance.body_coordinates import BodyCoordinates
from synth.body import makehuman_data
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, single, smoothstep, unit
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector

SIZE = 256
_AROUND = np.radians([-180, -100, -45, 45, 100, 180]), (0, 0.07, 0.23, 0.77, 0.93, 1)
_UP = np.radians([-85, -55, 30, 90]), (0, 0.1, 0.86, 1)
"""Directions from the head's centre, and their texture coordinates. The face gets most of the pixels."""
BARE_SKIN = (0.5, 0.012)
"""A place in the texture on which nothing is painted."""
HAIRLINES = {
    "low": (0.06, 0.054), "even": (0.067, 0.063), "high": (0.073, 0.076), "receding": (0.08, 0.1)
}  # fmt: skip
"""Metres above the eyes, at the middle of the forehead and at its corners."""


def above_hairline(coordinates: BodyCoordinates, points: Points, hairline: str = "low", crown: bool = True) -> Array:
    """How far points of the mean body lie inside the hair, in metres. Without `crown`, the top of the head is bald."""
    head, (middle, corner) = points - coordinates.head_centre, HAIRLINES[hairline]
    around = np.degrees(np.abs(np.arctan2(head[..., 1], head[..., 0])))
    angles = 0, 15, 38, 50, 60, 70, 80, 90, 108, 135, 180
    line = np.interp(
        around, angles, (middle, middle, corner, 0.046, 0.018, -0.016, -0.012, 0.012, -0.025, -0.06, -0.07)
    )
    ears = [
        length((points - coordinates.landmark(f"{side}_ear") - (-0.007, 0, 0.003)) * (1.25, 0.7, 1)) for side in SIDES
    ]
    depth = np.minimum(head[..., 2] - line, np.minimum(*ears) - 0.03)
    if not crown:
        depth = np.minimum(depth, np.interp(around, (45, 70, 180), (0.02, 0.055, 0.045)) - head[..., 2])
    return np.where(length(head) < 0.055, -0.05, depth)


@dataclass(frozen=True, eq=False)
class HeadMap:
    """How the head's texture lies on a body model. Images have the top row first."""

    uv: Array
    """(faces, 3, 2) for the whole skin. The rest of the body takes the texture's BARE_SKIN."""
    vertex_uv: Array
    points: Points
    """(SIZE, SIZE, 3) the place of each pixel on the mean body."""
    eyes: Array
    """1 on the pixels between the eyelids."""
    lips: Array


@cache
def head_map(coordinates: BodyCoordinates) -> HeadMap:
    """The map of a body model's head, computed once."""
    body, centre = coordinates.body, coordinates.head_centre
    x, y, z = unit(coordinates.vertices - centre).T
    vertex_uv = np.c_[np.interp(np.arctan2(y, x), *_AROUND), np.interp(np.arcsin(z), *_UP)]
    on_head = (coordinates.share("neck") > 0.5)[body.faces].all(1)
    corners = vertex_uv[body.faces]
    corners[..., 0] = np.unwrap(corners[..., 0], period=1)
    corners[..., 1] = corners[..., 1].clip(BARE_SKIN[1], 1 - BARE_SKIN[1])

    steps = (np.arange(SIZE) + 0.5) / SIZE
    around, up = np.meshgrid(np.interp(steps, *_AROUND[::-1]), np.interp(steps[::-1], *_UP[::-1]))
    outward = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1).reshape(-1, 3)
    faces = body.faces[on_head]
    head = MeshIntersector([Mesh(coordinates.vertices, faces, corners[on_head], np.ones(3))])
    hits = head.cast(centre + 0.25 * outward, -outward)
    points = centre + np.where(hits.distance < 0.25, 0.25 - hits.distance, 0.25)[:, None] * outward
    if len(body.uv):
        lips = makehuman_data.mask("lips", hits.blend(body.uv[on_head])) * (hits.distance < 0.25)
    else:
        mouth = points - coordinates.landmark("nose") + (0, 0, 0.034)
        lips = smoothstep(np.hypot(mouth[:, 1] / 0.025, mouth[:, 2] / 0.0095), 1.15, 0.8) * (mouth[:, 0] > -0.05)
    eyes = body.eyeballs[faces[hits.face, 0]] & (hits.face >= 0)
    return HeadMap(
        single(np.where(on_head[:, None, None], corners, BARE_SKIN)),
        vertex_uv,
        single(points).reshape(SIZE, SIZE, 3),
        *(single(each).reshape(SIZE, SIZE) for each in (eyes, lips)),
    )
