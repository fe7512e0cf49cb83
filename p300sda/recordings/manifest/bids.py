"""The recordings of a BIDS folder, with their events and channels files."""

from collections import defaultdict
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.manifest.sidecars import entities, sidecars
from p300sda.recordings.subject import Run
from p300sda.settings.wording import listed, nearest_hint

_SUFFIXES = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".gdf")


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
            runs[names["sub"]].append(
                Run(path, names.get("ses", "1"), names.get("run", "1"), *sidecars(path))
            )
    return runs
