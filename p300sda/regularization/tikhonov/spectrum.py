"""All that the rules need to know of a Tikhonov problem: its singular values, and y's share in each."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization import criteria

_GRID_POINTS_PER_DECADE = 20


def log_grid(lowest: float, highest: float) -> Floats:
    points = int(np.log10(highest / lowest) * _GRID_POINTS_PER_DECADE)
    return np.linspace(np.log(lowest), np.log(highest), max(points, 3))


@dataclass(frozen=True)
class Spectrum:
    """A'A + alpha^2 L'L, for A of n x m and a smoothing operator L, in a basis where it is diagonal.

    The directions are of three kinds: `free` ones, which L doesn't penalise (diagonal 1); penalised ones
    that A sees (s^2 + alpha^2); and penalised ones that it doesn't (alpha^2), which are only counted.
    """

    s: Floats  # generalized singular values, all positive
    counts: Floats  # how many directions each stands for: one, unless they were estimated
    n: int
    m: int
    free: int
    log_alphas: Floats  # the grid on which alpha is sought

    @property
    def rank(self) -> int:
        return self.free + round(self.counts.sum())

    def passed(self, alpha: Floats) -> Floats:
        """The filter factors, along a new last axis."""
        return self.s**2 / (self.s**2 + alpha[..., None] ** 2)

    def stopped(self, alpha: Floats) -> Floats:
        """1 - passed, without the cancellation."""
        return alpha[..., None] ** 2 / (self.s**2 + alpha[..., None] ** 2)

    def df(self, alpha: Floats) -> Floats:
        return self.free + self.passed(alpha) @ self.counts

    def complexity(self, alpha: Floats) -> Floats:
        """ICOMP's term, for the covariance of Lx.

        That of x itself is dominated by L's null space, and misleads: with second differences on the Phillips
        problem it gives 15 times the error.
        """
        diagonal, unseen = self.s**2 + alpha[..., None] ** 2, self.m - self.rank
        trace_inverse = (1 / diagonal) @ self.counts + unseen / alpha**2
        log_det = np.log(diagonal) @ self.counts + 2 * unseen * np.log(alpha)
        return criteria.complexity(trace_inverse, log_det, self.m - self.free)


@dataclass(frozen=True)
class Projection:
    """Right-hand sides, one a row, in the directions of a spectrum. Alphas broadcast against the rows."""

    spectrum: Spectrum
    energy: Floats  # (rows, len(s)): the squared part of each along each direction
    least_rss: Floats  # what no x can fit

    def rss(self, alpha: Floats) -> Floats:
        return np.vecdot(self.spectrum.stopped(alpha) ** 2, self.energy) + self.least_rss

    def penalty(self, alpha: Floats) -> Floats:
        """alpha^2 |Lx|^2."""
        return np.vecdot(self.spectrum.passed(alpha) * self.spectrum.stopped(alpha), self.energy)
