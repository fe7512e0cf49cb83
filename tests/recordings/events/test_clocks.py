"""When a flash came: BCI2000's states, event files on either clock, and markers that lag."""

import mne
import numpy as np
import pandas as pd
import pytest

from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    frame_of,
    load,
    raw_of,
    refusal,
    save_fif,
    save_mat,
    simulated,
    trigger_of,
)

RUN = simulated()
LISTED = EVENTS | {"file": "e.csv"}


def state(values, width):
    held = np.zeros(RUN.signal.shape[1])
    held[RUN.onsets[:, None] + np.arange(width)] = np.broadcast_to(values, 48)[:, None]
    return held


def list_events(folder, **onsets):
    pd.DataFrame(onsets | {"value": RUN.labels + 1}).to_csv(folder / "e.csv", index=False)


@pytest.mark.parametrize("onsets", ["StimulusBegin", "Flashing"])
def test_an_export_whose_code_lingers_has_its_onsets_in_another_state(tmp_path, onsets):
    states = {"StimulusCode": state(RUN.labels + 1, 48), "StimulusType": state(RUN.labels, 48)}
    save_mat(tmp_path / "s.mat", trig=None, states=states | {onsets: state(1, 8)})
    assert_is_the_simulated(load(tmp_path, "s.mat", events={}))


def test_an_exports_phase_parts_letters_that_have_no_pause(tmp_path):
    phase = state(2, 48)
    phase[RUN.onsets[12] - 8 : RUN.onsets[12]] = 3
    states = {"StimulusCode": state(RUN.codes, 8), "StimulusType": state(RUN.labels, 8)}
    save_mat(tmp_path / "s.mat", trig=None, PhaseInSequence=phase, **states)
    assert load(tmp_path, "s.mat", events={}).flashes["letter"].tolist() == [0] * 12 + [1] * 12 + [2] * 24


@pytest.mark.parametrize(("column", "per_sample"), [("sample", 1), ("onset", 1 / 256)])
@pytest.mark.parametrize(("clock", "first"), [("start", 0), ("recording", 300)])
def test_onsets_that_fit_both_clocks_need_the_key(tmp_path, column, per_sample, clock, first):
    raw = mne.io.RawArray(raw_of(RUN).get_data(), raw_of(RUN).info, first_samp=300, verbose="error")
    save_fif(tmp_path / "s.fif", raw)
    list_events(tmp_path, **{column: (RUN.onsets + first) * per_sample})
    assert "clock starts at 1.172 s" in refusal(tmp_path, "s.fif", events=LISTED)
    assert_is_the_simulated(load(tmp_path, "s.fif", events=LISTED | {"clock": clock}))


@pytest.mark.parametrize("listed_from_s", [0, 500])
def test_onsets_that_fit_one_clock_need_no_key(tmp_path, listed_from_s):
    frame = frame_of(RUN).drop(columns="marker")
    frame.assign(time=frame["time"] + 500).to_csv(tmp_path / "s.csv", index=False)
    list_events(tmp_path, onset=RUN.onsets / 256 + listed_from_s)
    assert_is_the_simulated(load(tmp_path, "s.csv", events=LISTED), atol=1e-3)


def test_a_known_lag_is_taken_out_of_markers_and_of_epochs(tmp_path):
    save_mat(tmp_path / "s.mat", trig=np.roll(trigger_of(RUN), 32))
    trials = load(tmp_path, "s.mat", events=EVENTS | {"shift_s": -0.125})
    assert_is_the_simulated(trials)
    np.savez(tmp_path / "e.npz", X=trials.data, y=RUN.labels + 1, fs=32)
    early = load(tmp_path, "e.npz", events=EVENTS | {"source": "y", "shift_s": 0.125})
    np.testing.assert_array_equal(early.data, trials.data[..., 4:])
