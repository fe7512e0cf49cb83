import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from p300sda.classifiers.metrics import auc
from p300sda.study.batch.significance import has_power, holm
from p300sda.study.validation.statistics import paired_test, t_test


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


def test_holm_passes_over_tests_that_could_not_be_made():
    assert holm(np.array([0.04, np.nan, 0.01])) == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


@pytest.mark.parametrize("methods", [2, 3, 5, 7])
@pytest.mark.parametrize("subjects", range(4, 12))
def test_power_means_that_the_clearest_difference_is_significant(subjects, methods):
    p = stats.wilcoxon(np.arange(1.0, subjects + 1)).pvalue
    assert has_power(subjects, methods) == (p * methods * (methods - 1) / 2 < 0.05)


@pytest.mark.parametrize("paired", [True, False])
def test_t_tests_equal_scipys(paired):
    random = np.random.default_rng(0)
    first, second = random.normal(size=7), random.normal(1, 3, size=7 if paired else 4)
    expected = stats.ttest_rel(first, second) if paired else stats.ttest_ind(first, second, equal_var=False)
    found = t_test(first, second, paired)
    assert (found.p, found.difference_low, found.difference_high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    assert np.isnan(t_test(first[:1], second[:1], paired).p)
