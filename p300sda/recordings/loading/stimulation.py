"""What one recording's user was shown, and was to select."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.audit.findings import refuse
from p300sda.recordings.events import flash_patterns as patterns
from p300sda.recordings.events.flashes import Flashes, required_values, values_at
from p300sda.recordings.events.letters import find_bounds, stated_letters
from p300sda.recordings.events.missing import missing_flashes, unused_notes
from p300sda.recordings.events.rhythm import shown_without_timing
from p300sda.recordings.events.targets import (
    changing_target,
    idle_letters,
    labels_for,
    rows_by_letter,
    speller_of_targets,
    without_free_spelling,
)
from p300sda.recordings.manifest.schema import SubjectEntry
from p300sda.recordings.names import marker_key
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED, Speller
from p300sda.settings.wording import listed

_SET_BOUNDS = 'Set "speller: sequences" or "speller: pause_s" in the manifest to where its letters end.'
_FASTEST_FLASH_S = 0.015


@dataclass(frozen=True)
class Stimulation:
    """The arrays have a value for each flash that was found."""

    positions: Floats  # in samples, or the epochs' numbers
    onsets_s: Floats
    labels: Integers
    codes: Integers
    letters: Integers
    shown: Integers
    speller: Speller | None
    sources: tuple[str, ...]  # the channels that they were read from
    notes: list[str]
    overruled: list[str]


def stimulation_of(
    subject: Subject, recording: Recording, flashes: Flashes, text: Sequence[str]
) -> Stimulation:
    """`text` is what the manifest says was to be selected, from this recording's first letter on."""
    entry, notes, overruled = subject.entry, list(flashes.notes), []
    onsets_s, is_timed = _onsets_s(flashes.positions, recording, entry)
    codes, length = flashes.codes, len(set(flashes.codes.tolist()) - {UNKNOWN})
    stated = stated_letters(recording, flashes.unused, flashes.positions)
    speller = patterns.speller_from(entry.speller) or recording.speller
    lit, items, lit_sources = _groups(recording, flashes, entry, speller)
    if lit is not None and not length:
        by_pauses = find_bounds(onsets_s, codes, stated, entry.speller, 0)
        length = patterns.sequence_length_of(lit, by_pauses.numbers)
    bounds = find_bounds(onsets_s, codes, stated, entry.speller, length, subject.for_prediction)
    letters, shown = bounds.numbers, bounds.shown
    if lit is None:
        speller = _fitting(speller, codes, speller is recording.speller, notes)
    else:
        speller, codes = patterns.speller_of_groups(lit, items, length)
    if recording.is_epoched and not is_timed and lit is None and UNKNOWN not in codes:
        shown, added = shown_without_timing(codes, letters, shown, length)
        onsets_s = onsets_s + added * (entry.epochs.flash_interval_s or np.nan)

    labels = without_free_spelling(flashes.labels, codes, letters, length)
    doubt = bounds.doubt
    if (mixed := changing_target(labels, flashes.codes if lit is None else codes, letters)) is not None:
        doubt = f"the target changes within its letter {mixed + 1}, where no pause shows that a letter ends"
    if doubt and speller:
        overruled.append(refuse("letters", doubt, _SET_BOUNDS, entry.overrule))
    elif doubt and stated is None and mixed is not None:
        letters = np.full(len(letters), UNKNOWN)
    if speller and bounds.note:
        notes.append(bounds.note)
    text = text or _attended(recording, flashes, letters, entry.events.attended, speller)
    labels = _with_targets(labels, flashes, codes, letters, speller, text, recording.targets, entry)
    if speller is None and lit is None and recording.speller is None:
        speller = speller_of_targets(recording.targets, labels, codes, letters)

    if not recording.is_epoched:
        if finding := missing_flashes(flashes, onsets_s, letters, shown, recording):
            overruled.append(refuse("missing_flashes", *finding, entry.overrule))
        notes += unused_notes(flashes)
    if count := np.count_nonzero(labels == UNLABELLED):
        notes.append(f"{count} flashes are unlabelled (no target is marked), so they count in no fit or AUC")
    shift_s = 0.0 if recording.is_epoched else entry.events.shift_s
    positions, sources = flashes.positions + shift_s * recording.rate, (*flashes.sources, *lit_sources)
    return Stimulation(
        positions, onsets_s + shift_s, labels, codes, letters, shown, speller, sources, notes, overruled
    )


def _onsets_s(positions: Floats, recording: Recording, entry: SubjectEntry) -> tuple[Floats, bool]:
    """The flashes' times, and whether the file gives them."""
    stamps_s = recording.stamps_s
    if recording.is_epoched:
        # Epochs that are made from an array are stamped 0, 1, 2, ... samples.
        if stamps_s is not None and (len(stamps_s) < 2 or np.median(np.diff(stamps_s)) >= _FASTEST_FLASH_S):
            return stamps_s[positions.astype(np.int64)], True
        return positions * (entry.epochs.flash_interval_s or np.nan), False
    if stamps_s is None or not recording.breaks or (np.diff(stamps_s) < 0).any():
        return positions / recording.rate, True
    return np.interp(positions, np.arange(len(stamps_s)), stamps_s - stamps_s[0]), True


def _groups(
    recording: Recording, flashes: Flashes, entry: SubjectEntry, speller: Speller | None
) -> tuple[Booleans | None, Sequence[str], Sequence[str]]:
    """Which items each flash lit, where the file says so; the items; and the channels that say it."""
    wanted, items = entry.events.lit, speller.items if speller else ()
    if not wanted:
        return None, items, ()
    if len(wanted) == 1 and "*" not in wanted[0]:
        cells = required_values(wanted[0], flashes.own, recording, "lit")
        return patterns.lit_by_cells(cells, items, wanted[0]), items, wanted
    known = list(dict.fromkeys([*flashes.own.columns, *recording.series, *recording.names]))
    names = patterns.channels_named(wanted, known)
    if len(names) < 2 or len(names) != len(items or names):
        raise InputError(
            f'"events: lit" in the manifest must name a channel or column for each of the {len(items) or ""} '
            f"items, but names {len(names)} (found {listed(known, 70)})."
        )
    columns = [required_values(name, flashes.own, recording, "lit") for name in names]
    lit = np.column_stack(
        [np.isin(np.char.lower(each.astype(str)), ("1", "1.0", "true")) for each in columns]
    )
    return lit, items or names, names


def _fitting(speller: Speller | None, codes: Integers, from_file: bool, notes: list[str]) -> Speller | None:
    known = set(np.unique(codes).tolist()) - {UNKNOWN}
    if speller is None or not known:
        return None
    if strangers := sorted(known - set(speller.lit)):
        problem = f"the speller has the codes 1 to {len(speller.lit)}, but {listed(strangers)} flashed"
        if not from_file:
            raise InputError(f'{problem}. Check "speller" and "events: codes" in the manifest.')
        notes.append(f'{problem}, so no letters are decoded (see "speller")')
        return None
    return speller


def _attended(
    recording: Recording, flashes: Flashes, letters: Integers, name: str | None, speller: Speller | None
) -> list[str]:
    """Each letter's target, from a column that names it at every flash. An empty cell names none."""
    if name is None or (cells := values_at(name, flashes.own, recording)) is None:
        return []
    item_of = {marker_key(item): item for item in speller.items} if speller else {}
    targets = []
    for letter, rows in rows_by_letter(letters).items():
        named = {str(cell) for cell in np.unique(cells[rows]).tolist()} - {"", "nan", "n/a"}
        if len(named) > 1:
            raise InputError(f'"{name}" holds {listed(sorted(named))} in letter {letter + 1}. {_SET_BOUNDS}')
        target = named.pop() if named else ""
        targets.append(target if target in item_of.values() else item_of.get(marker_key(target), target))
    return targets


def _with_targets(
    labels: Integers,
    flashes: Flashes,
    codes: Integers,
    letters: Integers,
    speller: Speller | None,
    text: Sequence[str],
    in_file: Sequence[str],
    entry: SubjectEntry,
) -> Integers:
    """The labels, with those that follow from the manifest's `text`, or else from the file's."""
    targets = text or in_file
    idle = idle_letters(targets, entry.speller.idle, speller)
    if text and speller is None:
        raise InputError(
            'labels can follow from the targets only with "speller" and "events: codes" in the manifest.'
        )
    # A program may depart from its header's text, as after a backspace, so its labels outrank that.
    if speller and (text or (in_file and not flashes.has_labels)):
        implied = labels_for(targets, idle, speller, codes, letters)
        clashes = (labels != UNLABELLED) & (implied != UNLABELLED) & (labels != implied)
        if clashes.any():
            letter = letters[clashes.argmax()]
            raise InputError(
                f'the labels of its letter {letter + 1} do not fit the target "{targets[letter]}". Check '
                '"speller" in the manifest: its text, and which items each code lit.'
            )
        return np.where(implied == UNLABELLED, labels, implied)
    is_idle = np.isin(letters, np.setdiff1d(idle, letters[labels == TARGET]))
    return np.where(is_idle, NONTARGET, labels)
