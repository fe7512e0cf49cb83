"""A subject's recordings, wherever they come from."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NoReturn

from p300sda.errors import InputError
from p300sda.recordings.manifest.patterns import fill
from p300sda.recordings.manifest.runs import absent, is_chosen, with_condition
from p300sda.recordings.readers import moabb
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Run, Subject
from p300sda.settings.wording import listed

Read = Callable[[], Recording]


def recordings_of(subject: Subject) -> Iterator[tuple[Run, Read]]:
    """Each run with the means to read it once, so that only one file is in memory at a time."""
    with subject.blamed():
        if subject.unreadable:
            raise InputError(subject.unreadable)
        runs, all_were_read = [], True
        for run, read in _from_moabb(subject) if subject.moabb else _from_files(subject):
            runs.append(run)
            if isinstance(read, InputError):  # which runs it holds is unknown
                all_were_read = False
                yield run, partial(_refuse, read)
            elif is_chosen(run, subject.entry):
                yield with_condition(run, subject.entry), read
        if all_were_read and (lacking := absent(subject.entry.runs, runs)):
            found = listed([f"{run.session}/{run.run}" for run in runs])
            raise InputError(f'no run {lacking} (found {found}). Change "runs" in the manifest.')


def _from_moabb(subject: Subject) -> Iterator[tuple[Run, Read]]:
    for session, name, read in moabb.read_subject(str(subject.moabb), subject.name):
        yield Run(Path(f"session {session} run {name}"), session, name), read


def _from_files(subject: Subject) -> Iterator[tuple[Run, Read | InputError]]:
    for run in _labelled(subject.runs):
        try:
            recordings = subject.read(run)
            for inner in _runs_in(run, recordings, subject):
                yield inner, [recordings.pop(0)].pop  # which lets go of the signal
        except InputError as error:
            yield run, error


def _labelled(runs: tuple[Run, ...]) -> list[Run]:
    """Where file names repeat, as many folders are shown as it takes to tell them apart."""
    paths = {run.path for run in runs}
    depth = next(depth for depth in count(1) if len({path.parts[-depth:] for path in paths}) == len(paths))
    return [replace(run, label="/".join(run.path.parts[-depth:])) for run in runs]


def _refuse(error: InputError) -> NoReturn:
    raise error


def _runs_in(file: Run, recordings: list[Recording], subject: Subject) -> list[Run]:
    """A file's runs are named as it names them, behind the file's own run if the session has others."""
    if len(recordings) == 1:
        return [file]
    if file.events_path and "{run}" not in file.events_path.name:
        raise InputError(
            f'it holds {len(recordings)} runs, so the name in "events: file" needs {{run}}, and "files" must '
            "not have it."
        )
    is_alone = not file.aliases and sum(other.session == file.session for other in subject.runs) == 1
    runs = []
    for number, recording in enumerate(recordings, 1):
        name = recording.run or str(number)
        events = file.events_path and file.events_path.with_name(fill(file.events_path.name, {"run": name}))
        aliases = file.aliases if name.isdecimal() else (*file.aliases, name)
        named = (
            replace(file, run=name) if is_alone else replace(file, run=f"{file.run}.{name}", aliases=aliases)
        )
        runs.append(replace(named, events_path=events, label=f"{file.label} (run {name})"))
    return runs
