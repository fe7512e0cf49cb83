"""The recordings of a BIDS folder, with their events and channels files."""

import re
from collections import defaultdict
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.subject import Run
from p300sda.recordings.yaml_settings import listed, nearest_hint

_SUFFIXES = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".gdf")


def entities(path: Path) -> dict[str, str]:
    return dict(re.findall(r"([a-z]+)-([^_.]+)_", path.name))


def recordings_in(folder: Path) -> list[Path]:
    found = [*folder.glob("sub-*/eeg/sub-*_eeg.*"), *folder.glob("sub-*/ses-*/eeg/sub-*_eeg.*")]
    return sorted(path for path in found if path.suffix.lower() in _SUFFIXES)


def find_runs(folder: Path, task: str | None) -> dict[str, list[Run]]:
    """Each subject's runs of one task."""
    paths = recordings_in(folder)
    tasks = sorted({entities(path).get("task", "") for path in paths})
    if task is None and len(tasks) > 1:
        raise InputError(f'{folder} holds several tasks ({listed(tasks)}). Set "bids: task" in the manifest.')
    if task is not None and tasks and task not in tasks:
        raise InputError(f'{folder} holds no task "{task}". {nearest_hint(task, tasks)}')
    runs = defaultdict(list)
    for path in paths:
        names = entities(path)
        if task in (None, names.get("task")):
            runs[names["sub"]].append(run_with_sidecars(path, names.get("ses", "1"), names.get("run", "1")))
    return runs


def run_with_sidecars(path: Path, session: str, run: str) -> Run:
    if not re.fullmatch(r"sub-.+_eeg", path.stem):
        return Run(path, session, run)
    return Run(path, session, run, _sidecar(path, "events.tsv"), _sidecar(path, "channels.tsv"))


def _sidecar(path: Path, ending: str) -> Path | None:
    """BIDS's inheritance: the nearest file, up to the root, whose entities are all the recording's."""
    own = entities(path)
    for folder in path.absolute().parents[: 4 if "ses" in own else 3]:
        fitting = [file for file in folder.glob(f"*{ending}") if entities(file).items() <= own.items()]
        if fitting:
            return max(fitting, key=lambda file: (len(entities(file)), not file.name.startswith(".")))
    return None
