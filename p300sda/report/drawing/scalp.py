"""Where channels lie on a head seen from above: the nose is up, and the outline has radius 1."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.quiet_mne import quiet_mne

FEWEST_CHANNELS = 4


def flat_positions(channels: Iterable[str], measured: Mapping[str, Any]) -> dict[str, Floats]:
    """By their names or as measured, whichever places more; none if that is too few for a map."""
    keys = {name: re.sub(r"^eeg[ _-]?|\.+$", "", name.strip().casefold()) for name in channels}
    by_name = {name: _standard()[key] for name, key in keys.items() if key in _standard()}
    known = {name: measured[name] for name in keys if name in measured}
    # The two kinds are never mixed, since their origins differ.
    places = _project(known) if len(known) > max(len(by_name), FEWEST_CHANNELS - 1) else by_name
    points = np.array(list(places.values())).reshape(-1, 2)
    if (
        len(np.unique(points, axis=0)) < max(FEWEST_CHANNELS, len(points))
        or np.linalg.matrix_rank(points - points[0], tol=0.1) < 2
    ):
        return {}
    return dict(zip(places, points / max(1, np.linalg.norm(points, axis=1).max()), strict=True))


@functools.cache
def _standard() -> dict[str, Floats]:
    with quiet_mne() as mne:
        positions = mne.channels.make_standard_montage("easycap-M1").get_positions()["ch_pos"]
    places = _project({name.casefold(): position for name, position in positions.items()})
    return places | {
        old: places[new] for old, new in {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}.items()
    }


def _project(positions: Mapping[str, Any]) -> dict[str, Floats]:
    """Azimuthal equidistant projection about the top of the sphere that fits the electrodes best."""
    points = np.array(list(positions.values()))
    centre = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], np.sum(points**2, axis=1))[0][:3]
    x, y, z = (points - centre).T
    radius, azimuth = 0.8 * np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    return dict(zip(positions, np.c_[radius * np.cos(azimuth), radius * np.sin(azimuth)], strict=True))
