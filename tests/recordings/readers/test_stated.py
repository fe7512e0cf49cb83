"""What files state beside their samples: pauses, parts, projections, and their markers' true values."""

import dataclasses
import gzip

import edfio
import mne
import numpy as np
import pytest
import scipy.io

from p300sda.recordings import load_trials
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers import read_recording
from tests.recordings.acquisition import save_bcipy, xdf, xdf_stream
from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    load,
    plain_epochs,
    raw_of,
    refusal,
    save_fif,
    simulated,
    subjects_of,
    trigger_of,
)

RUN = simulated()
N = RUN.signal.shape[1]


def read(path):
    return read_recording(path, Reading())


def test_a_recording_cannot_be_changed(tmp_path):
    save_fif(tmp_path / "s.fif", raw_of(RUN).crop(tmin=0.5))
    recording = read(tmp_path / "s.fif")
    with pytest.raises(dataclasses.FrozenInstanceError):
        recording.rate_hz = 1
    assert (recording.noting("a").notes, recording.notes, recording.first_sample) == (("a",), (), 128)


@pytest.mark.parametrize("trigger_hz", [64, 32])
def test_an_edf_trigger_keeps_its_values_whatever_its_scaling_and_rate(tmp_path, trigger_hz):
    values = np.arange(-5, 59.0)
    trigger = edfio.EdfSignal(values, trigger_hz, label="Trigger", physical_range=(-77, 1000))
    eeg = edfio.EdfSignal(RUN.signal[0, : 64 * 64 // trigger_hz], 64, label="Cz")
    edfio.Edf([eeg, trigger], annotations=[edfio.EdfAnnotation(0.5, None, "x")]).write(tmp_path / "s.edf")
    assert read(tmp_path / "s.edf").values_of("Trigger").tolist() == values.repeat(64 // trigger_hz).tolist()


def test_a_biosemi_pause_is_a_break_but_a_negative_trigger_is_none(tmp_path):
    status = np.full(256, 0b1001_0100 << 16) - 2**24  # a MK2 amplifier sets the sign bit
    status[np.r_[:64, 128:192]] |= 1 << 16
    for values, breaks in ((status, (128,)), (-1 * (np.arange(256) % 50 == 9), ())):
        channel = edfio.BdfSignal(values * 1.0, 64, label="Status", physical_range=(-(2**23), 2**23 - 1))
        edfio.Bdf([edfio.BdfSignal(RUN.signal[0, :256], 64, label="Cz"), channel]).write(tmp_path / "s.bdf")
        assert read(tmp_path / "s.bdf").breaks == breaks


def save_eeglab(path, data, events):
    fields = {"data": data, "nbchan": 4.0, "pnts": float(N), "trials": 1.0, "srate": 256.0, "xmin": 0.0}
    locations = np.array([(name,) for name in RUN.channels], [("labels", object)])
    events = np.array(events, [("latency", object), ("type", object)])
    scipy.io.savemat(path, {"EEG": fields | {"chanlocs": locations, "event": events}}, appendmat=False)


@pytest.mark.parametrize("name", ["s.set", "s.mat"])
def test_eeglabs_minus_99_is_a_break(tmp_path, name):
    cut = RUN.onsets[30] + 10
    save_eeglab(
        tmp_path / name,
        RUN.signal,
        sorted([*zip(RUN.onsets + 1.0, RUN.labels + 1.0, strict=True), (cut + 0.5, -99.0)]),
    )
    listed = {"source": "type", "onset": "latency", "onset_unit": "samples-from-1"} if name == "s.mat" else {}
    trials = load(tmp_path, name, events=EVENTS | listed)
    np.testing.assert_allclose(
        trials.data[-17:], plain_epochs(RUN.signal[:, cut:], RUN.onsets[31:] - cut), atol=1e-3
    )


def test_the_data_file_that_a_set_names_is_among_its_files(tmp_path):
    save_eeglab(tmp_path / "a.set", "b.fdt", [(1.0, "x"), (2.0, "y")])
    save_eeglab(tmp_path / "b.set", "b.fdt", [(1.0, "x"), (2.0, "y")])
    RUN.signal.T.astype("<f4").tofile(tmp_path / "b.fdt")
    assert subjects_of(tmp_path, "a.set")[0].files == (tmp_path / "a.set", tmp_path / "b.fdt")


def save_split(folder, epoched):
    raw = raw_of(RUN, np.tile(RUN.signal, 4))
    if not epoched:
        return raw.save(folder / "s_raw.fif", split_size=2**20 + 200_000, fmt="double", verbose="error")
    events = np.c_[RUN.onsets, 0 * RUN.onsets, RUN.labels + 1]
    epochs = mne.Epochs(raw, events, tmin=0, tmax=40, baseline=None, preload=True, verbose="error")
    return epochs.save(folder / "s-epo.fif", split_size="3MB", verbose="error")


@pytest.mark.parametrize("epoched", [False, True])
def test_a_split_fif_is_one_run_and_every_part_counts(tmp_path, epoched):
    parts = save_split(tmp_path, epoched)
    [subject] = subjects_of(tmp_path, "{subject}.fif")
    assert len(parts) > 2 and subject.files == tuple(parts)
    assert load_trials(subject).flashes["label"].tolist() == RUN.labels.tolist()
    before = subject.content_digests()
    parts[-1].write_bytes(parts[-1].read_bytes()[:-9000])
    assert subject.content_digests() != before
    assert f"its part {parts[-1].name} is truncated" in refusal(tmp_path, parts[0].name)
    parts[-1].unlink()
    assert f"its part {parts[-1].name} is missing" in refusal(tmp_path, parts[0].name)


def test_a_pending_projection_of_epochs_is_applied(tmp_path):
    events = np.c_[RUN.onsets, 0 * RUN.onsets, RUN.labels + 1]
    raw = raw_of(RUN).set_eeg_reference(projection=True, verbose="error")
    epochs = mne.Epochs(raw, events, tmin=0, tmax=1, baseline=None, proj=False, verbose="error")
    save_fif(tmp_path / "s-epo.fif", epochs)
    stored = epochs.get_data(verbose="error")
    expected = stored - stored.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(read(tmp_path / "s-epo.fif").signal, expected, atol=1e-11)


def eeg_stream(signal=RUN.signal, labels=RUN.channels, kind="EEG"):
    return xdf_stream(1, 50 + np.arange(N) / 256, signal.T, labels, type=kind, nominal_srate=256)


def test_xdf_markers_that_declare_the_eegs_rate_may_repeat_and_be_zero(tmp_path):
    markers = xdf_stream(2, 50 + RUN.onsets / 256, RUN.labels[:, None], type="Markers", nominal_srate=256)
    (tmp_path / "s.xdf").write_bytes(xdf(eeg_stream(kind="Data"), markers))
    assert_is_the_simulated(load(tmp_path, "s.xdf", events={"target": 1, "nontarget": 0}), 1e-4)


def test_a_sampled_xdf_trigger_gives_one_marker_for_each_pulse(tmp_path):
    trigger = xdf_stream(
        2, 50 + np.arange(N) / 256, trigger_of(RUN, 8)[:, None], type="stim", nominal_srate=256
    )
    (tmp_path / "s.xdf").write_bytes(xdf(eeg_stream(), trigger))
    assert_is_the_simulated(load(tmp_path, "s.xdf"), 1e-4)


def test_the_channels_of_a_compressed_xdfs_markers_give_labels_and_codes(tmp_path):
    rows = [["flash", str(code), str(label + 1)] for code, label in zip(RUN.codes, RUN.labels, strict=True)]
    content = xdf(
        eeg_stream(), xdf_stream(2, 50 + RUN.onsets / 256, rows, ["what", "row", "class"], type="Markers")
    )
    (tmp_path / "day.1.xdf.gz").write_bytes(gzip.compress(content))
    trials = load(tmp_path, "day.1.xdf.gz", events=EVENTS | {"source": "class", "codes": "row"})
    assert_is_the_simulated(trials, 1e-4)
    assert trials.flashes["code"].tolist() == RUN.codes.tolist()
    (tmp_path / "day.1.xdf.gz").write_bytes(gzip.compress(content[:-3]))
    assert "truncated" in refusal(tmp_path, "day.1.xdf.gz")


@pytest.mark.parametrize("chunk", [32, 128])
def test_xdf_chunks_stamped_early_or_late_are_no_breaks_but_a_dropout_is(tmp_path, chunk):
    true_s = 50 + np.arange(N) / 256.1 + 0.1 * (np.arange(N) >= 5120)
    stamps_s = true_s + np.random.default_rng(0).uniform(-0.01, 0.01, N).repeat(chunk)[:N]
    eeg = xdf_stream(1, stamps_s, RUN.signal.T, type="EEG", nominal_srate=256)
    (tmp_path / "s.xdf").write_bytes(
        xdf(eeg, xdf_stream(2, true_s[RUN.onsets], RUN.labels[:, None], type="Markers"))
    )
    recording = read(tmp_path / "s.xdf")
    assert recording.breaks == (5120,)
    np.testing.assert_allclose(recording.annotations["Markers"].positions, RUN.onsets, atol=2)


def test_a_unicorns_motion_is_no_eeg_and_its_counter_shows_lost_samples(tmp_path):
    noise = np.random.default_rng(0).normal(size=(17, N))
    counter = np.arange(N) + 7 * (np.arange(N) >= 1000)
    (tmp_path / "s.xdf").write_bytes(
        xdf(eeg_stream(np.vstack([noise[:15], counter, np.ones(N)]), (), "Data"))
    )
    recording = read(tmp_path / "s.xdf")
    assert (recording.not_eeg, recording.breaks) == ({f"Ch{number}" for number in range(9, 18)}, (1000,))
    (tmp_path / "s.xdf").write_bytes(xdf(eeg_stream(noise, (), "Data")))
    assert not read(tmp_path / "s.xdf").not_eeg


def test_bcipys_triggers_count_from_the_eegs_offset(tmp_path):
    (tmp_path / "anna").mkdir()
    save_bcipy(tmp_path / "anna/raw_data.csv", RUN, ("nontarget", "target"))
    keys = {"files": "{subject}/*", "events": {"target": "target", "nontarget": "nontarget"}}
    [subject] = subjects_of(tmp_path, **keys)
    assert [path.name for path in subject.files] == ["raw_data.csv", "triggers.txt"]
    assert_is_the_simulated(load_trials(subject), 1e-3)
    keys["events"] |= {"source": "symbol", "labels": "type", "codes": list("ABCDEFGHIJKL")}
    assert load(tmp_path, **keys).flashes["code"].tolist() == RUN.codes.tolist()
    (tmp_path / "anna/triggers.txt").write_text("A target 3.0\nB target\n")
    assert "line 2 of triggers.txt" in refusal(tmp_path, **keys)
    (tmp_path / "anna/triggers.txt").write_text("A target 3.0\noffset offset_correction 6.2\n")
    assert "BciPy 1" in refusal(tmp_path, **keys)


@pytest.fixture
def from_moabb(tmp_path, monkeypatch):
    """Makes the one subject of a MOABB data set whose loader returns `raws[0]`."""
    datasets = pytest.importorskip("moabb.datasets")

    def subject(raws, interval):
        class Offline(datasets.base.BaseDataset):
            def __init__(self):
                super().__init__([1], 1, {"Target": 2, "NonTarget": 1}, "Offline", interval, "p300")

            def data_path(self, *args, **kwargs):
                raise AssertionError("this would download from the original host, whatever MOABB's settings")

            def _get_single_subject_data(self, subject):
                return {"0": {"0": raws[0].copy()}}

        monkeypatch.setattr(datasets, "Offline", Offline, raising=False)
        return subjects_of(tmp_path, moabb="Offline", events={})[0]

    return subject


@pytest.mark.parametrize("interval", [[-4, 1], [0.3, 0.8]])
def test_moabbs_interval_moves_no_flash_and_its_data_is_digested(from_moabb, interval):
    raws = [raw_of(RUN, stim=True)]
    subject = from_moabb(raws, interval)
    assert_is_the_simulated(load_trials(subject))
    before = subject.content_digests()
    assert subject.content_digests() == before
    raws[0] = raw_of(simulated(run=2), stim=True)
    assert subject.content_digests() != before


@pytest.mark.parametrize("gap", [0, 3])
def test_epochs_that_moabb_lays_end_to_end_are_epochs_again(from_moabb, gap):
    epochs = plain_epochs(RUN.signal, RUN.onsets - 64)
    laid = np.pad(epochs, [(0, 0), (0, 0), (0, gap)]).swapaxes(0, 1).reshape(4, -1)
    run = dataclasses.replace(RUN, signal=laid, rate_hz=32.0, onsets=8 + (32 + gap) * np.arange(48))
    trials = load_trials(from_moabb([raw_of(run, names=("NonTarget", "Target"))], [0, 0.5]))
    np.testing.assert_allclose(trials.data, epochs[..., 8:])
    assert trials.flashes["label"].tolist() == RUN.labels.tolist()
    assert trials.flashes["onset_s"].isna().all()
