"""The colour of the skin, with the face and eyes painted on it."""

from functools import cache

import numpy as np

from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.description import Appearance
from synth.appearance.rest_body import RestBody
from synth.geometry.arrays import Array, smoothstep
from synth.surfaces.colour import to_linear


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
