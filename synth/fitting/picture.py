"""The picture of a fit: the markers on the body, and their error through time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from synth.anatomy.keypoints import ANATOMICAL
from synth.appearance.description import PLAIN_APPEARANCE
from synth.appearance.dressing import dress
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.library import load_body
from synth.fitting.fit import Fit
from synth.geometry.arrays import Points, Rotations, runs, to_matrices, unit
from synth.reporting.pages import png
from synth.surfaces.mesh import Mesh, face_normals, joined

SKIN, CLOTH = (1, 0.93, 0.86), (0.8, 0.86, 0.92)
VIEWS = (("from the front", 0), ("from the right", -90), ("from behind", 180), ("from the left", 90))


def draw_person(
    axes: Axes, parts: Sequence[SkinnedMesh], meshes: Sequence[Mesh], origin: Points, turn: Rotations
) -> None:
    """Flat shaded, as seen down the first of the turned axes."""
    vertices, faces = joined(meshes)
    vertices = (vertices - origin) @ turn
    colours = np.repeat([SKIN if part.name == "skin" else CLOTH for part in parts], [len(m.faces) for m in meshes], 0)
    facing = unit(face_normals(vertices, faces))[:, 0]
    order = np.argsort(vertices[faces[:, 0], 0])
    order = order[facing[order] > 0]
    shades = (0.45 + 0.45 * facing[order, None]) * colours[order]
    axes.add_collection(PolyCollection(list(vertices[faces[order], 1:]), facecolors=shades, antialiased=False))


def draw_fit(fit: Fit) -> bytes:
    """A PNG. The body is drawn as a backdrop, so markers on its far side show too."""
    motion = fit.motion
    body = load_body(motion.body)
    parts = dress(body, motion.shape, PLAIN_APPEARANCE)
    figure = Figure(figsize=(13, 8))
    grid = figure.add_gridspec(2, len(VIEWS), height_ratios=(3, 1), left=0.05, right=0.98, top=0.9, bottom=0.07)
    shown = np.quantile(np.flatnonzero(motion.valid), (0.15, 0.4, 0.6, 0.85), method="nearest")
    for column, ((view, degrees), frame) in enumerate(zip(VIEWS, shown, strict=True)):
        pose = motion.pose[[frame]]
        left = to_matrices(pose.angles[0, 0])[:, 1]
        turn = to_matrices(np.array([0, 0, np.arctan2(-left[0], left[1]) + np.radians(degrees)]))
        origin = pose.position[0] * (1, 1, 0)
        axes = figure.add_subplot(grid[0, column], aspect=1, title=f"frame {frame}, {view}", xticks=[])
        draw_person(axes, parts, [part.posed(body, motion.shape, pose) for part in parts], origin, turn)
        keypoints = replace(motion, pose=pose, valid=motion.valid[[frame]]).keypoints()[0]
        joints, markers = (((points - origin) @ turn)[:, 1:] for points in (keypoints, fit.markers[frame]))
        axes.plot(*joints[np.array(ANATOMICAL.edges)].T, color="tab:blue", linewidth=1, marker=".", markersize=4)
        axes.scatter(
            markers[:, 0], markers[:, 1], s=14, c=np.where(np.isfinite(fit.errors[frame]), "tab:red", "black"), zorder=3
        )
        axes.axhline(0, color="grey", linewidth=1)
        axes.margins(0.1, 0.03)

    axes = figure.add_subplot(grid[1, :], xlabel="seconds (grey: not valid)", ylabel="marker error, mm")
    errors, times = 1000 * np.ma.masked_invalid(fit.errors), np.arange(len(motion.valid)) / motion.rate
    axes.plot(times, errors.max(1), ".-", color="tab:orange", markersize=1, linewidth=0.8, label="worst marker")
    axes.plot(times, np.ma.sqrt((errors**2).mean(1)), ".-", color="tab:blue", markersize=1, label="RMS")
    axes.broken_barh(
        [(run.start / motion.rate, (run.stop - run.start) / motion.rate) for run in runs(~motion.valid)],
        (0, 60),
        color="0.85",
    )
    axes.set_ylim(0, 60)
    axes.legend(loc="upper right", ncols=2)
    report = fit.report
    figure.suptitle(
        f"Verdict: {report['verdict']}. Marker RMS {report['marker_rms_mm']:.1f} mm, "
        f"{report['valid_share']:.0%} of frames valid. "
        "Red: markers. Black: rejected samples. Blue: keypoints."
    )
    return png(figure)
