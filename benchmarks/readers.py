"""Time reading and preprocessing each format, beside a plain MNE or pandas script that does the same.

    python benchmarks/readers.py [--minutes 1 60] [--formats edf csv ...] [--channels 64]

The recordings are simulated, at 256 Hz, and written one at a time to a temporary folder (an hour of CSV takes
0.4 GB). The layouts of portable devices have eight channels. Both sides must give the same epochs, but for
Mind Monitor, whose markers the plain script leaves at their rows. Times are medians on one thread, with the
file in the cache.
"""

import argparse
import dataclasses
import sys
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

from p300sda.recordings import load_manifest, load_trials, subjects_in_memory
from p300sda.recordings.simulation import simulate_run, write_bci2000

sys.path.append(str(Path(__file__).parents[1]))  # for the tests' writers
from tests.recordings import acquisition, devices

RATE_HZ = 256


def simulate(minutes, channels):
    """Two letters in each minute."""
    runs = [simulate_run("AB", channels, sequences=11, run=minute + 1) for minute in range(minutes)]
    return dataclasses.replace(
        runs[0],
        signal=np.hstack([run.signal[:, : 60 * RATE_HZ] for run in runs]),
        onsets=np.hstack([run.onsets + 60 * RATE_HZ * minute for minute, run in enumerate(runs)]),
        codes=np.hstack([run.codes for run in runs]),
        labels=np.hstack([run.labels for run in runs]),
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
    rows = np.column_stack([np.arange(run.signal.shape[1]) / RATE_HZ, run.signal.T, trigger_of(run)])
    header, formats = (
        ",".join(["time", *run.channels, "marker"]),
        ["%.4f", *["%.2f"] * len(run.channels), "%d"],
    )
    np.savetxt(path, rows, formats, ",", header=header, comments="")


def write_xdf(path, run):
    stamps_s, labels = np.arange(run.signal.shape[1]) / RATE_HZ, run.labels[:, None] + 1
    eeg = acquisition.xdf_stream(1, stamps_s, run.signal.T, type="EEG", nominal_srate=RATE_HZ)
    path.write_bytes(
        acquisition.xdf(eeg, acquisition.xdf_stream(2, run.onsets / RATE_HZ, labels, type="Markers"))
    )


def write_blocks(path, run):
    """A block for each minute, or two halves of one."""
    trigger = trigger_of(run).reshape(max(2, run.signal.shape[1] // (60 * RATE_HZ)), -1)
    scipy.io.savemat(path, {"eeg": run.signal.T.reshape(*trigger.shape, -1), "trig": trigger, "fs": RATE_HZ})


def write_runs(path, run):
    halves = zip(np.split(run.signal.T, 2), np.split(trigger_of(run), 2), strict=True)
    scipy.io.savemat(path, {"runs": [{"eeg": eeg, "trig": trig, "fs": RATE_HZ} for eeg, trig in halves]})


def variables_of(run):
    return {"eeg": run.signal.T, "trig": trigger_of(run), "fs": float(RATE_HZ)}


def epoched(raw, onsets):
    raw.filter(0.1, 12, method="iir")
    events = np.column_stack([onsets, np.zeros_like(onsets), np.ones_like(onsets)])
    return mne.Epochs(raw, events, None, 0, 31 / 32, None, "eeg", decim=8, preload=True).get_data(copy=False)


def from_array(signal, onsets):
    return epoched(mne.io.RawArray(signal, mne.create_info(len(signal), RATE_HZ, "eeg")), onsets)


def plain_mne(path):
    return from_annotated(mne.io.read_raw(path, preload=True))


def from_annotated(raw):
    events = mne.find_events(raw) if "stim" in raw else mne.events_from_annotations(raw)[0]
    return epoched(raw, events[:, 0])


def plain_variables(variables):
    return from_array(variables["eeg"].T, np.flatnonzero(variables["trig"]))


def plain_blocks(path):
    content = scipy.io.loadmat(path)
    blocks = zip(content["eeg"], content["trig"], strict=True)
    return np.concatenate([plain_variables({"eeg": eeg, "trig": trig}) for eeg, trig in blocks])


def plain_runs(path):
    return np.concatenate(
        [plain_variables(run) for run in scipy.io.loadmat(path, simplify_cells=True)["runs"]]
    )


def plain_openvibe(path):
    """No library reads .ov files, so this walks the nodes, and checks nothing."""
    content, at, found = path.read_bytes(), 0, {0xB18C10427D098C: [], 0xB866D814DA5374: []}
    parents = {0x2E60AD1887A29BDF, 0x8D4B0BE87051265C, 0xCF210102375310, 0x12066308FBC165}
    parents |= {0x6DEABE7FC05A20, 0x16EAC629FBCAA1}
    while at < len(content):
        numbers = []
        for _ in range(2):
            length = 17 - int.from_bytes(content[at : at + 2].ljust(2)).bit_length()
            numbers.append(int.from_bytes(content[at : at + length]) - (1 << 7 * length))
            at += length
        node, size = numbers
        if node in found:
            found[node].append(content[at : at + size])
        at += 0 if node in parents else size
    chunks, times = found.values()
    onsets = np.array([round(int.from_bytes(time) / 2**32 * RATE_HZ) for time in times])
    return from_array(np.hstack([np.frombuffer(chunk).reshape(-1, 32) for chunk in chunks]), onsets)


def plain_bcipy(path):
    triggers = pd.read_csv(path.with_name("triggers.txt"), sep=" ", names=["label", "type", "time"])
    times_s = triggers["time"][triggers["type"].isin(["1", "2"])] + triggers["time"][1]
    signal = pd.read_csv(path, skiprows=2).iloc[:, 1:-2].to_numpy(copy=True).T
    return from_array(signal, np.rint(times_s.to_numpy() * RATE_HZ).astype(int))


def plain_table(eeg, marker, **options):
    """A script for a table whose columns are known: the first of eight EEG, and the markers'."""

    def script(path):
        frame = pd.read_csv(path, **options)
        signal = frame.iloc[:, eeg : eeg + 8].to_numpy(float, copy=True).T
        return from_array(signal, np.flatnonzero(frame.iloc[:, marker].fillna(0)))

    return script


def plain_openvibe_csv(path):
    frame = pd.read_csv(path, dtype={"Event Id": str, "Event Date": str, "Event Duration": str})
    times_s = np.unique(np.array(":".join(frame["Event Date"].dropna()).split(":"), float))
    return from_array(frame.iloc[:, 2:10].to_numpy(copy=True).T, np.rint(times_s * RATE_HZ).astype(int))


def plain_mind_monitor(path):
    frame = pd.read_csv(path, dtype={"Elements": str})
    is_sample = frame["Elements"].isna()
    onsets = is_sample.cumsum()[frame["Elements"].str.startswith("/Marker", na=False)].to_numpy()
    return from_array(frame[is_sample].filter(like="RAW_").to_numpy(copy=True).T, onsets)


def plain_rows(path):
    with path.open() as file:
        rows = np.loadtxt((line.partition(",")[2] for line in file), delimiter=",")
    return from_array(rows[1:-1], np.flatnonzero(rows[-1]))


def device(layout, plain):
    file, write, _ = devices.WRITERS[layout]
    return file, lambda path, run: write(path, run.signal, run.channels, RATE_HZ, trigger_of(run)), plain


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
    "mat-blocks": ("s.mat", write_blocks, plain_blocks),
    "mat-runs": ("s.mat", write_runs, plain_runs),
    "openvibe": ("s.ov", acquisition.save_openvibe, plain_openvibe),
    "raw-in-memory": (None, lambda path, run: raw_of(run), lambda raw: from_annotated(raw.copy())),
}
DEVICES = {
    "bcipy": ("raw_data.csv", acquisition.save_bcipy, plain_bcipy),
    "openvibe-csv": device("OpenViBE CSV", plain_openvibe_csv),
    "openbci": device("OpenBCI GUI 5", plain_table(1, -2, skiprows=4)),
    "emotivpro": device("EmotivPRO", plain_table(3, 15, skiprows=1)),
    "testbench": device("Emotiv TestBench", plain_table(2, -2, skiprows=1, header=None)),
    "mind-monitor": device("Mind Monitor", plain_mind_monitor),
    "easy": device("Neuroelectrics", plain_table(0, -2, header=None, sep="\t")),
    "csv-rows": device("CSV, a row for each channel", plain_rows),
}


def compare(name, run, turns):
    file, write, plain = (FORMATS | DEVICES)[name]
    with tempfile.TemporaryDirectory() as folder:
        path, manifest = Path(folder, file or ""), Path(folder, "manifest.yaml")
        written = write(path, run)
        events = {} if name == "bci2000" else {"target": ["2", "*/2"], "nontarget": ["1", "*/1"]}
        events |= {"source": "MarkerValueInt"} if name == "emotivpro" else {}
        manifest.write_text(f"datasets: {{simulated: {{files: {file}, events: {events}}}}}")
        kept = {}

        def ours():
            subjects = (
                load_manifest(manifest).subjects()
                if file
                else subjects_in_memory({"s": written}, {"events": events})
            )
            kept["ours"] = load_trials(subjects[0]).data[::97].copy()

        def theirs():
            kept["theirs"] = plain(path if file else written)[::97].copy()

        seconds = side_by_side(ours, theirs, repeats=turns)
    assert kept["ours"].shape == kept["theirs"].shape
    if name != "mind-monitor":
        np.testing.assert_allclose(*(epochs / epochs.std() for epochs in kept.values()), atol=1e-3)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, nargs="+", default=[1, 60])
    parser.add_argument("--formats", nargs="+", choices=FORMATS | DEVICES, default=[*FORMATS, *DEVICES])
    parser.add_argument("--channels", type=int, default=64)
    options = parser.parse_args()
    mne.set_log_level("ERROR")
    rows = []
    for minutes in options.minutes:
        run, portable = simulate(minutes, options.channels), simulate(minutes, 8)
        for name in options.formats:
            ours, theirs = compare(
                name, portable if name in DEVICES else run, turns=max(1, min(7, 45 // minutes))
            )
            rows.append([name, minutes, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"])
    print_table(["format", "minutes", "p300sda (s)", "plain script (s)", "ratio"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
