"""Where channels lie on a head seen from above: the nose is up, and the outline has radius 1."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.names import channel_key

FEWEST_CHANNELS = 4
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}


def flat_positions(channels: Sequence[str], measured: Mapping[str, Any]) -> dict[str, Floats]:
    """By their names or as measured, whichever places more; none if that is too few for a map."""
    by_name, known = (
        standard_positions(channels),
        {name: measured[name] for name in channels if name in measured},
    )
    # The two kinds are never mixed, since their origins differ.
    if len(known) > max(len(by_name), FEWEST_CHANNELS - 1):
        positions, centre = known, _centre(np.array(list(known.values())))
    else:
        positions, centre = by_name, np.zeros(3)
    # An azimuthal equidistant projection about the top of the head.
    x, y, z = (np.reshape(list(positions.values()), (-1, 3)) - centre).T
    radius, azimuth = 0.8 * np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    points = np.c_[np.cos(azimuth), np.sin(azimuth)] * radius[:, None] / radius.max(initial=1)
    distinct = len(np.unique(points.round(3), axis=0)) == len(points) >= FEWEST_CHANNELS
    if not distinct or np.linalg.matrix_rank(points - points[0], tol=0.1) < 2:
        return {}
    return dict(zip(positions, points, strict=True))


def standard_positions(channels: Sequence[str]) -> dict[str, Floats]:
    """Of the channels with 10-10 names, in metres from the centre of a spherical head."""
    keys = {name: re.sub(r"^eeg[ _-]?", "", channel_key(name)) for name in channels}
    return {name: _standard()[key] for name, key in keys.items() if key in _standard()}


@functools.cache
def _standard() -> dict[str, Floats]:
    with quiet_mne() as mne:
        positions = mne.channels.make_standard_montage("easycap-M1").get_positions()["ch_pos"]
    places = {name.casefold(): position for name, position in positions.items()}
    return places | {old: places[new] for old, new in _OLD_NAMES.items()}


def _centre(points: Floats) -> Floats:
    """Of the sphere that fits them best."""
    return np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], np.sum(points**2, axis=1))[0][:3]
