import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from p300sda import AutoSDA, fit_prior
from p300sda.classifiers.metrics import auc
from tests.classifiers.erps import covariance, response

CHANNELS, TIMES = 4, 32
SHIFTS = np.arange(-10, 11)
RESPONSES = 2 * np.array([response(CHANNELS, TIMES, 0.45 + shift / TIMES) for shift in SHIFTS])


def shares(sd):
    return softmax(-0.5 * (SHIFTS / max(sd, 1e-3)) ** 2)


def jittered(n, sd, seed=0, mimics=0.0, size_sd=0.0):
    """Simulated. A share of the non-targets, the `mimics`, hold a response too."""
    rng = np.random.default_rng(seed)
    spatial, temporal = map(np.linalg.cholesky, covariance(CHANNELS, TIMES))
    y = (np.arange(n) % 5 == 0).astype(int)
    sizes = (y | (rng.random(n) < mimics)) * rng.normal(1, size_sd, n)
    noise = spatial @ rng.normal(size=(n, CHANNELS, TIMES)) @ temporal.T
    return noise + sizes[:, None, None] * rng.choice(RESPONSES, n, p=shares(sd)), y


def best_scores(X, sd):
    """Of the classifier that knows the truth."""
    means = RESPONSES.reshape(len(SHIFTS), -1)
    weights = np.linalg.solve(np.kron(*covariance(CHANNELS, TIMES)), means.T)
    return logsumexp(X.reshape(len(X), -1) @ weights - np.diag(means @ weights) / 2, axis=1, b=shares(sd))


@pytest.mark.parametrize("sd", [2.5, 4])
def test_nears_the_best_possible_classifier_where_fixed_weights_cannot(sd):
    model, (X, y) = AutoSDA().fit(*jittered(1000, sd)), jittered(4000, sd, seed=1)
    best, fixed = auc(best_scores(X, sd), y), auc(X.reshape(len(X), -1) @ model.coef_[0], y)
    assert best - auc(model.decision_function(X), y) < (best - fixed) / 3
    assert model.latency_sd_ == pytest.approx(sd, rel=0.25)
    assert model.summary()["features"] == X[0].size


def test_no_trial_is_a_sure_target_if_others_can_look_the_same():
    model, X = AutoSDA().fit(*jittered(1500, 4, mimics=0.2)), jittered(4000, 4, seed=1, mimics=0.2)[0]
    assert model.latency_sd_ > 0
    assert model.predict_proba(X)[:, 1].max() < 0.8  # 0.56 of those with a response are targets


def test_probabilities_are_calibrated():
    model, (X, y) = AutoSDA().fit(*jittered(1500, 4)), jittered(4000, 4, seed=1)
    stated = model.predict_proba(X)[:, 1]
    assert model.latency_sd_ > 0
    assert np.abs(np.bincount((stated * 10).astype(int), stated - y)).sum() / len(y) < 0.03


@pytest.mark.parametrize("size_sd", [0, 0.5])
@pytest.mark.parametrize("n", [100, 1000])
def test_a_steady_latency_keeps_fixed_weights(n, size_sd):
    assert not any(AutoSDA().fit(*jittered(n, 0, seed, size_sd=size_sd)).latency_sd_ for seed in range(5))


def test_noisier_targets_are_not_taken_for_jitter():
    X, y = jittered(1000, 0)
    X[y == 1] = 2 * X[y == 1] - RESPONSES[10]
    assert AutoSDA().fit(X, y).latency_sd_ == 0


def test_neither_order_unit_offset_nor_a_flat_channel_matters():
    (X, y), new = jittered(400, 4), jittered(50, 4, seed=1)[0]

    def changed(trials):
        return 1e-6 * trials + 1

    plain, other = AutoSDA().fit(X, y), AutoSDA().fit(changed(X)[::-1], y[::-1])
    assert plain.latency_sd_ > 0
    assert_allclose(other.decision_function(changed(new)), plain.decision_function(new), atol=1e-2)
    X[:, 1] = 7
    assert AutoSDA().fit(X, y).latency_sd_ == pytest.approx(plain.latency_sd_, rel=0.2)


def test_an_artefact_scores_near_the_base_rate():
    model, X = AutoSDA().fit(*jittered(400, 4)), jittered(20, 4, seed=1)[0]
    assert model.latency_sd_ > 0
    assert_allclose(model.predict_proba(1e4 * X)[:, 1], 0.2, atol=0.01)


def test_a_prior_does_not_hide_the_jitter():
    prior = fit_prior(jittered(400, 0, seed) for seed in (2, 3, 4))
    (X, y), training = jittered(2000, 4, seed=1), jittered(300, 4)
    informed, alone = (AutoSDA(prior=each).fit(*training) for each in (prior, None))
    assert informed.latency_sd_ > 0
    assert auc(informed.decision_function(X), y) > auc(alone.decision_function(X), y) - 0.005
