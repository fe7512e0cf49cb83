"""From the scores of a letter's flashes to the letter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.speller.overlap import Overlap, fit_overlap

TRUSTED_LETTERS = (
    2  # counted as spelled right, so that one slip among very few letters does not weigh too much
)


class Decoder(Protocol):
    def log_likelihoods(self, scores: Floats, lit: Booleans, onsets_s: Floats) -> Floats:
        """(flashes, items): row k is the evidence for each item from one letter's flashes up to k."""


@dataclass(frozen=True, eq=False)
class SummedScores:
    """Scores taken as independent and Gaussian, so that the likeliest item has the greatest sum."""

    slope: Floats
    midpoint: Floats

    def log_likelihoods(self, scores: Floats, lit: Booleans, onsets_s: Floats) -> Floats:
        return np.cumsum((self.slope * (scores - self.midpoint))[:, None] * lit, axis=0)


def fit_summed(scores: Floats, labels: Integers, letters: Integers, onsets_s: Floats) -> SummedScores:
    means = np.array([scores[labels == label].mean() for label in (0, 1)])
    spread = np.std(scores - means[labels]) or 1.0
    # Scores no better than chance still rank the items, with next to no confidence.
    separation = max((means[1] - means[0]) / spread, 1e-3)
    return SummedScores(np.array(separation / spread), np.array(means.mean()))


DECODERS: dict[str, tuple[Callable[..., Decoder], Any]] = {
    "overlap": (fit_overlap, Overlap),
    "sum": (fit_summed, SummedScores),
}


@dataclass(frozen=True, eq=False)
class Letter:
    """The flashes of one selection."""

    number: int  # from 1
    rows: Integers
    lit: Booleans  # (flashes, items)
    onsets_s: Floats
    sequence_length: int  # the flashes that it takes to show every stimulus once
    labelled: bool
    target: int | None  # the one item that the labels point to

    @property
    def sequences(self) -> int:
        """Rounded, so that a dropped flash does not cost a sequence."""
        return max(1, round(len(self.rows) / self.sequence_length))

    def posteriors(self, decoder: Decoder, scores: Floats, flashes: slice = slice(None)) -> Floats:
        """(flashes, items): each item's probability after each of these flashes."""
        evidence = decoder.log_likelihoods(
            scores[self.rows[flashes]], self.lit[flashes], self.onsets_s[flashes]
        )
        odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A decoder finds the item that a user attended to, which now and then is not the one they meant.

    A letter's confidence is its posterior times the `reliability` that the user showed in calibration.
    """

    decoder: Decoder
    reliability: float


def calibrate(decoder: str, scores: Floats, flashes: pd.DataFrame, letters: Sequence[Letter]) -> Calibration:
    """From the labelled flashes whose score is not NaN, and the letters made of them."""
    labels, numbers, onsets_s = (flashes[name].to_numpy() for name in ("label", "letter", "onset_s"))
    rows = np.flatnonzero(np.isfinite(scores) & (labels >= 0))
    fitted = DECODERS[decoder][0](scores[rows], labels[rows].astype(np.int64), numbers[rows], onsets_s[rows])
    right = expected = TRUSTED_LETTERS
    for letter in letters:
        if letter.target is not None and np.isfinite(scores[letter.rows]).all():
            posterior = letter.posteriors(fitted, scores)[-1]
            right += posterior.argmax() == letter.target
            expected += posterior.max()
    return Calibration(fitted, float(min(right / expected, 1)))


def stopping_point(posteriors: Floats, confidence: float) -> int:
    """The first flash after which an item is that probable, or the last flash."""
    sure = posteriors.max(axis=1) >= confidence
    return int(sure.argmax()) if sure.any() else len(posteriors) - 1
