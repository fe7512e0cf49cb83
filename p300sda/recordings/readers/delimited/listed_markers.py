"""Markers that a recording's table lists with times of their own, and not in step with the samples."""

from dataclasses import replace

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import is_auxiliary_name
from p300sda.recordings.readers.clock import positions_at
from p300sda.recordings.readers.delimited.tables import Table
from p300sda.recordings.recording import Markers, Recording, find_name

_OPENVIBE_COLUMNS = ("Event Id", "Event Date", "Event Duration")


def marker_rows(table: Table, time: str | None) -> tuple[Booleans, list[str]]:
    """The rows that hold a marker and no sample, as Mind Monitor writes them, and their columns."""
    frame, none = table.frame, np.zeros(table.n_rows, bool)
    no_sample = ~none
    for name in table.names:
        if name == time or is_auxiliary_name(name):
            continue
        if (empty := frame[name].isna()).mean() < 0.5 and table.share_of_numbers(name) >= 0.5:
            no_sample &= empty.to_numpy()
            if not no_sample.any():
                break
    if no_sample.all() or not no_sample.any():
        return none, []
    filled = frame[no_sample].notna().any()
    marked = {name: _is_marked(table, name) for name in table.names if name != time and filled[name]}
    columns = [name for name, marks in marked.items() if marks.any() and no_sample[marks].all()]
    return np.any([none, *(marked[name] for name in columns)], axis=0), columns


def without_rows(table: Table, rows: Booleans, columns: list[str]) -> Table:
    if not columns:
        return table
    restarts = np.r_[0, np.cumsum(~rows)][table.restarts].tolist()
    return replace(table, frame=table.frame.drop(columns=columns)[~rows], restarts=restarts)


def row_markers(
    table: Table, rows: Booleans, columns: list[str], times_s: Floats | None, recording: Recording
) -> dict[str, Markers]:
    """Each is placed by its time stamp, or else at the sample above it."""
    if times_s is None or recording.stamps_s is None:
        positions = np.maximum(np.cumsum(~rows)[rows] - 1.0, 0)
    else:
        positions = positions_at(times_s[rows], recording.stamps_s, recording.rate)
    listing = replace(table, frame=table.frame.loc[rows, columns])
    values = {name: listing.values(name) for name in columns}
    return {name: Markers(positions, values[name], values) for name in columns}


def dated_columns(table: Table) -> list[str]:
    """OpenViBE's columns of markers, their times and their durations, if the table has them."""
    found = [name for wanted in _OPENVIBE_COLUMNS if (name := find_name(wanted, table.names))]
    if len(found) < len(_OPENVIBE_COLUMNS):
        return []
    # Other programs borrow the headings, and write calendar dates beside a marker on its own sample.
    dates = table.frame[found[1]].dropna().head().astype(str)
    return found if dates.str.fullmatch(r"[\d.,:e+-]+").all() and len(dates) else []


def dated_markers(table: Table, columns: list[str], recording: Recording) -> dict[str, Markers]:
    """The markers of one row share a cell, with colons between them."""
    rows = table.frame[columns[:2]].dropna(how="all").astype(str)
    names, dates = (rows[column].dropna().tolist() for column in columns[:2])
    if len(names) != len(rows) or [cell.count(":") for cell in names] != [cell.count(":") for cell in dates]:
        raise InputError(f'"{columns[0]}" and "{columns[1]}" do not list the same number of markers.')
    times_s = np.array(":".join(dates).replace(",", ".").split(":"), float)
    if recording.stamps_s is None:
        raise InputError(f'"{columns[1]}" needs the column of times. Set "time" in the manifest.')
    positions = positions_at(times_s, recording.stamps_s, recording.rate)
    return {columns[0]: Markers(positions, np.array(":".join(names).split(":"), float).astype(np.int64))}


def _is_marked(table: Table, name: str) -> Booleans:
    column = table.frame[name]
    return (column.notna() & (column != (0 if column.dtype.kind in "iuf" else "0"))).to_numpy()
