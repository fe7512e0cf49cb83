"""Compiled passes over some rows of the trials, none of which copies them.

The caller makes the arrays that they fill: a kernel that allocates takes three times as long to compile.
"""

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats, Integers
from p300sda.jit import kernel

Counts = NDArray[np.int32]

_WILDEST = 1e9  # standard deviations: the power of such a trial still fits in single precision


@kernel
def standardise(
    all_trials: Floats, rows: Integers, centre: Floats, scale: Floats, out: NDArray[np.float32]
) -> None:
    """out = (all_trials[rows] - centre) * scale."""
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(centre)):
            value = (all_trials[row, j] - centre[j]) * scale[j]
            value = value if value < _WILDEST else _WILDEST
            out[i, j] = value if value > -_WILDEST else -_WILDEST


@kernel
def subtract(all_trials: Floats, rows: Integers, origin: Floats, out: Floats) -> None:
    """out = all_trials[rows] - origin."""
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(origin)):
            out[i, j] = all_trials[row, j] - origin[j]


@kernel
def survey(
    all_trials: Floats,
    rows: Integers,
    labels: Integers,
    origin: Floats,
    sums: Floats,
    low: Floats,
    high: Floats,
) -> None:
    """Add each trial less `origin` to its class's row of `sums`, and widen `low` and `high` to hold it."""
    for i in range(len(rows)):
        row, label = rows[i], labels[i]
        for j in range(len(origin)):
            value, least, most = all_trials[row, j], low[j], high[j]  # read first, or the stores get masks
            sums[label, j] += value - origin[j]
            low[j], high[j] = value if value < least else least, value if value > most else most


@kernel
def tally(
    all_trials: Floats,
    rows: Integers,
    low: Floats,
    per_unit: Floats,
    counts: Counts,
    places: NDArray[np.uint32],
) -> None:
    """Add to (features, bins) counts. A value's bin is (value - low) * per_unit, the last bin closed.

    `places` is room for one trial's bins: found in a loop of their own, they vectorise.
    """
    last = np.int32(counts.shape[1] - 1)
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(low)):
            place = np.int32((all_trials[row, j] - low[j]) * per_unit[j])
            places[j] = place if place < last else last
        for j in range(len(low)):
            counts[j, places[j]] += 1
