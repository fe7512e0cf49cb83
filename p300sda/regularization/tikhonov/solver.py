"""Tikhonov regularization of an ill-conditioned linear problem, with alpha chosen from the data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.regularization.tikhonov.rules import RULES, Observations, choose_alpha
from p300sda.regularization.tikhonov.spectrum import Projection, Spectrum

PerColumn = Any  # a float for a vector y, an array for a matrix
INTERVAL_PERCENTILES = (2.5, 97.5)
_NEGLIGIBLE_DF = 1e-3
_FEW_RESIDUAL_DF = 5


@dataclass(frozen=True, eq=False)
class TikhonovResult:
    """What `solve_tikhonov` found. For y of shape (n, k), every number and array gains a last axis of k.

    Attributes
    ----------
    x : (m,) array
        The solution.
    alpha : float
        The weight of the penalty.
    rule : str
        The rule that chose alpha.
    sigma : float
        The noise's standard deviation.
    sigma_estimated : bool
        Whether sigma was estimated from y.
    rss : float
        The residual sum of squares, |Ax - y|^2.
    df : float
        The effective number of parameters: the trace of the hat matrix.
    notes : tuple of str
        What to doubt in this solution.
    alpha_interval : (2,) array or None
        With `bootstrap`, the central 95% of the repeats' alphas.
    x_change : float or None
        With `bootstrap`, the greater of |x(end) - x| / |x| at that interval's two ends.

    Examples
    --------
    >>> from p300sda.regularization import solve_tikhonov
    >>> solve_tikhonov([[1, 0], [0, 1], [1, 1]], [1.0, 2.1, 2.9], sigma=0.1).x.round(1)
    array([0.9, 2. ])
    """

    x: Floats
    alpha: PerColumn
    rule: str
    sigma: PerColumn
    sigma_estimated: bool
    rss: PerColumn
    df: PerColumn
    notes: tuple[str, ...]
    alpha_interval: Floats | None = None
    x_change: PerColumn = None


def solve_tikhonov(
    A: ArrayLike,
    y: ArrayLike,
    rule: str = "icomp",
    sigma: ArrayLike | None = None,
    *,
    smoothing: ArrayLike | None = None,
    noise_covariance: ArrayLike | None = None,
    misspecified: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
) -> TikhonovResult:
    """Minimise |Ax - y|^2 + alpha^2 |Lx|^2, with alpha chosen by `rule` (Urmanov et al. 2002).

    Parameters
    ----------
    A : (n, m) array
        Of any shape and rank.
    y : (n,) or (n, k) array
        With k columns, k problems share one factorisation, and each gets its own alpha.
    rule : {"icomp", "cl", "discrepancy", "gcv", "l-curve"}
        How alpha is chosen.
    sigma : float or (k,) array, optional
        The noise's standard deviation. Estimated from y if not given.
    smoothing : (any, m) array, optional
        L, such as a difference operator. The identity if not given.
    noise_covariance : (n, n) array, optional
        In place of `sigma`, for correlated or unequal noise.
    misspecified : bool
        For "icomp" and "cl", use the bias term that doesn't assume that the noise model is right.
    bootstrap : int
        The number of simulated repeats behind `alpha_interval` and `x_change`: 0, or at least 40.
    seed : int
        Of the bootstrap's noise.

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
    _check_options(rule, misspecified, bootstrap)
    matrix, columns = _numbers(A, "A", (2,)), _numbers(y, "y", (1, 2))
    if len(columns) != len(matrix):
        raise InputError(f"A has {len(matrix)} rows and y has {len(columns)}; they must be equal")
    single = columns.ndim == 1
    columns = columns.reshape(len(matrix), -1)
    if noise_covariance is not None:
        if sigma is not None:
            raise InputError(
                "give sigma or noise_covariance, not both: the covariance already holds the level"
            )
        matrix, columns, sigma = _whiten(matrix, columns, noise_covariance)

    # Work at unit scale, so that no square overflows and no threshold depends on the units.
    spectrum, a_scale, l_scale = _factorise(matrix, smoothing)
    y_scale = np.abs(columns).max(axis=0)
    y_scale[y_scale == 0] = 1
    data = Projection(spectrum, (columns / y_scale).T)
    problem = Observations(data, None if sigma is None else _noise_level(sigma, y_scale), misspecified)
    if misspecified and spectrum.rank == spectrum.n:
        raise InputError(
            "misspecified=True needs least-squares residuals, and there are none: A fits any y exactly. "
            "It takes more observations than independent unknowns."
        )
    alpha = choose_alpha(problem, rule)
    _check_solved(problem, rule, alpha, y_scale)

    def shaped(values: Floats) -> PerColumn:
        return values.T if not single else values[0] if values.ndim > 1 else float(values[0])

    with np.errstate(over="ignore"):  # the RSS alone may pass the largest float
        rss = data.rss(alpha) * y_scale * y_scale
    result = TikhonovResult(
        x=shaped(data.solution(alpha) * (y_scale / a_scale)[:, None]),
        alpha=shaped(alpha * a_scale / l_scale),
        rule=rule,
        sigma=shaped(np.sqrt(problem.variance) * y_scale),
        sigma_estimated=sigma is None,
        rss=shaped(rss),
        df=shaped(spectrum.df(alpha)),
        notes=_notes(problem, alpha),
    )
    if not bootstrap:
        return result
    interval, change = _variability(problem, rule, alpha, bootstrap, seed)
    return replace(result, alpha_interval=shaped(interval * a_scale / l_scale), x_change=shaped(change))


def _variability(
    problem: Observations, rule: str, alpha: Floats, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """Parametric bootstrap: add new noise to the fit and choose again, estimating sigma if it was."""
    data, spectrum = problem.data, problem.data.spectrum
    fitted = (spectrum.passed(alpha) * data.part) @ spectrum.left.T  # the free part has no effect on alpha
    noise = np.random.default_rng(seed).standard_normal((draws, spectrum.n))
    interval = np.empty((len(alpha), 2))
    for row, sigma in enumerate(np.sqrt(problem.variance)):
        repeats = Projection(spectrum, fitted[row] + sigma * noise)
        repeated = Observations(repeats, None if problem.sigma is None else sigma, problem.misspecified)
        interval[row] = np.percentile(choose_alpha(repeated, rule), INTERVAL_PERCENTILES)
    x = data.solution(alpha)
    moved = np.linalg.norm(data.solution(interval.T) - x, axis=-1).max(axis=0)
    return interval, moved / np.maximum(np.linalg.norm(x, axis=-1), np.finfo(float).eps)


def _check_solved(problem: Observations, rule: str, alpha: Floats, y_scale: Floats) -> None:
    data, n = problem.data, problem.data.spectrum.n
    if rule == "discrepancy":
        least, most = data.least_rss, data.least_rss + data.energy.sum(axis=1)
        target = n * problem.variance
        if (failed := (target <= least) | (target >= most)).any():
            row = failed.argmax()
            sigma, low, high = np.sqrt(np.array([target[row], least[row], most[row]]) / n) * y_scale[row]
            raise InputError(
                f"the discrepancy principle has no solution{_where(failed)}: it needs a residual of root "
                f"mean square sigma = {sigma:.4g}, but every alpha leaves one between {low:.4g} and "
                f'{high:.4g}. Check sigma, or use rule="icomp".'
            )
    if rule == "l-curve" and (failed := RULES[rule](problem, alpha) > -1e-6).any():
        raise InputError(
            f"the L-curve has no corner{_where(failed)}: no small singular value amplifies the noise, or "
            'y is all noise. Use rule="icomp" or "gcv".'
        )


def _notes(problem: Observations, alpha: Floats) -> tuple[str, ...]:
    spectrum = problem.data.spectrum
    df = spectrum.df(alpha)
    notes = []
    if problem.sigma is None:
        notes.append("sigma was not given, so it was estimated from y by marginal likelihood")
        if (unsure := spectrum.n - df < _FEW_RESIDUAL_DF).any():
            notes.append(
                f"too little residual is left to estimate sigma well{_where(unsure)}: give it if you can"
            )
    if (plain := spectrum.rank - df < _NEGLIGIBLE_DF).any():
        notes.append(
            f"the rule chose next to no regularization{_where(plain)}: x is the least-squares solution"
        )
    if (erased := df - spectrum.free < _NEGLIGIBLE_DF).any():
        notes.append(
            f"the rule found nothing above the noise{_where(erased)}: the penalised part of x is about 0"
        )
    return tuple(notes)


def _where(columns: Booleans) -> str:
    if len(columns) == 1:
        return ""
    return f" for {columns.sum()} of the {len(columns)} columns of y (the first is y[:, {columns.argmax()}])"


def _factorise(matrix: Floats, smoothing: ArrayLike | None) -> tuple[Spectrum, float, float]:
    """The spectrum of A and L at unit scale, and the two scales."""
    operator = None if smoothing is None else _numbers(smoothing, "smoothing", (2,))
    if operator is not None and operator.shape[1] != matrix.shape[1]:
        raise InputError(
            f"A has {matrix.shape[1]} columns and smoothing has {operator.shape[1]}; they must be equal"
        )
    a_scale, l_scale = np.abs(matrix).max(), 1.0 if operator is None else np.abs(operator).max()
    if a_scale == 0 or l_scale == 0:
        raise InputError(f"{'smoothing' if a_scale else 'A'} is all zeros")
    spectrum = Spectrum.of(matrix / a_scale, None if operator is None else operator / l_scale)
    if not len(spectrum.s):
        raise InputError(
            "alpha has no effect: the smoothing operator's null space already fits all that A can"
        )
    return spectrum, a_scale, l_scale


def _whiten(matrix: Floats, columns: Floats, noise_covariance: ArrayLike) -> tuple[Floats, Floats, float]:
    """The same problem with white noise of the same mean variance, so that sigma^2 I changes nothing."""
    from scipy.linalg import solve_triangular

    covariance = _numbers(noise_covariance, "noise_covariance", (2,))
    if covariance.shape != (len(matrix),) * 2:
        raise InputError(f"noise_covariance has shape {covariance.shape}; it must be {(len(matrix),) * 2}")
    if np.abs(covariance - covariance.T).max() > 1e-6 * np.abs(covariance).max():
        raise InputError("noise_covariance is not symmetric")
    try:
        factor = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise InputError("noise_covariance is not positive definite") from None
    sigma = float(np.sqrt(np.diag(covariance).mean()))
    factor /= sigma
    return solve_triangular(factor, matrix, lower=True), solve_triangular(factor, columns, lower=True), sigma


def _noise_level(sigma: ArrayLike, y_scale: Floats) -> Floats:
    levels = _numbers(sigma, "sigma", (0, 1))
    if levels.size not in (1, len(y_scale)):
        raise InputError(
            f"sigma has {levels.size} values; give one, or one for each of y's {len(y_scale)} column(s). "
            "For noise that differs by row, give noise_covariance."
        )
    if (levels <= 0).any():
        raise InputError("sigma must be above 0; leave it out to have it estimated")
    if (levels / 1e100 > y_scale).any():
        raise InputError("sigma is over 1e100 times the largest value of y; give both in the same unit")
    return levels / y_scale


def _check_options(rule: str, misspecified: bool, bootstrap: int) -> None:
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(RULES)}")
    if misspecified and rule not in ("icomp", "cl"):
        raise InputError(f'misspecified=True changes the bias term of "icomp" and "cl"; "{rule}" has none')
    if not isinstance(bootstrap, int | np.integer) or (bootstrap != 0 and bootstrap < 40):
        raise InputError(f"bootstrap is a number of draws, at least 40 for a 95% interval; got {bootstrap!r}")


def _numbers(values: Any, name: str, dimensions: tuple[int, ...]) -> Floats:
    """A finite, real, dense array. Difference operators usually come as SciPy's sparse matrices."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; remove those observations")
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.ndim not in dimensions or not array.size:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"{name} has shape {array.shape}; it must have {wanted} dimensions and not be empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return array
