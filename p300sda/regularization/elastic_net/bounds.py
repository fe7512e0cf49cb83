"""What can be known of a whole path from one ridge regression, without tracing it."""

import numpy as np
from scipy.linalg.lapack import dposv

from p300sda.arrays import Floats
from p300sda.regularization.elastic_net.problem import Problem


def stays_below(problem: Problem, lambda2: float, l1: float) -> bool:
    """Whether sum(d1 * |b|) is under `l1` at lambda1 = 0, and so on the whole path."""
    d1, d2 = problem.l1_weights, problem.l2_weights
    # lambda2 * sum(d2 * b^2) is at most n / 4, which often settles it by Cauchy and Schwarz's inequality.
    if np.sqrt(problem.n / 4 / lambda2 * np.sum(d1**2 / d2)) < l1:
        return True
    return bool(d1 @ np.abs(_ridge(problem, lambda2)) < l1)


def stays_above(problem: Problem, lambda2: float, rss: float) -> bool:
    """Whether RSS, after the factor c = 1 + lambda2, is over `rss` on the whole path.

    There, |Xb|^2 + lambda2 * sum(d2 * b^2) - t'Xb is at most 0. Adding c^2 / 4 times that to RSS gives a
    ridge regression with a fifth of the penalty, whose least value is thus a floor.
    """
    explained = problem.correlation @ _ridge(problem, lambda2 / 5)
    return bool(problem.n - (9 + lambda2) ** 2 / 80 * explained > rss)


def _ridge(problem: Problem, lambda2: float) -> Floats:
    """NaN, which proves nothing, if the matrix is singular to rounding."""
    matrix = problem.gram.rows.copy()
    matrix.flat[:: len(matrix) + 1] += lambda2 * problem.l2_weights
    _, coef, failed = dposv(matrix.T, problem.correlation, lower=True, overwrite_a=True)
    return coef * np.nan if failed else coef
