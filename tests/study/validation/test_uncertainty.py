import numpy as np
import pytest
from scipy import signal, stats

from p300sda.study.validation.uncertainty import subject_auc


def drifting(random, size, memory):
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=size + 200))[200:]


def nearest_mean_scores(features, labels, folds):
    """Out of fold, from the difference of the class means."""
    scores = np.empty(len(labels))
    for rows in folds:
        train = np.delete(np.arange(len(labels)), rows)
        first, second = (features[train[labels[train] == label]].mean(axis=0) for label in (0, 1))
        scores[rows] = features[rows] @ (second - first)
    return scores


@pytest.mark.parametrize(("n_folds", "n_features"), [(10, 40), (5, 4), (2, 15)])
def test_folds_that_train_each_other_do_not_make_noise_significant(n_folds, n_features):
    random, found, naive = np.random.default_rng(0), [], []
    folds, blocks = np.split(np.arange(300), n_folds), np.split(np.arange(300), max(n_folds, 5))
    for _ in range(400):
        labels = random.permuted(np.tile(np.arange(6) == 0, (50, 1)), axis=1).ravel().astype(int)
        scores = nearest_mean_scores(random.normal(size=(300, n_features)), labels, folds)
        found.append(subject_auc(scores, labels, folds, blocks))
        naive.append(subject_auc(scores, labels, folds, blocks, crossed=False).p_chance)
    _, low, high, p = np.array(found).T
    assert 0.92 < np.mean((low < 0.5) & (high > 0.5)) < 0.99
    assert np.mean(p < 0.05) < 0.065 < np.mean(np.array(naive) < 0.05)
    assert np.mean(p < 0.01) < 0.02


def test_for_one_model_the_test_is_mann_and_whitneys():
    random, rows = np.random.default_rng(0), np.arange(3000)
    labels = (random.random(3000) < 0.2).astype(int)
    scores = random.normal(size=3000) + 0.08 * labels
    expected = stats.mannwhitneyu(scores[labels == 1], scores[labels == 0], alternative="greater").pvalue
    found = subject_auc(scores, labels, [rows], np.split(rows, 10), crossed=False)
    assert found.p_chance == pytest.approx(expected, rel=0.3)


def test_labels_that_come_in_stretches_do_not_make_drift_significant():
    random, rows = np.random.default_rng(0), np.arange(1200)
    labels = (rows // 20 % 3 == 0).astype(int)
    blocks = np.split(rows, 10)
    p = [subject_auc(drifting(random, 1200, 0.9), labels, [rows], blocks, False).p_chance for _ in range(300)]
    assert np.mean(np.array(p) < 0.05) < 0.07


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_interval_covers_when_neighbouring_flashes_are_alike(shuffled):
    """The response's size drifts, which an interval for independent flashes would miss."""
    random, flashes = np.random.default_rng(0), 1200
    labels = (np.arange(flashes) % 6 == 0).astype(int)
    blocks = np.split(np.arange(flashes), 10)
    folds = np.split(random.permutation(flashes), 10) if shuffled else blocks
    truth = stats.norm.cdf(1.5 / np.sqrt(3))
    covered, naive = [], []
    for _ in range(200):
        scores = random.normal(size=flashes) + labels * (1.5 + drifting(random, flashes, 0.97))
        for outcomes, parts in ((covered, blocks), (naive, np.split(random.permutation(flashes), 100))):
            found = subject_auc(scores, labels, folds, parts, crossed=False)
            outcomes.append(found.auc_low < truth < found.auc_high)
    assert 0.90 < np.mean(covered) < 0.99
    assert np.mean(naive) < 0.8


def test_a_perfect_auc_is_not_called_certain_and_equal_scores_are_chance():
    labels = np.arange(40) % 4 // 3
    parts = np.split(np.arange(40), 5)
    assert subject_auc(labels.astype(float), labels, parts, parts)[:3] == pytest.approx((1, 0.025**0.1, 1))
    found = subject_auc(np.zeros(40), labels, parts, parts)
    assert (found.auc, found.p_chance) == (0.5, 0.5)
