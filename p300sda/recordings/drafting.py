"""`p300sda init`: a commented manifest from what a folder's files state."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings import bids
from p300sda.recordings.channels import apply_bids_channels, feature_rows
from p300sda.recordings.events_guess import guess_events, marker_comments, quoted, text
from p300sda.recordings.flashes import with_conventions
from p300sda.recordings.manifest import MANIFEST_NAME
from p300sda.recordings.markers import candidate_sources
from p300sda.recordings.names import natural_key
from p300sda.recordings.pattern_guess import guess_pattern
from p300sda.recordings.patterns import fields_in
from p300sda.recordings.readers import FORMAT_BY_SUFFIX, MNE_SUFFIXES, read_recording
from p300sda.recordings.recording import Recording, first_named
from p300sda.recordings.schema import Events, Reading
from p300sda.recordings.subject import Run
from p300sda.recordings.yaml_settings import listed

_INTRODUCTION = """\
# Drafted by `p300sda init`. Confirm each line marked GUESS, complete each marked FILL IN,
# then run `p300sda check` on this file. docs/manifest.md describes every key.
datasets:
"""
_EVENT_FILE = re.compile(r"event|marker|trigger|onset|label", re.IGNORECASE)
_NO_RECORDING = re.compile(r"readme|licen[cs]e|notes|changes|participants|requirements", re.IGNORECASE)
_TABLES = (".csv", ".tsv", ".txt")
_FILES_READ = 4  # of each data set, from different subjects


def write_manifest(folder: Path | str, path: Path | str | None = None) -> Path:
    """Draft a manifest for `folder` and save it, there unless `path` is given. Never overwrites."""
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
    """A manifest's text, with a data set for each format. Paths start at `folder` unless `absolute`."""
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
        drafts[task] = [_census(runs), origin, *_reading_lines(runs, None)]
    return drafts


def _file_drafts(folder: Path, prefix: str) -> dict[str, list[str]]:
    by_suffix, tables = defaultdict(list), []
    for parent, folders, files in os.walk(folder):
        if "folds.csv" in files and Path(parent) != folder:  # a folder of results
            folders.clear()
            continue
        bundles = [name for name in folders if Path(name).suffix.lower() in MNE_SUFFIXES]
        folders[:] = [name for name in folders if not name.startswith((".", "__")) and name not in bundles]
        for name in (*files, *bundles):
            path = Path(parent, name).relative_to(folder)
            suffix = path.suffix.lower()
            if name.startswith((".", "~$")) or (suffix in _TABLES and _NO_RECORDING.match(name)):
                continue
            if suffix in _TABLES and _EVENT_FILE.search(path.as_posix()):
                tables.append(path.as_posix())
            elif suffix in (*FORMAT_BY_SUFFIX, *MNE_SUFFIXES) or name.lower().endswith(".fif.gz"):
                by_suffix[suffix].append(path.as_posix())
    # Beside a recording of the same name, a .dat holds its samples and a table its events.
    stems = {
        path.rpartition(".")[0]
        for suffix, paths in by_suffix.items()
        if suffix not in (*_TABLES, ".dat")
        for path in paths
    }
    for suffix in (*_TABLES, ".dat"):
        beside = {path for path in by_suffix[suffix] if path.rpartition(".")[0] in stems}
        tables += beside if suffix in _TABLES else []
        by_suffix[suffix] = [path for path in by_suffix[suffix] if path not in beside]
    drafts = {
        suffix[1:]: _pattern_draft(folder, prefix, sorted(paths, key=natural_key), tables)
        for suffix, paths in sorted(by_suffix.items())
        if paths
    }
    readable = {
        kind: lines for kind, lines in drafts.items() if not lines[-1].startswith("# FILL IN: cannot read")
    }
    if not drafts:
        raise InputError(
            f"{folder} holds no recording. Known endings: "
            f"{listed(sorted({*FORMAT_BY_SUFFIX, *MNE_SUFFIXES}))}."
        )
    # Beside real recordings, text that cannot be read as one is a log or a list.
    return {
        kind: lines
        for kind, lines in drafts.items()
        if kind in readable or f".{kind}" not in _TABLES or not readable
    }


def _pattern_draft(folder: Path, prefix: str, paths: list[str], tables: list[str]) -> list[str]:
    pattern = guess_pattern(paths)
    ending = _event_file_ending(paths, tables)
    runs = defaultdict(list)
    for path in paths:
        events_path = folder / (path.rpartition(".")[0] + ending) if ending else None
        runs[(fields_in(path, pattern) or {}).get("subject", folder.name)].append(
            Run(folder / path, events_path=events_path)
        )
    lines = [
        _census(runs),
        f"files: {text(prefix + pattern)}" + "  # GUESS, from the file names" * (len(paths) > 1),
    ]
    if tables and not ending:
        lines.append(f'# {text(min(tables))} may hold events: see "file" under "events".')
    return lines + _reading_lines(runs, ending and f"{{recording}}{ending}")


def _event_file_ending(paths: list[str], tables: list[str]) -> str | None:
    """What follows a recording's stem in the name of its event file, if most have one."""
    stems, known = [path.rpartition(".")[0] for path in paths], set(tables)
    endings = sorted(
        {table[len(stem) :] for stem in stems[:5] for table in tables if table.startswith(stem)},
        key=lambda ending: (len(ending), ending),
    )
    return next(
        (ending for ending in endings if 2 * sum(stem + ending in known for stem in stems) > len(stems)), None
    )


def _census(runs: dict[str, list[Run]]) -> str:
    names = listed([text(name) for name in sorted(runs, key=natural_key)], 10)
    return f"# Files: {sum(map(len, runs.values()))}. Subjects: {len(runs)} ({names})."


def _reading_lines(runs: dict[str, list[Run]], event_file: str | None) -> list[str]:
    """What the first few subjects' files state."""
    first, lines = None, []
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for run in [subject_runs[0] for subject_runs in runs.values()][:_FILES_READ]:
        try:
            recording = read_recording(run.path, Reading())
            if run.channels_path:
                apply_bids_channels(recording, run.channels_path)
            first = first or recording
            events = Events() if run.events_path else with_conventions(Events(), recording)
            for source, markers in candidate_sources(recording, events, run.events_path):
                names = (
                    markers.names.astype(str)
                    if markers.names.dtype.kind != "f"
                    else np.char.mod("%g", markers.names)
                )
                found[source].update(name for name in names.tolist() if name not in ("", "nan"))
        except InputError as error:
            lines.append(
                f"# FILL IN: cannot read {text(run.path.name)}: "
                f"{text(str(error))[1:-1].replace(chr(92) + chr(34), chr(34))}"
            )
    if first is None:
        return lines[:1]
    found = {source: counts for source, counts in found.items() if counts}
    return (
        lines
        + _signal_lines(first, list(found))
        + marker_comments(found)
        + _events_lines(first, found, list(runs), event_file)
    )


def _signal_lines(recording: Recording, sources: list[str]) -> list[str]:
    lines = []
    if recording.rate_hz is None:
        lines.append("rate_hz:  # FILL IN: the files do not state their sampling rate")
    else:
        lines.append(f"# The files state their rate: {recording.rate_hz:.5g} Hz.")
    if recording.microvolts is None:
        lines.append("# unit: uV  # not stated: V, mV, uV or counts. It changes no score")
    try:
        eeg = [recording.names[row] for row in feature_rows(recording, Reading(), sources)]
    except InputError:
        eeg = []
    if recording.channels:
        lines.append(f"# channels: {quoted(eeg)}  # the default: those that are EEG")
        if others := [name for name in recording.names if name not in eeg]:
            lines.append(f"# Not features: {quoted(others)}")
    else:
        lines.append(f"# channel_names: {quoted(recording.names)}  # not stated. Real names give scalp maps")
    if recording.is_epoched:
        lines += [
            f"# Epochs of {recording.signal.shape[1]} channels x {recording.signal.shape[2]} samples.",
            "epochs:",
        ]
        if recording.axes_guessed:
            lines.append(
                "  axes: channels-times  # GUESS: the order of the values in one epoch, or times-channels"
            )
        lines.append(
            f"  start_s: {recording.start_s or 0:g}"
            + "  # GUESS: each epoch starts at its flash" * (recording.start_s is None)
        )
        if recording.stamps_s is None:
            lines.append(
                "  # flash_interval_s: 0.2  # not stated. It lets folds leave out overlapping epochs"
            )
    return lines


def _events_lines(
    recording: Recording, found: dict[str, Counter[str]], subjects: list[str], event_file: str | None
) -> list[str]:
    items: list[str] = []
    if with_conventions(Events(), recording).source and not event_file:
        lines, has_codes = (
            ["# These are BCI2000's states, so no events are needed: StimulusType gives the labels."],
            True,
        )
    else:
        events, items = guess_events(found)
        columns = [*recording.series, *found]
        if (
            not items
            and (
                codes := first_named(
                    ("code", "codes", "stimulus_code", "stim_code"), list(dict.fromkeys(columns))
                )
            )
            and f"source: {text(codes)}" not in events
        ):
            events.append(f"codes: {text(codes)}  # GUESS: the row, column or item that flashed")
        has_codes = any(line.startswith("codes") for line in events)
        lines = [
            "events:",
            *(f"  {line}" for line in ([f"file: {text(event_file)}"] if event_file else []) + events),
        ]
    if recording.speller:
        lines.append(f"# The files state the speller's {len(recording.speller.items)} items.")
    elif items:
        shown = [name.rpartition("/")[2].removeprefix("S ").strip() for name in items]
        lines += [
            "speller:",
            f"  items: {quoted(shown)}  # GUESS: what each code showed",
        ]
        if len(subjects) > 1:
            lines += ["# If the target differs by subject:", "# subjects:"]
            lines += [
                f"#   {text(name)}: {{events: {{target: []}}}}" for name in sorted(subjects, key=natural_key)
            ]
    elif has_codes:
        lines += [
            "# To decode letters, give the matrix, which the files do not state:",
            "# speller:",
            "#   matrix: [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, 56789_]",
            "#   first: rows  # or columns: which have the lower codes",
        ]
    return lines
