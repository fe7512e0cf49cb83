from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p300sda.models.letters import find_letters
from p300sda.speller.calibration import USUAL_RELIABILITY, calibrate, calibrate_fold
from p300sda.speller.rates import bits_per_selection
from p300sda.speller.settings import Spelling
from p300sda.study.validation.design import Design
from p300sda.study.validation.spelling import Pace, speller_tables
from tests.study.conftest import quick, speller_trials
from tests.study.validation.test_evaluation import validation


def tables(trials, decoder="sum", **settings):
    """From the feature that carries the response, calibrated on other flashes like these."""
    letters, spelling = find_letters(trials), Spelling(decoder=decoder, **settings)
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


def slipping(slips):
    """The scores, flashes and letters of a user who attends to the wrong item in some of 18 letters."""
    trials = speller_trials(18, 10, effect=0)
    attended = trials.flashes["label"].to_numpy()
    lapses = (trials.flashes["letter"] * 7 % 18 < slips).to_numpy()
    codes = trials.flashes["code"].to_numpy()
    moved = np.concatenate([np.isin(c, (c[a == 1] + 1) % 3 + c[a == 1] // 3 * 3) for c, a in zip(
        np.split(codes, 18), np.split(attended, 18), strict=True)])  # fmt: skip
    return trials.data[:, 0, 1] + 4 * np.where(lapses, moved, attended), trials.flashes, find_letters(trials)


def test_a_user_who_attends_to_the_wrong_item_gets_less_confidence():
    assert calibrate("sum", *slipping(4)).reliability == pytest.approx(14 / 18, abs=0.05)


def test_folds_that_differ_by_a_slip_give_a_frequent_slipper_the_same_confidence():
    fewer, more = (calibrate_fold("sum", *slipping(slips)).reliability for slips in (6, 7))
    assert fewer == more == pytest.approx(12 / 18, abs=0.05)


def test_a_fold_keeps_the_usual_reliability_after_a_rare_slip_and_ignores_letters_held_out():
    assert calibrate_fold("sum", *slipping(1)).reliability == USUAL_RELIABILITY
    scores, flashes, letters = slipping(6)
    scores[flashes["letter"] * 7 % 18 < 6] = np.nan
    assert calibrate_fold("sum", scores, flashes, letters).reliability == USUAL_RELIABILITY


@pytest.mark.parametrize("decoder", ["sum", "overlap"])
def test_errors_that_a_weak_response_explains_are_no_slips(decoder):
    trials = speller_trials(100, 2, effect=0.5)
    calibration = calibrate_fold(decoder, trials.data[:, 0, 1], trials.flashes, find_letters(trials))
    assert calibration.reliability == USUAL_RELIABILITY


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


def test_true_letters_are_told_from_regrouped_sequences():
    trials = speller_trials(20, 6)
    row = tables(trials)["speller"].set_index("sequences").loc[2]
    first = np.arange(720) % 36 < 12
    short = replace(trials, data=trials.data[first], flashes=trials.flashes[first])
    assert (row["selections"], row["letters"]) == (60, 20)
    assert row["letters_correct"] == tables(short)["speller"]["correct"].iloc[-1]


def test_false_and_missed_selections_are_counted_apart():
    trials = speller_trials(8, 10, effect=0)
    letter, attended = trials.flashes["letter"].to_numpy(), trials.flashes["label"].to_numpy().copy()
    trials.data[:, 0, 1] += 1.5 * attended * np.isin(letter, [0, 1, 2, 3, 5]) - 0.3  # 4 is missed, 5 is false
    trials.flashes.loc[letter >= 5, "label"] = 0
    found = tables(trials)
    assert found["speller"].iloc[-1][["selections", "missed", "idle", "false"]].tolist() == [5, 1, 3, 1]
    assert np.flatnonzero(found["letters"]["spelled"] == "").tolist() == [4, 6, 7]
    assert np.flatnonzero(found["letters"]["was_idle"]).tolist() == [5, 6, 7]
    assert tables(trials, idle=False)["speller"].iloc[-1][["missed", "false"]].tolist() == [0, 3]


def test_flashes_that_have_no_epoch_still_take_their_time():
    trials = speller_trials(6, 8)
    shown, kept = np.arange(288) % 48 + 1, np.random.default_rng(0).random(288) < 0.6
    thinned = replace(trials, data=trials.data[kept], flashes=trials.flashes.assign(shown=shown)[kept])
    whole, found = (
        tables(each)["speller"][["sequences", "flashes", "seconds"]] for each in (trials, thinned)
    )
    pd.testing.assert_frame_equal(found, whole)


def test_the_languages_context_is_what_was_decoded_and_not_the_labels(tmp_path):
    (words := tmp_path / "words.txt").write_text("abc abc def def ghi ghi")
    trials = speller_trials(30, 2)
    relabelled = replace(trials, flashes=trials.flashes.assign(label=trials.flashes["code"].isin([0, 3]) * 1))
    first, second = (tables(each, language=words)["letters"] for each in (trials, relabelled))
    pd.testing.assert_frame_equal(first[["spelled", "confidence"]], second[["spelled", "confidence"]])
    assert (first["likeliest"] != tables(trials)["letters"]["likeliest"]).any()


def test_the_only_wrong_letter_does_not_get_the_highest_confidence():
    """In the last letter, the user half attends to another item."""
    trials = speller_trials(10, 8, effect=0)
    labels, codes = trials.flashes["label"].to_numpy(), trials.flashes["code"].to_numpy()
    last = (trials.flashes["letter"] == 9).to_numpy()
    meant = np.unique(codes[last & (labels == 1)])
    trials.data[:, 0, 1] += np.where(last, 1.6 * np.isin(codes, meant // 3 * 3 + (meant + 1) % 3), 3 * labels)
    cross = validation(trials, quick(methods=["bayesian_lda"]))
    found = cross.run()["bayesian_lda"]
    given = cross.design.calibrated(found.calibrations), found.scores, Spelling(), cross.design.pace
    letters = pd.DataFrame(speller_tables(trials, *given)["letters"])
    assert np.flatnonzero(letters["spelled"] != letters["target"]).tolist() == [9]
    assert letters["confidence"].idxmin() == 9


def test_cross_validation_states_what_a_frequent_slipper_gets_right():
    trials = speller_trials(18, 10, effect=0)
    trials.data[:, 0, 1] = slipping(7)[0]
    cross = validation(trials, quick(methods=["bayesian_lda"]))
    found = cross.run()["bayesian_lda"]
    given = cross.design.calibrated(found.calibrations), found.scores, Spelling(), cross.design.pace
    row = speller_tables(trials, *given)["speller"][-1]
    assert row["correct"] == 11
    assert row["confidence"] == pytest.approx(row["accuracy"], abs=0.12)
