"""Conditions within subjects and groups between them, on simulated recordings in memory."""

import mne
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import p300sda
from p300sda.classifiers import BayesianLDA
from p300sda.classifiers.metrics import auc
from p300sda.recordings.simulation import simulate_run
from p300sda.study.batch.columns import TABLES
from p300sda.study.batch.contrasts import contrast_rows
from tests.study.conftest import quick

EVENTS = {"source": "code", "codes": "code", "labels": "label"}
SPELLER = {"matrix": ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_"]}
PIPELINE = quick(methods=["bayesian_lda"], evaluation={"folds": 4})


def raw_of(subject, run, noise_uv=0):
    simulated = simulate_run("WORD", 6, 6, (1, subject), run)
    signal = simulated.signal + np.random.default_rng([subject, run]).normal(
        0, noise_uv, simulated.signal.shape
    )
    triggers = np.zeros((2, signal.shape[1]))
    for sample in range(8):
        triggers[:, simulated.onsets + sample] = simulated.codes, simulated.labels
    info = mne.create_info([*simulated.channels, "code", "label"], 256, ["eeg"] * 6 + ["stim"] * 2)
    return mne.io.RawArray(np.vstack([signal * 1e-6, triggers]), info, verbose="error")


@pytest.fixture(scope="module")
def data():
    return {f"s{n}": {"quiet": raw_of(n, 1), "noisy": raw_of(n, 2, 40)} for n in range(4)}


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    groups = {"young": ["s0", "s1"], "old": ["s2", "s3"]}
    out = tmp_path_factory.mktemp("conditions")
    return p300sda.run(data, PIPELINE, events=EVENTS, speller=SPELLER, groups=groups, out=out, quiet=True)


def test_a_condition_is_evaluated_as_if_it_were_all_there_is(data, results, tmp_path):
    alone = p300sda.run(
        data["s1"]["quiet"], PIPELINE, events=EVENTS, speller=SPELLER, out=tmp_path, quiet=True
    )
    row = results.conditions.query("subject == 's1' and condition == 'quiet'").iloc[0]
    for column in ("auc", "auc_low", "p_chance"):
        assert row[column] == pytest.approx(alone.subjects[column].item())
    assert (row["letters"], row["correct"]) == (
        4,
        (alone.letters["spelled"] == alone.letters["target"]).sum(),
    )
    own = results.erp.query("subject == 's1' and condition == 'quiet'")
    np.testing.assert_allclose(own["mean_amplitude"], alone.erp["mean_amplitude"])


def test_transfer_trains_on_one_condition_and_tests_on_the_other(data, results):
    (subject,) = p300sda.recordings.subjects_in_memory({"s0": data["s0"]}, {"events": EVENTS})
    trials = p300sda.load_trials(subject, PIPELINE.preprocessing)
    quiet, y = (trials.flashes["condition"] == "quiet").to_numpy(), trials.flashes["label"].to_numpy()
    scores = BayesianLDA().fit(trials.data[quiet], y[quiet]).decision_function(trials.data[~quiet])
    row = results.transfer.query("subject == 's0' and trained_on == 'quiet'").iloc[0]
    assert (row["condition"], row["letters"]) == ("noisy", 4)
    assert row["auc"] == pytest.approx(auc(scores, y[~quiet]))


def test_conditions_are_paired_and_groups_are_not(results):
    aucs = results.conditions.pivot(index="subject", columns="condition", values="auc")
    tests = results.contrasts.query("measure == 'auc' and within == ''").set_index("factor")
    assert tests.loc["condition", "p"] == pytest.approx(stats.ttest_rel(aucs["quiet"], aucs["noisy"]).pvalue)
    young, old = (results.subjects.query("group == @name")["auc"] for name in ("young", "old"))
    assert tests.loc["group", "p"] == pytest.approx(stats.ttest_ind(young, old, equal_var=False).pvalue)
    assert tests.loc["group", ["level", "mean"]].tolist() == ["young", pytest.approx(young.mean())]
    assert set(results.contrasts["within"]) == {"", "quiet", "noisy", "young", "old"}
    assert {"mean_amplitude", "area_latency_s", "accuracy"} <= set(results.contrasts["measure"])


def test_averages_and_cluster_tests_take_conditions_and_groups(results):
    evoked = results.evoked(condition="quiet", group="old")["difference"]
    own = [results.evoked(subject=name, condition="quiet")["difference"].data for name in ("s2", "s3")]
    np.testing.assert_allclose(evoked.data, np.mean(own, axis=0))
    with pytest.raises(p300sda.InputError, match='Did you mean "young"'):
        results.cluster_test(groups="yung")


def test_null_differences_are_significant_in_about_one_study_of_twenty():
    """Subjects differ widely, and the smaller group varies more, which a pooled test would get wrong."""
    random, rows = np.random.default_rng(0), []
    for study in range(300):
        for subject in range(11):
            own = random.normal(0.8, 0.08 if subject < 4 else 0.04)
            rows += [
                (str(study), str(subject), "m", "ab"[subject < 4], condition, own + random.normal(0, 0.02))
                for condition in ("fast", "slow")
            ]
    table = pd.DataFrame(rows, columns=["dataset", "subject", "method", "group", "condition", "auc"])
    tables = {name: pd.DataFrame(columns=columns.split()) for name, columns in TABLES.items()}
    tables["conditions"] = table.drop(columns="group").assign(accuracy=np.nan, bits_per_minute=np.nan)
    tables["recordings"] = table.drop_duplicates(["dataset", "subject"])
    tests = pd.DataFrame(contrast_rows(tables)).query("within in ('', 'fast')")
    rates = (tests["p"] < 0.05).groupby(tests["factor"]).mean()
    assert rates.between(0.02, 0.08).tolist() == [True, True]
    assert ((tests["p"] < 0.05) == ~tests.eval("difference_low < 0 < difference_high")).all()
