"""Other people with the same skeleton."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import JOINTS, MOVED_BY, SEGMENT
from synth.body.anny import FEATURES, GIRTHS, _population
from synth.body.growth import scaled_stature, usual
from synth.body.model import Body, Shape, blend
from synth.config.tables import unsided
from synth.geometry.arrays import Array, Points
from synth.surfaces.kernels import cross, dot, kernel, triple
from synth.surfaces.mesh import face_normals

_LEGS = {
    "hip": 0.006,
    "knee": 0.004,
    "ankle": 0.003,
    "mtp": 0.003,
    "heel_sole": 0.002,
    "ball_sole": 0.002,
    "heel": 0.004,
}
_WHOLE = _LEGS | {
    "shoulder": 0.005, "elbow": 0.004, "wrist": 0.003, "cervical": 0.008, "atlas": 0.008, "nose": 0.006, "ear": 0.006
}  # fmt: skip
"""How closely, in metres, the new body follows the old one at each of these joints and landmarks."""
_UPPER_BODY = MOVED_BY[:, SEGMENT["abdomen"]]
DENSITY = 1000
"""Of a living body with air in its lungs, in kg/m³."""
KEPT_VARIETY = 0.4
"""How much is kept of the differences in Anny's examples' heads, and its children's girths, which exceed people's."""


@dataclass(frozen=True)
class Build:
    """What a body is asked to be: its age in years, its sex, and its body mass index in kg/m²."""

    age: float
    female: bool
    bmi: float


def body_mass_index(body: Body, shape: Shape) -> float:
    """In kg/m², from the volume of the skin."""
    return DENSITY * _volume(body.vertices(shape), body.faces) / body.stature(shape) ** 2


@kernel
def _volume(vertices: Points, faces: Array) -> float:
    total = 0.0
    for face in faces:
        total += dot(triple(vertices[face[0]]), cross(triple(vertices[face[1]]), triple(vertices[face[2]])))
    return total / 6


@dataclass(frozen=True, eq=False)
class _Examples:
    coefficients: Array
    statures: Array
    ages: Array | float = np.nan
    plumpness: Array | float = np.nan
    """Roughly, the body mass index as a multiple of what is usual at that age."""


@cache
def _examples(body: Body) -> _Examples:
    """The model's example people. Only Anny says how old and how heavy they are."""
    statures = np.array([body.stature(body.shape(person)) for person in body.people])
    if body.name != "anny":
        return _Examples(body.people, statures)
    phenotypes, changes = _population()
    # Anny's own calibration of its age parameter up to 11 years, and MakeHuman's for adults.
    ages = np.interp(phenotypes["age"], (0.05, 0.215, 0.415, 0.6, 0.67, 1), (1, 4, 11, 15, 20, 90))
    plumpness = np.interp(phenotypes["weight"], (0, 0.6, 0.75, 1), (0.75, 0.92, 1, 1.45))
    causes = np.array([*(changes[name] for name in FEATURES + GIRTHS), *phenotypes.values(), np.ones(len(ages))]).T
    effects = np.linalg.lstsq(causes, body.people, rcond=None)[0]
    heads, girths = slice(len(FEATURES)), slice(len(FEATURES), len(FEATURES + GIRTHS))
    surplus = causes[:, heads] @ effects[heads] + (ages[:, None] < 16) * causes[:, girths] @ effects[girths]
    return _Examples(body.people - (1 - KEPT_VARIETY) * surplus, statures, ages, plumpness)


def _kept_points(body: Body, kept: dict[str, float]) -> tuple[Array, Array]:
    """The stack of these points' coordinates, and then of the crown's height, with each number's tolerance."""
    names = [unsided(name) for name in (*JOINTS, *LANDMARK)]
    rows = [row for row, name in enumerate(names) if name in kept]
    stack = np.concatenate([body.joint_stack, body.landmark_stack], 1)[:, rows].reshape(len(body.joint_stack), -1)
    crown = body.landmark_stack[:, LANDMARK["head_top"], 2]
    return np.c_[stack, crown], np.r_[np.repeat([kept[names[row]] for row in rows], 3), 0.004]


@cache
def _conditioning(body: Body, legs_only: bool) -> tuple[Array, Array]:
    """The stack of the kept points, and the gain that moves a body toward them."""
    stack, tolerances = _kept_points(body, _LEGS if legs_only else _WHOLE)
    if legs_only:
        tolerances[1:-1:3] = 1  # the width of the stance goes with the age
    # The coefficients that no example uses stretch single bones, which is better than changing a face or a figure.
    give = np.where(body.people.any(0), 0.16 if legs_only else 0.2, 2.0)[:, None] ** 2
    give[-1] = 0.3**2  # but the last scales everything
    return stack, give * stack[1:] @ np.linalg.inv(stack[1:].T @ (give * stack[1:]) + np.diag(tolerances**2))


@cache
def _fattening(body: Body) -> tuple[Array, Points]:
    """The likeliest change, of coefficients and of skin, that adds a cubic metre and moves no kept point."""
    skin = body.base_stack[:, body.skin]
    areas = face_normals(skin[0], body.faces).repeat(3, 0) / 6
    gradient = np.tensordot(skin[1:], np.stack([np.bincount(body.faces.ravel(), axis) for axis in areas.T], 1), 2)
    stack, tolerances = _kept_points(body, _WHOLE)
    fixed = stack[1:] / tolerances
    direction = np.linalg.solve(np.eye(len(gradient)) + fixed @ fixed.T, gradient * body.people.any(0))
    direction /= direction @ gradient
    return direction, np.tensordot(direction, skin[1:], 1)


def vary(body: Body, shape: Shape, scale: float, build: Build, random: np.random.Generator) -> Shape:
    """Draw a body of this build that has the shape's joint centres, scaled.

    If the scale turns an adult into a child, or the reverse, only the legs are kept, so that the feet stay planted.
    The pelvis, trunk, arms and head then have the new age's proportions.
    """
    recorded, examples = body.stature(shape), _examples(body)
    stature = scaled_stature(recorded, scale)
    regrown = abs(stature / (scale * recorded) - 1) > 0.003
    stack, gain = _conditioning(body, regrown)
    unlike = 0.25 * np.abs(np.log(examples.ages / build.age))
    unlike += 0.4 * np.abs(np.log(examples.plumpness * usual("bmi", build.age) / build.bmi))
    distance = np.abs(examples.statures - stature) + np.nan_to_num(unlike) + ((body.femininity > 0.5) != build.female)
    example = examples.coefficients[random.choice(np.argsort(distance, kind="stable")[: 6 if build.age < 16 else 20])]
    wanted = scale * blend(stack, shape.coefficients)
    if regrown:
        wanted[-1] += stature - scale * recorded
    varied = body.shape(example + gain @ (wanted - blend(stack, example)))
    vertices, (fatter, swelling) = body.vertices(varied), _fattening(body)
    volume, slope = _volume(vertices, body.faces), 1.0
    for _ in range(3):  # the secant method
        step = (build.bmi * body.stature(varied) ** 2 / DENSITY - volume) / slope
        if abs(step) < 0.002 * volume:
            break
        varied, vertices = body.shape(varied.coefficients + step * fatter), vertices + step * swelling
        before, volume = volume, _volume(vertices, body.faces)
        slope = (volume - before) / step
    joints = scale * shape.joints
    if regrown:
        joints[_UPPER_BODY], joints[:, 1] = varied.joints[_UPPER_BODY], varied.joints[:, 1]
    return Shape(varied.coefficients, joints)
