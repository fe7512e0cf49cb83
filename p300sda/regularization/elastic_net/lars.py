"""LARS-EN (Zou and Hastie 2005): every solution, as lambda1 falls, of

    minimise  |t - Xb|^2 + lambda2 * sum(d2 * b^2) + lambda1 * sum(d1 * |b|)

from X'X and X't alone. The solution is linear in lambda1 between knots.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.regularization.elastic_net.gram import Gram
from p300sda.regularization.elastic_net.warm_start import Point

_FIRST_LOOK = 32  # knots before `until` is first asked
_MAX_KNOTS_PER_FEATURE = 50  # paths take under 3; this only ends a cycle caused by rounding


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """The solutions of `lars_en`. Arrays have one entry for each knot, from b = 0 to where the path ended.

    M is X'X + lambda2 diag(d2) on the features that are active along the segment that ends at the knot.

    Attributes
    ----------
    lambda2, l2_weights : float, array
        As given.
    ended : str
        "l1 bound", "feature limit", "path end" (lambda1 = 0) or "criterion" (by `until`).
    coefs : array, (knots, features)
        b, without the factor 1 + lambda2.
    lambda1, l1, l2, fit : array
        The l1 penalty, sum(d1 * |b|), sum(d2 * b^2) and t'Xb.
    size, df : array
        The number of M's features, and the trace of the hat matrix.
    trace_inverse, log_det, log_weights : array
        The trace of M's inverse, the log of its determinant, and sum(log d2) over its features.

    Examples
    --------
    >>> from p300sda.regularization import lars_en
    >>> path = lars_en([[1, 0], [0, 1]], [3, 1])
    >>> path
    <Path: 3 knots, 2 of 2 features at the last, ended by path end>
    >>> path.coef_at(4)
    array([1., 0.])
    """

    lambda2: float
    l2_weights: Floats
    ended: str
    coefs: Floats
    lambda1: Floats
    l1: Floats
    l2: Floats
    fit: Floats
    size: Floats
    df: Floats
    trace_inverse: Floats
    log_det: Floats
    log_weights: Floats

    def __repr__(self) -> str:
        (knots, features), active = self.coefs.shape, np.count_nonzero(self.coefs[-1])
        return f"<Path: {knots} knots, {active} of {features} features at the last, ended by {self.ended}>"

    def rss(self, total: float, factor: float = 1.0) -> Floats:
        """The residual sum of squares at each knot.

        Parameters
        ----------
        total : float
            |t|^2.
        factor : float
            What to multiply the solutions by, such as 1 + lambda2.

        Returns
        -------
        array, (knots,)
            |t - factor * Xb|^2.
        """
        fitted = self.fit - self.lambda1 * self.l1 / 2 - self.lambda2 * self.l2  # |Xb|^2, since b is optimal
        return np.maximum(total - 2 * factor * self.fit + factor**2 * fitted, np.finfo(float).eps * total)

    def coef_at(self, lambda1: ArrayLike) -> Floats:
        """The solution between the knots.

        Parameters
        ----------
        lambda1 : float or array
            Beyond an end of the path, it gives that end's solution.

        Returns
        -------
        array, (..., features)
        """
        position = np.interp(-np.asarray(lambda1), -self.lambda1, np.arange(len(self.lambda1)))
        before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
        share = (position - before)[..., None]
        return (1 - share) * self.coefs[before] + share * self.coefs[after]

    def cut_at(self, lambda1: float) -> Path:
        """This path, ended sooner.

        Parameters
        ----------
        lambda1 : float
            Where to end. It may lie between knots.

        Returns
        -------
        Path
        """
        if lambda1 <= self.lambda1[-1]:
            return self
        count = np.count_nonzero(self.lambda1 > lambda1) + 1
        by_knot = {field.name: getattr(self, field.name)[:count].copy() for field in fields(self)[3:]}
        for name in ("lambda1", "l1", "fit"):
            by_knot[name][-1] = np.interp(-lambda1, -self.lambda1, getattr(self, name))
        by_knot["coefs"][-1] = coef = self.coef_at(lambda1)
        by_knot["l2"][-1] = self.l2_weights @ coef**2
        return replace(self, ended="criterion", **by_knot)


def lars_en(
    gram: Floats | Gram,
    correlation: ArrayLike,
    lambda2: float = 0.0,
    *,
    l1_weights: ArrayLike = 1.0,
    l2_weights: ArrayLike = 1.0,
    l1_bound: float = np.inf,
    max_features: int | None = None,
    until: Callable[[Path], bool] | None = None,
    start: Point | None = None,
) -> Path:
    """Trace every elastic-net solution as lambda1 falls, from b = 0 to a stop or to lambda1 = 0.

    Each minimises |t - Xb|^2 + lambda2 * sum(d2 * b^2) + lambda1 * sum(d1 * |b|).

    Parameters
    ----------
    gram : array, (features, features)
        X'X, which is positive semi-definite.
    correlation : array, (features,)
        X't.
    lambda2 : float
        The l2 penalty.
    l1_weights, l2_weights : float or array
        d1 and d2, which are positive.
    l1_bound : float
        The path ends where sum(d1 * |b|) reaches this.
    max_features : int, optional
        The path ends where one feature more than this would enter.
    until : callable, optional
        It is shown the path so far every few knots, and ends it by returning True.
    start : Point, optional
        A solution to begin at, in place of b = 0.

    Returns
    -------
    Path

    Examples
    --------
    >>> from p300sda.regularization import lars_en
    >>> lars_en([[1, 0], [0, 1]], [3, 1], l1_bound=3).coefs[-1]
    array([2.5, 0.5])
    """
    from p300sda.regularization.elastic_net import lars_kernel as kernel  # numba is slow to import

    gram = gram if isinstance(gram, Gram) else Gram(gram)
    correlation = np.array(correlation, dtype=np.float64)
    p = len(correlation)
    d1, d2 = np.full(p, l1_weights, dtype=np.float64), np.full(p, l2_weights, dtype=np.float64)
    limit = p if max_features is None else max_features
    if correlation.shape != gram.slots.shape or gram.rows.shape[1:] != (p,):
        raise ValueError("gram must be square, with one row for each correlation")
    level = np.max(np.abs(correlation) / d1) if d1.min() > 0 and d2.min() > 0 else np.nan
    if not (np.isfinite(level + lambda2) and lambda2 >= 0 and l1_bound > 0 and limit > 0):
        raise ValueError("correlations must be finite, weights and stops positive, and lambda2 at least 0")

    state = _aligned(kernel.STATE_ROWS, p)
    state[:] = 0
    state[kernel.CORRELATION] = correlation
    now = np.zeros(kernel.LOG_WEIGHTS + 1)
    now[kernel.LEVEL] = level
    factor = np.empty((0, p)) if start is None else _resume(start, gram, d1, d2, lambda2, state, now)
    knots, coefs = now[None].copy(), state[[kernel.COEF]]
    count, reason, room = 1, kernel.FULL, 0
    endings = {
        kernel.L1_BOUND: "l1 bound",
        kernel.FEATURE_LIMIT: "feature limit",
        kernel.PATH_END: "path end",
    }

    def path(ended: str) -> Path:
        levels, *columns = knots[:count].T
        return Path(lambda2, d2, ended, coefs[:count], 2 * levels, *columns)

    while reason not in endings:
        if reason == kernel.NEEDS_ROW:
            gram.fetch(state[kernel.REACH])
        elif count > _MAX_KNOTS_PER_FEATURE * (p + 10):
            raise ArithmeticError("the path does not end: the Gram matrix is not positive semi-definite")
        elif until and count > 1 and until(path("criterion")):
            return path("criterion")
        else:
            room = count + (max(_FIRST_LOOK, count // 4) if until else max(512, count))
            knots, coefs = _grown(knots, count, room), _grown(coefs, count, room)
            size = int(now[kernel.SIZE])
            factor = _grown(factor, size, size + 1)
        count, reason = kernel.advance(
            gram.rows, gram.slots, correlation, d1, d2, float(lambda2), float(l1_bound), int(limit),
            state, factor, now, knots[:room], coefs[:room], count,
        )  # fmt: skip
    return path(endings[reason])


def _resume(
    start: Point, gram: Gram, d1: Floats, d2: Floats, lambda2: float, state: Floats, now: Floats
) -> Floats:
    """Turn the kernel's `state` and `now` from those of b = 0 into those of `start`. Returns its `factor`."""
    from p300sda.regularization.elastic_net import lars_kernel as kernel

    active, correlation = start.coef != 0, state[kernel.CORRELATION].copy()
    inverse_factor, size = start.inverse_factor(), np.count_nonzero(active)
    factor = _aligned(len(active), len(active))
    factor[:size, active] = inverse_factor
    factor[:size, ~active] = inverse_factor @ gram.rows[~active][:, active].T
    state[kernel.COEF], state[kernel.SIGN] = start.coef, np.sign(start.coef)
    state[kernel.CORRELATION] -= gram.times(start.coef)
    state[kernel.SLOPE] = (inverse_factor @ (d1 * state[kernel.SIGN])[active]) @ factor[:size]
    state[kernel.INVERSE_DIAGONAL, active] = np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    now[kernel.LEVEL], now[kernel.SIZE] = start.lambda1 / 2, size
    now[kernel.LOG_DET] = 2 * np.log(start.cholesky.diagonal()).sum()
    now[kernel.LOG_WEIGHTS] = np.log(d2[active]).sum()
    kernel.measure(state, correlation, d1, d2, float(lambda2), now)
    return factor


def _grown(rows: Floats, used: int, needed: int) -> Floats:
    """Room for `needed` rows. Memory is not touched before it is written, so spare rows cost nothing."""
    if needed <= len(rows):
        return rows
    larger = _aligned(max(needed, 512, 2 * len(rows)), rows.shape[1])
    larger[:used] = rows[:used]
    return larger


def _aligned(rows: int, columns: int) -> Floats:
    """An empty array that starts on a cache line. Loads that straddle two slow the kernel by a sixth."""
    room = np.empty(rows * columns + 7)
    return np.ndarray((rows, columns), buffer=room, offset=-room.ctypes.data % 64)
