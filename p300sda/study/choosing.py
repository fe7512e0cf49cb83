"""From what a user passes (a manifest, or recordings in memory) to the subjects that they mean."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from p300sda import recordings
from p300sda.errors import InputError
from p300sda.recordings import Manifest, Subject
from p300sda.recordings.manifest.listing import MANIFEST_NAME
from p300sda.settings.wording import listed, nearest_hint

IN_MEMORY = "data"  # the name of a data set, or of a lone subject, that was given none


@dataclass(frozen=True)
class Chosen:
    subjects: list[Subject]
    everyone_in: Callable[[str], list[Subject]]  # a data set's subjects, whoever was asked for

    @property
    def only_one(self) -> Subject:
        if len(self.subjects) > 1:
            names = listed([each.name for each in self.subjects])
            raise InputError(f"this is for one subject. Choose with --dataset and --subject (found {names}).")
        return self.subjects[0]


def choose(
    source: Any,
    dataset: str | None = None,
    names: str | Sequence[str] | None = None,
    data_dir: Any = None,
    readers: Mapping[str, Callable[..., Any]] | None = None,
    keys: Mapping[str, Any] | None = None,
) -> Chosen:
    """`keys` are a manifest's, for recordings in memory."""
    only = [str(name) for name in _as_list(names)]
    if source is not None and not isinstance(source, Manifest | str | PathLike):
        if data_dir is not None:
            raise InputError("data_dir goes with a manifest, not with recordings in memory")
        return _from_memory(source, dataset or IN_MEMORY, only, keys or {}, readers)
    if keys:
        raise InputError(
            f'unknown argument "{min(keys)}". With a manifest, keys such as "events" belong in its file.'
        )
    if not isinstance(source, Manifest):
        manifest = recordings.load_manifest(
            None if source is None else Path(source), data_dir, readers=readers
        )
    elif data_dir is not None or readers:
        readers = {**source.readers, **(readers or {})}
        manifest = recordings.load_manifest(source.path, data_dir or source.data_dir, readers=readers)
    else:
        manifest = source
    return Chosen(manifest.subjects(dataset, only or None), manifest.subjects)


def is_manifest(source: Any) -> bool:
    """As against a recording, or a list of them."""
    if isinstance(source, str | PathLike):
        return Path(source).suffix.lower() in (".yaml", ".yml") or Path(source, MANIFEST_NAME).is_file()
    return isinstance(source, Manifest)


def new_recordings(
    source: Any, dataset: str | None, name: str | None, data_dir: Any, readers: Any, keys: Any = None
) -> Any:
    """A manifest's one subject, or else the recordings as they were given."""
    first = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    if is_manifest(first):
        return choose(first, dataset, name, data_dir, readers, keys).only_one
    if dataset or data_dir or name:
        raise InputError("--dataset, --data-dir and --subject go with a manifest, not with recordings")
    return source


def _as_list(names: Any) -> list[Any]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def _from_memory(data: Any, dataset: str, only: list[str], keys: Mapping[str, Any], readers: Any) -> Chosen:
    if not isinstance(data, Mapping):
        data = {only[0] if len(only) == 1 else IN_MEMORY: data}
    everyone = recordings.subjects_in_memory(data, keys, dataset, readers)
    known = [subject.name for subject in everyone]
    for name in only:
        if name not in known:
            raise InputError(f'there is no subject "{name}". {nearest_hint(name, known)}')
    return Chosen([subject for subject in everyone if not only or subject.name in only], lambda _: everyone)
