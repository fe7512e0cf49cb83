"""CSV and TSV recordings, as scripts and acquisition programs write them."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import is_auxiliary_name, is_electrode_name
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import channel_key, microvolts_in
from p300sda.recordings.readers.clock import with_stamps
from p300sda.recordings.readers.delimited import listed_markers
from p300sda.recordings.readers.delimited.channel_rows import has_channel_rows, read_channel_rows
from p300sda.recordings.readers.delimited.dialect import UNIT
from p300sda.recordings.readers.delimited.tables import Table, read_table
from p300sda.recordings.recording import Recording, find_name
from p300sda.settings.wording import listed

_TIME_NAME = re.compile(r"(.*[ _-])?time.*|t|secs?|seconds", re.IGNORECASE)
_TIME_OF_DAY = r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)"
_IN_MS = re.compile(r"(?<![a-z])ms\b", re.IGNORECASE)
_NAME_WITH_UNIT = re.compile(rf"(.+?) ?[(\[]({UNIT})[)\]]", re.IGNORECASE)
_RAW_EEG = re.compile(r"(?:EEG\.|RAW[_ ])(.+)", re.IGNORECASE)  # Emotiv's EEG.AF3, Mind Monitor's RAW_TP9
_STATED_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|frequency)|\b(?:sampling|fs|sfreq)\b|^time(?=:\d+Hz))"
    r"\W{1,9}(?:Hz\W{1,4}|eeg_)?(\d+(?:\.\d+)?)(?![\d.]| ?k)",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_INTERPOLATION_S = 0.04  # half a cycle at the default low-pass


def read_text(path: Path, reading: Reading) -> Recording:
    return recording_of(read_channel_rows(path) if has_channel_rows(path) else read_table(path), reading)


def recording_of(table: Table, reading: Reading) -> Recording:
    time = _time_column(table, reading)
    rows, columns = listed_markers.marker_rows(table, time)
    dated = listed_markers.dated_columns(table)
    samples = listed_markers.without_rows(table, rows, columns)
    recording = _signal(samples, [name for name in samples.names if name not in (time, *dated)], reading)
    if stated := _STATED_RATE.search("\n".join([*table.dialect.titles, time or ""])):
        recording = replace(recording, rate_hz=float(stated[1]))
    times_s = None
    if time:
        stamps, unit_s = _stamps(table, time)
        recording = with_stamps(recording, stamps[~rows], reading.rate_hz, unit_s)
        if columns and recording.stamps_s is not None:
            # Units are a factor of 1000 apart, so the spans tell which one was found.
            times_s = stamps * 1e3 ** np.rint(
                np.log10(np.ptp(recording.stamps_s) / np.ptp(stamps[~rows])) / 3
            )
    annotations = listed_markers.row_markers(table, rows, columns, times_s, recording) if columns else {}
    if dated:
        annotations |= listed_markers.dated_markers(table, dated, recording)
    return replace(recording, annotations=annotations, bad_spans=_interpolated_spans(recording, reading))


def _signal(table: Table, names: list[str], reading: Reading) -> Recording:
    """The columns of numbers as channels, and the others as series."""
    events = reading.events
    mentioned = (events.source, events.labels, events.codes, *reading.exclude_channels)
    not_signal = {channel_key(name) for name in mentioned if isinstance(name, str)}
    columns, left_out = [], []
    for name in names:
        # Text among the numbers of a channel is a fault. In any other column it is not.
        is_other = channel_key(name) in not_signal or is_auxiliary_name(name)
        if not table.is_empty(name) and table.share_of_numbers(name) >= (1.0 if is_other else 0.5):
            columns.append(name)
        elif not is_other:
            left_out.append(name)
    if not columns:
        raise InputError(f"no column holds numbers (found {listed(table.names)}).")
    signal = np.empty((len(columns), table.n_rows))
    for row, name in enumerate(columns):
        signal[row] = table.numbers(name)

    with_units = [_NAME_WITH_UNIT.fullmatch(name) for name in columns]
    scales = [microvolts_in(match[2]) if match else None for match in with_units]
    if len(set(filter(None, scales))) > 1:
        signal *= np.array([scale or 1.0 for scale in scales])[:, None]
        scales = [1.0]
    channels = [match[1] if match else name for name, match in zip(columns, with_units, strict=True)]
    channels, not_eeg = _without_prefixes(channels, reading)
    return Recording(
        signal,
        channels=channels if table.dialect.header else None,
        microvolts=next(filter(None, scales), None),
        not_eeg=not_eeg,
        series={name: partial(table.values, name) for name in names if name not in columns},
        breaks=list(table.restarts),
        notes=[f"left out, as they hold no numbers: {listed(left_out)}"] if left_out else [],
    )


def _without_prefixes(names: list[str], reading: Reading) -> tuple[list[str], set[str]]:
    """Where a prefix marks the raw EEG: the names with its electrodes bare, and the columns that lack it."""
    marked = {name: match[1] for name in names if (match := _RAW_EEG.fullmatch(name))}
    electrodes = {name: bare for name, bare in marked.items() if is_electrode_name(bare)}
    if not electrodes or any(map(is_electrode_name, names)):
        return names, set()
    mentioned = set(map(channel_key, (*reading.channels, *reading.exclude_channels)))
    if mentioned & set(map(channel_key, electrodes)):
        electrodes = {}
    return [electrodes.get(name, name) for name in names], set(names) - set(marked)


def _interpolated_spans(recording: Recording, reading: Reading) -> list[tuple[int, int]]:
    """Emotiv fills in lost samples, and flags them. A few in a row do no harm."""
    rate_hz = recording.rate_hz or reading.rate_hz
    if not rate_hz or (flags := recording.values_of("Interpolated")) is None or flags.dtype.kind != "f":
        return []
    spans = np.flatnonzero(np.diff(flags > 0, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(start, stop) for start, stop in spans if stop - start > _LONGEST_INTERPOLATION_S * rate_hz]


def _time_column(table: Table, reading: Reading) -> str | None:
    if reading.time:
        if found := find_name(reading.time, table.names):
            return found
        raise InputError(
            f'no column "{reading.time}" (found {listed(table.names)}). Set "time" in the manifest.'
        )
    excluded = set(map(channel_key, reading.exclude_channels))
    times = [name for name in table.names if _TIME_NAME.fullmatch(name) and channel_key(name) not in excluded]
    # BciPy's "timestamp" only counts the samples, and its clock comes later.
    return min(times, key=lambda name: _counts_rows(table, name), default=None)


def _counts_rows(table: Table, name: str) -> bool:
    start = table.frame[name].head(100)
    return start.dtype.kind in "iuf" and start.iloc[0] in (0, 1) and bool(start.diff().median() == 1)


def _stamps(table: Table, name: str) -> tuple[Floats, float | None]:
    """The column's times, and their unit in seconds if that is stated."""
    if table.share_of_numbers(name) >= 0.5:
        return table.numbers(name, complete=True), 1e-3 if _IN_MS.search(name) else None
    texts = table.frame[name].astype(str)
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if dates.notna().all():
        return (dates - dates.iloc[0]).dt.total_seconds().to_numpy(), 1.0
    # Only differences matter, so a date in any other style can be passed over.
    parts = texts.str.replace(",", ".").str.extract(_TIME_OF_DAY).to_numpy(float)
    if (unread := np.isnan(parts[:, 0])).any():
        raise InputError(
            f'the column "{name}" holds "{str(texts.iloc[unread.argmax()])[:40]}", which is no time. '
            'Correct it, or list the column under "exclude_channels" and set "rate_hz" in the manifest.'
        )
    of_day = parts @ [3600, 60, 1]
    return np.unwrap(of_day - of_day[0], period=12 * 3600), 1.0
