from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p300sda import InputError
from p300sda.recordings import Preprocessing
from p300sda.study.pipeline import Evaluation
from p300sda.study.validation.splits import Timeline, calibration_splits, learning_splits, make_folds
from tests.study.conftest import speller_trials


def altered(trials, **columns):
    return replace(trials, flashes=trials.flashes.assign(**columns))


def folds_of(trials, preprocessing=None, **evaluation):
    return make_folds(Timeline.of(trials, preprocessing or Preprocessing()), Evaluation(**evaluation))


def overlapping(trials, rows, span_s=1.0):
    """By brute force: the flashes whose epochs share a moment with those of `rows`."""
    flashes = trials.flashes
    file, onsets_s = (flashes["session"] + flashes["run"]).to_numpy(), flashes["onset_s"].to_numpy()
    return ((file[:, None] == file[rows]) & (abs(onsets_s[:, None] - onsets_s[rows]) < span_s)).any(axis=1)


@given(st.integers(2, 25), st.integers(2, 10), st.booleans(), st.sampled_from([0.0, 3.0]))
def test_contiguous_folds(letters, count, letters_known, pause_s):
    trials = speller_trials(letters, 3, pause_s=pause_s)
    trials = trials if letters_known else altered(trials, letter=-1)
    folds = folds_of(trials, folds=count)
    if letters_known or letters > 4:  # with a target or two a fold, some folds must be joined
        assert len(folds) == (min(letters, count) if letters_known else count)
    assert np.array_equal(np.concatenate([fold.test for fold in folds]), np.arange(len(trials.data)))
    for fold in folds:
        assert np.array_equal(fold.train, np.flatnonzero(~overlapping(trials, fold.test)))
        assert set(trials.flashes["label"][fold.test]) == {0, 1}
        if letters_known:
            assert not set(trials.flashes["letter"][fold.test]) & set(trials.flashes["letter"][fold.train])


def test_a_baseline_before_the_epoch_widens_the_purge():
    trials = altered(speller_trials(), letter=-1)
    for fold in folds_of(trials, Preprocessing(baseline_s=(-0.5, 0))):
        assert np.array_equal(fold.train, np.flatnonzero(~overlapping(trials, fold.test, 1.5)))


def test_neighbours_are_purged_where_timing_is_unknown():
    trials = altered(speller_trials(), letter=-1, onset_s=np.nan, run="1", session="1")
    first = folds_of(trials)[0]
    assert first.train[0] - first.test[-1] == 10


def test_a_single_letter_with_clustered_targets_still_gives_folds_of_both_classes():
    labels = np.zeros(180, int)
    labels[[1, 2, 3, 8, 9, 15, 20, 21, 30, 31, 33, 40, 170]] = 1
    folds = folds_of(altered(speller_trials(), letter=0, label=labels))
    assert len(folds) >= 8
    assert all(set(labels[fold.test]) == {0, 1} for fold in folds)


def test_a_letter_without_targets_joins_its_neighbour_and_unlabelled_ones_are_left_out():
    trials = speller_trials()
    letter = trials.flashes["letter"]
    trials = altered(trials, label=trials.flashes["label"].mask(letter == 1, 0).mask(letter == 5, -1))
    folds = folds_of(trials)
    assert [set(letter[fold.test]) for fold in folds] == [{0}, {1, 2}, {3}, {4}]
    assert not any(5 in set(letter[fold.train]) for fold in folds)


@pytest.mark.parametrize(("scheme", "count"), [("letters", 6), ("runs", 3), ("sessions", 2)])
def test_leaving_one_out(scheme, count):
    trials = speller_trials()
    columns = {"letters": ["letter"], "runs": ["session", "run"], "sessions": ["session"]}[scheme]
    expected = [list(rows) for rows in trials.flashes.groupby(columns).indices.values()]
    assert [list(fold.test) for fold in folds_of(trials, scheme=scheme)] == expected
    assert len(expected) == count


@pytest.mark.parametrize(
    ("columns", "scheme", "message"),
    [
        ({"label": (np.arange(180) % 20 == 0).astype(int)}, "contiguous", "9 target .* too few for 10 folds"),
        ({"label": (np.arange(180) < 30).astype(int), "letter": -1}, "contiguous", "sorted by class"),
        ({"session": "1"}, "sessions", "at least two sessions"),
        ({"letter": -1}, "letters", "at least two letters"),
    ],
)
def test_refusals(columns, scheme, message):
    with pytest.raises(InputError, match=message):
        folds_of(altered(speller_trials(), **columns), scheme=scheme)


@pytest.mark.parametrize("letters", [2, 3, 5, 16])
def test_every_fold_has_calibration_splits_that_are_blind_to_it(letters):
    trials = speller_trials(letters)
    folds = folds_of(trials)
    splits = calibration_splits(Timeline.of(trials, Preprocessing()), folds)
    for fold in folds:
        blind = [split for split in splits if not np.isin(fold.test, split.train).any()]
        assert np.isin(fold.train, np.concatenate([split.test for split in blind])).all()


def test_learning_splits():
    trials = speller_trials()
    timeline = Timeline.of(trials, Preprocessing())
    splits = learning_splits(timeline, 40)
    assert [(split.train[0], split.train[-1]) for split in splits] == [(0, 39), (70, 109), (140, 179)]
    for split in splits:
        assert np.array_equal(split.test, np.flatnonzero(~overlapping(trials, split.train)))
    assert learning_splits(timeline, 180) == []
