"""Rules that read the L-hypersurface: the residual against the two penalties."""

from dataclasses import replace

import numpy as np

from p300sda.regularization.elastic_net.gram import WideGram
from p300sda.regularization.elastic_net.problem import Problem, Search, Solution
from p300sda.regularization.elastic_net.warm_start import point_at, stays_below

_AUTHORS_GRID = np.logspace(0, -6, 10)
_LONG = 400  # active features
_CORNER_GRID = np.logspace(1, -4, 6)


def least_residual(problem: Problem) -> Solution:
    """The "L-hypersurface" rule of the GSDA authors' program, which looks for no corner.

    Of all knots on ten paths, it keeps that of least RSS after the factor 1 + lambda2. RSS is convex, so it
    lies above its tangent at the end of the first path, and only a knot whose l1 norm is large enough can do
    better. A path that never reaches that norm is skipped. A long one is begun there, from the signs of
    its neighbour's end.
    """
    *others, smallest = problem.candidates(_AUTHORS_GRID)
    search = Search("l-hypersurface", problem.n)
    path = problem.path(smallest)
    search.add(path, path.rss(problem.n, 1 + smallest))

    gram, correlation, d1, d2 = problem.gram, problem.correlation, problem.l1_weights, problem.l2_weights
    gradient = correlation - gram.times(path.coefs[-1])
    height = path.rss(problem.n)[-1] + 2 * gradient @ path.coefs[-1]
    steepness = 2 * np.max(np.abs(gradient) / d1) + np.finfo(float).eps

    def l1_needed(lambda2: float) -> float:
        return (height - search.least) / (steepness * (1 + lambda2))

    # A factorisation pays only against a long path, and needs the whole of X'X.
    long = path.size[-1] > _LONG and problem.max_features is None and not isinstance(gram, WideGram)
    while (
        long
        and others
        and stays_below(gram.rows, correlation, others[0] * d2, d1, l1_needed(others[0]), problem.n)
    ):
        del others[0]
    for lambda2 in reversed(others) if long else others:
        if (l1 := l1_needed(lambda2)) < problem.l1_bound:
            signs = np.sign(path.coefs[-1])
            start = point_at(gram.rows, correlation, lambda2 * d2, d1, l1, signs) if long and l1 > 0 else None
            path = problem.path(lambda2, start=start)
            search.add(path, path.rss(problem.n, 1 + lambda2))
    return search.solution()


def corner(problem: Problem) -> Solution:
    """Belge's corner, as the knot nearest the origin of (log psi1, log psi2, log RSS).

    Towards b = 0 the logs of the penalties fall without limit and the surface bends the other way, so only
    knots that explain at least half as much as the best one count. Each axis runs from 0 to 1 over those,
    since on EEG log RSS hardly moves.
    """
    search = Search("corner", problem.n)
    for lambda2 in problem.candidates(_CORNER_GRID):
        path = problem.path(lambda2, until=lambda path: problem.saturated(path)[-1])
        search.add(path, np.where(problem.saturated(path), np.inf, 0))
    surface = search.solution().surface
    explained = np.where(surface.criterion == surface.criterion.min(), problem.n - surface.rss, -np.inf)
    counted = explained >= explained.max() / 2
    axes = np.log([surface.l1, surface.l2, surface.rss])
    axes -= axes[:, counted].min(axis=1, keepdims=True)
    axes /= axes[:, counted].max(axis=1, keepdims=True).clip(min=np.finfo(float).eps)
    distance = np.where(counted, np.linalg.norm(axes, axis=0), np.inf)
    return problem.solve_at(replace(surface, criterion=distance, chosen=int(distance.argmin())))
