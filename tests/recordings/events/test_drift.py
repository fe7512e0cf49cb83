"""An event file whose clock is not the amplifier's."""

import re

import numpy as np
import pandas as pd
import pytest

from p300sda.errors import InputError
from p300sda.recordings.events.drift import require_no_drift, responses_of
from p300sda.recordings.recording import Recording
from p300sda.recordings.simulation import simulate_run
from tests.recordings.lab import EVENTS, load, refusal, save_mat

RUN = simulate_run("DRIFT", channels=8, sequences=15, subject=(1,))
ROWS = list(range(8))
ONSETS = RUN.onsets + np.random.default_rng(0).uniform(-0.5, 0.5, len(RUN.onsets))


@pytest.mark.parametrize("ratio", [0.997, 1.0015])
def test_a_drift_is_refused_with_the_ratio_that_mends_it(ratio):
    with pytest.raises(InputError, match="clock_ratio") as caught:
        require_no_drift([responses_of(Recording(RUN.signal, 256), ROWS, ONSETS * ratio, RUN.labels)])
    found = float(re.search(r"clock_ratio: ([\d.]+)", str(caught.value))[1])
    assert abs(found - ratio) * ONSETS[-1] / 256 < 0.05  # seconds, at the last flash


def test_right_onsets_pass_as_do_a_lag_no_response_and_mains_hum():
    time_s = np.arange(RUN.signal.shape[1]) / 256
    hum = 300 * np.sin(2 * np.pi * 48.1 * time_s)  # 0.2% from the flashes' ninth harmonic
    for signal, onsets in (
        (RUN.signal, ONSETS),
        (RUN.signal, ONSETS + 30),
        (RUN.signal + hum, ONSETS),
        (RUN.signal, ONSETS * 0.96),
        (0 * RUN.signal, ONSETS),
        (RUN.signal, ONSETS[:3]),
    ):
        assert (
            require_no_drift([responses_of(Recording(signal, 256), ROWS, onsets, RUN.labels[: len(onsets)])])
            is None
        )


def weak_run(seed, size):
    """Two minutes of white noise on two channels, with a small wave after each of 190 jittered flashes."""
    chance = np.random.default_rng(seed)
    onsets = 200 + chance.uniform(0.52, 0.68, 190).cumsum() * 128
    signal = chance.normal(size=(2, 120 * 128))
    signal[:, onsets.astype(int)[:, None] + np.arange(20, 52)] += size * np.sin(np.arange(32) * np.pi / 16)
    return signal, onsets, (chance.random(190) < 0.15).astype(int)


def test_runs_too_weak_to_show_a_drift_show_it_together(tmp_path):
    for number in range(6):
        signal, onsets, labels = weak_run(number, 0.065)
        require_no_drift([responses_of(Recording(signal, 128), [0, 1], onsets * 1.0025, labels)])
        np.savez(tmp_path / f"run{number}.npz", eeg=signal, fs=128)
        listing = pd.DataFrame({"onset": onsets / 128 * 1.0025, "kind": labels + 1})
        listing.to_csv(tmp_path / f"run{number}.csv", index=False)
    message = refusal(tmp_path, "run{run}.npz", events=EVENTS | {"file": "{recording}.csv"})
    assert float(re.search(r"clock_ratio: ([\d.]+)", message)[1]) == pytest.approx(1.0025, abs=4e-4)


def test_times_cannot_be_placed_after_lost_samples_of_unknown_length():
    counter = np.arange(RUN.signal.shape[1]) % 256
    signal = np.delete(np.vstack([RUN.signal, counter]), np.s_[9000:9300], axis=1)
    for stamps_s in (None, 1.7e9 + np.arange(signal.shape[1]) / 256):
        recording = Recording(signal, 256, [*RUN.channels, "Counter"], stamps_s=stamps_s)
        with pytest.raises(InputError, match="samples were lost"):
            responses_of(recording, ROWS, ONSETS, RUN.labels)


def test_the_key_that_the_refusal_names_puts_the_flashes_back(tmp_path):
    save_mat(tmp_path / "s.mat", RUN, trig=None)
    listing = pd.DataFrame({"onset_ms": RUN.onsets / 0.256 * 0.998, "kind": RUN.labels + 1})
    listing.to_csv(tmp_path / "events.csv", index=False)
    events = EVENTS | {"file": "events.csv"}
    ratio = float(re.search(r"clock_ratio: ([\d.]+)", refusal(tmp_path, "s.mat", events=events))[1])
    onsets_s = load(tmp_path, "s.mat", events=events | {"clock_ratio": ratio}).flashes["onset_s"]
    assert np.abs(onsets_s - RUN.onsets / 256).max() < 0.05
    assert len(load(tmp_path, "s.mat", events=events | {"clock_ratio": 1}).flashes) == len(RUN.onsets)
