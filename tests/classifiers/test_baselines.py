import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize_scalar
from sklearn.covariance import ledoit_wolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from p300sda.classifiers import BayesianLDA, ShrinkageLDA, StepwiseLDA, ToeplitzLDA, XdawnTangent
from p300sda.errors import InputError
from tests.classifiers.erps import simulated

LINEAR = [ShrinkageLDA, ToeplitzLDA, BayesianLDA, StepwiseLDA]


def unit(vector):
    return vector.ravel() / np.linalg.norm(vector)


@parametrize_with_checks([kind() for kind in LINEAR])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def shrunk_covariance(X, y):
    means = np.stack([X[y == label].mean(axis=0) for label in (0, 1)])
    deviation = X.std(axis=0)
    shrunk = ledoit_wolf((X - means[y]) / deviation, assume_centered=True)[0]
    return shrunk * np.outer(deviation, deviation), means


@pytest.mark.parametrize("n", [50, 400])
def test_shrinkage_lda_is_lda_on_scikit_learns_ledoit_wolf(n):
    X, y = simulated(n)
    X = X.reshape(n, -1) * np.geomspace(1, 100, 80)
    covariance, means = shrunk_covariance(X, y)
    densities = [stats.multivariate_normal(mean, covariance).logpdf(X) for mean in means]
    expected = densities[1] - densities[0] + np.log(1 / 4)
    assert_allclose(ShrinkageLDA().fit(X, y).decision_function(X), expected, atol=1e-8)


def test_toeplitz_lda_averages_and_tapers_each_lag():
    X, y = simulated(100, channels=3, times=6)
    covariance, means = shrunk_covariance(X.reshape(100, -1), y)
    blocks, expected = covariance.reshape(3, 6, 3, 6), np.empty((3, 6, 3, 6))
    for t, u in np.ndindex(6, 6):
        alike = [blocks[:, s, :, s + u - t] for s in range(6) if 0 <= s + u - t < 6]
        expected[:, t, :, u] = np.mean(alike, axis=0) * (1 - abs(u - t) / 6)
    weights = np.linalg.solve(expected.reshape(18, 18), means[1] - means[0])
    assert_allclose(ToeplitzLDA().fit(X, y).coef_[0], weights)


@pytest.mark.parametrize("n", [70, 300])
def test_bayesian_lda_maximises_the_evidence(n):
    X, y = simulated(n)
    standard, target = scale(X.reshape(n, -1)), y - y.mean()

    def negative_log_evidence(log_ridge):
        covariance = np.eye(n) + standard @ standard.T / np.exp(log_ridge)
        return (n - 1) * np.log(target @ np.linalg.solve(covariance, target)) + np.linalg.slogdet(covariance)[
            1
        ]

    ridge = np.exp(minimize_scalar(negative_log_evidence, bounds=(0, 12)).x)
    model = BayesianLDA().fit(X, y)
    assert model.ridge_ == pytest.approx(ridge, rel=1e-3)
    assert_allclose(
        unit(model.coef_ * X.std(axis=0).ravel()), unit(Ridge(ridge).fit(standard, y).coef_), atol=1e-4
    )


def stepwise_by_refitting(X, y, limit):
    def p_value(columns, tested):
        design = np.column_stack([np.ones(len(X)), X[:, columns]])
        weights, rss = np.linalg.lstsq(design, y)[:2]
        df, at = len(X) - design.shape[1], 1 + columns.index(tested)
        t = weights[at] / np.sqrt(rss[0] / df * np.linalg.inv(design.T @ design)[at, at])
        return 2 * stats.t.sf(abs(t), df)

    kept, removals = [], 0
    while True:
        p, feature = max(((p_value(kept, j), j) for j in kept), default=(0, None))
        if p > 0.15:
            kept.remove(feature)
            removals += 1
            continue
        p, feature = min((p_value([*kept, j], j), j) for j in range(X.shape[1]) if j not in kept)
        if p >= 0.10 or len(kept) == limit:
            return sorted(kept), removals
        kept.append(feature)


@pytest.mark.parametrize("limit", [4, 60])
def test_stepwise_lda_matches_refitting_with_t_tests(limit):
    X, y = simulated(200, seed=1)
    X = X.reshape(200, -1)
    kept, removals = stepwise_by_refitting(X, y, limit)
    assert len(kept) == 4 if limit == 4 else removals > 0
    model = StepwiseLDA(max_features=limit).fit(X, y)
    assert np.flatnonzero(model.coef_).tolist() == kept
    plain = LinearDiscriminantAnalysis("lsqr").fit(X[:, kept], y)
    assert_allclose(model.decision_function(X), plain.decision_function(X[:, kept]), atol=1e-8)


def test_stepwise_lda_refuses_thresholds_that_would_cycle():
    with pytest.raises(InputError, match="p_enter <= p_remove"):
        StepwiseLDA(p_enter=0.2).fit(*simulated())


def test_xdawn_matches_pyriemanns_own_pipeline():
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

    X, y = simulated(150)
    plain = make_pipeline(XdawnCovariances(4, True, None, "oas", "oas"), TangentSpace(), LogisticRegression())
    expected = plain.fit(X, y).decision_function(X)
    assert_allclose(XdawnTangent().fit(X, y).decision_function(X), expected, atol=1e-6)
    with pytest.raises(InputError, match="channels, times"):
        XdawnTangent().fit(X[:, 0], y)


@pytest.mark.parametrize("kind", [*LINEAR, XdawnTangent])
def test_unit_and_degenerate_channels(kind):
    (X, y), (new, labels) = simulated(300), simulated(500, seed=1)

    def spoiled(trials):
        return np.concatenate([trials, trials[:, :1], np.full_like(trials[:, :1], 0.1)], axis=1)

    scores = kind().fit(spoiled(X), y).decision_function(spoiled(new))
    assert roc_auc_score(labels, scores) > 0.85
    in_volts = kind().fit(1e-6 * spoiled(X), y).decision_function(1e-6 * spoiled(new))
    assert_allclose(in_volts, scores, atol=1e-5)


def test_bayesian_lda_finds_the_higher_of_two_peaks_of_evidence():
    random, y = np.random.default_rng(0), np.arange(400) % 2
    # The response hides in the differences between features that share a huge artefact.
    X = random.normal(size=(400, 6)) + np.outer(y, [2, -2] * 3) + 3000 * random.normal(size=(400, 1))
    assert roc_auc_score(y, BayesianLDA().fit(X, y).decision_function(X)) > 0.99
