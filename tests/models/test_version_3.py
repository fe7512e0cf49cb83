"""A simulated user's model in format version 3, which adds latencies. Never write it again."""

from pathlib import Path

import numpy as np
import pandas as pd

import p300sda

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_3"


def test_a_model_with_latencies():
    model = p300sda.load_model(FIXTURES / "model.npz")
    assert len(model.scorer.latency_coef) > 1
    scores = model.predict(FIXTURES.parent / "version_1" / "recording.dat").flashes["score"]
    np.testing.assert_allclose(scores, pd.read_csv(FIXTURES / "scores.csv")["score"], atol=1e-6)
