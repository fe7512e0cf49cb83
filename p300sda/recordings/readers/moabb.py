"""MOABB's P300 data sets, by name. MOABB downloads them and keeps them in its own folder."""

import inspect
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from p300sda.errors import InputError, import_extra
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.readers.through_mne.objects import from_raw
from p300sda.recordings.recording import Markers, Recording
from p300sda.settings.wording import nearest_hint

EVENTS = {"source": "annotations", "target": ["Target"], "nontarget": ["NonTarget"]}

_one_at_a_time = threading.Lock()  # MOABB's loaders change settings of the whole process


def subject_names(name: str) -> list[str]:
    return [str(subject) for subject in _dataset(name).subject_list]


def read_subject(name: str, subject: str) -> list[tuple[str, str, Callable[[], Recording]]]:
    """Each run's session and name, with the means to read it. MOABB downloads what it lacks."""
    dataset = _dataset(name)
    identifier = _identifier(dataset, subject)
    # MOABB moves each annotation to the start of this interval. They must stay at the flashes.
    dataset.interval = [0, dataset.interval[1] - dataset.interval[0]]
    try:
        with _one_at_a_time, quiet_mne():
            sessions = dataset.get_data([identifier])[identifier]
    except Exception as error:  # each data set has its own loader, with its own errors
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"MOABB could not download or read it ({cause}).") from error
    return [
        (str(session), str(run), partial(_recording, raw))
        for session, raws in sessions.items()
        for run, raw in raws.items()
    ]


def _recording(raw: Any) -> Recording:
    with quiet_mne():
        recording = from_raw(raw)
    return _as_epochs(recording) or recording


def _as_epochs(recording: Recording) -> Recording | None:
    """MOABB lays epochs end to end: equal pieces fill the signal, each with one flash in one place."""
    if (markers := recording.annotations.get("annotations")) is None or (n_epochs := len(markers.names)) < 2:
        return None
    step, left_over = divmod(recording.signal.shape[1], n_epochs)
    places = np.unique(np.rint(markers.positions) - step * np.arange(n_epochs))
    if left_over or len(places) > 1:
        return None
    pieces = recording.signal.reshape(-1, n_epochs, step).swapaxes(0, 1)
    n_times = np.flatnonzero(pieces.any(axis=(0, 1))).max(initial=0) + 1  # zeros may part them
    return replace(
        recording,
        signal=pieces[..., :n_times],
        annotations={"annotations": Markers(np.arange(n_epochs, dtype=float), markers.names)},
        start_s=float(-places[0] / recording.rate),
        breaks=(),
        bad_spans=(),
    ).noting("MOABB had laid its epochs end to end, so they were taken apart again")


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
