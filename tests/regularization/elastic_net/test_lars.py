import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import lars_path_gram

from p300sda.regularization import lars_en
from p300sda.regularization.elastic_net.gram import Gram, WideGram

seeds = st.integers(0, 2**32 - 1)


def design(seed, n, p, kind="correlated"):
    rng = np.random.default_rng(seed)
    if kind == "ties":
        return rng.integers(-1, 2, (n, p)).astype(float), rng.integers(-1, 2, n).astype(float)
    if kind == "orthogonal":
        return np.eye(n, p), rng.choice([-1.0, 1.0, 2.0], n)
    X = rng.normal(size=(n, p)).cumsum(axis=1)
    if kind == "duplicates":
        X = X[:, rng.integers(0, p, p)] * rng.choice([-1, 1], p)
    if kind == "flat":
        X[:, ::2] = 0
    if kind == "average reference":
        X -= X.mean(axis=1, keepdims=True)
    return X, X @ rng.normal(size=p) * 0.2 + rng.normal(size=n)


def weights(seed, p):
    return np.exp(np.random.default_rng(seed).normal(size=(2, p)))


def assert_optimal(X, t, path, d1=1.0, d2=1.0):
    """The optimality conditions, at each knot and halfway along each segment."""
    tolerance = 1e-8 * np.abs(X.T @ t).max()
    for lambda1 in np.r_[path.lambda1, (path.lambda1[1:] + path.lambda1[:-1]) / 2]:
        b = path.coef_at(lambda1)
        gradient = X.T @ (t - X @ b) - path.lambda2 * d2 * b
        bound = np.broadcast_to(lambda1 / 2 * d1, b.shape)
        assert np.all(np.abs(gradient) <= bound + tolerance)
        active = np.abs(b) > 1e-9 * np.abs(b).max()
        assert_allclose(gradient[active], (bound * np.sign(b))[active], rtol=0, atol=tolerance)


@settings(max_examples=400)
@given(
    seeds,
    st.integers(2, 30),
    st.integers(1, 40),
    st.sampled_from(["correlated", "ties", "orthogonal", "duplicates", "flat", "average reference"]),
    st.sampled_from([0, 1e-6, 0.01, 1]),
    st.booleans(),
)
def test_whole_path_is_optimal(seed, n, p, kind, lambda2, weighted):
    X, t = design(seed, n, p, kind)
    d1, d2 = weights(seed, p) if weighted else (1.0, 1.0)
    lambda2 *= n
    path = lars_en(X.T @ X, X.T @ t, lambda2, l1_weights=d1, l2_weights=d2)
    assert (path.ended, path.lambda1[-1]) == ("path end", 0)
    assert np.all(np.diff(path.lambda1) < 0)
    assert_optimal(X, t, path, d1, d2)


@given(seeds, st.integers(2, 20), st.sampled_from([0, 0.1, 10]))
def test_agrees_with_scikit_learn(seed, p, lambda2):
    X, t = design(seed, 40, p)
    d1, d2 = weights(seed, p)
    path = lars_en(X.T @ X, X.T @ t, lambda2, l1_weights=d1, l2_weights=d2)
    lasso_gram = (X.T @ X + lambda2 * np.diag(d2)) / np.outer(d1, d1)
    alphas, _, coefs = lars_path_gram(X.T @ t / d1, lasso_gram, n_samples=1, method="lasso")
    assert_allclose(path.coef_at(2 * alphas), coefs.T / d1, atol=1e-7)


@given(seeds, st.integers(2, 25), st.sampled_from([1e-3, 1]))
def test_quantities_along_the_path_match_their_definitions(seed, p, lambda2):
    X, t = design(seed, 15, p)
    d1, d2 = weights(seed, p)
    path = lars_en(X.T @ X, X.T @ t, lambda2, l1_weights=d1, l2_weights=d2)
    path = path.cut_at(path.lambda1[-2] / 3)
    assert_allclose(path.l1, np.abs(path.coefs) @ d1)
    assert_allclose(path.l2, path.coefs**2 @ d2)
    assert_allclose(path.rss(t @ t, 1.5), np.sum((t - 1.5 * path.coefs @ X.T) ** 2, axis=1), rtol=1e-6)
    for knot in range(1, len(path.l1)):
        active = (path.coefs[knot - 1] + path.coefs[knot]) != 0
        gram = X[:, active].T @ X[:, active]
        inverse = np.linalg.inv(gram + lambda2 * np.diag(d2[active]))
        expected = [np.trace(inverse @ gram), np.trace(inverse), -np.linalg.slogdet(inverse)[1]]
        assert_allclose([path.df[knot], path.trace_inverse[knot], path.log_det[knot]], expected, 1e-6, 1e-6)
        assert path.log_weights[knot] == pytest.approx(np.log(d2[active]).sum(), abs=1e-9)


@pytest.mark.parametrize("lambda2", [0, 0.5])
def test_df_is_the_divergence_of_the_fit(lambda2):
    X, t = design(1, 25, 12)
    d1, d2 = weights(1, 12)

    def trace(t):
        return lars_en(X.T @ X, X.T @ t, lambda2, l1_weights=d1, l2_weights=d2)

    path, step = trace(t), 1e-6
    lambda1 = path.lambda1[7:9].mean()
    moved = [(X @ trace(t + step * unit).coef_at(lambda1)) @ unit for unit in np.eye(len(t))]
    divergence = (np.array(moved) - X @ path.coef_at(lambda1)).sum() / step
    assert path.cut_at(lambda1).df[-1] == pytest.approx(divergence, rel=1e-5)


@given(seeds, st.floats(0.01, 0.99), st.integers(1, 14))
def test_stops(seed, share, limit):
    X, t = design(seed, 40, 15)
    d1 = weights(seed, 15)[0]
    whole = lars_en(X.T @ X, X.T @ t, 0.1, l1_weights=d1)

    bounded = lars_en(X.T @ X, X.T @ t, 0.1, l1_weights=d1, l1_bound=share * whole.l1[-1])
    assert bounded.ended == "l1 bound"
    assert np.abs(bounded.coefs[-1]) @ d1 == pytest.approx(share * whole.l1[-1])
    assert_optimal(X, t, bounded, d1)

    counted = lars_en(X.T @ X, X.T @ t, 0.1, l1_weights=d1, max_features=limit)
    assert (counted.ended, np.count_nonzero(counted.coefs[-1])) == ("feature limit", limit)
    assert counted.lambda1[-1] == whole.lambda1[np.argmax(whole.size > limit) - 1]


@pytest.mark.parametrize("x_unit", [1e-60, 1e-6, 1e60])
@pytest.mark.parametrize("t_unit", [1e-40, 1e40])
def test_same_path_at_any_scale(x_unit, t_unit):
    X, t = design(0, 20, 30, "duplicates")
    expected = lars_en(X.T @ X, X.T @ t, 0.1)
    path = lars_en(X.T @ X * x_unit**2, X.T @ t * x_unit * t_unit, 0.1 * x_unit**2)
    coefs = path.coef_at(expected.lambda1 * x_unit * t_unit)
    assert_allclose(coefs * x_unit / t_unit, expected.coefs, atol=1e-8)


def test_long_wide_path_from_rows_on_demand():
    X, t = design(2, 60, 700)
    looks = []
    path = lars_en(WideGram(X), X.T @ t, 3.0, until=looks.append)
    assert path.size[-1] == 700
    assert 1 < len(looks) < 30
    assert_optimal(X, t, path)


def test_a_short_path_leaves_most_of_a_wide_gram_matrix_uncomputed():
    X, t = design(2, 30, 3000, "ties")
    gram = WideGram(X)
    assert_optimal(X, t, lars_en(gram, X.T @ t, max_features=5))
    assert len(gram.rows) < 500


@pytest.mark.parametrize(
    ("n", "p", "kind"), [(50, 20, "correlated"), (50, 20, "duplicates"), (50, 20, "flat"), (10, 40, "ties")]
)
def test_least_squares_is_the_shortest_solution(n, p, kind):
    X, t = design(3, n, p, kind)
    for gram in Gram(X.T @ X), WideGram(X):
        assert_allclose(gram.least_squares(X.T @ t), np.linalg.lstsq(X, t)[0], atol=1e-8)


def test_read_only_single_precision_input():
    X, t = design(4, 20, 5, "ties")
    gram = np.asfortranarray(X.T @ X, dtype=np.float32)
    gram.flags.writeable = False
    assert_allclose(lars_en(gram, list(X.T @ t)).coefs[-1], np.linalg.lstsq(X, t)[0])


@pytest.mark.parametrize(
    "change",
    [
        {"correlation": [1, np.nan]},
        {"correlation": [1, 2, 3]},
        {"gram": np.full((2, 2), np.nan)},
        {"lambda2": -1},
        {"l1_weights": [1, 0]},
        {"l1_bound": 0},
        {"max_features": 0},
    ],
)
def test_bad_input_is_refused(change):
    with pytest.raises(ValueError, match="must be"):
        lars_en(**{"gram": np.eye(2), "correlation": [1, 2]} | change)
