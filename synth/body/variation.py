"""Other people with the same skeleton."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import JOINTS, MOVED_BY, SEGMENT
from synth.body.anny import _population
from synth.body.growth import scaled_stature
from synth.body.model import Body, Shape, blend
from synth.config.tables import unsided
from synth.geometry.arrays import Array, Points, dot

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
EXAMPLES = 14


@dataclass(frozen=True)
class Build:
    """What a body is asked to be: its age in years, its sex, and its body mass index in kg/m²."""

    age: float
    female: bool
    bmi: float


def body_mass_index(body: Body, shape: Shape) -> float:
    """In kg/m², from the volume of the skin."""
    return DENSITY * _volume(body.vertices(shape), body.faces) / body.stature(shape) ** 2


def _volume(vertices: Points, faces: Array) -> float:
    first, second, third = vertices.astype(np.float32)[faces.T]
    return float(dot(first, np.cross(second, third)).sum()) / 6


@cache
def _examples(body: Body) -> tuple[Array, Array]:
    """The stature of each of the model's example people, in metres, and their age: NaN if the model has none."""
    statures = np.array([body.stature(body.shape(person)) for person in body.people])
    if body.name != "anny":
        return statures, np.full(len(statures), np.nan)
    # Anny's own calibration of its age parameter up to 11 years, and MakeHuman's for adults.
    return statures, np.interp(_population()[0]["age"], (0.05, 0.215, 0.415, 0.6, 0.67, 1), (1, 4, 11, 15, 20, 90))


@cache
def _conditioning(body: Body, legs_only: bool) -> tuple[Array, Array, Array]:
    """The stack of the kept points, the gain that moves a body toward them, and the change that only adds weight.

    With `legs_only`, the stack's last number is the height of the crown.
    """
    kept = _LEGS if legs_only else _WHOLE
    names = [unsided(name) for name in (*JOINTS, *LANDMARK)]
    rows = [row for row, name in enumerate(names) if name in kept]
    stack = np.concatenate([body.joint_stack, body.landmark_stack], 1)[:, rows].reshape(len(body.joint_stack), -1)
    noise = np.repeat([kept[names[row]] for row in rows], 3)
    if legs_only:
        stack, noise = np.c_[stack, body.landmark_stack[:, LANDMARK["head_top"], 2]], np.r_[noise, 0.002]
    gain = stack[1:] @ np.linalg.inv(stack[1:].T @ stack[1:] + np.diag(noise**2))

    skin = body.base_stack[:, body.skin]
    first, second, third = skin[0][body.faces.T]
    areas = np.cross(second - first, third - first).repeat(3, 0) / 6
    outward = np.stack([np.bincount(body.faces.ravel(), axis) for axis in areas.T], 1)
    fatter = np.tensordot(skin[1:], outward, 2)  # the volume's gradient, which is the likeliest way to gain some
    fixed = np.c_[stack[1:] / noise, body.landmark_stack[1:, LANDMARK["head_top"], 2] / 0.002]
    direction = np.linalg.solve(np.eye(len(fatter)) + fixed @ fixed.T, fatter)
    return stack, gain, direction / (direction @ fatter)


def vary(body: Body, shape: Shape, scale: float, build: Build, random: np.random.Generator) -> Shape:
    """Draw a body of this build that has the shape's joint centres, scaled.

    If the scale turns an adult into a child, or the reverse, only the legs are kept, so that the feet stay planted.
    The trunk, arms and head then have the new age's proportions.
    """
    recorded, (statures, ages) = body.stature(shape), _examples(body)
    stature = scaled_stature(recorded, scale)
    regrown = abs(stature / (scale * recorded) - 1) > 0.003
    stack, gain, per_volume = _conditioning(body, regrown)
    years = np.nan_to_num(np.abs(np.log(ages / build.age)))
    distance = np.abs(statures - stature) + 0.25 * years + 1.0 * ((body.femininity > 0.5) != build.female)
    example = body.people[random.choice(np.argsort(distance, kind="stable")[: EXAMPLES if build.age < 16 else 40])]
    wanted = scale * blend(stack, shape.coefficients)
    if regrown:
        wanted[-1] += stature - scale * recorded
    varied = body.shape(example + gain @ (wanted - blend(stack, example)))
    for step in 0.9 * (stature / 1.62) ** -2, (stature / 1.62) ** -2:  # the volume grows with the skin's area
        missing = (build.bmi - body_mass_index(body, varied)) * body.stature(varied) ** 2 / DENSITY
        varied = body.shape(varied.coefficients + step * missing * per_volume)
    return Shape(varied.coefficients, np.where(regrown & _UPPER_BODY[:, None], varied.joints, scale * shape.joints))
