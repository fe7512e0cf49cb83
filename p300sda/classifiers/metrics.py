"""How well scores rank the trials."""

from __future__ import annotations

import numpy as np

from p300sda.arrays import Floats, Integers


def share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` that lie below it, ties counting half."""
    others, order, below = np.sort(others), values.argsort(), np.empty(len(values))
    rising = values[order]  # searches in order take half the time
    below[order] = others.searchsorted(rising, "left") + others.searchsorted(rising, "right")
    return below / (2 * len(others))


def auc(scores: Floats, labels: Integers) -> float:
    """The chance that a target outscores a non-target."""
    return float(share_below(scores[labels == 1], scores[labels == 0]).mean())
