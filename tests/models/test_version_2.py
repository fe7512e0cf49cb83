"""Files of version 2, trained on version 1's simulated recording. Later releases must open them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import p300sda
from p300sda.classifiers.metrics import auc
from p300sda.models.prior import load_prior
from p300sda.recordings import Preprocessing, subject_from_files
from p300sda.study.batch.columns import OPTIONAL_TABLES
from tests.models.replay import read_dat, rises

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_2"
RECORDING = FIXTURES.parent / "version_1" / "recording.dat"


def test_model():
    model, expected = (
        p300sda.load_model(FIXTURES / "model.npz"),
        pd.read_csv(FIXTURES / "scores.csv")["score"],
    )
    prediction = model.predict(RECORDING)
    np.testing.assert_allclose(prediction.flashes["score"], expected, atol=1e-6)
    assert (prediction.text, prediction.auc) == ("OK", None)  # it knows its training EEG
    parameters, signal, states = read_dat(RECORDING)
    stream = model.stream(
        parameters["ChannelNames"][1:], float(parameters["SamplingRate"][0].removesuffix("Hz"))
    )
    np.testing.assert_allclose(stream.push(signal, rises(states["StimulusCode"])), expected, atol=1e-6)
    assert len(stream.items) == 36


def test_prior(tmp_path):
    saved = load_prior(FIXTURES / "prior.npz", settings := Preprocessing(high_hz=7, rate_hz=16, causal=True))
    (other_bytes := tmp_path / "other.dat").write_bytes(
        RECORDING.read_bytes().replace(b"Display", b"display")
    )
    trials = p300sda.load_trials(subject := subject_from_files([other_bytes], {}), settings)
    assert auc(saved.prior.scorer(trials.data), trials.flashes["label"].to_numpy()) > 0.6
    with pytest.raises(p300sda.InputError, match="the two share EEG"):
        saved.require_apart(subject, trials)


def test_results(tmp_path):
    """Of two other simulated subjects, with every optional table."""
    results = p300sda.load_results(FIXTURES / "results")
    assert all(len(getattr(results, name)) for name in OPTIONAL_TABLES)
    folds = results.scores("simulated", "sim01").groupby("fold")
    aucs = [auc(fold["score_autosda"].to_numpy(), fold["label"].to_numpy()) for _, fold in folds]
    assert np.mean(aucs) == pytest.approx(results.subjects["auc"][0])
    assert results.evoked(condition="first")["difference"].data.shape == (4, 8)
    p300sda.report.write_report(results, tmp_path)
    assert "sim02" in (tmp_path / "report.html").read_text(encoding="utf-8")
