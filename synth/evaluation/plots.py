"""The figures of an evaluation."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synth.anatomy.angles import PLANAR
from synth.evaluation.gait import STRIDE_POINTS, VIEWS, GaitAgreement
from synth.reporting.pages import png


def _grid(xlabel: str) -> tuple[Figure, dict[tuple[str, str], Axes]]:
    figure = Figure(figsize=(12, 8), layout="constrained")
    axes = figure.subplots(len(PLANAR), len(VIEWS), sharey="row")
    figure.supxlabel(xlabel)
    figure.supylabel("predicted − true, degrees")
    panels = {(view, joint): axes[row, column] for row, joint in enumerate(PLANAR) for column, view in enumerate(VIEWS)}
    for (view, joint), panel in panels.items():
        panel.set_title(f"{joint}, {view.replace('_', ' ')}")
    return figure, panels


def agreement_plots(gait: GaitAgreement) -> tuple[bytes, bytes]:
    """Two PNG files: Bland-Altman plots, and the error through the stride."""
    (scatter, scatter_panels), (course, course_panels) = (
        _grid("mean of the two angles, degrees"),
        _grid("% of the stride"),
    )
    for row in gait.table():
        key = row["view"], row["joint"]
        members = gait.plotted[key]
        predicted, truth = (np.array([getattr(each, name) for each in members]) for name in ("predicted", "truth"))
        error = predicted - truth
        scatter_panels[key].plot(((predicted + truth) / 2).ravel(), error.ravel(), ".", markersize=2, alpha=0.4)
        for name, style in ("bias", "-"), ("lower", "--"), ("upper", "--"):
            scatter_panels[key].axhline(row[name], color="black", linestyle=style, linewidth=1)
        course_panels[key].fill_between(
            range(STRIDE_POINTS), error.mean(0) - error.std(0), error.mean(0) + error.std(0), alpha=0.25
        )
        course_panels[key].plot(error.mean(0))
    return png(scatter), png(course)
