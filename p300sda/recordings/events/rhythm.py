"""The beat of a series of flashes, and the sequences in which every code flashes once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers


@dataclass(frozen=True)
class Rhythm:
    """The arrays have a value for each interval from one flash to the next."""

    beat_s: float
    beats: Floats
    slack: Floats  # by how many beats jitter may move the interval
    is_gap: Booleans  # a flash could have come in it
    is_long: Booleans  # long enough to be taken for a pause on its own

    @classmethod
    def of(cls, onsets_s: Floats) -> Self:
        intervals_s = np.diff(onsets_s)
        if not (np.isfinite(intervals_s).all() and (intervals_s > 0).any()):
            intervals_s = np.ones(len(intervals_s))
        intervals_s = np.where(intervals_s < 0, 1000.0, intervals_s)  # the clock starts again, after a pause
        usual_s = intervals_s[intervals_s > 0] if len(intervals_s) else np.ones(1)
        # The beat shows in the short intervals even if most flashes are missing.
        short_s = np.quantile(usual_s, 0.1, method="lower")
        single_s = usual_s[(usual_s > 0.7 * short_s) & (usual_s < 1.4 * short_s)]
        beats = usual_s[~_is_long(usual_s, single_s.mean())] / single_s.mean()
        is_steady = np.mean(np.abs(beats - np.rint(beats)) < 0.2) >= 0.8
        beat_s = float(single_s.mean() if is_steady else np.median(usual_s))
        beats, is_long = intervals_s / beat_s, _is_long(intervals_s, beat_s)
        slack = np.minimum(0.2 + 2 * single_s.std() / beat_s * np.sqrt(beats), 1) * is_steady
        return cls(beat_s, beats, slack, beats > 1.5 if is_steady else is_long, is_long)

    def fits(self, steps: Integers | Floats) -> Booleans:
        """Whether each interval lasts so many beats."""
        return np.abs(self.beats - steps) < self.slack

    def rest(self, sequence_length: int) -> float:
        """The beats of a rest that follows every sequence, or 0."""
        clock, gaps = self.beats.cumsum(), self.beats[self.is_gap]
        lengths, counts = np.unique(gaps.round(1), return_counts=True)
        for beats in lengths[np.argsort(-counts, kind="stable")[:5]]:
            slack = 0.3 + 0.05 * beats
            bounds = self.is_gap & (self.beats > beats - slack)
            between = np.diff(np.r_[0, clock[bounds], clock[-1]]) - np.r_[self.beats[bounds], 0]
            sequences = np.sum(np.abs(between - sequence_length + 1) < 0.5 + 0.05 * sequence_length)
            alike = bounds & (self.beats < beats + slack)
            if sequences > max(1, 0.4 * len(clock) / sequence_length) and alike.sum() > 0.3 * bounds.sum():
                return float(np.median(self.beats[alike]) - 1)
        return 0.0

    def without(self, rest: float) -> Self:
        """As if no gap that is long enough to hold a rest held one."""
        has_rest = self.is_gap & (self.beats > 0.9 * rest + 0.7)
        beats = self.beats - rest * has_rest
        is_long = _is_long(beats * self.beat_s, self.beat_s)
        return replace(
            self, beats=beats, is_gap=self.is_gap & (beats > 1.5 + 0.05 * rest * has_rest), is_long=is_long
        )


def _is_long(intervals_s: Floats, beat_s: float) -> Booleans:
    return intervals_s > max(3.5 * beat_s, beat_s + 0.75)


def since_same_code(codes: Integers, clock: Integers | Floats) -> Floats:
    """The beats since each flash's code last flashed. It must exceed the flash's place in its sequence."""
    order = np.argsort(codes, kind="stable")
    since = np.full(len(codes), np.inf)
    since[order[1:]] = np.where(np.diff(codes[order]) == 0, np.diff(clock[order]), np.inf)
    return since


def shown_without_timing(
    codes: Integers, letters: Integers, shown: Integers, length: int
) -> tuple[Integers, Integers]:
    """`shown` with the rejected epochs that only the codes betray, and how many precede each flash."""
    parts = np.split(np.arange(len(codes)), np.flatnonzero(np.diff(letters)) + 1)
    counted = np.concatenate([1 + _places_by_repeats(codes[rows], length) for rows in parts])
    added = np.maximum(counted - shown, 0)
    return shown + added, np.cumsum(np.maximum(np.diff(added, prepend=0), 0))


def _places_by_repeats(codes: Integers, length: int) -> Integers:
    """How many flashes came before each of a letter's, if a sequence ends where a code comes again."""
    counts = np.unique(codes, return_counts=True)[1]
    if len(codes) == length * counts.max():
        return np.arange(len(codes))
    places, seen, start = np.empty(len(codes), np.int64), set[int](), 0
    for flash, code in enumerate(codes.tolist()):
        if code in seen:
            seen, start = set(), start + length
        places[flash] = start + len(seen)
        seen.add(code)
    # Codes that are drawn at random repeat far more often than the commonest of them accounts for.
    return places if length > 3 and start // length + 1 <= 1.1 * counts.max() + 1 else np.arange(len(codes))
