"""EDF and BDF files. MNE reads the EEG; this reads what it passes over or alters.

That is truncation, gaps between records, markers past the end, BioSemi's pauses, and the triggers' values.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from p300sda import limits
from p300sda.arrays import Integers
from p300sda.errors import InputError
from p300sda.recordings.readers.through_mne.objects import annotated, samples_of
from p300sda.recordings.recording import Recording, Values

_ANNOTATION = re.compile(rb"([-+][0-9]+\.?[0-9]*)(?:\x15([0-9]+\.?[0-9]*))?\x14([^\x00]*)")
_TRIGGER_BITS, _RESUMED_BIT = 0xFFFF, 1 << 16  # of BioSemi's Status channel
_SPEED_BITS = 0b101110 << 16


@dataclass(frozen=True)
class _Channel:
    label: str
    records: Values  # (records, bytes), mapped from the file
    ranges: tuple[bytes, ...]  # the least and greatest physical value, then the digital ones


def read_edf(mne: Any, path: Path) -> Recording:
    header, channels = _layout(path)
    recording = samples_of(mne.io.read_raw(path, encoding="latin1"))  # which decodes any annotation
    sampled = [channel for channel in channels if not channel.label[1:].startswith("DF Annotations")]
    is_bdf = header[0] == 255
    for name in recording.triggers:
        row = recording.names.index(name)
        values = _status(sampled[row]) if is_bdf else _rounded(sampled[row])
        n_samples = recording.signal.shape[1]
        if len(values) != n_samples:  # a trigger with a rate of its own holds each value
            values = values[np.arange(n_samples) * len(values) // n_samples]
        if is_bdf:
            recording = replace(recording, breaks=[*recording.breaks, *_resumptions(values)])
            values &= _TRIGGER_BITS | _RESUMED_BIT
        recording.signal[row] = values
    recording = replace(recording, trigger_mask=_TRIGGER_BITS if is_bdf else None)
    texts = [channel.records for channel in channels if channel.label[1:].startswith("DF Annotations")]
    return _with_annotations(recording, texts, has_gaps=header[193:197] == b"DF+D") if texts else recording


def _layout(path: Path) -> tuple[bytes, list[_Channel]]:
    with path.open("rb") as file:
        header = file.read(256)
        header_bytes, n_records, n_channels = map(_integer, (header[184:192], header[236:244], header[252:]))
        limits.require(n_channels, limits.CHANNELS, "channels")
        labels, _, _, *ranges, _, lengths = (
            [file.read(width) for _ in range(n_channels)] for width in (16, 80, 8, 8, 8, 8, 8, 80, 8)
        )
    ends = (3 if header[0] == 255 else 2) * np.cumsum([0, *map(_integer, lengths)])
    size, record_bytes = path.stat().st_size, int(ends[-1])
    if size < (expected := header_bytes + n_records * record_bytes):
        raise InputError(
            f"the file is truncated: it has {size:,} bytes where its header promises {expected:,}."
        )
    shape = ((size - header_bytes) // record_bytes, record_bytes)
    records = np.asarray(np.memmap(path, np.uint8, "r", header_bytes, shape))
    return header, [
        _Channel(label.decode("latin-1").strip(), records[:, start:stop], tuple(own))
        for label, start, stop, *own in zip(labels, ends[:-1], ends[1:], *ranges, strict=True)
    ]


def _integer(field: bytes) -> int:
    return int(field.rstrip(b"\0"))


def _rounded(channel: _Channel) -> Integers:
    """An EDF trigger's physical values. MNE truncates them, which turns 2.9995 into 2."""
    low, high, least, most = (float(field.rstrip(b"\0").replace(b",", b".")) for field in channel.ranges)
    digital = np.ascontiguousarray(channel.records).view("<i2").ravel()
    step = (high - low) / (most - least) if most != least else 1
    return np.rint(low + (digital - least) * step).astype(np.int64)


def _status(channel: _Channel) -> Integers:
    """A BDF trigger's 24 bits, which no scaling applies to."""
    low, middle, high = channel.records.reshape(-1, 3).astype(np.int32).T
    return (low | middle << 8 | high << 16).astype(np.int64)


def _resumptions(status: Values) -> list[int]:
    """Where saving went on after a pause. A negative trigger sets the bit too, but with the speed's bits."""
    changed = status[1:] ^ status[:-1]
    rises = (changed & status[1:] & _RESUMED_BIT != 0) & (changed & _SPEED_BITS == 0)
    return (np.flatnonzero(rises) + 1).tolist()


def _with_annotations(recording: Recording, channels: list[Values], has_gaps: bool) -> Recording:
    starts, found = [], []
    for record in np.hstack(channels):
        lists = _ANNOTATION.findall(record.tobytes().rstrip(b"\0"))
        # A record's first list has no text, and tells when the record starts.
        starts.append(float(lists[0][0]) if lists and lists[0][2][:1] == b"\x14" else np.nan)
        for onset, duration, texts in lists:
            found += [(onset, duration or 0, text) for text in texts.split(b"\x14") if text]
    first_s = np.nan_to_num(starts[0])
    starts_s, per_record = np.array(starts) - first_s, recording.signal.shape[1] // len(starts)
    gaps = np.flatnonzero(np.abs(np.diff(starts_s) * recording.rate - per_record) > 0.5)
    if has_gaps and len(gaps) and np.isfinite(starts_s).all():
        stamps_s = (starts_s[:, None] + np.arange(per_record) / recording.rate).ravel()
        breaks = [*recording.breaks, *((gaps + 1) * per_record).tolist()]
        recording = replace(recording, breaks=breaks, stamps_s=stamps_s)
    onsets_s, durations_s = (np.array([float(row[column]) for row in found]) for column in (0, 1))
    names = np.array([row[2].decode(errors="replace") for row in found], dtype=object)
    return annotated(recording, onsets_s - first_s, durations_s, names)
