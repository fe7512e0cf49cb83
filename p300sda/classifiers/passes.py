"""Compiled passes over some rows of the trials, none of which copies them."""

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats, Integers
from p300sda.jit import kernel

Counts = NDArray[np.int32]  # small enough to stay in cache


@kernel
def extent(
    all_trials: Floats, labels: Integers, rows: Integers, counts: Integers
) -> tuple[Floats, Floats, Floats]:
    """Each feature's least value, greatest value and class means."""
    origin = all_trials[rows[0]].copy()  # sums about a typical trial lose nothing to a DC offset
    low, high, sums = origin.copy(), origin.copy(), np.zeros((len(counts), len(origin)))
    for row in rows:
        trial, total = all_trials[row], sums[labels[row]]
        for j in range(len(origin)):
            value = trial[j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
            total[j] += value - origin[j]
    for label in range(len(counts)):
        for j in range(len(origin)):
            sums[label, j] = origin[j] + sums[label, j] / counts[label]
    return low, high, sums


@kernel
def histograms(
    all_trials: Floats,
    labels: Integers,
    rows: Integers,
    classes: int,
    low: Floats,
    per_unit: Floats,
    bins: int,
) -> Counts:
    """(classes, features, bins) counts. A value's bin is (value - low) * per_unit, the last bin closed."""
    p = len(low)
    counts = np.zeros((classes, p * bins), np.int32)
    places = np.empty(p, np.uint32)
    for row in rows:
        trial, tally = all_trials[row], counts[labels[row]]
        for j in range(p):
            places[j] = np.int32(j * bins) + min(
                np.int32((trial[j] - low[j]) * per_unit[j]), np.int32(bins - 1)
            )
        for j in range(p):
            tally[places[j]] += 1
    return counts.reshape(classes, p, bins)
