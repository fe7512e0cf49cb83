"""The folder that a run writes: locked, resumable, and careful with files that are not its own."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout
from rich.console import Console

from p300sda.errors import InputError
from p300sda.models.storage import (
    PARTIAL_SUFFIX,
    Part,
    as_csv,
    check_stamp,
    from_arrays,
    load_archive,
    reading,
    replacing,
    save_archive,
    stamped,
)
from p300sda.recordings.audit.signature import Signature
from p300sda.study.batch.columns import OPTIONAL_TABLES, TABLES
from p300sda.study.batch.fingerprints import Fingerprint, digest
from p300sda.study.results import INDEX_FILE, REPORT_FILE

DETAILS = "details"
MARKER_FILE = ".p300sda"  # says that an unfinished run's files are ours
LOCK_FILE = ".p300sda.lock"
REPORT_FILES = (REPORT_FILE, "table.md", "table.tex")
OWN_NAMES = (INDEX_FILE, *REPORT_FILES, *(f"{name}.csv" for name in TABLES), DETAILS)


@dataclass(frozen=True)
class Slot:
    """Where one part of a subject's results is kept. Named by its fingerprint, it cannot be stale."""

    folder: Path
    dataset: str
    subject: str
    method: str | None  # None for the part that describes the recording
    fingerprint: Fingerprint

    @property
    def name(self) -> str:
        readable = re.sub(r"[^A-Za-z0-9-]+", "_", f"{self.dataset}-{self.subject}")[-60:].lstrip("-")
        owner = f"{readable}-{digest([self.dataset, self.subject])[:8]}"
        return f"{DETAILS}/{owner}/{self._stem}.{digest(self.fingerprint)}.npz"

    @property
    def _stem(self) -> str:
        return "recording" if self.method is None else f"method-{self.method}"

    def header(self) -> dict[str, Any] | None:
        """None unless the part is there and sound."""
        return _sound_header(self.folder / self.name)

    def signature(self) -> Signature:
        _, arrays = load_archive(self.folder / self.name, "subject", "signature.")
        return from_arrays(Signature, arrays, "signature")

    def save(self, part: Part) -> None:
        header = part.header | {"fingerprint": self.fingerprint}
        save_archive(self.folder / self.name, "subject", Part(header, part.arrays))

    def superseded(self) -> list[Path]:
        path = self.folder / self.name
        return [other for other in path.parent.glob(f"{self._stem}.{'[0-9a-f]' * 20}.npz") if other != path]

    def why_missing(self) -> str:
        if (self.folder / self.name).exists():
            return "saved result damaged"
        for earlier in filter(None, map(_sound_header, self.superseded())):
            changed = [
                name for name, now in self.fingerprint.items() if earlier["fingerprint"].get(name) != now
            ]
            return f"{', '.join(changed) or 'settings'} changed"
        return "new" if self.method is None else f"new method {self.method}"


def _sound_header(path: Path) -> dict[str, Any] | None:
    try:
        return load_archive(path, "subject").header
    except InputError:
        return None


def require_own_or_free(folder: Path) -> None:
    taken = [name for name in OWN_NAMES if (folder / name).exists() or (folder / name).is_symlink()]
    if INDEX_FILE in taken and (index := _own_index(folder / INDEX_FILE)):
        check_stamp(folder / INDEX_FILE, "results", index)
        unwritten = [f"{name}.csv" for name in OPTIONAL_TABLES if name not in index.get("tables", ())]
        taken = [name for name in taken if name in unwritten]
    elif (folder / MARKER_FILE).is_file():
        return
    if taken:
        raise InputError(
            f"{folder} holds {', '.join(taken)}, which p300sda did not write and will not replace. "
            "Choose another --out."
        )


def _own_index(path: Path) -> dict[str, Any] | None:
    with suppress(InputError), reading(path, "results"):
        index = json.loads(path.read_bytes())
        return index if index["format"] == stamped("results", {})["format"] else None
    return None


@contextmanager
def claimed(folder: Path, console: Console) -> Iterator[None]:
    """Hold the folder. The lock goes with the process, so a run that was killed blocks nobody."""
    require_own_or_free(folder)
    lock = FileLock(folder / LOCK_FILE)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MARKER_FILE).touch()
        try:
            lock.acquire(timeout=0)
        except Timeout:
            console.print(f"Waiting for another run to finish with {folder}", markup=False)
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"cannot write in {folder}: {error.strerror or error}. Choose another --out."
        ) from error
    try:
        for pattern in (f".*{PARTIAL_SUFFIX}", f"{DETAILS}/*/.*{PARTIAL_SUFFIX}"):
            for partial in folder.glob(pattern):
                partial.unlink()
        yield
    finally:
        lock.release()


def publish(folder: Path, tables: Mapping[str, pd.DataFrame], index: Mapping[str, Any]) -> bool:
    """Replace the tables, and say whether the report is due.

    The index goes first and comes back last, so a folder that has one never mixes two runs.
    """
    written = [name for name, table in tables.items() if len(table) or name not in OPTIONAL_TABLES]
    contents = {f"{name}.csv": as_csv(tables[name]) for name in written}
    contents[INDEX_FILE] = json.dumps(stamped("results", {**index, "tables": written}), indent=1).encode()
    with suppress(OSError):
        if all((folder / name).read_bytes() == content for name, content in contents.items()):
            return not all((folder / name).is_file() for name in REPORT_FILES)
    for name in (INDEX_FILE, *REPORT_FILES, *(f"{name}.csv" for name in OPTIONAL_TABLES)):
        (folder / name).unlink(missing_ok=True)
    for name, content in contents.items():
        with replacing(folder / name) as file:
            file.write(content)
    return True
