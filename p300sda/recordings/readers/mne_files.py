"""Everything that MNE opens, continuous or epoched."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings import limits
from p300sda.recordings.quiet_mne import quiet_mne
from p300sda.recordings.recording import Markers, Recording
from p300sda.recordings.schema import Reading

_BREAK = re.compile(r"edge|boundary|bad boundary|new segment", re.IGNORECASE)
_BAD_SPAN = re.compile(r"bad", re.IGNORECASE)
_BIOSEMI_TRIGGER_BITS = 0xFFFF  # the bits above tell the amplifier's status


def read_mne(path: Path, reading: Reading) -> Recording:
    suffix = path.suffix.lower()
    with quiet_mne() as mne:
        if suffix in (".edf", ".bdf"):
            _require_whole_edf(path)
        if path.name.lower().endswith((".fif", ".fif.gz")) and _holds_epochs(mne, path):
            return _from_epochs(mne.read_epochs(path, proj=False, preload=False))
        try:
            raw = mne.io.read_raw(path)
        except TypeError as error:
            if suffix == ".set" and "trials" in str(error):
                return _from_epochs(mne.read_epochs_eeglab(path), timed=False)
            raise
        recording = from_raw(raw)
    if suffix == ".bdf":
        recording.trigger_mask = _BIOSEMI_TRIGGER_BITS
    return recording


def from_raw(raw: Any) -> Recording:
    limits.require_signal(len(raw.ch_names), raw.n_times)
    recording = _described(raw.get_data(), raw)
    rate = recording.rate
    names = np.array(raw.annotations.description.tolist(), dtype=str)
    positions = (raw.annotations.onset - raw.first_time) * rate
    is_marker = np.ones(len(names), bool)
    for name in np.unique(names):
        rows = names == name
        if _BREAK.match(name):
            recording.breaks += np.ceil(positions[rows] - 0.01).astype(int).tolist()
        elif _BAD_SPAN.match(name):
            starts = np.rint(positions[rows]).astype(int)
            stops = np.rint(positions[rows] + raw.annotations.duration[rows] * rate).astype(int)
            recording.bad_spans += zip(starts.tolist(), np.maximum(stops, starts + 1).tolist(), strict=True)
        else:
            continue
        is_marker[rows] = False
    if is_marker.any():
        recording.annotations = {"annotations": Markers(positions[is_marker], names[is_marker])}
    recording.triggers = [raw.ch_names[k] for k, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
    return recording


def _from_epochs(epochs: Any, timed: bool = True) -> Recording:
    limits.require_signal(len(epochs.ch_names), len(epochs.events) * len(epochs.times))
    recording = _described(epochs.get_data(), epochs)
    samples, _, values = epochs.events.T
    name_of = {value: name for name, value in epochs.event_id.items()}
    numbers = np.arange(len(values), dtype=float)
    names = np.array([name_of[value] for value in values], dtype=str)
    recording.annotations = {"names": Markers(numbers, names)}
    if timed:  # EEGLAB's values and samples are only MNE's own numbering
        recording.annotations["values"] = Markers(numbers, values)
        recording.stamps_s = samples / float(np.squeeze(epochs._raw_sfreq))  # the rate before any decimation
    if epochs.metadata is not None:
        recording.series = {
            str(name): partial(np.asarray, column) for name, column in epochs.metadata.items()
        }
    recording.start_s, recording.low_pass_hz = float(epochs.tmin), epochs.info["lowpass"]
    return recording


def _described(signal: Any, instance: Any) -> Recording:
    info = instance.info
    kinds = dict(zip(info.ch_names, instance.get_channel_types(), strict=True))
    located = {channel["ch_name"]: channel["loc"][:3] for channel in info["chs"]}
    return Recording(
        signal,
        rate_hz=float(info["sfreq"]),
        channels=list(info.ch_names),
        microvolts=1e6,
        not_eeg={name for name, kind in kinds.items() if kind not in ("eeg", "ecog", "seeg")}
        | set(info["bads"]),
        positions={
            name: (float(xyz[0]), float(xyz[1]), float(xyz[2]))
            for name, xyz in located.items()
            if np.isfinite(xyz).all() and xyz.any()
        },
    )


def _holds_epochs(mne: Any, path: Path) -> bool:
    from mne._fiff.open import fiff_open
    from mne._fiff.tree import dir_tree_find

    file, tree, _ = fiff_open(path)
    with file:
        return bool(dir_tree_find(tree, mne.io.constants.FIFF.FIFFB_MNE_EPOCHS))


def _require_whole_edf(path: Path) -> None:
    """MNE reads what there is of a truncated file, and joins a discontinuous one as if it had no gaps."""
    with path.open("rb") as file:
        header = file.read(256)
        header_bytes, n_records, n_signals = (
            int(header[a:b].rstrip(b"\0")) for a, b in ((184, 192), (236, 244), (252, 256))
        )
        file.seek(256 + 216 * n_signals)
        samples_in_record = sum(int(file.read(8).rstrip(b"\0")) for _ in range(n_signals))
    expected = header_bytes + n_records * samples_in_record * (3 if header[0] == 255 else 2)
    if (size := path.stat().st_size) < expected:
        raise InputError(
            f"the file is truncated: it has {size:,} bytes where its header promises {expected:,}."
        )
