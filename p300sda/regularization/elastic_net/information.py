"""Rules that estimate, at every knot, how well it would predict: GCV, ICOMP and Bayesian evidence.

All three are written on the scale of -2 log likelihood, so that one margin says when a search is lost.
"""

from collections.abc import Callable

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.regularization import criteria
from p300sda.regularization.elastic_net.lars import Path
from p300sda.regularization.elastic_net.problem import Problem, Search, Solution

GRID = 10 ** np.array([-5, -4, -3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1])
_MARGIN = 20.0  # a likelihood ratio of 20,000
_PILOT_GRID = np.array([1e-3, 1e-1])


def gcv(problem: Problem) -> Solution:
    return _minimise("gcv", problem, GRID, lambda path: gcv_along(path, problem.n))


def icomp(problem: Problem) -> Solution:
    """ICOMP, with the noise variance of a pilot fit by GCV."""
    pilot = _minimise("gcv", problem, _PILOT_GRID, lambda path: gcv_along(path, problem.n))
    variance = pilot.at("rss") / max(problem.n - pilot.at("df"), 1)
    return _minimise("icomp", problem, GRID, lambda path: icomp_along(path, problem.n, variance))


def evidence(problem: Problem) -> Solution:
    if problem.lambda2 == 0:
        raise InputError("evidence needs a prior of finite variance: lambda2 must be above 0")
    return _minimise("evidence", problem, GRID, lambda path: evidence_along(path, problem.n))


def gcv_along(path: Path, n: int) -> Floats:
    """n log GCV."""
    return n * np.log(criteria.gcv(path.rss(n), np.minimum(path.df + 1, n - 1), n))


def icomp_along(path: Path, n: int, variance: float) -> Floats:
    score = criteria.mallows_cl(path.rss(n), path.df + 1, variance)
    score[1:] += criteria.complexity(path.trace_inverse[1:], path.log_det[1:], path.size[1:])
    return score


def evidence_along(path: Path, n: int) -> Floats:
    """-2 log marginal likelihood of the active features, with the l2 penalty as their Gaussian prior.

    The noise variance is profiled out. Exact at lambda1 = 0; elsewhere the l1 term's shrinkage costs fit.
    """
    occam = path.log_det - path.log_weights - path.size * np.log(path.lambda2)
    return (n - 1) * np.log(path.rss(n) + path.lambda2 * path.l2) + occam


def _minimise(rule: str, problem: Problem, grid: Floats, along: Callable[[Path], Floats]) -> Solution:
    """Climb the grid from the shortest paths. Leave a path, and then the grid, once it cannot win."""
    search = Search(rule, problem.n)

    def lost(path: Path) -> bool:
        score, lambda1 = along(path), path.lambda1
        if problem.saturated(path)[-1] or score[-1] > score[1:].min() + _MARGIN:
            return True
        # Under a heavy l2 penalty the score falls gently to the very end. See where that pace would lead.
        half = len(score) // 2
        pace = max(score[half] - score[-1], 0) / (lambda1[half] - lambda1[-1])
        return bool(lambda1[-1] < search.lambda1 and score[-1] - 2 * pace * lambda1[-1] > search.least)

    for lambda2 in problem.candidates(grid):
        path = problem.path(lambda2, until=lost)
        if search.add(path, np.where(problem.saturated(path), np.inf, along(path))) > search.least + _MARGIN:
            break
    return search.solution()
