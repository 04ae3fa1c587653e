"""The picture of a fit: the markers on a lay figure of the body, and their error through time.

It is drawn with Pillow, since Matplotlib takes longer to start than a walk takes to fit.
"""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial import ConvexHull

from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.skeleton import SEGMENTS, forward_kinematics
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.config.tables import unsided
from synth.fitting.fit import Fit
from synth.geometry.arrays import Array, Points, blocks, present, rotate, runs, spread, to_matrices

WIDTH, HEIGHT = 1300, 800
FIGURES_TOP, FIGURES_BOTTOM, CHART_TOP, CHART_BOTTOM, MARGIN = 75, 560, 595, 745, 60
SKIN, CLOTH = (255, 237, 219), (204, 219, 235)
RED, BLUE, ORANGE = "#d62728", "#1f77b4", "#ff7f0e"
CLOTHED = "pelvis", "abdomen", "thorax", "clavicle", "upper_arm", "thigh"
VIEWS = (("from the front", 0), ("from the right", -90), ("from behind", 180), ("from the left", 90))
HIGHEST_ERROR_MM = 60
Blocks = tuple[Array, Points, Points]
"""T triangles: their segments (T,), and their corners (T, 3, 3) and normals (T, 3) in those segments' axes."""


def draw_fit(fit: Fit) -> bytes:
    """A PNG. The body is drawn as a backdrop, so markers on its far side show too."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, report = ImageDraw.Draw(image), fit.report
    pen.font = ImageFont.load_default(15)
    title = (
        f"Verdict: {report['verdict']}. Marker RMS {report['marker_rms_mm']:.1f} mm, "
        f"{report['valid_share']:.0%} of frames valid. Red: markers. Black: rejected samples. Blue: keypoints."
    )
    pen.text((WIDTH / 2, 22), title, "black", anchor="mm")
    shown = np.quantile(np.flatnonzero(fit.motion.valid), (0.15, 0.4, 0.6, 0.85), method="nearest")
    figure = _lay_figure(fit.motion)
    for column, ((view, degrees), frame) in enumerate(zip(VIEWS, shown, strict=True)):
        middle = WIDTH * (column + 0.5) / len(VIEWS)
        pen.text((middle, FIGURES_TOP - 18), f"frame {frame}, {view}", "black", anchor="mm")
        _draw_view(pen, fit, figure, frame, degrees, middle)
    _draw_errors(pen, fit)
    with io.BytesIO() as file:
        image.save(file, "png", compress_level=2)
        return file.getvalue()


def _lay_figure(motion: Motion) -> Blocks:
    """Each segment as its convex hull, which shows its size and none of its anatomy."""
    body, parts = load_body(motion.body), []
    vertices = body.vertices(motion.shape)
    for segment, weights in enumerate(body.weights.T):
        if len(own := spread(np.flatnonzero(weights > 0.3), 300)) > 3:
            hull = ConvexHull((vertices[own] - motion.shape.joints[segment]) @ body.bind[segment])
            parts.append((np.full(len(hull.simplices), segment), hull.points[hull.simplices], hull.equations[:, :3]))
    segments, corners, normals = map(np.concatenate, zip(*parts, strict=True))
    return segments, corners, normals


def _draw_view(pen: ImageDraw.ImageDraw, fit: Fit, figure: Blocks, frame: int, degrees: float, middle: float) -> None:
    motion, (segments, corners, normals) = fit.motion, figure
    pose = motion.pose[[frame]]
    posed = forward_kinematics(pose, load_body(motion.body).bones(motion.shape.joints))
    left = posed.axes[0, 0, :, 1]
    turn = to_matrices(np.array([0, 0, np.arctan2(-left[0], left[1]) + np.radians(degrees)]))
    axes = posed.axes[0, segments]
    corners = (posed.joints[0, segments, None] + corners @ axes.swapaxes(1, 2)) @ turn
    low, high = corners.min((0, 1)), corners.max((0, 1))
    scale = min((FIGURES_BOTTOM - FIGURES_TOP) / max(high[2], 2), 0.95 * WIDTH / len(VIEWS) / (high - low)[1])

    def pixels(points: Points) -> Array:
        return (points[..., 1:] - ((low[1] + high[1]) / 2, 0)) * (scale, -scale) + (middle, FIGURES_BOTTOM)

    facing = rotate(axes, normals) @ turn[:, 0]
    order = np.argsort(corners[..., 0].sum(1))
    order = order[facing[order] > 0]
    colours = np.array([CLOTH if unsided(name) in CLOTHED else SKIN for name in SEGMENTS])[segments[order]]
    shades = ((0.55 + 0.4 * facing[order, None]) * colours).astype(int)
    for triangle, shade in zip(pixels(corners[order]).reshape(-1, 6).tolist(), shades.tolist(), strict=True):
        pen.polygon(triangle, tuple(shade))
    pen.line((middle - 140, FIGURES_BOTTOM, middle + 140, FIGURES_BOTTOM), "grey")
    keypoints = pixels(replace(motion, pose=pose, valid=motion.valid[[frame]]).keypoints()[0] @ turn)
    for edge in keypoints[np.array(ANATOMICAL.edges)]:
        pen.line(edge.ravel().tolist(), BLUE, 2)
    seen = present(fit.markers[frame])
    for (x, y), kept in zip(pixels(fit.markers[frame, seen] @ turn), np.isfinite(fit.errors[frame, seen]), strict=True):
        pen.ellipse((x - 3, y - 3, x + 3, y + 3), RED if kept else "black")


def _draw_errors(pen: ImageDraw.ImageDraw, fit: Fit) -> None:
    frames, width, height = len(fit.errors), WIDTH - 2 * MARGIN, CHART_BOTTOM - CHART_TOP
    edges = MARGIN + width * np.arange(frames + 1) / frames
    for run in runs(~fit.motion.valid):
        pen.rectangle((edges[run.start], CHART_TOP, edges[run.stop], CHART_BOTTOM), "#d9d9d9")
    squares = [np.ma.masked_invalid(fit.errors[block]) ** 2 for block in blocks(frames)]
    for row, (name, colour, summary) in enumerate([("worst marker", ORANGE, "max"), ("RMS", BLUE, "mean")]):
        errors = 1000 * np.sqrt(np.concatenate([getattr(each, summary)(1).filled(np.nan) for each in squares]))
        levels = CHART_BOTTOM - height * np.minimum(errors / HIGHEST_ERROR_MM, 1)
        for run in runs(np.isfinite(errors)):
            steps = np.c_[edges[run], levels[run], edges[1:][run], levels[run]]
            pen.line(steps.ravel().tolist(), colour)
        pen.text((WIDTH - MARGIN - 8, CHART_TOP + 6 + 18 * row), name, colour, anchor="ra")
    pen.rectangle((MARGIN, CHART_TOP, WIDTH - MARGIN, CHART_BOTTOM), outline="black")
    for share in np.linspace(0, 1, 4):
        pen.text((MARGIN - 6, CHART_BOTTOM - height * share), f"{HIGHEST_ERROR_MM * share:.0f}", "black", anchor="rm")
    duration = frames / fit.motion.rate
    for seconds in np.arange(0, duration, 10 ** np.floor(np.log10(duration / 2))):
        pen.text((MARGIN + width * seconds / duration, CHART_BOTTOM + 4), f"{seconds:g}", "black", anchor="ma")
    pen.text((MARGIN, CHART_TOP - 4), "marker error, mm", "black", anchor="ld")
    pen.text((WIDTH / 2, HEIGHT - 18), "seconds (grey: not valid)", "black", anchor="mm")
