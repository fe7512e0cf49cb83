"""Charts as inline SVG for the page, styled by page.css.

Matplotlib takes 0.1 s over a figure and MNE 0.4 s over scalp maps, before their imports. A page has five
figures for each subject, so they are written out directly here, in about a millisecond each.
"""

import base64
import io
from collections.abc import Iterator
from html import escape

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from p300sda.arrays import Floats
from p300sda.report.drawing.charts import Axis, Chart, Lines, Map, Series, shortened
from p300sda.report.drawing.ticks import Scale

WIDTH = 440
INCH = 90
LETTER = 6.6  # a generous mean width of a character
ROW = 16  # a line of text
COLOUR_BAR = 82
GAP = 22  # to the right of a panel
HEAD_PIXELS = 40
SHADES = 65  # odd, so that zero has one of its own

_DASHES = {"-": "", "--": "5 3", ":": "1 3", "-.": "6 2 1 2"}
# Outlines about the current point, in marker radii.
_CORNERS = {
    "s": [(-0.9, -0.9), (1.8, 0), (0, 1.8), (-1.8, 0)],
    "D": [(0, -1.3), (1.3, 1.3), (-1.3, 1.3), (-1.3, -1.3)],
    "^": [(0, -1.2), (1.2, 2.1), (-2.4, 0)],
    "v": [(0, 1.2), (1.2, -2.1), (-2.4, 0)],
    "<": [(-1.2, 0), (2.1, 1.2), (0, -2.4)],
    ">": [(1.2, 0), (-2.1, 1.2), (0, -2.4)],
}
Box = tuple[float, float, float, float]  # left, right, bottom, top


def draw(chart: Chart, title: str) -> str:
    parts: list[str] = []
    if isinstance(chart, Lines):
        height = _lines(parts, chart)
    else:
        height = _grid(parts, chart) if chart.places is None else _heads(parts, chart)
    opening = f'<svg viewBox="0 0 {WIDTH} {height:.0f}" role="img" aria-label="{escape(title)}">'
    return "".join([opening, *parts, "</svg>"])


def _lines(parts: list[str], chart: Lines) -> float:
    every = [series for panel in chart.panels.values() for series in panel]
    count, rows = len(chart.panels), -(-len(chart.panels) // chart.columns)
    y = Scale.fitting(chart.y, [values for series in every for values in (series.y, *(series.band or ()))])
    y_ticks = y.ticks(4 if chart.height_in < 1.5 else 7)
    left, top = _left_margin(y_ticks), _legend(parts, next(iter(chart.panels.values())))
    across, down = (WIDTH - left) / chart.columns, INCH * chart.height_in
    for index, (title, panel) in enumerate(chart.panels.items()):
        row, column = divmod(index, chart.columns)
        start, upper = left + column * across, top + row * (down + 8)
        box = (start, start + across - GAP, upper + down, upper + ROW * bool(title))
        x = Scale.fitting(chart.x, [series.x for series in (every if chart.share_x else panel)])
        x_ticks = x.ticks(min(int(across / 40) + 1, 8))
        if title:
            parts.append(
                _text((box[0] + box[1]) / 2, upper + 11, shortened(title, int(across / LETTER) - 2), "b")
            )
        xs, ys = x.place(list(x_ticks), *box[:2]), y.place(list(y_ticks), *box[2:])
        rules = [f"M{at:.0f} {box[2]:.0f}V{box[3]:.0f}" for at in xs] + [
            f"M{box[0]:.0f} {at:.1f}H{box[1]:.0f}" for at in ys
        ]
        parts.append(f'<path class="grid" d="{"".join(rules)}"/>')
        parts.append(f'<path class="frame" d="M{box[0]:.0f} {box[3]:.0f}V{box[2]:.0f}H{box[1]:.0f}"/>')
        parts += _tick_labels(
            box, x, x_ticks if index + chart.columns >= count else {}, y, {} if column else y_ticks
        )
        for series in panel:
            band = [y.place(edge, *box[2:]) for edge in series.band or ()]
            parts += _marks(series, x.place(series.x, *box[:2]), y.place(series.y, *box[2:]), band)
    return _axis_labels(parts, (left, WIDTH - GAP, top + rows * (down + 8) - 8, top), chart.x, chart.y)


def _marks(series: Series, xs: Floats, ys: Floats, band: list[Floats]) -> Iterator[str]:
    if band and (known := np.isfinite(xs + band[0] + band[1])).any():
        outline = _path(np.r_[xs[known], xs[known][::-1]], np.r_[band[0][known], band[1][known][::-1]])
        yield f'<path class="band" fill="{series.colour}" d="{outline}"/>'
    if series.dash:
        dashes = f' stroke-dasharray="{_DASHES[series.dash]}"' * (series.dash != "-")
        pen = f'stroke="{series.colour}" stroke-width="{1.7 * series.weight:.2g}"{dashes}'
        yield f'<path fill="none" {pen} d="{_path(xs, ys)}"/>'
    if series.marker:
        shape, known = _marker(series.marker, 2.8 * series.weight), np.isfinite(xs + ys)
        points = "".join(f"M{x:.1f} {y:.1f}{shape}" for x, y in zip(xs[known], ys[known], strict=True))
        yield f'<path fill="{series.colour}" d="{points}"/>'


def _path(xs: Floats, ys: Floats) -> str:
    """Lines through the points, which start afresh after one that is not finite."""
    known = np.isfinite(xs + ys)
    commands = np.where(np.r_[False, known[:-1]], " ", "M")[known].tolist()
    return "".join(map("{}{:.1f} {:.1f}".format, commands, xs[known].tolist(), ys[known].tolist()))


def _marker(name: str, radius: float) -> str:
    if name == "o":
        arc = f"a{radius:.1f} {radius:.1f} 0 1 0"
        return f"m-{radius:.1f} 0{arc} {2 * radius:.1f} 0{arc} -{2 * radius:.1f} 0"
    return "m" + " ".join(f"{radius * x:.1f} {radius * y:.1f}" for x, y in _CORNERS[name]) + "z"


def _legend(parts: list[str], panel: list[Series]) -> float:
    """Above the axes, where it can hide no data. Returns its height."""
    x, y = 24.0, 0.0
    for series in (each for each in panel if each.label):
        label = shortened(series.label, 28)
        width = 40 + LETTER * len(label)
        x, y = (24, y + ROW) if x + width > WIDTH or not y else (x, y)
        sample = Series([], [], "", series.colour, "", series.dash, series.weight)
        parts += _marks(sample, np.array([x, x + 22]), np.full(2, y - 8), [])
        point = Series([], [], "", series.colour, series.marker, "", series.weight)
        parts += [*_marks(point, np.array([x + 11]), np.array([y - 8]), []), _text(x + 27, y - 4, label, "s")]
        x += width
    return y + 8


def _grid(parts: list[str], chart: Map) -> float:
    x_axis, y_axis = chart.axes()
    x, y = Scale.fitting(x_axis), Scale.fitting(y_axis)
    y_ticks = y.ticks(0)
    box = (_left_margin(y_ticks), WIDTH - COLOUR_BAR, 8 + max(130, 13 * len(y_ticks)), 8)
    parts += [
        _image(chart, chart.values.to_numpy(), box, "cells"),
        *_tick_labels(box, x, x.ticks(7), y, y_ticks),
    ]
    _colour_bar(parts, chart, *box[2:])
    return _axis_labels(parts, box, x_axis, y_axis)


def _heads(parts: list[str], chart: Map) -> float:
    places, steps = np.asarray(chart.places), np.linspace(-1, 1, HEAD_PIXELS)
    pixels = np.stack(np.meshgrid(steps, -steps), axis=-1).reshape(-1, 2)
    pictures = interpolate(places, chart.values.to_numpy(), pixels).T.reshape(-1, HEAD_PIXELS, HEAD_PIXELS)
    across = (WIDTH - COLOUR_BAR) / 3
    radius, down = 0.44 * across, across + 18
    for index, (time_s, picture) in enumerate(zip(chart.values.columns, pictures, strict=True)):
        x, y = (index % 3 + 0.5) * across, index // 3 * down + radius + 10
        parts.append(_image(chart, picture, (x - radius, x + radius, y + radius, y - radius), "head"))
        outline = f"M{x - 7:.1f} {y - radius:.1f}l7 -8 7 8M{x:.1f} {y:.1f}{_marker('o', radius)}"
        parts += [
            f'<path class="frame" d="{outline}"/>',
            _text(x, y + radius + 14, f"{1000 * time_s:.0f} ms"),
        ]
        dots = Series([], [], marker="o", dash="", weight=0.5 if len(places) < 40 else 0.25)
        parts += _marks(dots, x + radius * places[:, 0], y - radius * places[:, 1], [])
    height = down * -(-len(pictures) // 3)
    _colour_bar(parts, chart, height - 16, 8)
    return height


def interpolate(places: Floats, values: Floats, points: Floats) -> Floats:
    """A spline through `values` (places, maps), with a linear kernel: others overshoot at the rim."""

    def design(at: Floats) -> Floats:
        return np.c_[np.linalg.norm(at[:, None] - places, axis=-1), np.ones(len(at))]

    system = np.vstack([design(places), np.r_[np.ones(len(places)), 0]])
    return design(points) @ np.linalg.lstsq(system, np.vstack([values, np.zeros(values.shape[1])]))[0]


def _colour_bar(parts: list[str], chart: Map, bottom: float, top: float) -> None:
    scale, left = Scale.fitting(Axis("", chart.limits)), WIDTH - COLOUR_BAR + 10
    ramp = np.linspace(scale.high, scale.low, 33)[:, None]
    parts.append(_image(chart, ramp, (left, left + 9, bottom, top), "ramp"))
    for value, label in scale.ticks(6).items():
        parts.append(_text(left + 12, float(scale.place(value, bottom, top)) + 4, label, "s"))
    parts.append(_upright_text(WIDTH - 4, (bottom + top) / 2, chart.label))


def _image(chart: Map, values: ArrayLike, box: Box, kind: str) -> str:
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in chart.colours])
    stops = np.linspace(0, SHADES - 1, len(colours))
    palette = np.transpose([np.interp(range(SHADES), stops, part) for part in colours.T])
    shades = np.interp(np.nan_to_num(values), chart.limits, (0, SHADES - 1))
    image, png = Image.fromarray(shades.round().astype(np.uint8)), io.BytesIO()
    image.putpalette(palette.round().astype(np.uint8).tobytes())
    image.save(png, "png")
    place = f'x="{box[0]:.1f}" y="{box[3]:.1f}" width="{box[1] - box[0]:.1f}" height="{box[2] - box[3]:.1f}"'
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<image class="{kind}" {place} preserveAspectRatio="none" href="{source}"/>'


def _left_margin(y_ticks: dict[float, str]) -> float:
    return 24 + round(1.15 * LETTER * max(map(len, y_ticks.values()), default=0))


def _tick_labels(
    box: Box, x: Scale, x_ticks: dict[float, str], y: Scale, y_ticks: dict[float, str]
) -> Iterator[str]:
    for at, label in zip(x.place(list(x_ticks), *box[:2]), x_ticks.values(), strict=True):
        yield _text(at, box[2] + 13, label)
    for at, label in zip(y.place(list(y_ticks), *box[2:]), y_ticks.values(), strict=True):
        yield _text(box[0] - 4, at + 4, label, "e")


def _axis_labels(parts: list[str], box: Box, x: Axis, y: Axis) -> float:
    """Returns the chart's height."""
    parts += [
        _text((box[0] + box[1]) / 2, box[2] + 30, x.label),
        _upright_text(11, (box[2] + box[3]) / 2, y.label),
    ]
    return box[2] + 36


def _text(x: float, y: float, words: str, kind: str = "") -> str:
    """Centred, unless `kind` is "s" (it starts there) or "e" (it ends there). "b" is bold."""
    style = f' class="{kind}"' if kind else ""
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def _upright_text(x: float, y: float, words: str) -> str:
    return f'<text transform="translate({x:.0f} {y:.0f})rotate(-90)">{escape(words)}</text>'
