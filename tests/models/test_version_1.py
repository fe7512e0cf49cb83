"""Files that the first release wrote, from simulated data. Every later release must open them as they are."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import p300sda
from p300sda.classifiers.metrics import auc
from p300sda.cli import execute
from p300sda.models.prior import load_prior
from p300sda.study import Pipeline

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_1"
PIPELINE = Pipeline(preprocessing={"high_hz": 7, "rate_hz": 16})


@pytest.mark.parametrize("method", ["autosda", "gsda_stop"])
def test_model(method):
    prediction = p300sda.load_model(FIXTURES / f"{method}.npz").predict(FIXTURES / "recording.dat")
    expected = pd.read_csv(FIXTURES / f"{method}.csv")
    np.testing.assert_allclose(prediction.flashes["score"], expected["score"], atol=1e-6)
    assert prediction.text == "OK"


def test_prior():
    saved = load_prior(FIXTURES / "prior.npz", PIPELINE.preprocessing)
    flashes = p300sda.load_model(FIXTURES / "autosda.npz").predict(FIXTURES / "recording.dat").flashes
    subject = p300sda.recordings.subject_from_files([FIXTURES / "recording.dat"], {})
    X, y = p300sda.load_trials(subject, PIPELINE.preprocessing).data, flashes["label"].to_numpy()
    assert auc(saved.prior.scorer(X), y) > 0.6
    assert p300sda.AutoSDA(prior=saved.prior).fit(X, y).coef_.any()


def test_results(tmp_path):
    results = p300sda.load_results(FIXTURES / "results")
    scores = results.scores("simulated", "sim01")
    aucs = [
        auc(fold["score_gsda_stop"].to_numpy(), fold["label"].to_numpy())
        for _, fold in scores.groupby("fold")
    ]
    assert np.mean(aucs) == pytest.approx(results.subjects["auc"][0])
    assert results.fit("simulated", "sim01", "gsda_stop").surface["rule"] == "l-hypersurface"

    folder = shutil.copytree(FIXTURES / "results", tmp_path / "results")
    assert execute(["report", str(folder)]) == 0
    assert "sim02" in (folder / "report.html").read_text(encoding="utf-8")
