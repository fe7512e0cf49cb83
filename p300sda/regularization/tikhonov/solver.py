"""Tikhonov regularization of an ill-conditioned linear problem, with alpha chosen from the data."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.regularization.tikhonov import arguments
from p300sda.regularization.tikhonov.arguments import Numbers, numbers
from p300sda.regularization.tikhonov.direct import Factorisation
from p300sda.regularization.tikhonov.iterative import Iteration
from p300sda.regularization.tikhonov.result import PerColumn, TikhonovCurve, TikhonovResult
from p300sda.regularization.tikhonov.rules import RULES, Observations, choose_alpha, has_corner

INTERVAL_PERCENTILES = (2.5, 97.5)
_NEGLIGIBLE_DF = 1e-3
_FEW_RESIDUAL_DF = 5
_QUICK_SVD, _LARGEST_SVD = 1500**2, 8000**2  # entries of an operator's dense form


def solve_tikhonov(
    A: Any,
    y: ArrayLike,
    rule: str = "icomp",
    sigma: ArrayLike | None = None,
    *,
    alpha: ArrayLike | None = None,
    x0: ArrayLike | None = None,
    smoothing: Any = None,
    noise_covariance: ArrayLike | None = None,
    misspecified: bool = False,
    bootstrap: int = 0,
    method: Literal["auto", "svd", "iterative"] = "auto",
    seed: int = 0,
) -> TikhonovResult:
    """Minimise |Ax - y|^2 + alpha^2 |L(x - x0)|^2, with alpha chosen by `rule` (Urmanov et al. 2002).

    Parameters
    ----------
    A : (n, m) array, sparse matrix or LinearOperator
        Real or complex, of any shape and rank. A large operator needs `rmatvec`.
    y : (n,) or (n, k) array
        Real or complex. With k columns, k problems share one factorisation, and each gets its own alpha.
    rule : {"icomp", "cl", "discrepancy", "gcv", "l-curve"}
        How alpha is chosen.
    sigma : float or (k,) array, optional
        The noise's standard deviation; if complex, the root of its mean |e|^2. Estimated if not given.
    alpha : float or (k,) array, optional
        A fixed alpha, in place of a rule.
    x0 : (m,) or (m, k) array, optional
        A prior guess, towards which x is drawn. Zero if not given.
    smoothing : (any, m) array, sparse matrix or LinearOperator, optional
        L, such as a difference operator. The identity if not given.
    noise_covariance : (n, n) array, optional
        In place of `sigma`, for correlated or unequal noise.
    misspecified : bool
        For "icomp" and "cl", use the bias term that doesn't assume that the noise model is right.
    bootstrap : int
        The number of simulated repeats behind `alpha_interval` and `x_change`: 0, or at least 40.
    method : {"auto", "svd", "iterative"}
        "svd" is exact. "iterative" only multiplies by A, and estimates the rule's traces; it has no
        `noise_covariance`, `misspecified` or `bootstrap`. "auto" iterates on a sparse matrix or an operator
        of over 1500 x 1500 entries.
    seed : int
        Of the bootstrap's noise, and of the iterative method's random vectors.

    Returns
    -------
    TikhonovResult
        The solution `x`, with `alpha`, `sigma` and notes on what to doubt.

    Examples
    --------
    >>> import numpy as np
    >>> from p300sda.regularization import solve_tikhonov
    >>> t = np.linspace(0, 1, 100)
    >>> blur, x = np.exp(-(((t[:, None] - t) / 0.05) ** 2)), np.sin(np.pi * t)
    >>> y = blur @ x + np.random.default_rng(0).normal(0, 0.01, 100)
    >>> result = solve_tikhonov(blur, y, sigma=0.01)
    >>> bool(np.linalg.norm(result.x - x) < 0.02 * np.linalg.norm(x))
    True
    """
    _check_options(rule, alpha is not None, misspecified, bootstrap)
    iterates = _iterates(
        A, smoothing, method, needs_svd=noise_covariance is not None or misspecified or bootstrap > 0
    )
    as_matrix = arguments.operator if iterates else partial(numbers, dimensions=(2,))
    A, smoothing = as_matrix(A, "A"), None if smoothing is None else as_matrix(smoothing, "smoothing")
    columns = numbers(y, "y", (1, 2))
    arguments.check_shapes(A, columns, smoothing)
    single, columns = columns.ndim == 1, columns.reshape(len(columns), -1)
    guess = arguments.prior_guess(x0, A.shape[1], columns.shape[1])
    columns = columns - A @ guess
    if noise_covariance is not None:
        if sigma is not None:
            raise InputError("give sigma or noise_covariance, not both: the covariance holds the level")
        A, columns, sigma = arguments.whiten(A, columns, noise_covariance)

    # Work at unit scale, so that no square overflows and no threshold depends on the units.
    a_scale, l_scale = arguments.scale(A, "A"), arguments.scale(smoothing, "smoothing")
    A, smoothing = A / a_scale, None if smoothing is None else smoothing / l_scale
    y_scale = np.abs(columns).max(axis=0)
    y_scale[y_scale == 0] = 1
    units = _Units(y_scale, a_scale / l_scale, single)
    rows, levels = (columns / y_scale).T, None if sigma is None else arguments.noise_level(sigma, y_scale)

    solver = Iteration(A, smoothing, seed) if iterates else Factorisation.of(A, smoothing)
    problem = None
    if isinstance(solver, Factorisation):
        problem = Observations(
            solver.project(rows), levels, solver.leveraged_residuals(rows) if misspecified else None
        )
    elif alpha is None:
        problem = solver.observe(rows, levels, rule)
    if problem and alpha is None:
        chosen = choose_alpha(problem, rule)
        _check_solved(problem, rule, chosen, y_scale)
    else:
        chosen = arguments.fixed_alpha(alpha, len(rows), units.alpha)

    x, unknown = solver.solution(rows, chosen), np.full(len(rows), np.nan)
    noise = np.sqrt(problem.variance) if problem else unknown if levels is None else levels
    result = TikhonovResult(
        x=units.shaped(x * (y_scale / a_scale)[:, None] + guess.T),
        alpha=units.shaped(chosen * units.alpha),
        rule=rule if alpha is None else "fixed",
        sigma=units.shaped(noise * y_scale),
        sigma_estimated=sigma is None and problem is not None,
        rss=units.shaped(units.squared(np.linalg.norm((A @ x.T).T - rows, axis=1) ** 2)),
        df=units.shaped(problem.data.spectrum.df(chosen) if problem else unknown),
        notes=_notes(problem, chosen, alpha is None) if problem else (),
        _trace_curve=partial(_curve, problem, rule, units) if problem and alpha is None else None,
    )
    if not (bootstrap and problem and isinstance(solver, Factorisation)):
        return result
    interval, change = _variability(solver, rows, problem, rule, bootstrap, seed)
    return replace(result, alpha_interval=units.shaped(interval * units.alpha), x_change=units.shaped(change))


@dataclass(frozen=True)
class _Units:
    """From unit scale, with a row for each right-hand side, back to the caller's."""

    y: Floats
    alpha: float
    single: bool

    def shaped(self, values: Numbers) -> PerColumn:
        return values.T if not self.single else values[0] if values.ndim > 1 else float(values[0])

    def squared(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # a sum of squares alone may pass the largest float
            return values * self.y * self.y


def _curve(problem: Observations, rule: str, units: _Units) -> TikhonovCurve:
    data, alphas = problem.data, np.exp(problem.data.spectrum.log_alphas)
    criterion, rss, penalty = (
        np.array([function(alpha) for alpha in alphas[:, None]])
        for function in (partial(RULES[rule], problem), data.rss, data.penalty)
    )
    criterion = units.squared(criterion) if rule == "gcv" else criterion  # the others have no unit
    alphas = alphas * units.alpha
    penalty = units.squared(penalty / alphas[:, None] / alphas[:, None])
    return TikhonovCurve(alphas, *(units.shaped(each.T) for each in (criterion, units.squared(rss), penalty)))


def _variability(
    factors: Factorisation, rows: Numbers, problem: Observations, rule: str, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """Parametric bootstrap: add new noise to the fit and choose again, estimating sigma if it was."""
    alpha, rng = choose_alpha(problem, rule), np.random.default_rng(seed)
    # The free part of the fit has no effect on alpha.
    fitted = (factors.spectrum.passed(alpha) * factors.parts(rows)) @ factors.left.T
    noise: Numbers = rng.standard_normal((draws, rows.shape[1]))
    if np.iscomplexobj(fitted):
        noise = (noise + 1j * rng.standard_normal(noise.shape)) / np.sqrt(2)
    interval = np.empty((len(alpha), 2))
    for row, sigma in enumerate(np.sqrt(problem.variance)):
        repeats = fitted[row] + sigma * noise
        leveraged = problem.leveraged_residuals and factors.leveraged_residuals(repeats)
        repeated = Observations(factors.project(repeats), None if problem.sigma is None else sigma, leveraged)
        interval[row] = np.percentile(choose_alpha(repeated, rule), INTERVAL_PERCENTILES)
    x = factors.solution(rows, alpha)
    moved = np.linalg.norm(factors.solution(rows, interval.T) - x, axis=-1).max(axis=0)
    return interval, moved / np.maximum(np.linalg.norm(x, axis=-1), np.finfo(float).eps)


def _check_solved(problem: Observations, rule: str, alpha: Floats, y_scale: Floats) -> None:
    data, n = problem.data, problem.data.spectrum.n
    if rule == "discrepancy":
        least, most = data.rss(np.exp(data.spectrum.log_alphas[[0, -1], None]))
        target = n * problem.variance
        if (failed := (target <= least) | (target >= most)).any():
            row = failed.argmax()
            sigma, low, high = np.sqrt(np.array([target[row], least[row], most[row]]) / n) * y_scale[row]
            raise InputError(
                f"the discrepancy principle has no solution{_where(failed)}: it needs a residual of root "
                f"mean square sigma = {sigma:.4g}, but every alpha leaves one between {low:.4g} and "
                f'{high:.4g}. Check sigma, or use rule="icomp".'
            )
    if rule == "l-curve" and (failed := ~has_corner(problem, alpha)).any():
        raise InputError(
            f"the L-curve has no corner{_where(failed)}: no small singular value amplifies the noise, or "
            'y is all noise. Use rule="icomp" or "gcv".'
        )


def _notes(problem: Observations, alpha: Floats, by_rule: bool) -> tuple[str, ...]:
    spectrum = problem.data.spectrum
    df = spectrum.df(alpha)
    notes = []
    if problem.sigma is None:
        notes.append("sigma was not given, so it was estimated from y by marginal likelihood")
        if (unsure := spectrum.n - df < _FEW_RESIDUAL_DF).any():
            notes.append(
                f"too little residual is left to estimate sigma well{_where(unsure)}: give it if you can"
            )
    if by_rule and (plain := spectrum.rank - df < _NEGLIGIBLE_DF).any():
        notes.append(
            f"the rule chose next to no regularization{_where(plain)}: x is the least-squares solution"
        )
    if by_rule and (erased := df - spectrum.free < _NEGLIGIBLE_DF).any():
        notes.append(
            f"the rule found nothing above the noise{_where(erased)}: the penalised part of x - x0 is about 0"
        )
    return tuple(notes)


def _where(columns: Booleans) -> str:
    if len(columns) == 1:
        return ""
    return f" for {columns.sum()} of the {len(columns)} columns of y (the first is y[:, {columns.argmax()}])"


def _iterates(A: Any, smoothing: Any, method: str, needs_svd: bool) -> bool:
    if method not in ("auto", "svd", "iterative"):
        raise InputError(f"unknown method {method!r}; choose from auto, svd, iterative")
    n, m = A.shape if arguments.is_operator(A) and len(A.shape) == 2 else (0, 0)
    entries = m * (n if smoothing is None and hasattr(A, "toarray") else max(n, m))  # of work for an SVD
    if method == "auto":
        method = "iterative" if entries > (_LARGEST_SVD if needs_svd else _QUICK_SVD) else "svd"
    if method == "iterative" and needs_svd:
        raise InputError(
            "noise_covariance, misspecified and bootstrap need an SVD of A. Leave them out (whiten A and y "
            'yourself), or set method="svd" if A fits in memory as a dense matrix.'
        )
    return method == "iterative"


def _check_options(rule: str, is_fixed: bool, misspecified: bool, bootstrap: int) -> None:
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(RULES)}")
    if misspecified and rule not in ("icomp", "cl"):
        raise InputError(f'misspecified=True changes the bias term of "icomp" and "cl"; "{rule}" has none')
    if not isinstance(bootstrap, int | np.integer) or (bootstrap != 0 and bootstrap < 40):
        raise InputError(f"bootstrap is a number of draws, at least 40 for a 95% interval; got {bootstrap!r}")
    if is_fixed and (rule != "icomp" or misspecified or bootstrap):
        raise InputError("rule, misspecified and bootstrap are for choosing alpha; leave them out, or alpha")
