"""Which flashes belong to one selection (a letter). The labels have no say in it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.events.flashes import named
from p300sda.recordings.events.pauses import Pauses, find_pauses
from p300sda.recordings.events.rhythm import Rhythm
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.recording import Markers, Recording
from p300sda.recordings.trials import UNKNOWN

_OPENVIBE_TRIAL_START = "32773"


@dataclass(frozen=True)
class Letters:
    """The arrays have a value for each of a recording's flashes."""

    numbers: Integers  # from 0, or UNKNOWN where nothing divides the flashes
    shown: Integers  # the flashes of its letter so far, with those that have no marker or epoch
    doubt: str | None = None  # why they may be wrong
    note: str | None = None


def find_bounds(
    onsets_s: Floats,
    codes: Integers,
    stated: Integers | None,
    settings: SpellerSettings,
    sequence_length: int,
    inherited: bool = False,
) -> Letters:
    """`stated` is each flash's letter by the file's word. `inherited` settings were made for other files."""
    rhythm = Rhythm.of(onsets_s)
    pauses = find_pauses(codes, rhythm, sequence_length, settings.sequences)
    if settings.pause_s is not None:
        ends = np.diff(onsets_s) >= settings.pause_s - 1e-9
        pauses = replace(pauses, ends=ends, unclear=np.zeros_like(ends))
    # Pauses that follow every sequence may as well be rests within a letter.
    is_binding = settings.pause_s is not None or len(codes) > (pauses.ends.sum() + 1) * sequence_length
    ends, doubt, note = pauses.ends, None, None
    if pauses.unclear.any():
        doubt = f"it has {_pause(pauses.unclear, onsets_s)} that may or may not end a letter"

    if stated is not None:
        ends, doubt = np.diff(stated) != 0, None
        if settings.pause_s is not None:
            ends |= pauses.ends
        elif is_binding and (inside := pauses.ends & ~ends).any():
            doubt = f"a selection that the file states has {_pause(inside, onsets_s)}"
    elif settings.sequences and sequence_length:
        letters = f"letters of {settings.sequences} sequences of {sequence_length} flashes"
        cuts, is_whole = _by_count(pauses, settings.sequences, sequence_length)
        if (pauses.ends & ~cuts).any() and (is_binding or not is_whole):
            note = f'its pauses do not part {letters} (see "speller: sequences"), and were followed'
        else:
            ends, is_blind = cuts, (cuts & ~rhythm.is_gap).any()
            doubt = doubt if (pauses.steps > 1).any() else None  # lost flashes can upset the count
            if is_blind and not is_whole:
                doubt = f"{len(codes)} flashes are not whole {letters}"
            elif is_blind and inherited and settings.pause_s is None and is_binding and pauses.ends.any():
                doubt = f"{letters} would end where it has no pause, though it has pauses"

    numbers, firsts = np.r_[0, ends.cumsum()], np.flatnonzero(np.r_[True, ends])
    clock = np.r_[0, pauses.steps.cumsum()]
    lost_first = 0 if pauses.places is None else pauses.places[firsts][numbers]
    shown = 1 + lost_first + clock - clock[firsts][numbers]
    is_divided = sequence_length or ends.any()
    return Letters(numbers if is_divided else np.full(len(codes), UNKNOWN), shown, doubt, note)


def _by_count(pauses: Pauses, sequences: int, sequence_length: int) -> tuple[Booleans, bool]:
    """The ends of letters of so many sequences, and whether the last is whole or was plainly cut off."""
    size = sequences * sequence_length
    if pauses.places is None:
        counts = np.arange(len(pauses.ends) + 1)
        return np.diff(counts // size) > 0, len(counts) % size == 0
    counts = pauses.places[0] + np.r_[0, pauses.steps.cumsum()]
    return np.diff(counts // size) > 0, (counts[-1] + 1) % size == 0 or (counts[-1] + 1) % sequence_length > 0


def stated_letters(recording: Recording, markers: Markers, positions: Floats) -> Integers | None:
    """Each flash's selection by the file's blocks, BCI2000's PhaseInSequence or OpenViBE's trials."""
    spans: Any = np.array(recording.letters).reshape(-1, 2)
    if not len(spans) and not recording.is_epoched:
        phase = recording.values_of("PhaseInSequence")
        starts = np.sort(markers.positions[named(markers.names, (_OPENVIBE_TRIAL_START,))])
        if phase is not None:  # 2 during a selection's flashes
            spans = np.flatnonzero(np.diff(np.rint(phase) == 2, prepend=False, append=False)).reshape(-1, 2)
        elif len(starts):
            spans = np.column_stack([starts, np.r_[starts[1:], np.inf]])
    if not len(spans):
        return None
    nearest = np.searchsorted((spans[:-1, 1] + spans[1:, 0]) / 2, positions, side="right")
    # Some programs write the state in a way of their own.
    is_inside = (spans[nearest, 0] <= positions) & (positions < spans[nearest, 1])
    return nearest if is_inside.mean() > 0.9 else None


def _pause(among: Booleans, onsets_s: Floats) -> str:
    at = among.argmax()
    return f"a pause of {onsets_s[at + 1] - onsets_s[at]:.2f} s at {onsets_s[at]:.1f} s"
