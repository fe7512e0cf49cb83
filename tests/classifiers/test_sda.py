from pathlib import Path

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from p300sda import GSDA, SDA, InputError
from p300sda.classifiers.training import TrainingSet
from p300sda.regularization.elastic_net.rules import RULES


def simulated(n=300, p=24, classes=2, seed=0, effect=0.8):
    rng = np.random.default_rng(seed)
    y = np.maximum(np.arange(n) % (classes + 2) - 2, 0)
    X = rng.normal(size=(n, p))
    X += 0.5 * np.roll(X, 1, axis=1)
    X[:, :8] += effect * np.random.default_rng(7).normal(size=(classes, 8))[y]
    return X, y


@pytest.mark.parametrize("name", ["tall", "near_square"])
def test_matches_the_authors_program(name):
    """reference/ holds simulated inputs and the outputs of github.com/vpeterson/gsda for them."""
    given = np.load(Path(__file__).parent / "reference" / f"{name}.npz")
    stop = float(given["fixed_stop"])
    models = SDA("l-hypersurface", stop), GSDA("l-hypersurface", stop), GSDA("l-hypersurface", "ols")
    for model, key, lambda2 in zip(models, ["sda", "gsda", "gsda_stop"], given["lambda2"], strict=True):
        model.fit(given["X"], given["y"])
        assert_allclose(model.beta_[0], given[f"beta_{key}"], rtol=0, atol=1e-8)
        assert model.lambda2_ == pytest.approx(lambda2)
        assert subspace_angles(model.coef_.T, (given[f"beta_{key}"] / given["column_norm"])[:, None]) < 1e-8
    assert model.stop_ == pytest.approx(given["ols_stop"], rel=1e-10)
    assert_allclose(model.divergence_, given["divergence"])
    assert_allclose([model.l1_weights_, model.l2_weights_], [given["d1"], given["d2"]])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([SDA(), GSDA(), GSDA("balancing", 64)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_without_penalties_it_is_lda(classes):
    X, y = simulated(classes=classes)
    model = SDA("l-hypersurface", np.inf, lambda2=0).fit(X, y)
    lda = LinearDiscriminantAnalysis().fit(X, y)
    assert model.transform(X).shape == (len(X), classes - 1)
    assert subspace_angles(model.scalings_, lda.scalings_).max() < 1e-7
    assert_allclose(model.predict_proba(X), lda.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("classes", [2, 4])
def test_every_rule_classifies_new_trials(rule, classes):
    X, y = simulated(classes=classes, p=60)
    X_new, y_new = simulated(n=2000, classes=classes, p=60, seed=1)
    best_possible = LinearDiscriminantAnalysis().fit(X_new, y_new).score(X_new, y_new)
    model = GSDA(rule, 40 if rule == "l-hypersurface" else None).fit(X, y)
    assert model.score(X_new, y_new) > best_possible - 0.1


@pytest.mark.parametrize("rule", RULES)
def test_same_scores_in_any_unit_and_offset(rule):
    X, y = simulated()
    X = np.round(X * 20)  # amplifier counts, which sit on histogram edges
    expected = GSDA(rule).fit(X, y)
    for changed in X * 1e-7, X * 1e30, X * np.logspace(-6, 6, X.shape[1]), X + 1e8:
        model = GSDA(rule).fit(changed, y)
        assert_array_equal(model.coef_ != 0, expected.coef_ != 0)
        assert_allclose(model.decision_function(changed), expected.decision_function(X), atol=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("n", "p"), [(300, 24), (12, 24), (40, 600)])
def test_flat_duplicated_and_separating_features(rule, n, p):
    X, y = simulated(n, p)
    X[:, 10], X[:, 11] = 0.1, X[:, 0]
    X[:, 12] += 100 * y
    model = GSDA(rule).fit(X, y)
    assert model.coef_[0, 10] == 0
    assert model.divergence_.argmax() == np.abs(model.beta_).argmax() == 12
    assert np.isfinite(model.predict_proba(X)).all()
    assert_array_equal(model.predict(X), y)


def test_one_outlier_does_not_make_a_feature_the_best_or_upset_the_others():
    X, y = simulated()
    X[0, 20] = 1e7
    model = GSDA().fit(X, y)
    assert model.divergence_[20] == model.divergence_.min() > 0.01


def test_equal_divergences_give_plain_sda():
    X, y = simulated(p=8)
    model = GSDA().fit(X[:, [0, 0]], y)
    assert_allclose([model.l1_weights_, model.l2_weights_], 1)


@pytest.mark.parametrize("rule", RULES)
def test_a_fold_learns_nothing_from_the_other_trials(rule):
    X, y = simulated()
    rows = np.arange(40, 300)
    expected = GSDA(rule).fit(X[rows], y[rows])
    for size in 1, 1e9:
        X[:40] *= size
        model = GSDA(rule).fit_on(TrainingSet.of(X, y).subset(rows))
        assert_allclose(model.decision_function(X[rows]), expected.decision_function(X[rows]), atol=1e-8)


def test_permuted_labels_score_at_chance():
    X, y = simulated(n=1200)
    rng = np.random.default_rng(0)
    aucs = [cross_val_score(GSDA(), X, rng.permutation(y), scoring="roc_auc") for _ in range(10)]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.025)


def test_three_dimensional_trials_and_text_labels():
    X, y = simulated()
    names = np.array(["standard", "oddball"])[y]
    model = GSDA().fit(X.reshape(-1, 4, 6), names)
    assert_allclose(model.coef_, -GSDA().fit(X, y).coef_)
    assert_allclose(model.decision_function(X.reshape(-1, 4, 6)), X @ model.coef_[0] + model.intercept_)
    with pytest.raises(InputError, match=r"shape \(4, 5\)"):
        model.predict(X.reshape(-1, 4, 6)[..., :5])


def test_epochs_are_matched_by_channel_name_and_triggers_left_out():
    X, y = simulated(effect=0.2)
    X = X.reshape(-1, 4, 6)
    X[:, 3] = y[:, None]
    info = mne.create_info(["Fz", "Cz", "Pz", "STI"], 32, ["eeg"] * 3 + ["stim"])
    epochs = mne.EpochsArray(X, info, verbose="error")
    model = GSDA().fit(epochs, y)
    scores = model.decision_function(epochs.reorder_channels(["Pz", "STI", "Fz", "Cz"]))
    assert_allclose(scores, GSDA().fit(X[:, :3], y).decision_function(X[:, :3]))
    assert roc_auc_score(y, scores) < 0.9
    with pytest.raises(InputError, match="no channel Cz"):
        model.predict(epochs.drop_channels("Cz"))


def test_says_why_the_path_ended():
    X, y = simulated()
    assert GSDA("l-hypersurface", 5).fit(X, y).ended_ == "l1 bound"
    assert GSDA("l-hypersurface", 1e9).fit(X, y).ended_ == "path end"
    assert GSDA("icomp").fit(X, y).ended_ == "criterion"
    limited = GSDA(max_features=3).fit(X, y)
    assert (limited.ended_, limited.summary()["features"]) == ("feature limit", 3)


def test_a_rule_without_a_solution_warns():
    X, y = simulated()
    X[y == 1] -= 0.98 * (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    with pytest.warns(ConvergenceWarning, match="GCV chose"):
        assert not GSDA("balancing").fit(X, y).converged_


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (SDA(), np.ones((4, 2)), [0, 0, 1, 1], "every feature is flat"),
        (SDA(), [[0], [1], [1], [0]], [0, 0, 1, 1], "same mean"),
        (SDA(), np.eye(4), [1, 1, 1, 1], "one class"),
        (SDA(), np.eye(4) * 1e200, [0, 0, 1, 1], "too large"),
        (SDA("lcurve"), np.eye(4), [0, 0, 1, 1], "selection must be one of"),
        (SDA(stop=-3), np.eye(4), [0, 0, 1, 1], "stop must be"),
        (SDA(stop="OLS"), np.eye(4), [0, 0, 1, 1], "stop must be"),
        (SDA(max_features=0.5), np.eye(4), [0, 0, 1, 1], "max_features must be"),
        (SDA("cv"), np.eye(4), [0, 0, 0, 1], "two trials of each class"),
    ],
)
def test_refusals(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y)
