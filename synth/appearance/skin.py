"""The skin that clothes leave bare, with the eyes and teeth."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.complexion import beard_cover, paint_head, skin_shading
from synth.appearance.description import Appearance
from synth.appearance.face import shape_face
from synth.appearance.garments.makehuman import read_material
from synth.appearance.hands import bend_fingers
from synth.appearance.head import SIZE, head_map
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import placed, sheets
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body import makehuman_data
from synth.body.model import Body
from synth.config.tables import table
from synth.geometry.arrays import Array, Points, bounds, dot, to_matrices
from synth.surfaces.colour import to_linear
from synth.surfaces.material import SKIN, VARNISH
from synth.surfaces.mesh import Mesh, face_normals, merged
from synth.surfaces.textures import painted

_EYE_RINGS = np.radians([0, 8, 10, 20, 23.5, 26, 48, 75, 115])
"""From the gaze: the pupil ends between the second and third, and the iris between the fifth and sixth."""


def skin_parts(rest_body: RestBody, appearance: Appearance, covered: Array) -> list[SkinnedMesh]:
    """The skin, without the faces whose vertices are all `covered`, and then the eyes and teeth."""
    body, coordinates = rest_body.body, rest_body.coordinates
    vertices, teeth = rest_body.vertices, []
    if len(body.uv):  # only Anny has the shapes of the face and the bones of the fingers
        base = shape_face(rest_body, appearance)
        vertices, teeth = bend_fingers(rest_body, base[body.skin], appearance.grips), [_teeth(body, base)]
    if appearance.skin_file:
        texture, tint = read_material(Path(appearance.skin_file))
        uv, texture = body.uv, replace(texture, cut_out=False)
    else:
        if (beard := table("looks")["beards"][appearance.beard]).get("thickness"):
            vertices = vertices + beard["thickness"] * _beard_growth(coordinates, beard["part"])
        uv, texture = head_map(coordinates).uv, painted(paint_head, body.name, appearance)
        tint = skin_shading(coordinates, appearance)
    sheen = replace(SKIN, roughness=(0.45, 0.52, 0.6)[appearance.seed % 3])
    skin = SkinnedMesh("skin", Mesh(vertices, body.faces, uv, tint, texture, material=sheen), body.skinning, vertices)
    eyes = [_eye(vertices[body.eyeballs & (coordinates.left == left)], appearance) for left in (True, False)]
    return [skin.without(covered | body.eyeballs), rest_body.rigid("eyes", merged(eyes + teeth), "head")]


@cache
def _beard_growth(coordinates: BodyCoordinates, part: str) -> Points:
    """How each vertex moves for each metre of the beard's thickness."""
    column, row = (head_map(coordinates).vertex_uv * (1, -1) % 1 * SIZE).astype(int).T
    cover = beard_cover(coordinates, part)[row, column] ** 2 * (coordinates.head > 0.1)
    depth = np.linalg.norm(head_map(coordinates).points[row, column] - coordinates.vertices, axis=1)
    tufts = np.random.default_rng(0).uniform(0.8, 1.2, len(cover))
    return (cover * tufts * (depth < 0.004))[:, None] * coordinates.normals


def _eye(eyeball: Points, appearance: Appearance) -> Mesh:
    """A ball in place of the model's own, with a sharp iris and pupil, turned to the gaze."""
    low, high = bounds(eyeball)
    radius = (high - low)[1] / 2
    out, around = np.meshgrid(_EYE_RINGS, 2 * np.pi * np.arange(12) / 12, indexing="ij")
    ball = radius * np.stack([np.cos(out), np.sin(out) * np.cos(around), np.sin(out) * np.sin(around)], -1)
    iris, white, pupil = to_linear(appearance.eyes), np.array([0.52, 0.48, 0.44]), np.full(3, 0.004)
    colours = np.array([pupil, pupil, iris, iris, 0.3 * iris, white, white, white * (0.8, 0.5, 0.5), 0.2 * white])
    under_lid = np.interp(ball[..., 2:] / radius, (0, 0.45), (1, 0.45))
    mesh = replace(sheets(ball[None], colours[:, None] * under_lid, True), material=VARNISH)
    centre = np.r_[high[0] - 1.02 * radius, (low + high)[1:] / 2]
    return placed(mesh, to_matrices(np.array([0, appearance.gaze[1], appearance.gaze[0]])), centre)


@cache
def _dental_arch(body: Body) -> tuple[Array, Array]:
    """The base mesh's vertices around the upper teeth, and faces on them."""
    own = makehuman_data.vertex_group("helper-upper-teeth")
    hull = ConvexHull(body.base_stack[0, own])
    outward = dot(face_normals(hull.points, hull.simplices), hull.equations[:, :3]) > 0
    used, corners = np.unique(np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1]), return_inverse=True)
    return own[used], corners.reshape(-1, 3)


def _teeth(body: Body, base: Points) -> Mesh:
    rows, faces = _dental_arch(body)
    vertices = base[rows] - (0.0005, 0, 0.003)
    lit = np.interp(vertices[:, :1] - vertices[:, 0].max(), (-0.03, 0), (0.05, 1))
    return Mesh(vertices, faces, np.zeros((len(faces), 3, 2)), lit * (0.8, 0.73, 0.6))
