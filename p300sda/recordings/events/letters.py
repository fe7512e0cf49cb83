"""Which flashes belong to one selection (a letter). The labels have no say in it."""

from dataclasses import dataclass, replace
from itertools import product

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
    found = _read(codes, rhythm, sequence_length)
    places = found.places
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


def _read(codes: Integers, rhythm: Rhythm, sequence_length: int) -> _Reading:
    """Some spellers rest after every sequence, and longer after a letter."""
    rest = rhythm.rest(sequence_length) if sequence_length else 0.0
    restless = rhythm.without(rest) if rest else rhythm
    places = places_in_sequence(codes, restless)
    found = _by_pauses(restless, sequence_length) if places is None else _by_sequences(restless, places)
    if rest and not found.ends.any():  # each sequence is a letter, if the rests are long enough for that
        pauses = rhythm.beats > 0.9 * rest + 0.7
        return replace(found, ends=pauses & rhythm.is_long[pauses].all())
    return found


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
        longer = ends & (rhythm.beats > 1.5 * np.median(rhythm.beats[ends]))  # than rests of uneven length
        ends = longer if longer.any() else ends
    return _Reading(ends, np.where(is_hole, steps, 1), np.zeros_like(ends))


def _by_sequences(rhythm: Rhythm, places: Integers) -> _Reading:
    """A letter ends with a sequence, in time that lost flashes do not account for."""
    length, before, after = places.max() + 1, places[:-1], places[1:]
    steps = (after - before - 1) % length + 1
    holes = steps + length * np.maximum(np.rint((rhythm.beats - steps) / length), 0).astype(np.int64)
    goes_on = rhythm.fits(holes)  # the gap may be a hole
    stands_still = (steps == 1) & (after > 0) & ~goes_on  # the sequence resumes where it stopped
    lost = length - 1 - before + after  # if a letter ends here
    net = rhythm.beats - lost  # what the interval would be without them
    possible = rhythm.is_gap & ((net > 1.5) | rhythm.is_long)
    likely = possible & ~stands_still & np.where(goes_on, (lost == 0) & (net > 1.5), True)
    plain = likely & rhythm.is_long & (lost == 0) & ~goes_on

    def reading(ends: Booleans, unclear: Booleans) -> _Reading:
        return _Reading(ends, np.where(goes_on & ~ends, holes, steps), unclear & ~ends, places)

    # Most studies give every letter the same time.
    best, evenness = plain, 0.0
    for among, beats in product((likely, possible), (net.round(), rhythm.beats.round())):
        for least in np.unique(beats[among])[-30:]:
            ends = plain | (among & (beats >= least))
            stalled = np.r_[0, np.where(stands_still & ~ends, rhythm.beats - 1, 0).cumsum()]
            own = _evenness((np.r_[0, rhythm.beats.cumsum()] - stalled - places) / length, ends) * (ends & likely).any()
            if (own, ends.sum()) > (evenness, best.sum()):
                best, evenness = ends, own
    if evenness == 1:
        return reading(best, np.zeros_like(best))

    # The letters differ in length, as under dynamic stopping, or there are too few to tell.
    sure = likely & rhythm.is_long & ~goes_on
    if not sure.any() and likely.sum() > 1 and np.ptp(net[likely]) < 0.15 * net[likely].max():
        sure = likely  # short pauses, but all alike
    elif not sure.any():
        sure = likely & rhythm.is_long
    shortest = rhythm.beats[sure].min(initial=np.inf)
    ends = sure | (possible & rhythm.is_long & (rhythm.beats >= 0.97 * shortest))
    is_slight = (net - 1) * rhythm.beat_s < _HITCH_S
    unclear = possible & ~is_slight & ~(sure.any() & (goes_on | stands_still))
    return reading(ends, unclear)


def _evenness(clock: Floats, ends: Booleans) -> float:
    """The shortest letter over the longest, but that a recording may end early. `clock` counts sequences."""
    lengths = np.rint(clock[np.r_[ends, True]] - clock[np.r_[True, ends]]) + 1
    return float((lengths[:-1] if len(lengths) > 2 else lengths).min() / lengths.max())
