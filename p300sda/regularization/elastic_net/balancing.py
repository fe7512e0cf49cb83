"""The balancing principle (Ito, Jin and Takeuchi 2011): each penalty term equals RSS / gamma.

gamma = (n - 1 - df) / df, as in evidence maximisation. A constant gamma diverges on EEG, where RSS is
mostly noise that no model removes.
"""

from dataclasses import replace

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization.elastic_net.information import gcv
from p300sda.regularization.elastic_net.lars import Path
from p300sda.regularization.elastic_net.problem import Problem, Search, Solution

TOLERANCE = 1e-3
_LAMBDA2_RANGE = (1e-8, 1e2)
_START = 0.1
_USUAL_SLOPE = -0.7  # of the imbalance in log lambda2; it only sets the first step
_MAX_STEPS = 60
# Evidence asks that lambda2 * psi2 + lambda1 * psi1 / 2 = RSS / gamma. Two equal terms share that.
_BOTH = 1.5


def balancing(problem: Problem) -> Solution:
    """Solve gamma * lambda2 * psi2 = RSS at the stop or, with no stop, where lambda1 * psi1 = lambda2 * psi2.

    Secant steps on log lambda2 speed up the fixed point lambda2 <- RSS / (gamma * psi2). df jumps as features
    enter, so the balance may change sign with no exact root; a bracket then closes on the jump. With too
    little signal, or no noise, lambda2 runs off to infinity or to 0, and GCV chooses instead.
    """
    search = Search("balancing", problem.n)
    stopped = np.isfinite(problem.l1_bound) or problem.max_features is not None
    low, high = limits = np.log(_LAMBDA2_RANGE)
    tried: list[tuple[float, float]] = []
    lambda2 = _START if problem.lambda2 is None else problem.lambda2
    for _ in range(_MAX_STEPS):
        path = problem.path(lambda2) if stopped else _to_equal_penalties(problem, lambda2)
        imbalance = _imbalance(path, problem.n, 1.0 if stopped else _BOTH)
        search.add(path, np.abs(imbalance), take_end=True)
        if problem.lambda2 is not None or abs(imbalance[-1]) < TOLERANCE:
            return search.solution()
        here, move = np.log(lambda2), imbalance[-1]
        low, high = (here, high) if move > 0 else (low, here)
        if low > limits[1] - 1 or high < limits[0] + 1:
            break
        if high - low < TOLERANCE:
            return search.solution()
        tried.append((here, move))
        lambda2 = float(np.exp(_next_try(tried, low, high)))
    return replace(gcv(problem), fell_back=True)


def _imbalance(path: Path, n: int, gamma_factor: float) -> Floats:
    """log(RSS / (gamma * lambda2 * psi2)) at each knot: the fixed point's step in log lambda2."""
    sides = path.rss(n) * path.df, gamma_factor * path.lambda2 * path.l2 * (n - 1 - path.df)
    left, right = np.log(np.maximum(sides, np.finfo(float).tiny))
    return left - right


def _next_try(tried: list[tuple[float, float]], low: float, high: float) -> float:
    here, move = tried[-1]
    stalled = len(tried) > 2 and abs(move) > abs(tried[-3][1]) / 2
    if stalled and min(m for _, m in tried) < 0 < max(m for _, m in tried):
        return (low + high) / 2
    slope = (move - tried[-2][1]) / (here - tried[-2][0]) if len(tried) > 1 else _USUAL_SLOPE
    # Steps are capped, so that the search settles on the nearest root, as the fixed point would.
    move = np.clip(-move / slope if slope < 0 else np.sign(move), -1 - abs(move), 1 + abs(move))
    return here + move if low < here + move < high else (low + high) / 2


def _to_equal_penalties(problem: Problem, lambda2: float) -> Path:
    def excess(path: Path) -> Floats:
        return path.lambda1 * path.l1 - lambda2 * path.l2

    path = problem.path(lambda2, until=lambda path: excess(path)[-1] < 0)
    knot = 1 + int(np.argmax(excess(path)[1:] <= 0))
    # Along a segment the excess is quadratic in lambda1, so three values give its root.
    ends = path.lambda1[knot - 1 : knot + 1]
    (before, after), middle = excess(path)[knot - 1 : knot + 1], excess(path.cut_at(ends.mean()))[-1]
    curvature = 2 * (before - 2 * middle + after)
    slope = after - before - curvature
    root = np.sqrt(slope**2 - 4 * curvature * before)
    share = 2 * before / (root - slope) if slope < 0 else -(slope + root) / (2 * curvature)
    return replace(path.cut_at(ends[0] + min(share, 1) * (ends[1] - ends[0])), ended="criterion")
