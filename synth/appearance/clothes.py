"""Generated tops, trousers, skirts and shoes, made to the measure of any body."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance import tube
from synth.appearance.description import Garment
from synth.appearance.mannequin import mannequin_weights
from synth.appearance.parts import Part, RestBody
from synth.appearance.tailoring import Cut, cut
from synth.appearance.tube import Tube
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, smoothstep
from synth.surfaces.mesh import Mesh, grid, vertex_normals
from synth.surfaces.textures import Texture

SHORTEST_SLEEVE, SHORTEST_LEG = 0.15, 0.5
"""No garment is cut shorter, whatever it asks for."""


def top_cut(rest_body: RestBody, garment: Garment, over_skirt: bool, random: np.random.Generator) -> Cut:
    hem = 0.075 if over_skirt else random.choice([0.0, 0.04] if garment.looseness > 0.3 else [0.04, 0.075])
    neckline = 0.0 if garment.name == "jacket" else random.choice([0.0, 0.02])
    return cut(rest_body.body, "top", max(garment.length, SHORTEST_SLEEVE), float(hem), float(neckline))


def bottom_cut(rest_body: RestBody, garment: Garment) -> Cut:
    """Under a skirt, a lining of the same cloth goes most of the way down."""
    return cut(rest_body.body, "bottom", max(garment.length - 0.3 * garment.skirt, SHORTEST_LEG))


def _folds(random: np.random.Generator, around: Array, along: Array, count: tuple[int, int], slant: float) -> Array:
    """Ripples of about unit height around a limb or trunk."""
    waves = [
        np.sin(random.integers(*count) * around + random.normal(0, slant) * along + random.uniform(0, 7))
        * np.sin(random.uniform(4, 14) * along + around + random.uniform(0, 7))
        for _ in range(3)
    ]
    return 0.6 * np.sum(waves, axis=0)


def _hang_on_limbs(
    rest_body: RestBody, piece: Cut, points: Points, limb: str, garment: Garment, random: np.random.Generator
) -> Points:
    """How far each point moves out to a sleeve's or trouser leg's own tube."""
    coordinates, loose = rest_body.coordinates, garment.looseness
    bones = {"arm": (("upper_arm", "elbow"), ("forearm", "wrist")), "leg": (("thigh", "ankle"),)}[limb]
    share, along = (piece.sample @ getattr(coordinates, name) for name in (limb, f"along_{limb}"))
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
            hull = Tube.around(points[rows], origin, axes, np.linspace(0, reach, 18 // len(bones)), 0.13 - 0.11 * loose)
            outward, gap, around = hull.gap(points[rows])
            folds = _folds(random, around, 0.4 * along[rows], (2, 6), 30)
            out = min(1.0, 3 * loose) * gap.clip(0, 0.06) + rest_body.scale * loose * (0.012 + 0.005 * folds)
            if limb == "leg":  # the two legs press each other's cloth in
                out *= 1 - 0.85 * smoothstep(-sign * outward[:, 1], 0, 0.7)
            moves[rows] += outward * (out * (weight * blend * cuff)[rows])[:, None]
    return moves


def _sew(rest_body: RestBody, name: str, piece: Cut, moves: Points, ease: Array, garment: Garment) -> Part:
    """Move the cloth off the mannequin, by `moves` and by `ease` along its normals. Turn the hems in to the skin."""
    anchors, coordinates = piece.sample @ rest_body.vertices, rest_body.coordinates
    moves = moves + piece.sample @ vertex_normals(rest_body.mannequin, rest_body.body.faces) * ease[:, None]
    points = piece.sample @ rest_body.mannequin + moves
    rim, ends = np.unique(piece.border, return_inverse=True)
    ends = ends.reshape(-1, 2) + len(points)
    (a, b), (c, d) = piece.border.T, ends.T
    turned = np.concatenate([np.c_[b, a, c], np.c_[b, c, d]])
    rows = np.r_[np.arange(len(points)), rim]
    uv = coordinates.uv[name][piece.skin_faces]
    at_vertex = np.empty((len(points), 2))
    at_vertex[piece.faces] = uv
    shade = np.r_[np.where(np.isin(np.arange(len(points)), rim), 0.8, 1), np.full(len(rim), 0.45)]
    mesh = Mesh(
        vertices=np.concatenate([points, anchors[rim]]),
        faces=np.concatenate([piece.faces, turned]),
        uv=np.concatenate([uv, at_vertex[rows[turned[:, [0, 0, 0]]]]]),
        tint=np.repeat(shade[:, None], 3, 1),
        texture=garment.texture,
    )
    return Part(name, mesh, (piece.sample @ mannequin_weights(coordinates))[rows], anchors[rows])


def top(rest_body: RestBody, piece: Cut, garment: Garment, random: np.random.Generator) -> Part:
    coordinates, loose = rest_body.coordinates, garment.looseness
    points, height = piece.sample @ rest_body.mannequin, piece.sample @ coordinates.vertices[:, 2]
    trunk = smoothstep(piece.sample @ coordinates.arm, 0.35, 0.05)
    chest = smoothstep(height, 0.47, 0.38) * trunk
    levels = np.linspace(rest_body.height(0.46), rest_body.height(-0.02), 16)
    hull = Tube.upright(points[trunk > 0.8], levels, 0.6 * (1 - loose) ** 3 + 0.03)
    outward, gap, around = hull.gap(points)
    folds = _folds(random, around, height, (5, 12), 12)
    drape = smoothstep(height, 0.4, 0.15) * loose * rest_body.scale * (0.012 + 0.006 * folds)
    moves = outward * (chest * (gap.clip(-0.01, 0.07) + drape))[:, None]
    moves += _hang_on_limbs(rest_body, piece, points, "arm", garment, random)
    over_waistband = 0.015 * smoothstep(height, 0.26, 0.12) * trunk
    return _sew(rest_body, "top", piece, moves, (0.005 + 0.008 * loose) * rest_body.scale + over_waistband, garment)


def bottom(rest_body: RestBody, piece: Cut, garment: Garment, random: np.random.Generator) -> Part:
    garment = replace(garment, looseness=0) if garment.skirt else garment
    points, height = piece.sample @ rest_body.mannequin, piece.sample @ rest_body.coordinates.vertices[:, 2]
    moves = _hang_on_limbs(rest_body, piece, points, "leg", garment, random)
    ease = (0.004 + 0.007 * garment.looseness * smoothstep(height, 0.03, -0.1)) * rest_body.scale
    return _sew(rest_body, "bottom", piece, moves, ease, garment)


def underlayer(rest_body: RestBody, name: str, piece: Cut, garment: Garment) -> Part:
    """A top or bottom that lies close enough to the mannequin to go under a user's own garment."""
    return _sew(rest_body, name, piece, np.zeros(3), np.array([0.002 * (name == "top")]), garment)


def skirt(rest_body: RestBody, garment: Garment, random: np.random.Generator) -> Part:
    coordinates = rest_body.coordinates
    hem = -0.41 * max(garment.length, SHORTEST_LEG + 0.25)
    heights = np.linspace(0.1, hem, 18)
    levels = np.linspace(rest_body.height(0.1), rest_body.height(hem), len(heights))
    below = smoothstep(heights, 0.02, -0.25)[:, None]
    pleats = (0.003 + 0.009 * garment.looseness) * _folds(random, tube.ANGLES, heights[:, None], (6, 13), 1)
    ease = rest_body.scale * (0.006 * smoothstep(heights, 0.1, 0.03)[:, None] + below * (0.014 + pleats))
    widening = 0.09 * garment.looseness * np.maximum(-levels, 0)[:, None]
    # Lower down, whole rings follow the thigh, and then the shank.
    swing, knee = (np.repeat(smoothstep(heights, *span), tube.SIDES)[:, None] for span in ((0, -0.15), (-0.33, -0.55)))
    faces, corners = grid(len(levels), tube.SIDES)
    uv = corners * (1 / tube.SIDES, heights[1] - heights[0])
    halves = []
    for side, sign in SIDES.items():
        own = (
            (coordinates.arm < 0.1)
            & (coordinates.foot < 0.1)
            & ((sign * coordinates.vertices[:, 1] > 0) | (coordinates.vertices[:, 2] > 0))
        )
        thigh = SEGMENT[f"{side}_thigh"]
        rings = Tube.upright(rest_body.vertices[own], levels, 0.05).rings(ease)
        flare = Tube.upright(rings.reshape(-1, 3), levels, 1).rings(widening)
        mesh = Mesh(flare.reshape(-1, 3), faces, uv, np.ones(3), garment.texture)
        half = rest_body.part("skirt", mesh, own, hangs=np.repeat(heights < coordinates.crotch - 0.06, tube.SIDES))
        leg = np.eye(len(SEGMENT))[[thigh, SEGMENT[f"{side}_shank"]]]
        weights = (1 - swing) * half.weights.toarray() + swing * ((1 - knee) * leg[0] + knee * leg[1])
        halves.append(replace(half, weights=sparse.csr_array(weights)))
    return replace(halves[0], twin=halves[1])


def shoe_depth(rest_body: RestBody) -> Array:
    """How far below the shoe's collar each of the skin's vertices is."""
    return np.where(
        rest_body.coordinates.leg > 0.5,
        rest_body.coordinates.joints[JOINT["left_ankle"], 2] + 0.004 - rest_body.coordinates.vertices[:, 2],
        -1,
    )


def shoes(rest_body: RestBody, texture: Texture) -> Part:
    """Each is a tube from toe to heel, closed at both ends."""
    lengthwise = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
    covered, pair = shoe_depth(rest_body) > 0, []
    for sign in SIDES.values():
        foot = rest_body.vertices[covered & (sign * rest_body.coordinates.vertices[:, 1] > 0)]
        low, high = foot.min(0), foot.max(0)
        levels = np.linspace(high[0] - 0.008, low[0] + 0.008, 13)
        rings = Tube.around(foot, np.zeros(3), lengthwise, levels, 0.4).rings(0.006)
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
    faces = grid(len(pair[0]) // tube.SIDES, tube.SIDES)[0]
    faces = np.concatenate([faces, faces + len(pair[0])])
    side_view = vertices[:, [0, 2]] - vertices[:, [0, 2]].min(0)
    uv = (0.02 + 0.96 * side_view / side_view.max(0))[faces]
    return rest_body.part("shoes", Mesh(vertices, faces, uv, np.ones(3), texture, roughness=0.55), covered)
