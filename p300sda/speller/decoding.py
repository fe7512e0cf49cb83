"""From the evidence of a letter's flashes to what is typed: an item, or nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import expit

from p300sda.arrays import Booleans, Floats
from p300sda.speller.calibration import Calibration
from p300sda.speller.language import Context
from p300sda.speller.letter import Letter
from p300sda.speller.settings import Spelling


@dataclass(frozen=True)
class Selection:
    """What one letter came to."""

    likeliest: int  # among the items, if any was attended
    confidence: float  # that the user then meant that one
    idleness: float  # the probability that no item was attended
    flashes: int  # the scores that it rests on

    @property
    def idle(self) -> bool:
        return self.idleness > 0.5

    @property
    def item(self) -> int | None:
        """What is typed."""
        return None if self.idle else self.likeliest


@dataclass(frozen=True, eq=False)
class Decoding:
    """What is known of one letter after each of its flashes."""

    probabilities: Floats  # (flashes, items), if any item was attended
    idleness: Floats  # (flashes,): the probability that none was
    reliability: float

    @classmethod
    def of(cls, evidence: Floats, log_prior: Floats, reliability: float, detect_idle: bool) -> Decoding:
        """From (flashes, items) evidence against idleness, which is as probable as attention beforehand."""
        log_odds = evidence + log_prior
        top = log_odds.max(axis=1)
        odds = np.exp(log_odds - top[:, None])
        total = odds.sum(axis=1)
        return cls(odds / total[:, None], detect_idle * expit(-top - np.log(total)), reliability)

    @cached_property
    def _highest(self) -> Floats:
        return self.probabilities.max(axis=1)

    def stop(self, confidence: float) -> int | None:
        """After how many flashes an item was first that probable, and attention too. None if never."""
        sure = (self._highest >= confidence) & (1 - self.idleness >= max(confidence, 0.5))
        return int(sure.argmax()) + 1 if sure.any() else None

    def selection(self, flashes: int | None = None) -> Selection:
        """After so many flashes, or all of them."""
        flashes = flashes or len(self.idleness)
        probabilities, idleness = self.probabilities[flashes - 1], float(self.idleness[flashes - 1])
        likeliest = int(probabilities.argmax())
        return Selection(likeliest, float(probabilities[likeliest]) * self.reliability, idleness, flashes)

    def selections(self) -> list[Selection]:
        """`selection` after each number of flashes."""
        confidences = self._highest * self.reliability
        columns = self.probabilities.argmax(axis=1).tolist(), confidences.tolist(), self.idleness.tolist()
        return list(map(Selection, *columns, range(1, len(confidences) + 1)))


def decode(
    calibration: Calibration,
    scores: Floats,
    lit: Booleans,
    onsets_s: Floats,
    context: Context,
    detect_idle: bool = True,
) -> Decoding:
    """From one letter's scores so far, the (flashes, items) that they lit, and the text before it."""
    evidence = calibration.decoder.log_likelihoods(scores, lit, onsets_s)
    return Decoding.of(evidence, context.log_prior, calibration.reliability, detect_idle)


def spell(
    letters: Iterable[Letter], scores: Floats, calibration: Calibration, start: Context, spelling: Spelling
) -> Iterator[tuple[Selection, Selection]]:
    """For each letter in turn, the selection from all its flashes, and that of dynamic stopping."""
    patient, hasty = Typist(start), Typist(start, spelling.confidence)
    for letter in letters:
        evidence = calibration.decoder.log_likelihoods(scores[letter.rows], letter.lit, letter.onsets_s)
        decoding = by_context(evidence, calibration.reliability, spelling.idle)
        yield patient.select(decoding, letter.new_word), hasty.select(decoding, letter.new_word)


def by_context(evidence: Floats, reliability: float, detect_idle: bool) -> Callable[[Context], Decoding]:
    """A letter's decoding after any text. Typists who have written the same share it."""
    return cache(lambda context: Decoding.of(evidence, context.log_prior, reliability, detect_idle))


@dataclass
class Typist:
    """Makes one selection after another, each in the context of those that it made itself."""

    context: Context
    confidence: float | None = None  # at which to stop early

    def select(self, decoding_in: Callable[[Context], Decoding], new_word: bool) -> Selection:
        context = self.context.new_word() if new_word else self.context
        decoding = decoding_in(context)
        selection = decoding.selection(decoding.stop(self.confidence) if self.confidence else None)
        self.context = context.after(selection.item)
        return selection


def as_text(spelled: Sequence[str]) -> str:
    """Items are parted by spaces if any is longer than a character. Empty ones leave no trace."""
    return ("" if all(len(item) <= 1 for item in spelled) else " ").join(filter(None, spelled))
