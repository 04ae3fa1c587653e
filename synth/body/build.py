"""From a model's own Rig to a Body on our skeleton, by geometry alone."""

from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS, REFERENCE_STATURE
from synth.anatomy.skeleton import JOINT, JOINTS, MOVED_BY, SEGMENT, SEGMENTS, lineage
from synth.body.model import Body
from synth.body.rig import Rig
from synth.config.tables import SIDES, both_sides, table
from synth.geometry.arrays import (
    Array,
    Points,
    Rotations,
    axes_from,
    dot,
    length,
    smoothstep,
    to_matrices,
    unit,
    unrotate,
)

HIP_SPACING = 0.107
"""The distance between the hip centres as a share of stature, by the hip equations. Rigs put theirs elsewhere."""
STRETCHES = {
    ("thigh", "knee"): 0.04, ("shank", "ankle"): 0.04, ("foot", "mtp"): 0.06, ("upper_arm", "elbow"): 0.05,
    ("forearm", "radioulnar"): 0.05, ("radius", "wrist"): 0.05, ("clavicle", "shoulder"): 0.07,
    ("abdomen", "thoracic"): 0.10, ("thorax", "cervical"): 0.05, ("neck", "atlas"): 0.12,
}  # fmt: skip
"""Extra shape coefficients: a segment, its far joint, and how much its length varies between people."""


def build_body(name: str, rig: Rig) -> Body:
    """Maps a model's rig onto our skeleton, and finds the landmarks on its skin."""
    layout = table(f"bodies/{name}")
    vertices, heads = (stack @ np.transpose(layout["axes"]) for stack in (rig.vertices, rig.heads))
    bones = _Bones(rig, layout)
    skin, faces = np.unique(rig.faces, return_inverse=True)
    faces = faces.reshape(-1, 3)
    points = _reference_points(heads, bones, stature=np.ptp(vertices[0, skin, 2]))
    bind = _bind_axes({key: stack[0] for key, stack in points.items()})
    for side in SIDES:
        vertices = _relax_hand(vertices, heads, rig, bones, side, bind[SEGMENT[f"{side}_hand"]])
    origin = points["pelvis"][:, None]
    vertices, joints = vertices - origin, np.stack([points[joint] for joint in JOINTS], 1) - origin
    weights = _segment_weights(rig, bones, vertices[0], joints[0])

    extra = [_stretch(vertices[0], joints[0], weights, *pair, share) for pair, share in STRETCHES.items()]
    extra.append((0.03 * vertices[0], 0.03 * joints[0]))
    vertices = np.concatenate([vertices, [change for change, _ in extra]])
    joints = np.concatenate([joints, [change for _, change in extra]])

    mesh = trimesh.Trimesh(vertices[0, skin], faces, process=False)
    corners, shares = _find_landmarks(
        mesh, weights[skin], bind, {key: at[0] - origin[0, 0] for key, at in points.items()}
    )
    normals = unit(np.einsum("lc,lci->li", shares, mesh.vertex_normals[corners]))
    return Body(
        name=name,
        base_stack=vertices.astype(np.float32),
        base_weights=weights.astype(np.float32),
        skin=skin,
        annotator=rig.annotator.astype(np.float32),
        uv=rig.uv.astype(np.float32),
        joint_stack=joints,
        landmark_stack=np.einsum("lc,blci->bli", shares, vertices[:, skin[corners]]),
        landmark_normals=unrotate(bind[LANDMARK_SEGMENTS], normals),
        faces=faces.astype(np.int32),
        eyeballs=rig.weights[skin][:, [bones.index(layout["eye"], side) for side in SIDES]].sum(1) > 0.9,
        bind=bind,
        people=np.pad(rig.people, ((0, 0), (0, len(extra)))),
        femininity=rig.femininity,
    )


class _Bones:
    """Looks up a rig's bones by the left-hand names in its table."""

    def __init__(self, rig: Rig, layout: dict[str, Any]) -> None:
        self.names, self.layout = rig.names, layout
        self.of_segment = {
            segment: [self.index(bone, "left" if sign > 0 else "right") for bone in np.atleast_1d(row)]
            for segment, row, sign in both_sides(layout["segments"])
        }

    def index(self, bone: str, side: str) -> int:
        return self.names.index(bone.replace(*self.layout["sides"]) if side == "right" else bone)


def _reference_points(heads: Array, bones: _Bones, stature: float) -> dict[str, Array]:
    """Stacks for the joint centres, the eyes and the knuckles."""
    points = {JOINTS[SEGMENT[name]]: heads[:, own].mean(1) for name, own in bones.of_segment.items() if own}
    layout = bones.layout
    others = {"left_eye": layout["eye"], "left_index": layout["fingers"][0][0], "left_little": layout["fingers"][-1][0]}
    for name, shares, sign in both_sides(layout["joints"] | {key: {bone: 1} for key, bone in others.items()}):
        side = "left" if sign > 0 else "right"
        points[name] = sum(share * heads[:, bones.index(bone, side)] for bone, share in shares.items())
    points["pelvis"] = (points["left_hip"] + points["right_hip"]) / 2
    points["pelvis"][0, 0] += layout.get("hips_forward", 0) * stature
    across = points["left_hip"] - points["right_hip"]
    for side, sign in SIDES.items():
        points[f"{side}_hip"] = points["pelvis"] + sign * across * HIP_SPACING * stature / across[0, 1] / 2
    return points


def _bind_axes(points: dict[str, Points]) -> Rotations:
    """Limbs point along their bones, and knees and elbows bend in the forward plane."""
    bind = np.tile(np.eye(3), (len(SEGMENTS), 1, 1))
    forward = np.array([1.0, 0, 0])
    for side in SIDES:
        at = {name.removeprefix(f"{side}_"): point for name, point in points.items()}
        upper_arm = axes_from(at["shoulder"] - at["elbow"], forward)
        lower_arm = at["elbow"] - at["wrist"]
        hand = axes_from(lower_arm, at["index"] - at["little"])
        limbs = {
            "thigh": axes_from(at["hip"] - at["knee"], forward),
            "shank": axes_from(at["knee"] - at["ankle"], forward),
            "upper_arm": upper_arm,
            "forearm": axes_from(lower_arm, np.cross(upper_arm[:, 1], lower_arm)),
            "radius": hand,
            "hand": hand,
        }
        for limb, axes in limbs.items():
            bind[SEGMENT[f"{side}_{limb}"]] = axes
    return bind


def _relax_hand(vertices: Array, heads: Array, rig: Rig, bones: _Bones, side: str, hand: Rotations) -> Array:
    """Close and curl the fingers, which every model binds splayed."""
    sign = SIDES[side]
    aims = [
        [
            to_matrices(np.radians([-sign * (bend + 4 * finger), 0.0, 0.0])) @ (0.05 - 0.04 * finger, 0, -1)
            for bend in (14, 40)
        ]
        for finger in range(4)
    ]
    aims.append([np.array([0.55, -0.5 * sign, -0.7]), np.array([0.3, -0.3 * sign, -1])])
    relaxed = vertices.copy()
    for chain, directions in zip([*bones.layout["fingers"], bones.layout["thumb"]], aims, strict=True):
        indices = [bones.index(bone, side) for bone in chain]
        pivot = heads[:, indices[0]]
        for link, bone in enumerate(indices):
            if link < 2:  # the last bone has no tip to aim, and follows the one before
                span = heads[:, indices[link + 1]] - heads[:, bone]
                turn = Rotation.align_vectors(hand @ directions[link], span[0])[0].as_matrix()
            own = np.flatnonzero(rig.weights[:, bone])
            moved = (vertices[:, own] - heads[:, bone, None]) @ turn.T + pivot[:, None]
            relaxed[:, own] += rig.weights[own, bone, None] * (moved - vertices[:, own])
            pivot = pivot + span @ turn.T
    return relaxed


def _segment_weights(rig: Rig, bones: _Bones, vertices: Points, joints: Points) -> Array:
    owner = np.zeros(len(rig.names), int)
    below = lineage(rig.parents)
    for segment in SEGMENTS:  # parents come first, so each bone ends with its nearest named ancestor
        owner[below[:, bones.of_segment[segment]].any(1)] = SEGMENT[segment]
    weights = rig.weights @ np.eye(len(SEGMENTS))[owner]
    for side in SIDES:  # spread pronation along the forearm, whether or not the rig has a bone for it
        forearm, radius, hand = (SEGMENT[f"{side}_{name}"] for name in ("forearm", "radius", "hand"))
        twist = smoothstep(_along(vertices, joints[forearm], joints[hand]), 0.1, 0.9)
        total = weights[:, forearm] + weights[:, radius]
        weights[:, forearm], weights[:, radius] = total * (1 - twist), total * twist
    weights[weights.sum(1) == 0, 0] = 1
    return weights / weights.sum(1, keepdims=True)


def _along(points: Points, start: Points, end: Points) -> Array:
    return dot(points - start, end - start) / dot(end - start, end - start)


def _stretch(
    vertices: Points, joints: Points, weights: Array, segment: str, far_joint: str, share: float
) -> tuple[Points, Points]:
    """The change of vertices and joints when a segment, on both sides, grows by a share of its length."""
    vertex_change, joint_change = np.zeros_like(vertices), np.zeros_like(joints)
    for prefix in [""] if segment in SEGMENT else [f"{side}_" for side in SIDES]:
        near, far = SEGMENT[prefix + segment], JOINT[prefix + far_joint]
        growth = share * (joints[far] - joints[near])
        carried = MOVED_BY[:, near]
        along = np.clip(_along(vertices, joints[near], joints[far]), 0, 1)
        beyond = weights[:, MOVED_BY[:, far]].sum(1)
        vertex_change += (beyond + (weights[:, carried].sum(1) - beyond) * along)[:, None] * growth
        moved = np.where(MOVED_BY[:, far], 1, np.clip(_along(joints, joints[near], joints[far]), 0, 1) * carried)
        joint_change += moved[:, None] * growth
    return vertex_change, joint_change


def _find_landmarks(
    mesh: trimesh.Trimesh, weights: Array, bind: Rotations, points: dict[str, Points]
) -> tuple[Array, Array]:
    """Each landmark as three vertices and their shares."""
    scale = np.ptp(mesh.vertices[:, 2]) / REFERENCE_STATURE
    corners, shares = [], []
    for landmark in LANDMARKS.values():
        axes = bind[landmark.segment]
        direction = axes @ landmark.toward
        if landmark.tip:
            nearness = np.where(weights[:, landmark.segment] > 0.5, mesh.vertices @ direction, -np.inf)
        else:
            start = sum(share * points[name] for name, share in landmark.origin.items()) + scale * axes @ landmark.shift
            hits, _, faces = mesh.ray.intersects_location([start], [direction])
            distances = np.where(mesh.face_normals[faces] @ direction > 0, (hits - start) @ direction, np.inf)
            if (distances < 0.25 * scale).any():
                first = [distances.argmin()]
                corners.append(mesh.faces[faces[first]][0])
                shares.append(trimesh.triangles.points_to_barycentric(mesh.triangles[faces[first]], hits[first])[0])
                continue
            nearness = -length(mesh.vertices - start)  # the ray began outside a slim part
        corners.append([nearness.argmax()] * 3)
        shares.append([1.0, 0, 0])
    return np.array(corners), np.array(shares)
