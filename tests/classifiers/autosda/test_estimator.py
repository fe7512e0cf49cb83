import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from p300sda import AutoSDA, InputError, fit_prior
from p300sda.classifiers import ShrinkageLDA
from p300sda.classifiers.autosda.noise import fit_noise
from p300sda.classifiers.autosda.response import Covariance, _posterior
from p300sda.classifiers.autosda.sparsity import TOLERANCE, sparse_weights
from p300sda.classifiers.training import TrainingSet
from p300sda.models.letters import find_letters
from p300sda.recordings import Preprocessing, load_manifest, load_trials
from tests.classifiers.erps import best_scores, covariance, simulated

NEW, NEW_LABELS = simulated(5000, seed=99)


def new_auc(model, new=NEW):
    return roc_auc_score(NEW_LABELS, model.decision_function(new))


@parametrize_with_checks([AutoSDA()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_nears_the_best_possible_classifier_with_few_features():
    X, y = simulated(3000)
    model = AutoSDA().fit(X, y)
    assert new_auc(model) > roc_auc_score(NEW_LABELS, best_scores(NEW)) - 0.005
    assert model.summary()["features"] < 0.6 * X[0].size


def test_beats_shrinkage_lda_with_few_trials():
    X, y = simulated(100)
    assert new_auc(AutoSDA().fit(X, y)) > new_auc(ShrinkageLDA().fit(X, y)) + 0.02


@pytest.mark.parametrize("n", [200, 2000])
def test_probabilities_are_calibrated(n):
    stated = AutoSDA().fit(*simulated(n)).predict_proba(NEW)[:, 1]
    gaps = np.bincount((stated * 10).astype(int), stated - NEW_LABELS)
    assert np.abs(gaps).sum() / len(stated) < 0.03


def test_labels_without_signal_give_no_confidence():
    X, y = simulated()
    stated = AutoSDA().fit(X, np.random.default_rng(0).permutation(y)).predict_proba(NEW)[:, 1]
    assert np.abs(stated - 0.2).mean() < 0.04


def test_the_noise_model_recovers_the_covariance():
    noise = fit_noise(TrainingSet.of(*simulated(5000)), (5, 16))
    found = noise.remaining.raw_block(np.arange(80))
    assert_allclose(found, np.kron(*covariance(5, 16)), atol=0.06)
    weights = noise.weights_for(noise.difference)
    assert weights @ found @ weights == pytest.approx(np.sum(noise.difference**2))


def test_the_posterior_matches_the_full_matrix_formula():
    rows, columns = map(Covariance.of, covariance(3, 4))
    observed, prior = np.random.default_rng(0).normal(size=(3, 4)), np.kron(*covariance(3, 4))
    mean, spread = _posterior(observed, rows, columns)
    gain = prior @ np.linalg.inv(prior + np.eye(12))
    assert_allclose((rows.vectors @ mean @ columns.vectors.T).ravel(), gain @ observed.ravel())
    assert spread.sum() == pytest.approx(np.trace(gain))


def test_the_sparse_weights_solve_the_adaptive_lasso_at_the_tolerance():
    remaining = fit_noise(TrainingSet.of(*simulated(300, 4, 8)), (4, 8)).remaining
    matrix, dense = remaining.raw_block(np.arange(32)), np.random.default_rng(0).normal(size=32)
    weights = sparse_weights(remaining, dense, 5.0)
    assert (dense - weights) @ matrix @ (dense - weights) == pytest.approx(TOLERANCE * 5.0)
    pull, kept = matrix @ (dense - weights) * np.abs(dense), weights != 0
    assert 0 < kept.sum() < 32
    assert_allclose(pull[kept], np.abs(pull).max() * np.sign(weights[kept]))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-13,
        lambda X: X * 1e9,
        lambda X: X + 1e5,
        lambda X: X * np.geomspace(1e-6, 10, 5)[:, None],
        lambda X: X.reshape(len(X), -1),
    ],
    ids=["small unit", "large unit", "offset", "a unit for each channel", "flat rows"],
)
def test_the_form_of_the_trials_does_not_matter(change):
    X, y = simulated()
    expected = AutoSDA().fit(X, y).decision_function(NEW)
    assert_allclose(AutoSDA().fit(change(X), y).decision_function(change(NEW)), expected, atol=1e-6)


def test_order_and_company_do_not_matter():
    X, y = simulated()
    order = np.random.default_rng(0).permutation(len(y))
    model = AutoSDA().fit(X[order], y[order])
    alone = [model.decision_function(trial[None])[0] for trial in NEW[:20]]
    assert_allclose(alone, AutoSDA().fit(X, y).decision_function(NEW)[:20], atol=1e-4)


def test_a_fold_learns_nothing_from_the_other_trials():
    X, y = simulated()
    fold = AutoSDA().fit_on(TrainingSet.of(X, y).subset(np.arange(500)))
    assert_allclose(fold.decision_function(NEW), AutoSDA().fit(X[:500], y[:500]).decision_function(NEW))


def test_coefficients_give_the_score_of_a_typical_trial():
    X, y = simulated()
    model, base = AutoSDA().fit(X, y), np.log(1 / 4)
    linear = X.reshape(len(X), -1) @ model.coef_[0] + model.intercept_
    ratios = (model.decision_function(X) - base) / (linear - base)
    assert ratios.min() > 0
    assert np.median(ratios) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("size", [30, 1e4, 1e40])
def test_artefacts_neither_teach_nor_score(size):
    X, y = simulated()
    clean = new_auc(AutoSDA().fit(X, y))
    X[::21] += size * np.random.default_rng(1).normal(size=X[::21].shape)
    model = AutoSDA().fit(X, y)
    assert new_auc(model) > clean - 0.005
    assert_allclose(model.predict_proba(X[::21])[:, 1], 0.2, atol=0.05)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (1e200, "too large"), (1e-200, "too small")])
def test_values_that_cannot_be_squared_are_refused(value, message):
    X, y = simulated(20)
    with pytest.raises(InputError, match=message):
        AutoSDA().fit(X * value, y)


def test_a_flat_channel_is_ignored_even_if_it_wakes():
    X, y = simulated()
    X[:, 2] = 0.1
    model, woken = AutoSDA().fit(X, y), NEW.copy()
    woken[:, 2] *= 1000
    assert not model.coef_.reshape(5, 16)[2].any()
    assert_allclose(model.decision_function(woken), model.decision_function(NEW))


@pytest.mark.parametrize(
    "redundant",
    [
        lambda X: np.concatenate([X, X[:, :2]], axis=1),
        lambda X: np.concatenate([X, -X.sum(axis=1, keepdims=True)], axis=1).astype(np.float32),
        lambda X: np.concatenate([np.zeros_like(X[..., :1]), X], axis=2),
    ],
    ids=["repeated channels", "average reference in single precision", "baseline sample"],
)
def test_redundant_features_cost_nothing(redundant):
    X, y = simulated()
    assert new_auc(AutoSDA().fit(redundant(X), y), redundant(NEW)) > new_auc(AutoSDA().fit(X, y)) - 0.005


@given(st.integers(2, 12), st.integers(1, 9), st.integers(1, 9), st.integers(0, 2), st.booleans())
def test_any_tiny_input_gives_finite_scores(n, channels, times, levels, flat):
    X = np.random.default_rng(n).integers(0, levels + 1, (n, channels, times)).astype(float)
    X = X.reshape(n, -1) if flat else X
    assert np.isfinite(AutoSDA().fit(X, np.arange(n) % 2).decision_function(X + 1)).all()


def test_many_more_features_than_trials():
    (X, y), (new, labels) = simulated(100, 32, 32), simulated(500, 32, 32, seed=1)
    model = AutoSDA().fit(X, y)
    assert roc_auc_score(labels, model.decision_function(new)) > 0.9
    assert model.summary()["features"] < X[0].size / 2


def test_a_table_that_is_not_eeg():
    assert cross_val_score(AutoSDA(), *load_breast_cancer(return_X_y=True), scoring="roc_auc").mean() > 0.98


@pytest.fixture(scope="module")
def prior():
    peaks = np.linspace(0.36, 0.44, 6)
    return fit_prior(simulated(seed=seed, peak=peak) for seed, peak in enumerate(peaks, 10))


def test_a_prior_shortens_calibration_in_any_unit(prior):
    X, y = simulated(40)
    model = clone(AutoSDA(prior)).fit(X, y)
    assert new_auc(model) > new_auc(AutoSDA().fit(X, y)) + 0.02
    flat_in_volts = AutoSDA(prior).fit(X.reshape(40, -1) * 1e-6, y)
    assert_allclose(flat_in_volts.coef_ * 1e-6, model.coef_, atol=1e-8)


def test_a_prior_alone_classifies(prior):
    assert roc_auc_score(NEW_LABELS, prior.scorer(NEW)) > roc_auc_score(NEW_LABELS, best_scores(NEW)) - 0.01


def test_enough_trials_overrule_a_wrong_prior():
    wrong = fit_prior([simulated(seed=seed, peak=0.8) for seed in range(10, 14)])
    X, y = simulated(1500)
    assert new_auc(AutoSDA(wrong).fit(X, y)) > new_auc(AutoSDA().fit(X, y)) - 0.01


def test_faults_in_a_prior_are_named(prior):
    X, y = simulated(50)
    with pytest.raises(InputError, match=r"\(4, 16\), but the prior's had \(5, 16\)"):
        AutoSDA(prior).fit(X[:, :4], y)
    with pytest.raises(InputError, match="must come from fit_prior"):
        AutoSDA([(X, y)]).fit(X, y)
    with pytest.raises(InputError, match="same channels and times"):
        fit_prior([(X, y), (X[:, :4], y)])
    with pytest.raises(InputError, match=r"subject 2 .* one class"):
        fit_prior([(X, y), (X, 0 * y)])
    with pytest.raises(InputError, match="at least one"):
        fit_prior([])


def test_a_prior_reads_all_flat_rows_as_it_reads_the_first():
    (X, y), (other, _) = simulated(), simulated(channels=8, times=10)
    prior = fit_prior([(X.reshape(-1, 80), y), (other.reshape(-1, 80), y)])
    assert prior.responses.shape == (2, 5, 16)


def test_spells_the_competitions_unlabelled_word_from_64_channels(real_data):
    trials = load_trials(load_manifest(None, real_data).subjects("bci-competition-2b")[0], Preprocessing())
    labels = trials.flashes["label"].to_numpy()
    scores = AutoSDA().fit(trials.data[labels >= 0], labels[labels >= 0]).decision_function(trials.data)
    unknown = [letter for letter in find_letters(trials) if not letter.labelled]
    assert "".join(trials.speller.items[np.argmax(scores[each.rows] @ each.lit)] for each in unknown) == "HAM"
