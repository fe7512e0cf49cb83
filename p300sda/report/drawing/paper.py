"""Charts as matplotlib figures, one journal column wide."""

import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.report.drawing.charts import FAINT, Axis, Chart, Lines, Map, named_rows, shortened, tick_label

WIDTH_IN = 4.6
FORMATS = ("svg", "pdf", "png")
_STYLE: Any = {
    "font.size": 8.5,
    "figure.labelsize": "medium",
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.solid_capstyle": "butt",
    "text.usetex": False,
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "p300sda",  # the same results give the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3
}


class StyledFigure(Figure):
    """Keeps its look wherever it is saved, and shows itself in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(_STYLE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png"), {"width": round(110 * self.get_figwidth())}


def draw(chart: Chart, width_in: float = WIDTH_IN) -> Figure:
    with mpl.rc_context(_STYLE):
        figure = StyledFigure((width_in, 3), layout="constrained")
        if isinstance(chart, Lines):
            _lines(figure, chart)
        else:
            colours = LinearSegmentedColormap.from_list("", chart.colours)
            image = (_grid if chart.places is None else _heads)(figure, chart, colours)
            figure.colorbar(image, ax=figure.axes, label=chart.label, format=ticker.FuncFormatter(tick_label))
    return figure


def _lines(figure: Figure, chart: Lines) -> None:
    count, rows = len(chart.panels), -(-len(chart.panels) // chart.columns)
    grid = figure.subplots(rows, chart.columns, sharex=chart.share_x, sharey=True, squeeze=False).ravel()
    for index, (axes, (title, panel)) in enumerate(zip(grid, chart.panels.items(), strict=False)):
        for each in panel:
            size = {"linewidth": 1.4 * each.weight, "markersize": 4 * each.weight}
            axes.plot(each.x, each.y, color=each.colour, marker=each.marker, linestyle=each.dash, **size)
            if each.band:
                axes.fill_between(each.x, *each.band, color=each.colour, alpha=0.2, linewidth=0)
        axes.set_title(shortened(title, int(9 * figure.get_figwidth() / chart.columns)))
        axes.grid(color=FAINT, linewidth=0.6)
        _scale(axes, "x", chart.x, 4 if chart.columns > 1 else 6)
        axes.tick_params(labelbottom=index + chart.columns >= count)
    for axes in grid[count:]:
        axes.remove()
    _scale(grid[0], "y", chart.y, 3 if rows > 1 else 6)
    (figure.supxlabel if count > 1 else grid[0].set_xlabel)(chart.x.label)
    (figure.supylabel if rows > 1 else grid[0].set_ylabel)(chart.y.label)
    first = zip(grid[0].lines, next(iter(chart.panels.values())), strict=True)
    legend = {line: shortened(each.label, 28) for line, each in first if each.label}
    columns = max(1, int(14 * figure.get_figwidth() / (8 + max(map(len, legend.values()), default=0))))
    if legend:
        figure.legend(legend, legend.values(), loc="outside upper center", ncols=columns, frameon=False)
    figure.set_figheight(0.6 + rows * chart.height_in + 0.18 * -(-len(legend) // columns))


def _scale(axes: Axes, which: str, scale: Axis, ticks: int) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    if scale.scale == "root":
        axes.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
        axes.set_ylim(bottom=0)
    if scale.scale == "log":
        axes.set(**{f"{which}scale": "log"})
        axis.set_minor_locator(ticker.NullLocator())
    axes.set(**{f"{which}lim": scale.limits} if scale.limits else {})
    low, high = sorted(axis.get_view_interval())
    if scale.scale == "log" and high > 5 * low:
        sparse = high > 60 * low
        axis.set_major_locator(
            ticker.LogLocator(subs=(1,) if sparse else (1, 3), numticks=ticks if sparse else 9)
        )
    else:
        axis.set_major_locator(ticker.MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=scale.scale == "count"))
    if scale.scale == "log" or not 0.01 < high - low < 1e5:
        axis.set_major_formatter(tick_label)
    if scale.names:
        axis.set_ticks(*zip(*named_rows(scale.names), strict=True))


def _grid(figure: Figure, chart: Map, colours: Any) -> Any:
    x, y = chart.axes()
    axes = figure.add_subplot(xlabel=x.label, ylabel=y.label)
    _scale(axes, "x", x, 6)
    _scale(axes, "y", y, 6)
    figure.set_figheight(0.6 + max(1.9, 0.15 * len(axes.get_yticks())))
    extent = (*axes.get_xlim(), *axes.get_ylim())
    return axes.imshow(
        chart.values, colours, clim=chart.limits, aspect="auto", extent=extent, interpolation="none"
    )


def _heads(figure: Figure, chart: Map, colours: Any) -> Any:
    for index, (time_s, values) in enumerate(chart.values.items(), start=1):
        axes = figure.add_subplot(2, 3, index, title=f"{1000 * time_s:.0f} ms")
        with quiet_mne() as mne:
            options = {"cmap": colours, "vlim": chart.limits, "sphere": 1.0, "contours": 0, "show": False}
            image, _ = mne.viz.plot_topomap(values.to_numpy(), np.asarray(chart.places), axes=axes, **options)
    return image


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"unknown figure format {format!r}; choose from {', '.join(FORMATS)}")


def render(figure: Figure, format: str) -> bytes:
    undated: Any = {
        "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        "pdf": {"CreationDate": None},
    }
    with io.BytesIO() as buffer, warnings.catch_warnings():
        if format == "svg":  # the viewer draws the text, with its own fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not")
        figure.savefig(buffer, format=format, dpi=200, metadata=undated.get(format))
        return buffer.getvalue()
