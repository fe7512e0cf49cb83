"""The arguments of `solve_tikhonov`, checked and brought to one form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from p300sda.arrays import Floats
from p300sda.errors import InputError

Numbers = NDArray[Any]  # float64 or complex128


def is_operator(matrix: Any) -> bool:
    """A SciPy sparse matrix or LinearOperator, or another library's like it."""
    return hasattr(matrix, "toarray") or hasattr(matrix, "matvec")


def numbers(values: Any, name: str, dimensions: tuple[int, ...]) -> Numbers:
    """A finite, dense array."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; remove those observations")
    try:
        array = np.asarray(_dense(values) if is_operator(values) else values)
        array = array.astype(complex if np.iscomplexobj(array) else float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.ndim not in dimensions or not array.size:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"{name} has shape {array.shape}; it must have {wanted} dimensions and not be empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values")
    return array


def operator(matrix: Any, name: str) -> Any:
    """A LinearOperator, whose transpose has been tried."""
    from scipy.sparse.linalg import LinearOperator, aslinearoperator

    linear = aslinearoperator(matrix if is_operator(matrix) else numbers(matrix, name, (2,)))
    if hasattr(matrix, "matvec"):
        # A user's functions are written for flat vectors, and real ones for real vectors.
        products = (partial(_product, multiply, linear.dtype) for multiply in (linear.matvec, linear.rmatvec))
        linear = LinearOperator(linear.shape, *products, dtype=np.result_type(linear.dtype, float))
    u, v = np.split(np.random.default_rng(0).standard_normal(sum(linear.shape)), linear.shape[:1])
    try:
        forth, back = linear.matvec(v), linear.rmatvec(u)
    except NotImplementedError:
        raise InputError(f"{name} has no rmatvec, its product with the (conjugate) transpose") from None
    if not (np.isfinite(forth).all() and np.isfinite(back).all()):
        raise InputError(f"{name} holds NaN or infinite values")
    if abs(np.vdot(u, forth) - np.vdot(back, v)) > 1e-4 * (np.abs(forth).max() * np.sqrt(len(u))):
        raise InputError(f"the rmatvec of {name} is not the (conjugate) transpose of its matvec")
    return linear


def check_shapes(A: Any, y: Numbers, smoothing: Any) -> None:
    if len(y) != A.shape[0]:
        raise InputError(f"A has {A.shape[0]} rows and y has {len(y)}; they must be equal")
    if smoothing is not None and smoothing.shape[1] != A.shape[1]:
        raise InputError(
            f"A has {A.shape[1]} columns and smoothing has {smoothing.shape[1]}; they must be equal"
        )


def scale(matrix: Any, name: str) -> float:
    """An array's largest entry, or roughly an operator's largest singular value."""
    if matrix is None:
        return 1.0
    if is_operator(matrix):
        vector = np.random.default_rng(0).standard_normal(matrix.shape[1])
        for multiply in [matrix.matvec, matrix.rmatvec] * 8:
            vector = multiply(vector)
            if size := float(np.abs(vector).max()):
                size *= float(np.linalg.norm(vector / size))
                vector = vector / size
    else:
        size = float(np.abs(matrix).max())
    if size == 0:
        raise InputError(f"{name} is all zeros")
    return size


def for_each_column(values: ArrayLike, name: str, columns: int, advice: str = "") -> Floats:
    """One real number for all the columns of y, or one for each."""
    levels = numbers(values, name, (0, 1))
    if np.iscomplexobj(levels):
        raise InputError(f"{name} must be real")
    if levels.size not in (1, columns):
        raise InputError(
            f"{name} has {levels.size} values; give one, or one for each of y's {columns} column(s).{advice}"
        )
    return np.broadcast_to(levels, columns)


def noise_level(sigma: ArrayLike, y_scale: Floats) -> Floats:
    levels = for_each_column(
        sigma, "sigma", len(y_scale), " For noise that differs by row, give noise_covariance."
    )
    if (levels <= 0).any():
        raise InputError("sigma must be above 0; leave it out to have it estimated")
    if (levels / 1e100 > y_scale).any():
        raise InputError("sigma is over 1e100 times the largest value of y; give both in the same unit")
    return levels / y_scale


def fixed_alpha(alpha: Any, columns: int, unit: float) -> Floats:
    values = for_each_column(alpha, "alpha", columns)
    if (values < 0).any():
        raise InputError("alpha must be 0 or above")
    return np.minimum(values / unit, 1e100)  # beyond which its square would overflow, to no effect on x


def prior_guess(x0: ArrayLike | None, unknowns: int, columns: int) -> Numbers:
    """(m, 1) or (m, k)."""
    guess = np.zeros(unknowns) if x0 is None else numbers(x0, "x0", (1, 2))
    if guess.shape not in ((unknowns,), (unknowns, columns)):
        raise InputError(f"x0 has shape {guess.shape}; A has {unknowns} columns, and y has {columns}")
    return guess.reshape(unknowns, -1)


def whiten(matrix: Numbers, columns: Numbers, noise_covariance: ArrayLike) -> tuple[Numbers, Numbers, float]:
    """The same problem with white noise of the same mean variance, so that sigma^2 I changes nothing."""
    from scipy.linalg import solve_triangular

    covariance = numbers(noise_covariance, "noise_covariance", (2,))
    if covariance.shape != (len(matrix),) * 2:
        raise InputError(f"noise_covariance has shape {covariance.shape}; it must be {(len(matrix),) * 2}")
    if np.abs(covariance - covariance.conj().T).max() > 1e-6 * np.abs(covariance).max():
        raise InputError("noise_covariance is not symmetric (Hermitian, if complex)")
    try:
        factor = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise InputError("noise_covariance is not positive definite") from None
    sigma = float(np.sqrt(np.diag(covariance).real.mean()))
    factor /= sigma
    return solve_triangular(factor, matrix, lower=True), solve_triangular(factor, columns, lower=True), sigma


def _product(multiply: Callable[[Numbers], Numbers], dtype: np.dtype[Any], vector: Numbers) -> Numbers:
    vector = np.ravel(vector)
    if np.iscomplexobj(vector) and dtype.kind != "c":
        return multiply(vector.real.copy()) + 1j * multiply(vector.imag.copy())
    return multiply(vector.copy())


def _dense(matrix: Any) -> Any:
    if hasattr(matrix, "toarray"):
        return matrix.toarray()
    unknowns = matrix.shape[1]
    return np.column_stack([matrix.matvec(np.eye(1, unknowns, column)[0]) for column in range(unknowns)])
