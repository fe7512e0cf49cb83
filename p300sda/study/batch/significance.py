"""When a family of tests counts as significant. It needs no SciPy, so a report can import it."""

import numpy as np

from p300sda.arrays import Floats

SIGNIFICANCE = 0.05


def has_power(subjects: int, methods: int) -> bool:
    """Whether a pair of methods could differ significantly, after Holm's correction for all the pairs."""
    return methods * (methods - 1) / 2 * 2.0 ** (1 - subjects) < SIGNIFICANCE


def holm(p: Floats) -> Floats:
    """Holm's adjustment of a family of p-values. NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
