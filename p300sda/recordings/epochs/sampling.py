"""Reading a signal between its samples, and what becomes of a flash."""

import numpy as np

from p300sda.arrays import Floats, Integers

USED, EDGE, BREAK, BAD_SPAN = -1, 0, 1, 2
ROUNDING = 1e-6  # in samples: a position this near to a sample lies on it


def cubic_taps(positions: Floats, first: Integers | int, last: Integers | int) -> tuple[Integers, Floats]:
    """The samples and weights, along a new last axis, of a cubic through the four nearest to each position.

    All lie from `first` to `last`. If those are fewer than four, the curve is of a lower degree.
    """
    nearest = np.rint(positions)
    if np.abs(positions - nearest).max() < ROUNDING:
        return nearest.astype(np.int64)[..., None], np.ones((*positions.shape, 1))
    taps = np.arange(min(4, np.min(last - first) + 1))
    start = np.clip(np.floor(positions).astype(np.int64) - 1, first, last + 1 - len(taps))
    past = (positions - start).ravel()
    # Lagrange's polynomials: each is 1 at its own tap and 0 at the others.
    weights = np.vander(past, len(taps)) @ np.linalg.inv(np.vander(taps))
    return start[..., None] + taps, weights.reshape(*positions.shape, -1)
