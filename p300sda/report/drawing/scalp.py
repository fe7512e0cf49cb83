"""Scalp maps. MNE's plotting takes longer to import than the whole report takes to write."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from p300sda.arrays import Floats
from p300sda.report.drawing import canvas

FEWEST_CHANNELS = 4
MAPS = 6
_COLUMNS = 3
_PIXELS = 72

# The 10-10 system's rows, in steps of 10% from Cz towards the nose.
_ROWS = {
    "fp": 4,
    "af": 3,
    "f": 2,
    "fc": 1,
    "ft": 1,
    "c": 0,
    "t": 0,
    "cp": -1,
    "tp": -1,
    "p": -2,
    "po": -3,
    "o": -4,
    "i": -5,
}
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_NAME = re.compile(rf"(?:eeg[ _-]?)?({'|'.join(_ROWS)})(z|10|[1-9])\.*")


def flat_positions(
    channels: Iterable[str], measured: dict[str, tuple[float, float, float]]
) -> dict[str, Floats]:
    """The channels that can be placed, seen from above: Cz at 0, the nose up, and the ears at radius 1."""
    by_name = {name: place for name in channels if (place := standard_position(name)) is not None}
    known = {name: measured[name] for name in channels if name in measured}
    # The two kinds are never mixed, since their origins differ.
    places = _project(known) if len(known) > max(len(by_name), FEWEST_CHANNELS - 1) else by_name
    points = np.array(list(places.values())).reshape(-1, 2)
    if len(places) < FEWEST_CHANNELS or np.linalg.matrix_rank(points - points[0], tol=0.05) < 2:
        return {}
    return places


def standard_position(name: str) -> Floats | None:
    match = _NAME.fullmatch(name.strip().casefold())
    if not match:
        return None
    if match[1] + match[2] in _OLD_NAMES:
        return standard_position(_OLD_NAMES[match[1] + match[2]])
    row = _ROWS[match[1]]
    midline = np.array([0, row / 5])
    if match[2] == "z":
        return midline
    # Odd numbers are on the left. 7 and 8 are on the ring through Fp1 and O1; 9 and 10 are below it.
    side, step = (-1) ** int(match[2]), (int(match[2]) + 1) // 2
    angle = np.radians(18 * max(row, -4))
    outward = np.array([side * np.cos(angle), np.sin(angle)])
    if step == 5 or row == -5:
        return outward
    share = 1 if abs(row) == 4 else step / 4
    return midline + (0.8 * outward - midline) * [share, share**2]


def _project(positions: dict[str, tuple[float, float, float]]) -> dict[str, Floats]:
    """Azimuthal equidistant projection about the top of the sphere that fits the electrodes best."""
    points = np.array(list(positions.values()))
    centre = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], np.sum(points**2, axis=1))[0][:3]
    x, y, z = (points - centre).T
    radius = 0.8 * np.arctan2(np.hypot(x, y), z) / (np.pi / 2)
    radius /= max(1, radius.max())
    azimuth = np.arctan2(y, x)
    return dict(zip(positions, np.c_[radius * np.cos(azimuth), radius * np.sin(azimuth)], strict=True))


def interpolate(places: Floats, values: Floats, points: Floats) -> Floats:
    """A spline through `values` (places, maps), with a linear kernel: others overshoot at the rim."""

    def design(at: Floats) -> Floats:
        return np.c_[np.linalg.norm(at[:, None] - places, axis=-1), np.ones(len(at))]

    system = np.vstack([design(places), np.r_[np.ones(len(places)), 0]])
    return design(points) @ np.linalg.lstsq(system, np.vstack([values, np.zeros(values.shape[1])]))[0]


def scalp_maps(pattern: pd.DataFrame, places: dict[str, Floats], label: str) -> Figure:
    """The strongest moment in each of a few equal parts of the epoch."""
    pattern = pattern.loc[list(places)]
    strength = (pattern**2).sum()
    parts = np.array_split(np.arange(len(strength)), min(MAPS, len(strength)))
    shown = pattern[[strength.iloc[part].idxmax() for part in parts]]
    electrodes = np.array(list(places.values()))
    axis = np.linspace(-1, 1, _PIXELS)
    pixels = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    pictures = interpolate(electrodes, shown.to_numpy(), pixels).T.reshape(-1, _PIXELS, _PIXELS)
    limit = np.abs(shown.to_numpy()).max() or 1

    across, down, rows = 2.2, 2.7, -(-len(parts) // _COLUMNS)
    width_in = canvas.WIDTH_IN - canvas.COLOUR_BAR_IN - 0.05
    height_in = width_in * rows * down / (_COLUMNS * across)
    figure = canvas.StyledFigure((canvas.WIDTH_IN, height_in + 0.3))
    axes = canvas.add_axes(figure, 0.05, 0.15, width_in, height_in)
    for index, (time_s, picture) in enumerate(zip(shown.columns, pictures, strict=True)):
        x, y = index % _COLUMNS * across, -(index // _COLUMNS) * down
        head = axes.add_patch(Circle((x, y), 1, fill=False, color=canvas.INK, linewidth=0.8))
        extent = (x - 1, x + 1, y - 1, y + 1)
        image = axes.imshow(
            picture,
            "RdBu_r",
            vmin=-limit,
            vmax=limit,
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        image.set_clip_path(head)
        axes.plot(
            x + np.array([-0.14, 0, 0.14]), y + np.array([0.99, 1.15, 0.99]), color=canvas.INK, linewidth=0.8
        )
        axes.plot(
            *(electrodes + np.array([x, y])).T,
            ".",
            color=canvas.INK,
            markersize=2.5 if len(places) < 40 else 1,
        )
        axes.text(x, y - 1.1, f"{1000 * time_s:.0f} ms", ha="center", va="top", size=8)
    axes.set(xlim=(-across / 2, across * (_COLUMNS - 0.5)), ylim=(1.25 - rows * down, 1.25))
    axes.set_axis_off()
    canvas.add_colour_bar(figure, axes, image, label)
    return figure
