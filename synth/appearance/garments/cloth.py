"""What generated garments share: folds, hanging from a limb, and hems."""

import numpy as np

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.cross_sections import CrossSections
from synth.appearance.mannequin import mannequin_weights
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.skin_regions import SkinRegion
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, smoothstep
from synth.surfaces.mesh import Mesh, vertex_normals


def folds(random: np.random.Generator, around: Array, along: Array, count: tuple[int, int], slant: float) -> Array:
    """Ripples of about unit height, at angles `around` a limb or trunk and distances `along` it."""
    waves = [
        np.sin(random.integers(*count) * around + random.normal(0, slant) * along + random.uniform(0, 7))
        * np.sin(random.uniform(4, 14) * along + around + random.uniform(0, 7))
        for _ in range(3)
    ]
    return 0.6 * np.sum(waves, axis=0)


def hang_on_limb(
    rest_body: RestBody, region: SkinRegion, points: Points, limb: str, garment: Garment, random: np.random.Generator
) -> Points:
    """How far each point moves out, in metres, as a sleeve (`limb` is arm) or trouser leg (leg) hangs loose."""
    coordinates, loose = rest_body.coordinates, garment.looseness
    bones = {"arm": (("upper_arm", "elbow"), ("forearm", "wrist")), "leg": (("thigh", "ankle"),)}[limb]
    share, along = (region.sample @ getattr(coordinates, name) for name in (limb, f"along_{limb}"))
    start = (0.1, 0.5) if limb == "arm" else (0.18, 0.45)
    weight = smoothstep(share, 0.5, 0.9) * smoothstep(along, *start)
    cuff = 1 - 0.7 * smoothstep(along, 1.65, 1.95) * (limb == "arm" or random.random() < 0.3)
    moves = np.zeros_like(points)
    for side, sign in SIDES.items():
        for index, (segment, end) in enumerate(bones):
            blend = np.ones_like(along) if len(bones) == 1 else smoothstep(along, *((1.15, 0.85), (0.85, 1.15))[index])
            rows = np.flatnonzero((sign * points[:, 1] > 0) & (weight * blend > 0))
            if len(rows) < 20:
                continue
            origin, axes = (
                rest_body.shape.joints[SEGMENT[f"{side}_{segment}"]],
                rest_body.body.bind[SEGMENT[f"{side}_{segment}"]],
            )
            reach = (rest_body.shape.joints[JOINT[f"{side}_{end}"]] - origin) @ axes[:, 2]
            hull = CrossSections.around(
                points[rows], origin, axes, np.linspace(0, reach, 18 // len(bones)), 0.13 - 0.11 * loose
            )
            outward, gap, around = hull.gap(points[rows])
            ripples = folds(random, around, 0.4 * along[rows], (2, 6), 30)
            out = min(1.0, 3 * loose) * gap.clip(0, 0.06) + rest_body.scale * loose * (0.012 + 0.005 * ripples)
            if limb == "leg":  # the two legs press each other's cloth in
                out *= 1 - 0.85 * smoothstep(-sign * outward[:, 1], 0, 0.7)
            moves[rows] += outward * (out * (weight * blend * cuff)[rows])[:, None]
    return moves


def sew(
    rest_body: RestBody, name: str, region: SkinRegion, moves: Points, ease: Array, garment: Garment
) -> SkinnedMesh:
    """Move the cloth off the mannequin, by `moves` and by `ease` along its normals. Turn the hems in to the skin."""
    anchors, coordinates = region.sample @ rest_body.vertices, rest_body.coordinates
    moves = moves + region.sample @ vertex_normals(rest_body.mannequin, rest_body.body.faces) * ease[:, None]
    points = region.sample @ rest_body.mannequin + moves
    rim, ends = np.unique(region.border, return_inverse=True)
    ends = ends.reshape(-1, 2) + len(points)
    (a, b), (c, d) = region.border.T, ends.T
    turned = np.concatenate([np.c_[b, a, c], np.c_[b, c, d]])
    rows = np.r_[np.arange(len(points)), rim]
    uv = coordinates.uv[name][region.skin_faces]
    at_vertex = np.empty((len(points), 2))
    at_vertex[region.faces] = uv
    shade = np.r_[np.where(np.isin(np.arange(len(points)), rim), 0.8, 1), np.full(len(rim), 0.45)]
    mesh = Mesh(
        vertices=np.concatenate([points, anchors[rim]]),
        faces=np.concatenate([region.faces, turned]),
        uv=np.concatenate([uv, at_vertex[rows[turned[:, [0, 0, 0]]]]]),
        tint=np.repeat(shade[:, None], 3, 1),
        texture=garment.texture,
    )
    return SkinnedMesh(name, mesh, (region.sample @ mannequin_weights(coordinates))[rows], anchors[rows])


def underlayer(rest_body: RestBody, name: str, region: SkinRegion, garment: Garment) -> SkinnedMesh:
    """A top or bottom that lies close enough to the mannequin to go under a user's own garment."""
    return sew(rest_body, name, region, np.zeros(3), np.array([0.002 * (name == "top")]), garment)
