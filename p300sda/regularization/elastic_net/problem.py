"""An elastic-net problem, and what a rule returns for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.regularization.elastic_net.gram import Gram
from p300sda.regularization.elastic_net.lars import Path, lars_en
from p300sda.regularization.elastic_net.warm_start import Point


@dataclass(frozen=True, eq=False)
class Problem:
    """Regress t on X, both centred, with X's columns of unit length and |t|^2 = n."""

    gram: Gram
    correlation: Floats
    n: int
    l1_weights: Floats
    l2_weights: Floats
    l1_bound: float = np.inf
    max_features: int | None = None
    lambda2: float | None = None  # if given, rules choose lambda1 alone
    # For inner cross-validation: the problem on part of the trials, with X and t of the others.
    holdouts: Callable[[], Iterable[tuple[Problem, Floats, Floats]]] = tuple

    def path(
        self, lambda2: float, until: Callable[[Path], bool] | None = None, start: Point | None = None
    ) -> Path:
        return lars_en(
            self.gram,
            self.correlation,
            lambda2,
            l1_weights=self.l1_weights,
            l2_weights=self.l2_weights,
            l1_bound=self.l1_bound,
            max_features=self.max_features,
            until=until,
            start=start,
        )

    def saturated(self, path: Path) -> Booleans:
        """Past df = n / 2 a fit starts to interpolate, and estimates of its error cannot be trusted."""
        return path.df + 1 >= self.n / 2

    def solve_at(self, surface: Surface) -> Solution:
        """The solution at a surface's chosen knot, for a rule that chooses only after its last path."""
        lambda1 = surface.lambda1[surface.chosen]
        path = self.path(surface.lambda2[surface.chosen], until=lambda path: path.lambda1[-1] < lambda1)
        path = path.cut_at(lambda1)
        return Solution(path.coefs[-1], path.ended, surface)

    def candidates(self, grid: Floats) -> list[float]:
        """The values of lambda2 that a rule may try."""
        return grid.tolist() if self.lambda2 is None else [self.lambda2]


@dataclass(frozen=True, eq=False)
class Surface:
    """Every knot that a rule scored, grouped by lambda2. `rss` is before the factor 1 + lambda2."""

    rule: str
    chosen: int
    lambda2: Floats
    lambda1: Floats
    l1: Floats
    l2: Floats
    rss: Floats
    df: Floats  # with 1 for the intercept
    criterion: Floats


@dataclass(frozen=True, eq=False)
class Solution:
    coef: Floats  # before the factor 1 + lambda2
    ended: str
    surface: Surface
    fell_back: bool = False  # the rule had no solution, and `surface.rule` chose instead

    def at(self, quantity: str) -> float:
        """One of the surface's quantities, at the chosen point."""
        return float(getattr(self.surface, quantity)[self.surface.chosen])


class Search:
    """Collects scored paths, holding the weights of the best knot alone. b = 0 is never a candidate."""

    def __init__(self, rule: str, n: int) -> None:
        self.rule, self.n = rule, n
        self.least, self.lambda1 = np.inf, 0.0  # at the best knot so far
        self._scored: list[Floats] = []
        self._best: tuple[int, Floats, str] | None = None

    def add(self, path: Path, criterion: Floats, *, take_end: bool = False) -> float:
        """Record a path with a criterion for each knot, and return its least value.

        With `take_end`, the path's last knot becomes the choice whatever its value.
        """
        end = len(criterion) - 1
        knot = end if take_end else 1 + int(np.argmin(criterion[1:]))
        if criterion[knot] < self.least or self._best is None or take_end:
            self.least, self.lambda1 = criterion[knot], path.lambda1[knot]
            place = sum(scored.shape[1] for scored in self._scored) + knot - 1
            self._best = place, path.coefs[knot].copy(), path.ended if knot == end else "criterion"
        lambda2 = np.full_like(criterion, path.lambda2)
        columns = [lambda2, path.lambda1, path.l1, path.l2, path.rss(self.n), path.df + 1, criterion]
        self._scored.append(np.array(columns)[:, 1:])
        return float(criterion[knot])

    def solution(self) -> Solution:
        assert self._best is not None
        place, coef, ended = self._best
        return Solution(coef, ended, Surface(self.rule, place, *np.hstack(self._scored)))
