"""The one factorisation that serves every alpha and every right-hand side of a dense problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.regularization.tikhonov.arguments import Numbers
from p300sda.regularization.tikhonov.spectrum import Projection, Spectrum, log_grid


@dataclass(frozen=True)
class Factorisation:
    """A spectrum with its directions, among the observations (left) and among the unknowns (basis)."""

    spectrum: Spectrum
    left: Numbers  # (n, len(s)), orthonormal
    basis: Numbers  # (m, len(s))
    free_left: Numbers  # (n, free), orthonormal, and orthogonal to `left`
    free_basis: Numbers  # (m, free)

    @classmethod
    def of(cls, A: Numbers, smoothing: Numbers | None) -> Factorisation:
        n, m = A.shape
        if smoothing is None:
            left, s, basis = _significant_svd(A, np.linalg.norm(A))
            return cls(_spectrum(s, n, m, 0), left, basis, np.empty((n, 0)), np.empty((m, 0)))

        # Elden's reduction to standard form: fit the null space of L first, then penalise what is left.
        _, weights, penalised = _significant_svd(smoothing, np.linalg.norm(smoothing))
        null = np.linalg.qr(penalised, mode="complete").Q[:, len(weights) :]
        # The computed null space is off by rounding times the condition number of L.
        blur = np.linalg.norm(A) * weights[0] / weights[-1]
        free_left, free_s, free_right = _significant_svd(A @ null, blur)
        if len(free_s) < null.shape[1]:
            raise InputError(
                "the solution is not unique: A and the smoothing operator both send some vector to zero. "
                "Add a small multiple of the identity as further rows of the smoothing operator."
            )
        free_basis = null @ free_right / free_s
        inverse = penalised / weights
        image = A @ inverse
        overlap = free_left.conj().T @ image
        inverse = inverse - free_basis @ overlap
        left, s, right = _significant_svd(image - free_left @ overlap, np.linalg.norm(image))
        return cls(_spectrum(s, n, m, len(free_s)), left, inverse @ right, free_left, free_basis)

    def parts(self, rows: Numbers) -> Numbers:
        """Of right-hand sides, one a row, along `left`."""
        return (rows - rows @ self.free_left.conj() @ self.free_left.T) @ self.left.conj()

    def project(self, rows: Numbers) -> Projection:
        return Projection(
            self.spectrum, np.abs(self.parts(rows)) ** 2, self._squared_residuals(rows).sum(axis=1)
        )

    def leveraged_residuals(self, rows: Numbers) -> tuple[Floats, Floats]:
        """Sums of h_ii e_i^2, with e the least-squares residuals: of the free directions, and each other."""
        if self.spectrum.rank == self.spectrum.n:
            raise InputError(
                "misspecified=True needs least-squares residuals, and there are none: A fits any y exactly. "
                "It takes more observations than independent unknowns."
            )
        squares = self._squared_residuals(rows)
        return (squares @ np.abs(self.free_left) ** 2).sum(axis=1), squares @ np.abs(self.left) ** 2

    def solution(self, rows: Numbers, alpha: Floats) -> Numbers:
        penalised = (self.spectrum.passed(alpha) * self.parts(rows) / self.spectrum.s) @ self.basis.T
        return penalised + rows @ self.free_left.conj() @ self.free_basis.T

    def _squared_residuals(self, rows: Numbers) -> Floats:
        if self.spectrum.rank == self.spectrum.n:
            return np.zeros(rows.shape)
        fitted = rows @ self.free_left.conj() @ self.free_left.T + self.parts(rows) @ self.left.T
        return np.abs(rows - fitted) ** 2


def _spectrum(s: Floats, n: int, m: int, free: int) -> Spectrum:
    if not len(s):
        raise InputError(
            "alpha has no effect: the smoothing operator's null space already fits all that A can"
        )
    # From where the solution is least squares, to rounding, to where the penalty has all but erased it.
    return Spectrum(s, np.ones(len(s)), n, m, free, log_grid(s[-1] * 1e-8, s[0] * 1e6))


def _significant_svd(matrix: Numbers, size: float | np.floating) -> tuple[Numbers, Floats, Numbers]:
    """U, s and V, without the directions that are only the rounding error of a matrix of norm `size`."""
    left, s, right = np.linalg.svd(matrix, full_matrices=False)
    rank = np.count_nonzero(s > size * np.finfo(float).eps * np.sqrt(max(matrix.shape)) * 4)
    return left[:, :rank], s[:rank], right[:rank].conj().T
