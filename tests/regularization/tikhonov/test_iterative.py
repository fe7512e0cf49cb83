"""The iterative method against the SVD, and on a blur that is too large for one."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from p300sda.errors import InputError
from p300sda.regularization import solve_tikhonov
from p300sda.regularization.tikhonov.phillips import phillips_problem

SIGMA = 0.02


def blur(size):
    """As users write one: for flat, real vectors only. The kernel is lopsided, so the transpose differs."""
    kernel = np.exp(-0.5 * (np.arange(-12, 9) / 2.5) ** 2) / 6.27

    def convolve(taps):
        return lambda x: np.convolve(x.astype(float, casting="same_kind"), taps, "same")

    return LinearOperator((size, size), convolve(kernel), convolve(kernel[::-1]))


def truth(size):
    return np.sin(np.arange(size) / 15) + (np.arange(size) % 130 > 80)


def noisy(clean, seed=0):
    return clean + SIGMA * np.random.default_rng(seed).standard_normal(clean.shape)


def dense(operator):
    return np.transpose([operator.matvec(column) for column in np.eye(operator.shape[1])])


def assert_agree(A, y, *options, **keys):
    exact, result = (solve_tikhonov(A, y, *options, **keys, method=method) for method in ("svd", "iterative"))
    assert_allclose([result.alpha, result.df], [exact.alpha, exact.df], rtol=0.1)
    assert_allclose(result.sigma, exact.sigma, rtol=0.05)
    assert np.linalg.norm(result.x - exact.x) < 0.01 * np.linalg.norm(exact.x)


@pytest.mark.parametrize("rule", ["icomp", "cl", "discrepancy", "gcv", "l-curve"])
def test_each_rule_chooses_as_after_an_svd(rule):
    matrix, x = phillips_problem(128) if rule == "l-curve" else (dense(blur(200)), truth(200))
    assert_agree(sparse.csr_array(matrix), noisy(matrix @ x), rule, SIGMA)


@pytest.mark.parametrize("shape", ["tall", "wide", "well-conditioned"])
def test_any_shape_with_sigma_estimated_for_each_column(shape):
    matrix = dense(blur(240))
    random = np.random.default_rng(0).normal(size=(240, 40))
    matrix = {"tall": matrix[:, ::2], "wide": matrix[::2], "well-conditioned": random}[shape]
    x = truth(matrix.shape[1])
    assert_agree(matrix * 1e-40, noisy(matrix @ np.c_[x, 2 * x[::-1]]))


@pytest.mark.parametrize("columns", [np.s_[:], np.s_[::2]])
def test_a_smoothing_operator_with_a_null_space(columns):
    matrix = dense(blur(60))[:, columns]
    differences = sparse.csr_array(np.diff(np.eye(matrix.shape[1]), axis=0))
    assert_agree(matrix, noisy(matrix @ truth(60)[columns]), "icomp", SIGMA, smoothing=differences)


def test_a_real_operator_takes_complex_data():
    clean = blur(150) @ truth(150)
    assert_agree(blur(150), noisy(clean) + 1j * noisy(clean[::-1], 1), x0=np.ones(150))


def test_a_small_operator_gives_exactly_the_dense_result():
    y = noisy(blur(100) @ truth(100))
    assert_allclose(solve_tikhonov(blur(100), y).x, solve_tikhonov(dense(blur(100)), y).x)


def test_a_large_blur_is_undone_in_little_memory():
    A, x = blur(3000), truth(3000)
    y = noisy(A @ x)
    tracemalloc.start()
    result = solve_tikhonov(A, y, sigma=SIGMA)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # the dense matrix alone takes 72 MB
    others = [solve_tikhonov(A, y, alpha=factor * result.alpha).x for factor in (1 / 10, 10)]
    assert np.linalg.norm(result.x - x) < min(np.linalg.norm(other - x) for other in [*others, y])
    assert result.curve.alpha[result.curve.criterion.argmin()] == pytest.approx(result.alpha, rel=0.12)


def test_a_missing_or_wrong_transpose_is_refused():
    A = blur(2000)
    for rmatvec, words in ((None, "has no rmatvec"), (A.matvec, "is not the")):
        with pytest.raises(InputError, match=words):
            solve_tikhonov(LinearOperator(A.shape, A.matvec, rmatvec), np.ones(2000))
