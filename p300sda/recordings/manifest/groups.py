"""Which group each subject is in."""

import csv
from collections.abc import Collection
from pathlib import Path

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.names import first_spellings, subject_key
from p300sda.recordings.recording import find_name
from p300sda.recordings.subject import Run
from p300sda.settings.wording import listed, nearest_hint

PARTICIPANTS = "participants.tsv"
_SUBJECT_COLUMN = "participant_id"


def groups_of(
    subjects: Collection[str], groups: str | dict[str, tuple[str, ...]] | None, folder: Path
) -> dict[str, str]:
    """By the manifest's lists, or by the column of `folder`'s participants.tsv that it names."""
    spelling = {subject_key(subject): subject for subject in subjects}
    if isinstance(groups, str):
        rows = _participants(folder / PARTICIPANTS, groups)
        # The table may list more people than this data set has, and BIDS writes "sub-" before each.
        names = (
            (spelling.get(subject_key(name)) or spelling.get(subject_key(name).removeprefix("sub-")), group)
            for name, group in rows
        )
        members = [(name, group) for name, group in names if name]
        if not members:
            raise InputError(
                f'{PARTICIPANTS} gives no subject of this data set a "{groups}". Check "groups" in the '
                "manifest."
            )
    else:
        members = [(name, group) for group, names in (groups or {}).items() for name in names]
    found: dict[str, str] = {}
    for name, group in members:
        if (subject := spelling.get(subject_key(name))) is None:
            raise InputError(
                f'the group "{group}" has a subject "{name}" that is not found. '
                f"{nearest_hint(name, subjects)}"
            )
        if found.setdefault(subject, group) != group:
            raise InputError(
                f'subject {subject} is in the groups "{found[subject]}" and "{group}". Check "groups" in '
                "the manifest."
            )
    return found


def groups_in_paths(runs: dict[str, list[Run]]) -> dict[str, str]:
    """By the {group} of a pattern."""
    groups = {subject: sorted({run.group for run in own if run.group}) for subject, own in runs.items()}
    for subject, found in groups.items():
        if len(found) > 1:
            raise InputError(
                f"subject {subject} has files in the groups {listed(found)}. If these are different people, "
                'their names must differ. If not, write {condition} in "files".'
            )
    return {subject: found[0] for subject, found in groups.items() if found}


def _participants(path: Path, column: str) -> list[tuple[str, str]]:
    """Each participant's value, where there is one. Values stay text, so 01 is not 1."""
    try:
        limits.require(path.stat().st_size, limits.HEADER_BYTES, f"bytes in {path.name}")
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter="\t")]
    except (OSError, csv.Error) as error:
        raise InputError(
            f'"groups: {column}" needs {path}, which cannot be read ({getattr(error, "strerror", error)}). '
            'Restore it, or list each group\'s subjects under "groups".'
        ) from error
    header, *rows = [row for row in rows if any(row)] or [[]]
    if len(header) == 1:
        raise InputError(
            f"{path.name} has no tab in its first line. Save it with tabs, and the header first."
        )
    places = []
    for name in (_SUBJECT_COLUMN, column):
        if (found := find_name(name, header)) is None:
            raise InputError(f'{path.name} has no column "{name}". {nearest_hint(name, header)}')
        places.append(header.index(found))
    pairs = [(row[places[0]], row[places[1]]) for row in rows if len(row) > max(places)]
    spelling = first_spellings(value for _, value in pairs)
    return [(name, spelling[value]) for name, value in pairs if value.lower() not in ("", "n/a")]
