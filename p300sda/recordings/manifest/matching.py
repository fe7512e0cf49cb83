"""The runs of each subject, from the files that fit a data set's patterns."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from p300sda.recordings.manifest.patterns import fill, find_files
from p300sda.recordings.manifest.schema import Dataset, SubjectEntry
from p300sda.recordings.names import first_spellings, subject_key
from p300sda.recordings.readers.companions import later_parts
from p300sda.recordings.subject import Run, event_files, events_path

Fields = dict[str, str]  # the placeholders' values


def matching_runs(dataset: Dataset, name: str, folder: Path) -> dict[str, list[Run]]:
    """Where a pattern has no {subject}, its files are one subject called `name`."""
    found = []
    for subject, files in _files_by_subject(dataset, name, folder).items():
        entry = SubjectEntry.model_validate(dataset.entry_for(subject))
        found += [(subject, _run(path, fields, entry, folder)) for path, fields in files.items()]
    # A pattern such as "{subject}.csv" also fits event files, and the later parts of a split file.
    side_files = later_parts(run.path for _, run in found)
    side_files.update(path for _, run in found for path in event_files(run))
    spelling = first_spellings(text for _, run in found for text in (run.condition, run.group))
    runs = defaultdict(list)
    for subject, run in found:
        if run.path not in side_files:
            runs[subject].append(
                replace(run, condition=spelling.get(run.condition), group=spelling.get(run.group))
            )
    return dict(runs)


def _files_by_subject(dataset: Dataset, name: str, folder: Path) -> dict[str, dict[Path, Fields]]:
    own = {subject: entry.files for subject, entry in dataset.subjects.items() if entry.files}
    found: dict[str, dict[Path, Fields]] = defaultdict(dict)
    spelling = {subject_key(subject): subject for subject in dataset.subjects}
    for owner, patterns in [(None, dataset.files), *own.items()]:
        for pattern in patterns:
            pattern = pattern if owner is None else fill(pattern, {"subject": owner})
            matches = find_files(folder, pattern)
            if not matches and not {"{", "*"} & set(pattern) and (len(patterns) > 1 or owner):
                matches = {folder / pattern: {}}  # named outright, so its absence is a fault
            for path, fields in sorted(matches.items()):
                written = fields.get("subject", name)
                subject = owner or spelling.setdefault(subject_key(written), written)
                if owner or subject not in own:
                    found[subject].setdefault(path, {"subject": subject} | fields)
    return found


def _run(path: Path, fields: Fields, entry: SubjectEntry, folder: Path) -> Run:
    return Run(
        path,
        fields.get("session", "1"),
        fields.get("run", "1"),
        events_path(entry, path, folder, fields),
        condition=fields.get("condition"),
        group=fields.get("group"),
        aliases=(fields["run"],) if "run" in fields else (),
    )
