"""Tables and averages as charts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from p300sda.arrays import Floats, Integers
from p300sda.report.drawing import charts
from p300sda.report.drawing.averages import FALSE_POSITIVE_RATES, Averages
from p300sda.report.drawing.charts import Axis, Lines, Map, Series, look
from p300sda.report.text.words import count

MOST_INTERVALS = 40
MOST_MARKED_SELECTIONS = 16
_ADAPTIVE_ERRORS = (  # label, column, the column that it is a share of, and a weight that lets it show
    ("Wrong, as typed", "wrong_typed", "letters", 1.1),
    ("Wrong, once revised", "wrong_revised", "letters", 0.7),
    ("Missed, as typed", "missed_typed", "letters", 0.7),
    ("Typed while idle", "false_typed", "idle", 0.7),
)
MOST_ERP_CHANNELS = 12
_CLASS_LOOKS = [look(1, marker="", dash="-"), look(1, marker="", colour=charts.GREY)]  # target, non-target


def auc_by_subject(rows: pd.DataFrame, methods: Sequence[str], leader: str) -> Lines:
    """A row for each subject, ranked by the leading method."""
    wide = rows.pivot(index="subject", columns="method", values=["auc", "auc_low", "auc_high"])
    wide = wide.sort_values(("auc", leader), ascending=False).astype(float)
    named, spread = len(wide) <= charts.MOST_NAMED_ROWS, len(rows) <= MOST_INTERVALS
    series, weight = [], 1 if named else 0.55
    for index, method in enumerate(methods):
        if ("auc", method) not in wide:
            continue
        y = np.arange(1, len(wide) + 1) + spread * ((index + 1) / (len(methods) + 1) - 0.5)
        series.append(Series(wide["auc", method], y, method, **look(index, dash="", weight=weight)))
        if spread or method == leader:
            ends = np.c_[wide["auc_low", method], wide["auc_high", method], np.nan * y].ravel()
            series.insert(0, Series(ends, y.repeat(3), colour=series[-1].colour, weight=weight / 2))
    row_in = 0.1 * (len(methods) + 1) if spread else 0.15
    y_axis = (
        charts.rows_axis("Subject", list(wide.index)) if named else Axis("Subject's rank", (len(wide) + 1, 0))
    )
    return Lines({"": series}, Axis("AUC"), y_axis, max(0.9, row_in * len(wide)) if named else 4)


def auc_by_level(rows: pd.DataFrame, factor: str) -> Lines:
    """A row for each condition or group. A line joins the rows that a subject is in."""
    levels = list(rows[factor].unique())
    aucs = rows.pivot(index="subject", columns=factor, values="auc").reindex(columns=[*levels, None])
    y = np.arange(1, len(levels) + 2) + np.linspace(-0.15, 0.15, len(aucs))[:, None] * (factor == "group")
    dash = "-" * (factor == "condition")
    subjects = Series(aucs.to_numpy(float).ravel(), y.ravel(), "Subject", charts.GREY, "o", dash, 0.7)
    means = Series(aucs[levels].mean(), range(1, len(levels) + 1), "Mean", charts.COLOURS[1], "D", "", 1.4)
    y_axis = charts.rows_axis(factor.capitalize(), levels)
    return Lines({"": [subjects, means]}, Axis("AUC"), y_axis, min(max(1.3, 0.4 * len(levels)), 7))


def chosen_channels(rows: pd.DataFrame, methods: Sequence[str]) -> Lines:
    """From the most often chosen down."""
    shares = 100 * rows.groupby(["channel", "method"])["chosen"].mean().unstack()
    shares = shares.loc[shares.mean(axis=1).nlargest(charts.MOST_NAMED_ROWS).index]
    y = np.arange(1, len(shares) + 1)
    series = [
        Series(shares[name], y, name, **look(k, dash="")) for k, name in enumerate(methods) if name in shares
    ]
    y_axis = charts.rows_axis("Channel", list(shares.index))
    return Lines({"": series}, Axis("Folds (%)", (-3, 103)), y_axis, max(1.3, 0.16 * len(shares)))


def roc_curves(curves: dict[str, Floats], methods: Sequence[str]) -> Lines:
    series = [
        Series(np.r_[0, FALSE_POSITIVE_RATES], np.r_[0, curves[method]], method, **look(index, marker=""))
        for index, method in enumerate(methods)
        if method in curves
    ]
    x, y = Axis("False positive rate", (-0.01, 1)), Axis("True positive rate", (0, 1.01))
    return Lines({"": [*series, Series([0, 1], [0, 1], colour=charts.GREY, weight=0.4)]}, x, y, 3.3)


def mean_curves(rows: pd.DataFrame, methods: Sequence[str], x: str, y: str, *labels: str) -> Lines:
    """The mean of `y` against the count `x`, with a line for each method."""
    means = rows.groupby([x, "method"])[y].mean().unstack()
    series = [
        Series(means.index, means[name], name, **look(k)) for k, name in enumerate(methods) if name in means
    ]
    wide = means.index[0] > 0 and means.index[-1] > 20 * means.index[0] + 20
    return Lines({"": series}, Axis(labels[0], scale="log" if wide else "count"), Axis(labels[1]))


def stopping_curve(fixed: pd.DataFrame, dynamic: pd.DataFrame) -> Lines:
    def curve(rows: pd.DataFrame, setting: str, label: str, index: int) -> Series:
        means = rows.groupby(setting)[["flashes", "accuracy"]].mean()
        return Series(means["flashes"], 100 * means["accuracy"], label, **look(index))

    series = [
        curve(fixed, "sequences", "Fixed sequences", 6),
        curve(dynamic, "threshold", "Dynamic stopping", 1),
    ]
    return Lines({"": series}, Axis("Flashes a letter (mean)"), Axis("Letters right (%)"))


def adaptive_errors(replays: dict[int, pd.DataFrame]) -> Lines:
    """From one method's rows of `adaptive`, by the number of sequences. Subjects' counts are pooled."""
    sums = {k: rows.groupby("selections").sum(numeric_only=True) for k, rows in replays.items()}
    has_idle = any(each[["idle", "missed_typed"]].any(axis=None) for each in sums.values())
    panels, top = defaultdict(list), 10.0
    for sequences, each in sums.items():
        for index, (label, errors, among, weight) in enumerate(_ADAPTIVE_ERRORS[: 4 if has_idle else 2]):
            percents = 100 * each[errors] / each[among].where(each[among] > 0)
            marker = {"marker": ""} if len(each) > MOST_MARKED_SELECTIONS else {}
            line = Series(each.index, percents, label, **look(index, weight=weight, **marker))
            panels[count(sequences, "sequence")].append(line)
            top = max(top, percents.max())
    x, y = Axis("Selections so far", scale="count"), Axis("Errors so far (%)", (-0.05 * top, 1.05 * top))
    return Lines(dict(panels), x, y, 1.6, 2 if len(panels) == 4 else len(panels))


def erps(averages: Averages, kind: str) -> Lines:
    """On the channels where the classes differ most, in the recording's order."""
    channels = averages.r2.index
    strongest = np.sort(channels.get_indexer(averages.r2.abs().max(axis=1).nlargest(MOST_ERP_CHANNELS).index))
    curves = {
        name: (mean.reindex(channels).to_numpy(), error.reindex(channels).to_numpy())
        for name, (mean, error) in averages.waves[kind].items()
    }
    return waves(
        curves, list(channels), strongest, averages.r2.columns.to_numpy(), averages.unit, kind == "class"
    )


def waves(
    curves: dict[str, tuple[Floats, Floats]],
    channels: Sequence[str],
    shown: Integers,
    times_s: Floats,
    unit: str,
    of_classes: bool,
) -> Lines:
    """A small panel for each channel shown, from (channels, times) means and standard errors by name."""
    looks = _CLASS_LOOKS if of_classes else [look(index, marker="") for index in range(len(curves))]
    times_ms, panels = 1000 * times_s, {}
    for row in shown:
        series = panels[channels[row]] = [Series(times_ms[[0, -1]], [0, 0], weight=0.3)]
        for (name, (means, errors)), style in zip(curves.items(), looks, strict=True):
            band = means[row] - errors[row], means[row] + errors[row]
            series.append(Series(times_ms, means[row], name, band=band, weight=0.85, **style))
    columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4, 8, 10) else 3
    height_in = max(1.0, 1.45 / -(-len(panels) // columns))
    y = Axis(f"{'Amplitude' if of_classes else 'Difference'} ({unit})")
    return Lines(panels, Axis(charts.TIME_LABEL), y, height_in, columns)


def signed_map(values: pd.DataFrame, label: str, places: Floats | None = None) -> Map:
    limit = np.abs(values.to_numpy()).max() or 1
    return Map(values, label, (-limit, limit), charts.BLUE_TO_RED, places)


def scalp_maps(pattern: pd.DataFrame, places: dict[str, Floats], label: str) -> Map:
    """The strongest moment in each sixth of the epoch."""
    strength = (pattern.loc[list(places)] ** 2).sum()
    parts = np.array_split(np.arange(len(strength)), min(6, len(strength)))
    moments = [strength.iloc[part].idxmax() for part in parts]
    return signed_map(pattern.loc[list(places), moments], label, np.array(list(places.values())))


def hypersurface(surface: dict[str, Any]) -> Lines:
    """The L-hypersurface from two sides: the residual against each penalty."""
    panels = {
        "Weighted l1 norm": _paths(surface, "l1", "rss"),
        "Weighted l2 norm²": _paths(surface, "l2", "rss"),
    }
    return Lines(
        panels, Axis("Penalty", scale="log"), Axis("Residual sum of squares"), columns=2, share_x=False
    )


def criterion(surface: dict[str, Any]) -> Lines:
    return Lines({"": _paths(surface, "df", "criterion")}, Axis("Degrees of freedom"), Axis("Criterion"))


def _paths(surface: dict[str, Any], x: str, y: str) -> list[Series]:
    """A line for each lambda2, of which the least and the greatest are named, and the chosen point."""
    points, lambda2 = np.c_[surface[x], surface[y]], np.asarray(surface["lambda2"])
    chosen = points[surface["chosen"]]
    # The first knots are all but empty models, and would take most of a logarithmic axis.
    shown = np.isfinite(points).all(axis=1) & (points[:, 0] > 1e-4 * chosen[0])
    series, values = [], np.unique(lambda2[shown])
    for index, value in enumerate(values):
        path, label = points[shown & (lambda2 == value)], f"lambda2 {value:.2g}" * (value in values[[0, -1]])
        series.append(
            Series(path[:, 0], path[:, 1], label, charts.VIRIDIS[8 * index // len(values)], weight=0.7)
        )
    return [*series, Series(chosen[:1], chosen[1:], "Chosen", charts.COLOURS[1], "D", "", 1.6)]
