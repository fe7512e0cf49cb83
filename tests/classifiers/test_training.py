import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from p300sda import InputError
from p300sda.classifiers.training import TrainingSet


@given(st.integers(0, 1000), st.floats(0.1, 1), st.sampled_from([0, 1e7]), st.sampled_from([50, 2500]))
def test_moments_of_nested_subsets_match_numpy(seed, share, offset, n):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, 5)) + offset, np.arange(n) % 2
    rows = np.r_[0, 1, 2 + rng.permutation(n - 3)[: int(share * n)]]
    part = TrainingSet.of(X, y).subset(np.arange(n - 1)).subset(rows)
    X, y = X[rows] - offset, y[rows]
    assert_allclose(part.class_means - offset, [X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)], atol=1e-8)
    assert_allclose(part.scatter / len(X), np.cov(X.T, bias=True), atol=1e-7)
    within = sum(np.cov(X[y == label].T, bias=True) * np.mean(y == label) for label in (0, 1))
    assert_allclose(part.within_scatter / len(X), within, atol=1e-7)


def test_a_subset_needs_every_class():
    with pytest.raises(InputError, match="one class"):
        TrainingSet.of(np.eye(4), [0, 0, 1, 1]).subset([0, 1])


def test_a_fold_pickles_with_its_moments():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    fold = TrainingSet.of(X, y).subset(np.arange(30))
    scatter = fold.scatter
    copy = pickle.loads(pickle.dumps(fold))
    assert copy.cache.keys() == fold.cache.keys()
    assert_allclose(copy.scatter, scatter)
    assert_allclose(copy.whole.subset(np.arange(10, 40)).mean, X[10:].mean(axis=0))


def test_some_channels_of_a_fold():
    X, y = np.random.default_rng(0).normal(size=(20, 4, 3)), np.array(["a", "b"] * 10)
    part = TrainingSet.of(X, y).subset(np.arange(5, 15)).with_channels([1, 3])
    assert_allclose(part.X.reshape(-1, *part.trial_shape), X[5:15, [1, 3]])
    assert part.classes[part.labels].tolist() == y[5:15].tolist()


def test_the_callers_trials_stay_writable():
    X = np.eye(4)
    TrainingSet.of(X, [0, 0, 1, 1])
    assert X.flags.writeable
