"""Other people with the same skeleton."""

from functools import cache

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import JOINTS
from synth.body.model import Body, Shape, blend
from synth.config.tables import unsided
from synth.geometry.arrays import Array

_KEPT_JOINTS = {
    "hip": 0.006,
    "knee": 0.004,
    "ankle": 0.003,
    "mtp": 0.003,
    "shoulder": 0.005,
    "elbow": 0.004,
    "wrist": 0.003,
    "cervical": 0.008,
    "atlas": 0.008,
}
_KEPT_LANDMARKS = {"heel_sole": 0.002, "ball_sole": 0.002, "heel": 0.004, "nose": 0.006, "ear": 0.006}
"""How closely, in metres, the new body follows the old one at each of these points."""


@cache
def _conditioning(body: Body) -> tuple[Array, Array, Array]:
    """The stack of the kept points, the gain that moves a body toward them, and each example's stature."""
    joints = [(row, _KEPT_JOINTS[unsided(name)]) for row, name in enumerate(JOINTS) if unsided(name) in _KEPT_JOINTS]
    marks = [
        (row, _KEPT_LANDMARKS[unsided(name)]) for name, row in LANDMARK.items() if unsided(name) in _KEPT_LANDMARKS
    ]
    stack = np.concatenate(
        [body.joint_stack[:, [row for row, _ in joints]], body.landmark_stack[:, [row for row, _ in marks]]], 1
    )
    stack = stack.reshape(len(stack), -1)
    noise = np.diag(np.repeat([sigma for _, sigma in joints + marks], 3) ** 2)
    gain = stack[1:] @ np.linalg.inv(stack[1:].T @ stack[1:] + noise)
    return stack, gain, np.array([body.stature(body.shape(person)) for person in body.people])


def vary(body: Body, shape: Shape, scale: float, random: np.random.Generator) -> tuple[Shape, float]:
    """Draw another sex, age, build and face with these joint centres, scaled. Also returns femininity, 0 to 1."""
    stack, gain, statures = _conditioning(body)
    feminine = random.random() < 0.5
    distance = np.abs(statures - scale * body.stature(shape)) + 0.3 * ((body.femininity > 0.5) != feminine)
    example = random.choice(np.argsort(distance, kind="stable")[:60])
    coefficients = body.people[example] + gain @ (
        scale * blend(stack, shape.coefficients) - blend(stack, body.people[example])
    )
    return Shape(coefficients, scale * shape.joints), float(body.femininity[example])
