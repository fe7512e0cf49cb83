"""Rules that score every knot by how well it should predict: GCV, ICOMP and Bayesian evidence."""

from collections.abc import Callable

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization import criteria
from p300sda.regularization.elastic_net import Problem, Search, Solution
from p300sda.regularization.lars import Path

GRID = np.logspace(1, -4, 11)


def gcv(problem: Problem) -> Solution:
    return _minimise("gcv", problem, lambda path: _log_gcv(path, problem.n))


def icomp(problem: Problem) -> Solution:
    pilot = gcv(problem)
    variance = pilot.at("rss") / (problem.n - pilot.at("df"))
    return _minimise("icomp", problem, lambda path: icomp_along(path, problem.n, variance))


def evidence(problem: Problem) -> Solution:
    return _minimise("evidence", problem, lambda path: evidence_along(path, problem.n))


def icomp_along(path: Path, n: int, variance: float) -> Floats:
    score = criteria.mallows_cl(path.rss(n), path.df + 1, variance)
    score[1:] += criteria.complexity(path.trace_inverse[1:], path.log_det[1:], path.size[1:])
    return score


def evidence_along(path: Path, n: int) -> Floats:
    occam = path.log_det - path.log_weights - path.size * np.log(path.lambda2)
    return (n - 1) * np.log(path.rss(n) + path.lambda2 * path.l2) + occam


def _log_gcv(path: Path, n: int) -> Floats:
    df = path.df + 1
    return np.where(df < n / 2, n * np.log(criteria.gcv(path.rss(n), np.minimum(df, n / 2), n)), np.inf)


def _minimise(rule: str, problem: Problem, score: Callable[[Path], Floats]) -> Solution:
    search = Search(rule, problem.n)
    for lambda2 in problem.candidates(GRID):
        path = problem.path(lambda2)
        search.add(path, score(path))
    return search.solution()
