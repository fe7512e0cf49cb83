"""BciPy: a table of samples in raw_data.csv, and beside it triggers.txt, a line for each event."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.readers.companions import BCIPY_TRIGGERS
from p300sda.recordings.readers.delimited.text import read_text
from p300sda.recordings.recording import Markers, Recording


def read_bcipy(path: Path, reading: Reading) -> Recording:
    """A trigger's time plus the EEG's starting offset is its time since the first sample."""
    if reading.events.file and reading.events.file.endswith(BCIPY_TRIGGERS):
        raise InputError(f'{BCIPY_TRIGGERS} is read with it. Remove "events: file" from the manifest.')
    rows = _triggers(path.with_name(BCIPY_TRIGGERS))
    if any(kind == "offset_correction" for _, kind, _ in rows):
        raise InputError(
            f"{BCIPY_TRIGGERS} is from BciPy 1, whose clock is not read. Save the onsets as a table, and set "
            '"format: csv" and "events: file" in the manifest.'
        )
    # Other devices' offsets are labelled starting_offset_DEVICE.
    offsets_s = [
        time_s for label, kind, time_s in rows if kind == "offset" and "starting_offset_" not in label
    ]
    rows = [row for row in rows if row[1] not in ("offset", "system")]
    labels, kinds, times_s = (np.array([row[column] for row in rows]) for column in range(3))
    times_s = times_s + (offsets_s[0] if offsets_s else 0.0)
    recording = read_text(path, reading)
    recording = replace(recording, rate_hz=recording.rate_hz or reading.rate_hz)
    if (stamps_s := recording.stamps_s) is None:
        positions = times_s * recording.rate
    else:
        positions = positions_at(stamps_s[0] + times_s, stamps_s, recording.rate)
    columns = {"type": kinds, "symbol": labels}
    return replace(
        recording, annotations={name: Markers(positions, values, columns) for name, values in columns.items()}
    )


def _triggers(path: Path) -> list[tuple[str, str, float]]:
    if not path.is_file():
        raise InputError(f"there is no {path.name} beside it. Restore that file.")
    limits.require(path.stat().st_size, 64 * limits.MARKERS, f"bytes in {path.name}")
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if line.strip():
            try:
                label, kind, time_s = line.strip().rsplit(maxsplit=2)
                rows.append((label[:200], kind[:200], float(time_s)))
            except ValueError:
                raise InputError(
                    f"line {number} of {path.name} is not a label, a type and a time: {line[:60]!r}."
                ) from None
    return rows
