"""One simulated recording, written to each format, gives the same epochs back."""

import dataclasses
import sys

import edfio
import hdf5storage
import mne
import mne_bids
import numpy as np
import pytest
import scipy.io

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing, load_trials
from p300sda.recordings.simulation import write_bci2000
from tests.recordings.acquisition import save_openvibe
from tests.recordings.lab import (
    EVENTS,
    assert_is_the_simulated,
    frame_of,
    load,
    plain_epochs,
    raw_of,
    refusal,
    save_fif,
    save_mat,
    save_xdf,
    simulated,
    subjects_of,
    trigger_of,
)

RUN = simulated()
N = RUN.signal.shape[1]
# EDF holds whole seconds.
WHOLE = dataclasses.replace(RUN, signal=RUN.signal[:, : N // 256 * 256])


def export(path, run=WHOLE, **options):
    mne.export.export_raw(path, raw_of(run, **options), verbose="error")


def save_bdf(path):
    status = trigger_of(WHOLE, 8).astype(np.int32) | 1 << 16 | 1 << 20
    signals = [
        edfio.BdfSignal(row, 256, label=name, physical_dimension="uV")
        for name, row in zip(RUN.channels, WHOLE.signal, strict=True)
    ]
    whole_range = (-(2**23), 2**23 - 1)
    edfio.Bdf(
        [*signals, edfio.BdfSignal(status.astype(float), 256, label="Status", physical_range=whole_range)]
    ).write(path)


def save_v73(path):
    content = {"eeg": WHOLE.signal.T, "trig": trigger_of(WHOLE), "fs": 256.0, "channels": list(RUN.channels)}
    hdf5storage.savemat(str(path), {"study": {"run": content}}, store_python_metadata=False)


def save_clocked_xdf(path):
    save_xdf(path, WHOLE, 500 + np.arange(WHOLE.signal.shape[1]) / 256, 500 + RUN.onsets / 256)


WRITERS = {  # file: (writer, tolerance in microvolts)
    "s.edf": (export, 5e-3),
    "s.bdf": (save_bdf, 1e-4),
    "s.vhdr": (lambda path: export(path, names=("Stimulus/S  1", "Stimulus/S  2")), 1e-4),
    "s.set": (export, 1e-4),
    "annotated.fif": (lambda path: save_fif(path, raw_of(WHOLE)), 1e-9),
    "triggered.fif.gz": (lambda path: save_fif(path, raw_of(WHOLE, stim=True)), 1e-9),
    "s.dat": (lambda path: write_bci2000(path, WHOLE), 2e-2),
    "v5.mat": (lambda path: save_mat(path, WHOLE), 1e-9),
    "transposed.mat": (lambda path: save_mat(path, WHOLE, eeg=WHOLE.signal.T), 1e-9),
    "nested.mat": (
        lambda path: scipy.io.savemat(
            path,
            {
                "a": {
                    "fs": 256,
                    "b": {"eeg": WHOLE.signal, "trig": trigger_of(WHOLE)},
                    "channels": np.array(RUN.channels, object),
                }
            },
        ),
        1e-9,
    ),
    "v73.mat": (save_v73, 1e-9),
    "s.npz": (
        lambda path: np.savez(
            path, data=WHOLE.signal, stim=trigger_of(WHOLE), sfreq=256, ch_names=RUN.channels
        ),
        1e-9,
    ),
    "s.csv": (lambda path: frame_of(WHOLE).to_csv(path, index=False), 1e-3),
    "s.tsv": (lambda path: frame_of(WHOLE).to_csv(path, sep="\t"), 1e-3),
    "s.xdf": (save_clocked_xdf, 1e-4),
    "s.ov": (lambda path: save_openvibe(path, WHOLE), 1e-4),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_epochs(tmp_path, name):
    write, tolerance = WRITERS[name]
    write(tmp_path / name)
    trials = load(tmp_path, name, events={} if name == "s.dat" else EVENTS)
    assert_is_the_simulated(trials, tolerance, WHOLE)
    assert trials.channels == tuple(RUN.channels)
    assert trials.unit == ("a.u." if name.endswith((".mat", ".npz", ".csv", ".tsv", ".ov")) else "uV")
    assert trials.flashes["letter"].tolist() == [0] * 24 + [1] * 24


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0.0, 0.002, 0.47])
def test_a_truncated_file_is_refused_by_name(tmp_path, name, kept):
    WRITERS[name][0](tmp_path / name)
    path = tmp_path / name.replace(".vhdr", ".eeg")
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))])
    assert refusal(tmp_path, name, events={} if name == "s.dat" else EVENTS).startswith(
        f"subject lab, {name}: "
    )


def test_the_first_sample_of_a_cropped_fif_is_allowed_for(tmp_path):
    for name, stim in (("annotated.fif", False), ("triggered.fif", True)):
        save_fif(tmp_path / name, raw_of(RUN, stim=stim).crop(tmin=1))
        np.testing.assert_allclose(
            load(tmp_path, name).data, plain_epochs(RUN.signal[:, 256:], RUN.onsets - 256), atol=1e-9
        )


def test_a_gap_between_edf_records_is_a_break_and_moves_no_marker(tmp_path):
    export(tmp_path / "whole.edf")
    content = (tmp_path / "whole.edf").read_bytes()
    header, n_records = int(content[184:192]), int(content[236:244])
    size = (len(content) - header) // n_records
    head = content[:192] + b"EDF+D" + content[197:236] + f"{n_records - 1:<8}".encode() + content[244:header]
    (tmp_path / "gap.edf").write_bytes(
        head + content[header : header + 10 * size] + content[header + 11 * size :]
    )
    later = plain_epochs(WHOLE.signal[:, 11 * 256 :], RUN.onsets[24:] - 11 * 256)
    np.testing.assert_allclose(load(tmp_path, "gap.edf").data[24:], later, atol=1e-2)


def test_an_eeglab_struct_in_a_mat_file_gives_its_events(tmp_path):
    events = np.array(
        list(zip(RUN.onsets + 1.0, RUN.labels + 1.0, strict=True)), [("latency", object), ("type", object)]
    )
    locations = np.array([(name,) for name in RUN.channels], [("labels", object)])
    scipy.io.savemat(
        tmp_path / "s.mat",
        {"EEG": {"data": RUN.signal, "srate": 256, "event": events, "chanlocs": locations}},
    )
    trials = load(
        tmp_path,
        "s.mat",
        events=EVENTS | {"source": "type", "onset": "latency", "onset_unit": "samples-from-1"},
    )
    assert_is_the_simulated(trials)
    assert trials.channels == tuple(RUN.channels)


def test_two_arrays_that_could_be_the_signal_are_listed(tmp_path):
    save_mat(tmp_path / "s.mat", other=RUN.signal * 2)
    assert f"eeg 4x{N}" in refusal(tmp_path, "s.mat")
    assert_is_the_simulated(load(tmp_path, "s.mat", signal="eeg"))


def test_xdf_markers_are_placed_by_time_stamp_when_the_rate_drifts(tmp_path):
    # The amplifier runs 0.4% fast: by the last flash, counting samples would be 60 ms out.
    stamps_s = 900 + np.arange(N) / 257
    tone = dataclasses.replace(RUN, signal=np.tile(20 * np.sin(2 * np.pi * 3 * stamps_s), (4, 1)))
    jitter_s = np.random.default_rng(0).uniform(-0.003, 0.003, N)
    save_xdf(tmp_path / "s.xdf", tone, stamps_s + jitter_s, 900 + RUN.onsets / 256)
    trials = load(tmp_path, "s.xdf", {"low_hz": 0.5})
    expected = 20 * np.sin(2 * np.pi * 3 * (900 + RUN.onsets[:, None] / 256 + np.arange(32) / 32))
    np.testing.assert_allclose(trials.data[:, 0], expected, atol=0.4)  # 1 ms


def test_a_stream_dropout_is_a_break(tmp_path):
    kept = np.r_[: RUN.onsets[30] + 4 : 1, RUN.onsets[30] + 14 : N]
    save_xdf(
        tmp_path / "s.xdf", dataclasses.replace(RUN, signal=RUN.signal[:, kept]), kept / 256, RUN.onsets / 256
    )
    trials = load(tmp_path, "s.xdf")
    assert trials.accounting[["found", "used", "dropped_break"]].values.tolist() == [[48, 42, 6]]
    after = RUN.onsets[30] + 14
    np.testing.assert_allclose(
        trials.data[25:], plain_epochs(RUN.signal[:, after:], RUN.onsets[31:] - after), atol=1e-3
    )
    np.testing.assert_allclose(trials.flashes["onset_s"][25:], RUN.onsets[31:] / 256)


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    save_clocked_xdf(tmp_path / "s.xdf")
    monkeypatch.setitem(sys.modules, "pyxdf", None)
    assert 'pip install ".[xdf]"' in refusal(tmp_path, "s.xdf")


def write_bids(root, task="speller"):
    for subject, session, run in (("01", "1", 2), ("01", "2", 3), ("10", "1", 1)):
        raw = raw_of(simulated(run=run), names=("nontarget", "target"))
        raw.info["bads"], raw.info["line_freq"] = ["C3"], 50
        path = mne_bids.BIDSPath(subject, session, task, root=root, datatype="eeg")
        mne_bids.write_raw_bids(
            raw,
            path,
            event_id={"nontarget": 1, "target": 2},
            allow_preload=True,
            format="BrainVision",
            overwrite=True,
            verbose="error",
        )


def test_a_bids_folder_gives_its_subjects_events_and_bad_channels(tmp_path):
    write_bids(tmp_path)
    first, second = subjects_of(tmp_path, bids={}, events={"target": ["target"], "nontarget": ["nontarget"]})
    assert (first.name, [run.session for run in first.runs], second.name) == ("01", ["1", "2"], "10")
    assert {path.name.partition("speller_")[2] for path in second.files} == {
        "eeg.vhdr",
        "eeg.vmrk",
        "eeg.eeg",
        "events.tsv",
        "channels.tsv",
    }
    trials = load_trials(second)
    assert trials.channels == ("Fz", "Cz", "C4")
    np.testing.assert_allclose(trials.data, plain_epochs(RUN.signal[[0, 2, 3]], RUN.onsets), atol=1e-3)
    assert trials.flashes["label"].tolist() == RUN.labels.tolist()
    (tmp_path / "sub-10/ses-1/eeg/sub-10_ses-1_task-rest_eeg.edf").touch()
    assert "several tasks (rest, speller)" in refusal(tmp_path, bids={})


def test_a_moabb_data_set_is_read_by_name(tmp_path, monkeypatch):
    datasets = pytest.importorskip("moabb.datasets")
    from moabb.datasets.base import BaseDataset

    class Offline(BaseDataset):
        def __init__(self):
            super().__init__([1, 2], 1, {"Target": 2, "NonTarget": 1}, "Offline", [0, 1], "p300")

        def data_path(self, subject, *args, **kwargs):
            return [str(tmp_path / f"{subject}.fif")]

        def _get_single_subject_data(self, subject):
            return {"0": {"0": mne.io.read_raw(self.data_path(subject)[0], preload=True)}}

    monkeypatch.setattr(datasets, "Offline", Offline, raising=False)
    save_fif(tmp_path / "1.fif", raw_of(RUN, stim=True))
    present, absent = subjects_of(tmp_path, moabb="Offline", events={})
    assert_is_the_simulated(load_trials(present, Preprocessing()))
    with pytest.raises(InputError, match="subject 2: MOABB could not"):
        load_trials(absent)
    assert 'Did you mean "BNCI2014_009"' in refusal(tmp_path, moabb="BNCI2014009")
    assert "not for P300" in refusal(tmp_path, moabb="BNCI2014_001")
