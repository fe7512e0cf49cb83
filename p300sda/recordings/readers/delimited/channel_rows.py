"""Tables with a row for each channel, as an array of channels x samples is saved."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.readers.delimited.dialect import Dialect, find_dialect, find_separator, split
from p300sda.recordings.readers.delimited.tables import Table, named, require_text

_HEAD_BYTES = 1 << 18
_CELLS_TO_JUDGE_BY = 100


def has_channel_rows(path: Path) -> bool:
    """Whether the rows have more cells than any recording has channels."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    require_text(head)
    return _is_wide(max(head.splitlines(), key=len))


def read_channel_rows(path: Path) -> Table:
    """The table turned, so that each of the file's rows is a column."""
    titles, starts, n_cells = [], [], 0
    for line in _lines(path):
        start = line[: 40 * _CELLS_TO_JUDGE_BY].decode("utf-8-sig", "replace")
        if _is_wide(line):
            starts.append(start)
            n_cells = n_cells or line.count(find_separator(starts).encode())
            limits.require_signal(len(starts), n_cells)
        elif not starts:
            titles.append(start)
        elif start.strip(" \t,;|") and not start.startswith(("#", "%")):
            raise InputError(
                f'the file is truncated, or its row "{start[:20]}" is far shorter than the others.'
            )
    separator = find_separator(starts)
    rows = [split(start, separator)[:-1][:_CELLS_TO_JUDGE_BY] for start in starts]
    turned = [separator.join(f'"{cell}"' for cell in cells) for cells in zip(*rows, strict=False)]
    dialect = replace(find_dialect(turned, separator), titles=titles, width=len(rows))
    columns = [_cells(line, dialect) for line in _lines(path) if _is_wide(line)]
    # Only a row of markers may stop early, as a spreadsheet leaves out its last empty cells.
    lengths = [len(column) for column in columns if column.notna().all()]
    if lengths and min(lengths) < max(lengths):
        raise InputError(f"the file is truncated: its rows have {min(lengths)} to {max(lengths)} values.")
    frame = pd.concat(columns, axis=1, ignore_index=True)
    return named(Table(dialect, frame.loc[: frame.last_valid_index()], [], is_turned=True))


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=1 << 20) as file:
        for line in file:
            yield from line.removeprefix(b"\xef\xbb\xbf").splitlines()


def _is_wide(line: bytes) -> bool:
    start = line[:_HEAD_BYTES]
    return (
        any(start.count(mark) > limits.CHANNELS for mark in b",;\t|") or len(start.split()) > limits.CHANNELS
    )


def _cells(line: bytes, dialect: Dialect) -> pd.Series:
    """One row's values. Each separator ends a line to pandas, which is slow with a million columns."""
    if dialect.separator == " ":
        line = b" ".join(line.split())
    return pd.read_csv(
        io.BytesIO(line),
        lineterminator=dialect.separator,
        sep="\x1f",
        names=[0],
        skiprows=dialect.first_line,
        decimal=dialect.decimal,
        thousands=dialect.thousands,
        skip_blank_lines=False,
        skipinitialspace=dialect.separator not in " \t",
        encoding_errors="replace",
        low_memory=False,
    )[0]
