"""Rules that choose Tikhonov's alpha. Each is a function to minimise, for many right-hand sides at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from p300sda.arrays import Floats
from p300sda.regularization import criteria
from p300sda.regularization.tikhonov.spectrum import Projection, Spectrum

GRID_POINTS_PER_DECADE = 20
GOLDEN_STEPS = 36  # narrows two grid steps to 1e-8 of alpha, past which rounding hides a minimum
_GRID_VALUES_AT_ONCE = 2**21
_TINY = 1e-100  # keeps logarithms and quotients finite for a right-hand side that is fitted exactly


@dataclass(frozen=True)
class Observations:
    """Right-hand sides, and what is assumed of their noise."""

    data: Projection
    sigma: Floats | None = None  # None: estimate it
    misspecified: bool = False

    @cached_property
    def variance(self) -> Floats:
        return np.maximum(estimate_variance(self.data) if self.sigma is None else self.sigma**2, _TINY)

    def bias(self, alpha: Floats) -> Floats:
        """tr H; for a misspecified model, sum h_ii e_i^2 / sigma^2 with e the least-squares residuals."""
        if not self.misspecified:
            return self.data.spectrum.df(alpha)
        free, penalised = self._leveraged_residuals
        return (free + np.vecdot(self.data.spectrum.passed(alpha), penalised)) / self.variance

    @cached_property
    def _leveraged_residuals(self) -> tuple[Floats, Floats]:
        squares, spectrum = self.data.residuals**2, self.data.spectrum
        return (squares @ spectrum.free_left**2).sum(axis=1), squares @ spectrum.left**2


def _cl(observations: Observations, alpha: Floats) -> Floats:
    return criteria.mallows_cl(observations.data.rss(alpha), observations.bias(alpha), observations.variance)


def _icomp(observations: Observations, alpha: Floats) -> Floats:
    return _cl(observations, alpha) + observations.data.spectrum.complexity(alpha)


def _discrepancy(observations: Observations, alpha: Floats) -> Floats:
    expected = observations.data.spectrum.n * observations.variance
    return np.abs(np.log((observations.data.rss(alpha) + _TINY) / expected))


def _gcv(observations: Observations, alpha: Floats) -> Floats:
    spectrum = observations.data.spectrum
    # Counted down from the rank, since n - df is lost to rounding as df nears n.
    df_short_of_rank = spectrum.stopped(alpha).sum(axis=-1)
    return criteria.gcv(observations.data.rss(alpha), -df_short_of_rank, spectrum.n - spectrum.rank)


def _l_curve(observations: Observations, alpha: Floats) -> Floats:
    """Minus the curvature of (log RSS, log |Lx|^2), which is positive at a corner."""
    data, spectrum = observations.data, observations.data.spectrum
    passed, stopped = spectrum.passed(alpha), spectrum.stopped(alpha)
    rss = data.rss(alpha) + _TINY
    penalty = np.vecdot(passed * stopped, data.energy) + _TINY  # alpha^2 |Lx|^2
    slope = 2 * np.vecdot(passed * stopped**2, data.energy) + _TINY  # of the RSS, against log alpha^2
    ratio = penalty / rss
    return (1 + ratio - penalty / slope) * ratio / (1 + ratio**2) ** 1.5


RULES: dict[str, Callable[[Observations, Floats], Floats]] = {
    "icomp": _icomp,
    "cl": _cl,
    "discrepancy": _discrepancy,
    "gcv": _gcv,
    "l-curve": _l_curve,
}


def choose_alpha(observations: Observations, rule: str) -> Floats:
    return minimise(lambda alpha: RULES[rule](observations, alpha), observations.data)


def estimate_variance(data: Projection) -> Floats:
    """The noise variance of greatest marginal likelihood, with a Gaussian prior on Lx (Wahba's GML)."""
    spectrum = data.spectrum
    count = spectrum.n - spectrum.free

    def variance(alpha: Floats) -> Floats:
        return (np.vecdot(spectrum.stopped(alpha), data.energy) + data.least_rss) / count

    def deviance(alpha: Floats) -> Floats:
        return count * np.log(variance(alpha) + _TINY) - np.log(spectrum.stopped(alpha)).sum(axis=-1)

    return variance(minimise(deviance, data))


def log_alpha_grid(spectrum: Spectrum) -> Floats:
    """From where the solution is least squares, to rounding, to where the penalty has all but erased it."""
    low, high = np.log(spectrum.s[-1] * 1e-8), np.log(spectrum.s[0] * 1e6)
    return np.linspace(low, high, int((high - low) / np.log(10) * GRID_POINTS_PER_DECADE))


def minimise(criterion: Callable[[Floats], Floats], data: Projection) -> Floats:
    """Each right-hand side's best alpha: a grid first, since CL and GCV have many local minima."""
    grid = log_alpha_grid(data.spectrum)
    rows = len(data.part)
    best, least = np.full(rows, grid[0]), np.full(rows, np.inf)
    step = max(1, _GRID_VALUES_AT_ONCE // rows)
    for start in range(0, len(grid), step):
        values = criterion(np.exp(grid[start : start + step, None]))
        best = np.where(values.min(axis=0) < least, grid[start + values.argmin(axis=0)], best)
        least = np.minimum(least, values.min(axis=0))

    # Golden-section search: each probe goes between the best point and the farther end of its bracket.
    near, far = best - (grid[1] - grid[0]), best + (grid[1] - grid[0])
    golden = (3 - 5**0.5) / 2
    best = near + golden * (far - near)
    least = criterion(np.exp(best))
    for _ in range(GOLDEN_STEPS):
        probe = best + golden * (far - best)
        values = criterion(np.exp(probe))
        better = values < least
        near, far = np.where(better, best, probe), np.where(better, far, near)
        best, least = np.where(better, probe, best), np.minimum(values, least)
    return np.exp(best)
