"""The schedules that could have left a series of flashes with gaps, drawn by their probability.

In a schedule every sequence shows each code once, in random order. A gap holds flashes that were lost, a rest
for each sequence that ended in it, and perhaps a stall or the pause after a letter. This is a hidden Markov
model whose state is a flash's place in its sequence. The unknown lengths of pause and rest are averaged over.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.events.rhythm import Rhythm, since_same_code

# What is expected of a speller before its flashes are seen. Lengths are log-normal: a median and a spread.
_PAUSE_S, _PAUSE_SPREAD = 3.0, 1.0
_STALL_S, _STALL_SPREAD = 0.3, 1.5
_STALLS = 1e-3  # for each flash
_LOSSES = 0.15  # stretches of lost flashes, in a recording that shows none elsewhere
_ENDS = 0.15  # of letters, for each sequence
_ODD_PAUSES = 0.02  # that are unlike the recording's others
_CUTS = {0.002: 0.9, 0.9: 0.1}  # the share of letters that stop within a sequence: in most studies, in a few
_EVEN = 0.8  # of studies give every letter as many sequences
_WOBBLE = 0.15  # of rests or pauses that are only about equal, as a share of their length
_RESTS = 0.01  # of spellers have a rest of any one length after each sequence
_NO_REST = 0.01  # after a sequence, where the others have one
_STATED = 1000.0  # the odds of letters that are as long as the manifest says
_REPEAT = 0.002  # the likelihood of a code that comes twice in a sequence, against that of a random one

_MOST_REPEATS = 0.03  # of the flashes, if they come in sequences at all
_MOST_LOST_SEQUENCES = 20  # in one gap
_DRAWS, _FIRST_DRAWS, _CANDIDATES = 500, 50, 8


class _Designs(NamedTuple):
    """Each is an array with a value for each design. Lengths are in beats."""

    rest: Floats
    wobble: Floats  # the rest's standard deviation
    pause: Floats
    spread: Floats  # of the pause's logarithm
    cuts: Floats
    prior: Floats

    def only(self, rows: Integers) -> "_Designs":
        return _Designs(*(each[rows] for each in self))


@dataclass(frozen=True)
class Schedules:
    """Arrays of (draws, gaps). The first three describe a gap, and `firsts` has one more column."""

    ends: Booleans  # of letters
    steps: Integers  # 1, and 1 more for each flash that was lost
    excess: Floats  # the beats that neither those nor rests account for
    firsts: Integers  # the place at which each unbroken burst of flashes starts
    rest: Floats  # (draws,)


class Series:
    """One recording's flashes, as bursts between gaps. Without codes, only their timing counts."""

    def __init__(self, codes: Integers | None, rhythm: Rhythm, length: int) -> None:
        self.length, self.beat_s, self.beats = length, rhythm.beat_s, rhythm.beats[rhythm.is_gap].round(1)
        slack = rhythm.slack[rhythm.is_gap]
        self.jitter = np.where(slack > 0, slack / 3, 0.3 * np.sqrt(self.beats)).round(2)
        # The share of intervals that hold a lost flash. At first every gap counts.
        self.loss = (len(self.beats) + 0.5) / (len(rhythm.beats) + 1)
        self.burst = np.r_[0, rhythm.is_gap.cumsum()]
        self.sizes, flashes = np.bincount(self.burst), np.arange(len(self.burst))
        self.offsets = flashes - (self.sizes.cumsum() - self.sizes)[self.burst]
        clock = np.r_[0, np.where(rhythm.is_gap, np.rint(rhythm.beats), 1).cumsum()]
        self.since = np.full(len(clock), np.inf) if codes is None else since_same_code(codes, clock)
        # For each burst and each place that it might start at, how well its codes fit
        fits = np.zeros((len(self.sizes), length))
        for first in range(0 if codes is None else length):
            places = (self.offsets + first) % length
            left = length - (flashes - np.searchsorted(clock, clock - places))
            fits[:, first] = np.bincount(
                self.burst, np.log(np.where(places < self.since, length / left, _REPEAT))
            )
        self.fits = np.exp(np.maximum(fits - fits.max(axis=1, keepdims=True), -200))

    def places(self, firsts: Integers) -> Integers:
        return (firsts[self.burst] + self.offsets) % self.length

    def schedules(self) -> Schedules | None:
        """None if the codes form no sequences. A rough round proposes lengths, and finds the loss."""
        rests = np.r_[0, _commonest(self.beats - 1, 0.3)]
        rough = self._drawn(self._designs(rests, np.empty(0), 0), _FIRST_DRAWS)
        if min(np.mean(self.places(firsts) >= self.since) for firsts in rough.firsts[:5]) >= _MOST_REPEATS:
            return None
        self.loss = (np.sum(rough.steps > 1) / _FIRST_DRAWS + _LOSSES) / (len(self.burst) + 1)
        jitter = float(self.jitter.max(initial=0.1))
        pauses = _commonest(rough.excess[rough.excess > 0.5], 2 * jitter)
        return self._drawn(self._designs(np.unique(rough.rest), pauses, jitter), _DRAWS)

    def divisions(self, drawn: Schedules, sequences: int | None) -> tuple[list[frozenset[int]], Floats]:
        """Each draw's flashes that end a letter, and its weight.

        The draws know nothing of letters being equally long, or of the manifest's `sequences`.
        """
        divisions, odds = [], np.full(len(drawn.ends), -np.inf)
        for draw, (ends, steps, firsts) in enumerate(zip(drawn.ends, drawn.steps, drawn.firsts, strict=True)):
            lasts = firsts[0] + np.cumsum(self.sizes - 1 + np.r_[0, steps])  # each burst's, counted as shown
            flashes = self.sizes.cumsum()[:-1][ends] - 1
            if not ((lasts[:-1] + steps - firsts[1:]) % self.length).any():  # every sequence ran to its end
                # A gap that ends a letter may hold whole sequences, of that letter or of the next.
                least, most = (each[ends] // self.length for each in (lasts[:-1], lasts[:-1] + steps))
                odds[draw] = _odds_of_even(least + 1, most, int(lasts[-1]) // self.length + 1, sequences)
            if sequences and odds[draw] > -np.inf:
                counts = (lasts - self.sizes + 1)[self.burst] + self.offsets
                flashes = np.flatnonzero(np.diff(counts // (sequences * self.length)))
            divisions.append(frozenset(flashes.tolist()))
        weights = np.logaddexp(np.log(1 - _EVEN), np.log(_EVEN) + odds)
        return divisions, np.exp(weights - weights.max())

    def _designs(self, rests: Floats, pauses: Floats, jitter: float) -> _Designs:
        """Pauses of any length, of about the commonest, or of just one of `pauses`."""
        usual = _PAUSE_S / self.beat_s
        kinds = [(usual, _PAUSE_SPREAD, 1.0)]
        exact, about = [(each, jitter / each) for each in pauses], [(each, _WOBBLE) for each in pauses[:1]]
        for pause, spread in exact + about:  # as probable as a length within that spread
            kinds.append((pause, spread, 2.5 * spread * pause * _lognormal(pause, usual, _PAUSE_SPREAD)))
        # Or of a length that no gap has. Without this, one gap would be a pause too easily.
        kinds.append((1e6 * usual, 1.0, max(2 - sum(prior for *_, prior in kinds[1:]), 0.1)))
        rows = [
            (rest, wobble, pause, spread, cuts, prior * share * (_RESTS if rest else 1))
            for rest in rests
            for wobble in {0, _WOBBLE * rest}
            for pause, spread, prior in kinds
            for cuts, share in _CUTS.items()
        ]
        return _Designs(*np.array(rows).T)

    def _lost(self, count: Integers) -> Floats:
        """The chance that so many flashes in a row are lost: one by one, or in a stretch of any length."""
        more = np.maximum(count, 1)
        lengths = (1 - self.loss) * self.loss ** (more - 1) + 4 / ((more + 3) * (more + 4))
        return np.where(count > 0, self.loss * lengths / 2, (count == 0) * (1 - self.loss))

    def _crossings(self, designs: _Designs, beats: float, jitter: float) -> tuple[Floats, Floats]:
        """The likelihood of each way across a gap.

        First (designs, change of place, letter goes on or ends, sequences that end). Then (designs, next
        place), for a letter that stops within a sequence.
        """
        rest, wobble, pause, spread, cuts = (each[:, None, None] for each in designs[:5])

        def paused(excess: Floats) -> Floats:
            odd = _lognormal(excess, _PAUSE_S / self.beat_s, _PAUSE_SPREAD)
            return _ENDS * ((1 - _ODD_PAUSES) * _lognormal(excess, pause, spread) + _ODD_PAUSES * odd)

        ended = np.arange(min(int(beats / self.length) + 3, _MOST_LOST_SEQUENCES))
        steps = np.arange(1 - self.length, self.length)[:, None] + self.length * ended
        excess = beats - steps - rest * ended
        goes_on = _normal(excess, np.sqrt(jitter**2 + ended * wobble**2))
        goes_on += _STALLS * _lognormal(excess, _STALL_S / self.beat_s, _STALL_SPREAD)
        ways = np.stack([goes_on, (1 - cuts) * ended * paused(excess)], 2) * self._lost(steps - 1)[:, None]
        lost = np.arange(self.length * len(ended))
        stops = (cuts / self.length * self._lost(lost) * paused(beats - 1 - lost - rest))[:, 0]
        return ways, stops[:, ::-1].cumsum(axis=1)[:, : -self.length - 1 : -1] + 1e-30

    def _forward(self, designs: _Designs, keep: bool) -> tuple[Floats, list[Floats]]:
        """Each design's log-probability and, if kept, that of each burst's first place given the past."""
        places = np.arange(self.length)
        changes = places - places[:, None] + self.length - 1

        @cache
        def crossing(beats: float, jitter: float) -> tuple[Floats, Floats]:
            ways, stops = self._crossings(designs, beats, jitter)
            return ways.sum(axis=(2, 3)), stops

        chances = self._lost(places) + 0.01  # a recording may start anywhere, but seldom does
        evidence, kept, no_rest = np.log(designs.prior), [], np.where(designs.rest > 0, _NO_REST, 1)
        for burst, (size, fits) in enumerate(zip(self.sizes, self.fits, strict=True)):
            passed, lasts = np.divmod(places + size - 1, self.length)
            chances = chances * fits * no_rest[:, None] ** (passed - passed[0])
            totals = chances.sum(axis=1)
            evidence, chances = (
                evidence + np.log(totals) + passed[0] * np.log(no_rest),
                chances / totals[:, None],
            )
            kept += [chances] * keep
            if burst < len(self.beats):
                ways, stops = crossing(self.beats[burst], self.jitter[burst])
                chances = np.einsum("df,dfn->dn", chances, ways[:, changes[lasts]]) + stops
        return evidence, kept

    def _drawn(self, designs: _Designs, draws: int) -> Schedules:
        """Forward filtering, then sampling backwards. With a fixed seed, a file always reads alike."""
        choose = partial(_chosen, np.random.default_rng(0))
        evidence, _ = self._forward(designs, keep=False)
        used, design = np.unique(choose(np.tile(np.exp(evidence - evidence.max()), (draws, 1))), False, True)
        designs = designs.only(used)
        _, chances = self._forward(designs, keep=True)
        crossings, places = cache(partial(self._crossings, designs)), np.arange(self.length)
        firsts = np.empty((len(self.sizes), draws), np.int64)
        ends, steps = np.empty_like(firsts[1:], bool), np.empty_like(firsts[1:])
        excess = np.empty(steps.shape)
        firsts[-1] = choose(chances[-1][design])
        for gap in reversed(range(len(self.beats))):
            ways, stops = crossings(self.beats[gap], self.jitter[gap])
            after, lasts = firsts[gap + 1], (places + self.sizes[gap] - 1) % self.length
            stop, changes = stops[design, after, None], after[:, None] - lasts + self.length - 1
            firsts[gap] = choose(
                chances[gap][design] * (ways.sum(axis=(2, 3))[design[:, None], changes] + stop)
            )
            change = after - lasts[firsts[gap]]
            way = choose(np.c_[ways[design, change + self.length - 1].reshape(draws, -1), stop])
            kind, ended = np.divmod(way, ways.shape[-1])
            ends[gap], steps[gap] = kind > 0, np.where(kind == 2, after + 1, change + self.length * ended)
            excess[gap] = self.beats[gap] - steps[gap] - designs.rest[design] * np.where(kind == 2, 1, ended)
        return Schedules(ends.T, steps.T, excess.T, firsts.T, designs.rest[design])


def _odds_of_even(least: Integers, most: Integers, total: int, sequences: int | None) -> float:
    """The log-odds of letters that end after so many sequences, if all are equally long, against chance."""
    if sequences:  # some of its letters may have no pause between them
        odds = _STATED * (most // sequences * sequences >= least).all()
        return _log(odds * (1 if total % sequences == 0 else 0.2 / sequences))
    if not len(least):
        return 0.0
    letters = np.arange(1, len(least) + 1)
    sizes = np.arange(np.ceil(least / letters).max(), (most // letters).min() + 1)
    last = total - len(least) * sizes  # the recording may end early
    chance = np.sum(
        _ENDS * (1 - _ENDS) ** (sizes - 1) * np.where(last < sizes, 0.2 / sizes, 0.8 * (last == sizes))
    )
    by_chance = (len(least) + 1) * np.log(_ENDS / (1 - _ENDS)) + total * np.log(1 - _ENDS)
    return _log(chance) - by_chance - np.log(most - least + 1).sum()


def _log(value: float) -> float:
    return float(np.log(value)) if value > 0 else -np.inf


def _normal(values: Floats, deviation: Floats | float) -> Floats:
    return np.exp(-0.5 * (values / deviation) ** 2) / (np.sqrt(2 * np.pi) * deviation)


def _lognormal(values: Floats, median: Floats | float, spread: Floats | float) -> Floats:
    """The density. Less than half a beat is no gap."""
    positive = np.maximum(values, 0.5)
    return _normal(np.log(positive / median), spread) / positive * (values >= 0.5)


def _commonest(values: Floats, width: float) -> Floats:
    """The middles of the fullest clusters of that width, fullest first."""
    values, found = np.sort(values), list[float]()
    while len(values) and len(found) < _CANDIDATES:
        stops = np.searchsorted(values, values + width, "right")
        start = np.argmax(stops - np.arange(len(values)))
        found.append(values[start : stops[start]].mean())
        values = np.r_[values[:start], values[stops[start] :]]
    return np.array(found)


def _chosen(chance: np.random.Generator, weights: Floats) -> Integers:
    """A column for each row, in proportion to the weights."""
    sums = weights.cumsum(axis=1)
    return (sums >= sums[:, -1:] * (1 - chance.random((len(sums), 1)))).argmax(axis=1)
