"""From a manifest to its subjects and their files."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from p300sda.errors import InputError
from p300sda.recordings.manifest import bids
from p300sda.recordings.manifest.download import fetch
from p300sda.recordings.manifest.patterns import fields_in, fill, find_files
from p300sda.recordings.manifest.schema import Dataset, ManifestFile, SubjectEntry
from p300sda.recordings.names import natural_key
from p300sda.recordings.subject import Run, Subject, events_path
from p300sda.settings.validation import load_settings, validate_settings
from p300sda.settings.wording import listed, nearest_hint

MANIFEST_NAME = "data_manifest.yaml"


def load_manifest(path: Path | str | None = None, data_dir: Path | str | None = None) -> "Manifest":
    """Read and validate a manifest, the project's own if `path` is None.

    Files are looked for in `data_dir`, which is only read. Without it they are beside the manifest, or in the
    user's cache for the project's own, and are downloaded there where the manifest says how.
    """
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
    return Manifest(file, folder.absolute(), content.datasets, content.default_dataset, data_dir is None)


@dataclass(frozen=True)
class Manifest:
    path: Path
    data_dir: Path
    datasets: dict[str, Dataset]
    default_dataset: str | None
    may_download: bool

    def subjects(self, dataset: str | None = None, only: list[str] | None = None) -> list[Subject]:
        """The subjects of one data set (or of the default one, or of all), downloaded if that is due.

        A subject whose files are missing is listed too, and fails when it is loaded.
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
            for subject in sorted(by_subject, key=natural_key):
                if not only or subject in only:
                    subjects.append(self._subject(name, subject, by_subject[subject], usual))
        return subjects

    def _runs(self, name: str, only: list[str] | None) -> dict[str, list[Run]]:
        dataset = self.datasets[name]
        pinned = self._pinned[name]
        if dataset.download and self.may_download:
            due = [
                file for subject in pinned if not only or subject in (*only, None) for file in pinned[subject]
            ]
            fetch(dataset.download, due, self.data_dir, name)
        runs: dict[str, list[Run]]
        if dataset.moabb:
            from p300sda.recordings.readers import moabb

            runs = {subject: [] for subject in moabb.subject_names(dataset.moabb)}
        elif dataset.bids:
            runs = bids.find_runs(self.data_dir / dataset.bids.folder.replace("\\", "/"), dataset.bids.task)
        else:
            runs = self._matching_runs(name)
        if not runs and not (only and pinned and self.may_download):
            raise InputError(self._nothing_found(name))
        expected = [*runs, *dataset.subjects, *(filter(None, pinned) if self.may_download else ())]
        runs = {
            subject: runs.get(subject, []) for subject in expected if subject not in dataset.exclude_subjects
        }
        if not runs:
            raise InputError(f'data set {name}: "exclude_subjects" leaves no subject.')
        return runs

    @cached_property
    def _pinned(self) -> dict[str, dict[str | None, list[str]]]:
        return {name: _pinned_files(name, dataset) for name, dataset in self.datasets.items()}

    def _matching_runs(self, name: str) -> dict[str, list[Run]]:
        dataset = self.datasets[name]
        own = {subject: entry.files for subject, entry in dataset.subjects.items() if entry.files}
        found: dict[str, dict[Path, dict[str, str]]] = defaultdict(dict)
        spelling = {subject.casefold(): subject for subject in dataset.subjects}  # s01 is S01, as on Windows
        for owner, patterns in [(None, dataset.files), *own.items()]:
            for pattern in patterns:
                pattern = pattern if owner is None else fill(pattern, {"subject": owner})
                matches = find_files(self.data_dir, pattern)
                if not matches and not {"{", "*"} & set(pattern) and (len(patterns) > 1 or owner):
                    matches = {self.data_dir / pattern: {}}  # named outright, so its absence is a fault
                for path, fields in sorted(matches.items()):
                    written = fields.get("subject", name)
                    subject = owner or spelling.setdefault(written.casefold(), written)
                    if owner or subject not in own:
                        found[subject].setdefault(path, {"subject": subject} | fields)
        runs = {}
        for subject, files in found.items():
            entry = SubjectEntry.model_validate(dataset.entry_for(subject))
            runs[subject] = [self._run(path, fields, entry) for path, fields in files.items()]
        # A pattern such as "{subject}.csv" also fits the event files beside the recordings.
        side_files = {run.events_path for each in runs.values() for run in each}
        runs = {
            subject: [run for run in each if run.path not in side_files] for subject, each in runs.items()
        }
        return {subject: each for subject, each in runs.items() if each}

    def _run(self, path: Path, fields: dict[str, str], entry: SubjectEntry) -> Run:
        events = events_path(entry, path, self.data_dir, fields)
        return Run(path, fields.get("session", "1"), fields.get("run", "1"), events)

    def _subject(self, name: str, subject: str, runs: list[Run], usual: list[str]) -> Subject:
        dataset = self.datasets[name]
        entry = SubjectEntry.model_validate(dataset.entry_for(subject))
        runs = sorted(runs, key=lambda run: list(map(natural_key, (run.session, run.run, str(run.path)))))
        listing = Subject(name, subject, (), entry, dataset.credit or "", dataset.simulated, dataset.moabb)
        if dataset.moabb:
            return _from_moabb(listing, dataset.moabb)
        problem, notes = None, []
        if entry.runs:
            if absent := _absent(entry.runs, runs):
                problem = f'no file for run {absent}. Restore it, or change "runs" in the manifest.'
            runs = [run for run in runs if any(map(run.is_named, entry.runs))]
        elif dataset.download:
            folder, pinned = self.data_dir / dataset.download.folder, self._pinned[name].get(subject, [])
            if lost := [file for file in pinned if not (folder / file).exists()]:
                problem = (
                    f'{listed(lost)} is missing from {folder}. Restore it, or set "runs" in the manifest.'
                )
        if not runs:
            problem = f'no file in {self.data_dir} fits {listed(entry.files)}. Check "files" in the manifest.'
        if not entry.runs and (absent := _absent(usual, runs)):
            notes.append(f"no file for session/run {absent}, which most subjects have")
        return replace(listing, runs=_distinctly_named(runs), notes=tuple(notes), unreadable=problem)

    def _nothing_found(self, name: str) -> str:
        dataset = self.datasets[name]
        key, wanted = "files", f"file that fits {listed(dataset.files)}"
        if dataset.bids:
            key, wanted = "bids", f"BIDS recording in {dataset.bids.folder}"
        advice = dataset.obtain or f'Check "{key}" in {self.path.name}, and --data-dir.'
        if dataset.download:
            advice = "Leave out --data-dir to download the files."
        return f"data set {name}: {self.data_dir} has no {wanted}. {advice.strip()}"


def _from_moabb(subject: Subject, name: str) -> Subject:
    from p300sda.recordings.readers import moabb

    entry = subject.entry.model_dump(exclude_unset=True)
    entry["events"] = moabb.EVENTS | entry.get("events", {})
    subject = replace(subject, entry=SubjectEntry.model_validate(entry))
    try:
        return replace(subject, runs=tuple(map(Run, moabb.fetch_files(name, subject.name))))
    except InputError as error:
        return replace(subject, unreadable=str(error))


def _absent(names: Sequence[str], runs: list[Run]) -> str:
    """Those of `names` that mean none of the runs, for a message."""
    absent = [name for name in names if not any(run.is_named(name) for run in runs)]
    return listed(absent, 10) if absent else ""


def _usual_runs(by_subject: list[list[Run]]) -> list[str]:
    counts = Counter(name for runs in by_subject for name in {f"{run.session}/{run.run}" for run in runs})
    return sorted((name for name, count in counts.items() if 2 * count > len(by_subject)), key=natural_key)


def _distinctly_named(runs: list[Run]) -> tuple[Run, ...]:
    """Where the pattern leaves two files with one session and run, number them in their sorted order."""
    sharing, seen, named = Counter((run.session, run.run) for run in runs), Counter[tuple[str, str]](), []
    for run in runs:
        key = (run.session, run.run)
        seen[key] += 1
        prefix = "" if len({other.run for other in runs}) == 1 else f"{run.run}."
        named.append(replace(run, run=f"{prefix}{seen[key]}") if sharing[key] > 1 else run)
    return tuple(named)


def _pinned_files(name: str, dataset: Dataset) -> dict[str | None, list[str]]:
    """The files of a download by subject. Those that fit no pattern, such as side files, are under None."""
    pinned = defaultdict(list)
    if download := dataset.download:
        for file in download.sha256:
            fits = (fields_in(Path(download.folder, file).as_posix(), pattern) for pattern in dataset.files)
            subject = next((fields.get("subject", name) for fields in fits if fields is not None), None)
            pinned[subject].append(file)
    return dict(pinned)
