"""One subject's files, and the settings that they are read with."""

import glob
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from p300sda.errors import InputError
from p300sda.recordings.manifest.patterns import fields_in, fill
from p300sda.recordings.manifest.schema import Reading, SubjectEntry
from p300sda.recordings.manifest.sidecars import sidecars
from p300sda.recordings.names import marker_key, natural_key
from p300sda.recordings.readers import (
    Readers,
    format_of,
    from_objects,
    moabb,
    read_recordings,
    require_readable,
)
from p300sda.recordings.readers.companions import companions, later_parts
from p300sda.recordings.readers.digests import UNREADABLE, file_digest, recording_digest
from p300sda.recordings.recording import Recording
from p300sda.settings.plugins import code_digest
from p300sda.settings.validation import validate_settings

_OF_ONE_STUDY = ("moabb", "overrule", "runs", "conditions")  # settings that say nothing of a new recording


@dataclass(frozen=True)
class Run:
    """One recording."""

    path: Path  # for one in memory, only a name
    session: str = "1"
    run: str = "1"
    events_path: Path | None = None
    channels_path: Path | None = None  # of a BIDS folder
    condition: str | None = None
    group: str | None = None  # as its path names it
    aliases: tuple[str, ...] = ()  # what else the manifest may call it, such as the run in its file's name
    data: Any = field(default=None, compare=False, repr=False)  # an mne.Raw, mne.Epochs or Recording
    label: str = ""  # for messages: the file's name, and more where that would not tell it from the others

    def __post_init__(self) -> None:
        vars(self)["label"] = self.label or self.path.name

    def is_named(self, name: str) -> bool:
        """Whether "RUN", "SESSION/RUN" or "SESSION/*" means this run. 1 and 01 are the same."""
        session, _, run = name.rpartition("/")
        return (not session or natural_key(session) == natural_key(self.session)) and (
            run == "*" or natural_key(run) in map(natural_key, (self.run, *self.aliases))
        )


@dataclass(frozen=True, repr=False)
class Subject:
    """One person's recordings, and how to read them. `load_trials` loads them.

    Attributes
    ----------
    dataset, name : str
        The data set's name and the subject's.
    runs : tuple of Run
        Each file's ``path``, ``session``, ``run`` and ``condition``. A file may turn out to hold several
        runs, and MOABB's are known only once they are loaded.
    entry : SubjectEntry
        The manifest's keys for this subject.
    credit : str
        Who recorded the data.
    simulated : bool
        Whether the data is simulated.
    moabb : str or None
        The MOABB data set that the subject is from.
    notes : tuple of str
        What the listing showed, such as a run that only this subject lacks.
    unreadable : str or None
        Why loading will fail, if the listing already shows that.
    for_prediction : bool
        Whether labels are optional, and what a file states outranks the keys.
    group : str or None
        The subject's group.
    readers : dict
        Functions that read a lab's own formats.

    Examples
    --------
    >>> from p300sda.recordings import load_manifest
    >>> load_manifest("lab").subjects()[0]
    Subject(simulated, sim01: 1 recording)
    """

    dataset: str
    name: str
    runs: tuple[Run, ...]
    entry: SubjectEntry = field(hash=False)
    credit: str = ""
    simulated: bool = False
    moabb: str | None = None
    notes: tuple[str, ...] = ()
    unreadable: str | None = None
    for_prediction: bool = False
    group: str | None = None
    readers: Readers = field(default_factory=dict, hash=False)

    def __repr__(self) -> str:
        origin = "from MOABB" if self.moabb else f"{len(self.runs)} recording{'s' * (len(self.runs) != 1)}"
        return (
            f"Subject({self.dataset}, {self.name}: {origin}{f', group {self.group}' if self.group else ''})"
        )

    @property
    def files(self) -> tuple[Path, ...]:
        """Every existing file whose content matters."""
        named: list[Path | None] = []
        for run in self.runs:
            named += [run.path, *companions(run.path)] if run.data is None else []
            named += [run.channels_path, *event_files(run)]
        return tuple(path for path in dict.fromkeys(named) if path and path.is_file())

    def content_digests(self) -> list[str]:
        """Texts that change whenever what would be loaded does.

        Where the files cannot show that (data in memory, MOABB, a lab's own reader), the recordings are read.
        """
        digests = [file_digest(path) for path in self.files]
        try:
            for _, _, read in moabb.read_subject(self.moabb, self.name) if self.moabb else ():
                digests.append(recording_digest(read()))
            for run in self.runs:
                reader = self.readers.get(format_of(run.path, self.entry, self.readers))
                if run.data is not None or reader:
                    digests += [code_digest(reader), *map(recording_digest, self.read(run))]
        except InputError:
            digests.append(UNREADABLE)
        return digests

    def read(self, run: Run) -> list[Recording]:
        """What one of `runs` holds."""
        return (
            read_recordings(run.path, self.entry, self.readers)
            if run.data is None
            else from_objects(run.data)
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The manifest's keys for this subject, as plain values with no absolute path."""
        keys = {*Reading.model_fields, "runs", "conditions"}
        settings = self.entry.model_dump(mode="json", exclude_defaults=True, include=keys)
        for run in self.runs:
            if run.condition and not self.entry.conditions:  # given by a pattern, or with the data
                members = settings.setdefault("conditions", {}).setdefault(run.condition, [])
                members.append(f"{run.session}/{run.run}")
        if self.moabb:
            settings["moabb"] = self.moabb
        if file := self.entry.events.file:
            # The patterns tell where a new recording's event file lies.
            settings["files"] = [pattern for pattern in self.entry.files if not Path(pattern).is_absolute()]
            if Path(file).is_absolute():
                settings["events"]["file"] = Path(file).name
        return settings

    @contextmanager
    def blamed(self, run: Run | None = None) -> Iterator[None]:
        """Put the subject and the file in front of any refusal."""
        try:
            yield
        except InputError as error:
            raise InputError(f"subject {self.name}{f', {run.label}' if run else ''}: {error}") from error


def event_files(run: Run) -> list[Path]:
    """A file of several runs has an event file for each."""
    if (path := run.events_path) is None:
        return []
    return (
        sorted(path.parent.glob(glob.escape(path.name).replace("{run}", "*")))
        if "{run}" in path.name
        else [path]
    )


def events_path(entry: SubjectEntry, recording: Path, folder: Path, fields: dict[str, str]) -> Path | None:
    if entry.events.file is None:
        return None
    return folder / fill(entry.events.file, fields | {"recording": str(recording.absolute().with_suffix(""))})


def subject_from_files(
    paths: Any,
    settings: dict[str, Any],
    channels: Sequence[str] = (),
    name: str = "new",
    readers: Readers | None = None,
) -> Subject:
    """New recordings, labelled or not, read with a trained subject's `settings`.

    `paths` may also hold data in memory, as in `given_runs`. `channels` are picked by name, in that order.
    """
    settings = {key: value for key, value in settings.items() if key not in _OF_ONE_STUDY}
    if speller := settings.get("speller"):
        settings["speller"] = speller | {"text": ()}  # that was the training's
    chosen = {"channels": channels} if channels else {}
    entry = validate_settings(settings | chosen, SubjectEntry, "the model")
    events = entry.events
    by_code = events.codes if isinstance(events.codes, tuple) else ()
    if any(set(map(marker_key, names)) <= set(map(marker_key, events.target)) for names in by_code):
        # The target was the item chosen in training, which says nothing about a new recording.
        entry = entry.model_copy(update={"events": events.model_copy(update={"target": (), "nontarget": ()})})
    runs = given_runs(paths, entry)
    return Subject("new", name, tuple(runs), entry, for_prediction=True, readers=readers or {})


def given_runs(given: Any, entry: SubjectEntry, subject: str | None = None, first: int = 1) -> list[Run]:
    """A numbered run for each path, mne.Raw, mne.Epochs or Recording. `given` is one of those, or several.

    Without a `subject`, no event file is found by the run's number: it would be that of a training run.
    """
    items = list(given) if isinstance(given, list | tuple | Generator) else [given]
    items = [Path(item) if isinstance(item, str | os.PathLike) else item for item in items]
    parts = later_parts(item for item in items if isinstance(item, Path))
    if not (items := [item for item in items if not (isinstance(item, Path) and item in parts)]):
        raise InputError("no recording is given.")
    runs = []
    for number, item in enumerate(items, first):
        fields = {"subject": subject, "session": "1", "run": str(number)} if subject else {}
        if isinstance(item, Path):
            runs.append(Run(item, "1", str(number), *_side_files(item, entry, fields)))
        else:
            require_readable(item)
            name = Path(f"recording {number}")
            events = events_path(entry, name, Path.cwd(), fields) if subject else None
            runs.append(Run(name, "1", str(number), events, data=item))
    return runs


def _side_files(path: Path, entry: SubjectEntry, known: dict[str, str]) -> tuple[Path | None, Path | None]:
    """The events and channels files of a recording that no manifest has listed."""
    parts = path.absolute().parts
    for pattern in entry.files:
        depth = pattern.count("/") + 1
        if (fields := fields_in("/".join(parts[-depth:]), pattern)) is not None:
            return events_path(entry, path, Path(*parts[:-depth]), fields), None
    return (events_path(entry, path, path.parent, known), None) if entry.events.file else sidecars(path)
