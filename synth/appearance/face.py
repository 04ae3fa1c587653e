"""The shape of a face: its features, its age, its expression and its gaze. None of them moves a keypoint."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from synth.anatomy.skeleton import SEGMENT
from synth.appearance.body_coordinates import body_coordinates
from synth.appearance.description import Appearance
from synth.appearance.head import above_hairline
from synth.appearance.rest_body import RestBody
from synth.body import makehuman_data
from synth.body.makehuman_data import action_unit, target
from synth.body.model import Body
from synth.config.tables import table
from synth.geometry.arrays import Array, Points, single, smoothstep

FACE_TYPES = ("african", "asian", "caucasian")
"""MakeHuman's names for the three faces that it mixes."""
KEYPOINTS = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")
LID_TRAVEL = 0.55
"""The gaze, in radians below the level, at which the action unit for looking down is at full strength."""


@dataclass(frozen=True, eq=False)
class _Shapes:
    rows: Array
    """The vertices of the base mesh that any shape moves."""
    names: list[str]
    offsets: Array


@cache
def _shapes(body: Body) -> _Shapes:
    looks, coordinates = table("looks"), body_coordinates(body)
    types = np.array([target(f"macrodetails/{name}-*-young") / 2 for name in FACE_TYPES])
    lasting = dict(zip(FACE_TYPES, types - types.mean(0), strict=True))
    lasting |= {f"{name}-{end}": target(f"{name}-{end}") for name, *ends, _ in looks["features"] for end in ends}
    lasting["female"] = (target("macrodetails/*an-female-young") - target("macrodetails/*an-male-young")) / 3
    lasting["child"] = (target("macrodetails/*an-*-child") - target("macrodetails/*an-*-young")) / 6
    lasting["open"] = target("eyes/*-eye-height2-incr") + 0.5 * target("eyes/*-eye-height[13]-incr")
    lasting |= {"old": target("head/head-age-incr"), "young": target("head/head-age-decr")}
    units = {"eyeLookDown", *(unit for row in looks["expressions"].values() for unit in row["units"])}
    passing = {name: action_unit(name) for name in sorted(units)}

    rows = np.concatenate([body.skin[coordinates.head > 0.01], makehuman_data.vertex_group("helper-upper-teeth")])
    points = body.base_stack[0, rows] * coordinates.scale
    pins = KDTree(points).query([coordinates.landmark(name) for name in KEYPOINTS])[1]
    near = np.exp(-cdist(points, points[pins], "sqeuclidean") / 0.035**2)
    # The scalp and the neck stay, so that hair, hats and collars fit every face.
    free = smoothstep(above_hairline(coordinates, points), 0.015, -0.02) * body.base_weights[rows, SEGMENT["head"]]
    free[pins] = 1
    offsets = np.array([each[rows] for each in lasting.values()])
    offsets = (offsets - offsets[:, pins].mean(1, keepdims=True)) * free[:, None]
    moves = np.array([each[rows] for each in passing.values()])
    moves[:, np.isin(rows, body.skin[body.eyeballs])] = 0
    offsets = np.concatenate([offsets, moves])
    offsets -= (near * free[:, None]) @ np.linalg.solve(near[pins], offsets[:, pins])
    return _Shapes(rows, [*lasting, *passing], single(offsets))


def shape_face(rest_body: RestBody, appearance: Appearance) -> Points:
    """All the vertices of Anny's base mesh, with this person's face."""
    looks, random = table("looks"), np.random.default_rng([appearance.seed, 1])
    darkness = np.clip((0.85 - appearance.skin[0]) / 0.5, 0, 1)
    mix = random.dirichlet(0.1 + np.array([1.2 * darkness**2, 0.4 - 0.3 * darkness, 0.8 * (1 - darkness)]))
    weights = dict(zip(FACE_TYPES, 0.85 * mix, strict=True))
    for name, less, more, spread in looks["features"]:
        amount = np.clip(random.normal(0, spread), -0.8, 0.8) * np.interp(appearance.age, (4, 18), (0.4, 1))
        weights[f"{name}-{more if amount > 0 else less}"] = abs(amount)
    weights["old"], weights["young"] = np.interp(appearance.age, (35, 85), (0, 0.7)), 0.5 * (appearance.age < 14)
    weights["female"], weights["open"] = random.uniform(0.35, 0.8) * appearance.female, 0.27
    weights["child"] = np.interp(appearance.age, (5, 15), (0.6, 0))
    strength = random.uniform(0.7, 1)
    weights |= {name: strength * most for name, most in looks["expressions"][appearance.expression]["units"].items()}
    weights["eyeLookDown"] = max(appearance.gaze[1], 0) / LID_TRAVEL * ("eyeBlink" not in weights)

    shapes, vertices = _shapes(rest_body.body), rest_body.base.copy()
    amounts = single([weights.get(name, 0) for name in shapes.names])
    vertices[shapes.rows] += rest_body.head_scale * np.tensordot(amounts, shapes.offsets, 1)
    return vertices
