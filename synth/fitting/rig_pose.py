"""The joint angles of our skeleton that put its segments parallel to a rig's bones.

A rig's rest pose need not be a pose at all, so the anatomical axes of each bone are found from the motion.
"""

from itertools import permutations, product

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import PARENTS, SEGMENTS, SPREAD
from synth.config.tables import SIDES
from synth.geometry.arrays import (
    UP,
    Array,
    Points,
    Rotations,
    axes_from,
    dot,
    length,
    rotate,
    smoothstep,
    to_matrices,
    to_vectors,
    unit,
    unrotate,
)

FOOT_SLOPE = np.radians(22)
"""How steeply the line from the ankle to the toes' joint descends in a flat foot."""
STRAIGHT, BENT = np.radians(15), np.radians(40)
FARTHEST_TURN = np.radians(65)
"""A head or hand that is turned farther on average has axes of another convention than its parent's."""
_SIGNED = [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
_RIGHT_ANGLES = np.array([turn for turn in _SIGNED if np.linalg.det(turn) > 0])


def rig_angles(at: dict[str, Points], axes: dict[str, Rotations]) -> Array:
    """(F, segments, 3) rotation vectors, from the positions and axes of the joints that move each segment. Z is up."""
    hips, shoulders = ((at[f"left_{name}"] + at[f"right_{name}"]) / 2 for name in ("thigh", "upper_arm"))
    across, spine = at["left_upper_arm"] - at["right_upper_arm"], shoulders - hips
    world = {}
    lower = at.get("abdomen", shoulders) - hips
    world["pelvis"] = axes["pelvis"] @ _square(axes["pelvis"], _axes(lower, at["left_thigh"] - at["right_thigh"]))
    chest = _square(axes["thorax"], _axes(at.get("head", shoulders + spine) - at["thorax"], across))
    world["thorax"] = world["head"] = axes["thorax"] @ chest
    if "head" in at:
        turned = _mean(world["thorax"].swapaxes(1, 2) @ axes["head"] @ chest).magnitude() > FARTHEST_TURN
        world["head"] = axes["head"] @ (_square(axes["head"], world["thorax"]) if turned else chest)
    for name, below, above in ("abdomen", "pelvis", "thorax"), ("neck", "thorax", "head"):
        world[name] = world[below] @ to_matrices(to_vectors(world[below].swapaxes(1, 2) @ world[above]) / 2)
    for side, sign in SIDES.items():
        own_at, own_axes = ({name.removeprefix(f"{side}_"): each[name] for name in each} for each in (at, axes))
        limbs = _leg(own_at, own_axes, world["pelvis"], _floor(at)) | _arm(own_at, own_axes, world["thorax"], sign)
        world |= {f"{side}_{name}": each for name, each in limbs.items()}
    relative = [
        world[SEGMENTS[parent]].swapaxes(1, 2) @ world[SEGMENTS[row]] for row, parent in enumerate(PARENTS[1:], 1)
    ]
    return to_vectors(np.stack([world["pelvis"], *relative], 1)) * (SPREAD > 0)


def _axes(up: Points, left: Points) -> Rotations:
    return axes_from(up, np.cross(left, up))


def _mean(rotations: Rotations) -> Rotation:
    return Rotation.from_matrix(rotations[np.linalg.det(rotations) > 0.5]).mean()


def _square(bone: Rotations, roughly: Rotations) -> Rotations:
    """The turn by right angles that brings a bone's axes nearest to some rough anatomical ones."""
    return _RIGHT_ANGLES[np.einsum("nij,ij->n", _RIGHT_ANGLES, (bone.swapaxes(1, 2) @ roughly).mean(0)).argmax()]


def _hinge(bone: Rotations, upper: Points, lower: Points, guess: Points) -> tuple[Points, Points]:
    """The axis about which a limb bends: fixed in its upper bone's axes, and in the world in each frame.

    A straight limb shows no such axis, so there it is carried by the bone. `guess` serves a limb that never bends.
    """
    normal = np.cross(unit(upper), unit(lower))
    bent = smoothstep(np.arctan2(length(normal), dot(unit(upper), unit(lower))), STRAIGHT, BENT)[:, None]
    fixed = unit(unrotate(bone, bent * unit(normal) + 0.002 * guess).mean(0))
    return fixed, unit((1 - bent) * (bone @ fixed) + bent * unit(normal))


def _floor(at: dict[str, Points]) -> float:
    """The height of the ankles when they are lowest."""
    return float(np.percentile(np.minimum(at["left_foot"], at["right_foot"])[:, 2], 10))


def _leg(at: dict[str, Points], axes: dict[str, Rotations], pelvis: Rotations, floor: float) -> dict[str, Rotations]:
    thigh, shank = at["shank"] - at["thigh"], at["foot"] - at["shank"]
    _, left = _hinge(axes["thigh"], thigh, shank, pelvis[..., 1])
    lower, bone = _axes(-shank, left), axes["foot"]
    toes = at.get("toes", at["foot"]) - at["foot"]
    if length(toes).mean() < 0.03:
        toes = rotate(lower, np.array([np.cos(FOOT_SLOPE), 0, -np.sin(FOOT_SLOPE)]))
    ahead = unit(unrotate(bone, toes).mean(0))
    flat = _axes(-ahead, unrotate(bone, left).mean(0)) @ to_matrices(np.array([0, np.pi / 2 - FOOT_SLOPE, 0]))
    heights = 2 * at["foot"][:, 2] + toes[:, 2]
    standing = (at["foot"][:, 2] < floor + 0.04) & (lower[:, 2, 2] > 0.8)
    if standing.any():
        up = unit(unrotate(bone[standing & (heights <= np.median(heights[standing]))], UP).mean(0))
        flat = axes_from(up, ahead) if up @ flat[:, 2] > 0.8 else flat
    return {"thigh": _axes(-thigh, left), "shank": lower, "foot": bone @ flat, "toes": bone @ flat}


def _arm(at: dict[str, Points], axes: dict[str, Rotations], thorax: Rotations, sign: int) -> dict[str, Rotations]:
    arm, forearm = at["forearm"] - at["upper_arm"], at["hand"] - at["forearm"]
    hanging = unrotate(thorax, unit(arm))
    raising = unit(np.cross(-UP, hanging)) * np.arccos(-hanging[:, 2:].clip(-1, 1))
    fixed, right = _hinge(axes["upper_arm"], arm, forearm, -(thorax @ to_matrices(raising))[..., 1])
    lower = _axes(-forearm, -right)
    along = unit(unrotate(axes["forearm"], forearm).mean(0))
    hand = axes["hand"] @ _axes(-along, -fixed)
    if np.linalg.det(hand[0]) < 0.5 or _mean(lower.swapaxes(1, 2) @ hand).magnitude() > FARTHEST_TURN:
        hand = axes["hand"] @ _mean(axes["hand"].swapaxes(1, 2) @ lower).as_matrix()
    turn = Rotation.from_matrix(lower.swapaxes(1, 2) @ hand).as_quat(canonical=True)
    radius = lower @ to_matrices(np.outer(2 * np.arctan2(turn[:, 2], turn[:, 3]), UP))
    lift = np.radians(30) * smoothstep(length(raising), np.radians(40), np.pi)  # the shoulder rises with the arm
    clavicle = thorax @ to_matrices(np.outer(lift, [sign, 0, 0]))
    return {"clavicle": clavicle, "upper_arm": _axes(-arm, -right), "forearm": lower, "radius": radius, "hand": hand}
