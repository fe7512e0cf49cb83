"""The plain formats that results and models are kept in. Writing is atomic, and reading runs no code."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from p300sda.errors import InputError

Record = TypeVar("Record")
Rows = list[dict[str, Any]]  # of a table

FORMAT_VERSION = 3
MAX_ARCHIVE_BYTES = 4 << 30  # a covariance of 20,000 features is smaller
PARTIAL_SUFFIX = ".p300sda-partial"

# A spreadsheet runs a cell that starts with = + - or @. An apostrophe in front keeps it text; a cell that
# starts with an apostrophe gets one too, so that reading can always take the first away.
_FORMULA_START = r"^(?=\s*[=+\-@]|['\t\r])"


class Part(NamedTuple):
    """What one archive holds."""

    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete, and otherwise leaves no trace."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn the many ways in which a damaged file fails into one message."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a p300sda {kind} file") from error


_DAMAGE = (
    *(OSError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def stamped(kind: str, header: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": f"p300sda {kind}", "format_version": FORMAT_VERSION, **header}


def check_stamp(path: Path, kind: str, header: Mapping[str, Any]) -> None:
    if header["format"] != f"p300sda {kind}":
        raise InputError(f"{path} is a {header['format']} file, not a p300sda {kind} file")
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade p300sda."
        )


def save_archive(path: Path, kind: str, part: Part) -> None:
    """An .npz file of the arrays, with the header as JSON in the member "header"."""
    text = json.dumps(
        stamped(kind, part.header | {"arrays": list(part.arrays)}), default=lambda number: number.item()
    )
    members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **part.arrays}
    with replacing(path) as file:
        np.savez(file, **members)


def require_replaceable(path: Path, kind: str) -> None:
    if path.exists():
        try:
            load_archive(path, kind)
        except InputError:
            raise InputError(f"{path} exists and is not a p300sda {kind}, so it is left as it is") from None


def save_own(path: Path, kind: str, part: Part) -> None:
    """Save an archive where a user says, in place of nothing but another of its kind."""
    require_replaceable(path, kind)
    save_archive(path, kind, part)


def load_archive(path: Path, kind: str, prefix: str = "") -> Part:
    """With the arrays whose names start with `prefix`. The checksum of each is verified."""
    with reading(path, kind), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_ARCHIVE_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GB, which is the limit")
        header = json.loads(archive["header"].tobytes())
        check_stamp(path, kind, header)
        # No checksum covers the zip's own list of members, so the header has one.
        return Part(header, {name: archive[name] for name in header["arrays"] if name.startswith(prefix)})


def arrays_of(record: Any, prefix: str) -> dict[str, NDArray[Any]]:
    """The fields of a dataclass of arrays, as members of an archive."""
    values = {each.name: getattr(record, each.name) for each in fields(record)}
    return {f"{prefix}.{name}": np.asarray(value) for name, value in values.items() if value is not None}


def from_arrays(kind: type[Record], arrays: Mapping[str, NDArray[Any]], prefix: str) -> Record:
    """Undo `arrays_of`."""
    start = f"{prefix}."
    return kind(
        **{name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
    )


def as_csv(table: pd.DataFrame) -> bytes:
    """CSV in which text stays text."""
    guarded = {
        name: column.fillna("").astype(str).str.replace(_FORMULA_START, "'", regex=True)
        for name, column in table.items()
        if not pd.api.types.is_numeric_dtype(column) and column.map(lambda cell: isinstance(cell, str)).any()
    }
    return table.assign(**guarded).to_csv(index=False, lineterminator="\r\n").encode(errors="replace")


def load_table(path: Path, text_columns: frozenset[str]) -> pd.DataFrame:
    """Undo `as_csv`. In `text_columns`, 01 and NA stay as they are written."""
    with reading(path, "results"):
        numbers = [name for name in pd.read_csv(path, nrows=0).columns if name not in text_columns]
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(text_columns, str),
            keep_default_na=False,
            na_values={name: [""] for name in numbers},
        )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in table if name in text_columns})
