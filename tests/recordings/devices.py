"""Any EEG, saved in the text layouts that the makers of acquisition programs describe.

A writer takes a path, the EEG as (channels, samples), the channels' names, the rate, and a marker or 0 for
each sample. With it goes the plain script that would read the same file.
"""

import numpy as np
import pandas as pd

START_S = 1.7e9


def _save(path, titles, frame, **options):
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(titles)
        frame.to_csv(file, **{"index": False, "lineterminator": "\n"} | options)


def _columns(eeg, names, prefix=""):
    return {prefix + name: row.round(4) for name, row in zip(names, eeg, strict=True)}


def _slow(n, hold, seed=0):
    """A stream of a lower rate, each value repeated until the next."""
    return np.random.default_rng(seed).normal(size=n // hold + 1).round(4).repeat(hold)[:n]


def _dates(seconds):
    dates = (1000 * (START_S + seconds)).round().astype("int64").astype("datetime64[ms]")
    return np.char.replace(dates.astype(str), "T", " ")


def arrival_s(n, rate_hz, burst, seed=0):
    """When samples reach the computer: in bursts of about `burst`, each a few ms after its last sample."""
    rng = np.random.default_rng(seed)
    ends = np.cumsum(rng.integers(burst - burst // 4, burst + burst // 4 + 1, n)) - 1
    which = np.searchsorted(ends, np.arange(n))
    return ends[which] / rate_hz + rng.exponential(0.002, n)[which]


def write_openvibe(path, eeg, names, rate_hz, marker):
    """The markers of each block of 32 samples share its first row."""
    n = len(marker)
    cells = np.full((3, n), "", object)
    for sample in np.flatnonzero(marker):
        row = sample - sample % 32
        new = (f"{marker[sample]}:32779", ":".join([f"{sample / rate_hz:.10f}"] * 2), "0:0")
        cells[:, row] = [f"{old}:{text}".lstrip(":") for old, text in zip(cells[:, row], new, strict=True)]
    frame = pd.DataFrame(
        {f"Time:{rate_hz:g}Hz": np.arange(n) / rate_hz, "Epoch": np.arange(n) // 32}
        | _columns(eeg, names)
        | dict(zip(("Event Id", "Event Date", "Event Duration"), cells, strict=True))
    )
    _save(path, "", frame)


def write_openbci(path, eeg, names, rate_hz, marker):
    n = len(marker)
    seconds = arrival_s(n, rate_hz, 24)
    columns = [
        ("Sample Index", np.arange(n) % 256),
        *((f"EXG Channel {number}", row.round(4)) for number, row in enumerate(eeg)),
        *((f"Accel Channel {axis}", _slow(n, 10, axis)) for axis in range(3)),
        ("Not Used", np.full(n, 192)),
        *((f"Digital Channel {number} (D1{number + 1})", np.zeros(n)) for number in range(3)),
        ("Not Used", np.zeros(n)),
        *((f"Analog Channel {number}", np.zeros(n)) for number in range(3)),
        ("Timestamp", (START_S + seconds).round(6)),
        ("Marker Channel", marker.astype(float)),
        ("Timestamp (Formatted)", _dates(seconds)),
    ]
    titles = f"%OpenBCI Raw EXG Data\n%Number of channels = {len(eeg)}\n%Sample Rate = {rate_hz:g} Hz\n"
    titles += "%Board = OpenBCI_GUI$BoardCytonSerial\n" + ", ".join(name for name, _ in columns) + "\n"
    _save(path, titles, pd.DataFrame(dict(enumerate(values for _, values in columns))), header=False)


def write_emotivpro(path, eeg, names, rate_hz, marker, interpolated=0):
    n, marked = len(marker), np.where(marker, 1, np.nan)
    every_32nd = np.where(np.arange(n) % 32, np.nan, _slow(n, 32))
    frame = pd.DataFrame(
        {"Timestamp": (START_S + np.arange(n) / rate_hz).round(6), "EEG.Counter": np.arange(n) % int(rate_hz)}
        | {"EEG.Interpolated": interpolated}
        | _columns(eeg, names, "EEG.")
        | {"EEG.RawCq": _slow(n, 1), "EEG.Battery": 4, "MarkerIndex": np.cumsum(marker > 0) * marked}
        | {"MarkerType": marked, "MarkerValueInt": marker * marked, "EEG.MarkerHardware": 0}
        | {f"CQ.{name}": 4 for name in names}
        | {f"POW.{names[0]}.BetaL": every_32nd, "PM.Stress.Raw": every_32nd, "MOT.Q0": every_32nd}
    )
    titles = f"title:lab, start timestamp:{START_S}, headset type:EPOCX, channels:{frame.shape[1]}, "
    _save(path, f"{titles}sampling rate:eeg_{rate_hz:g};mot_32;pow_8, samples:{n}, version:2.1\n", frame)


def write_testbench(path, eeg, names, rate_hz, marker):
    n = len(marker)
    frame = pd.DataFrame(
        {"COUNTER": np.arange(n) % 129, "INTERPOLATED": 0}
        | _columns(eeg, names)
        | {"RAW_CQ": _slow(n, 1), "GYROX": _slow(n, 1, 1), "MARKER": marker, "SYNC": 0}
    )
    titles = f"title:lab, recorded:01.02.20 12.00.00, sampling:{rate_hz:g}, subject:a, "
    _save(
        path, f"{titles}labels:{' '.join(frame)}, chan:{frame.shape[1]}, units:emotiv\n", frame, header=False
    )


def write_mind_monitor(path, eeg, names, rate_hz, marker):
    """Each marker has a row of its own, among samples that arrived twelve at a time."""
    n, onsets = len(marker), np.flatnonzero(marker)
    samples = pd.DataFrame(
        {"TimeStamp": (np.arange(n) // 12 * 12 + 11) / rate_hz}
        | {f"{band}_{name}": _slow(n, 26) for band in ("Delta", "Alpha") for name in names}
        | _columns(eeg, names, "RAW_")
        | {"AUX_RIGHT": _slow(n, 1), "Mellow": _slow(n, 26), "HeadBandOn": 1, f"HSI_{names[0]}": 1.0}
    )
    elements = ["/muse/event/connected", *(f"/Marker/{value}" for value in marker[onsets])]
    markers = pd.DataFrame({"TimeStamp": np.r_[-0.2, onsets / rate_hz], "Elements": elements})
    frame = pd.concat([samples, markers]).sort_values("TimeStamp", kind="stable")
    _save(path, "", frame.assign(TimeStamp=_dates(frame["TimeStamp"].to_numpy())))


def write_easy(path, eeg, names, rate_hz, marker):
    n = len(marker)
    motion = [100 * _slow(n, 5, axis) for axis in range(3)]
    stamps_ms = 1000 * (START_S + np.arange(n) / rate_hz)
    values = np.column_stack([*(1000 * eeg), *motion, marker, stamps_ms]).round().astype("int64")
    _save(path, "", pd.DataFrame(values), header=False, sep="\t")
    montage = "".join(f"\tChannel {number}: {name}\n" for number, name in enumerate(names, 1))
    path.with_suffix(".info").write_text(
        f"EEG Settings\nNumber of EEG channels: {len(names)}\nEEG sampling rate: {rate_hz:g} Samples/second\n"
        f"EEG units: nV\nEEG montage: \n{montage}Accelerometer data: ON\n\n"
        "Number of channels of Accelerometer: 3\nAccelerometer sampling rate: 100 Samples/second\n"
    )


def write_channel_rows(path, eeg, names, rate_hz, marker):
    rows = {"time": np.arange(len(marker)) / rate_hz} | _columns(eeg, names) | {"marker": marker}
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{name},{','.join(map(str, row.tolist()))}\n" for name, row in rows.items())


def _plain(skiprows=0, dates=(), **options):
    def read(path):
        frame = pd.read_csv(path, skiprows=skiprows, low_memory=False, **options)
        for name in dates:
            pd.to_datetime(frame[name], format="ISO8601")
        return np.ascontiguousarray(frame.select_dtypes("number").to_numpy(float).T)

    return read


def _plain_rows(path):
    with path.open(encoding="utf-8") as file:
        return np.loadtxt((line.partition(",")[2] for line in file), delimiter=",")


WRITERS = {
    "OpenViBE CSV": ("openvibe.csv", write_openvibe, _plain()),
    "OpenBCI GUI 5": ("openbci.txt", write_openbci, _plain(4)),
    "EmotivPRO": ("emotivpro.csv", write_emotivpro, _plain(1)),
    "Emotiv TestBench": ("testbench.csv", write_testbench, _plain(1, header=None)),
    "Mind Monitor": ("mind.csv", write_mind_monitor, _plain(dates=["TimeStamp"])),
    "Neuroelectrics": ("enobio.easy", write_easy, _plain(header=None, sep="\t")),
    "CSV, a row for each channel": ("rows.csv", write_channel_rows, _plain_rows),
}
