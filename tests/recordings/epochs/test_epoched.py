"""Data that arrives as epochs."""

import mne
import numpy as np
import pytest
import scipy.io

from tests.recordings.lab import EVENTS, load, plain_epochs, raw_of, refusal, simulated

RUN = simulated()
X = plain_epochs(RUN.signal, RUN.onsets)
LABELS = {"target": [1], "nontarget": [0]}


def mne_epochs(filtered=True, **options):
    raw = raw_of(RUN)
    if filtered:
        raw.filter(0.1, 12, method="iir", verbose="error")
    events = np.column_stack([RUN.onsets, 0 * RUN.onsets, RUN.labels + 1])
    return mne.Epochs(
        raw, events, {"standard": 1, "odd": 2}, -0.25, 1, None, preload=True, verbose="error", **options
    )


@pytest.mark.parametrize("decim", [1, 8])
@pytest.mark.parametrize("events", [EVENTS, {"target": ["odd"], "nontarget": ["standard"]}])
def test_mne_epochs_are_not_filtered_again_and_keep_their_onsets(tmp_path, events, decim):
    mne_epochs(decim=decim).save(tmp_path / "any name.fif", fmt="double", verbose="error")
    trials = load(tmp_path, "any name.fif", events=events)
    np.testing.assert_allclose(trials.data, X, atol=1e-9)
    np.testing.assert_allclose(trials.flashes["onset_s"], RUN.onsets / 256)
    assert trials.arrived_as_epochs
    assert trials.flashes["label"].tolist() == RUN.labels.tolist()


def test_eeglab_epochs_match_by_name_and_never_by_mnes_numbering(tmp_path):
    mne_epochs().export(tmp_path / "s.set", verbose="error")
    trials = load(
        tmp_path, "s.set", events={"target": ["odd"], "nontarget": ["standard"]}, epochs={"low_pass_hz": 12}
    )
    np.testing.assert_allclose(trials.data, X, atol=1e-4)
    assert trials.flashes["label"].tolist() == RUN.labels.tolist()
    assert "no marker matches" in refusal(tmp_path, "s.set")


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (1, 2, 0), (2, 1, 0)])
def test_the_axes_of_an_array_may_come_in_any_order(tmp_path, axes):
    np.savez(tmp_path / "s.npz", X=X.transpose(axes), y=RUN.labels, sfreq=32, ch_names=RUN.channels)
    trials = load(tmp_path, "s.npz", events=LABELS)
    np.testing.assert_array_equal(trials.data, X)
    np.testing.assert_array_equal(trials.times_s, np.arange(32) / 32)
    assert trials.flashes["onset_s"].isna().all()


@pytest.mark.parametrize(("axes", "rows"), [("channels-times", X), ("times-channels", X.swapaxes(1, 2))])
def test_flat_rows_get_codes_letters_and_onsets_from_the_manifest(tmp_path, axes, rows):
    scipy.io.savemat(tmp_path / "s.mat", {"x": rows.reshape(48, -1), "y": RUN.labels, "code": RUN.codes})
    epochs = {"axes": axes, "flash_interval_s": 0.2}
    trials = load(
        tmp_path,
        "s.mat",
        events=LABELS | {"codes": "code"},
        rate_hz=32,
        channel_names=RUN.channels,
        epochs=epochs,
        speller={"sequences": 2},
    )
    np.testing.assert_array_equal(trials.data, X)
    np.testing.assert_allclose(trials.flashes["onset_s"], 0.2 * np.arange(48))
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()
    assert trials.flashes["letter"].tolist() == [0] * 24 + [1] * 24


def test_fieldtrips_cells_of_trials(tmp_path):
    cells = {name: np.empty(48, object) for name in ("trial", "time")}
    for number, epoch in enumerate(X):
        cells["trial"][number], cells["time"][number] = epoch, np.arange(-4, 28) / 32
    data = cells | {"label": np.array(RUN.channels, object), "fsample": 32, "trialinfo": RUN.labels}
    scipy.io.savemat(tmp_path / "s.mat", {"data": data})
    trials = load(tmp_path, "s.mat", events=LABELS)
    np.testing.assert_array_equal(trials.data, X[..., 4:])
    assert (trials.channels, trials.flashes["label"].tolist()) == (tuple(RUN.channels), RUN.labels.tolist())


def test_unfiltered_epochs_do_not_alias_when_brought_to_the_pipelines_rate(tmp_path):
    times_s = np.arange(-64, 300) / 256
    slow, fast = (
        np.sin(2 * np.pi * times_s),
        np.cos(2 * np.pi * 64 * times_s),
    )  # picking samples makes 64 Hz a constant
    np.savez(tmp_path / "s.npz", X=np.tile(slow + fast, (48, 2, 1)), y=RUN.labels, times=times_s)
    np.testing.assert_allclose(
        load(tmp_path, "s.npz", events=LABELS).data[0, 0], np.sin(2 * np.pi * np.arange(32) / 32), atol=0.01
    )


def test_nan_in_epochs_is_refused_unless_the_manifest_drops_them(tmp_path):
    broken = X.copy()
    broken[5, 2, 7] = np.nan
    np.savez(tmp_path / "s.npz", X=broken, y=RUN.labels, sfreq=32, ch_names=RUN.channels)
    assert "NaN or infinite values in 1 epochs, first in epoch 6, channel Cz" in refusal(
        tmp_path, "s.npz", events=LABELS
    )
    trials = load(tmp_path, "s.npz", events=LABELS, epochs={"drop_nan": True})
    np.testing.assert_array_equal(trials.data, np.delete(X, 5, axis=0))
    assert trials.accounting[["found", "used", "dropped_bad_span"]].values.tolist() == [[48, 47, 1]]


def test_an_npz_never_unpickles(tmp_path):
    np.savez(tmp_path / "s.npz", X=X, y=np.array([{"a": 1}] * 48))
    assert "could run code" in refusal(tmp_path, "s.npz")
