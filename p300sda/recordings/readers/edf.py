"""What MNE passes over in EDF and BDF files: truncation, gaps between records, and markers past the end."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.recording import Values

_ANNOTATION = re.compile(rb"([-+][0-9]+\.?[0-9]*)(?:\x15([0-9]+\.?[0-9]*))?\x14([^\x00]*)")


@dataclass(frozen=True)
class Records:
    """Times are in seconds from the start of the first record."""

    onsets_s: Floats
    durations_s: Floats
    names: Values
    record_starts_s: Floats


def read_timeline(path: Path) -> Records | None:
    """None for a file with no annotation channel."""
    with path.open("rb") as file:
        header = file.read(256)
        header_bytes, n_records, n_signals = map(_integer, (header[184:192], header[236:244], header[252:]))
        limits.require(n_signals, limits.CHANNELS, "channels")
        labels = [file.read(16) for _ in range(n_signals)]
        file.seek(256 + 216 * n_signals)
        sample_bytes = 3 if header[0] == 255 else 2
        ends = sample_bytes * np.cumsum([0, *(_integer(file.read(8)) for _ in range(n_signals))])
        size = path.stat().st_size
        if size < (expected := header_bytes + n_records * int(ends[-1])):
            raise InputError(
                f"the file is truncated: it has {size:,} bytes where its header promises {expected:,}."
            )
        channels = [row for row, label in enumerate(labels) if label[1:].startswith(b"DF Annotations")]
        if not channels:
            return None
        starts_s, found = [], []
        for record in range((size - header_bytes) // ends[-1]):
            lists = []
            for row in channels:
                file.seek(header_bytes + record * ends[-1] + ends[row])
                lists += _ANNOTATION.findall(file.read(ends[row + 1] - ends[row]).rstrip(b"\0"))
            # A record's first list has no text, and tells when the record starts.
            starts_s.append(float(lists[0][0]) if lists and lists[0][2][:1] == b"\x14" else np.nan)
            for onset, duration, texts in lists:
                found += [(onset, duration or 0, text) for text in texts.split(b"\x14") if text]
    first_s = np.nan_to_num(starts_s[0]) if starts_s else 0.0
    return Records(
        np.array([float(row[0]) for row in found]) - first_s,
        np.array([float(row[1]) for row in found]),
        np.array([row[2].decode(errors="replace")[:200] for row in found], dtype=str),
        np.array(starts_s if header[193:197] == b"DF+D" else []) - first_s,
    )


def _integer(field: bytes) -> int:
    return int(field.rstrip(b"\0"))
