"""What goes around the legs: trousers, shorts, leggings, the lining of a skirt, socks and wraps."""

import numpy as np

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.garments.cloth import Layer, out_to_hull
from synth.appearance.garments.folds import CROSSWISE, FALLING, LENGTHWISE, RISING
from synth.appearance.garments.form import LEG_LENGTH, FittedForm
from synth.appearance.outfits import Garment
from synth.geometry.arrays import smoothstep

SHORTEST_LEG = 0.45
"""No leg is shorter, whatever the wardrobe asks for."""


def trousers(fitted: FittedForm, garment: Garment) -> Layer:
    """The trousers span the seat, and hang from the thighs."""
    form, rest_body, loose = fitted.form, fitted.rest_body, garment.looseness
    length = float(np.clip(garment.length, SHORTEST_LEG, 1.98))
    depth = np.minimum(0.11 - 0.15 * form.x - form.z, LEG_LENGTH * (length - form.along_leg))
    depth = np.where(form.arm > 0.5, -0.1, np.where(form.z < 0.08, np.maximum(depth, form.least_depth), depth))
    leg = smoothstep(form.along_leg, 0, 0.4) * (form.arm < 0.5)
    if "ribbed" in garment.details:
        leg *= 1 - 0.9 * smoothstep(form.along_leg, length - 0.25, length - 0.08)
    ease = fitted.normals * (0.003 + 0.006 * loose * leg)[:, None] * rest_body.scale
    if loose > 0.03:  # the right leg is measured as its mirror image, with the left
        rows = np.flatnonzero((form.z < 0.04) & (depth > -0.08) & (form.arm < 0.5))
        mirror = np.where(form.y[rows, None] > 0, 1, (1, -1, 1))
        hip, axes = rest_body.shape.joints[JOINT["left_hip"]], rest_body.body.bind[SEGMENT["left_thigh"]]
        reach = (rest_body.shape.joints[JOINT["left_ankle"]] - hip) @ axes[:, 2] * min(length / 2 + 0.05, 1)
        levels = np.linspace(0, reach, 2 + int(9 * length))
        outward, gap = out_to_hull(fitted.points[rows] * mirror, hip, axes, levels, max(0.13 - 0.1 * loose, 0.02))
        out = min(1.0, 3.5 * loose) * gap + rest_body.scale * loose * (0.008 + 0.014 * (length < 1.3))
        between = smoothstep(-outward[:, 1], 0, 0.7)  # the two legs press each other's cloth in
        out *= 1 - between * np.interp(form.along_leg[rows], (0.3, 0.9), (0.95, 0.6))
        ease[rows] += outward * mirror * (out * leg[rows])[:, None]

    give = min(loose, 1.2) * rest_body.scale * 0.028 * leg * smoothstep(form.along_leg, 0.2, 0.6)
    stacked = smoothstep(form.along_leg, 1.55, 1.85) + 0.6 * smoothstep(np.abs(form.along_leg - 1.02), 0.25, 0.05)
    folds = np.zeros((len(leg), 4))
    folds[:, LENGTHWISE] = 0.016 * leg * loose
    folds[:, CROSSWISE] = 0.001 + 0.008 * stacked
    folds[:, [RISING, FALLING]] = (0.004 + 0.006 * stacked)[:, None]
    folds *= min(0.1 + 2.2 * loose, 1.3)
    return Layer("bottom", garment, form.bottom_uv, depth, ease, give, folds)


def leg_bands(fitted: FittedForm, garment: Garment) -> Layer:
    """The legs of socks, or wraps, which lie on the skin."""
    form = fitted.form
    spans = [
        np.where(side * form.y >= 0, LEG_LENGTH * np.minimum(form.along_leg - start, end - form.along_leg), -0.1)
        for side, start, end in garment.bands
    ]
    depth = np.where(form.arm > 0.5, -0.1, np.max(spans, 0))
    return Layer(garment.name, garment, form.bottom_uv, depth, np.zeros_like(fitted.points), np.zeros(len(depth)))
