"""What one recording's user was shown, and was to select."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.audit.findings import refusal, refuse
from p300sda.recordings.events import flash_patterns as patterns
from p300sda.recordings.events import targets
from p300sda.recordings.events.flashes import Flashes, values_at
from p300sda.recordings.events.letters import find_bounds, stated_letters
from p300sda.recordings.events.missing import missing_flashes, unused_notes
from p300sda.recordings.events.rhythm import shown_without_timing
from p300sda.recordings.manifest.schema import SubjectEntry
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Subject
from p300sda.recordings.trials import TARGET, UNKNOWN, UNLABELLED, Speller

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
    letters_in_doubt: bool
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
    lit, items, lit_sources = patterns.groups_in_file(recording, flashes, entry.events.lit, speller)
    if lit is not None and not length:
        length = patterns.sequence_length_of(
            lit, find_bounds(onsets_s, codes, stated, entry.speller, 0).numbers
        )
    bounds = find_bounds(onsets_s, codes, stated, entry.speller, length, subject.for_prediction)
    letters, shown = bounds.numbers, bounds.shown
    if lit is not None:
        speller, codes = patterns.speller_of_groups(lit, items, length)
    elif speller:
        speller = patterns.fitting(speller, codes, speller is recording.speller, notes)
    else:
        speller = targets.speller_of_targets(recording.targets, flashes.labels, codes, letters)
    if not is_timed and lit is None and UNKNOWN not in codes:
        shown, added = shown_without_timing(codes, letters, shown, length)
        onsets_s = onsets_s + added * (entry.epochs.flash_interval_s or np.nan)
    if not recording.is_epoched:
        if finding := missing_flashes(flashes, onsets_s, letters, shown, recording):
            overruled.append(refuse("missing_flashes", *finding, entry.overrule))
        notes += unused_notes(flashes)

    labels, doubt = targets.without_free_spelling(flashes.labels, codes, letters, length), bounds.doubt
    if (mixed := targets.changing_target(labels, codes, letters)) is not None:
        doubt = f"the target changes within its letter {mixed + 1}, where no pause shows that a letter ends"
    is_decoded = speller is not None
    if speller and doubt:
        is_needed = subject.for_prediction or text or entry.events.attended or "letters" in entry.overrule
        if is_needed or not targets.is_labelled_throughout(labels, length):
            overruled.append(refuse("letters", doubt, targets.SET_BOUNDS, entry.overrule))
        else:  # the AUC does not rest on the letters
            notes.append(refusal("letters", f"{doubt}, so no letters are decoded", targets.SET_BOUNDS)[:-1])
            is_decoded = False
    notes += [bounds.note] if is_decoded and bounds.note else []
    if not is_decoded and mixed is not None and stated is None:
        letters = np.full(len(letters), UNKNOWN)
    if speller and is_decoded and recording.targets and recording.speller is None:
        targets.require_layout_fits(labels, codes, letters, speller, recording.targets)
    text = _targets(text, recording, flashes, letters, speller, entry, notes)
    labels = targets.with_targets(labels, codes, letters, speller, text, entry.speller.idle)

    if count := np.count_nonzero(labels == UNLABELLED):
        notes.append(f"{count} flashes are unlabelled (no target is marked), so they count in no fit or AUC")
    shift_s = 0.0 if recording.is_epoched else entry.events.shift_s
    positions, sources = flashes.positions + shift_s * recording.rate, (*flashes.sources, *lit_sources)
    return Stimulation(
        positions,
        onsets_s + shift_s,
        labels,
        codes,
        letters,
        shown,
        speller,
        speller is not None and not is_decoded,
        sources,
        notes,
        overruled,
    )


def _targets(
    text: Sequence[str],
    recording: Recording,
    flashes: Flashes,
    letters: Integers,
    speller: Speller | None,
    entry: SubjectEntry,
    notes: list[str],
) -> Sequence[str]:
    """What was to be selected in each letter, by the manifest's text, by a column or by the file's header."""
    column = entry.events.attended
    if column and not text:
        if (cells := values_at(column, flashes.own, recording)) is None:
            notes.append(f'it has no "{column}"')
        else:
            text = targets.attended(cells, letters, column)
    if text and speller is None:
        raise InputError(
            'labels can follow from a text only with "speller" and "events: codes" in the manifest.'
        )
    if text or not flashes.has_labels:
        return text or recording.targets
    # A program may depart from its header, as after a backspace. So beside labels it tells only who was idle.
    idle, hit = (
        {word.casefold() for word in entry.speller.idle},
        set(letters[flashes.labels == TARGET].tolist()),
    )
    return [
        each if each.casefold() in idle and k not in hit else "" for k, each in enumerate(recording.targets)
    ]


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
