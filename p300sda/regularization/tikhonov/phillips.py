"""The experiment of Urmanov et al. (2002) on Phillips' integral equation."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.regularization.tikhonov.direct import Factorisation
from p300sda.regularization.tikhonov.rules import Observations, choose_alpha, minimise

RULES_COMPARED = ("discrepancy", "cl", "icomp")

# Assumed sigma over true sigma. The paper misjudges the noise "by 50%" without saying of what.
ASSUMED_NOISE = {
    "known": 1.0,
    "variance x 1.5": 1.5**0.5,
    "sigma x 1.5": 1.5,
    "variance x 0.5": 0.5**0.5,
    "sigma x 0.5": 0.5,
}


@dataclass(frozen=True, eq=False)
class Choices:
    """One value for each draw of the noise."""

    alpha: Floats
    error: Floats  # |x - true x| / |true x|


@dataclass(frozen=True, eq=False)
class Experiment:
    best: Choices  # the alpha of least error, which takes knowing the true x
    chosen: dict[tuple[str, str], Choices]  # by assumed noise and rule


def phillips_problem(n: int = 64) -> tuple[Floats, Floats]:
    """A and the true x, by Galerkin's method with n orthonormal box functions on [-6, 6].

    The kernel is f(s - t) and the solution f(t), where f(u) = 1 + cos(pi u / 3) for |u| < 3, and 0 elsewhere.
    """
    if n < 4 or n % 4:
        raise InputError(f"the Phillips problem needs a size that is a multiple of 4, not {n}")
    width, k = 12 / n, np.pi / 3

    def integral(u: Floats) -> Floats:
        inside = np.clip(u, -3, 3)
        return inside + np.sin(k * inside) / k

    def second_integral(u: Floats) -> Floats:
        inside = np.clip(u, -3, 3)
        return inside**2 / 2 - np.cos(k * inside) / k**2 + 3 * np.abs(u - inside)

    boxes = np.arange(n)
    by_distance = np.diff(second_integral(width * np.arange(-1.0, n + 1)), 2) / width
    by_distance[n // 4 + 1 :] = 0  # boxes too far apart for the kernel, where only rounding is left
    x = np.diff(integral(np.linspace(-6, 6, n + 1))) / np.sqrt(width)
    return by_distance[np.abs(boxes[:, None] - boxes)], x


def run_experiment(noise_levels: Floats, seed: int = 0) -> Experiment:
    """One draw of y = Ax + noise for each level, which is sigma over the root mean square of Ax."""
    A, x = phillips_problem()
    clean = A @ x
    sigma = noise_levels * np.sqrt(np.mean(clean**2))
    noise = sigma[:, None] * np.random.default_rng(seed).standard_normal((len(sigma), len(clean)))
    factors, rows = Factorisation.of(A, None), clean + noise
    spectrum, data = factors.spectrum, factors.project(rows)

    # |x(alpha) - x|^2 less the constant |x|^2, expanded so that a grid of alphas is cheap.
    unregularized = factors.parts(rows) / spectrum.s
    squares, products = unregularized**2, unregularized * (x @ factors.basis)

    def squared_error(alpha: Floats) -> Floats:
        passed = spectrum.passed(alpha)
        return np.vecdot(passed**2, squares) - 2 * np.vecdot(passed, products)

    def choices(alpha: Floats) -> Choices:
        return Choices(alpha, np.linalg.norm(factors.solution(rows, alpha) - x, axis=1) / np.linalg.norm(x))

    return Experiment(
        best=choices(minimise(squared_error, data)),
        chosen={
            (assumed, rule): choices(choose_alpha(Observations(data, factor * sigma), rule))
            for assumed, factor in ASSUMED_NOISE.items()
            for rule in RULES_COMPARED
        },
    )
