"""Skin colour, face, eyes and hair."""

from dataclasses import replace
from functools import cache

import numpy as np
import trimesh
from scipy import sparse

from synth.anatomy.skeleton import SEGMENT
from synth.appearance import tube
from synth.appearance.description import Appearance
from synth.appearance.parts import Part, RestBody
from synth.appearance.tailoring import BodyCoordinates, cut
from synth.appearance.tube import Tube
from synth.geometry.arrays import Array, Points, length, smoothstep, unit
from synth.surfaces.colour import to_linear
from synth.surfaces.mesh import Mesh, grid

HAIR_THICKNESS = {
    "cropped": 0.004,
    "short": 0.015,
    "curly": 0.032,
    "bob": 0.011,
    "long": 0.011,
    "bun": 0.008,
    "ponytail": 0.008,
}
HAIR_ENDS = {"bob": -0.11, "long": -0.27}
"""Below the eyes, in metres."""


@cache
def _features(coordinates: BodyCoordinates) -> dict[str, Array]:
    """How much of each feature is on each vertex."""
    x, y, z = (coordinates.vertices - coordinates.eyes).T
    y = np.abs(y)
    eye, nose = coordinates.landmark("left_eye") - coordinates.eyes, coordinates.landmark("nose") - coordinates.eyes
    face = (coordinates.head > 0.3) * smoothstep(x, -0.05, -0.025) * ~coordinates.body.eyeballs
    mouth = nose[2] - 0.034
    arch = 0.018 - 9 * (y - eye[1] - 0.004) ** 2
    off_axis = np.hypot(y - eye[1], z)
    jaw = smoothstep(z + 0.35 * x, nose[2] - 0.006, nose[2] - 0.02) * smoothstep(z, mouth - 0.07, mouth - 0.05)
    return {
        "flush": face * np.exp(-((y - 0.04) ** 2 + (z + 0.035) ** 2) / 0.022**2)
        + face * np.exp(-(y**2 + (z - nose[2]) ** 2) / 0.014**2),
        "beard": (coordinates.head > 0.2) * jaw * smoothstep(x, -0.075, -0.055),
        "lips": face * smoothstep(np.hypot(y / 0.025, (z - mouth) / 0.0095), 1.15, 0.8),
        "brows": face
        * smoothstep(np.abs(z - arch), 0.0065, 0.002)
        * smoothstep(np.abs(y - eye[1] - 0.002), 0.028, 0.02),
        "lashes": face * smoothstep(np.hypot((y - eye[1]) / 0.016, (z - 0.001) / 0.0075), 1.25, 0.75),
        "white": coordinates.body.eyeballs * 1.0,
        "iris": coordinates.body.eyeballs * smoothstep(off_axis, 0.0085, 0.006),
        "pupil": coordinates.body.eyeballs * smoothstep(off_axis, 0.004, 0.002),
    }


def complexion(rest_body: RestBody, appearance: Appearance) -> Array:
    """Linear RGB for each of the skin's vertices."""
    skin, hair = (
        to_linear(appearance.skin),
        np.minimum(to_linear(appearance.hair.colours[0]), 0.55 * to_linear(appearance.skin)),
    )
    x, y, z = rest_body.coordinates.vertices.T
    colours = skin * (1 + 0.04 * np.sin(31 * x + 17 * z + appearance.seed % 7) * np.sin(23 * y - 29 * z))[:, None]
    paints = {
        "flush": (skin * (1, 0.8, 0.8), 0.55),
        "beard": (hair, appearance.beard),
        "lips": (skin * (0.8, 0.45, 0.5), 0.85),
        "brows": (0.7 * hair, 0.9),
        "lashes": (0.25 * hair, 0.75),
        "white": (np.array([0.6, 0.57, 0.54]), 1),
        "iris": (to_linear(appearance.eyes), 1),
        "pupil": (np.zeros(3), 1),
    }
    for name, (colour, strength) in paints.items():
        share = _features(rest_body.coordinates)[name]
        rows = np.flatnonzero(share > 0.01)
        colours[rows] += strength * share[rows, None] * (colour - colours[rows])
    return colours


def hair(rest_body: RestBody, appearance: Appearance, random: np.random.Generator) -> list[Part]:
    if appearance.hair_style == "bald":
        return []
    coordinates = rest_body.coordinates
    piece = cut(rest_body.body, "scalp", float(random.choice([0.045, 0.056, 0.066])))
    anchors = piece.sample @ rest_body.vertices
    centre = rest_body.vertices[coordinates.head > 0.9].mean(0) * (0, 0, 1) + anchors.mean(0) * (1, 1, 0)
    outward = unit(anchors - centre)
    waves = np.sin(anchors @ random.normal(0, 70, (3, 4)) + random.uniform(0, 7, 4)).mean(1)
    fullness = smoothstep(piece.sample @ piece.depth, -0.004, 0.03) * (0.75 + 0.35 * outward[:, 2] + 0.35 * waves)
    thickness = 0.0015 + HAIR_THICKNESS[appearance.hair_style] * random.uniform(0.7, 1.3) * fullness
    cap = Mesh(
        anchors + outward * thickness[:, None],
        piece.faces,
        coordinates.uv["hair"][piece.skin_faces],
        np.ones(3),
        appearance.hair,
    )
    parts = [Part("hair", cap, sparse.csr_array(piece.sample @ rest_body.body.skinning), anchors)]
    if appearance.hair_style in HAIR_ENDS:
        parts.append(_falling(rest_body, cap, HAIR_ENDS[appearance.hair_style], random))
    if appearance.hair_style in ("bun", "ponytail"):
        parts.append(_tied(rest_body, cap, appearance.hair_style == "bun"))
    return parts


def _falling(rest_body: RestBody, cap: Mesh, end: float, random: np.random.Generator) -> Part:
    """A curtain from the crown, open at the face and gathered behind the shoulders."""
    coordinates = rest_body.coordinates
    drops = np.linspace(0.06, end, 12)
    levels = np.linspace(
        rest_body.height(coordinates.eyes[2] + drops[0]), rest_body.height(coordinates.eyes[2] + end), len(drops)
    )
    behind = (
        (np.abs(coordinates.vertices[:, 1]) < 0.085)
        & (coordinates.vertices[:, 0] < coordinates.head_centre[0] + 0.03)
        & (coordinates.vertices[:, 2] > 0.3)
    )
    hull = Tube.upright(np.concatenate([cap.vertices, rest_body.vertices[behind]]), levels, 0.12)
    ease = np.interp(-drops, [-0.06, -0.02, 0.12, 0.2], [-0.012, 0.002, 0.006, 0.024])[:, None]
    rings = hull.rings(ease + 0.002 * random.standard_normal(tube.SIDES))
    opening = np.interp(-drops, [-0.06, 0, 0.1, 0.18], [0.9, 1.15, 1.25, 2.2]) / (2 * np.pi) * tube.SIDES
    columns = np.linspace(opening, tube.SIDES - opening, 22, axis=1)
    vertices = np.array(
        [
            [np.interp(at, np.arange(tube.SIDES), axis) for axis in ring.T]
            for at, ring in zip(columns, rings, strict=True)
        ]
    )
    vertices = vertices.transpose(0, 2, 1)
    vertices[-1, :, 2] += random.uniform(-0.012, 0.012, 22)
    faces, corners = grid(len(drops), 22, closed=False)
    mesh = replace(cap, vertices=vertices.reshape(-1, 3), faces=faces, uv=corners * (0.035, -0.07))
    on_back = np.repeat(smoothstep(drops, -0.06, -0.2), 22)[:, None]
    own = np.eye(len(SEGMENT))[[SEGMENT["head"], SEGMENT["thorax"]]]
    return replace(
        rest_body.part("hair", mesh, behind), weights=sparse.csr_array((1 - on_back) * own[0] + on_back * own[1])
    )


def _tied(rest_body: RestBody, cap: Mesh, bun: bool) -> Part:
    ball = trimesh.creation.icosphere(2)
    root: Points = cap.vertices[np.argmax(cap.vertices @ (-1, 0, 0.6 if bun else 0.1) - 3 * np.abs(cap.vertices[:, 1]))]
    size, shift = ((0.036, 0.04, 0.036), (-0.012, 0, 0.008)) if bun else ((0.024, 0.028, 0.1), (-0.018, 0, -0.065))
    vertices = root + np.asarray(ball.vertices) * size + shift
    uv = np.c_[0.3 * ball.vertices[:, 1], length(vertices - root)][ball.faces]
    return rest_body.part(
        "hair", replace(cap, vertices=vertices, faces=np.asarray(ball.faces), uv=uv), rest_body.coordinates.head > 0.99
    )
