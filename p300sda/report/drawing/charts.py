"""What a figure shows, apart from how it is drawn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

INK, GREY, FAINT = "#222222", "#777777", "#e4e4e4"
# Okabe and Ito's colour-blind-safe set, without its yellow. Markers and dashes tell series apart as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS, DASHES = "os^Dv<>", ("-", "--", ":", "-.")
VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
BLUE_TO_RED = (
    "#053061",
    "#2166ac",
    "#67a9cf",
    "#d1e5f0",
    "#f7f7f7",
    "#fddbc7",
    "#ef8a62",
    "#b2182b",
    "#67001f",
)
TIME_LABEL = "Time after the flash (ms)"
MOST_NAMED_ROWS = 40


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    scale: Literal["linear", "count", "log", "root"] = "linear"  # "root" is for paper only
    names: Sequence[str] = ()  # of the rows 1, 2, ...


@dataclass(frozen=True, eq=False)
class Series:
    """A line, broken at NaN. Markers and dashes are in matplotlib's notation."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = INK
    marker: str = ""
    dash: str = "-"
    weight: float = 1  # of the line and its markers
    band: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True, eq=False)
class Lines:
    """Panels by their titles. They share the y axis, and the legend of the first."""

    panels: dict[str, list[Series]]
    x: Axis
    y: Axis
    height_in: float = 2.4  # of each row of panels
    columns: int = 1
    share_x: bool = True


@dataclass(frozen=True, eq=False)
class Map:
    """Channels against seconds. With `places`, each time is drawn as a head."""

    values: pd.DataFrame
    label: str
    limits: tuple[float, float]
    colours: Sequence[str] = VIRIDIS
    places: ArrayLike | None = None  # (channels, 2), in a head of radius 1

    def axes(self) -> tuple[Axis, Axis]:
        """Time and channel, from edge to edge of the cells."""
        times_ms, names = 1000 * self.values.columns.to_numpy(), list(self.values.index)
        half_ms = np.diff(times_ms).mean() / 2 if len(times_ms) > 1 else 0.5
        return Axis(TIME_LABEL, (times_ms[0] - half_ms, times_ms[-1] + half_ms)), rows_axis("Channel", names)


Chart = Lines | Map


class Plate(NamedTuple):
    name: str
    title: str
    caption: str
    chart: Chart


def look(index: int, **changes: Any) -> dict[str, Any]:
    """The colour, marker and dash of a series by its number."""
    return {"colour": COLOURS[index % 7], "marker": MARKERS[index % 7], "dash": DASHES[index % 4]} | changes


def rows_axis(label: str, names: Sequence[str]) -> Axis:
    """Rows 1, 2, ... from the top down."""
    step = -(-len(names) // MOST_NAMED_ROWS)
    return Axis(label + f" (one in {step} is named)" * (step > 1), (len(names) + 0.5, 0.5), names=names)


def named_rows(names: Sequence[str]) -> list[tuple[float, str]]:
    return [
        (row + 1, shortened(names[row], 16))
        for row in range(0, len(names), -(-len(names) // MOST_NAMED_ROWS))
    ]


def shortened(text: str, longest: int = 24) -> str:
    """A user's name as a label on one line, cut in the middle if need be."""
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-(longest // 2) :]}"


@lru_cache(maxsize=1024)  # the subjects' figures share most of their ticks
def tick_label(value: float, _position: float = 0, decimals: int = 0) -> str:
    """In any unit, with no common factor to find room for."""
    text = f"{value:.{decimals}f}" if 0 < decimals < 5 else f"{value:.9g}"
    if abs(value) >= 1e5:
        text = np.format_float_scientific(value, 8, trim="-")
    return re.sub(r"\.?e\+?(-?)0*", r"e\1", text).replace("-", "\N{MINUS SIGN}")
