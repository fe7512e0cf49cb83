import dataclasses
import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p300sda import InputError, limits
from p300sda.recordings import Preprocessing, load_trials
from p300sda.recordings.epochs.cutting import USED, cut_continuous
from p300sda.recordings.recording import Recording
from tests.recordings.lab import (
    assert_is_the_simulated,
    frame_of,
    load,
    plain_epochs,
    raw_of,
    refusal,
    save_fif,
    save_mat,
    simulated,
    subjects_of,
    trigger_of,
)

RUN = simulated()
N = RUN.signal.shape[1]
PAUSE = slice(10 * 256, 11 * 256)  # between the two letters' epochs


def each_letter_by_itself(signal, gap):
    first = plain_epochs(signal[:, : gap.start], RUN.onsets[:24])
    return np.concatenate([first, plain_epochs(signal[:, gap.stop :], RUN.onsets[24:] - gap.stop)])


@pytest.mark.parametrize("fault", ["noise", "rail", "step"])
@pytest.mark.parametrize("channels", [slice(None), slice(1, 2)])
def test_flashes_before_the_electrodes_came_off_are_as_if_cut_by_hand(tmp_path, fault, channels):
    signal = np.hstack([RUN.signal, simulated(run=2).signal, simulated(run=3).signal])
    off = signal[channels, N - 100 :]
    off[:] = {"noise": 1e8 * np.random.default_rng(0).normal(size=off.shape), "rail": 1e8, "step": off + 2e4}[
        fault
    ]
    save_mat(tmp_path / "s.mat", dataclasses.replace(RUN, signal=signal))
    trials = load(tmp_path, "s.mat")
    is_padding = fault == "rail" and channels == slice(None)
    cut = N - 100 if is_padding else RUN.onsets[-1] + 512
    np.testing.assert_allclose(trials.data, plain_epochs(RUN.signal[:, :cut], RUN.onsets), atol=1e-9)
    assert ("stands still" if is_padding else "electrode fault") in " ".join(trials.notes)


def test_an_electrode_that_is_off_for_most_flashes_spares_the_first(tmp_path):
    signal = RUN.signal.copy()
    signal[:, RUN.onsets[20] :] *= 1e6
    save_mat(
        tmp_path / "s.mat",
        eeg=signal,
        trig=trigger_of(dataclasses.replace(RUN, labels=np.arange(48) % 4 == 0)),
    )
    trials = load(tmp_path, "s.mat")
    assert len(trials.data) >= 12
    assert np.abs(trials.data).max() < 200


@pytest.mark.parametrize(
    ("value", "channels"), [(np.nan, slice(None)), (np.nan, 2), (np.inf, 0), (0.0, slice(None))]
)
def test_each_clean_stretch_is_filtered_by_itself(tmp_path, value, channels):
    signal = RUN.signal + 30_000  # a DC amplifier, so that zeros are a cliff
    gap = slice(PAUSE.start + 7, PAUSE.stop - 9)
    signal[channels, gap] = value
    save_mat(tmp_path / "s.mat", eeg=signal)
    np.testing.assert_allclose(load(tmp_path, "s.mat").data, each_letter_by_itself(signal, gap), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "duration_s"), [("boundary", 0), ("New Segment/", 0), ("EDGE boundary", 0), ("BAD_movement", 1)]
)
def test_every_kind_of_annotated_break_splits_the_filter(tmp_path, name, duration_s):
    signal = RUN.signal.copy()
    signal[:, PAUSE.start :] += 500
    raw = raw_of(RUN, signal)
    raw.annotations.append(10, duration_s, name)
    save_fif(tmp_path / "s.fif", raw)
    gap = slice(PAUSE.start, PAUSE.start + 256 * duration_s)
    np.testing.assert_allclose(load(tmp_path, "s.fif").data, each_letter_by_itself(signal, gap), atol=1e-6)


def test_dropped_flashes_are_counted_by_reason(tmp_path):
    raw = raw_of(RUN)
    raw.annotations.append([RUN.onsets[10] / 256, RUN.onsets[30] / 256], [0, 0.01], ["boundary", "BAD"])
    save_fif(tmp_path / "s.fif", raw.crop(tmax=RUN.onsets[-1] / 256 + 0.7))
    [row] = load(tmp_path, "s.fif").accounting.to_dict("records")
    counts = {"found": 48, "used": 35, "dropped_edge": 2, "dropped_break": 5, "dropped_bad_span": 6}
    assert row.items() >= ({"session": "1", "run": "1", "file": "s.fif"} | counts).items()


@given(
    st.lists(st.tuples(st.integers(0, N), st.integers(1, 200)), max_size=4),
    st.lists(st.integers(0, N), max_size=3),
)
def test_no_epoch_touches_a_nan_or_crosses_a_break(spans, breaks):
    signal = RUN.signal[:1].copy()
    for start, length in spans:
        signal[:, start : start + length] = np.nan
    clean = [
        np.isfinite(signal[0, at : at + 249]).all() and not any(at < cut <= at + 248 for cut in breaks)
        for at in RUN.onsets
    ]
    cut = cut_continuous(
        Recording(signal, 256.0, breaks=breaks), [0], RUN.onsets.astype(float), Preprocessing()
    )
    assert (cut.fate == USED).tolist() == clean
    assert np.isfinite(cut.data).all()


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 1e3, 1e9])
def test_the_unit_changes_nothing_but_the_scale(tmp_path, scale):
    signal = RUN.signal.copy()
    signal[1, RUN.onsets[40]] = 1e5
    save_mat(tmp_path / "a.mat", eeg=signal)
    save_mat(tmp_path / "b.mat", eeg=signal * scale)
    first, second = load(tmp_path, "a.mat"), load(tmp_path, "b.mat")
    np.testing.assert_allclose(second.data / scale, first.data, atol=1e-6)
    assert first.notes == second.notes
    assert len(first.data) < 48


def test_microvolts_where_volts_belong_and_a_stated_unit(tmp_path):
    save_fif(tmp_path / "s.fif", raw_of(RUN, RUN.signal * 1e6))
    save_mat(tmp_path / "s.mat", eeg=RUN.signal / 1e3)
    for trials in (load(tmp_path, "s.fif"), load(tmp_path, "s.mat", unit="mV")):
        assert_is_the_simulated(trials, atol=1e-6)
        assert trials.unit == "uV"


def test_flat_copied_and_huge_channels_are_named(tmp_path):
    signal = np.vstack([RUN.signal[:2], RUN.signal[0], np.full(N, 1234.5), 100 * RUN.signal[3]])
    save_mat(tmp_path / "s.mat", eeg=signal, channels=["Fz", "C3", "Cz", "C4", "Pz"])
    trials = load(tmp_path, "s.mat")
    assert not trials.data[:, 3].any()
    assert trials.notes[:2] == ("flat channel: C4", "channel Cz is a copy of Fz")
    assert trials.notes[2].startswith("channel Pz is over 10 times as large")
    signal[3] = np.nan
    save_mat(tmp_path / "s.mat", eeg=signal, channels=["Fz", "C3", "Cz", "C4", "Pz"])
    assert "channel C4 is mostly NaN" in refusal(tmp_path, "s.mat")
    assert load(tmp_path, "s.mat", exclude_channels=["c4"]).channels == ("Fz", "C3", "Cz", "Pz")


@pytest.mark.parametrize("rate_hz", [128.0, 240.0, 250.0, 500.0, 1000.0])
def test_samples_fall_exactly_at_onset_plus_k_over_32(tmp_path, rate_hz):
    run = simulated(rate_hz)
    tone = np.sin(2 * np.pi * 4 * np.arange(run.signal.shape[1]) / rate_hz)
    save_mat(tmp_path / "s.mat", run, eeg=np.tile(tone, (4, 1)))
    trials = load(tmp_path, "s.mat", {"low_hz": 1})
    expected = np.sin(2 * np.pi * 4 * (run.onsets[:, None] / rate_hz + np.arange(32) / 32))
    np.testing.assert_allclose(trials.data[:, 0], expected, atol=1e-3)  # a shift of 0.05 ms would show
    np.testing.assert_array_equal(trials.times_s, np.arange(32) / 32)


def test_the_rate_comes_from_the_file_or_the_manifest_and_they_must_agree(tmp_path):
    save_mat(tmp_path / "bare.mat", fs=None)
    assert 'Set "rate_hz"' in refusal(tmp_path, "bare.mat")
    assert_is_the_simulated(load(tmp_path, "bare.mat", rate_hz=256))
    save_mat(tmp_path / "s.mat")
    assert "sampled at 256 Hz" in refusal(tmp_path, "s.mat", rate_hz=512)


def test_channels_are_matched_by_name_between_runs(tmp_path):
    other = simulated(run=2)
    save_mat(tmp_path / "run1.mat")
    save_mat(tmp_path / "run2.mat", other, eeg=other.signal[::-1], channels=["c4", "CZ", "C3.", "fz"])
    trials = load(tmp_path, "run{run}.mat")
    np.testing.assert_allclose(trials.data[48:], plain_epochs(other.signal, other.onsets), atol=1e-9)
    assert load(tmp_path, "run{run}.mat", channels=["cz", "FZ"]).channels == ("Cz", "Fz")
    assert refusal(tmp_path, "run{run}.mat", channels=["Pz"]) == (
        'subject lab, run1.mat: no channel "Pz" (found Fz, C3, Cz, C4). Set "channels" in the manifest.'
    )
    for name in ("run0.mat", "run3.mat"):
        save_mat(tmp_path / name, eeg=2 * RUN.signal[:3], channels=RUN.channels[:3])
        assert '"C4"' in refusal(tmp_path, "run{run}.mat")
        (tmp_path / name).unlink()


@pytest.mark.parametrize("keys", [{"high_hz": 16}, {"high_hz": 12, "rate_hz": 20}])
def test_a_low_pass_at_or_above_the_new_nyquist_rate_is_refused(keys):
    with pytest.raises(InputError, match="below half of rate_hz"):
        Preprocessing(**keys)


def test_other_columns_are_never_features_by_default(tmp_path):
    noise = np.random.default_rng(0).normal(size=N)
    others = {
        "HEOG": noise,
        "Right AUX": noise,
        "AccX": noise,
        "X1": trigger_of(RUN, 9) == 2,
        "X2": np.arange(N) % 256,
        "X3": np.arange(N) // 16,
    }
    frame_of(RUN).assign(**{name: values * 1 for name, values in others.items()}).to_csv(
        tmp_path / "s.csv", index=False
    )
    trials = load(tmp_path, "s.csv")
    assert trials.channels == tuple(RUN.channels)
    assert "HEOG, Right AUX, AccX, X1, X2, X3" in trials.notes[0]
    assert load(tmp_path, "s.csv", channels=["Cz", "HEOG"]).channels == ("Cz", "HEOG")
    assert "would give a false AUC" in refusal(tmp_path, "s.csv", channels=["Cz", "marker"])


def test_a_nameless_trigger_and_clock_among_the_rows_are_found(tmp_path):
    save_mat(
        tmp_path / "s.mat",
        eeg=np.vstack([np.arange(N) / 256, RUN.signal, trigger_of(RUN, 8)]),
        trig=None,
        channels=None,
    )
    assert_is_the_simulated(load(tmp_path, "s.mat"))


def test_reference_and_baseline_agree_with_mne(tmp_path):
    save_fif(tmp_path / "s.fif", raw_of(RUN))
    events = np.column_stack([RUN.onsets, 0 * RUN.onsets, RUN.labels + 1])
    for reference in ("average", ["C4"]):
        raw = (
            raw_of(RUN)
            .filter(0.1, 12, method="iir", verbose="error")
            .set_eeg_reference(reference, verbose="error")
        )
        epochs = (
            mne.Epochs(raw, events, None, -0.25, 31 / 32, None, decim=8, verbose="error").get_data(
                verbose="error"
            )
            * 1e6
        )
        expected = epochs[..., 8:] - epochs[..., :8].mean(axis=2, keepdims=True)
        channels = RUN.channels if reference == "average" else RUN.channels[:3]
        trials = load(
            tmp_path, "s.fif", {"reference": reference, "baseline_s": [-0.25, 0]}, channels=channels
        )
        np.testing.assert_allclose(trials.data, expected[:, : len(channels)], atol=1e-9)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("CHANNELS", "4 channels"),
        ("SIGNAL_VALUES", "channels x samples"),
        ("FEATURES", "128 features"),
        ("TRIAL_VALUES", "flashes x features"),
    ],
)
def test_each_limit_refuses(tmp_path, monkeypatch, limit, words):
    save_fif(tmp_path / "s.fif", raw_of(RUN))
    monkeypatch.setattr(limits, limit, 3 if limit == "CHANNELS" else 100)
    message = refusal(tmp_path, "s.fif")
    assert words in message
    assert "over the limit" in message


def test_threads_get_the_same_trials_and_leave_mne_as_it_was(tmp_path, capfd):
    save_fif(tmp_path / "s.fif", raw_of(RUN))
    level = logging.getLogger("mne").level
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(load_trials, subjects_of(tmp_path, "s.fif") * 12))
    assert all(np.array_equal(trials.data, loaded[0].data) for trials in loaded)
    assert logging.getLogger("mne").level == level
    assert capfd.readouterr() == ("", "")


def test_imports_are_only_those_needed_and_no_cache_folder_is(tmp_path):
    np.savez(tmp_path / "a.npz", X=plain_epochs(RUN.signal, RUN.onsets), y=RUN.labels + 1, sfreq=32)
    save_fif(tmp_path / "b.fif", raw_of(RUN))
    subjects_of(tmp_path, ["{subject}.npz", "{subject}.fif"])
    script = """
import sys
from p300sda.recordings import load_manifest, load_trials
epochs, continuous = load_manifest("manifest.yaml").subjects()
assert continuous.files and not {"mne", "scipy"} & set(sys.modules)
assert len(load_trials(epochs).data) == 48 and "mne" not in sys.modules
assert len(load_trials(continuous).data) == 48 and "sklearn" not in sys.modules
assert "p300sda.jit" not in sys.modules
"""
    nowhere = str(tmp_path / "a.npz" / "not a folder")
    environment = {name: value for name, value in os.environ.items() if name != "MNE_USE_NUMBA"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr  # older MNE imports matplotlib, which reports on its own cache
