"""Rules that read the L-hypersurface: the residual against the two penalties."""

from dataclasses import replace

import numpy as np

from p300sda.regularization.elastic_net.problem import Problem, Search, Solution

_AUTHORS_GRID = np.logspace(0, -6, 10)
_CORNER_GRID = np.logspace(1, -4, 6)


def least_residual(problem: Problem) -> Solution:
    """The "L-hypersurface" rule of the GSDA authors' program, which looks for no corner.

    Of all knots on ten paths, it keeps that of least RSS after the factor 1 + lambda2. A path is skipped
    when it provably cannot hold that knot: RSS is convex, so it lies above its tangent at the end of the
    last path, and the tangent's minimum over an l1 ball is known.
    """
    *others, smallest = problem.candidates(_AUTHORS_GRID)
    search = Search("l-hypersurface", problem.n)
    path = problem.path(smallest)
    search.add(path, path.rss(problem.n, 1 + smallest))

    gradient = problem.correlation - problem.gram.times(path.coefs[-1])
    height = path.rss(problem.n)[-1] + 2 * gradient @ path.coefs[-1]
    steepness = 2 * np.max(np.abs(gradient) / problem.l1_weights)
    for lambda2 in others:
        if steepness * (1 + lambda2) * problem.l1_bound > height - search.least:
            path = problem.path(lambda2)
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
