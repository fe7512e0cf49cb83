"""Which gaps in a series of flashes end a letter, and which are holes, rests or stalls."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.events.rhythm import Rhythm, since_same_code
from p300sda.recordings.events.schedules import Series
from p300sda.recordings.trials import UNKNOWN

_MOST_CODES = 128  # no speller has longer sequences, and the search grows with their square
_SURE = 0.99  # the probability that a division into letters needs
_FEWEST_DRAWS = 20  # that must agree on it, however much they weigh


@dataclass(frozen=True)
class Pauses:
    """What the pauses and the codes say. The arrays have a value for each interval between flashes."""

    ends: Booleans  # of letters
    steps: Integers  # 1, and 1 more for each flash that is missing
    unclear: Booleans  # may or may not end a letter
    places: Integers | None = None  # of each flash in its sequence


def find_pauses(codes: Integers, rhythm: Rhythm, sequence_length: int, sequences: int | None) -> Pauses:
    """The pauses alone give a first answer. Unless it is plainly right, all that could be are weighed."""
    # Some spellers rest after every sequence, and longer after a letter.
    rest = rhythm.rest(sequence_length) if sequence_length else 0.0
    restless = rhythm.without(rest) if rest else rhythm
    found, length = _by_pauses(restless, sequence_length), len(np.unique(codes))
    weighed = None
    if UNKNOWN not in codes and 2 < length <= _MOST_CODES:
        places = np.arange(len(codes)) % length
        is_whole = (places < since_same_code(codes, np.arange(len(codes)))).all()
        if is_whole and _is_plain(found, restless, length):
            weighed = Pauses(found.ends, found.steps, np.zeros_like(found.ends), places), rest
        else:
            weighed = _by_schedules(Series(codes, rhythm, length), rhythm, sequences)
    # With no sequences of codes, a gap of whole beats can still be weighed by its timing.
    may_be_holes = (found.ends & restless.fits(restless.beats.round())).any()
    if weighed:
        found, rest = weighed
    elif may_be_holes and 1 < sequence_length <= _MOST_CODES and not _is_plain(found, restless, 1):
        timed, rest = _by_schedules(Series(None, rhythm, sequence_length), rhythm, None) or (found, rest)
        found = replace(timed, places=None)
    if rest and not found.ends.any():  # each sequence is a letter, if the rests are long enough for that
        pauses = rhythm.beats > 0.9 * rest + 0.7
        if found.places is not None:
            pauses &= found.places[:-1] + found.steps >= length
        return replace(found, ends=pauses & rhythm.is_long[pauses].all())
    return found


def _is_plain(found: Pauses, rhythm: Rhythm, length: int) -> bool:
    """Whether every gap follows a sequence, and the letters or else the pauses are equally long."""
    if ((np.flatnonzero(rhythm.is_gap) + 1) % length).any() or (found.steps > 1).any():
        return False
    sizes, pauses = np.diff(np.flatnonzero(np.r_[True, found.ends, True])), rhythm.beats[rhythm.is_gap]
    if len(sizes) == 1:
        return not len(pauses)
    is_even = (sizes[:-1] if len(sizes) > 2 else sizes).min() == sizes.max()  # the recording may end early
    return bool(is_even or (len(sizes) > len(pauses) > 1 and np.ptp(pauses) < 0.5))


def _by_schedules(series: Series, rhythm: Rhythm, sequences: int | None) -> tuple[Pauses, float] | None:
    """The likeliest division into letters, and its rest. None if the codes form no sequences."""
    if (drawn := series.schedules()) is None:
        return None
    divisions, weights = series.divisions(drawn, sequences)
    shares: dict[frozenset[int], float] = defaultdict(float)
    for division, weight in zip(divisions, weights / weights.sum(), strict=True):
        shares[division] += weight
    likeliest, *others = sorted(shares, key=shares.__getitem__, reverse=True)
    agrees = np.array([division == likeliest for division in divisions])
    # Of those that agree, the one whose places are most like the others'
    firsts = drawn.firsts[agrees]
    usual = [np.bincount(column, weights[agrees]).argmax() for column in firsts.T]
    best = np.flatnonzero(agrees)[np.argmax(np.sum(firsts == usual, axis=1) + 0.5 * weights[agrees])]
    ends, unclear = np.zeros((2, len(rhythm.beats)), bool)
    steps = np.ones(len(ends), np.int64)
    ends[rhythm.is_gap], steps[rhythm.is_gap] = drawn.ends[best], drawn.steps[best]
    if shares[likeliest] < _SURE or (agrees.sum() < _FEWEST_DRAWS and not sequences):
        unclear[list(likeliest ^ others[0])] = True
    return Pauses(ends, steps, unclear, series.places(drawn.firsts[best])), float(drawn.rest[best])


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
    # A pause must stand out from the other intervals, and not fall short of the other pauses.
    is_short = rhythm.beats < 0.5 * _usual(rhythm.beats[ends])
    unclear = ends & (is_short | (rhythm.beats < 1.3 * rhythm.beats[~ends & ~is_hole].max(initial=0)))
    return Pauses(ends, np.where(is_hole, steps, 1), unclear)


def _usual(lengths: Floats) -> float:
    """The length that half of the pauses share, and at least two."""
    median = np.quantile(lengths, 0.5, method="higher") if len(lengths) else np.nan
    return float(median) if np.sum(np.abs(lengths - median) < 0.3) >= max(2, len(lengths) / 2) else np.nan
