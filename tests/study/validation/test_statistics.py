import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.metrics import roc_auc_score

from p300sda.classifiers.metrics import auc
from p300sda.study.validation.statistics import auc_interval, holm, paired_test


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 1)), max_size=30))
def test_auc_equals_scikit_learns_with_ties(pairs):
    scores, labels = np.array([*pairs, (0, 0), (1, 1)]).T
    assert auc(scores.astype(float), labels) == pytest.approx(roc_auc_score(labels, scores))


@pytest.mark.parametrize("count", [1, 6, 25, 80])
def test_paired_test_equals_scipys(count):
    differences = np.random.default_rng(count).normal(0.3, 1, count)
    found = paired_test(differences)
    assert found.p == pytest.approx(stats.wilcoxon(differences).pvalue)
    ranks = stats.rankdata(abs(differences))
    assert found.effect_size == pytest.approx(ranks @ np.sign(differences) / ranks.sum())
    if count > 1:
        interval = stats.ttest_1samp(differences, 0).confidence_interval()
        assert (found.difference_low, found.difference_high) == pytest.approx(tuple(interval))


def test_paired_test_is_exact_with_ties_and_zeros():
    differences = np.array([1.0, 1, -1, 2, 2, 3, 0, 4])
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue
    assert paired_test(differences).p == pytest.approx(expected)
    assert paired_test(np.full(9, 1e-16)).p == 1


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_interval_covers_when_neighbouring_flashes_are_alike(shuffled):
    """The response's size drifts, which an interval for independent flashes would miss."""
    random, flashes, drift = np.random.default_rng(0), 1200, 0.97
    labels = (np.arange(flashes) % 6 == 0).astype(int)
    blocks = np.split(np.arange(flashes), 10)
    folds = np.split(random.permutation(flashes), 10) if shuffled else blocks
    truth = stats.norm.cdf(1.5 / np.sqrt(3))
    covered, naive = [], []
    for _ in range(300):
        size = signal.lfilter([np.sqrt(1 - drift**2)], [1, -drift], random.normal(size=flashes + 200))[200:]
        scores = random.normal(size=flashes) + labels * (1.5 + size)
        low, high = auc_interval(scores, labels, folds, blocks)
        covered.append(low < truth < high)
        low, high = auc_interval(scores, labels, folds, np.split(random.permutation(flashes), 100))
        naive.append(low < truth < high)
    assert 0.90 < np.mean(covered) < 0.99
    assert np.mean(naive) < 0.8


def test_a_perfect_auc_is_not_called_certain():
    labels = np.arange(40) % 4 // 3
    parts = np.split(np.arange(40), 5)
    assert auc_interval(labels.astype(float), labels, parts, parts) == pytest.approx((0.025**0.1, 1))
