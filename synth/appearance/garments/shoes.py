"""Shoes."""

import numpy as np

from synth.anatomy.skeleton import JOINT
from synth.appearance.cross_sections import RING_POINTS, CrossSections
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, smoothstep
from synth.surfaces.mesh import Mesh, grid
from synth.surfaces.textures import Texture


def shoe_depth(rest_body: RestBody) -> Array:
    """How far below the shoe's collar each of the skin's vertices is, in metres."""
    return np.where(
        rest_body.coordinates.leg > 0.5,
        rest_body.coordinates.joints[JOINT["left_ankle"], 2] + 0.004 - rest_body.coordinates.vertices[:, 2],
        -1,
    )


def shoes(rest_body: RestBody, texture: Texture) -> SkinnedMesh:
    """A pair of shoes, each made of rings from toe to heel and closed at both ends."""
    lengthwise = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
    covered, pair = shoe_depth(rest_body) > 0, []
    for sign in SIDES.values():
        foot = rest_body.vertices[covered & (sign * rest_body.coordinates.vertices[:, 1] > 0)]
        low, high = foot.min(0), foot.max(0)
        levels = np.linspace(high[0] - 0.008, low[0] + 0.008, 13)
        rings = CrossSections.around(foot, np.zeros(3), lengthwise, levels, 0.4).rings(0.006)
        middles = rings.mean(1, keepdims=True)
        sole = smoothstep(rings[..., 2] - middles[..., 2], 0, -0.02 * rest_body.scale)
        rings[..., 2] += sole * (low[2] - 0.005 - rings[..., 2])
        caps = [
            [
                middles[end] + shrink * (rings[end] - middles[end]) + (way * out, 0, 0)
                for shrink, out in ((0.7, 0.012), (0.01, 0.016))
            ]
            for end, way in ((0, 1), (-1, -1))
        ]
        pair.append(np.concatenate([caps[0][::-1], rings, caps[1]]).reshape(-1, 3))
    vertices = np.concatenate(pair)
    faces = grid(len(pair[0]) // RING_POINTS, RING_POINTS)[0]
    faces = np.concatenate([faces, faces + len(pair[0])])
    side_view = vertices[:, [0, 2]] - vertices[:, [0, 2]].min(0)
    uv = (0.02 + 0.96 * side_view / side_view.max(0))[faces]
    return rest_body.attach("shoes", Mesh(vertices, faces, uv, np.ones(3), texture, roughness=0.55), covered)
