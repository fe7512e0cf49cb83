"""The solutions that a selection rule visited, and the one that it chose."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from p300sda.report.drawing import canvas

_COLOURS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.9, 128)))  # its yellow end is faint on white


def hypersurface(surface: dict[str, Any]) -> Figure:
    """The L-hypersurface from two sides: the residual against each penalty."""
    figure, left = canvas.panel(
        "Weighted l1 norm", "Residual sum of squares", left_in=0.7, right_in=2.57, legend=["Chosen"]
    )
    right = canvas.add_axes(figure, 2.32, canvas.BOTTOM_IN, 1.33, canvas.HEIGHT_IN)
    right.set_xlabel("Weighted l2 norm²")
    right.xaxis.set_label_coords(0.5, -canvas.X_LABEL_IN / canvas.HEIGHT_IN)
    right.yaxis.set_visible(False)
    for axes, penalty in (left, "l1"), (right, "l2"):
        colours = _paths(axes, surface, penalty, "rss")
        canvas.log_axis(axes, "x", ticks=3)
    right.set_ylim(left.get_ylim())
    _finish(figure, right, colours)
    return figure


def criterion(surface: dict[str, Any]) -> Figure:
    figure, axes = canvas.panel(
        "Degrees of freedom", "Criterion", left_in=0.85, right_in=canvas.COLOUR_BAR_IN, legend=["Chosen"]
    )
    _finish(figure, axes, _paths(axes, surface, "df", "criterion"))
    return figure


def _paths(axes: Axes, surface: dict[str, Any], x: str, y: str) -> ScalarMappable:
    """A line for each lambda2, and a star."""
    points, lambda2 = np.c_[surface[x], surface[y]], np.asarray(surface["lambda2"])
    # The first knots are all but empty models, and would take most of a logarithmic axis.
    chosen = points[surface["chosen"]]
    shown = np.isfinite(points).all(axis=1) & (points[:, 0] > 1e-4 * chosen[0])
    values = np.unique(lambda2[shown])
    logs = np.log10(np.maximum(values, 1e-12))  # a user may fix lambda2 at 0
    paths = [points[shown & (lambda2 == value)] for value in values]
    room = 0.5 * (np.ptp(logs) < 0.1)
    lines = LineCollection(
        paths, array=logs, cmap=_COLOURS, norm=Normalize(logs[0] - room, logs[-1] + room), linewidth=1
    )
    axes.add_collection(lines)
    ends = np.array([path[-1] for path in paths])
    axes.scatter(ends[:, 0], ends[:, 1], s=6, c=lines.to_rgba(logs), linewidths=0)
    axes.plot(
        *chosen, "*", color=canvas.COLOURS[1], markersize=12, markeredgecolor="white", markeredgewidth=0.6
    )
    axes.margins(0.07)
    return lines


def _finish(figure: Figure, axes: Axes, colours: ScalarMappable) -> None:
    canvas.add_legend(figure, axes.lines, ["Chosen"])
    canvas.add_colour_bar(figure, axes, colours, "log10 of lambda2")
