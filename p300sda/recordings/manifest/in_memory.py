"""Subjects whose recordings are Python objects, with the manifest's keys as plain values."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from p300sda.errors import InputError
from p300sda.recordings.manifest.groups import groups_of
from p300sda.recordings.manifest.runs import chosen_files, distinctly_named
from p300sda.recordings.manifest.schema import Study, SubjectEntry
from p300sda.recordings.readers import Readers
from p300sda.recordings.subject import Run, Subject, given_runs
from p300sda.settings.validation import validate_settings


def subjects_in_memory(
    data: Mapping[str, Any],
    keys: Mapping[str, Any] | None = None,
    dataset: str = "data",
    readers: Readers | None = None,
) -> list[Subject]:
    """Make subjects of recordings that are already in memory. They are read as their files would be.

    Parameters
    ----------
    data : dict
        For each subject's name: an ``mne.Raw``, ``mne.Epochs``, `Recording` or path, or a list of them,
        which are the runs 1, 2 and so on. A dict in place of the list holds each condition's.
        Nothing in it is changed.
    keys : dict, optional
        What a manifest would say of the data set, such as ``events``, ``channels``, ``groups`` and
        ``subjects``.
    dataset : str
        The data set's name in the results.
    readers : dict, optional
        Functions that read formats of your own, as in `load_manifest`.

    Returns
    -------
    list of Subject
        In the order of `data`.

    Examples
    --------
    >>> import mne, numpy as np
    >>> from p300sda.recordings import load_trials, subjects_in_memory
    >>> noise = np.random.default_rng(0).normal(0, 1e-5, (2, 2560))
    >>> raw = mne.io.RawArray(noise, mne.create_info(["Cz", "Pz"], 128, "eeg"), verbose=False)
    >>> raw = raw.set_annotations(mne.Annotations(range(1, 17), 0, ["odd", "usual", "usual", "usual"] * 4))
    >>> [anna] = subjects_in_memory({"anna": raw}, {"events": {"target": "odd", "nontarget": "usual"}})
    >>> load_trials(anna).data.shape
    (16, 2, 32)
    """
    if not isinstance(data, Mapping) or not data:
        raise InputError('give the recordings by subject, as in {"s01": raw, "s02": [raw1, raw2]}.')
    study = validate_settings(dict(keys or {}), Study, "the arguments")
    by_name = {str(name): recordings for name, recordings in data.items()}
    if study.files or any(entry.files for entry in study.subjects.values()):
        raise InputError('"files" is for a manifest. Here the recordings are given.')
    if unknown := [name for name in study.subjects if name not in by_name]:
        raise InputError(f'"subjects" has keys for {unknown[0]}, who has no recordings.')
    groups, subjects = groups_of(by_name, study.groups, Path.cwd()), []
    for name, recordings in by_name.items():
        entry = validate_settings(study.entry_for(name), SubjectEntry, f"the arguments, subject {name}")
        subject = Subject(
            dataset,
            name,
            (),
            entry,
            study.credit or "",
            study.simulated,
            group=groups.get(name),
            readers=readers or {},
        )
        with subject.blamed():
            runs = distinctly_named(_runs(recordings, name, entry), entry)
            subjects.append(replace(subject, runs=tuple(chosen_files(runs, entry, subject.readers))))
    return [subject for subject in subjects if subject.name not in study.exclude_subjects]


def _runs(recordings: Any, subject: str, entry: SubjectEntry) -> list[Run]:
    if isinstance(recordings, Mapping) and entry.conditions:
        raise InputError('its recordings are given by condition, so leave out "conditions".')
    runs: list[Run] = []
    for condition, items in recordings.items() if isinstance(recordings, Mapping) else [(None, recordings)]:
        given = given_runs(items, entry, subject, first=len(runs) + 1)
        runs += [replace(run, condition=None if condition is None else str(condition)) for run in given]
    return runs
