"""Problems too large for an SVD, which are known only by their products with vectors.

Every rule is made of sums over the singular values. Those that involve y are Gauss quadratures, which
Lanczos' recurrence gives when started from y. Those that don't are traces, estimated by starting it from
random signs (stochastic Lanczos quadrature). The quadratures' nodes and weights stand
in for the spectrum, so the rules are the same code as after an SVD. Only a few vectors are ever kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.regularization.tikhonov.arguments import Numbers
from p300sda.regularization.tikhonov.rules import Observations, choose_alpha, has_corner, likeliest_alpha
from p300sda.regularization.tikhonov.spectrum import Projection, Spectrum, log_grid

_LOG_ALPHAS = log_grid(1e-6, 1e6)  # with A and L of norm 1. Rounding hides singular values under 1e-7
_RANDOM_SIGNS = 100_000  # in all the vectors that estimate a trace, of which there are 4 to 16
_BINS = 100  # to a factor of e
_MOST_COLUMNS = 256
_AGREEMENT = 0.02  # between the quadratures after k and k / 2 steps. The error of the first is far less
_MARGIN = np.log(1.5)  # by which a minimum must lie inside the range of alphas where they agree
_MOST_STEPS, _MOST_STEPS_WITH_SMOOTHING, _MOST_MOVES = 4096, 128, 8
_TOLERANCE, _MOST_ITERATIONS = 1e-9, 50_000  # of LSQR
_OR_SVD = 'or set method="svd" if A fits in memory as a dense matrix.'


class Lanczos:
    """The recurrence of a Hermitian operator, from each column of `start`."""

    def __init__(self, multiply: Callable[[Numbers], Numbers], start: Numbers) -> None:
        self.multiply, self.norms = multiply, np.linalg.norm(start, axis=0)
        self.vectors, self.previous = start / np.where(self.norms > 0, self.norms, 1), np.zeros(start.shape)
        self.diagonal: list[Floats] = []
        self.beside: list[Floats] = [np.zeros(len(self.norms))]

    def quadrature(self, steps: int) -> tuple[Floats, Floats]:
        """Nodes and weights, (columns, steps). A column's weights add up to 1."""
        from scipy.linalg import eigh_tridiagonal

        while len(self.diagonal) < steps:
            product = self.multiply(self.vectors) - self.beside[-1] * self.previous
            self.diagonal.append(np.vecdot(self.vectors.T, product.T).real)
            product = product - self.diagonal[-1] * self.vectors
            norms = np.linalg.norm(product, axis=0)
            self.beside.append(np.where(norms > 1e-13, norms, 0))  # else the quadrature is already exact
            self.previous, self.vectors = self.vectors, product / np.where(norms > 1e-13, norms, np.inf)
        nodes, weights = np.empty((2, len(self.norms), steps))
        bands = zip(np.transpose(self.diagonal[:steps]), np.transpose(self.beside[1:steps]), strict=True)
        for column, (diagonal, beside) in enumerate(bands):
            nodes[column], vectors = eigh_tridiagonal(diagonal, beside)
            weights[column] = vectors[0] ** 2
        return nodes, weights


@dataclass(frozen=True)
class Iteration:
    """A and the smoothing operator L are LinearOperators, of about norm 1."""

    A: Any
    smoothing: Any
    seed: int

    def solution(self, rows: Numbers, alpha: Floats) -> Numbers:
        return np.array([self._least_squares(row, each) for row, each in zip(rows, alpha, strict=True)])

    def observe(self, rows: Numbers, sigma: Floats | None, rule: str) -> Observations:
        """Take more steps until the rule's minimum lies where the quadratures have converged.

        With a smoothing operator they converge around a centre, which is moved towards that minimum.
        """
        if len(rows) > _MOST_COLUMNS:
            raise InputError(f"y has {len(rows)} columns; iterate on at most {_MOST_COLUMNS} at a time")
        is_plain, centre = self.smoothing is None, 1.0
        for _ in range(_MOST_MOVES):
            project, steps = self._projector(rows, centre), 32 if is_plain else 4
            fine = project(steps)
            while (steps := 2 * steps) <= (_MOST_STEPS if is_plain else _MOST_STEPS_WITH_SMOOTHING):
                coarse, fine = fine, project(steps)
                low, high = _agreeing(coarse, fine, _LOG_ALPHAS[-1] if is_plain else np.log(centre))
                if high - low > 2 * _MARGIN:
                    problem = Observations(_within(fine, low, high), sigma)
                    minima = _minima(problem, rule)
                    above = low == _LOG_ALPHAS[0] or (
                        minima.min() > low + _MARGIN and _is_real(problem, rule)
                    )
                    if above and (high == _LOG_ALPHAS[-1] or minima.max() < high - _MARGIN):
                        return problem
                if not is_plain:
                    wider = _minima(Observations(_within(fine, low - 3, high + 3), sigma), rule)
                    if abs((middle := (wider.min() + wider.max()) / 2) - np.log(centre)) > 1:
                        centre = float(np.exp(middle))
                        break
            else:
                break
        raise InputError(
            f'the iterations did not settle on an alpha by "{rule}": y may hold too little noise, or sigma '
            f"be too low. Give sigma or alpha, {_OR_SVD}"
        )

    def _projector(self, rows: Numbers, centre: float) -> Callable[[int], Projection]:
        """A function from a number of steps to the spectrum that they give.

        With L = I the nodes are s^2. With another L they are s^2 / (s^2 + centre^2), the eigenvalues of
        the hat matrix at alpha = `centre`: a step then costs a solve, but few serve the alphas around it.
        """
        from scipy.linalg import block_diag

        n, m = self.A.shape
        count = int(np.clip(_RANDOM_SIGNS // min(n, m), 4, 16))
        length = n if self.smoothing is None else n + self.smoothing.shape[0]
        signs = np.random.default_rng(self.seed).choice([-1.0, 1.0], (length, count))
        # Traces are taken on the shorter side of A, so that they never exceed its rank.
        if self.smoothing is None:
            outer, inner, start = (self.A @ self.A.H).matmat, (self.A.H @ self.A).matmat, signs[:m]
        else:

            def inner(vectors: Numbers) -> Numbers:
                return self._fitted(vectors[:n], centre)

            def outer(vectors: Numbers) -> Numbers:
                return inner(vectors)[:n]

            start = self._fitted(signs, centre) if n > m else signs
        from_y = Lanczos(outer, rows.T)
        from_signs = Lanczos(inner, start) if n > m else Lanczos(outer, signs[:n])

        def project(steps: int) -> Projection:
            (y_nodes, y_weights), (nodes, weights) = from_y.quadrature(steps), from_signs.quadrature(steps)
            y_s, s = (self._singular_values(each, centre) for each in (y_nodes, nodes))
            # Traces are rough, so their nodes are pooled, which keeps the rules quick.
            bins, which = np.unique(np.rint(_BINS * np.log(s.ravel())), return_inverse=True)
            counts = np.r_[np.zeros(y_s.size), np.bincount(which, weights.ravel()) * min(n, m) / count]
            energy = block_diag(*y_weights * from_y.norms[:, None] ** 2)
            spectrum = Spectrum(np.r_[y_s.ravel(), np.exp(bins / _BINS)], counts, n, m, 0, _LOG_ALPHAS)
            return Projection(spectrum, np.pad(energy, ((0, 0), (0, len(bins)))), np.zeros(len(rows)))

        return project

    def _singular_values(self, nodes: Floats, centre: float) -> Floats:
        nodes = np.where(nodes < 1e-14, 1e-24, nodes)  # zero, but for rounding
        return (
            np.sqrt(nodes)
            if self.smoothing is None
            else centre * np.sqrt(nodes / np.maximum(1 - nodes, 1e-14))
        )

    def _fitted(self, columns: Numbers, alpha: float) -> Numbers:
        """Each column's projection on the range of A stacked above alpha L."""
        x = np.transpose([self._least_squares(column, alpha) for column in columns.T])
        return np.vstack([self.A @ x, alpha * (self.smoothing @ x)])

    def _least_squares(self, target: Numbers, alpha: float) -> Numbers:
        """Minimise |Ax - target|^2 + alpha^2 |Lx|^2. A longer target's last part is that of alpha Lx."""
        from scipy.sparse.linalg import LinearOperator, lsqr

        A, L, n = self.A, self.smoothing, self.A.shape[0]
        target = target.astype(np.result_type(target, A.dtype, float if L is None else L.dtype))
        stacked = (
            A
            if L is None
            else LinearOperator(
                (n + L.shape[0], A.shape[1]),
                lambda x: np.concatenate([A.matvec(x), alpha * L.matvec(x)]),
                lambda r: A.rmatvec(r[:n]) + alpha * L.rmatvec(r[n:]),
                dtype=target.dtype,
            )
        )
        x, reason, *_ = lsqr(
            stacked,
            np.pad(target, (0, stacked.shape[0] - len(target))),
            damp=alpha if L is None else 0.0,
            atol=_TOLERANCE,
            btol=_TOLERANCE,
            conlim=0,
            iter_lim=_MOST_ITERATIONS,
        )
        if reason == 7:
            raise InputError(
                f"{_MOST_ITERATIONS:,} iterations did not reach the solution: at this alpha the problem is "
                f"too ill-conditioned. Give another alpha, {_OR_SVD}"
            )
        return np.asarray(x)


def _agreeing(coarse: Projection, fine: Projection, anchor: float) -> tuple[float, float]:
    """The range of log alpha, around `anchor`, over which two quadratures agree."""

    def agree(log_alpha: float) -> bool:
        alpha, spectrum = np.exp([log_alpha]), fine.spectrum
        df, rss = spectrum.df(alpha), fine.rss(alpha)
        room = _AGREEMENT * np.minimum(np.maximum(df, 1), spectrum.stopped(alpha) @ spectrum.counts)
        # The rules weigh the RSS against df, where a degree of freedom is worth RSS / n.
        rss_agrees = np.abs(coarse.rss(alpha) - rss) * spectrum.n <= _AGREEMENT * np.maximum(df, 1) * rss
        short = [each.stopped(alpha) @ each.counts for each in (coarse.spectrum, spectrum)]
        return bool(rss_agrees.all() and np.abs(short[0] - short[1]) <= room)

    below, above = _LOG_ALPHAS[anchor >= _LOG_ALPHAS][::-1], _LOG_ALPHAS[anchor <= _LOG_ALPHAS]
    low, high = ([anchor, *takewhile(agree, side)][-1] for side in (below, above))
    return float(low), float(high)


def _within(data: Projection, low: float, high: float) -> Projection:
    grid = _LOG_ALPHAS[(low <= _LOG_ALPHAS) & (high >= _LOG_ALPHAS)]
    return replace(data, spectrum=replace(data.spectrum, log_alphas=grid))


def _is_real(problem: Observations, rule: str) -> bool:
    """The L-curve's greatest curvature within a range may be no corner."""
    return rule != "l-curve" or bool(has_corner(problem, choose_alpha(problem, rule)).all())


def _minima(problem: Observations, rule: str) -> Floats:
    """The log alphas at which the quadratures must be right: the rule's, and that which estimates sigma."""
    likeliest = [likeliest_alpha(problem.data)] if problem.sigma is None else []
    return np.log(np.concatenate([choose_alpha(problem, rule), *likeliest]))
