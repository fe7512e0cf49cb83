"""The one way to load a subject: read and epoch each file, audit them together, and join them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import require_one_order
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.loading.joining import aligned, joined, require_both_classes
from p300sda.recordings.loading.runs import Variant, epoch_run
from p300sda.recordings.loading.text import StatedText
from p300sda.recordings.readers.subjects import recordings_of
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import Trials

Adapter = Callable[[Recording], Recording]


@dataclass
class Loading:
    """How far a subject got."""

    runs: list[list[RunEpochs]]  # for each variant
    trials: list[Trials] = field(default_factory=list)
    problems: dict[str, list[str]] = field(default_factory=dict)  # each cause, with the files that have it


def load_trials(
    subject: Subject, preprocessing: Preprocessing | None = None, *, adapt: Adapter | None = None
) -> Trials:
    """Read, filter, epoch and audit all of a subject's recordings.

    Parameters
    ----------
    subject : Subject
        One of ``load_manifest(path).subjects()``.
    preprocessing : Preprocessing, optional
        The filter and the epochs' window. The default is 0.1 to 12 Hz, and 0 to 1 s at 32 Hz.
    adapt : callable, optional
        Changes each `Recording` as soon as it is read.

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
    return load_subject(subject, [Variant(preprocessing or Preprocessing())], adapt).trials[0]


def load_variants(
    subject: Subject, variants: Sequence[tuple[Preprocessing, Sequence[str] | None]]
) -> list[Trials]:
    """Epoch a subject in several ways, reading each file once.

    All get the same flashes: one that any of them has to drop is dropped from all.

    Parameters
    ----------
    subject : Subject
        One of ``load_manifest(path).subjects()``.
    variants : list of (Preprocessing, list of str or None)
        Each one's preprocessing and channels. None stands for the manifest's channels.

    Returns
    -------
    list of Trials
        One for each variant.

    Examples
    --------
    >>> from p300sda.recordings import Preprocessing, load_manifest, load_variants
    >>> variants = [(Preprocessing(), None), (Preprocessing(tmax_s=0.5), ["Cz", "Pz"])]
    >>> [trials.data.shape for trials in load_variants(load_manifest("lab").subjects()[0], variants)]
    [(360, 10, 32), (360, 2, 16)]
    """
    wanted = as_variants(variants)
    distinct = list(dict.fromkeys(wanted))
    trials = load_subject(subject, distinct).trials
    return [trials[distinct.index(variant)] for variant in wanted]


def as_variants(pairs: Sequence[tuple[Preprocessing, Sequence[str] | None]]) -> list[Variant]:
    return [
        Variant(preprocessing, tuple(channels) if channels else None) for preprocessing, channels in pairs
    ]


def load_subject(
    subject: Subject, variants: Sequence[Variant], adapt: Adapter | None = None, go_on: bool = False
) -> Loading:
    """With `go_on`, a fault is recorded instead of raised, and costs only the step that it is in."""
    loading, text, n_values = Loading([[] for _ in variants]), StatedText(subject.entry.speller), 0
    own_names = []  # of each recording's channels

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
            with step(run.label), subject.blamed(run):
                recording = adapt(read()) if adapt else read()
                own_names.append(recording.channels)
                if not subject.for_prediction:
                    require_one_order([own_names[0], recording.channels], subject.entry.channel_names)
                cuts = epoch_run(subject, run, recording, variants, text.left_for(run))
                del recording  # before the next is read
                n_values += sum(cut.data.size for cut in cuts)
                limits.require(n_values, limits.TRIAL_VALUES, "values (flashes x features)")
                text.use(run, cuts[0].letters.max() + 1)
                for runs, cut in zip(loading.runs, cuts, strict=True):
                    runs.append(aligned(cut, runs[0]) if runs else cut)
    if all(loading.runs) or not loading.problems:
        with step(), subject.blamed():
            loading.trials = [joined(subject, runs) for runs in loading.runs]
            if not loading.problems:  # or what is missing may be in the files that failed
                text.require_all_used()
                if not subject.for_prediction:
                    require_both_classes(loading.trials[0], loading.runs[0], subject.entry.events)
    return loading
