"""The charts of one subject."""

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.metrics import auc
from p300sda.report.drawing import charts, plots
from p300sda.report.drawing.charts import Axis, Lines, Plate, Series
from p300sda.report.subjects import Analysed
from p300sda.report.text.words import unit_symbol
from p300sda.study.erp.blocks import even_blocks
from p300sda.study.erp.quality import poor_channels
from p300sda.study.erp.waves import ALL, Erps, Quality
from p300sda.study.results import Overview

ERP_CHANNELS = 3
MOST_PARTS = 12
TARGETS_IN_PART = 15
MOST_MARKED_RUNS = 30

CAPTIONS = {
    "erp": f"The {ERP_CHANNELS} channels of greatest r², which flatters a subject with no response. "
    "Bands are standard errors.",
    "conditions": "Target minus non-target on the same channels.",
    "r2": "The squared correlation of amplitude and label, with the sign of target minus non-target.",
    "pattern": "Each feature's covariance with the standardised score.",
    "session": "Out-of-fold scores in consecutive parts of the recording. Upright lines divide the runs. "
    "In a bad stretch, most epochs swing far more or less than usual on some channel.",
    "quality": "The standard deviation within a median epoch. A poor channel is far noisier or quieter than "
    "the others, or is often disturbed.",
}


def subject_plates(subject: Analysed, method: str) -> list[Plate]:
    recording, fit = subject.recording, subject.fits[method]
    erps, unit = recording.erps, unit_symbol(recording.unit)
    waves, channels = erps.waves[ALL], pd.Index(erps.channels)
    strongest = np.sort(np.argsort(-np.abs(waves.r2).max(axis=1), kind="stable")[:ERP_CHANNELS])
    classes = {"Target": (waves.means[1], waves.errors[1]), "Non-target": (waves.means[0], waves.errors[0])}
    conditions = {name: (each.difference, each.errors[2]) for name, each in erps.waves.items() if name != ALL}
    drawn: dict[str, tuple[str, charts.Chart]] = {}
    for name, title, curves in ("erp", "ERPs", classes), ("conditions", "Each condition", conditions):
        if curves:
            drawn[name] = (
                title,
                plots.waves(curves, erps.channels, strongest, erps.times_s, unit, curves is classes),
            )
    drawn["session"] = f"AUC of {method} through the session", _session(recording, fit.scores)
    drawn["r2"] = "Signed r²", plots.signed_map(pd.DataFrame(waves.r2, channels, erps.times_s), "Signed r²")
    if fit.pattern is not None:
        pattern = pd.DataFrame(fit.pattern, *subject.axes(method))
        drawn["pattern"] = f"Pattern of {method}", plots.signed_map(pattern, f"Pattern ({unit})")
    if erps.quality:
        drawn["quality"] = "Channel quality", _channel_quality(erps, erps.quality)
    return [Plate(name, title, CAPTIONS[name], chart) for name, (title, chart) in drawn.items()]


def _session(recording: Overview, scores: Floats) -> Lines:
    labels, series = recording.labels, []
    files = np.c_[recording.flashes["session"], recording.flashes["run"]]
    if len(starts := 1.5 + np.flatnonzero((files[1:] != files[:-1]).any(axis=1))) <= MOST_MARKED_RUNS:
        series.append(
            Series(starts.repeat(3), np.tile([0, 1, np.nan], len(starts)), "", charts.GREY, weight=0.4)
        )
    series.append(Series([1, len(labels)], [0.5, 0.5], "Chance", charts.GREY, dash="--", weight=0.6))
    tested = np.flatnonzero((labels >= 0) & np.isfinite(scores))
    parts = even_blocks(labels, tested, TARGETS_IN_PART, 1, MOST_PARTS)
    parts = [rows for rows in parts if len(np.unique(labels[rows])) == 2]
    aucs = [auc(scores[rows], labels[rows]) for rows in parts]
    series.append(Series([1 + rows.mean() for rows in parts], aucs, "AUC", **charts.look(0)))
    if (quality := recording.erps.quality) and quality.in_bad_stretch.any():
        ends = _spans(quality.in_bad_stretch)
        series.append(Series(ends, 0 * ends + 0.04, "Bad stretch", charts.COLOURS[1], weight=5))
    return Lines({"": series}, Axis("Flash", (0.5, len(labels) + 0.5), "count"), Axis("AUC", (0, 1.03)), 1.3)


def _spans(marked: Booleans) -> Floats:
    """The start and end of each stretch of marked flashes, with NaN between stretches."""
    edges = 0.5 + np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    return np.c_[edges, np.full(len(edges), np.nan)].ravel()


def _channel_quality(erps: Erps, quality: Quality) -> Lines:
    rows, poor = np.arange(1, len(erps.channels) + 1), poor_channels(quality)
    kinds = {"Sound": (~poor, 0), "Poor": (poor, 1)}
    series = [
        Series(quality.noise[own], rows[own], label, **charts.look(index, dash=""))
        for label, (own, index) in kinds.items()
        if own.any()
    ]
    x = Axis(f"Noise ({unit_symbol(erps.unit)})", (0, 1.08 * quality.noise.max() or 1))
    y = charts.rows_axis("Channel", erps.channels)
    return Lines({"": series}, x, y, max(1.3, 0.145 * len(charts.named_rows(y.names))))
