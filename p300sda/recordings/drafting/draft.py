"""`p300sda init`: a commented manifest from what a folder's files state."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.drafting.lines import UNREADABLE, reading_lines
from p300sda.recordings.drafting.pattern_guess import ending_of, guess_pattern
from p300sda.recordings.drafting.yaml_text import text
from p300sda.recordings.manifest import bids
from p300sda.recordings.manifest.listing import MANIFEST_NAME
from p300sda.recordings.manifest.patterns import fields_in, fill, in_results
from p300sda.recordings.names import natural_key
from p300sda.recordings.readers import FORMAT_BY_SUFFIX, MNE_SUFFIXES
from p300sda.recordings.readers.companions import later_parts
from p300sda.recordings.subject import Run
from p300sda.settings.wording import listed

_INTRODUCTION = """\
# Drafted by `p300sda init`. Confirm each line marked GUESS, complete each marked FILL IN,
# then run `p300sda check` on this file. docs/manifest.md describes every key.
datasets:
"""
_EVENT_FILE = re.compile(r"(event|marker|trigger|onset|label)s?(?![a-z])", re.IGNORECASE)
_NO_RECORDING = re.compile(r"readme|licen[cs]e|notes|changes|participants|requirements", re.IGNORECASE)
_TABLES = (".csv", ".tsv", ".txt")


def write_manifest(folder: Path | str, path: Path | str | None = None) -> Path:
    """Draft a manifest for a folder of recordings and save it, as `p300sda init` does.

    Parameters
    ----------
    folder : path
        The folder of recordings. Its subfolders are searched too.
    path : path, optional
        The file to write, or an existing folder for it. The default is `data_manifest.yaml` in `folder`.

    Returns
    -------
    Path
        The file written. Confirm its lines marked GUESS, and complete those marked FILL IN.

    Raises
    ------
    InputError
        If `folder` holds no recording, or the file exists: nothing is ever overwritten.

    Examples
    --------
    >>> from p300sda.recordings import load_manifest, write_manifest
    >>> path = write_manifest("lab", "draft.yaml")
    >>> [subject.name for subject in load_manifest(path).subjects()]
    ['sim01', 'sim02']
    """
    folder = Path(folder)
    path = Path(path or folder)
    path = path / MANIFEST_NAME if path.is_dir() or path == folder else path
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is left as it is. Edit it, or choose another name with --out.")
    draft = draft_manifest(folder, absolute=path.parent.resolve() != folder.resolve())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(draft)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another place with --out.") from None
    return path


def draft_manifest(folder: Path | str, absolute: bool = False) -> str:
    """Draft a manifest from what the files in a folder state, without saving it.

    Parameters
    ----------
    folder : path
        The folder of recordings. Its subfolders are searched too.
    absolute : bool
        Write absolute paths, for a manifest that will be saved elsewhere than in `folder`.

    Returns
    -------
    str
        Commented YAML, with a data set for each file format or BIDS task.

    Examples
    --------
    >>> from p300sda.recordings import draft_manifest
    >>> "# Files: 2. Subjects: 2" in draft_manifest("lab")
    True
    """
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}.")
    prefix = f"{folder.as_posix()}/" if absolute else ""
    drafts = _bids_drafts(folder, prefix) if bids.recordings_in(folder) else _file_drafts(folder, prefix)
    lines = []
    for kind, body in drafts.items():
        name = f"{folder.name}-{kind}" if len(drafts) > 1 else folder.name or "recordings"
        lines += [f"  {text(name)}:", *(f"    {line}" for line in body), ""]
    return _INTRODUCTION + "\n".join(lines)


def _bids_drafts(folder: Path, prefix: str) -> dict[str, list[str]]:
    drafts = {}
    for task in sorted({bids.entities(path).get("task", "") for path in bids.recordings_in(folder)}):
        runs = bids.find_runs(folder, task)
        origin = f"bids: {{folder: {text(prefix or '.')}, task: {text(task)}}}"
        drafts[task] = [_census(runs), origin, *reading_lines(runs, None)]
    return drafts


def _file_drafts(folder: Path, prefix: str) -> dict[str, list[str]]:
    by_suffix, tables = _sorted_files(folder)
    if not by_suffix:
        endings = listed(sorted({*FORMAT_BY_SUFFIX, *MNE_SUFFIXES}))
        raise InputError(f"{folder} holds no recording. Known endings: {endings}.")
    drafts = {suffix: _pattern_draft(folder, prefix, paths, tables) for suffix, paths in by_suffix.items()}
    unreadable = {suffix for suffix, lines in drafts.items() if lines[-1].startswith(UNREADABLE)}
    # Beside real recordings, text that cannot be read as one is a log or a list.
    logs = unreadable & set(_TABLES) if len(unreadable) < len(drafts) else set()
    return {suffix[1:]: lines for suffix, lines in drafts.items() if suffix not in logs}


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        bundles = [name for name in folders if Path(name).suffix.lower() in MNE_SUFFIXES]
        folders[:] = [name for name in folders if not name.startswith((".", "__")) and name not in bundles]
        for name in (*files, *bundles):
            if not name.startswith((".", "~$")) and not in_results(Path(parent, name)):
                yield Path(parent, name).relative_to(folder)


def _sorted_files(folder: Path) -> tuple[dict[str, list[str]], list[str]]:
    """The recordings by their ending, and the tables that may hold events."""
    paths = sorted(_files_in(folder), key=lambda path: natural_key(path.as_posix()))
    known = (*FORMAT_BY_SUFFIX, *MNE_SUFFIXES, ".fif.gz")
    paths = [path for path in paths if path.name.lower().endswith(known)]
    parts = later_parts(folder / path for path in paths)
    paths = [path for path in paths if folder / path not in parts]
    # Beside a recording of the same name, a .dat holds its samples and a table its events.
    stems = {path.with_suffix("") for path in paths if path.suffix.lower() not in (*_TABLES, ".dat")}
    by_suffix, tables = defaultdict(list), []
    for path in paths:
        suffix, is_beside = path.suffix.lower(), path.with_suffix("") in stems
        if suffix in _TABLES and (is_beside or _EVENT_FILE.search(f"{path.parent.name}/{path.name}")):
            tables.append(path.as_posix())
        elif not (is_beside if suffix == ".dat" else suffix in _TABLES and _NO_RECORDING.match(path.name)):
            by_suffix[ending_of(path.name).lower()].append(path.as_posix())
    if not by_suffix:  # tables with no recording beside them are the recordings, whatever their names
        for table in tables:
            by_suffix[ending_of(table).lower()].append(table)
        return by_suffix, []
    return by_suffix, tables


def _pattern_draft(folder: Path, prefix: str, paths: list[str], tables: list[str]) -> list[str]:
    pattern = guess_pattern(paths)
    files = {
        path: (fields_in(path, pattern) or {}) | {"recording": path.rpartition(".")[0]} for path in paths
    }
    event_file = _event_file_pattern(list(files.values()), tables)
    runs = defaultdict(list)
    for path, fields in files.items():
        events_path = folder / fill(event_file, fields) if event_file else None
        runs[fields.get("subject", folder.name)].append(Run(folder / path, events_path=events_path))
    guessed = "  # GUESS, from the file names" if len(paths) > 1 else ""
    lines = [_census(runs), f"files: {text(prefix + pattern)}{guessed}"]
    if tables and not event_file:
        lines.append(f'# {text(tables[0])} may hold events: see "file" under "events".')
    if event_file and not event_file.startswith("{recording}"):
        event_file = prefix + event_file
    drafted = reading_lines(runs, event_file)
    if event_file and _open_questions(drafted):
        # A table beside a recording may be a log, while the markers are in the recording itself.
        alone = reading_lines({name: [Run(each[0].path)] for name, each in runs.items()}, None)
        drafted = min(drafted, alone, key=_open_questions)
    return lines + drafted


def _open_questions(lines: list[str]) -> int:
    return sum("FILL IN" in line for line in lines)


def _event_file_pattern(recordings: list[dict[str, str]], tables: list[str]) -> str | None:
    """A pattern that gives most recordings a table of their own."""
    stems = [fields["recording"] for fields in recordings[:5]]
    endings = {table[len(stem) :] for stem in stems for table in tables if table.startswith(stem)}
    patterns = [f"{{recording}}{ending}" for ending in sorted(endings, key=lambda end: (len(end), end))]
    for pattern in [*patterns, *([guess_pattern(tables)] if tables else [])]:
        if 2 * len({fill(pattern, fields) for fields in recordings} & set(tables)) > len(recordings):
            return pattern
    return None


def _census(runs: dict[str, list[Run]]) -> str:
    names = listed([text(name) for name in sorted(runs, key=natural_key)], 10)
    return f"# Files: {sum(map(len, runs.values()))}. Subjects: {len(runs)} ({names})."
