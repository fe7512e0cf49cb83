"""A subject's recordings, wherever they come from."""

from collections.abc import Callable, Iterator
from functools import partial

from p300sda.errors import InputError
from p300sda.recordings.readers import moabb, read_recording
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Run, Subject


def recordings_of(subject: Subject) -> Iterator[tuple[Run, Callable[[], Recording]]]:
    """Each run with the means to read it, so that only one file is in memory at a time."""
    if subject.unreadable:
        with subject.blamed():
            raise InputError(subject.unreadable)
    if subject.moabb:
        yield from moabb.recordings_of(subject)
    else:
        for run in subject.runs:
            yield run, partial(read_recording, run.path, subject.entry)
