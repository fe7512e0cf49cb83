"""Neuroelectrics' .easy: nanovolts, then any other sensors, the marker and the time. An .info names them."""

import re
from dataclasses import replace
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.delimited.tables import read_table
from p300sda.recordings.readers.delimited.text import recording_of
from p300sda.recordings.recording import Recording

_CHANNELS_OF_DEVICES = (8, 20, 32)
_CHANNEL = re.compile(r"^\s*(?:Channel \d+|Position): *(.*?)\s*$", re.MULTILINE)


def read_easy(path: Path, reading: Reading) -> Recording:
    table, info_path = read_table(path), path.with_suffix(".info")
    info = info_path.read_text(encoding="utf-8", errors="replace") if info_path.is_file() else ""
    names, sensors = _CHANNEL.findall(info), len(table.names) - 2
    # Beside the EEG there may be three axes of an accelerometer, and one more sensor.
    fitting = [n for n in ([len(names)] if names else _CHANNELS_OF_DEVICES) if sensors - n in (0, 1, 3, 4)]
    if not fitting:
        expected = f"the {len(names)} channels of" if names else "8, 20 or 32 channels, and there is no"
        raise InputError(f"its {len(table.names)} columns do not fit {expected} {info_path.name}.")
    eeg = [name or f"Ch{number}" for number, name in enumerate(names or [""] * fitting[0], 1)]
    frame = table.frame.drop(columns=table.names[len(eeg) : sensors])
    frame = frame.set_axis([*eeg, "Marker", "Time (ms)"], axis=1)
    dialect = replace(table.dialect, header=list(frame.columns), titles=info.splitlines())
    recording = recording_of(replace(table, frame=frame, dialect=dialect), reading)
    return replace(recording, microvolts=1e-3, triggers=["Marker"])
