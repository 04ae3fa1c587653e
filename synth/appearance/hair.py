"""Generated hair: a cap on the scalp and, for some styles, a length that falls or is tied."""

from dataclasses import replace

import numpy as np
import trimesh
from scipy import sparse

from synth.anatomy.skeleton import SEGMENT
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.cross_sections import RING_POINTS, CrossSections
from synth.appearance.description import Appearance
from synth.appearance.rest_body import RestBody
from synth.appearance.skin_regions import skin_region
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, smoothstep, unit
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


def _scalp(coordinates: BodyCoordinates, forehead: float) -> Array:
    """Depth inside a hairline that is this many metres above the eyes."""
    head = coordinates.vertices - coordinates.head_centre
    around = np.degrees(np.abs(np.arctan2(head[:, 1], head[:, 0])))
    hairline = np.interp(
        around, [0, 35, 58, 72, 88, 108, 135, 180], [forehead, forehead, 0.03, 0, 0.012, -0.03, -0.06, -0.07]
    )
    centres = [coordinates.landmark(f"{side}_ear") for side in SIDES]
    ears = np.min([length(coordinates.vertices - centre - (-0.004, 0, 0.003)) for centre in centres], 0) - 0.03
    return np.where(coordinates.body.eyeballs | (length(head) < 0.05), -0.05, np.minimum(head[:, 2] - hairline, ears))


def hair(rest_body: RestBody, appearance: Appearance, random: np.random.Generator) -> list[SkinnedMesh]:
    """The meshes of the person's hair style: none, the cap, or the cap and a length of hair."""
    if appearance.hair_style == "bald":
        return []
    coordinates = rest_body.coordinates
    region = skin_region(rest_body.body, _scalp, float(random.choice([0.045, 0.056, 0.066])))
    anchors = region.sample @ rest_body.vertices
    centre = rest_body.vertices[coordinates.head > 0.9].mean(0) * (0, 0, 1) + anchors.mean(0) * (1, 1, 0)
    outward = unit(anchors - centre)
    waves = np.sin(anchors @ random.normal(0, 70, (3, 4)) + random.uniform(0, 7, 4)).mean(1)
    fullness = smoothstep(region.sample @ region.depth, -0.004, 0.03) * (0.75 + 0.35 * outward[:, 2] + 0.35 * waves)
    thickness = 0.0015 + HAIR_THICKNESS[appearance.hair_style] * random.uniform(0.7, 1.3) * fullness
    cap = Mesh(
        anchors + outward * thickness[:, None],
        region.faces,
        coordinates.uv["hair"][region.skin_faces],
        np.ones(3),
        appearance.hair,
    )
    parts = [SkinnedMesh("hair", cap, sparse.csr_array(region.sample @ rest_body.body.skinning), anchors)]
    if appearance.hair_style in HAIR_ENDS:
        parts.append(_falling(rest_body, cap, HAIR_ENDS[appearance.hair_style], random))
    if appearance.hair_style in ("bun", "ponytail"):
        parts.append(_tied(rest_body, cap, appearance.hair_style == "bun"))
    return parts


def _falling(rest_body: RestBody, cap: Mesh, end: float, random: np.random.Generator) -> SkinnedMesh:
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
    hull = CrossSections.upright(np.concatenate([cap.vertices, rest_body.vertices[behind]]), levels, 0.12)
    ease = np.interp(-drops, [-0.06, -0.02, 0.12, 0.2], [-0.012, 0.002, 0.006, 0.024])[:, None]
    rings = hull.rings(ease + 0.002 * random.standard_normal(RING_POINTS))
    opening = np.interp(-drops, [-0.06, 0, 0.1, 0.18], [0.9, 1.15, 1.25, 2.2]) / (2 * np.pi) * RING_POINTS
    columns = np.linspace(opening, RING_POINTS - opening, 22, axis=1)
    vertices = np.array(
        [
            [np.interp(at, np.arange(RING_POINTS), axis) for axis in ring.T]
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
        rest_body.attach("hair", mesh, behind), weights=sparse.csr_array((1 - on_back) * own[0] + on_back * own[1])
    )


def _tied(rest_body: RestBody, cap: Mesh, bun: bool) -> SkinnedMesh:
    ball = trimesh.creation.icosphere(2)
    root: Points = cap.vertices[np.argmax(cap.vertices @ (-1, 0, 0.6 if bun else 0.1) - 3 * np.abs(cap.vertices[:, 1]))]
    size, shift = ((0.036, 0.04, 0.036), (-0.012, 0, 0.008)) if bun else ((0.024, 0.028, 0.1), (-0.018, 0, -0.065))
    vertices = root + np.asarray(ball.vertices) * size + shift
    uv = np.c_[0.3 * ball.vertices[:, 1], length(vertices - root)][ball.faces]
    return rest_body.attach(
        "hair", replace(cap, vertices=vertices, faces=np.asarray(ball.faces), uv=uv), rest_body.coordinates.head > 0.99
    )
