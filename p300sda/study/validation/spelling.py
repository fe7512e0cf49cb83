"""How accurately and how fast a subject would have spelled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.models.letters import letter_row
from p300sda.models.storage import Rows
from p300sda.recordings.trials import Trials
from p300sda.speller.decoding import Calibration, Decoder, Letter, stopping_point
from p300sda.speller.rates import bits_per_selection
from p300sda.study.pipeline import Spelling

THRESHOLDS = (0.5, 0.8, 0.9, 0.95, 0.99)
ASSUMED_PAUSE_S = 5.0  # where no file holds two letters


@dataclass(frozen=True)
class Pace:
    flash_s: float  # from one flash to the next; NaN if unknown
    pause_s: float  # what each letter takes beyond its flashes
    pause_measured: bool

    @classmethod
    def of(cls, trials: Trials, letters: Sequence[Letter], spelling: Spelling) -> Pace:
        # A letter's mean spacing counts the rests between its sequences; the median letter has lost no flash.
        spacings_s = [np.ptp(each.onsets_s) / (len(each.rows) - 1) for each in letters if len(each.rows) > 1]
        flash_s = _median(spacings_s)
        files = trials.flashes[["session", "run"]].to_numpy()
        gaps_s = [
            after.onsets_s[0] - before.onsets_s[-1] - flash_s
            for before, after in pairwise(letters)
            if tuple(files[before.rows[-1]]) == tuple(files[after.rows[0]])
        ]
        pause_s = _median(gaps_s)
        measured = spelling.pause_s is None and pause_s > flash_s  # else the pauses were cut from the file
        given_s = ASSUMED_PAUSE_S if spelling.pause_s is None else spelling.pause_s
        return cls(spelling.flash_s or flash_s, pause_s if measured else given_s, measured)


def _median(values: Sequence[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.median(known)) if known else np.nan


def speller_tables(
    trials: Trials,
    letters: Sequence[tuple[Letter, Calibration]],
    scores: Floats,
    spelling: Spelling,
    pace: Pace,
) -> dict[str, Rows]:
    """The rows of "letters", "speller" and "stopping", from each letter and a calibration blind to it."""
    assert trials.speller is not None
    spelled = []
    fixed, dynamic = defaultdict(list), defaultdict(list)
    for letter, calibration in letters:
        decoder, reliability = calibration.decoder, calibration.reliability
        posteriors = letter.posteriors(decoder, scores)
        spelled.append(letter_row(trials, letter, posteriors[-1], reliability))
        if letter.target is None:
            continue
        for threshold in sorted({*THRESHOLDS, spelling.confidence}):
            stop = stopping_point(posteriors, threshold)
            dynamic[threshold].append(
                (posteriors[stop].argmax() == letter.target, stop + 1, posteriors[stop].max() * reliability)
            )
        for count, likeliest in _fixed_selections(letter, decoder, scores, posteriors):
            fixed[count].append((likeliest == letter.target, count * letter.sequence_length))
    items = len(trials.speller.items)
    return {
        "letters": spelled,
        "speller": [{"sequences": count} | _rates(fixed[count], items, pace) for count in sorted(fixed)],
        "stopping": [
            {"threshold": threshold, "confidence": np.mean([stated for *_, stated in selections])}
            | _rates(selections, items, pace)
            for threshold, selections in dynamic.items()
        ],
    }


def _fixed_selections(
    letter: Letter, decoder: Decoder, scores: Floats, from_start: Floats
) -> Iterator[tuple[int, int]]:
    """For every disjoint group of so many sequences, their number and the likeliest item."""
    length = letter.sequence_length
    for first in range(letter.sequences):
        counts = [count for count in range(1, letter.sequences - first + 1) if first % count == 0]
        flashes = slice(first * length, (first + counts[-1]) * length)
        posteriors = letter.posteriors(decoder, scores, flashes) if first else from_start
        for count in counts:
            yield count, posteriors[: count * length][-1].argmax()


def _rates(selections: Sequence[tuple[Any, ...]], items: int, pace: Pace) -> dict[str, Any]:
    """From selections that start with whether they were right and how many flashes they took."""
    correct = sum(bool(selection[0]) for selection in selections)
    flashes = sum(selection[1] for selection in selections) / len(selections)
    accuracy, seconds = correct / len(selections), flashes * pace.flash_s + pace.pause_s
    return {
        "selections": len(selections),
        "correct": correct,
        "accuracy": accuracy,
        "flashes": flashes,
        "seconds": seconds,
        "bits_per_minute": bits_per_selection(accuracy, items) * 60 / seconds,
        "letters_per_minute": accuracy * 60 / seconds,
    }
