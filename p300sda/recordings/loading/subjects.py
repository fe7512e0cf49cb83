"""The one way to load a subject: read and epoch each file, audit them together, and join them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.loading.joining import aligned, joined, require_both_classes
from p300sda.recordings.loading.runs import epoch_run
from p300sda.recordings.readers.subjects import recordings_of
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import Trials


@dataclass
class Loading:
    """How far a subject got."""

    runs: list[RunEpochs] = field(default_factory=list)
    trials: Trials | None = None
    problems: dict[str, list[str]] = field(default_factory=dict)  # each cause, with the files that have it


def load_trials(subject: Subject, preprocessing: Preprocessing | None = None) -> Trials:
    """Read, filter, epoch and audit all of a subject's recordings.

    Parameters
    ----------
    subject : Subject
        One of ``load_manifest(path).subjects()``.
    preprocessing : Preprocessing, optional
        The filter and the epochs' window. The default is 0.1 to 12 Hz, and 0 to 1 s at 32 Hz.

    Returns
    -------
    Trials
        An epoch and a label for each flash.

    Raises
    ------
    InputError
        At the first fault. `check_subject` lists them all.

    Examples
    --------
    >>> from p300sda import load_manifest, load_trials
    >>> load_trials(load_manifest("lab").subjects()[0]).data.shape
    (360, 10, 32)
    """
    trials = load_subject(subject, preprocessing or Preprocessing()).trials
    assert trials is not None
    return trials


def load_subject(subject: Subject, preprocessing: Preprocessing, go_on: bool = False) -> Loading:
    """With `go_on`, a fault is recorded instead of raised, and costs only the step that it is in."""
    loading, n_values = Loading(), 0
    runs = loading.runs

    @contextmanager
    def step(*files: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not go_on:
                raise
            cause = str(error).removeprefix(", ".join([f"subject {subject.name}", *files])).lstrip(":, ")
            loading.problems.setdefault(cause, []).extend(files)

    with step():
        for run, read in recordings_of(subject):
            with step(run.path.name), subject.blamed(run):
                epochs = epoch_run(subject, run, read(), preprocessing)
                n_values += epochs.data.size
                limits.require(n_values, limits.TRIAL_VALUES, "values (flashes x features)")
                runs.append(aligned(epochs, runs[0]) if runs else epochs)
    if runs or not loading.problems:
        with step(), subject.blamed():
            loading.trials = joined(subject, runs)
            if not (subject.for_prediction or loading.problems):  # the labels may be in the files that failed
                require_both_classes(loading.trials, runs)
    return loading
