"""Rules that choose Tikhonov's alpha. Each is a function to minimise, for many right-hand sides at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.regularization import criteria
from p300sda.regularization.tikhonov.spectrum import Projection

GOLDEN_STEPS = 36  # narrows two grid steps to 1e-8 of alpha, past which rounding hides a minimum
_GRID_VALUES_AT_ONCE = 2**21
_TINY = 1e-100  # keeps logarithms and quotients finite for a right-hand side that is fitted exactly


@dataclass(frozen=True)
class Observations:
    """Right-hand sides, and what is assumed of their noise."""

    data: Projection
    sigma: Floats | None = None  # None: estimate it
    leveraged_residuals: tuple[Floats, Floats] | None = None  # for a misspecified model

    @cached_property
    def variance(self) -> Floats:
        return np.maximum(estimate_variance(self.data) if self.sigma is None else self.sigma**2, _TINY)

    def bias(self, alpha: Floats) -> Floats:
        """tr H; for a misspecified model, sum h_ii e_i^2 / sigma^2 with e the least-squares residuals."""
        if self.leveraged_residuals is None:
            return self.data.spectrum.df(alpha)
        free, penalised = self.leveraged_residuals
        return (free + np.vecdot(self.data.spectrum.passed(alpha), penalised)) / self.variance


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
    df_short_of_rank = spectrum.stopped(alpha) @ spectrum.counts
    return criteria.gcv(observations.data.rss(alpha), -df_short_of_rank, spectrum.n - spectrum.rank)


def _l_curve(observations: Observations, alpha: Floats) -> Floats:
    """Minus the curvature of (log RSS, log |Lx|^2), which is positive at a corner."""
    data, spectrum = observations.data, observations.data.spectrum
    passed, stopped = spectrum.passed(alpha), spectrum.stopped(alpha)
    rss = data.rss(alpha) + _TINY
    penalty = data.penalty(alpha) + _TINY
    slope = 2 * np.vecdot(passed * stopped**2, data.energy) + _TINY  # of the RSS, against log alpha^2
    ratio = penalty / rss
    return (1 + ratio - penalty / slope) * ratio / (1 + ratio**2) ** 1.5


def has_corner(observations: Observations, alpha: Floats) -> Booleans:
    return _l_curve(observations, alpha) <= -1e-6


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
    return _variance_at(data, likeliest_alpha(data))


def likeliest_alpha(data: Projection) -> Floats:
    spectrum = data.spectrum

    def deviance(alpha: Floats) -> Floats:
        log_det = np.log(spectrum.stopped(alpha)) @ spectrum.counts
        return (spectrum.n - spectrum.free) * np.log(_variance_at(data, alpha) + _TINY) - log_det

    return minimise(deviance, data)


def _variance_at(data: Projection, alpha: Floats) -> Floats:
    spectrum = data.spectrum
    return (np.vecdot(spectrum.stopped(alpha), data.energy) + data.least_rss) / (spectrum.n - spectrum.free)


def minimise(criterion: Callable[[Floats], Floats], data: Projection) -> Floats:
    """Each right-hand side's best alpha: a grid first, since CL and GCV have many local minima."""
    grid, rows = data.spectrum.log_alphas, len(data.energy)
    best, least = np.full(rows, grid[0]), np.full(rows, np.inf)
    step = max(1, _GRID_VALUES_AT_ONCE // max(rows, len(data.spectrum.s)))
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
