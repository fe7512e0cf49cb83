"""Simulated recordings, and the plain ways to write and to epoch them that the tests compare with."""

import functools

import mne
import numpy as np
import pandas as pd
import pytest
import scipy.io
import yaml

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing, load_manifest, load_trials
from p300sda.recordings.simulation import simulate_run
from tests.recordings.acquisition import xdf, xdf_stream

EVENTS = {"target": [2], "nontarget": [1]}


@functools.cache
def simulated(rate_hz=256.0, run=1):
    """48 flashes in two letters on Fz, C3, Cz and C4. Never change its arrays."""
    return simulate_run("AN", channels=4, sequences=2, run=run, rate_hz=rate_hz)


def trigger_of(run, width=1):
    trigger = np.zeros(run.signal.shape[1])
    trigger[run.onsets[:, None] + np.arange(width)] = run.labels[:, None] + 1
    return trigger


def raw_of(run, signal=None, stim=False, names=("1", "2")):
    volts = 1e-6 * (run.signal if signal is None else signal)
    if stim:
        info = mne.create_info([*run.channels, "Status"], run.rate_hz, ["eeg"] * len(volts) + ["stim"])
        return mne.io.RawArray(np.vstack([volts, trigger_of(run, 8)]), info, verbose="error")
    raw = mne.io.RawArray(volts, mne.create_info(run.channels, run.rate_hz, "eeg"), verbose="error")
    return raw.set_annotations(mne.Annotations(run.onsets / run.rate_hz, 0, np.array(names)[run.labels]))


def frame_of(run):
    columns = {"time": np.arange(run.signal.shape[1]) / run.rate_hz} | dict(
        zip(run.channels, run.signal.round(4), strict=True)
    )
    return pd.DataFrame(columns | {"marker": trigger_of(run).astype(int)})


def plain_epochs(signal, onsets, rate_hz=256):
    """The paper's preprocessing, as a script would do it at a rate that 32 divides."""
    filtered = mne.filter.filter_data(signal, rate_hz, 0.1, 12, method="iir", verbose="error")
    return np.stack([filtered[:, onset : onset + rate_hz : rate_hz // 32] for onset in onsets])


def save_mat(path, run=None, **changes):
    run = run or simulated()
    variables = {"eeg": run.signal, "trig": trigger_of(run), "fs": run.rate_hz, "channels": run.channels}
    scipy.io.savemat(
        path, {name: value for name, value in (variables | changes).items() if value is not None}
    )


def save_fif(path, raw):
    raw.save(path, fmt="double", verbose="error")


def save_xdf(path, run, stamps_s, marker_stamps_s):
    eeg = xdf_stream(1, stamps_s, run.signal.T, run.channels, type="EEG", nominal_srate=run.rate_hz)
    path.write_bytes(
        xdf(eeg, xdf_stream(2, marker_stamps_s, (run.labels[:, None] + 1).astype(str), type="Markers"))
    )


def subjects_of(folder, files=None, **keys):
    entry = {"events": EVENTS} | ({"files": files} if files else {}) | keys
    (folder / "manifest.yaml").write_text(yaml.safe_dump({"datasets": {"lab": entry}}))
    return load_manifest(folder / "manifest.yaml").subjects()


def load(folder, files=None, preprocessing=None, **keys):
    return load_trials(subjects_of(folder, files, **keys)[0], Preprocessing(**preprocessing or {}))


def refusal(folder, files=None, **keys):
    with pytest.raises(InputError) as caught:
        load(folder, files, **keys)
    return str(caught.value)


def assert_is_the_simulated(trials, atol=1e-9, run=None):
    run = run or simulated()
    np.testing.assert_allclose(trials.data, plain_epochs(run.signal, run.onsets), atol=atol, rtol=0)
    assert trials.flashes["label"].tolist() == run.labels.tolist()
    np.testing.assert_allclose(trials.flashes["onset_s"], run.onsets / run.rate_hz, atol=1e-4)
    assert trials.accounting["found"].sum() == trials.accounting["used"].sum() == len(run.onsets)
