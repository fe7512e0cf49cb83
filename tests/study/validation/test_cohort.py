from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

import p300sda
from p300sda import AutoSDA, InputError, fit_prior, load_manifest, load_trials
from p300sda.classifiers import BayesianLDA
from p300sda.classifiers.metrics import auc
from p300sda.models.axes import Axes
from p300sda.study.batch.running import run_batch
from p300sda.study.choosing import choose
from p300sda.study.validation.across_subjects import lend_models
from p300sda.study.validation.cohort import Cohort
from p300sda.study.workers import Workers
from tests.study.conftest import QUICK, quick, run, speller_trials
from tests.study.test_conditions import EVENTS, raw_of

ACROSS = quick(methods=["bayesian_lda"], evaluation={"scheme": "subjects"})
WITH_PRIOR = quick(
    methods=[{"method": "autosda", "prior": "others"}],
    evaluation={"scheme": "runs", "learning_curve": [0]},
    speller=None,
)


@pytest.fixture(scope="module")
def arrays(simulated):
    trials = [load_trials(subject, quick().preprocessing) for subject in load_manifest(simulated).subjects()]
    return [(each.data, each.flashes["label"].to_numpy()) for each in trials]


def give_channels(lab, subject, channels):
    path = lab / "data_manifest.yaml"
    path.write_text(f"{path.read_text()}    subjects: {{{subject}: {{channels: {channels}}}}}\n")


def test_across_subjects_trains_on_all_the_others_whoever_is_asked_for(simulated, tmp_path, arrays):
    results = run(simulated, tmp_path, ACROSS, "sim01")
    model = BayesianLDA().fit(*map(np.concatenate, zip(*arrays[1:], strict=True)))
    scores = results.fit("simulated", "sim01", "bayesian_lda").scores
    np.testing.assert_allclose(scores, model.decision_function(arrays[0][0]), atol=1e-6)
    assert len(results.letters) == 10


def test_the_prior_is_from_the_others_and_not_the_subject_under_test(simulated, tmp_path, arrays):
    results = run(simulated, tmp_path, WITH_PRIOR, "sim01")
    prior, (X, y) = fit_prior(arrays[1:]), arrays[0]
    scores = results.scores("simulated", "sim01")
    test = (scores["fold"] == 1).to_numpy()
    expected = AutoSDA(prior=prior).fit(X[~test], y[~test]).decision_function(X[test])
    np.testing.assert_allclose(scores["score_autosda"][test], expected, atol=1e-5)
    assert results.learning["auc"].item() == pytest.approx(auc(prior.scorer(X), y))


def test_channels_are_matched_by_name_across_subjects(lab, tmp_path):
    before = run(lab, tmp_path / "before", ACROSS)
    give_channels(lab, "sim01", list(before.recording("simulated", "sim01").channels[::-1]))
    after = run(lab, tmp_path / "after", ACROSS)
    np.testing.assert_allclose(after.subjects["auc"], before.subjects["auc"])
    weights = [each.fit("simulated", "sim01", "bayesian_lda").weights for each in (before, after)]
    np.testing.assert_allclose(weights[0], weights[1][::-1])


def test_a_change_in_another_subject_is_noticed_and_an_unusable_one_is_left_out(lab, tmp_path):
    before = run(lab, tmp_path / "out", ACROSS)
    give_channels(lab, "sim03", ["Fz", "Cz"])
    after = run(lab, tmp_path / "out", ACROSS)
    assert after.failures["subject"].tolist() == ["sim03"]
    assert "no channel C3" in after.failures["reason"][0]
    assert after.folds["n_train"][0] == before.folds["n_train"][0] / 2
    assert after.notes["note"].str.contains("learnt nothing from sim03").sum() == 2


def test_a_saved_prior_serves_others_and_refuses_its_own_subjects(lab, tmp_path):
    path = tmp_path / "prior.npz"
    p300sda.make_prior(lab, quick(), subjects=["sim02", "sim03"], quiet=True).save(path)
    models = [p300sda.train(lab, WITH_PRIOR, subject="sim01", prior=each) for each in (path, "others")]
    np.testing.assert_array_equal(*(model.scorer.coef for model in models))

    for file in lab.glob("sim03*"):
        file.rename(file.with_name(file.name.replace("sim03", "sim99")))
    results = run(
        lab, tmp_path / "out", quick(methods=[{"method": "autosda", "prior": str(path)}], speller=None)
    )
    assert results.subjects["subject"].tolist() == ["sim01"]
    assert results.failures["reason"].str.contains("the prior includes this subject").tolist() == [True, True]
    assert str(tmp_path) not in (tmp_path / "out" / "run.json").read_text()
    with pytest.raises(InputError, match=r"other preprocessing.*rate_hz"):
        p300sda.train(lab, subject="sim01", prior=path)


def test_a_data_set_with_nobody_to_learn_from_fails_alone(lab, tmp_path):
    (lab / "data_manifest.yaml").write_text(
        "datasets:\n  good: {files: '{subject}_run{run}.dat'}\n  bad: {files: '{subject}.bad.dat'}"
    )
    (lab / "x.bad.dat").write_text("nothing")
    results = run(lab, tmp_path / "out", ACROSS)
    assert results.failures["dataset"].tolist() == ["bad"]
    assert len(results.subjects) == 3


@pytest.mark.parametrize("artefacts", [{}, {"winsorise_percent": 5}])
def test_across_subjects_nothing_of_the_subject_under_test_reaches_its_model(artefacts):
    pipeline = quick(methods=["autosda", "gsda_stop"], evaluation={"scheme": "subjects"}, artefacts=artefacts)
    members = {str(seed): speller_trials(seed=seed) for seed in range(4)}
    other, learnt = speller_trials(seed=9), []
    for own in (members["1"], replace(other, data=7 * other.data + 3)):
        cohort = Cohort(Axes.of(own), members | {"1": own}, {}, {})
        lent = lend_models(cohort, ["1"], pipeline.methods, pipeline, map).members["1"].values()
        learnt.append([[*each.fitted.score(other.data), *each.calibration.decoder.effects] for each in lent])
    np.testing.assert_allclose(*learnt, atol=1e-4)


def test_run_and_train_take_an_average_reference_over_the_same_channels(lab, tmp_path):
    preprocessing = QUICK["preprocessing"] | {"reference": "average"}
    give_channels(lab, "sim03", ["Pz", "Cz", "Fz"])
    pipeline = quick(preprocessing=preprocessing, methods=["autosda"], evaluation={"folds": 5})
    p300sda.make_prior(lab, pipeline, subjects="sim03", quiet=True).save(path := tmp_path / "prior.npz")
    model = p300sda.train(lab, pipeline, subject="sim01", prior=path, quiet=True)
    pipeline = quick(**dict(pipeline) | {"methods": [{"method": "autosda", "prior": str(path)}]})
    results = run(lab, tmp_path / "out", pipeline, "sim01")
    assert results.subjects["auc"].item() == pytest.approx(model.info["auc"])


@pytest.mark.parametrize(
    ("fault", "pipeline", "finding"),
    [("swap", ACROSS, "reversed_labels"), ("swap", WITH_PRIOR, "reversed_labels"), ("gain", ACROSS, "gain")],
)
def test_one_misleading_subject_is_refused_and_harms_nobody(tmp_path, fault, pipeline, finding):
    data = {name: [raw_of(number, 1), raw_of(number, 2)] for number, name in enumerate("abc")}
    own = {"c": {"events": {"target": 0, "nontarget": 1}}} if fault == "swap" else {}
    for raw in data["c"] * (fault == "gain"):
        raw.apply_function(lambda values: 24 * values, picks="eeg", verbose="error")

    def run_on(names, **keys):
        given = {name: data[name] for name in names}
        chosen = choose(given, keys={"events": EVENTS} | keys)
        workers = Workers(1, None, console := Console(quiet=True))
        return run_batch(chosen, pipeline, tmp_path / names, workers, console, lambda _: None)

    results = run_on("abc", subjects=own)
    assert results.failures["subject"].tolist() == ["c"]
    assert f"overrule: [{finding}]" in results.failures["reason"][0]
    np.testing.assert_allclose(results.subjects["auc"], run_on("ab").subjects["auc"])
    notes = run_on("abc", subjects=own, overrule=[finding]).notes["note"]
    assert notes.str.contains(f"from c, overruling {finding}").sum() == 3
