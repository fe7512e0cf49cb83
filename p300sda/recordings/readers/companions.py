"""The other files that a reader opens, where a format spreads a recording over several."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from p300sda import limits
from p300sda.recordings.readers.through_mne import fif

BCIPY_SIGNAL, BCIPY_TRIGGERS = "raw_data.csv", "triggers.txt"

_NAMED_FILE = re.compile(r"(?im)^(?:Data|Marker)?File\s*=\s*([^\0\n]+?)\s*$")
_SAME_STEM = {
    ".vhdr": (".vmrk", ".eeg"),
    ".set": (".fdt",),
    ".easy": (".info",),
    ".cdt": (".cdt.dpa", ".cdt.dpo", ".cdt.cef", ".cdt.ceo"),  # Curry 8 and 9
    ".dat": (".dap", ".rs3", ".cef", ".ceo"),  # Curry 7
    ".eeg": (".21E", ".PNT", ".LOG"),  # Nihon Kohden
    ".data": (".head",),  # Nicolet
    ".cnt": (".evt", ".seg"),  # ANT
}


def companions(path: Path) -> list[Path]:
    """Some may not exist. A damaged file names none: its reader will say what is wrong."""
    if path.is_dir():
        return sorted(path.rglob("*"))
    if path.name == BCIPY_SIGNAL:
        return [path.with_name(BCIPY_TRIGGERS)]
    found = [path]
    for file in found:  # which grows: each part of a split FIF names the next
        with suppress(Exception):
            status = file.stat()
            found += [
                name for name in _named_in(file, status.st_mtime_ns, status.st_ctime_ns) if name not in found
            ]
    return [*found[1:], *map(path.with_suffix, _SAME_STEM.get(path.suffix.lower(), ()))]


def later_parts(paths: Iterable[Path]) -> set[Path]:
    """The files that are read with one of `paths`, and so are no recordings of their own."""
    return {part for path in paths if path.suffix.lower() != ".set" for part in companions(path)}


@lru_cache(maxsize=4096)
def _named_in(path: Path, *times_of_change: int) -> tuple[Path, ...]:
    suffix = path.suffix.lower()
    if fif.is_fif(path):
        return tuple(filter(None, [fif.outline(path).next_part]))
    if suffix in (".vhdr", ".ahdr", ".lay"):
        with path.open(encoding="utf-8", errors="replace") as header:
            names = _NAMED_FILE.findall(header.read(limits.HEADER_BYTES))
        return tuple(path.parent / form for name in names for form in (name, PureWindowsPath(name).name))
    if suffix == ".set" and any(path.parent.glob("*.fdt")):
        from pymatreader import read_mat

        content = read_mat(path, variable_names=["EEG", "data"])
        if isinstance(name := content.get("EEG", content)["data"], str):
            return (path.parent / name,)
    return ()
