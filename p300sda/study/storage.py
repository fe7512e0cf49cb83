"""The plain formats that results and models are kept in. Writing is atomic, and reading runs no code."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from p300sda.errors import InputError

FORMAT_VERSION = 1
MAX_ARCHIVE_BYTES = 4 << 30  # a covariance of 20,000 features is smaller
PARTIAL_SUFFIX = ".p300sda-partial"

# A spreadsheet runs a cell that starts with = + - or @. An apostrophe in front keeps it text; a cell that
# starts with an apostrophe gets one too, so that reading can always take the first away.
_FORMULA_START = r"^(?=\s*[=+\-@]|['\t\r])"

Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete, and otherwise leaves no trace."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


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


def save_archive(path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays) -> None:
    """An .npz file of `arrays`, with `header` as JSON in the member "header"."""
    text = json.dumps(stamped(kind, header), default=lambda number: number.item())
    members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with replacing(path) as file:
        np.savez(file, **members)


def load_archive(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays. Every member's checksum is verified."""
    with reading(path, kind), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_ARCHIVE_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GB, which is the limit")
        header = json.loads(archive["header"].tobytes())
        check_stamp(path, kind, header)
        return header, {name: archive[name] for name in archive.files if name != "header"}


def save_table(path: Path, table: pd.DataFrame) -> None:
    """CSV in which text stays text."""
    guarded = {
        name: column.fillna("").astype(str).str.replace(_FORMULA_START, "'", regex=True)
        for name, column in table.items()
        if not pd.api.types.is_numeric_dtype(column) and column.map(lambda cell: isinstance(cell, str)).any()
    }
    with replacing(path) as file:
        table.assign(**guarded).to_csv(file, index=False, lineterminator="\r\n")


def load_table(path: Path, text_columns: frozenset[str]) -> pd.DataFrame:
    """Undo `save_table`. In `text_columns`, 01 and NA stay as they are written."""
    with reading(path, "results"):
        converters = dict.fromkeys(text_columns, lambda cell: cell.removeprefix("'"))
        return pd.read_csv(path, converters=converters, float_precision="round_trip")
