import re

import numpy as np

from p300sda.recordings import Preprocessing
from p300sda.recordings.epochs.transients import without_transients
from tests.recordings import lab
from tests.recordings.audit.runs import load, sound, with_signal

RUN = sound()
EPOCHS = lab.plain_epochs(RUN.signal, RUN.onsets)


def test_ordinary_epochs_with_their_blinks_are_left_exactly_as_they_are(tmp_path):
    np.testing.assert_allclose(load(tmp_path, RUN).data, EPOCHS, atol=1e-9)


def test_the_eeg_on_top_of_a_ringing_amplifier_is_recovered(tmp_path):
    seconds = np.arange(RUN.signal.shape[1]) / 256
    ringing = 3000 * np.exp(-seconds / 12) * np.cos(2 * np.pi * 0.12 * seconds)
    trials = load(tmp_path, with_signal(RUN, RUN.signal + np.outer(np.linspace(0.8, 1.2, 6), ringing)))
    assert len(trials.data) == 288
    assert trials.data.std() < 4 * EPOCHS.std()  # some 40 times, left alone
    assert np.corrcoef(np.diff(trials.data[:72]).ravel(), np.diff(EPOCHS[:72]).ravel())[0, 1] > 0.95
    assert "transient" in trials.notes[0]


def test_no_epoch_bears_on_another_and_the_unit_on_none():
    epochs = EPOCHS[:20] + np.outer(np.arange(20) % 2, np.linspace(500, 900, 32))[:, None]
    together, mended = without_transients(epochs, Preprocessing())
    assert mended.tolist() == [False, True] * 10
    alone = [without_transients(1e-6 * epoch[None], Preprocessing())[0][0] for epoch in epochs]
    np.testing.assert_allclose(1e6 * np.array(alone), together, atol=1e-8)


def test_a_narrow_band_or_a_short_epoch_is_not_taken_for_a_transient(tmp_path):
    for settings in (
        {"high_hz": 2},
        {"tmax_s": 0.2},
        {"tmin_s": 0.3, "tmax_s": 0.33},
        {"tmax_s": 0.5, "high_hz": 6},
    ):
        assert load(tmp_path, RUN, preprocessing=settings).notes == ()


def test_a_channel_that_sticks_for_most_of_a_run_is_named_with_the_time(tmp_path):
    signal = RUN.signal.copy()
    signal[1, -50 * 256 :] = 187500
    assert re.match(
        r"C3 is stuck at one value for (49|50)", load(tmp_path, with_signal(RUN, signal)).notes[0]
    )
