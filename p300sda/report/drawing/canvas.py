"""What every figure shares: its size, style, colours and export.

Figures are one journal column wide, so that a phone shows them at full size. Margins are set by hand,
since a layout engine would draw each figure twice.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from p300sda.errors import InputError
from p300sda.models.storage import replacing

WIDTH_IN = 4.6
HEIGHT_IN = 2.4  # of the axes alone
BOTTOM_IN, X_LABEL_IN = 0.48, 0.27
COLOUR_BAR_IN = 0.95
ROW_IN = 0.17  # a line of text
LETTER_IN = 0.075  # a generous mean width of a character
INK, GREY, FAINT = "#222222", "#777777", "#e4e4e4"
# Okabe and Ito's colour-blind-safe set, without its yellow. Markers and dashes tell series apart as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PXph*"
DASHES = ("-", "--", ":", "-.")
FORMATS = ("svg", "pdf", "png")

_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "savefig.facecolor": "white",
    "text.color": INK,
    "axes.labelcolor": INK,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # a fixed place spares a measuring pass
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "svg.hashsalt": "p300sda",  # the same results give the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3
}


@contextmanager
def style() -> Iterator[None]:
    with mpl.rc_context(_STYLE):
        yield


class StyledFigure(Figure):
    """Keeps its look wherever it is drawn, and shows itself in a notebook without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with style():  # ticks are made only now
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png"), {"width": round(110 * self.get_figwidth())}


def literal(text: str, longest: int = 24) -> str:
    """A user's name as a label: shortened in the middle if need be, and never read as mathematics."""
    text = " ".join(text.split())
    if len(text) > longest:
        text = f"{text[: longest // 2 - 1]}…{text[-(longest // 2) :]}"
    return "".join(letter for letter in text if letter.isprintable()).replace("$", r"\$")


def series_style(index: int, **changes: Any) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **changes,
    }


def panel(
    x_label: str,
    y_label: str,
    *,
    height_in: float = HEIGHT_IN,
    left_in: float = 0.65,
    right_in: float = 0.2,
    legend: Sequence[str] = (),
) -> tuple[Figure, Axes]:
    """A figure of one axes, `height_in` tall, with room above for a legend of these labels."""
    top_in = 0.15 + ROW_IN * -(-len(legend) // _legend_columns(legend))
    width_in = WIDTH_IN - left_in - right_in
    figure = StyledFigure((WIDTH_IN, BOTTOM_IN + height_in + top_in))
    axes = add_axes(figure, left_in, BOTTOM_IN, width_in, height_in)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_label_coords(0.5, -X_LABEL_IN / height_in)
    axes.yaxis.set_label_coords(-(left_in - 0.18) / width_in, 0.5)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return figure, axes


def add_axes(figure: Figure, left_in: float, bottom_in: float, width_in: float, height_in: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left_in / across, bottom_in / up, width_in / across, height_in / up))


def label_rows(axes: Axes, rows: Iterable[float], names: Sequence[str]) -> None:
    """Plain text in place of ticks, each of which costs five artists."""
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for row, name in zip(rows, names, strict=True):
        axes.text(-0.02, row, name, transform=beside, ha="right", va="center", size=8, color=INK)


def add_colour_bar(figure: Figure, beside: Axes, colours: ScalarMappable, label: str) -> None:
    """One small image: matplotlib's own bar is a mesh, and takes longer than the map that it explains."""
    _, bottom, _, height = beside.get_position().bounds
    bar = figure.add_axes(
        (1 - (COLOUR_BAR_IN - 0.12) / WIDTH_IN, bottom, 0.11 / WIDTH_IN, height), frameon=False
    )
    extent = (0, 1, *colours.get_clim())
    ramp = np.linspace(0, 1, 128)[:, None]
    bar.imshow(ramp, colours.cmap, origin="lower", extent=extent, aspect="auto", interpolation="none")
    bar.xaxis.set_visible(False)
    bar.yaxis.tick_right()
    bar.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    bar.yaxis.set_major_formatter(short_number)
    bar.set_ylabel(label)
    bar.yaxis.set_label_coords((COLOUR_BAR_IN - 0.18) / 0.11, 0.5)


def add_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Above the axes, where it can hide no data."""
    legend = figure.legend(
        handles,
        [" "] * len(labels),
        loc="upper center",
        ncols=_legend_columns(labels),
        borderaxespad=0,
        labelspacing=0.4,
        columnspacing=1.2,
        handlelength=2.4,
        handletextpad=0.5,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # set afterwards, because matplotlib drops a label that starts with "_"


def _legend_columns(labels: Sequence[str]) -> int:
    entry_in = 0.45 + 0.9 * LETTER_IN * max(map(len, labels), default=0)
    return max(1, min(len(labels), int(WIDTH_IN / entry_in)))


def short_number(value: float, _position: float = 0) -> str:
    """A tick's label in any unit, with no common factor to find room for."""
    text = f"{value:.3g}" if not 0.001 <= abs(value) < 1e4 else f"{value:g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "\N{MINUS SIGN}")


def log_axis(axes: Axes, which: str, ticks: int = 7) -> None:
    """Call it after plotting. Labels are plain numbers: powers of ten would load the mathematics parser."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(ticks // 2 + 1))
    else:
        subs = (1,) if high > 60 * low else (1, 2, 5) if ticks > 4 else (1, 3)
        axis.set_major_locator(LogLocator(subs=subs, numticks=ticks if len(subs) == 1 else 9))
    axis.set_major_formatter(short_number)
    axis.set_minor_locator(NullLocator())


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"unknown figure format {format!r}; choose from {', '.join(FORMATS)}")


def render(figure: Figure, format: str) -> bytes:
    undated: Any = {
        "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        "pdf": {"CreationDate": None},
    }
    buffer = io.BytesIO()
    with style(), warnings.catch_warnings():
        if format == "svg":  # the viewer draws the text, with its own fonts
            warnings.filterwarnings(
                "ignore", "Glyph .* missing from font|Matplotlib currently does not support"
            )
        figure.savefig(buffer, format=format, dpi=200, metadata=undated.get(format))
    return buffer.getvalue()


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        file.write(render(figure, path.suffix[1:]))
