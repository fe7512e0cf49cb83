"""Recordings from MNE's Raw and Epochs objects, which are left as they are."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.recording import Markers, Recording, Values, is_fault
from p300sda.settings.wording import listed

_FASTEST_FLASHES_S = 0.015  # no screen is faster, so closer events only number the epochs


def from_raw(raw: Any, eeglab: bool = False) -> Recording:
    marks = raw.annotations
    names = np.array(marks.description.tolist(), dtype=object)
    names = with_eeglab_boundaries(names) if eeglab else names
    return annotated(samples_of(raw), marks.onset - raw.first_time, marks.duration, names)


def samples_of(raw: Any) -> Recording:
    """The signal and its triggers, without the annotations."""
    limits.require_signal(len(raw.ch_names), raw.n_times)
    triggers = [raw.ch_names[k] for k, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
    return replace(_described(raw), triggers=triggers, first_sample=int(raw.first_samp))


def annotated(recording: Recording, onsets_s: Floats, durations_s: Floats, texts: Values) -> Recording:
    """Sort annotations into breaks, bad spans and markers."""
    names = np.array([name[:200] for name in texts.tolist()], dtype=str)
    stamps_s, rate_hz = recording.stamps_s, recording.rate
    positions = onsets_s * rate_hz if stamps_s is None else positions_at(onsets_s, stamps_s, rate_hz)
    if (is_marker := ~is_fault(names)).any():
        markers = Markers(positions[is_marker], names[is_marker])
        recording = replace(recording, annotations={"annotations": markers})
    return recording.with_faults(positions, durations_s, names)


def with_eeglab_boundaries(kinds: Values) -> Values:
    """Where its events have numbers for types, EEGLAB marks a splice with -99."""
    is_boundary = np.isin(kinds.astype(str), ("-99", "-99.0"))
    return np.where(is_boundary, "boundary", kinds.astype(str)) if is_boundary.any() else kinds


def from_epochs(epochs: Any) -> Recording:
    """Epochs that are not yet loaded are loaded in a copy."""
    limits.require_signal(len(epochs.ch_names), len(epochs.events) * len(epochs.times))
    epochs = epochs if epochs.preload else epochs.copy().load_data()  # which drops the rejected ones
    samples, _, values = epochs.events.T
    name_of = {value: name for name, value in epochs.event_id.items()}
    numbers, names = np.arange(len(values), dtype=float), np.array([name_of[value] for value in values])
    stamps_s = samples / float(np.squeeze(epochs._raw_sfreq))  # the rate before any decimation
    is_timed = len(samples) < 2 or np.median(np.diff(np.sort(stamps_s))) >= _FASTEST_FLASHES_S
    columns = dict({} if epochs.metadata is None else epochs.metadata.items(), selection=epochs.selection)
    return replace(
        _described(epochs),
        annotations={"names": Markers(numbers, names), "values": Markers(numbers, values)},
        series={str(name): np.asarray(cells) for name, cells in columns.items()},
        stamps_s=stamps_s if is_timed else None,
        start_s=float(epochs.tmin),
        low_pass_hz=epochs.info["lowpass"],
    )


def _described(instance: Any) -> Recording:
    info, notes = instance.info, []
    if pending := [projection["desc"] for projection in info["projs"] if not projection["active"]]:
        instance = instance.copy().load_data().apply_proj()  # as mne.Epochs would
        notes.append(f"applied its projections: {listed(pending, 4)}")
    kinds = dict(zip(info.ch_names, instance.get_channel_types(), strict=True))
    located = {channel["ch_name"]: tuple(channel["loc"][:3].tolist()) for channel in info["chs"]}
    return Recording(
        instance.get_data(),
        rate_hz=float(info["sfreq"]),
        channels=info.ch_names,
        microvolts=1e6,
        not_eeg={
            *info["bads"],
            *(name for name, kind in kinds.items() if kind not in ("eeg", "ecog", "seeg")),
        },
        positions={name: xyz for name, xyz in located.items() if 0 < math.hypot(*xyz) < math.inf},
        notes=notes,
    )
