"""Figures that compare methods: AUC by subject, ROC, speller and learning curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from p300sda.arrays import Floats
from p300sda.report.drawing import canvas
from p300sda.report.drawing.averages import FALSE_POSITIVE_RATES

MOST_NAMED_SUBJECTS = 40
MOST_INTERVALS = 40


def auc_by_subject(rows: pd.DataFrame, methods: Sequence[str], leader: str) -> Figure:
    """A row for each subject, ranked by the leading method."""
    wide = rows.pivot(index="subject", columns="method", values=["auc", "auc_low", "auc_high"])
    wide = wide.sort_values(("auc", leader), ascending=False).astype(float)
    named, spread = len(wide) <= MOST_NAMED_SUBJECTS, len(rows) <= MOST_INTERVALS
    names, labels = [canvas.literal(name, 18) for name in wide.index], list(map(canvas.literal, methods))
    row_in = 0.1 * (len(methods) + 1) if spread else 0.15
    figure, axes = canvas.panel(
        "AUC",
        "Subject" if named else "Subject's rank",
        height_in=max(0.9, row_in * len(wide)) if named else 4,
        left_in=0.45 + 1.25 * canvas.LETTER_IN * max(map(len, names)) if named else 0.65,
        legend=labels,
    )
    ranks = np.arange(1, len(wide) + 1)
    for index, method in enumerate(methods):
        look = canvas.series_style(index, linestyle="", markersize=4 if named else 2.2)
        y = ranks + spread * ((index + 1) / (len(methods) + 1) - 0.5)
        axes.plot(wide["auc", method].to_numpy(), y, **look)
        if spread or method == leader:
            ends = wide["auc_low", method], wide["auc_high", method]
            axes.hlines(y, *ends, color=look["color"], linewidth=1 if named else 0.6, alpha=0.5)
    canvas.add_legend(figure, axes.lines, labels)
    axes.set_ylim(len(wide) + 0.6, 0.4)
    axes.grid(axis="x")
    if named:
        canvas.label_rows(axes, ranks, names)
        rules = ranks[1:] - 0.5 if spread else ranks
        axes.hlines(
            rules, 0, 1, transform=axes.get_yaxis_transform(), color=canvas.FAINT, linewidth=0.6, zorder=0
        )
    return figure


def roc_curves(curves: dict[str, Floats]) -> Figure:
    labels = list(map(canvas.literal, curves))
    figure, axes = canvas.panel("False positive rate", "True positive rate", height_in=3.3, legend=labels)
    for index, rates in enumerate(curves.values()):
        look = canvas.series_style(index)
        axes.plot(np.r_[0, FALSE_POSITIVE_RATES], np.r_[0, rates], markevery=(6 + index, 12), **look)
    canvas.add_legend(figure, axes.lines, labels)
    axes.plot([0, 1], [0, 1], color=canvas.FAINT, zorder=0)
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    axes.locator_params(nbins=6)
    return figure


def mean_curves(
    rows: pd.DataFrame, methods: Sequence[str], x: str, y: str, x_label: str, y_label: str
) -> Figure:
    """The mean of `y` against the count `x`, with a line for each method."""
    means = rows.groupby([x, "method"])[y].mean().unstack()
    shown = {index: method for index, method in enumerate(methods) if method in means}
    labels = list(map(canvas.literal, shown.values()))
    figure, axes = canvas.panel(x_label, y_label, legend=labels)
    for index, method in shown.items():
        axes.plot(means.index.to_numpy(), means[method].to_numpy(), **canvas.series_style(index))
    canvas.add_legend(figure, axes.lines, labels)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    if means.index[0] > 0 and means.index[-1] > 20 * means.index[0] + 20:
        canvas.log_axis(axes, "x")
    axes.grid(axis="y")
    return figure


def stopping_curve(fixed: pd.DataFrame, dynamic: pd.DataFrame) -> Figure:
    labels = ["Fixed number of sequences", "Dynamic stopping"]
    figure, axes = canvas.panel("Flashes a letter (mean)", "Letters right (%)", legend=labels)
    for rows, setting, index in (fixed, "sequences", 6), (dynamic, "threshold", 1):
        means = rows.groupby(setting)[["flashes", "accuracy"]].mean().to_numpy()
        axes.plot(means[:, 0], 100 * means[:, 1], **canvas.series_style(index))
    canvas.add_legend(figure, axes.lines, labels)
    axes.grid(axis="y")
    return figure
