"""MOABB's P300 data sets, by name. MOABB downloads them and keeps them in its own folder."""

import inspect
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from p300sda.errors import InputError, import_extra
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.readers.mne_files import from_raw
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Run, Subject
from p300sda.settings.wording import nearest_hint

EVENTS = {"source": "annotations", "target": ["Target"], "nontarget": ["NonTarget"]}

_one_at_a_time = threading.Lock()  # MOABB's loaders change settings of the whole process


def subject_names(name: str) -> list[str]:
    return [str(subject) for subject in _dataset(name).subject_list]


def fetch_files(name: str, subject: str) -> list[Path]:
    dataset = _dataset(name)
    return list(_paths_in(_asked(dataset.data_path, _identifier(dataset, subject))))


def recordings_of(subject: Subject) -> Iterator[tuple[Run, Callable[[], Recording]]]:
    assert subject.moabb
    with subject.blamed():
        dataset = _dataset(subject.moabb)
        identifier = _identifier(dataset, subject.name)
        sessions = _asked(dataset.get_data, [identifier])[identifier]
    for session, raws in sessions.items():
        for name, raw in raws.items():
            run = Run(Path(f"session {session} run {name}"), str(session), str(name))
            if not subject.entry.runs or any(map(run.is_named, subject.entry.runs)):
                yield run, partial(_recording, raw)


def _recording(raw: Any) -> Recording:
    with quiet_mne():
        return from_raw(raw)


def _dataset(name: str) -> Any:
    with _one_at_a_time, quiet_mne():
        datasets = import_extra("moabb.datasets", "moabb")
        base = import_extra("moabb.datasets.base", "moabb").BaseDataset
        known = dict(
            inspect.getmembers(datasets, lambda kind: inspect.isclass(kind) and issubclass(kind, base))
        )
        if (kind := known.get(name.replace("-", "_"))) is None:
            raise InputError(f'MOABB has no data set "{name}". {nearest_hint(name, known)}')
        dataset = kind()
    if dataset.paradigm != "p300":
        raise InputError(f'MOABB\'s "{name}" is a data set for {dataset.paradigm}, not for P300.')
    return dataset


def _identifier(dataset: Any, subject: str) -> Any:
    for identifier in dataset.subject_list:
        if str(identifier) == subject:
            return identifier
    raise InputError(f'MOABB has no subject "{subject}" in this data set. Check "subjects" in the manifest.')


def _asked(request: Callable[[Any], Any], argument: Any) -> Any:
    try:
        with _one_at_a_time, quiet_mne():
            return request(argument)
    except Exception as error:  # each data set has its own loader, with its own errors
        raise InputError(
            f"MOABB could not download or read it ({' '.join(str(error).split())[:300]})."
        ) from error


def _paths_in(answer: Any) -> Iterator[Path]:
    """Loaders answer with a path, or with lists or dictionaries of them."""
    if isinstance(answer, str | Path) or hasattr(answer, "__fspath__"):
        yield Path(answer)
    elif isinstance(answer, dict | list | tuple):
        for item in answer.values() if isinstance(answer, dict) else answer:
            yield from _paths_in(item)
