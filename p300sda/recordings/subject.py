"""One subject's files, and the settings that they are read with."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.manifest.patterns import fields_in, fill
from p300sda.recordings.manifest.schema import Reading, SubjectEntry
from p300sda.recordings.manifest.sidecars import sidecars
from p300sda.recordings.names import marker_key, natural_key
from p300sda.settings.validation import validate_settings

_BRAINVISION_FILE = re.compile(r"(?im)^(?:Data|Marker)File\s*=\s*([^\0\n]+?)\s*$")


@dataclass(frozen=True)
class Run:
    """One recording."""

    path: Path
    session: str = "1"
    run: str = "1"
    events_path: Path | None = None
    channels_path: Path | None = None  # of a BIDS folder
    condition: str | None = None

    def is_named(self, name: str) -> bool:
        """Whether "RUN", "SESSION/RUN" or "SESSION/*" means this run. 1 and 01 are the same."""
        session, _, run = name.rpartition("/")
        return (not session or natural_key(session) == natural_key(self.session)) and (
            run == "*" or natural_key(run) == natural_key(self.run)
        )


@dataclass(frozen=True)
class Subject:
    dataset: str
    name: str
    runs: tuple[Run, ...]
    entry: SubjectEntry
    credit: str = ""
    simulated: bool = False
    moabb: str | None = None
    notes: tuple[str, ...] = ()
    unreadable: str | None = None  # why it cannot be read, if the listing already shows that
    for_prediction: bool = False  # labels are optional, and what a file states outranks the settings
    group: str | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        """Every existing file whose content matters."""
        named: list[Path | None] = []
        for run in self.runs:
            named += [run.path, *companions(run.path), run.events_path, run.channels_path]
        return tuple(path for path in dict.fromkeys(named) if path and path.is_file())

    @property
    def settings(self) -> dict[str, Any]:
        """The manifest's keys for this subject, as plain values with no absolute path."""
        settings = self.entry.model_dump(
            mode="json", exclude_defaults=True, include=set(Reading.model_fields)
        )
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
            raise InputError(f"subject {self.name}{f', {run.path.name}' if run else ''}: {error}") from error


def events_path(entry: SubjectEntry, recording: Path, folder: Path, fields: dict[str, str]) -> Path | None:
    if entry.events.file is None:
        return None
    return folder / fill(entry.events.file, fields | {"recording": str(recording.absolute().with_suffix(""))})


def subject_from_files(
    paths: Sequence[Path], settings: dict[str, Any], channels: Sequence[str] = (), name: str = "new"
) -> Subject:
    """New recordings, labelled or not, read with a trained subject's `settings`.

    `channels` are picked by name, in that order.
    """
    settings = {key: value for key, value in settings.items() if key not in ("moabb", "overrule")}
    chosen = {"channels": channels} if channels else {}
    entry = validate_settings(settings | chosen, SubjectEntry, "the model")
    events = entry.events
    by_code = events.codes if isinstance(events.codes, tuple) else ()
    if any(set(map(marker_key, names)) <= set(map(marker_key, events.target)) for names in by_code):
        # The target was the item chosen in training, which says nothing about a new recording.
        entry = entry.model_copy(update={"events": events.model_copy(update={"target": (), "nontarget": ()})})
    runs = [_new_run(Path(path), str(number), entry) for number, path in enumerate(paths, 1)]
    return Subject("new", name, tuple(runs), entry, for_prediction=True)


def _new_run(path: Path, number: str, entry: SubjectEntry) -> Run:
    parts = path.absolute().parts
    for pattern in entry.files:
        depth = pattern.count("/") + 1
        if (fields := fields_in("/".join(parts[-depth:]), pattern)) is not None:
            return Run(path, "1", number, events_path(entry, path, Path(*parts[:-depth]), fields))
    if entry.events.file:
        return Run(path, "1", number, events_path(entry, path, path.parent, {}))
    return Run(path, "1", number, *sidecars(path))


def companions(path: Path) -> list[Path]:
    """The other files of formats that spread a recording over several."""
    suffix = path.suffix.lower()
    if suffix in (".vhdr", ".ahdr"):
        with suppress(OSError), path.open(encoding="utf-8", errors="replace") as header:
            names = _BRAINVISION_FILE.findall(header.read(limits.HEADER_BYTES))
            return [*(path.parent / name for name in names), *map(path.with_suffix, (".vmrk", ".eeg"))]
    if suffix == ".set":
        return [path.with_suffix(".fdt")]
    if suffix == ".fif":
        return [path.with_stem(f"{path.stem}-{number}") for number in range(1, 9)]
    return sorted(path.rglob("*")) if path.is_dir() else []
