"""The recordings of a BIDS folder, with their events and channels files."""

from collections import defaultdict
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Bids
from p300sda.recordings.manifest.sidecars import entities, sidecars
from p300sda.recordings.readers.companions import later_parts
from p300sda.recordings.subject import Run
from p300sda.settings.wording import listed, nearest_hint

_SUFFIXES = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".gdf")


def recordings_in(folder: Path) -> list[Path]:
    found = [*folder.glob("sub-*/eeg/sub-*_eeg.*"), *folder.glob("sub-*/ses-*/eeg/sub-*_eeg.*")]
    paths = {path for path in found if path.suffix.lower() in _SUFFIXES}
    return sorted(paths - later_parts(paths))


def find_runs(
    folder: Path, task: str | tuple[str, ...] | None, acq: tuple[str, ...] = ()
) -> dict[str, list[Run]]:
    """Each subject's runs of the named tasks and acquisitions. "*" names them all."""
    paths = recordings_in(folder)
    for entity, wanted in (("task", (task,) if isinstance(task, str) else task or ()), ("acq", acq)):
        found = sorted({entities(path).get(entity, "") for path in paths})
        if entity == "task" and not wanted and len(found) > 1:
            raise InputError(
                f'{folder} holds several tasks ({listed(found)}). Set "bids: task" in the manifest.'
            )
        for name in wanted:
            if paths and name not in (*found, "*"):
                raise InputError(
                    f'{folder} holds no {entity} "{name}". {nearest_hint(name, filter(None, found))}'
                )
        if wanted and "*" not in wanted:
            paths = [path for path in paths if entities(path).get(entity, "") in wanted]
    runs = defaultdict(list)
    for path in paths:
        names = entities(path)
        session, run = names.get("ses", "1"), names.get("run", "1")
        runs[names["sub"]].append(Run(path, session, run, *sidecars(path), aliases=(run,)))
    return runs


def require_one_version(runs: list[Run], bids: Bids, conditions: object) -> None:
    """Files that differ only in `acq` may be one recording, saved raw and filtered or by two amplifiers."""
    told_apart = {"sub", "ses", "task", "run", str(conditions)} | ({"acq"} if bids.acq else set())
    seen: dict[frozenset[tuple[str, str]], Path] = {}
    for run in runs:
        names = frozenset(item for item in entities(run.path).items() if item[0] in told_apart)
        if (other := seen.setdefault(names, run.path)) != run.path:
            advice = 'Remove one, or find them with "files" in place of "bids".'
            if entities(other).get("acq") != entities(run.path).get("acq"):
                advice = 'Set "bids: acq" in the manifest to one, or to both if they hold different EEG.'
            raise InputError(f"{other.name} and {run.path.name} are two versions of one run. {advice}")
