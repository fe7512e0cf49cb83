import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from p300sda.speller.calibration import Calibration, SummedScores
from p300sda.speller.decoding import decode
from p300sda.speller.language import first_context
from p300sda.speller.overlap import Overlap

LIT, ONSETS_S = np.tile(np.eye(4, dtype=bool), (8, 1)), np.arange(32) * 0.2
SUMMED = Calibration(SummedScores(np.array(2.0), np.array(1.0)), 0.9)  # N(0, 1) and N(2, 1)


def decoded(scores, detect_idle=True):
    return decode(SUMMED, scores, LIT[: len(scores)], ONSETS_S, first_context("ABCD"), detect_idle)


def test_probabilities_follow_from_bayes_rule():
    scores = np.random.default_rng(0).normal(0.5, size=8)
    items = stats.norm(2 * LIT[:8].T).pdf(scores).prod(axis=1)
    idle = stats.norm().pdf(scores).prod()
    decoding = decoded(scores)
    assert_allclose(decoding.probabilities[-1], items / items.sum())
    assert_allclose(decoding.idleness[-1], idle / (idle + items.mean()))
    assert decoding.selection().confidence == pytest.approx(0.9 * items.max() / items.sum())


def test_an_idle_user_types_nothing_and_seldom_stops_early():
    letters = np.random.default_rng(0).normal(size=(300, 32))
    assert np.mean([decoded(scores).selection().item is not None for scores in letters]) < 0.02
    assert np.mean([decoded(scores).stop(0.95) is not None for scores in letters]) < 0.05
    assert np.mean([decoded(scores, detect_idle=False).stop(0.95) is not None for scores in letters]) > 0.5
    assert np.mean([decoded(scores + 2 * LIT[:, 1]).selection().item == 1 for scores in letters]) > 0.97


def test_a_calibration_is_stored_as_arrays_and_checked_when_restored():
    overlap = Overlap(np.array(0.0), np.eye(10)[0], np.array(0.2), np.zeros(4), np.array(1.0))
    for calibration in (SUMMED, Calibration(overlap)):
        header, arrays = calibration.stored()
        before, after = (
            each.decoder.log_likelihoods(ONSETS_S, LIT, ONSETS_S)
            for each in (calibration, Calibration.restored(header, arrays))
        )
        assert_allclose(before, after)
    for damage in ({"decoder.variance": np.array(-1.0)}, {"decoder.effects": np.ones(5)}):
        with pytest.raises(ValueError, match=r"sense|mismatch"):
            Calibration.restored(header, arrays | damage)
