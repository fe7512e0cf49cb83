"""Figures of channels against time: the ERPs, and maps of any one quantity."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from p300sda.report.drawing import canvas
from p300sda.report.drawing.averages import Averages

MOST_ERP_CHANNELS = 12
MOST_NAMED_CHANNELS = 32
_TIME_LABEL = "Time after the flash (ms)"


def erps(averages: Averages) -> Figure:
    """A small panel for each of the channels where the classes differ most, in the recording's order."""
    strongest = averages.divergence.max(axis=1).nlargest(MOST_ERP_CHANNELS).index
    channels = [name for name in averages.divergence.index if name in strongest]
    times_ms = 1000 * averages.divergence.columns.to_numpy()
    means, sems = (
        np.array([frame.loc[channels] for frame in pair]) for pair in (averages.erp, averages.erp_sem)
    )
    low, high = min((means - sems).min(), 0), max((means + sems).max(), 0)
    room = 0.05 * (high - low) or 1

    columns = 1 if len(channels) == 1 else 2 if len(channels) in (2, 4, 8, 10) else 3
    rows = -(-len(channels) // columns)
    left_in, bottom_in, top_in, cell_in = 0.75, 0.48, 0.25, max(0.8, 1.9 / rows)
    width_in, height_in = (canvas.WIDTH_IN - left_in) / columns, bottom_in + rows * cell_in + top_in
    figure = canvas.StyledFigure((canvas.WIDTH_IN, height_in))
    for index, channel in enumerate(channels):
        row, column = divmod(index, columns)
        box_in = (
            left_in + column * width_in,
            bottom_in + (rows - 1 - row) * cell_in,
            width_in - 0.2,
            cell_in - 0.2,
        )
        axes = canvas.add_axes(figure, *box_in)
        axes.set_ylim(low - room, high + room)
        axes.margins(x=0)
        for label, (colour, dash) in enumerate([(canvas.GREY, "--"), (canvas.COLOURS[1], "-")]):
            mean, sem = means[label, index], sems[label, index]
            band = np.r_[times_ms, times_ms[::-1]], np.r_[mean - sem, (mean + sem)[::-1]]
            axes.fill(*band, color=colour, alpha=0.2, linewidth=0)
            axes.plot(times_ms, mean, color=colour, linestyle=dash, linewidth=1.2)
        axes.text(0.03, 1.02, canvas.literal(channel, 12), transform=axes.transAxes, size=8, weight="bold")
        axes.locator_params(nbins=3, steps=[1, 2, 2.5, 3, 4, 5, 10])
        axes.yaxis.set_major_formatter(canvas.short_number)
        axes.xaxis.set_visible(index + columns >= len(channels))
        axes.yaxis.set_visible(column == 0)
    canvas.add_legend(figure, axes.lines[::-1], ["Target", "Non-target"])
    figure.supxlabel(_TIME_LABEL, x=0.55, y=0.06 / height_in, size="medium")
    figure.supylabel(f"Amplitude ({averages.unit})", x=0.01, size="medium")
    return figure


def channel_time_map(
    values: pd.DataFrame, label: str, limits: tuple[float, float] | None = None, colours: str = "viridis"
) -> Figure:
    step = -(-len(values) // MOST_NAMED_CHANNELS)
    names = [canvas.literal(name, 12) for name in values.index[::step]]
    figure, axes = canvas.panel(
        _TIME_LABEL,
        "Channel" if step == 1 else f"Channel (one in {step} is named)",
        height_in=max(1.9, 0.15 * len(names)),
        left_in=0.45 + 1.25 * canvas.LETTER_IN * max(map(len, names)),
        right_in=canvas.COLOUR_BAR_IN,
    )
    times_ms = 1000 * values.columns.to_numpy()
    half_ms = np.diff(times_ms).mean() / 2 if len(times_ms) > 1 else 0.5
    image = axes.imshow(
        values.to_numpy(),
        cmap=colours,
        clim=limits or (values.min(axis=None), values.max(axis=None) * 1.001 or 1),
        aspect="auto",
        origin="upper",
        interpolation="none",
        extent=(times_ms[0] - half_ms, times_ms[-1] + half_ms, len(values) - 0.5, -0.5),
    )
    canvas.label_rows(axes, np.arange(0, len(values), step), names)
    canvas.add_colour_bar(figure, axes, image, label)
    return figure
