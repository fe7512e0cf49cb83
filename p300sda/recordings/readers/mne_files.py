"""Everything that MNE opens, continuous or epoched."""

import gzip
import math
import os
import re
import struct
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.readers.edf import read_timeline
from p300sda.recordings.recording import Markers, Recording, Values, is_fault
from p300sda.recordings.subject import companions

_VMRK_POSITION = re.compile(rb"(?m)^Mk[0-9]+=[^,\n]*,[^,\n]*, *([0-9]{1,18})")
_BIOSEMI_TRIGGER_BITS = 0xFFFF  # the bits above tell the amplifier's status


def read_mne(path: Path, reading: Reading) -> Recording:
    suffix = path.suffix.lower()
    with quiet_mne() as mne:
        if suffix in (".edf", ".bdf"):
            return _read_edf(mne, path)
        if suffix == ".vhdr":
            return _read_brainvision(mne, path)
        if path.name.lower().endswith((".fif", ".fif.gz")) and _holds_epochs(mne, path):
            limits.require(path.stat().st_size // 4, limits.SIGNAL_VALUES, "values (channels x samples)")
            return _from_mne_epochs(mne.read_epochs(path, proj=False))
        try:
            return from_raw(mne.io.read_raw(path))
        except TypeError as error:
            if suffix == ".set" and "trials" in str(error):
                return _from_eeglab_epochs(mne.read_epochs_eeglab(path), path)
            raise


def from_raw(raw: Any) -> Recording:
    marks = raw.annotations
    return _annotated(_samples_of(raw), marks.onset - raw.first_time, marks.duration, marks.description)


def _samples_of(raw: Any) -> Recording:
    limits.require_signal(len(raw.ch_names), raw.n_times)
    triggers = [raw.ch_names[k] for k, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
    return replace(_described(raw.get_data(), raw), triggers=triggers)


def _annotated(recording: Recording, onsets_s: Floats, durations_s: Floats, texts: Values) -> Recording:
    """Sort annotations into breaks, bad spans and markers."""
    names = np.array([name[:200] for name in texts.tolist()], dtype=str)
    stamps_s, rate_hz = recording.stamps_s, recording.rate
    positions = onsets_s * rate_hz if stamps_s is None else positions_at(onsets_s, stamps_s, rate_hz)
    if (is_marker := ~is_fault(names)).any():
        recording = replace(
            recording, annotations={"annotations": Markers(positions[is_marker], names[is_marker])}
        )
    return recording.with_faults(positions, durations_s, names)


def _read_edf(mne: Any, path: Path) -> Recording:
    timeline = read_timeline(path)
    recording = _samples_of(mne.io.read_raw(path, encoding="latin1"))  # which decodes any annotation
    if path.suffix.lower() == ".bdf":
        recording = replace(recording, trigger_mask=_BIOSEMI_TRIGGER_BITS)
    if timeline is None:
        return recording
    if len(starts_s := timeline.record_starts_s) and np.isfinite(starts_s).all():
        per_record = recording.signal.shape[1] // len(starts_s)
        gaps = np.flatnonzero(np.abs(np.diff(starts_s) * recording.rate - per_record) > 0.5)
        if len(gaps):
            stamps_s = (starts_s[:, None] + np.arange(per_record) / recording.rate).ravel()
            recording = replace(recording, breaks=((gaps + 1) * per_record).tolist(), stamps_s=stamps_s)
    return _annotated(recording, timeline.onsets_s, timeline.durations_s, timeline.names)


def _read_brainvision(mne: Any, path: Path) -> Recording:
    """MNE takes the length from the data file's size, and silently drops the markers beyond it."""
    limits.require(path.stat().st_size, limits.HEADER_BYTES, "bytes of header")
    for count in re.findall(rb"(?i)NumberOfChannels\s*=\s*([0-9]{1,18})", path.read_bytes()):
        limits.require(int(count), limits.CHANNELS, "channels")
    recording = from_raw(mne.io.read_raw_brainvision(path))
    for file in companions(path):
        if file.suffix.lower() == ".vmrk" and file.is_file():
            last = max(map(int, _VMRK_POSITION.findall(file.read_bytes())), default=0)
            if last > recording.signal.shape[1] + 1:
                end_s, last_s = recording.signal.shape[1] / recording.rate, last / recording.rate
                raise InputError(
                    f"the data file is truncated: it ends at {end_s:.1f} s, and the markers run to "
                    f"{last_s:.1f} s."
                )
            return recording
    return recording.noting("its .vmrk file of markers is missing")


def _epochs_of(epochs: Any) -> Recording:
    recording = _described(epochs.get_data(copy=False), epochs)
    return replace(recording, start_s=float(epochs.tmin), low_pass_hz=epochs.info["lowpass"])


def _from_mne_epochs(epochs: Any) -> Recording:
    samples, _, values = epochs.events.T
    name_of = {value: name for name, value in epochs.event_id.items()}
    numbers, names = np.arange(len(values), dtype=float), np.array([name_of[value] for value in values])
    metadata = {} if epochs.metadata is None else epochs.metadata
    return replace(
        _epochs_of(epochs),
        annotations={"names": Markers(numbers, names), "values": Markers(numbers, values)},
        stamps_s=samples / float(np.squeeze(epochs._raw_sfreq)),  # the rate before any decimation
        series={str(name): partial(np.asarray, cells) for name, cells in metadata.items()},
    )


def _from_eeglab_epochs(epochs: Any, path: Path) -> Recording:
    """Flashes overlap, so an epoch holds several events. MNE joins their names; the one at time 0 counts."""
    from pymatreader import read_mat

    content = read_mat(path, variable_names=["EEG", "event"])
    events = content.get("EEG", content)["event"]
    # Latencies count from 1, through all the epochs laid end to end.
    from_zero = np.array(events["latency"], float) - 1 + epochs.tmin * epochs.info["sfreq"]
    numbers = np.array(events["epoch"], float) - 1
    locked = np.abs(from_zero - numbers * len(epochs.times)) < 1.5
    markers = Markers(numbers[locked], np.array(events["type"], str)[locked])
    return replace(_epochs_of(epochs), annotations={"names": markers})


def _described(signal: Any, instance: Any) -> Recording:
    info = instance.info
    kinds = dict(zip(info.ch_names, instance.get_channel_types(), strict=True))
    located = {channel["ch_name"]: tuple(channel["loc"][:3].tolist()) for channel in info["chs"]}
    return Recording(
        signal,
        rate_hz=float(info["sfreq"]),
        channels=list(info.ch_names),
        microvolts=1e6,
        not_eeg={name for name, kind in kinds.items() if kind not in ("eeg", "ecog", "seeg")}
        | set(info["bads"]),
        positions={name: xyz for name, xyz in located.items() if 0 < math.hypot(*xyz) < math.inf},
    )


def _holds_epochs(mne: Any, path: Path) -> bool:
    """Walk the file's tags, each with a header of 16 bytes. MNE would read a truncated file in part."""
    codes, depth, has_epochs = mne.io.constants.FIFF, 0, False
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb", buffering=0) as file:
        while len(header := file.read(20)) >= 16:
            kind, _, size, following = struct.unpack(">iiIi", header[:16])
            depth += (kind == codes.FIFF_BLOCK_START) - (kind == codes.FIFF_BLOCK_END)
            block = int.from_bytes(header[16:]) if kind == codes.FIFF_BLOCK_START else None
            has_epochs |= block == codes.FIFFB_MNE_EPOCHS
            if following != 0:  # the last tag, or a file that is not in order
                return has_epochs
            file.seek(size + 16 - len(header), os.SEEK_CUR)
    if depth > 0:
        raise InputError("the file is truncated: it ends in the middle of a block.")
    return has_epochs
