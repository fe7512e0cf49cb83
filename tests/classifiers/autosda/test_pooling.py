import numpy as np
from numpy.testing import assert_allclose

from p300sda import AutoSDA
from p300sda.classifiers.autosda import pooling
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.training import TrainingSet
from tests.classifiers.erps import best_scores, simulated

NEW, NEW_LABELS = simulated(2000, seed=99)


def subjects(*gains):
    made = (simulated(300, seed=seed) for seed in range(len(gains)))
    return [TrainingSet.of(gain * X, y) for gain, (X, y) in zip(gains, made, strict=True)]


def scores(training):
    return AutoSDA().fit_on(training).decision_function(NEW)


def test_a_subject_left_out_leaves_no_trace():
    cohort = subjects(1, 1e9, 2, 0.5)
    expected = scores(TrainingSet.joined([cohort[0], *cohort[2:]]))
    assert_allclose(scores(TrainingSet.joined(cohort).without_subject(1)), expected, atol=1e-6)


def test_a_loud_subject_does_not_drown_the_others():
    found = auc(scores(TrainingSet.joined(subjects(1, 100, 1, 0.01))), NEW_LABELS)
    assert found > auc(best_scores(NEW), NEW_LABELS) - 0.01


def test_log_odds_match_those_of_the_trials_taken_as_one_subjects():
    joined = TrainingSet.joined(subjects(1, 1, 1, 1))
    as_one = TrainingSet.of(joined.X.reshape(-1, 5, 16), joined.labels)
    assert np.abs(scores(joined) - scores(as_one)).mean() < 0.2


def test_leaving_each_out_reads_each_subject_twice(monkeypatch):
    read, moments = [], pooling._subject_moments
    monkeypatch.setattr(pooling, "_subject_moments", lambda *given: read.append(1) or moments(*given))
    joined = TrainingSet.joined(subjects(*[1] * 6))
    for number in range(6):
        scores(joined.without_subject(number))
    assert len(read) == 12
