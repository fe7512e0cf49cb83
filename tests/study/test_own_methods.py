"""A user's estimators, and methods with channels or preprocessing of their own."""

import io
import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import p300sda
from p300sda import InputError, Pipeline, load_manifest, load_pipeline, load_trials
from p300sda.recordings import Preprocessing
from p300sda.recordings.loading import subjects as loading
from p300sda.settings.plugins import load_plugin
from p300sda.study.validation.design import Design
from tests.study.conftest import QUICK, quick, run, speller_trials
from tests.study.validation.test_evaluation import part

PLUGIN = """
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

late = FunctionTransformer(lambda X: X[:, :, 2:].reshape(len(X), -1))
METHODS = {"mine": make_pipeline(late, RidgeClassifier())}
"""


def flat(trials):
    return trials.reshape(len(trials), -1)


def riemannian():
    from mne.decoding import Scaler

    estimation, tangent = (
        pytest.importorskip(f"pyriemann.{name}") for name in ("estimation", "tangentspace")
    )
    covariances = estimation.XdawnCovariances(1, estimator="scm")
    return make_pipeline(Scaler(scalings="mean"), covariances, tangent.TangentSpace(), LogisticRegression())


def tree():
    return make_pipeline(FunctionTransformer(flat), DecisionTreeClassifier(max_depth=3, random_state=0))


class Fragile(BaseEstimator):
    """Spoils the trials that it is given, and fails on a subject's second fold."""

    def __init__(self, fails_at=None):
        self.fails_at = fails_at

    def fit(self, X, y):
        X[:] = 0
        return self

    def decision_function(self, X):
        first = X[0, 0, 0]
        X[:] = np.nan
        if first == self.fails_at:
            raise RuntimeError("no luck")
        return np.arange(len(X))


@pytest.fixture(scope="module")
def trials(simulated):
    return load_trials(load_manifest(simulated).subjects()[0], quick().preprocessing)


@pytest.mark.parametrize("make", [riemannian, tree])
def test_each_folds_auc_equals_that_of_fitting_by_hand(simulated, tmp_path, trials, make):
    pipeline = quick(methods=["autosda", ("mine", make())], evaluation={"folds": 3, "learning_curve": [240]})
    results = run(simulated, tmp_path, pipeline, "sim01")
    X, y, expected = trials.data, trials.flashes["label"].to_numpy(), []
    for fold in Design.of(trials, pipeline).folds:
        model = clone(make()).fit(X[fold.train], y[fold.train])
        expected.append(roc_auc_score(y[fold.test], model.predict_proba(X[fold.test])[:, 1]))
    np.testing.assert_allclose(results.folds.query("method == 'mine'")["auc"], expected)
    for table in (results.letters, results.learning, results.speller):
        assert table["method"].value_counts().nunique() == 1
        assert set(table["method"]) == {"autosda", "mine"}
    assert len(results.comparisons) == 1


def test_a_method_that_raises_costs_no_other_result(simulated, tmp_path, trials, finished):
    second = Design.of(trials, quick()).folds[1].test[0]
    methods = [("fragile", Fragile(trials.data[second, 0, 0])), *QUICK["methods"]]
    with pytest.warns(p300sda.FailureWarning, match="sim01"):
        results = p300sda.run(simulated, quick(methods=methods), out=tmp_path, quiet=True)
    (failure,) = results.failures.itertuples()
    assert (failure.subject, failure.method) == ("sim01", "fragile"), failure.reason
    assert failure.reason.startswith("method fragile, fold 2: RuntimeError at test_own_methods.py")
    kept = results.subjects.query("method != 'fragile'")
    np.testing.assert_array_equal(kept["auc"], finished.subjects["auc"])
    assert results.summary["subjects"].tolist() == [2, 3, 3]
    assert results.comparisons["subjects"].tolist() == [2, 2, 3]
    assert "score_fragile" not in results.scores("simulated", "sim01")


def test_a_plugin_is_recomputed_when_its_code_changes_and_never_saved(simulated, tmp_path):
    def rerun(code):
        (tmp_path / "lab.py").write_text(code)
        pipeline = load_pipeline(quick(speller=None), load_plugin(tmp_path / "lab.py").methods)
        results = run(simulated, tmp_path / "out", pipeline, "sim01", log=(log := io.StringIO()))
        return results.subjects.query("method == 'mine'")["auc"].item(), log.getvalue()

    auc, _ = rerun(PLUGIN)
    assert rerun(PLUGIN) == (auc, "Reusing 1 subject (unchanged)\n")
    other, log = rerun(PLUGIN.replace("2:", ":2"))
    assert other < auc - 0.1
    assert "method's code changed" in log
    stored = json.loads((tmp_path / "out" / "run.json").read_text())["pipeline"]["methods"][-1]
    assert stored["estimator"] == "FunctionTransformer + RidgeClassifier"
    with pytest.raises(InputError, match="no model file holds"):
        p300sda.train(simulated, subject="sim01", method="mine", plugin=tmp_path / "lab.py")


def test_every_way_to_name_an_estimator():
    mine = tree()
    for methods in (
        {"a": mine},
        [("a", mine)],
        [{"name": "a", "method": mine}],
        {"name": "a", "estimator": mine},
    ):
        (method,) = Pipeline(methods=methods).methods
        assert (method.name, method.estimator) == ("a", mine)
    assert Pipeline(methods=Fragile()).methods[0].name == "Fragile"
    for methods, message in [
        ([("a", Fragile)], "is a class"),
        ({"sda": mine}, "built-in"),
        (["a"], "--plugin"),
    ]:
        with pytest.raises(InputError, match=message):
            Pipeline(methods=methods)


def test_a_file_cannot_hold_an_estimator(tmp_path):
    (tmp_path / "p.yaml").write_text("methods: [{name: a, estimator: os.system}]")
    with pytest.raises(InputError, match="no estimator"):
        load_pipeline(tmp_path / "p.yaml")


def test_variants_equal_runs_of_their_own_and_each_file_is_read_once(simulated, tmp_path, monkeypatch):
    own = {"channels": ["Pz", "Cz"], "preprocessing": {"tmax_s": 0.5, "reference": "average"}}
    methods = ["bayesian_lda", {"name": "short", "method": "bayesian_lda", **own}]
    reads, recordings_of = [], loading.recordings_of
    monkeypatch.setattr(loading, "recordings_of", lambda each: reads.append(each.name) or recordings_of(each))
    results = run(simulated, tmp_path, quick(methods=methods, speller=None), "sim01")
    assert reads == ["sim01"]

    subject = load_manifest(simulated).subjects()[0]
    whole = load_trials(subject, Preprocessing(**QUICK["preprocessing"] | {"tmax_s": 0.5}))
    X, y = whole.data[:, [5, 2]], whole.flashes["label"]
    X, test = X - X.mean(axis=1, keepdims=True), results.recording("simulated", "sim01").folds == 1
    expected = p300sda.classifiers.BayesianLDA().fit(X[~test], y[~test]).decision_function(X[test])
    fit = results.fit("simulated", "sim01", "short")
    np.testing.assert_allclose(fit.scores[test], expected, atol=1e-5)
    assert (fit.channels, len(fit.times_s), fit.weights.shape) == (["Pz", "Cz"], 8, (2, 8))


def test_a_longer_variant_widens_the_gap_around_every_methods_test_flashes():
    trials = speller_trials(1, sequences=40)
    trials.flashes["onset_s"] = np.arange(240) * 0.25
    longer = {"name": "long", "method": "sda", "preprocessing": {"tmax_s": 2}}
    folds = [Design.of(trials, Pipeline(methods=methods)).folds[0] for methods in (["sda"], ["sda", longer])]
    assert [fold.train[0] - fold.test[-1] for fold in folds] == [4, 8]


def test_best_channels_finds_the_channel_with_the_response():
    pipeline = quick(methods=[{"method": "bayesian_lda", "best_channels": 1}])
    found = part(speller_trials(12, effect=2), pipeline)
    assert found.header["tables"]["channels"] == [
        {"channel": "Cz", "chosen": 1},
        {"channel": "Pz", "chosen": 0},
    ]
    curve = found.header["tables"]["channel_curve"]
    assert [row["channels"] for row in curve] == [1, 2]
    assert curve[0]["auc"] == pytest.approx(found.header["tables"]["subjects"][0]["auc"])
    assert curve[0]["auc"] > 0.88
    assert not found.arrays["maps"][0, 1].any()


def test_choosing_among_channels_of_noise_gains_nothing():
    pipeline, aucs = quick(methods=[{"method": "autosda", "best_channels": 2}], speller=None), []
    pipeline = pipeline.model_copy(
        update={"evaluation": type(pipeline.evaluation)(folds=4, channel_curve=[])}
    )
    for seed in range(10):
        trials = speller_trials(12, seed=seed)
        noise = np.random.default_rng(seed).normal(size=(360, 24, 4))
        trials = type(trials)(**vars(trials) | {"data": noise, "channels": tuple(map(str, range(24)))})
        aucs.append(part(trials, pipeline).header["tables"]["subjects"][0]["auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)
