"""Everything that MNE opens, continuous or epoched."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.companions import companions
from p300sda.recordings.readers.through_mne import fif
from p300sda.recordings.readers.through_mne.edf import read_edf
from p300sda.recordings.readers.through_mne.objects import from_epochs, from_raw
from p300sda.recordings.recording import Markers, Recording

_VMRK_POSITION = re.compile(rb"(?m)^Mk[0-9]+=[^,\n]*,[^,\n]*, *([0-9]{1,18})")


def read_mne(path: Path, reading: Reading) -> Recording:
    by_suffix = {".edf": read_edf, ".bdf": read_edf, ".vhdr": _read_brainvision, ".set": _read_eeglab}
    with quiet_mne() as mne:
        reader = _read_fif if fif.is_fif(path) else by_suffix.get(path.suffix.lower())
        return reader(mne, path) if reader else from_raw(mne.io.read_raw(path))


def _read_fif(mne: Any, path: Path) -> Recording:
    """Opening the first part of a split file reads them all."""
    parts = [path, *companions(path)]
    for part in parts:
        which = "the file" if part is path else f"its part {part.name}"
        if not part.is_file():
            raise InputError(f"{which} is missing. Restore it under that name.")
        if not (outline := fif.outline(part)).is_whole:
            raise InputError(f"{which} is truncated: it ends in the middle of a block.")
    if not outline.holds_epochs:
        return from_raw(mne.io.read_raw_fif(path))  # `read_raw` would import every format's reader
    n_bytes = sum(part.stat().st_size for part in parts)
    limits.require(n_bytes // 4, limits.SIGNAL_VALUES, "values (channels x samples)")
    return from_epochs(mne.read_epochs(path, proj=False))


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


def _read_eeglab(mne: Any, path: Path) -> Recording:
    try:
        return from_raw(mne.io.read_raw(path), eeglab=True)
    except TypeError as error:
        if "trials" not in str(error):
            raise
    from pymatreader import read_mat

    # Flashes overlap, so an epoch holds several events. MNE joins their names; the one at time 0 counts.
    epochs, content = mne.read_epochs_eeglab(path), read_mat(path, variable_names=["EEG", "event"])
    events = content.get("EEG", content)["event"]
    # Latencies count from 1, through all the epochs laid end to end.
    from_zero = np.array(events["latency"], float) - 1 + epochs.tmin * epochs.info["sfreq"]
    numbers = np.array(events["epoch"], float) - 1
    locked = np.abs(from_zero - numbers * len(epochs.times)) < 1.5
    markers = Markers(numbers[locked], np.array(events["type"], str)[locked])
    return replace(from_epochs(epochs), annotations={"names": markers}, series={}, stamps_s=None)
