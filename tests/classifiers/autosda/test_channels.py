import numpy as np
import pytest

from p300sda import AutoSDA, InputError
from p300sda.classifiers import best_channels, channel_ranking
from p300sda.classifiers.autosda import channels
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.training import TrainingSet
from tests.classifiers.erps import response, simulated


def test_elimination_matches_solving_each_subset_anew():
    random = np.random.default_rng(0)
    covariance, difference = np.cov(random.normal(size=(18, 30))), random.normal(size=(6, 3, 1))

    def distance(kept):
        features = np.arange(18).reshape(6, 3)[sorted(kept)].ravel()
        part = difference.ravel()[features]
        return part @ np.linalg.solve(covariance[np.ix_(features, features)], part)

    left, dropped = set(range(6)), []
    while len(left) > 1:
        dropped.append(max(left, key=lambda channel: distance(left - {channel})))
        left.remove(dropped[-1])
    assert channels._ranking(covariance, difference).tolist() == [*left, *dropped[::-1]]


@pytest.mark.parametrize("most_features", [0, 48, 1024])
def test_a_channel_that_cancels_noise_beats_one_with_a_weak_response(most_features, monkeypatch):
    monkeypatch.setattr(channels, "_MOST_FEATURES", most_features)
    random = np.random.default_rng(0)
    X, y = random.normal(size=(900, 7, 16)), np.arange(900) % 5 == 0
    X[:, [1, 4]] += 4 * random.normal(size=(900, 1, 16))
    X[y, 4] += 3 * response(1, 16)[0]
    X[y, 0] += 0.3 * response(1, 16)[0]
    X[:, 2], X[:, 6] = 5, X[:, 5]
    training = TrainingSet.of(X * np.geomspace(1e-6, 1, 7)[:, None], y)
    assert best_channels(training, 2).tolist() == [1, 4]
    assert sorted(channel_ranking(training)) == list(range(7))


def test_on_noise_choosing_gains_nothing():
    random, aucs = np.random.default_rng(0), []
    for _ in range(20):
        X, y = random.normal(size=(400, 12, 6)), np.arange(400) % 2
        training = TrainingSet.of(X, y).subset(np.arange(100))
        chosen = best_channels(training, 2)
        model = AutoSDA().fit_on(training.with_channels(chosen))
        aucs.append(auc(model.decision_function(X[100:, chosen]), y[100:]))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.02)


def test_refusals():
    X, y = simulated(50)
    with pytest.raises(InputError, match="from 1 to the 5 channels"):
        best_channels(TrainingSet.of(X, y), 6)
    with pytest.raises(InputError, match="channels, times"):
        best_channels(TrainingSet.of(X[:, 0], y), 1)
