"""Which gaps in a series of flashes end a letter, and which are holes, rests or stalls."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.events.rhythm import Rhythm, places_in_sequence

_HITCH_S = 0.3  # a screen may stall for this long, and nobody moves on to another letter in it


@dataclass(frozen=True)
class Pauses:
    """What the pauses and the codes say. The arrays have a value for each interval between flashes."""

    ends: Booleans  # of letters
    steps: Integers  # 1, and 1 more for each flash that is missing
    unclear: Booleans  # may or may not end a letter
    places: Integers | None = None  # of each flash in its sequence


def find_pauses(codes: Integers, rhythm: Rhythm, sequence_length: int) -> Pauses:
    """Some spellers rest after every sequence, and longer after a letter."""
    rest = rhythm.rest(sequence_length) if sequence_length else 0.0
    restless = rhythm.without(rest) if rest else rhythm
    places = places_in_sequence(codes, restless)
    found = _by_pauses(restless, sequence_length) if places is None else _by_sequences(restless, places)
    if rest and not found.ends.any():  # each sequence is a letter, if the rests are long enough for that
        pauses = rhythm.beats > 0.9 * rest + 0.7
        return replace(found, ends=pauses & rhythm.is_long[pauses].all())
    return found


def _by_pauses(rhythm: Rhythm, sequence_length: int) -> Pauses:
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
    unclear = ends & (rhythm.beats < 0.5 * _usual(rhythm.beats[ends]))
    return Pauses(ends, np.where(is_hole, steps, 1), unclear)


def _by_sequences(rhythm: Rhythm, places: Integers) -> Pauses:
    """A letter ends with a sequence, in time that lost flashes do not account for."""
    length, before, after, beats = places.max() + 1, places[:-1], places[1:], rhythm.beats
    steps = (after - before - 1) % length + 1
    holes = steps + length * np.maximum(np.rint((beats - steps) / length), 0).astype(np.int64)
    goes_on = rhythm.fits(holes)  # the gap may be a hole
    lost = length - 1 - before + after  # if a letter ends here
    net = beats - lost  # what the interval would be without them
    possible = rhythm.is_gap & ((net > 1.5) | rhythm.is_long)
    clean = possible & (lost == 0)
    usual = _usual(beats[clean], beats[possible & ~goes_on], net[possible & ~goes_on])
    # The usual pause, with lost flashes beside it or after a sequence that was cut short
    excess = (net - usual + 0.5) % length - 0.5
    is_usual = possible & (((np.abs(excess) < 0.3) & (net > usual - 0.5)) | (np.abs(beats - usual) < 0.3))
    stalls = (steps == 1) & (after > 0) & ~goes_on & ~is_usual  # the sequence resumes where it stopped
    likely = possible & ~stalls & (clean | ~goes_on)
    has_room = beats > 0.95 * np.nan_to_num(usual)
    plain = (likely & is_usual) | (clean & rhythm.is_long & has_room & ~goes_on)

    def counted(ends: Booleans) -> Integers:
        return np.where(ends | stalls | ~(goes_on | rhythm.is_long), steps, holes)

    # Most studies give every letter the same number of sequences.
    choices = [plain, plain | is_usual]
    for among, size in product((likely, possible), (net.round(), beats.round())):
        choices += [plain | (among & (size >= least)) for least in np.unique(size[among])[-30:]]
    for ends in sorted(choices, key=np.count_nonzero, reverse=True):
        sequences = (np.r_[0, counted(ends).cumsum()] - places) // length
        if (ends & likely).any() and _are_even(sequences, ends):
            return Pauses(ends, counted(ends), np.zeros_like(ends), places)

    # The letters differ in length, as under dynamic stopping, or there are too few to tell.
    ends = plain | (is_usual & (rhythm.is_long | likely)) if usual > 0 else likely & rhythm.is_long & ~goes_on
    ends = ends if ends.any() else likely & rhythm.is_long
    is_slight = (net - 1) * rhythm.beat_s < _HITCH_S
    is_explained = ends.any() & (stalls | goes_on)
    unclear = possible & ~ends & ~is_slight & ~is_explained & (has_room | clean)
    return Pauses(ends, counted(ends), unclear, places)


def _usual(*measures: Floats) -> float:
    """The length that half of the pauses share, and at least two, by the first measure that has one."""
    for lengths in (each[each > 1.5] for each in measures):
        if len(lengths) > 1:
            median = np.quantile(lengths, 0.5, method="higher")
            if np.sum(np.abs(lengths - median) < 0.3) >= max(2, len(lengths) / 2):
                return float(median)
    return np.nan


def _are_even(sequences: Integers, ends: Booleans) -> bool:
    """Whether the letters have as many sequences each, but that the recording may end early."""
    lengths = sequences[np.r_[ends, True]] - sequences[np.r_[True, ends]]
    return bool((lengths[:-1] if len(lengths) > 2 else lengths).min() == lengths.max())
