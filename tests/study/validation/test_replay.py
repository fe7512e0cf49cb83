from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p300sda import InputError
from p300sda.speller.settings import Spelling
from p300sda.study.validation.replay import replay
from p300sda.study.validation.spelling import Pace
from tests.study.conftest import speller_trials

PACE = Pace(0.25, 3, True)


def test_labels_are_hidden_and_no_letter_is_helped_by_later_ones():
    trials = speller_trials(8, 6, effect=1.5)
    whole = replay(trials, Spelling(), PACE)
    other_labels = trials.flashes.assign(label=speller_trials(8, 6, seed=1).flashes["label"])
    blind = replay(replace(trials, flashes=other_labels), Spelling(), PACE)
    early = replay(replace(trials, data=trials.data[:144], flashes=trials.flashes[:144]), Spelling(), PACE)
    np.testing.assert_array_equal(whole.scores, blind.scores)
    np.testing.assert_array_equal(whole.scores[:144], early.scores)
    assert np.flatnonzero(np.isnan(whole.scores)).tolist() == list(range(36))
    assert early.tables["adaptive"] == whole.tables["adaptive"][:4]
    for column in ("typed", "spelled", "confidence"):
        assert [row[column] for row in whole.tables["letters"]] == [
            row[column] for row in blind.tables["letters"]
        ]


def test_the_tables_agree_and_fewer_sequences_make_more_errors():
    found = replay(speller_trials(12, 10, effect=1.5), Spelling(replay_sequences=[1, 30], idle=False), PACE)
    letters, speller, progress = (
        pd.DataFrame(found.tables[name]) for name in ("letters", "speller", "adaptive")
    )
    last = progress.groupby("sequences").last()
    assert last.index.tolist() == speller["sequences"].tolist() == [1, 10]
    assert (last["wrong_typed"] == 12 - speller["correct"].to_numpy()).all()
    assert last.loc[10, "wrong_revised"] == (letters["spelled"] != letters["target"]).sum() == 0
    assert last.loc[1, "wrong_revised"] > 2
    assert speller["seconds"].tolist() == [4.5, 18]


def test_flashes_without_a_speller_are_refused():
    with pytest.raises(InputError, match='"speller" in the manifest'):
        replay(replace(speller_trials(), speller=None), Spelling(), PACE)
