"""Finds the segment that carries a marker which is not on a landmark."""

import numpy as np
from scipy.spatial import KDTree

from synth.anatomy.skeleton import MOVED_BY, SEGMENT, Pose, forward_kinematics
from synth.fitting.calibration import MarkerModel
from synth.geometry.arrays import Points, dot, length, median, present, rotate, unrotate
from synth.mocap.names import WANDS
from synth.surfaces.mesh import vertex_normals

DEEPEST, FARTHEST, FARTHEST_NAMED = 0.03, 0.07, 0.16
"""From the skin, in metres. A named marker may be on a wand."""
LOOSEST, LOOSEST_NAMED = 0.025, 0.05


def attach(model: MarkerModel, pose: Pose, tracks: Points, places: list[str | None]) -> list[tuple[int, Points] | str]:
    """For each track (F, N, 3), its segment and local position, or the reason why it has none."""
    body, joints = model.body, model.shape.joints
    vertices = body.vertices(model.shape)
    normals = vertex_normals(vertices, body.faces)
    frames = forward_kinematics(pose, model.kinematics.bones)
    posed = np.flatnonzero(MOVED_BY[model.segments].any(0))  # the others have no landmark to pose them
    local = unrotate(frames.axes[:, None, posed], tracks[:, :, None] - frames.joints[:, None, posed])
    usual = median(local)
    wobble = median(length(local - usual))
    height = np.empty_like(wobble)
    for column, segment in enumerate(posed):
        own = np.flatnonzero(body.weights[:, segment] > 0.25)
        bound = joints[segment] + rotate(body.bind[segment], np.nan_to_num(usual[:, column]))
        distance, nearest = KDTree(vertices[own]).query(bound)
        outward = dot(bound - vertices[own[nearest]], normals[own[nearest]])
        height[:, column] = np.where(outward < -0.8 * distance, -distance, distance)

    results: list[tuple[int, Points] | str] = []
    for index, name in enumerate(places):
        hinted = posed == SEGMENT.get(WANDS.get(name or "", name or ""), -1)
        near = np.where(
            hinted, np.abs(height[index]) < FARTHEST_NAMED, (height[index] > -DEEPEST) & (height[index] < FARTHEST)
        )
        fits = near & (wobble[index] < np.where(hinted, LOOSEST_NAMED, LOOSEST))
        cost = wobble[index] / 0.004 + np.abs(height[index]) / 0.015 - hinted * (8 if name in WANDS else 4)
        best = np.where(fits, cost, np.inf).argmin()
        if fits.any():
            results.append((int(posed[best]), usual[index, best]))
        elif not present(tracks[:, index]).any():
            results.append("too seldom seen")
        else:
            results.append("inside the body" if (height[index] < -DEEPEST).any() else "does not ride on a segment")
    return results
