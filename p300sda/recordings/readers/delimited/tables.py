"""Delimited text as Windows and spreadsheets save it: recordings, event files and BIDS's tables."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.readers.delimited.dialect import (
    COMMENT_MARKS,
    Dialect,
    find_dialect,
    split,
    too_many_cells,
)
from p300sda.recordings.recording import Values

_HEAD_BYTES, _HEAD_LINES = 1 << 18, 160
_CHUNK_CELLS = 500_000
_CELLS_TO_JUDGE_BY = 1000
_FILLER = re.compile(r"|other|not used|unused|reserved", re.IGNORECASE)  # headings that name nothing
_ONLY_NUMBERS = re.compile(rb"[-+.,;|eE0-9\s]+")


@dataclass(frozen=True)
class Table:
    dialect: Dialect
    frame: pd.DataFrame  # indexed by line, from 0 at the first line of data
    restarts: list[int]  # the rows before which the header stood again
    is_turned: bool = False  # each column was a row of the file

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def n_rows(self) -> int:
        return len(self.frame)

    def is_empty(self, name: str) -> bool:
        return bool(self.frame[name].isna().all())

    def share_of_numbers(self, name: str) -> float:
        """Among the cells that are not empty."""
        if self.frame[name].dtype.kind in "iuf":
            return 1.0
        cells = self.frame[name].dropna()
        share = self._parsed(cells.iloc[:: len(cells) // _CELLS_TO_JUDGE_BY + 1]).notna().mean()
        return float(self._parsed(cells).notna().mean() if share > 0.25 else share)

    def numbers(self, name: str, complete: bool = False) -> Floats:
        """Empty cells are NaN, unless the column must be `complete`."""
        column = self.frame[name]
        if column.dtype.kind in "iuf" and not (complete and column.isna().any()):
            return column.to_numpy(float)
        numbers = self._parsed(column)
        wrong = numbers.isna() if complete else numbers.isna() & column.notna() & (self._text(column) != "")
        if wrong.any():
            row = wrong.idxmax()
            cell = "nothing" if pd.isna(column[row]) else f'"{str(column[row])[:40]}"'
            place, series = ("cell", "row") if self.is_turned else ("line", "column")
            number = self.dialect.first_line + row + 1
            raise InputError(f'{place} {number} has {cell} in the {series} "{name}", not a number.')
        return numbers.to_numpy(float)

    def values(self, name: str) -> Values:
        """Numbers, or text with "" for an empty cell."""
        column = self.frame[name]
        return column.to_numpy() if column.dtype.kind in "iuf" else self.texts(name)

    def texts(self, name: str) -> Values:
        index, distinct = pd.factorize(self.frame[name])
        texts = self._text(pd.Series(distinct, dtype=object)).str.slice(0, 200)
        return np.array([*texts, ""], dtype=str)[index]

    def _text(self, column: pd.Series) -> pd.Series:
        return column.astype(str).str.strip().str.removeprefix("'")

    def _parsed(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind in "iuf":
            return column
        # pandas reads a long file in chunks, so a column may be part numbers and part text.
        is_text = ~column.map(type).isin([float, int])
        text = self._text(column[is_text]).str.normalize("NFKC").str.replace("\u2212", "-")
        text = text.str.replace(r"(?<=\d)[ '](?=\d{3})", "", regex=True)  # between thousands
        if self.dialect.thousands:
            text = text.str.replace(self.dialect.thousands, "")
        if self.dialect.decimal == ",":
            text = text.str.translate(str.maketrans(",.", ".?"))
        numbers = column.mask(is_text).astype(float)
        numbers[is_text] = pd.to_numeric(text, errors="coerce").astype(float)
        return numbers


def require_text(head: bytes) -> None:
    if b"\0" in head:
        raise InputError('it is not UTF-8 text (it may be UTF-16 or a workbook). Save it as "CSV UTF-8".')


def read_table(path: Path) -> Table:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        require_text(head)
        lines = head.splitlines(keepends=True)[: -1 if len(head) == _HEAD_BYTES else None][:_HEAD_LINES]
        dialect = find_dialect([line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in lines])
        limits.require_signal(dialect.width, path.stat().st_size * len(lines) // sum(map(len, lines)))
        _require_whole_last_row(path, dialect)
        file.seek(sum(map(len, lines[: dialect.first_line])))  # pandas would let a quote in a title run on
        numbers = _read_numbers(path, lines, dialect)
        frame = _read_cells(file, dialect) if numbers is None else numbers
    frame, restarts = _rows_of_data(frame, dialect)
    if frame.empty:
        raise InputError("it has a header but no rows.")
    return named(Table(dialect, frame, restarts))


def named(table: Table) -> Table:
    """A table of numbered columns under its header's names, less those with neither name nor content."""
    dialect, frame = table.dialect, table.frame
    header = ["" if _FILLER.fullmatch(name) else name for name in dialect.header or ()] + [""] * dialect.width
    names = {
        column: header[column] for column in frame.columns if header[column] or not table.is_empty(column)
    }
    nameless = "Unnamed {}" if dialect.header else "Ch{}"
    distinct = [name or nameless.format(number) for number, name in enumerate(names.values(), 1)]
    if repeated := [name for name, count in Counter(distinct).items() if count > 1]:
        raise InputError(f'two columns are named "{repeated[0]}". Rename one.')
    return replace(table, frame=frame[list(names)].set_axis(distinct, axis=1))


def _read_numbers(path: Path, lines: list[bytes], dialect: Dialect) -> pd.DataFrame | None:
    """A table of nothing but numbers, which pandas parses on all cores if it is given the path; else None."""
    titles, rows = b"".join(lines[: dialect.first_line]), b"".join(lines[dialect.first_line :])
    if b'"' not in titles and _ONLY_NUMBERS.fullmatch(rows):
        with suppress(ValueError):
            return _read_csv(path, dialect, skiprows=dialect.first_line, dtype=float, compression=None)
    return None


def _read_csv(source: Path | BinaryIO, dialect: Dialect, **options: Any) -> Any:
    return pd.read_csv(
        source,
        sep=r"\s+" if dialect.separator == " " else dialect.separator,
        decimal=dialect.decimal,
        thousands=dialect.thousands,
        header=None,
        names=range(dialect.width),
        skip_blank_lines=False,
        skipinitialspace=dialect.separator != "\t",
        encoding_errors="replace",
        **options,
    )


def _read_cells(file: BinaryIO, dialect: Dialect) -> pd.DataFrame:
    try:
        rows = max(1, _CHUNK_CELLS // dialect.width)
        # The chunks are ours: pandas warns when its own differ in type.
        with _read_csv(file, dialect, chunksize=rows, low_memory=False) as chunks:
            return pd.concat(list(chunks))
    except ValueError as error:
        cause = str(error).split("error: ")[-1].strip()
        if counts := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", cause):
            width, line, cells = map(int, counts.groups())
            raise InputError(
                too_many_cells(line + dialect.first_line, cells, width, dialect.separator)
            ) from None
        raise InputError(f"its rows are not one table ({cause}).") from None


def _rows_of_data(frame: pd.DataFrame, dialect: Dialect) -> tuple[pd.DataFrame, list[int]]:
    """Leave out empty rows, comments and repeats of the header."""
    first = frame[0]
    if first.dtype.kind in "iuf":
        odd = np.flatnonzero(first.isna())
    else:  # a row that starts with a digit is none of these
        odd = np.flatnonzero(~np.char.isdigit(np.asarray(first.array, object).astype("U1")))
    if not len(odd):
        return frame, []
    texts = _stripped(first.iloc[odd])
    blank = odd[(texts == "").to_numpy()]
    for column in frame.columns[1:]:
        if len(blank):
            blank = blank[(_stripped(frame[column].iloc[blank]) == "").to_numpy()]
    repeats = odd[texts.isin([name for name in (dialect.header or [])[:1] if name]).to_numpy()]
    is_comment = texts.str.startswith(COMMENT_MARKS) & ~texts.str.fullmatch("#[A-Z/0]+[!?]")  # not #DIV/0!
    wanted = np.ones(len(frame), bool)
    wanted[np.r_[blank, repeats, odd[is_comment.to_numpy()]]] = False
    return frame if wanted.all() else frame[wanted], wanted.cumsum()[repeats].tolist()


def _stripped(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.strip().where(cells.notna(), "")


def _require_whole_last_row(path: Path, dialect: Dialect) -> None:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - (1 << 17)))
        last = re.split(rb"[\r\n]", file.read()[::-1], maxsplit=1)[0][::-1].decode(errors="replace")
    cells = split(last, dialect.separator)
    if any(cells) and len(cells) < dialect.fewest_cells and re.match(r"\s*[-+\"]?[0-9]", last):
        raise InputError(
            f"the file is truncated: its last row has {len(cells)} of {dialect.fewest_cells} cells."
        )
