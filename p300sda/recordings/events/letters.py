"""Which flashes belong to one selection (a letter). The labels have no say in it."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.events.rhythm import Rhythm, places_in_sequence
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import UNKNOWN

_HITCH_S = 0.3  # a screen may stall for this long, and nobody moves on to another letter in it


@dataclass(frozen=True)
class Letters:
    """The arrays have a value for each of a recording's flashes."""

    numbers: Integers  # from 0, or UNKNOWN where nothing divides the flashes
    shown: Integers  # the flashes of its letter so far, with those that have no marker or epoch
    doubt: str | None = None  # why they may be wrong
    note: str | None = None


@dataclass(frozen=True)
class _Reading:
    """What the pauses and the codes say. The arrays have a value for each interval between flashes."""

    ends: Booleans  # of letters
    steps: Integers  # 1, and 1 more for each flash that is missing
    unclear: Booleans  # may or may not end a letter
    places: Integers | None = None  # of each flash in its sequence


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
    places = places_in_sequence(codes, rhythm)
    found = _by_pauses(rhythm, sequence_length) if places is None else _by_sequences(rhythm, places)
    ends, doubt, note = found.ends, None, None
    # Pauses that follow every sequence may as well be rests within a letter.
    certain = ends & (len(codes) > (ends.sum() + 1) * sequence_length)
    if settings.pause_s is not None:
        certain = ends = np.diff(onsets_s) >= settings.pause_s - 1e-9
    if stated is not None:
        bounds = np.diff(stated) != 0
        if settings.pause_s is None and (inside := certain & ~bounds).any():
            doubt = f"a selection that the file states has {_pause(inside, onsets_s)}"
        ends = bounds if settings.pause_s is None else bounds | ends
    elif settings.sequences and sequence_length:
        size = settings.sequences * sequence_length
        letters = f"letters of {settings.sequences} sequences of {sequence_length} flashes"
        counts = np.arange(len(codes)) if places is None else places[0] + np.r_[0, found.steps.cumsum()]
        cuts, is_whole = np.diff(counts // size) > 0, (counts[-1] + 1) % size == 0
        if (certain & ~cuts).any() or (ends.any() and not is_whole and (ends & ~cuts).any()):
            note = f'its pauses do not part {letters} (see "speller: sequences"), and were followed'
        else:
            if not is_whole and cuts.any() and not (cuts <= rhythm.is_gap).all():
                doubt = f"{len(codes)} flashes are not whole {letters}"
            elif inherited and settings.pause_s is None and certain.any() and (cuts & ~rhythm.is_gap).any():
                doubt = f"{letters} would end where it has no pause, though it has pauses"
            ends = cuts
    if settings.pause_s is None and ends is found.ends and found.unclear.any():
        doubt = f"it has {_pause(found.unclear, onsets_s)} that may or may not end a letter"

    numbers = np.r_[0, ends.cumsum()]
    firsts, clock = np.flatnonzero(np.r_[True, ends]), np.r_[0, found.steps.cumsum()]
    shown = 1 + clock - clock[firsts][numbers] + (0 if places is None else places[firsts][numbers])
    is_divided = sequence_length or ends.any()
    return Letters(numbers if is_divided else np.full(len(codes), UNKNOWN), shown, doubt, note)


def stated_letters(recording: Recording, positions: Floats) -> Integers | None:
    """Each flash's selection, by the file's blocks or by BCI2000's PhaseInSequence, which is 2 during one."""
    spans = np.array(recording.letters, np.int64).reshape(-1, 2)
    if (
        not len(spans)
        and not recording.is_epoched
        and (phase := recording.values_of("PhaseInSequence")) is not None
    ):
        spans = np.flatnonzero(np.diff(np.rint(phase) == 2, prepend=False, append=False)).reshape(-1, 2)
    if not len(spans):
        return None
    nearest = np.searchsorted((spans[:-1, 1] + spans[1:, 0]) / 2, positions, side="right")
    # Some programs write the state in a way of their own.
    is_inside = (spans[nearest, 0] <= positions) & (positions < spans[nearest, 1])
    return nearest if is_inside.mean() > 0.9 else None


def _pause(among: Booleans, onsets_s: Floats) -> str:
    at = among.argmax()
    return f"a pause of {onsets_s[at + 1] - onsets_s[at]:.2f} s at {onsets_s[at]:.1f} s"


def _by_pauses(rhythm: Rhythm, sequence_length: int) -> _Reading:
    """With no sequences to go by, a gap of whole beats is a hole if shorter holes lead up to it."""
    steps = np.rint(rhythm.beats).astype(np.int64)
    is_whole = rhythm.is_gap & rhythm.fits(steps)
    longest = steps[is_whole & ~rhythm.is_long].max(initial=0)
    for step in np.unique(steps[is_whole & rhythm.is_long]):
        longest = step if step <= 1.5 * longest + 1 and longest else longest
    is_hole = is_whole & (steps <= longest)
    ends = rhythm.is_long & ~is_hole
    sizes = np.diff(np.flatnonzero(np.r_[True, rhythm.is_gap, True]))
    if not ends.any() and len(sizes) > 1 and np.ptp(sizes) == 0 and sizes[0] >= 2 * sequence_length > 0:
        ends, is_hole = rhythm.is_gap, np.zeros_like(is_hole)  # short pauses, as regular as letters
    elif ends.sum() > 1 and np.median(np.diff(np.flatnonzero(ends))) <= sequence_length:
        ends = _beyond_rests(ends, rhythm)
    return _Reading(ends, np.where(is_hole, steps, 1), np.zeros_like(ends))


def _beyond_rests(pauses: Booleans, rhythm: Rhythm, beats: Floats | None = None) -> Booleans:
    """Some spellers rest after every sequence, and longer after a letter."""
    beats = rhythm.beats if beats is None else beats
    longer = pauses & (beats > 1.5 * np.median(beats[pauses]))
    return longer if longer.any() else pauses & rhythm.is_long


def _by_sequences(rhythm: Rhythm, places: Integers) -> _Reading:
    """A letter can end only with a sequence, in time that lost flashes do not account for."""
    length, before, after = places.max() + 1, places[:-1], places[1:]
    steps = (after - before - 1) % length + 1
    lost_sequences = np.maximum(np.rint((rhythm.beats - steps) / length), 0).astype(np.int64)
    goes_on = rhythm.fits(steps + length * lost_sequences)
    lost = length - 1 - before + after  # if a letter ends here
    beats = rhythm.beats - lost  # what the interval would be without them
    stood_still = (steps == 1) & (after > 0)
    pauses = rhythm.is_gap & ~stood_still & ((beats > 1.5) | (rhythm.is_long & ~goes_on))
    holes = steps + length * lost_sequences * goes_on
    if pauses.sum() > max(1, 0.75 * np.sum(after <= before)):
        return _Reading(_beyond_rests(pauses, rhythm, beats), steps, np.zeros_like(pauses), places)

    def reading(ends: Booleans, unclear: Booleans | None = None) -> _Reading:
        return _Reading(
            ends, np.where(ends, steps, holes), ends & False if unclear is None else unclear, places
        )

    plain = pauses & rhythm.is_long & (lost == 0) & ~goes_on
    sequences = np.r_[0, ((before + holes) // length).cumsum()]
    for least in [*np.unique(beats[pauses & ~plain].round(1))[-50:], np.inf]:
        ends = plain | (pauses & (beats.round(1) >= least))
        if _are_regular(sequences[np.r_[ends, True]] - sequences[np.r_[True, ends]]):
            return reading(ends)
    # The letters differ in length, as under dynamic stopping, or there are too few to tell.
    if pauses.sum() > 1 and beats[pauses].max() < 1.15 * beats[pauses].min():
        return reading(pauses)
    sure = pauses & rhythm.is_long & ((lost == 0) | ~goes_on)
    ends = sure | (pauses & (beats >= 0.9 * beats[sure].min(initial=np.inf)))
    is_slight = ((beats - 1) * rhythm.beat_s < _HITCH_S) | (goes_on & ends.any())
    return reading(ends, pauses & ~ends & ~is_slight)


def _are_regular(lengths: Integers) -> bool:
    """Letters of one length, but that the recording may end early."""
    return len(lengths) > 1 and bool(
        np.ptp(lengths) == 0 or (len(lengths) > 2 and np.ptp(lengths[:-1]) == 0 and lengths[-1] < lengths[0])
    )
