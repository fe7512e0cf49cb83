"""How accurately and how fast a subject would have spelled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypedDict

import numpy as np

from p300sda.arrays import Floats
from p300sda.models.spelling import letter_row
from p300sda.recordings.trials import Trials
from p300sda.speller.calibration import Calibration
from p300sda.speller.decoding import Decoding, Selection, Typist, by_context
from p300sda.speller.language import Context, first_context
from p300sda.speller.letter import Letter
from p300sda.speller.rates import bits_per_selection
from p300sda.speller.settings import Spelling
from p300sda.speller.spans import Spans
from p300sda.speller.vocabulary import load_vocabulary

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
        spacings_s = [np.ptp(each.onsets_s) / np.ptp(each.elapsed) for each in letters if len(each.rows) > 1]
        flash_s = _median(spacings_s)
        files = trials.flashes[["session", "run"]].to_numpy()
        gaps_s = [
            after.onsets_s[0] - before.onsets_s[-1] - flash_s * (before.unseen + after.elapsed[0])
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


class Outcome(NamedTuple):
    """One selection, of a letter whose labels say what it should be."""

    letter: Letter
    selection: Selection
    flashes: int  # that the user sat through
    regrouped: bool = False  # made of later sequences of the letter, as if it had begun again


class Rates(TypedDict):
    """The columns that "speller" and "stopping" share. All but the last two are of attended selections."""

    selections: int
    correct: int  # whose likeliest item is the target
    accuracy: float
    letters: int  # the selections that are not regrouped
    letters_correct: int
    confidence: float  # the mean stated for the likeliest item
    flashes: float
    seconds: float
    bits_per_minute: float
    letters_per_minute: float
    missed: int  # taken for idle
    idle: int
    false: int  # idle, yet an item is typed


def speller_tables(
    trials: Trials,
    letters: Sequence[tuple[Letter, Calibration]],
    scores: Floats,
    spelling: Spelling,
    pace: Pace,
) -> dict[str, list[Any]]:
    """The rows of "letters", "speller" and "stopping", from each letter and a calibration blind to it.

    Each way of selecting writes a text of its own, which is all the context that the language model gets.
    """
    assert trials.speller is not None
    items = trials.speller.items
    start = first_context(items, load_vocabulary(spelling.language))
    patient = Typist(start)
    hasty = {each: Typist(start, each) for each in sorted({*THRESHOLDS, spelling.confidence})}
    texts: dict[tuple[int, int], Context] = defaultdict(lambda: start)  # of each group of sequences
    spelled = []
    fixed, dynamic = defaultdict(list), defaultdict(list)
    for letter, calibration in letters:
        groups, spans = letter.groups()
        both = Spans(*np.hstack([Spans.growing(len(letter.rows)), spans]))
        evidence = calibration.decoder.log_likelihoods(scores[letter.rows], letter.lit, letter.onsets_s, both)
        by_flash, by_group = np.split(evidence, [len(letter.rows)])
        given = by_context(by_flash, calibration.reliability, spelling.idle), letter.new_word
        spelled.append(letter_row(trials, letter, patient.select(*given)))
        for threshold, typist in hasty.items():
            selection = typist.select(*given)
            dynamic[threshold].append(Outcome(letter, selection, letter.elapsed[selection.flashes - 1]))
        contexts = [start if letter.new_word else texts[group] for group in groups]
        log_priors = np.array([context.log_prior for context in contexts])
        decoding = Decoding.of(by_group, log_priors, calibration.reliability, spelling.idle)
        for (count, place), context, selection in zip(groups, contexts, decoding.selections(), strict=True):
            texts[count, place] = context.after(selection.item)
            fixed[count].append(Outcome(letter, selection, count * letter.sequence_length, place > 0))
    return {
        "letters": spelled,
        "speller": rate_rows("sequences", fixed, len(items), pace),
        "stopping": rate_rows("threshold", dynamic, len(items), pace),
    }


def rate_rows(by: str, outcomes: dict[Any, list[Outcome]], items: int, pace: Pace) -> list[dict[str, Any]]:
    """A row for each value of the column `by` at which some selection has a target."""
    return [
        {by: value, **_rates(outcomes[value], items, pace)}
        for value in sorted(outcomes)
        if any(each.letter.target is not None for each in outcomes[value])
    ]


def _rates(outcomes: Sequence[Outcome], items: int, pace: Pace) -> Rates:
    attended = [each for each in outcomes if each.letter.target is not None]
    right = [each for each in attended if each.selection.likeliest == each.letter.target]
    idle = [each.selection for each in outcomes if each.letter.idle]
    accuracy, flashes = len(right) / len(attended), float(np.mean([each.flashes for each in attended]))
    seconds = flashes * pace.flash_s + pace.pause_s
    return Rates(
        selections=len(attended),
        correct=len(right),
        accuracy=accuracy,
        letters=sum(not each.regrouped for each in attended),
        letters_correct=sum(not each.regrouped for each in right),
        confidence=float(np.mean([each.selection.confidence for each in attended])),
        flashes=flashes,
        seconds=seconds,
        bits_per_minute=bits_per_selection(accuracy, items) * 60 / seconds,
        letters_per_minute=accuracy * 60 / seconds,
        missed=sum(each.selection.idle for each in attended),
        idle=len(idle),
        false=sum(not selection.idle for selection in idle),
    )
