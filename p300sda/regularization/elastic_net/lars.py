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

_FIRST_LOOK = 32  # knots before `until` is first asked
_MAX_KNOTS_PER_FEATURE = 50  # paths take under 3; this only ends a cycle caused by rounding


@dataclass(frozen=True, eq=False)
class Path:
    """One entry for each knot, from b = 0 to where the path ended.

    M is X'X + lambda2 diag(d2) on the features that are active along the segment that ends at the knot.
    """

    lambda2: float
    l2_weights: Floats
    ended: str  # "l1 bound", "feature limit", "path end" (lambda1 = 0) or "criterion" (by `until`)
    coefs: Floats  # (knots, features), without the factor 1 + lambda2
    lambda1: Floats
    l1: Floats  # sum(d1 * |b|)
    l2: Floats  # sum(d2 * b^2)
    fit: Floats  # t'Xb
    size: Floats  # of M
    df: Floats  # trace of the hat matrix
    trace_inverse: Floats  # of M
    log_det: Floats  # of M
    log_weights: Floats  # sum(log d2) over M's features

    def rss(self, total: float, factor: float = 1.0) -> Floats:
        """|t - factor * Xb|^2, given total = |t|^2. The optimality conditions give |Xb|^2."""
        fitted = self.fit - self.lambda1 * self.l1 / 2 - self.lambda2 * self.l2
        return np.maximum(total - 2 * factor * self.fit + factor**2 * fitted, np.finfo(float).eps * total)

    def coef_at(self, lambda1: ArrayLike) -> Floats:
        """The solution at each lambda1; beyond an end of the path, that end's."""
        position = np.interp(-np.asarray(lambda1), -self.lambda1, np.arange(len(self.lambda1)))
        before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
        share = (position - before)[..., None]
        return (1 - share) * self.coefs[before] + share * self.coefs[after]

    def cut_at(self, lambda1: float) -> Path:
        """This path, ended by a criterion at `lambda1`, which may lie between knots."""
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
) -> Path:
    """Trace the path for `gram` = X'X (positive semi-definite) and `correlation` = X't.

    It ends where sum(d1 * |b|) reaches `l1_bound`, where one feature more than `max_features` would enter,
    or at lambda1 = 0. `until` is shown the path so far every few knots, and ends it by returning True.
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

    state = np.zeros((kernel.NEXT_ROW + 1, p))
    state[kernel.CORRELATION] = correlation
    now = np.zeros(kernel.LOG_WEIGHTS + 1)
    now[kernel.LEVEL] = level
    knots, coefs, factor = now[None].copy(), np.zeros((1, p)), np.empty((0, p))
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


def _grown(rows: Floats, used: int, needed: int) -> Floats:
    """Room for `needed` rows. Memory is not touched before it is written, so spare rows cost nothing."""
    if needed <= len(rows):
        return rows
    larger = np.empty((max(needed, 512, 2 * len(rows)), rows.shape[1]))
    larger[:used] = rows[:used]
    return larger
