"""A point far along a path, found from the signs of a nearby solution in a few Cholesky factorisations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv, dtrtri

from p300sda.arrays import Floats

_MOST_TRIES = 12


@dataclass(frozen=True, eq=False)
class Point:
    """An exact solution. M is X'X + lambda2 diag(d2) on its active features."""

    coef: Floats
    lambda1: float
    cholesky: Floats  # of M, in its lower triangle

    def inverse_factor(self) -> Floats:
        """R, for which R'R = inverse(M)."""
        return np.tril(dtrtri(self.cholesky, lower=True)[0])


def point_at(
    gram: Floats, correlation: Floats, ridge: Floats, d1: Floats, l1: float, signs: Floats
) -> Point | None:
    """The solution whose sum(d1 * |b|) is `l1`, given `ridge` = lambda2 * d2 and a guess at its signs.

    Each try solves for the guessed signs, and changes all those that break the optimality conditions. That
    can cycle, so it gives None unless they soon hold.
    """
    signs = signs.copy()
    for _ in range(_MOST_TRIES):
        active = np.flatnonzero(signs)
        push, matrix = (d1 * signs)[active], gram[active].take(active, axis=1)
        matrix.flat[:: len(active) + 1] += ridge[active]
        sides = np.array([correlation[active], push]).T
        cholesky, solved, failed = dposv(matrix.T, sides, lower=True, overwrite_a=True)
        if failed:
            return None
        level = (push @ solved[:, 0] - l1) / (push @ solved[:, 1])
        coef = np.zeros_like(correlation)
        coef[active] = solved @ [1, -level]
        pull = correlation - gram @ coef
        leaving, entering = (signs != 0) & (coef * signs <= 0), (signs == 0) & (np.abs(pull) > level * d1)
        if not (leaving.any() or entering.any()):
            return Point(coef, 2 * level, cholesky) if level > 0 else None
        signs[leaving], signs[entering] = 0, np.sign(pull[entering])
    return None


def stays_below(
    gram: Floats, correlation: Floats, ridge: Floats, d1: Floats, l1: float, total: float
) -> bool:
    """Whether sum(d1 * |b|) is under `l1` at lambda1 = 0, and so on the whole path. `total` is |t|^2."""
    # sum(ridge * b^2) is at most total / 4, which often settles it by Cauchy and Schwarz's inequality.
    if np.sqrt(total / 4 * np.sum(d1**2 / ridge)) < l1:
        return True
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += ridge
    _, coef, failed = dposv(matrix.T, correlation, lower=True, overwrite_a=True)
    return not failed and d1 @ np.abs(coef) < l1
