"""Reflective markers, and the plates of clusters. They ride on whatever is outermost: skin, cloth, shoe or hair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from synth.anatomy.skeleton import PARENTS, SEGMENTS
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.description import Appearance
from synth.appearance.mannequin import remove_detail
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import ellipsoids, sheets
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import unsided
from synth.geometry.arrays import UP, Array, Points, axes_from, bounds, dot, length, unit
from synth.surfaces.mesh import Mesh, face_normals, merged, vertex_normals
from synth.surfaces.rays import MeshIntersector

REACH = 0.05
"""Nobody puts a marker on cloth that stands farther than this off the skin, in metres."""
CLUSTER_RADIUS, PLATE_GRID = 0.075, 5
_LIMBS = [index for index, name in enumerate(SEGMENTS) if unsided(name) in ("thigh", "shank", "upper_arm")]


@dataclass(frozen=True, eq=False)
class Markers:
    """A part each of whose vertices is fixed to a face of the other parts."""

    part: SkinnedMesh
    corners: Array
    """(V, 3) that face's vertices, counted through all the other parts."""
    shares: Array
    lifts: Array
    """Metres along the face's normal."""
    offsets: Points

    def posed(self, meshes: Sequence[Mesh]) -> Mesh:
        """The markers on these meshes, which are the other parts in any pose."""
        carriers = np.concatenate([mesh.vertices for mesh in meshes])
        on_face = np.einsum("vc,vci->vi", self.shares, carriers[self.corners])
        lifted = on_face + self.lifts[:, None] * unit(face_normals(carriers, self.corners))
        return replace(self.part.mesh, vertices=lifted + self.offsets)


def markers(rest_body: RestBody, parts: Sequence[SkinnedMesh], appearance: Appearance) -> Markers | None:
    """The person's markers on these parts, or None if they wear none."""
    rows, random = np.array(appearance.gear.markers, int), np.random.default_rng([appearance.seed, 5])
    if not len(rows):
        return None
    points, normals = rest_body.vertices[rows], _smooth_normals(rest_body.coordinates)[rows]
    radius = random.uniform(0.005, 0.0095)
    ball = ellipsoids(np.zeros(3), radius, random.uniform(0.45, 0.85), 6)
    plate = sheets(np.zeros((1, PLATE_GRID, PLATE_GRID, 3)), random.choice([0.02, 0.02, 0.7]), False)
    pieces = [
        (ball, row, point, normal, radius + 0.003) for row, point, normal in zip(rows, points, normals, strict=True)
    ]
    for own in _clusters(rest_body, rows):
        normal = unit(normals[own].mean(0))
        pieces.append((plate, rows[own[0]], _plate_sites(points[own], normal), normal, 0.003))

    meshes, *columns = zip(*pieces, strict=True)
    piece = np.repeat(np.arange(len(meshes)), [len(mesh.vertices) for mesh in meshes])
    beneath, outward, lifts = (np.array(columns[index])[piece] for index in (0, 2, 3))
    sites = np.concatenate([np.broadcast_to(at, mesh.vertices.shape) for mesh, _, at, *_ in pieces])
    surface = MeshIntersector([part.mesh for part in parts])
    hits = surface.cast(sites + REACH * outward, -outward)
    kept = np.bincount(piece, hits.distance > REACH + 0.03) == 0
    if not kept.any():
        return None
    mesh, used = merged([mesh for mesh, keep in zip(meshes, kept, strict=True) if keep]), kept[piece]
    corners, beneath = surface.faces[hits.face[used]], beneath[used]
    facing = np.sign(dot(face_normals(surface.vertices, corners), outward[used]))
    at_rest = replace(
        mesh, vertices=(sites + (REACH - hits.distance.clip(0, 1) + lifts)[:, None] * outward)[used] + mesh.vertices
    )
    part = SkinnedMesh("markers", at_rest, rest_body.body.skinning[beneath], rest_body.vertices[beneath])
    return Markers(part, corners, np.c_[1 - hits.u - hits.v, hits.u, hits.v][used], facing * lifts[used], mesh.vertices)


@cache
def _smooth_normals(coordinates: BodyCoordinates) -> Points:
    return vertex_normals(remove_detail(coordinates)(coordinates.vertices), coordinates.body.faces)


def _clusters(rest_body: RestBody, rows: Array) -> list[Array]:
    """The markers, as positions in `rows`, that lie close together in threes or more on the middle of a limb."""
    points, joints, found = rest_body.vertices[rows], rest_body.shape.joints, []
    for segment in _LIMBS:
        bone = joints[np.flatnonzero(segment == PARENTS)[0]] - joints[segment]
        along = dot(points - joints[segment], bone) / dot(bone, bone)
        own = np.flatnonzero((rest_body.body.segments[rows] == segment) & (along > 0.24) & (along < 0.86))
        if len(own) > 2 and length(points[own] - points[own].mean(0)).max() < CLUSTER_RADIUS * rest_body.scale:
            found.append(own)
    return found


def _plate_sites(points: Points, normal: Points) -> Points:
    """A grid over the rectangle around a cluster's markers."""
    axes = axes_from(normal, UP)[:, :2]
    low, high = bounds((points - points.mean(0)) @ axes)
    steps = np.linspace(np.maximum(low - 0.01, (-1, -0.028)), np.minimum(high + 0.01, (1, 0.028)), PLATE_GRID)
    return points.mean(0) + np.stack(np.meshgrid(*steps.T), -1).reshape(-1, 2) @ axes.T
