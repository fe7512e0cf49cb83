"""The one factorisation that serves every alpha and every right-hand side of a Tikhonov problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.regularization import criteria


@dataclass(frozen=True)
class Spectrum:
    """A basis of the unknowns in which A'A + alpha^2 L'L is diagonal, for a smoothing operator L.

    Its directions are of three kinds: `free` ones, which L doesn't penalise (diagonal 1); penalised ones
    that A sees (s^2 + alpha^2); and penalised ones that it doesn't (alpha^2), which are only counted.
    """

    s: Floats  # generalized singular values, falling, all positive
    left: Floats  # (n, len(s)), orthonormal
    basis: Floats  # (m, len(s))
    free_left: Floats  # (n, free), orthonormal, and orthogonal to `left`
    free_basis: Floats  # (m, free)

    @classmethod
    def of(cls, A: Floats, smoothing: Floats | None) -> Spectrum:
        n, m = A.shape
        if smoothing is None:
            left, s, basis = _significant_svd(A, np.linalg.norm(A))
            return cls(s, left, basis, np.empty((n, 0)), np.empty((m, 0)))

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
        overlap = free_left.T @ image
        inverse -= free_basis @ overlap
        left, s, right = _significant_svd(image - free_left @ overlap, np.linalg.norm(image))
        return cls(s, left, inverse @ right, free_left, free_basis)

    @property
    def n(self) -> int:
        return len(self.left)

    @property
    def m(self) -> int:
        return len(self.basis)

    @property
    def free(self) -> int:
        return self.free_left.shape[1]

    @property
    def rank(self) -> int:
        return self.free + len(self.s)

    def passed(self, alpha: Floats) -> Floats:
        """The filter factors, along a new last axis."""
        return self.s**2 / (self.s**2 + alpha[..., None] ** 2)

    def stopped(self, alpha: Floats) -> Floats:
        """1 - passed, without the cancellation."""
        return alpha[..., None] ** 2 / (self.s**2 + alpha[..., None] ** 2)

    def df(self, alpha: Floats) -> Floats:
        return self.free + self.passed(alpha).sum(axis=-1)

    def complexity(self, alpha: Floats) -> Floats:
        """ICOMP's term, for the covariance of Lx.

        That of x itself is dominated by L's null space, and misleads: with second differences on the Phillips
        problem it gives 15 times the error.
        """
        diagonal, unseen = self.s**2 + alpha[..., None] ** 2, self.m - self.rank
        trace_inverse = (1 / diagonal).sum(axis=-1) + unseen / alpha**2
        log_det = np.log(diagonal).sum(axis=-1) + 2 * unseen * np.log(alpha)
        return criteria.complexity(trace_inverse, log_det, self.m - self.free)


class Projection:
    """Right-hand sides, one a row, in the directions of a spectrum. Alphas broadcast against the rows."""

    def __init__(self, spectrum: Spectrum, rows: Floats) -> None:
        self.spectrum = spectrum
        self.free_part = rows @ spectrum.free_left
        remainder = rows - self.free_part @ spectrum.free_left.T
        self.part = remainder @ spectrum.left
        self.energy = self.part**2
        self.residuals = remainder - self.part @ spectrum.left.T  # of least squares, at alpha = 0
        if spectrum.rank == spectrum.n:
            self.residuals[:] = 0
        self.least_rss = np.sum(self.residuals**2, axis=1)

    def rss(self, alpha: Floats) -> Floats:
        return np.vecdot(self.spectrum.stopped(alpha) ** 2, self.energy) + self.least_rss

    def solution(self, alpha: Floats) -> Floats:
        spectrum = self.spectrum
        penalised = (spectrum.passed(alpha) * self.part / spectrum.s) @ spectrum.basis.T
        return penalised + self.free_part @ spectrum.free_basis.T


def _significant_svd(matrix: Floats, size: float | np.floating) -> tuple[Floats, Floats, Floats]:
    """U, s and V, without the directions that are only the rounding error of a matrix of norm `size`."""
    left, s, right = np.linalg.svd(matrix, full_matrices=False)
    rank = np.count_nonzero(s > size * np.finfo(float).eps * np.sqrt(max(matrix.shape)) * 4)
    return left[:, :rank], s[:rank], right[:rank].T
