import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from p300sda.errors import InputError
from p300sda.regularization import solve_tikhonov
from p300sda.regularization.tikhonov.phillips import phillips_problem

RULES = ["icomp", "cl", "discrepancy", "gcv", "l-curve"]
SIGMA = 0.04
A, X = phillips_problem()
Y = A @ X + SIGMA * np.random.default_rng(1).standard_normal(64)
SECOND_DIFFERENCE = np.diff(np.eye(64), 2, axis=0)


def ill_posed(shape, seed=0, rank=None):
    rng = np.random.default_rng(seed)
    rank = rank or min(shape)
    left, right = (np.linalg.qr(rng.standard_normal((size, rank))).Q for size in shape)
    matrix = left * np.geomspace(3, 1e-3, rank) @ right.T
    x = matrix.T @ rng.standard_normal(shape[0])
    return matrix, matrix @ x + SIGMA * rng.standard_normal(shape[0])


def by_definition(matrix, y, alpha, L, misspecified=False):
    """The solution and each criterion, from dense matrices and the paper's equations."""
    inverse = np.linalg.inv(matrix.T @ matrix + alpha**2 * L.T @ L)
    x, hat = inverse @ matrix.T @ y, matrix @ inverse @ matrix.T
    rss, bias = np.sum((matrix @ x - y) ** 2), np.trace(hat)
    if misspecified:
        bias = np.diag(hat) @ (y - matrix @ np.linalg.lstsq(matrix, y)[0]) ** 2 / SIGMA**2
    v = np.linalg.eigvalsh(L @ inverse @ L.T)[-np.linalg.matrix_rank(L) :]
    cl = rss / SIGMA**2 + 2 * bias
    return {
        "x": x,
        "rss": rss,
        "df": np.trace(hat),
        "cl": cl,
        "icomp": cl + len(v) * (np.log(v.mean()) - np.log(v).mean()),
        "gcv": rss / (len(y) - np.trace(hat)) ** 2,
        "discrepancy": abs(rss / (len(y) * SIGMA**2) - 1),
    }


OPERATORS = {
    "identity": lambda m: None,
    "null space": lambda m: np.diff(np.eye(m), 2, axis=0),
    "tall, with a null space": lambda m: np.vstack([np.diff(np.eye(m), k, axis=0) for k in (1, 2)]),
    "weights": lambda m: np.diag(np.geomspace(0.2, 5, m)),
}


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize(
    ("shape", "rank"), [((30, 12), None), ((20, 20), None), ((14, 22), None), ((24, 16), 9)]
)
def test_each_rule_finds_the_minimum_of_its_definition(shape, rank, operator):
    matrix, y = ill_posed(shape, rank=rank)
    smoothing = OPERATORS[operator](shape[1])
    L = np.eye(shape[1]) if smoothing is None else smoothing
    grid = [by_definition(matrix, y, alpha, L) for alpha in np.geomspace(1e-3, 1e2, 120)]
    for rule in RULES[:4]:
        result = solve_tikhonov(matrix, y, rule, SIGMA, smoothing=smoothing)
        if result.alpha < 1e-4:  # GCV's minimum may lie at 0, where the dense oracle is singular
            assert rule == "gcv"
            assert np.argmin([point["gcv"] for point in grid]) == 0
            continue
        expected = by_definition(matrix, y, result.alpha, L)
        assert_allclose(result.x, expected["x"], atol=1e-6 * np.abs(expected["x"]).max())
        assert_allclose([result.rss, result.df], [expected["rss"], expected["df"]], rtol=1e-5)
        nearby = [by_definition(matrix, y, result.alpha * factor, L) for factor in (0.995, 1.005)]
        assert expected[rule] <= min(point[rule] for point in grid + nearby) * (1 + 1e-9)


@pytest.mark.parametrize("L", [np.eye(64), SECOND_DIFFERENCE])
def test_l_curve_corner_has_the_greatest_numerical_curvature(L):
    logs = np.linspace(np.log(0.005), np.log(20), 400)
    xs = [np.linalg.solve(A.T @ A + np.exp(2 * log) * L.T @ L, A.T @ Y) for log in logs]
    u, v = (np.gradient(np.log(np.sum(np.square(r), axis=1))) for r in (xs @ A.T - Y, xs @ L.T))
    curvature = (u * np.gradient(v) - v * np.gradient(u)) / (u**2 + v**2) ** 1.5
    result = solve_tikhonov(A, Y, "l-curve", smoothing=L)
    assert np.log(result.alpha) == pytest.approx(logs[curvature.argmax()], abs=0.03)


@pytest.mark.parametrize("rule", ["icomp", "cl"])
@pytest.mark.parametrize("operator", ["weights", "null space"])
def test_misspecified_bias_term(rule, operator):
    matrix, y = ill_posed((40, 10))
    y[:6] += 8 * SIGMA * np.array([1, -1] * 3)
    L = OPERATORS[operator](10)
    alphas = np.geomspace(1e-3, 10, 400)
    values = [by_definition(matrix, y, alpha, L, misspecified=True)[rule] for alpha in alphas]
    result = solve_tikhonov(matrix, y, rule, SIGMA, smoothing=L, misspecified=True)
    assert result.alpha == pytest.approx(alphas[np.argmin(values)], rel=0.02)
    assert result.alpha != pytest.approx(solve_tikhonov(matrix, y, rule, SIGMA, smoothing=L).alpha, rel=0.05)


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("method", ["svd", "iterative"])
def test_a_fixed_alpha_and_a_guess_solve_the_normal_equations_of_complex_data(operator, method):
    rng = np.random.default_rng(0)
    matrix, y, guess = (rng.normal(size=(*shape, 2)) @ [1, 1j] for shape in ((9, 12), (9, 2), (12,)))
    smoothing = OPERATORS[operator](12)
    smoothing = None if smoothing is None else smoothing * np.exp(1j * rng.uniform(0, 6, 12))
    L = np.eye(12) if smoothing is None else smoothing
    result = solve_tikhonov(matrix, y, alpha=[0.5, 3], x0=guess, smoothing=smoothing, method=method)
    residuals = matrix @ result.x - y
    pull = L.conj().T @ L @ (result.x - guess[:, None]) * [0.25, 9]
    assert_allclose(matrix.conj().T @ residuals, -pull, atol=1e-5)
    assert_allclose(result.rss, np.sum(np.abs(residuals) ** 2, axis=0))
    assert (result.rule, result.curve) == ("fixed", None)
    assert_allclose(result.alpha, [0.5, 3])


def test_the_ends_of_a_fixed_alpha_are_least_squares_and_the_guess():
    matrix, y = ill_posed((30, 12))
    assert_allclose(solve_tikhonov(matrix, y, alpha=0).x, np.linalg.lstsq(matrix, y)[0])
    assert_allclose(solve_tikhonov(matrix, y, alpha=1e300, x0=np.arange(12)).x, np.arange(12), atol=1e-12)


def test_a_good_guess_lowers_the_error():
    plain, guided = (solve_tikhonov(A, Y, sigma=SIGMA, x0=guess) for guess in (None, 0.97 * X))
    assert np.linalg.norm(guided.x - X) < 0.5 * np.linalg.norm(plain.x - X)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("known", [True, False])
def test_complex_data_give_what_the_real_problem_of_twice_the_size_gives(rule, known):
    rng = np.random.default_rng(2)
    matrix = np.exp(1j * rng.uniform(0, 6, (64, 1))) * A
    y = matrix @ (X + 1j * X[::-1] ** 2) + SIGMA * rng.normal(size=(64, 2)) @ [1, 1j] / np.sqrt(2)
    doubled = np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])
    real = solve_tikhonov(doubled, np.r_[y.real, y.imag], rule, SIGMA / np.sqrt(2) if known else None)
    result = solve_tikhonov(matrix, y, rule, SIGMA if known else None)
    assert (result.alpha, result.sigma) == pytest.approx((real.alpha, real.sigma * np.sqrt(2)), rel=1e-4)
    assert_allclose(np.r_[result.x.real, result.x.imag], real.x, atol=1e-4 * np.abs(real.x).max())


def test_complex_noise_is_whitened_and_bootstrapped():
    phases = np.exp(1j * np.arange(64))
    covariance = (
        SIGMA**2 * phases[:, None] * 0.5 ** np.abs(np.subtract.outer(range(64), range(64))) * phases.conj()
    )
    turned = solve_tikhonov(phases[:, None] * A, phases * Y, noise_covariance=covariance, bootstrap=100)
    plain = solve_tikhonov(A, Y, noise_covariance=np.abs(covariance), bootstrap=100)
    assert_allclose(turned.x, plain.x, atol=1e-6)
    assert_allclose(turned.alpha_interval, plain.alpha_interval, rtol=0.2)


@pytest.mark.parametrize("rule", ["icomp", "cl", "gcv"])
def test_the_curve_holds_the_criterion_in_the_callers_units(rule):
    matrix, y = ill_posed((30, 12))
    L = 7 * OPERATORS["null space"](12)
    result = pickle.loads(pickle.dumps(solve_tikhonov(matrix, y, rule, SIGMA, smoothing=L)))
    curve = result.curve
    assert curve.alpha[curve.criterion.argmin()] == pytest.approx(result.alpha, rel=0.12)
    for point in np.searchsorted(curve.alpha, [0.003, 0.1, 2]):
        expected = by_definition(matrix, y, curve.alpha[point], L)
        found = curve.criterion[point], curve.rss[point], curve.penalty[point]
        assert_allclose(found, [expected[rule], expected["rss"], np.sum((L @ expected["x"]) ** 2)], rtol=1e-5)
    columns = solve_tikhonov(matrix, np.c_[y, y], rule, SIGMA, smoothing=L).curve
    assert_allclose(columns.criterion[:, 1], curve.criterion)


def test_correlated_noise_gives_generalized_least_squares():
    correlation = 0.8 ** np.abs(np.subtract.outer(range(64), range(64)))
    y = A @ X + SIGMA * np.linalg.cholesky(correlation) @ np.random.default_rng(0).standard_normal(64)
    result = solve_tikhonov(A, y, "discrepancy", noise_covariance=SIGMA**2 * correlation)
    weights, residual = np.linalg.inv(correlation), A @ result.x - y
    assert_allclose(A.T @ weights @ residual, -(result.alpha**2) * result.x, atol=1e-9)
    assert residual @ weights @ residual == pytest.approx(64 * SIGMA**2)
    white = solve_tikhonov(A, y, noise_covariance=SIGMA**2 * np.eye(64))
    assert white.alpha == pytest.approx(solve_tikhonov(A, y, sigma=SIGMA).alpha, rel=1e-5)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("known", "powers"), [(True, (120, -120, -7)), (False, (-120, 3, 120)), (False, (5, 120, -120))]
)
def test_units_do_not_matter(rule, known, powers):
    a, b, c = 10.0 ** np.array(powers)
    plain = solve_tikhonov(A, Y, rule, SIGMA if known else None, smoothing=SECOND_DIFFERENCE)
    scaled = solve_tikhonov(a * A, b * Y, rule, b * SIGMA if known else None, smoothing=c * SECOND_DIFFERENCE)
    assert scaled.alpha * c / a == pytest.approx(plain.alpha, rel=1e-4)
    assert_allclose(scaled.x * a / b, plain.x, atol=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_columns_are_solved_as_if_alone(rule):
    sigma = np.array([0.01, 0.04, 40])
    columns = (A @ X)[:, None] * [1, 1, 1e3] + sigma * np.random.default_rng(5).standard_normal((64, 3))
    together = solve_tikhonov(A, columns, rule, sigma, bootstrap=40)
    for k in range(3):
        alone = solve_tikhonov(A, columns[:, k], rule, sigma[k], bootstrap=40)
        assert together.alpha[k] == pytest.approx(alone.alpha, rel=1e-4)
        assert_allclose(together.x[:, k], alone.x, atol=1e-4 * np.abs(alone.x).max())
        assert together.alpha_interval[1, k] == pytest.approx(alone.alpha_interval[1], rel=1e-3)


@pytest.mark.parametrize("smoothing", [None, sparse.csr_array(SECOND_DIFFERENCE)])
def test_sigma_is_estimated_and_icomp_stays_accurate(smoothing):
    columns = (A @ X)[:, None] + SIGMA * np.random.default_rng(0).standard_normal((64, 200))
    result = solve_tikhonov(A, columns, smoothing=smoothing)
    assert result.sigma_estimated
    assert "estimated" in result.notes[0]
    assert np.median(result.sigma) == pytest.approx(SIGMA, rel=0.05)
    told = solve_tikhonov(A, columns, "discrepancy", SIGMA, smoothing=smoothing)
    error, told_error = (np.median(np.linalg.norm(r.x.T - X, axis=1)) for r in (result, told))
    assert error < 1.2 * told_error
    assert solve_tikhonov(A, Y, sigma=SIGMA).notes == ()


def test_bootstrap_interval_resembles_the_spread_over_new_data():
    columns = (A @ X)[:, None] + SIGMA * np.random.default_rng(0).standard_normal((64, 1000))
    spread = np.percentile(solve_tikhonov(A, columns, sigma=SIGMA).alpha, [2.5, 97.5])
    result = solve_tikhonov(A, Y, sigma=SIGMA, bootstrap=500)
    assert_allclose(result.alpha_interval, spread, rtol=0.1)
    ends = [by_definition(A, Y, alpha, np.eye(64))["x"] for alpha in result.alpha_interval]
    assert result.x_change == pytest.approx(
        np.linalg.norm(ends - result.x, axis=1).max() / np.linalg.norm(result.x)
    )
    assert solve_tikhonov(A, Y, "cl", SIGMA, bootstrap=500).x_change > 10 * result.x_change


def test_the_ends_of_the_range_are_noted():
    matrix = np.random.default_rng(0).standard_normal((30, 4))
    exact = solve_tikhonov(matrix, matrix @ [1, 2, 3, 4])
    assert_allclose(exact.x, [1, 2, 3, 4])
    assert "least-squares" in exact.notes[-1]
    empty = solve_tikhonov(matrix, np.zeros(30), bootstrap=40)
    assert not empty.x.any()
    assert "nothing above the noise" in empty.notes[-1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "aic"}, "choose from icomp"),
        ({"y": Y[:-1]}, "64 rows and y has 63"),
        ({"y": np.where(Y > 1, np.nan, Y)}, "y holds NaN"),
        ({"y": np.ma.masked_greater(Y, 1)}, "masked"),
        ({"sigma": 1j}, "sigma must be real"),
        ({"alpha": -1}, "0 or above"),
        ({"alpha": [1, 2]}, "alpha has 2 values"),
        ({"alpha": 1, "rule": "gcv"}, "leave them out, or alpha"),
        ({"x0": X[:-1]}, "x0 has shape"),
        ({"method": "qr"}, "choose from auto"),
        ({"method": "iterative", "bootstrap": 40}, "need an SVD"),
        ({"A": [["a"]]}, "array of numbers"),
        ({"A": Y}, "2 dimensions"),
        ({"A": 0 * A}, "A is all zeros"),
        ({"sigma": 0}, "above 0"),
        ({"sigma": 1e300}, "same unit"),
        ({"sigma": np.ones(64)}, "noise_covariance"),
        ({"sigma": 1, "noise_covariance": np.eye(64)}, "not both"),
        ({"noise_covariance": np.ones((64, 64))}, "positive definite"),
        ({"noise_covariance": np.tri(64)}, "symmetric"),
        ({"noise_covariance": np.eye(3)}, r"\(64, 64\)"),
        ({"smoothing": np.eye(3)}, "64 columns"),
        ({"A": SECOND_DIFFERENCE, "y": Y[2:], "smoothing": np.diff(np.eye(64), axis=0)}, "not unique"),
        ({"A": A[20:22], "y": Y[20:22], "smoothing": SECOND_DIFFERENCE}, "no effect"),
        ({"misspecified": True}, "more observations"),
        ({"misspecified": True, "rule": "gcv"}, "has none"),
        ({"bootstrap": True}, "at least 40"),
        ({"rule": "discrepancy", "sigma": 50}, "no solution: .* sigma = 50"),
        (
            {"rule": "discrepancy", "sigma": [SIGMA, 1e-4], "A": A[:, ::2], "y": np.c_[Y, Y]},
            "of the 2 columns",
        ),
        ({"rule": "l-curve", "A": np.eye(64)}, "no corner"),
    ],
)
def test_refusals_say_why(changes, message):
    with pytest.raises(InputError, match=message):
        solve_tikhonov(**{"A": A, "y": Y} | changes)
