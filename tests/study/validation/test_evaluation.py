from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from p300sda import InputError, load_manifest, load_pipeline, load_trials
from p300sda.classifiers.methods import make_method
from p300sda.study.batch.parts import method_part
from p300sda.study.pipeline import Artefacts
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer
from tests.study.conftest import quick, run, speller_trials


def validation(trials, pipeline):
    trainer = Trainer.of(trials, pipeline.artefacts)
    return CrossValidation(trials, trainer, Design.of(trials, pipeline), pipeline, pipeline.methods)


def part(trials, pipeline):
    """What would be saved of the pipeline's first method."""
    cross = validation(trials, pipeline)
    return method_part(cross, cross.run()[pipeline.methods[0].name], trials)


def test_the_paper_pipeline_equals_cross_val_predict(simulated, tmp_path):
    pipeline = load_pipeline("paper").model_copy(update={"preprocessing": quick().preprocessing})
    results = run(simulated, tmp_path, pipeline, "sim01")
    trials = load_trials(load_manifest(simulated).subjects()[0], pipeline.preprocessing)
    scores = results.scores("simulated", "sim01")
    for method in results.methods:
        expected = cross_val_predict(
            make_method(method),
            trials.data,
            trials.flashes["label"],
            cv=StratifiedKFold(10, shuffle=True, random_state=0),
            method="decision_function",
        )
        np.testing.assert_allclose(scores[f"score_{method}"], expected, atol=1e-7)
        aucs = [roc_auc_score(fold["label"], fold[f"score_{method}"]) for _, fold in scores.groupby("fold")]
        np.testing.assert_allclose(results.folds.query("method == @method")["auc"], aucs)
    assert results.speller.empty


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_permuted_labels_give_chance(simulated):
    pipeline = quick(methods=["gsda_stop"], speller=None)
    trials = load_trials(load_manifest(simulated).subjects()[0], pipeline.preprocessing)
    aucs = []
    for seed in range(8):
        labels = np.random.default_rng(seed).permutation(trials.flashes["label"])
        found = part(replace(trials, flashes=trials.flashes.assign(label=labels)), pipeline)
        aucs.append(found.header["tables"]["subjects"][0]["auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("letters", [3, 7])
@pytest.mark.parametrize("artefacts", [{}, {"winsorise_percent": 5, "reject_sd": 2}])
def test_nothing_is_learnt_from_the_letter_under_test(letters, artefacts):
    """Other labels and signals in the first letter change neither its model nor its calibration."""
    trials, other = speller_trials(letters), speller_trials(letters, seed=1)
    first = (trials.flashes["letter"] == 0).to_numpy()
    changed = replace(
        trials,
        data=np.where(first[:, None, None], 30 * other.data, trials.data),
        flashes=trials.flashes.mask(trials.flashes["letter"] == 0, other.flashes),
    )
    pipeline = quick(methods=["gsda_stop"], artefacts=artefacts, speller={"decoder": "sum"})
    learnt = []
    for each in (trials, changed):
        found = validation(each, pipeline).run()["gsda_stop"]
        folds, calibration = found.folds, found.calibrations[0]
        decoder = calibration.decoder
        learnt.append(
            [*folds[0].fitted.score(other.data), decoder.slope, decoder.midpoint, calibration.reliability]
        )
    np.testing.assert_allclose(*learnt, rtol=1e-7)


@pytest.mark.parametrize("artefacts", [{"winsorise_percent": 5}, {"reject_uv": 20}, {"reject_sd": 6}])
def test_artefact_options_undo_the_harm_of_large_trials(artefacts):
    trials = speller_trials(20, effect=2)
    trials.data[::29] *= 300

    def folds(settings):
        pipeline = quick(methods=["bayesian_lda"], artefacts=settings, speller=None)
        return part(trials, pipeline).header["tables"]["folds"]

    plain, cleaned = folds({}), folds(artefacts)
    assert np.mean([row["auc"] for row in plain]) < 0.8 < 0.87 < np.mean([row["auc"] for row in cleaned])
    assert sum(row["n_test"] for row in cleaned) == len(trials.data)
    if "winsorise_percent" not in artefacts:
        assert sum(row["n_rejected"] for row in cleaned) == 9 * len(trials.data[::29])


def test_rejection_refuses_an_unknown_unit_and_an_empty_training_set():
    with pytest.raises(InputError, match="does not state its unit"):
        Trainer.of(replace(speller_trials(), unit="a.u."), Artefacts(reject_uv=100))
    with pytest.raises(InputError, match="leaves 0 training flashes"):
        Trainer.of(speller_trials(), Artefacts(reject_uv=1e-3)).training_set(np.arange(100))


def test_the_pattern_shows_the_response_where_the_weights_cancel_noise():
    trials = speller_trials(40, effect=3)
    noise = 3 * np.random.default_rng(1).normal(size=len(trials.data))
    trials.data[:, :, 1] += noise[:, None]
    weights, kept, pattern = part(trials, quick(methods=["bayesian_lda"], speller=None)).arrays["maps"]
    assert weights[1, 1] < -0.7 * weights[0, 1] < 0
    assert abs(pattern[1, 1]) < 0.3 * pattern[0, 1]
    assert kept.min() == 1


def test_a_learning_curve_rises():
    pipeline = quick(methods=["bayesian_lda"], speller=None, evaluation={"learning_curve": [600, 18, 10**6]})
    rows = part(speller_trials(30), pipeline).header["tables"]["learning"]
    assert [row["flashes"] for row in rows] == [18] * 3 + [600] * 3
    assert np.mean([row["auc"] for row in rows[:3]]) < np.mean([row["auc"] for row in rows[3:]])


@pytest.mark.parametrize("step", ["blocks", "letters", "runs", "sessions"])
def test_chronological_models_and_decoders_know_nothing_of_the_future(step):
    trials, other = speller_trials(12), speller_trials(12, seed=1)
    pipeline = quick(methods=["bayesian_lda"], evaluation={"scheme": "chronological", "step": step})
    cross = validation(trials, pipeline)
    found, first = cross.run()["bayesian_lda"], cross.design.folds[0].test
    assert all(fold.train.max() < fold.test.min() for fold in cross.design.folds)
    assert np.isnan(found.scores[: first[0]]).all()
    assert np.isfinite(found.scores[first[0] :]).all()
    assert [letter.rows[0] for letter, _ in cross.design.letters] == list(range(first[0], 360, 30))

    later = np.arange(360) >= first[0]
    changed = replace(trials, data=np.where(later[:, None, None], 30 * other.data, trials.data))
    again = validation(changed, pipeline).run()["bayesian_lda"]
    np.testing.assert_allclose(
        *(each.folds[0].fitted.score(other.data) for each in (found, again)), atol=1e-6
    )
    np.testing.assert_allclose(*(each.calibrations[0].decoder.effects for each in (found, again)), atol=1e-6)


def test_unlabelled_flashes_of_a_labelled_letter_are_scored_by_its_own_fold():
    trials = speller_trials(6, effect=3)
    trials.flashes.loc[::7, "label"] = -1
    cross = validation(trials, quick(methods=["bayesian_lda"]))
    assert [len(fold.test) for fold in cross.design.folds] == [30] * 6
    tables = part(trials, cross.pipeline).header["tables"]
    assert [row["spelled"] == row["target"] for row in tables["letters"]] == [True] * 6
    assert tables["subjects"][0]["auc"] == pytest.approx(np.mean([row["auc"] for row in tables["folds"]]))
