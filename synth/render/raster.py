"""Which triangle each pixel sees through a pinhole camera. For whole frames, this is far quicker than casting rays."""

import math
from typing import NamedTuple

import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.world import Surfaces, World
from synth.surfaces.kernels import (
    Triple,
    add,
    blend,
    clamp,
    cross,
    dot,
    inlined,
    kernel,
    scale,
    store,
    triple,
    unit,
    unsigned,
)
from synth.surfaces.rays import NO_FACE, Target, in_a_hole

SUBPIXELS = np.array([[-0.375, -0.125], [0.125, -0.375], [0.375, 0.125], [-0.125, 0.375]])
"""The (x, y) from a pixel's centre at which it is sampled."""
PLANE = np.dtype([("weights", "(3,3)f8"), ("normal", "3f4"), ("side", "f4")])
"""A face in the image. `weights` times (x, y, 1) is each corner's weight over the depth, so no face needs clipping.
`normal` faces the camera, and `side` is -1 if that is the face's back."""
_SEAM = 1e-6
"""Triangles grow by this many pixels, so that rounding leaves no crack between two."""


class View(NamedTuple):
    """What a camera sees."""

    seen: Array
    """(height, subpixels, width) the nearest face, or NO_FACE."""
    planes: Array
    """A PLANE for each face that is seen."""
    eye: Triple
    focal: float


def rasterise(world: World, camera: Camera, faces: int | None = None) -> View:
    """The view of the world, or of its first so many faces."""
    surfaces = world.surfaces
    seen = np.full((camera.height, len(SUBPIXELS), camera.width), NO_FACE, np.int32)
    x, y, z = camera.eye.tolist()
    view = View(seen, np.empty(faces or len(surfaces.faces), PLANE), (x, y, z), float(camera.K[0, 0]))
    projected = camera.to_camera(surfaces.positions) @ camera.K.T
    _draw(surfaces, world.lights.target, projected, np.zeros(seen.shape, np.float32), view)
    return view


@kernel
def _draw(surfaces: Surfaces, target: Target, projected: Array, nearness: Array, view: View) -> None:
    seen, (height, _, width) = view.seen, view.seen.shape
    for face in range(len(view.planes)):
        corners = surfaces.faces[face]
        a, b, c = triple(projected[corners[0]]), triple(projected[corners[1]]), triple(projected[corners[2]])
        first, last, top, bottom = -1.0, 1.0 * width, -1.0, 1.0 * height
        if min(a[2], b[2], c[2]) > 1e-6:
            xs, ys = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), (a[1] / a[2], b[1] / b[2], c[1] / c[2])
            first, last, top, bottom = min(xs), max(xs), max(min(ys), top), min(max(ys), bottom)
        volume = dot(a, cross(b, c))
        if max(a[2], b[2], c[2]) <= 1e-6 or last < -1 or first > width or top > bottom or not abs(volume) > 1e-12:
            continue
        edges = scale(cross(b, c), 1 / volume), scale(cross(c, a), 1 / volume), scale(cross(a, b), 1 / volume)
        slope = np.float32(edges[0][0] + edges[1][0] + edges[2][0])
        has_holes, shows = target.holes[surfaces.mesh_of_face[face]].side, False
        for sample in range(len(SUBPIXELS)):
            across, down = SUBPIXELS[sample, 0], SUBPIXELS[sample, 1]
            for y in range(max(math.ceil(top - down - _SEAM), 0), min(math.floor(bottom - down + _SEAM) + 1, height)):
                pixel = across, y + down, 1.0
                starts = dot(edges[0], pixel), dot(edges[1], pixel), dot(edges[2], pixel)
                left, right = 0.0, width - 1.0
                for corner in range(3):  # inside, no corner's weight is negative
                    rise = edges[corner][0]
                    start = starts[corner] + _SEAM * (abs(rise) + abs(edges[corner][1]))
                    crossing = -start * (1 / (rise if rise else 1e-200))
                    left = max(left, crossing) if rise >= 0 else left
                    right = right if rise >= 0 else min(right, crossing)
                if left > right:
                    continue
                span, at_zero = range(unsigned(math.ceil(left)), unsigned(right + 1)), np.float32(sum(starts))
                faces, depths, shows = seen[y, sample], nearness[y, sample], True
                if has_holes:
                    for x in span:
                        near = at_zero + slope * np.float32(x)
                        weights = add(starts, (edges[0][0], edges[1][0], edges[2][0]), 1.0 * x)
                        if near > depths[x] and not in_a_hole(target, face, scale(weights, 1 / sum(weights))):
                            faces[x], depths[x] = face, near
                else:
                    for x in span:  # without a branch, so that it runs on many pixels at once
                        near = at_zero + slope * np.float32(x)
                        faces[x] = np.int32(face) if near > depths[x] else faces[x]
                        depths[x] = max(near, depths[x])
        if shows:
            plane, origin = view.planes[face], triple(surfaces.positions[corners[0]])
            u, v = triple(surfaces.positions[corners[1]]), triple(surfaces.positions[corners[2]])
            plane.side = -1 if volume > 0 else 1
            store(plane.normal, scale(unit(cross(add(u, origin, -1.0), add(v, origin, -1.0))), 1.0 * plane.side))
            for corner in range(3):
                store(plane.weights[corner], edges[corner])


@inlined
def locate(view: View, face: int, x: float, y: float) -> tuple[Triple, float]:
    """The barycentric coordinates and the depth of a face at a point of the image."""
    rows, pixel = view.planes[face].weights, (x, y, 1.0)
    weights = dot(triple(rows[0]), pixel), dot(triple(rows[1]), pixel), dot(triple(rows[2]), pixel)
    depth = 1 / clamp(weights[0] + weights[1] + weights[2], 1e-5, 1e5)
    return scale(weights, depth), depth


@inlined
def interpolate(values: Array, corners: Array, weights: Triple) -> Triple:
    """Values (vertices, 3) within the face that has these corners."""
    return blend(triple(values[corners[0]]), triple(values[corners[1]]), triple(values[corners[2]]), weights)


@inlined
def smooth_normal(surfaces: Surfaces, view: View, face: int, weights: Triple) -> Triple:
    """The normal that shades a point of a face, on the camera's side of it."""
    plane = view.planes[face]
    if not surfaces.materials[surfaces.mesh_of_face[face]].smooth:
        return triple(plane.normal)
    normal = interpolate(surfaces.normals, surfaces.faces[face], weights)
    if not dot(normal, normal) > 1e-6:  # as where two faces lie back to back
        return triple(plane.normal)
    return scale(unit(normal), 1.0 * plane.side)
