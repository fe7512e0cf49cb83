"""From a manifest to its subjects and their files."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.manifest import bids
from p300sda.recordings.manifest.download import fetch
from p300sda.recordings.manifest.groups import groups_in_paths, groups_of
from p300sda.recordings.manifest.matching import matching_runs
from p300sda.recordings.manifest.patterns import fields_in
from p300sda.recordings.manifest.runs import absent, chosen_files, distinctly_named
from p300sda.recordings.manifest.schema import Dataset, ManifestFile, SubjectEntry
from p300sda.recordings.names import may_mean, natural_key, subject_key
from p300sda.recordings.readers import Readers, moabb, require_known
from p300sda.recordings.subject import Run, Subject
from p300sda.settings.validation import load_settings, validate_settings
from p300sda.settings.wording import listed, nearest_hint

MANIFEST_NAME = "data_manifest.yaml"


def load_manifest(
    path: Path | str | None = None, data_dir: Path | str | None = None, readers: Readers | None = None
) -> "Manifest":
    """Read and validate a manifest. No recording is read yet, and no code is run.

    Parameters
    ----------
    path : path, optional
        The manifest, or the folder that holds it as ``data_manifest.yaml``. By default, the project's own.
    data_dir : path, optional
        Where the files are. It is only read. By default they are beside the manifest, or in the user's cache
        for the project's own, and are downloaded there where the manifest says how.
    readers : dict, optional
        A function for each format of your own. It gets a file's path, and returns an ``mne.Raw``,
        ``mne.Epochs`` or `Recording`, or a list of them. It reads the files whose ``format`` in the manifest,
        or whose ending, is its name.

    Returns
    -------
    Manifest
        Its ``subjects()`` lists them.

    Examples
    --------
    >>> from p300sda.recordings import load_manifest
    >>> [subject.name for subject in load_manifest("lab").subjects()]
    ['sim01', 'sim02']
    """
    for name, reader in (readers or {}).items():
        if not (isinstance(name, str) and callable(reader)):
            raise InputError(f"a reader is a function under a format's name, not {name!r}: {reader!r:.60}.")
    if path is None:
        shipped = (folder / MANIFEST_NAME for folder in Path(__file__).parents[2:4])  # installed, or a clone
        file = next(filter(Path.is_file, shipped))
    else:
        file = Path(path) / MANIFEST_NAME if Path(path).is_dir() else Path(path)
    content = load_settings(file, ManifestFile)
    for name, dataset in content.datasets.items():
        for subject in dataset.subjects:
            where = f"{file.name}, {name}, subject {subject}"
            validate_settings(dataset.entry_for(subject), SubjectEntry, where)
    if data_dir is not None:
        folder = Path(data_dir).expanduser()
    elif path is None:
        import pooch

        folder = pooch.os_cache("p300sda")
    else:
        folder = file.parent
    return Manifest(
        file, folder.absolute(), content.datasets, content.default_dataset, data_dir is None, readers or {}
    )


@dataclass(frozen=True, repr=False)
class Manifest:
    """A validated manifest, as `load_manifest` returns it.

    Attributes
    ----------
    path : Path
        Its file.
    data_dir : Path
        The folder that its patterns start from.
    datasets : dict
        Each data set's keys, by name.
    default_dataset : str or None
        The one to use when none is named.
    may_download : bool
        Whether absent files may be fetched into `data_dir`.
    readers : dict
        Functions that read a lab's own formats.

    Examples
    --------
    >>> from p300sda.recordings import load_manifest
    >>> load_manifest("lab")
    Manifest(data_manifest.yaml: simulated)
    """

    path: Path
    data_dir: Path
    datasets: dict[str, Dataset]
    default_dataset: str | None
    may_download: bool
    readers: Readers = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Manifest({self.path.name}: {listed(list(self.datasets))})"

    def subjects(self, dataset: str | None = None, only: list[str] | None = None) -> list[Subject]:
        """List the subjects with their files, and download those that are due.

        Parameters
        ----------
        dataset : str, optional
            The data set. By default the manifest's default one, or else all.
        only : list of str, optional
            The names of the subjects wanted.

        Returns
        -------
        list of Subject
            In natural order. One whose files are missing is listed too, and fails when it is loaded.

        Examples
        --------
        >>> from p300sda.recordings import load_manifest
        >>> load_manifest("lab").subjects(only=["sim02"])
        [Subject(simulated, sim02: 1 recording)]
        """
        dataset = dataset or self.default_dataset
        if dataset is not None and dataset not in self.datasets:
            raise InputError(
                f'{self.path.name} has no data set "{dataset}". {nearest_hint(dataset, self.datasets)}'
            )
        runs = {name: self._runs(name, only) for name in ([dataset] if dataset else self.datasets)}
        known = [subject for by_subject in runs.values() for subject in by_subject]
        for subject in only or ():
            if subject not in known:
                raise InputError(f'there is no subject "{subject}". {nearest_hint(subject, known)}')
        subjects = []
        for name, by_subject in runs.items():
            usual = _usual_runs(list(filter(None, by_subject.values())))
            groups = self._groups(name, by_subject)
            for subject in sorted(by_subject, key=natural_key):
                if not only or subject in only:
                    listing = self._subject(name, subject, by_subject[subject], usual)
                    subjects.append(replace(listing, group=groups.get(subject)))
        return subjects

    def _runs(self, name: str, only: list[str] | None) -> dict[str, list[Run]]:
        dataset = self.datasets[name]
        for entry in (dataset, *dataset.subjects.values()):
            require_known(entry.format, self.readers)
        pinned = self._pinned[name]
        if dataset.download and self.may_download:
            due = [
                file for subject in pinned if not only or subject in (*only, None) for file in pinned[subject]
            ]
            fetch(dataset.download, due, self.data_dir, name)
        runs: dict[str, list[Run]]
        if dataset.moabb:
            runs = {subject: [] for subject in moabb.subject_names(dataset.moabb)}
        elif dataset.bids:
            tasks = dataset.bids.task or (("*",) if dataset.conditions == "task" else ())
            runs = bids.find_runs(self._root(dataset), tasks, dataset.bids.acq)
        else:
            runs = matching_runs(dataset, name, self.data_dir)
        if not runs and not (only and pinned and self.may_download):
            raise InputError(self._nothing_found(name))
        expected = [*runs, *dataset.subjects, *(filter(None, pinned) if self.may_download else ())]
        excluded = set(map(subject_key, dataset.exclude_subjects))
        runs = {
            subject: runs.get(subject, []) for subject in expected if subject_key(subject) not in excluded
        }
        # A name may match nobody, as when the subject's files were removed too; but not by a slip.
        for typed, kept in product(excluded.difference(map(subject_key, expected)), runs):
            if may_mean(typed, kept):
                raise InputError(
                    f'data set {name}: "exclude_subjects" names "{typed}", which is not found. '
                    f'Write "{kept}" if you mean that subject, or else remove the name.'
                )
        if not runs:
            raise InputError(f'data set {name}: "exclude_subjects" leaves no subject.')
        return runs

    def _root(self, dataset: Dataset) -> Path:
        return self.data_dir / (dataset.bids.folder.replace("\\", "/") if dataset.bids else ".")

    def _groups(self, name: str, runs: dict[str, list[Run]]) -> dict[str, str]:
        dataset = self.datasets[name]
        if dataset.groups:
            return groups_of([*runs, *dataset.exclude_subjects], dataset.groups, self._root(dataset))
        return groups_in_paths(runs)

    @cached_property
    def _pinned(self) -> dict[str, dict[str | None, list[str]]]:
        return {name: _pinned_files(name, dataset) for name, dataset in self.datasets.items()}

    def _subject(self, name: str, subject: str, runs: list[Run], usual: list[str]) -> Subject:
        dataset = self.datasets[name]
        keys = dataset.entry_for(subject)
        if dataset.moabb:
            keys["events"] = moabb.EVENTS | keys.get("events", {})
        entry = SubjectEntry.model_validate(keys)
        listing = Subject(
            name,
            subject,
            tuple(runs),
            entry,
            dataset.credit or "",
            dataset.simulated,
            dataset.moabb,
            readers=self.readers,
        )
        if not entry.runs and (lacking := absent(usual, runs)):
            note = f"no file for session/run {lacking}, which most subjects have"
            listing = replace(listing, notes=(note,))
        try:
            return listing if dataset.moabb else replace(listing, runs=self._chosen(listing))
        except InputError as error:
            return replace(listing, unreadable=str(error))

    def _chosen(self, subject: Subject) -> tuple[Run, ...]:
        dataset, entry = self.datasets[subject.dataset], subject.entry
        if not subject.runs:
            wanted = (
                f'fits {listed(entry.files)}. Check "files"' if entry.files else 'is theirs. Check "subjects"'
            )
            raise InputError(f"no file in {self.data_dir} {wanted} in the manifest.")
        if dataset.download and not entry.runs:
            folder, pinned = self.data_dir / dataset.download.folder, self._pinned[subject.dataset]
            if lost := [file for file in pinned.get(subject.name, []) if not (folder / file).exists()]:
                raise InputError(
                    f'{listed(lost)} is missing from {folder}. Restore it, or set "runs" in the manifest.'
                )
        runs = chosen_files(distinctly_named(subject.runs, entry), entry, self.readers)
        if dataset.bids:
            bids.require_one_version(runs, dataset.bids, entry.conditions)
        return tuple(runs)

    def _nothing_found(self, name: str) -> str:
        dataset = self.datasets[name]
        key, wanted = "files", f"file that fits {listed(dataset.files)}"
        if dataset.bids:
            key, wanted = "bids", f"BIDS recording in {dataset.bids.folder}"
        advice = dataset.obtain or f'Check "{key}" in {self.path.name}, and --data-dir.'
        if dataset.download:
            advice = "Leave out --data-dir to download the files."
        return f"data set {name}: {self.data_dir} has no {wanted}. {advice.strip()}"


def _usual_runs(by_subject: list[list[Run]]) -> list[str]:
    counts = Counter(name for runs in by_subject for name in {f"{run.session}/{run.run}" for run in runs})
    return sorted((name for name, count in counts.items() if 2 * count > len(by_subject)), key=natural_key)


def _pinned_files(name: str, dataset: Dataset) -> dict[str | None, list[str]]:
    """The files of a download by subject. Those that fit no pattern, such as side files, are under None."""
    pinned = defaultdict(list)
    if download := dataset.download:
        for file in download.sha256:
            fits = (fields_in(Path(download.folder, file).as_posix(), pattern) for pattern in dataset.files)
            subject = next((fields.get("subject", name) for fields in fits if fields is not None), None)
            pinned[subject].append(file)
    return dict(pinned)
