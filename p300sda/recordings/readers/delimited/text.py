"""CSV and TSV recordings: a row for each sample, a column for each channel."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import is_auxiliary_name
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import channel_key, microvolts_in
from p300sda.recordings.readers.clock import with_stamps
from p300sda.recordings.readers.delimited.dialect import UNIT
from p300sda.recordings.readers.delimited.tables import Table, read_table
from p300sda.recordings.recording import Recording, find_name
from p300sda.settings.wording import listed

_TIME_NAME = re.compile(r"(.*[ _-])?time.*|t|secs?|seconds", re.IGNORECASE)
_NAME_WITH_UNIT = re.compile(rf"(.+?) ?[(\[]({UNIT})[)\]]", re.IGNORECASE)
_RATE_IN_TITLE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|frequency)|\bfs\b|\bsfreq\b)"
    r"\W{1,9}(?:Hz\W{1,4})?(\d+(?:\.\d+)?)(?![\d.]| ?k)",
    re.IGNORECASE,
)


def read_text(path: Path, reading: Reading) -> Recording:
    table = read_table(path)
    time = _time_column(table, reading)
    events = reading.events
    named = (events.source, events.labels, events.codes, *reading.exclude_channels)
    not_signal = {channel_key(name) for name in named if isinstance(name, str)}
    columns, left_out = [], []
    for name in table.names:
        if name == time:
            continue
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
    names = [match[1] if match else name for name, match in zip(columns, with_units, strict=True)]
    stated_rate = _RATE_IN_TITLE.search("\n".join(table.dialect.titles))
    recording = Recording(
        signal,
        rate_hz=float(stated_rate[1]) if stated_rate else None,
        channels=names if table.dialect.header else None,
        microvolts=next(filter(None, scales), None),
        series={name: partial(table.values, name) for name in table.names if name not in (time, *columns)},
        breaks=list(table.restarts),
        notes=[f"left out, as they hold no numbers: {listed(left_out)}"] if left_out else [],
    )
    in_ms = bool(re.search(r"(?i)(?<![a-z])ms\b", time or ""))
    return with_stamps(recording, _stamps(table, time), reading.rate_hz, in_ms) if time else recording


def _time_column(table: Table, reading: Reading) -> str | None:
    if reading.time:
        if found := find_name(reading.time, table.names):
            return found
        raise InputError(
            f'no column "{reading.time}" (found {listed(table.names)}). Set "time" in the manifest.'
        )
    excluded = set(map(channel_key, reading.exclude_channels))
    times = filter(_TIME_NAME.fullmatch, table.names)
    return next((name for name in times if channel_key(name) not in excluded), None)


def _stamps(table: Table, name: str) -> Floats:
    if table.share_of_numbers(name) >= 0.5:
        return table.numbers(name, complete=True)
    texts = pd.Series(table.values(name)).str.replace(",", ".")
    try:
        is_time_of_day = re.fullmatch(r"\d+:\d\d:[\d.]+", texts[0])
        times = (
            pd.to_timedelta(texts) if is_time_of_day else pd.to_datetime(texts, format="ISO8601", utc=True)
        )
    except ValueError:
        raise InputError(
            f'the column "{name}" holds times such as "{texts[0]}", which are neither numbers nor ISO 8601. '
            'List it under "exclude_channels" and set "rate_hz" in the manifest.'
        ) from None
    return (times - times[0]).dt.total_seconds().to_numpy()
