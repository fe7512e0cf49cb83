"""Time reading and preprocessing each format, beside a plain MNE or pandas script that does the same.

    python benchmarks/readers.py [--minutes 1 60] [--formats edf csv ...] [--channels 64]

The recordings are simulated, at 256 Hz, and written one at a time to a temporary folder (an hour of CSV takes
0.4 GB). Both sides must give the same epochs. Times are medians on one thread, with the file in the cache.
"""

import argparse
import dataclasses
import struct
import tempfile
from pathlib import Path

import edfio
import h5py
import hdf5storage
import mne
import numpy as np
import pandas as pd
import pyxdf
import scipy.io
from threadpoolctl import threadpool_limits
from timing import print_table, side_by_side

from p300sda.recordings import load_manifest, load_trials
from p300sda.recordings.simulation import simulate_run, write_bci2000

RATE_HZ = 256


def simulate(minutes, channels):
    """About a minute of speller, repeated."""
    run = simulate_run("AB", channels, sequences=11)
    signal = run.signal[:, : 60 * RATE_HZ]
    starts = signal.shape[1] * np.arange(minutes)[:, None]
    return dataclasses.replace(
        run,
        signal=np.tile(signal, minutes),
        onsets=(run.onsets + starts).ravel(),
        codes=np.tile(run.codes, minutes),
        labels=np.tile(run.labels, minutes),
    )


def trigger_of(run):
    trigger = np.zeros(run.signal.shape[1], np.int16)
    trigger[run.onsets] = run.labels + 1
    return trigger


def raw_of(run):
    raw = mne.io.RawArray(run.signal * 1e-6, mne.create_info(run.channels, RATE_HZ, "eeg"))
    return raw.set_annotations(mne.Annotations(run.onsets / RATE_HZ, 0, (run.labels + 1).astype(str)))


def write_bdf(path, run):
    rows = zip(run.channels, run.signal, strict=True)
    signals = [edfio.BdfSignal(row, RATE_HZ, label=name, physical_dimension="uV") for name, row in rows]
    status = edfio.BdfSignal(
        trigger_of(run) * 1.0, RATE_HZ, label="Status", physical_range=(-(2**23), 2**23 - 1)
    )
    edfio.Bdf([*signals, status]).write(path)


def write_csv(path, run):
    """The minute that repeats is formatted once."""
    minute = pd.DataFrame(run.signal[:, : 60 * RATE_HZ].T.round(2), columns=run.channels)
    header, *rows = minute.assign(marker=trigger_of(run)[: len(minute)]).to_csv(index=False).splitlines()
    with path.open("w") as file:
        file.write(f"time,{header}\n")
        file.writelines(f"{k / RATE_HZ:.4f},{rows[k % len(rows)]}\n" for k in range(run.signal.shape[1]))


def write_xdf(path, run):
    def chunk(tag, content):
        return b"\x04" + struct.pack("<IH", len(content) + 2, tag) + content

    def stream(number, kind, rate_hz, stamps_s, values):
        fields = {"name": kind, "type": kind, "channel_count": values.shape[1], "nominal_srate": rate_hz}
        header = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
        yield chunk(
            2,
            struct.pack("<I", number)
            + f"<info>{header}<channel_format>float32</channel_format></info>".encode(),
        )
        samples = np.zeros(
            len(values), [("size", "u1"), ("stamp", "<f8"), ("values", "<f4", values.shape[1:])]
        )
        samples["size"], samples["stamp"], samples["values"] = 8, stamps_s, values
        for part in np.array_split(samples, len(samples) // 128):
            yield chunk(3, struct.pack("<IBI", number, 4, len(part)) + part.tobytes())

    with path.open("wb") as file:
        file.write(b"XDF:" + chunk(1, b"<info><version>1.0</version></info>"))
        file.writelines(stream(1, "EEG", RATE_HZ, np.arange(run.signal.shape[1]) / RATE_HZ, run.signal.T))
        file.writelines(stream(2, "Markers", 0, run.onsets / RATE_HZ, run.labels[:, None] + 1))


def variables_of(run):
    return {"eeg": run.signal.T, "trig": trigger_of(run), "fs": float(RATE_HZ)}


def epoched(raw, onsets):
    raw.filter(0.1, 12, method="iir")
    events = np.column_stack([onsets, np.zeros_like(onsets), np.ones_like(onsets)])
    return mne.Epochs(raw, events, None, 0, 31 / 32, None, "eeg", decim=8, preload=True).get_data(copy=False)


def from_array(signal, onsets):
    return epoched(mne.io.RawArray(signal, mne.create_info(len(signal), RATE_HZ, "eeg")), onsets)


def plain_mne(path):
    raw = mne.io.read_raw(path, preload=True)
    events = mne.find_events(raw) if "stim" in raw else mne.events_from_annotations(raw)[0]
    return epoched(raw, events[:, 0])


def plain_variables(variables):
    return from_array(variables["eeg"].T, np.flatnonzero(variables["trig"]))


def plain_v73(path):
    with h5py.File(path) as file:
        return from_array(file["eeg"][()], np.flatnonzero(file["trig"][()]))


def plain_csv(path):
    frame = pd.read_csv(path)
    return from_array(frame.iloc[:, 1:-1].to_numpy(copy=True).T, np.flatnonzero(frame["marker"]))


def plain_xdf(path):
    eeg, markers = pyxdf.load_xdf(path, synchronize_clocks=False)[0]
    return from_array(
        eeg["time_series"].T, np.searchsorted(eeg["time_stamps"], markers["time_stamps"] - 1e-6)
    )


def plain_bci2000(path):
    """MNE's reader drops the gains and the labels, so this is NumPy, for this one layout."""
    with path.open("rb") as file:
        words = file.readline().split()
    frames = np.fromfile(
        path, [("eeg", "<i2", int(words[5])), ("code", "u1"), ("type", "u1")], offset=int(words[3])
    )
    return from_array(frames["eeg"].T * 0.02, np.flatnonzero(np.diff(frames["code"].astype(int)) > 0) + 1)


def export(path, run):
    raw_of(run).export(path)


def write_epochs(path, run):
    events = np.column_stack([run.onsets, 0 * run.onsets, run.labels + 1])
    raw = raw_of(run).filter(0.1, 12, method="iir")
    mne.Epochs(raw, events, None, 0, 31 / 32, None, decim=8, preload=True).save(path)


FORMATS = {  # name: (file, writer, plain script)
    "edf": ("s.edf", export, plain_mne),
    "bdf": ("s.bdf", write_bdf, plain_mne),
    "brainvision": ("s.vhdr", export, plain_mne),
    "eeglab": ("s.set", export, plain_mne),
    "fif": ("s_raw.fif", lambda path, run: raw_of(run).save(path), plain_mne),
    "mne-epochs": ("s-epo.fif", write_epochs, lambda path: mne.read_epochs(path).get_data("eeg", units="uV")),
    "bci2000": ("s.dat", write_bci2000, plain_bci2000),
    "mat": (
        "s.mat",
        lambda path, run: scipy.io.savemat(path, variables_of(run)),
        lambda path: plain_variables(scipy.io.loadmat(path)),
    ),
    "mat-7.3": (
        "s.mat",
        lambda path, run: hdf5storage.savemat(
            str(path), variables_of(run), store_python_metadata=False, compress=False
        ),
        plain_v73,
    ),
    "npz": (
        "s.npz",
        lambda path, run: np.savez(path, **variables_of(run)),
        lambda path: plain_variables(np.load(path)),
    ),
    "csv": ("s.csv", write_csv, plain_csv),
    "xdf": ("s.xdf", write_xdf, plain_xdf),
}


def compare(name, run, turns):
    file, write, plain = FORMATS[name]
    with tempfile.TemporaryDirectory() as folder:
        path, manifest = Path(folder, file), Path(folder, "manifest.yaml")
        write(path, run)
        events = {} if name == "bci2000" else {"target": ["2", "*/2"], "nontarget": ["1", "*/1"]}
        manifest.write_text(f"datasets: {{simulated: {{files: {file}, events: {events}}}}}")
        kept = {}

        def ours():
            kept["ours"] = load_trials(load_manifest(manifest).subjects()[0]).data[::97].copy()

        def theirs():
            kept["theirs"] = plain(path)[::97].copy()

        seconds = side_by_side(ours, theirs, repeats=turns)
    np.testing.assert_allclose(*(epochs / epochs.std() for epochs in kept.values()), atol=1e-3)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, nargs="+", default=[1, 60])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--channels", type=int, default=64)
    options = parser.parse_args()
    mne.set_log_level("ERROR")
    rows = []
    for minutes in options.minutes:
        run = simulate(minutes, options.channels)
        for name in options.formats:
            ours, theirs = compare(name, run, turns=max(1, min(7, 45 // minutes)))
            rows.append([name, minutes, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"])
    print_table(["format", "minutes", "p300sda (s)", "plain script (s)", "ratio"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
