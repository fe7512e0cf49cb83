"""How well scores rank the trials."""

from __future__ import annotations

import numpy as np

from p300sda.arrays import Floats, Integers


def share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` that lie below it, ties counting half."""
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (2 * len(others))


def auc(scores: Floats, labels: Integers) -> float:
    """The chance that a target outscores a non-target."""
    return float(share_below(scores[labels == 1], scores[labels == 0]).mean())
