import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power

from p300sda import AutoSDA, InputError
from p300sda.classifiers import BayesianLDA, ShrinkageLDA, StepwiseLDA, ToeplitzLDA, training
from p300sda.classifiers.autosda import sparsity
from p300sda.classifiers.autosda.remaining import Dense, MatrixFree, congruent
from p300sda.classifiers.autosda.whitening import whiten
from p300sda.classifiers.metrics import auc
from tests.classifiers.erps import simulated


@pytest.mark.parametrize(("channels", "times"), [(4, 12), (2, 45), (1, 9), (5, 2)])
def test_the_matrix_free_covariance_is_the_dense_one(channels, times):
    trials, size = simulated(60, channels, times)[0], channels * times
    trials[:, -1] += np.roll(trials[:, 0], 1, axis=1)  # so that a lag and its opposite differ
    whitening, white, _ = whiten(trials)
    rows = white.reshape(60, size).astype(float)
    dense, free = Dense(rows.T @ rows / 60, 60, whitening), MatrixFree(white / np.float32(60**0.5), whitening)
    matrix, some = dense.raw_block(np.arange(size)), np.arange(1, size, 2)
    assert_allclose(free.raw_block(some), matrix[np.ix_(some, some)], atol=1e-4)
    vector = np.random.default_rng(0).normal(size=size)
    assert_allclose(free.raw_times(vector), matrix @ vector, atol=1e-3)
    root = fractional_matrix_power(
        congruent(whitening.spatial.forward, matrix, whitening.temporal.forward), -0.5
    )
    assert_allclose(free.whiten(vector.reshape(channels, times)).ravel(), root.real @ vector, atol=5e-3)


@pytest.mark.parametrize("kind", [ShrinkageLDA, StepwiseLDA, BayesianLDA])
def test_a_baseline_is_the_same_without_its_matrix(kind, monkeypatch):
    X, y = simulated(30)
    expected = kind().fit(X, y).decision_function(X)
    monkeypatch.setattr(training, "_NARROW", 0)
    assert_allclose(kind().fit(X, y).decision_function(X), expected, rtol=1e-6)


def test_autosda_is_as_accurate_without_its_matrix(monkeypatch):
    (X, y), (new, labels) = simulated(100, 12, 24), simulated(2000, 12, 24, seed=1)
    X[:, 3], X[:, 4], new[:, 4] = 0, X[:, 5], new[:, 5]
    expected = auc(AutoSDA().fit(X, y).decision_function(new), labels)
    monkeypatch.setattr(training, "_NARROW", 0)
    assert auc(AutoSDA().fit(X, y).decision_function(new), labels) == pytest.approx(expected, abs=0.01)


def test_weights_stay_dense_where_the_candidates_cannot_carry_them(monkeypatch):
    X, y = simulated()
    needed = AutoSDA().fit(X, y).summary()["features"]
    monkeypatch.setattr(sparsity, "_CANDIDATES", (2, 70))
    assert AutoSDA().fit(X, y).summary()["features"] == pytest.approx(needed, abs=3)
    monkeypatch.setattr(sparsity, "_CANDIDATES", (2, 3))
    assert AutoSDA().fit(X, y).summary()["features"] == 80


@pytest.mark.parametrize("kind", [AutoSDA, ShrinkageLDA, StepwiseLDA, BayesianLDA])
def test_no_matrix_of_features_by_features_is_held(kind):
    X, y = simulated(100, 64, 128)
    kind().fit(X[:, :2, :4], y)  # imports and compiles
    tracemalloc.start()
    kind().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X[0].size ** 2 * 8 / 4


@pytest.mark.parametrize(
    ("kind", "shape"), [(AutoSDA, (1, 2049)), (AutoSDA, (2049, 2)), (ToeplitzLDA, (3, 2731))]
)
def test_what_cannot_be_fitted_is_refused(kind, shape):
    with pytest.raises(InputError, match="over the limit"):
        kind().fit(np.ones((4, *shape)), [0, 0, 1, 1])
