from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p300sda.models.letters import find_letters
from p300sda.speller.calibration import calibrate
from p300sda.speller.rates import bits_per_selection
from p300sda.speller.settings import Spelling
from p300sda.study.validation.design import Design
from p300sda.study.validation.spelling import Pace, speller_tables
from tests.study.conftest import quick, speller_trials


def tables(trials, decoder="sum"):
    """From the feature that carries the response, calibrated on other flashes like these."""
    letters, spelling = find_letters(trials), Spelling(decoder=decoder)
    other = speller_trials(100, 15, seed=9)
    calibration = calibrate(decoder, other.data[:, 0, 1], other.flashes, find_letters(other))
    pairs = [(letter, calibration) for letter in letters]
    found = speller_tables(trials, pairs, trials.data[:, 0, 1], spelling, Pace.of(trials, letters, spelling))
    return {name: pd.DataFrame(rows) for name, rows in found.items()}


def test_fixed_counts_equal_the_best_row_and_column_of_summed_scores():
    trials = speller_trials(20, 7)
    flashes = trials.flashes.assign(score=trials.data[:, 0, 1], sequence=np.arange(840) % 42 // 6)
    found = tables(trials)["speller"].set_index("sequences")
    for count in (1, 2, 3, 7):
        used = flashes[flashes["sequence"] < 7 // count * count]
        sums = used.groupby(["letter", used["sequence"] // count, "code"])[["score", "label"]].sum()
        scores, labels = (sums[name].to_numpy().reshape(-1, 2, 3).argmax(axis=2) for name in sums)
        assert found.loc[count, "selections"] == 20 * (7 // count)
        assert found.loc[count, "correct"] == (scores == labels).all(axis=1).sum()
        assert found.loc[count, "seconds"] == pytest.approx(count * 6 * 0.25 + 3)


@pytest.mark.parametrize("decoder", ["sum", "overlap"])
def test_dynamic_stopping_is_calibrated_and_saves_flashes(decoder):
    found = tables(speller_trials(300, 8), decoder)
    stopping, fixed = found["stopping"], found["speller"]
    np.testing.assert_allclose(stopping["confidence"], stopping["accuracy"], atol=0.06)
    row = stopping.set_index("threshold").loc[0.9]
    assert row["flashes"] < 0.9 * np.interp(row["accuracy"], fixed["accuracy"], fixed["flashes"])


def test_a_user_who_attends_to_the_wrong_item_gets_less_confidence():
    trials = speller_trials(18, 10, effect=0)
    attended = trials.flashes["label"].to_numpy()
    lapses = (trials.flashes["letter"] < 4).to_numpy()
    codes = trials.flashes["code"].to_numpy()
    moved = np.concatenate([np.isin(c, (c[a == 1] + 1) % 3 + c[a == 1] // 3 * 3) for c, a in zip(
        np.split(codes, 18), np.split(attended, 18), strict=True)])  # fmt: skip
    scores = trials.data[:, 0, 1] + 4 * np.where(lapses, moved, attended)
    calibration = calibrate("sum", scores, trials.flashes, find_letters(trials))
    assert calibration.reliability == pytest.approx(14 / 18, abs=0.05)


def test_one_item_a_flash_with_flashes_dropped():
    trials = speller_trials(4, 10)
    labels = (trials.flashes["code"] == trials.flashes["letter"]).astype(int)
    trials.data[:, 0, 1] = labels * 3
    keep = np.arange(len(labels)) % 37 != 0
    single = replace(
        trials,
        data=trials.data[keep],
        flashes=trials.flashes.assign(label=labels)[keep],
        speller=replace(trials.speller, items=tuple("uvwxyz"), lit={code: (code,) for code in range(6)}),
    )
    found = tables(single)
    assert "".join(found["letters"]["spelled"]) == "".join(found["letters"]["target"]) == "uvwx"
    assert found["speller"].iloc[-1][["sequences", "selections"]].tolist() == [10, 4]


def test_wolpaws_bits():
    assert bits_per_selection(1, 32) == 5
    assert bits_per_selection(0.9, 2) == pytest.approx(0.531, abs=1e-3)
    assert bits_per_selection(0, 36) == 0


def test_pace_is_measured_given_or_assumed():
    def pace(trials, **given):
        return Pace.of(trials, find_letters(trials), Spelling(**given))

    assert pace(speller_trials()) == Pace(0.25, 3.0, True)
    assert pace(speller_trials(), flash_s=0.1, pause_s=0) == Pace(0.1, 0, False)
    assert pace(speller_trials(pause_s=0)) == Pace(0.25, 5.0, False)


def test_letters_that_folds_divide_or_labels_contradict_are_noted():
    shuffled = Design.of(speller_trials(), quick(evaluation={"scheme": "shuffled"}))
    assert shuffled.letters == []
    assert shuffled.notes == ["6 of 6 letters are not decoded: folds divide them"]
    trials = speller_trials()
    trials.flashes.loc[:5, "label"] = 1
    assert "1 of 6 letters fit no single item" in Design.of(trials, quick()).notes[0]
    assert tables(trials)["speller"]["selections"].iloc[-1] == 5
