"""Inner cross-validation: the penalties that best rank held-out training trials."""

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization.elastic_net.problem import Problem, Search, Solution

_GRID = np.logspace(-4, 1, 6)
_SHARES = np.logspace(-0.05, -4, 40)  # of the lambda1 at which the first feature enters


def cross_validation(problem: Problem) -> Solution:
    holdouts = list(problem.holdouts())
    search = Search("cv", problem.n)
    for lambda2 in problem.candidates(_GRID):
        loss = np.mean([_discordance(*holdout, lambda2) for holdout in holdouts], axis=0)
        path = problem.path(lambda2, until=lambda path: problem.saturated(path)[-1])
        along = np.interp(-path.lambda1 / path.lambda1[0], -_SHARES, loss)
        search.add(path, np.where(problem.saturated(path), np.inf, along))
    return search.solution()


def _discordance(part: Problem, X: Floats, t: Floats, lambda2: float) -> Floats:
    """At each share, 0 if the fits rank the trials as t does and 1 if in reverse: 1 - AUC for two classes.

    Squared error would let one artefact among the held-out trials decide.
    """
    path = part.path(lambda2, until=lambda path: part.saturated(path)[-1])
    order = np.argsort(path.coef_at(_SHARES * path.lambda1[0]) @ X.T, axis=1)
    ranks = np.arange(len(t)) - (len(t) - 1) / 2
    return (1 - t[order] @ ranks / (np.sort(t) @ ranks)) / 2
