"""Rules that read the L-hypersurface: the residual against the two penalties."""

import numpy as np

from p300sda.regularization.elastic_net import Problem, Search, Solution

_AUTHORS_GRID = np.logspace(0, -6, 10)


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
