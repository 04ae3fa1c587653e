"""Vests, shirts, jackets and the bodice of a dress."""

import numpy as np

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.garments.cloth import Layer, out_to_hull
from synth.appearance.garments.folds import CROSSWISE, FALLING, LENGTHWISE, RISING
from synth.appearance.garments.form import ARM_LENGTH, DressForm, FittedForm
from synth.appearance.outfits import Garment
from synth.config.tables import table
from synth.geometry.arrays import Array, Points, smoothstep

SHORTEST_HEM = 0.06
"""No top ends higher above the hips, in metres, whatever the wardrobe asks for."""
TUCKED_AT = 0.11


def _outline(form: DressForm, garment: Garment, over_another: bool) -> Array:
    """Depth inside the top, in metres."""
    neck, across = table("wardrobe")["necks"][garment.neck], np.abs(form.y)
    x, _, z = (form.vertices - form.coordinates.joints[JOINT["cervical"]]).T
    crew = np.maximum(0.006 - 0.6 * x - z, np.minimum(across - 0.068, 0.03 - z))
    drop = neck["back"] + (neck["front"] - neck["back"]) * smoothstep(x, -0.01, 0.03)
    power = neck.get("curve", 2)
    scoop = 0.06 * (((across / neck["width"]) ** power + (np.maximum(-z, 0) / drop) ** power) ** (1 / power) - 1)
    hem = form.mannequin[:, 2] - min(garment.hem, SHORTEST_HEM) - 0.12 * np.maximum(form.x, 0) * (garment.hem < 0)
    if garment.length > 0:
        ends = np.where(form.arm > 0.5, ARM_LENGTH * (np.clip(garment.length, 0.38, 1.95) - form.along_arm), hem)
    else:
        strap = np.interp(form.z, (0.33, 0.4, 0.44, 0.5), (0.3, 0.165, 0.138, 0.13)) - across
        ends = np.minimum(np.minimum(hem, strap), np.maximum(0.25 * (0.25 - form.arm), 0.14 - across))
    depth = np.where(form.head > 0.5, -0.03, np.minimum(np.minimum(crew, scoop), ends))
    if "open" in garment.details and over_another:
        return np.minimum(depth, np.maximum(across - np.interp(form.z, (0, 0.35, 0.5), (0.06, 0.04, 0.05)), -form.x))
    return np.where((form.z > 0.08) & (not over_another), np.maximum(depth, form.least_depth), depth)


def _sleeves(fitted: FittedForm, garment: Garment) -> Points:
    """How far the sleeves stand off the arms. The right one is measured as its mirror image, with the left."""
    form, rest_body, loose = fitted.form, fitted.rest_body, garment.looseness
    mirror = np.where(form.y[:, None] > 0, 1, (1, -1, 1))
    weight = smoothstep(form.arm, 0.5, 0.9) * smoothstep(form.along_arm, 0.1, 0.55)
    weight *= 1 - (0.9 if "ribbed" in garment.details else 0.55) * smoothstep(form.along_arm, 1.6, 1.82)
    ease, upper = np.zeros_like(fitted.points), smoothstep(form.along_arm, 1.15, 0.85)
    for segment, end, share in ("left_upper_arm", "left_elbow", upper), ("left_forearm", "left_wrist", 1 - upper):
        rows = np.flatnonzero((weight * share > 0) & (form.along_arm < garment.length + 0.3))
        if len(rows) > 40:
            origin, axes = rest_body.shape.joints[SEGMENT[segment]], rest_body.body.bind[SEGMENT[segment]]
            levels = np.linspace(0, (rest_body.shape.joints[JOINT[end]] - origin) @ axes[:, 2], 9)
            outward, gap = out_to_hull((fitted.points * mirror)[rows], origin, axes, levels, max(0.1 - 0.12 * loose, 0))
            out = min(1.0, 4 * loose) * gap + 0.013 * loose * rest_body.scale * (1 - 0.7 * outward[:, 2])
            ease[rows] += outward * (out * (weight * share)[rows])[:, None]
    return ease * mirror


def top(fitted: FittedForm, garment: Garment, over_another: bool = False) -> Layer:
    """The top hangs from the chest and shoulder blades, and draws in below them the more the tighter it is."""
    form, rest_body, loose = fitted.form, fitted.rest_body, garment.looseness
    trunk = smoothstep(form.arm, 0.35, 0.05) * (form.z > -0.14)
    rows = np.flatnonzero((trunk > 0) & (form.z < 0.48))
    levels = np.linspace(rest_body.height(0.46), rest_body.height(-0.08), 18)
    taper = 0.7 * max(1 - 1.6 * loose, 0) ** 3 + 0.02
    body = fitted.points[rows] * np.where(trunk[rows, None] > 0.8, 1, (1, 0.8, 1))
    outward, gap = out_to_hull(body, np.zeros(3), np.eye(3), levels, taper)
    held = np.ones(len(trunk))
    if "tucked" in garment.details:
        held = smoothstep(form.z, TUCKED_AT - 0.01, TUCKED_AT + 0.06)
    elif "ribbed" in garment.details:
        held = 0.3 + 0.7 * smoothstep(form.z, garment.hem + 0.03, garment.hem + 0.1)
    hanging = trunk * smoothstep(form.z, 0.42, 0.2) * held
    lifted = held * smoothstep(form.z, 0.5, 0.36)  # cloth rests on the shoulders
    ease = fitted.normals * (0.002 + 0.007 * loose * lifted)[:, None] * rest_body.scale
    out = gap * (trunk * smoothstep(form.z, 0.48, 0.39) * held)[rows] + 0.016 * loose * rest_body.scale * hanging[rows]
    ease[rows] += outward * out[:, None]
    ease = form.press(fitted.points + ease) - fitted.points
    if garment.length > 0 and loose > 0.03:
        ease += _sleeves(fitted, garment)

    sleeve = smoothstep(form.arm, 0.5, 0.9) * smoothstep(form.along_arm, 0.05, 0.5)
    cuff = smoothstep(form.along_arm, 1.9, 1.6)
    give = min(loose, 1.2) * rest_body.scale * (0.04 * hanging + 0.022 * sleeve * cuff)
    bunched = trunk * smoothstep(form.z, 0.25, 0.08) + 1.3 * sleeve * smoothstep(form.along_arm, 0.6, 1.2)
    folds = np.zeros((len(trunk), 4))
    folds[:, LENGTHWISE] = 0.015 * hanging + 0.005 * sleeve
    folds[:, CROSSWISE] = (0.003 if held[rows].min() == 1 else 0.007) * bunched
    folds[:, [RISING, FALLING]] = (0.0015 + 0.004 * bunched)[:, None]
    from_armpit = 0.01 * trunk * smoothstep(np.hypot(np.abs(form.y) - 0.16, 0.6 * (form.z - 0.3)), 0.13, 0.03)
    rising = form.x * form.y > 0
    folds[:, [RISING, FALLING]] += from_armpit[:, None] * np.c_[rising, ~rising]
    folds *= min(0.1 + 2 * loose, 1.3)
    return Layer("top", garment, form.top_uv, _outline(form, garment, over_another), ease, give, folds)
