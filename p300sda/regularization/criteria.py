"""Criteria that score a regularized solution; lower is better.

Each serves Tikhonov's method, on arrays, and the elastic net, compiled into its path. `rss` is the residual
sum of squares, `df` the trace of the hat matrix, and M the penalised Gram matrix of `size` unknowns.
"""

from typing import Any

import numpy as np

Values = Any  # one float, or an array of them


def gcv(rss: Values, df: Values, n: float) -> Values:
    """Generalized cross-validation: RSS / (n - df)^2."""
    return rss / (n - df) ** 2


def mallows_cl(rss: Values, df: Values, variance: Values) -> Values:
    """Mallows' CL: RSS / sigma^2 + 2 df."""
    return rss / variance + 2 * df


def complexity(trace_inverse: Values, log_det: Values, size: Values) -> Values:
    """What ICOMP adds to CL (Urmanov et al. 2002, equation 2.3): 2 C1(inverse M).

    That is size * log(arithmetic mean / geometric mean) of the eigenvalues of inverse M.
    """
    return size * np.log(trace_inverse / size) + log_det
