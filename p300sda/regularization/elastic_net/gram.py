"""The Gram matrix X'X, whole or a few rows at a time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dtrsv

from p300sda.arrays import Floats

_ROWS_AT_ONCE = 128
_NULL_EIGENVALUE = 1e-9  # relative to the largest diagonal entry


class Gram:
    """Row j of X'X is `rows[slots[j]]`."""

    def __init__(self, matrix: Floats) -> None:
        # The kernel has one signature, for writable C-ordered arrays.
        self.rows = np.require(matrix, np.float64, ["C", "W"])
        if not np.isfinite(self.rows.sum()):
            raise ValueError("the Gram matrix must be finite")
        self.slots = np.arange(len(matrix))

    def fetch(self, urgency: Floats) -> None:
        """Compute more rows, those of least `urgency` first. A whole matrix has none to add."""

    def times(self, coef: Floats) -> Floats:
        return self.rows @ coef

    def least_squares(self, correlation: Floats) -> Floats:
        """The shortest b that minimises |t - Xb|, given X't."""
        return self._inverse.times(correlation)

    @cached_property
    def _inverse(self) -> _PseudoInverse:
        return _PseudoInverse.of(self.rows)


class WideGram(Gram):
    """For many more features than trials: holds X, and only those rows of X'X that a path has reached."""

    def __init__(self, X: Floats) -> None:
        self.X = X
        self.rows = np.empty((0, X.shape[1]))
        self.slots = np.full(X.shape[1], -1)

    def fetch(self, urgency: Floats) -> None:
        missing, known = np.flatnonzero(self.slots < 0), len(self.rows)
        wanted = missing[np.argsort(urgency[missing], kind="stable")[: max(_ROWS_AT_ONCE, known // 2)]]
        self.rows = np.concatenate([self.rows, self.X[:, wanted].T @ self.X])
        self.slots[wanted] = np.arange(known, len(self.rows))

    def times(self, coef: Floats) -> Floats:
        return self.X.T @ (self.X @ coef)

    def least_squares(self, correlation: Floats) -> Floats:
        return self.X.T @ self._inverse.times(self._inverse.times(self.X @ correlation))

    @cached_property
    def _inverse(self) -> _PseudoInverse:
        return _PseudoInverse.of(self.X @ self.X.T)


@dataclass(frozen=True)
class _PseudoInverse:
    """Of a positive semi-definite matrix, for one Cholesky factorisation: far cheaper than an SVD."""

    upper: Floats
    shift: float

    @classmethod
    def of(cls, matrix: Floats) -> _PseudoInverse:
        shift = _NULL_EIGENVALUE * matrix.diagonal().max()
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] += shift
        return cls(cholesky(shifted.T, overwrite_a=True, check_finite=False), shift)

    def times(self, vector: Floats) -> Floats:
        # Iterated Tikhonov removes the shift's bias, then the same filter removes rounding in the null space.
        solution = np.zeros_like(vector)
        for _ in range(3):
            solution = self._solve(vector + self.shift * solution)
        null_part = solution
        for _ in range(3):
            null_part = self._solve(self.shift * null_part)
        return solution - null_part

    def _solve(self, vector: Floats) -> Floats:
        return dtrsv(self.upper, dtrsv(self.upper, vector, trans=1))
