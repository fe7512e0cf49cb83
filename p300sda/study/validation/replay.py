"""Replay a labelled study to the adaptive speller, in its order and with the labels hidden."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from p300sda.arrays import Floats
from p300sda.models.spelling import letter_row
from p300sda.models.uncalibrated import Session, letters_of
from p300sda.recordings.trials import Trials
from p300sda.speller.decoding import Selection
from p300sda.speller.letter import Letter
from p300sda.speller.settings import Spelling
from p300sda.study.validation.spelling import Outcome, Pace, rate_rows

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


class Progress(TypedDict):
    """A row of "adaptive": counts over the selections so far, as they were typed and as revised by now."""

    sequences: int
    selections: int
    letters: int  # those that have a target
    wrong_typed: int  # whose likeliest item is another
    wrong_revised: int
    missed_typed: int  # taken for idle
    missed_revised: int
    idle: int  # by the labels
    false_typed: int  # idle, yet an item is typed
    false_revised: int


class Replayed(NamedTuple):
    scores: Floats  # each flash's, from what was learnt before its letter; NaN where nothing had been
    tables: dict[str, list[Any]]  # the rows of "letters", "speller" and "adaptive"


def replay(trials: Trials, spelling: Spelling, pace: Pace, prior: Prior | None = None) -> Replayed:
    """With all of each letter's flashes, and afresh with only the first few sequences of each."""
    letters = letters_of(trials)
    assert trials.speller is not None
    whole = round(np.median([letter.sequences for letter in letters]))
    progress, outcomes = [], {}
    for sequences in [*sorted({count for count in spelling.replay_sequences if count < whole}), whole]:
        shown = letters if sequences == whole else [letter.first(sequences) for letter in letters]
        shown = [letter for letter in shown if len(letter.rows)]
        session = Session(trials, spelling, prior)
        for number, letter in enumerate(shown, 1):
            session.show(letter)
            progress.append(_progress(sequences, shown[:number], session.typed, session.speller.revised()))
        outcomes[sequences] = [
            Outcome(letter, selection, letter.sequences * letter.sequence_length)
            for letter, selection in zip(shown, session.typed, strict=True)
        ]
    rows = [
        {**letter_row(trials, letter, revised), "typed": letter_row(trials, letter, typed)["spelled"]}
        for letter, typed, revised in zip(letters, session.typed, session.speller.revised(), strict=True)
    ]
    rates = rate_rows("sequences", outcomes, len(trials.speller.items), pace)
    return Replayed(session.scores, {"letters": rows, "speller": rates, "adaptive": progress})


def _progress(
    sequences: int, letters: Sequence[Letter], typed: Sequence[Selection], revised: Sequence[Selection]
) -> Progress:
    def faults(selections: Sequence[Selection]) -> tuple[int, int, int]:
        pairs = list(zip(letters, selections, strict=True))
        return (
            sum(letter.target not in (None, each.likeliest) for letter, each in pairs),
            sum(letter.target is not None and each.idle for letter, each in pairs),
            sum(letter.idle and not each.idle for letter, each in pairs),
        )

    (wrong, missed, false), (still_wrong, still_missed, still_false) = faults(typed), faults(revised)
    return Progress(
        sequences=sequences,
        selections=len(letters),
        letters=sum(letter.target is not None for letter in letters),
        wrong_typed=wrong,
        wrong_revised=still_wrong,
        missed_typed=missed,
        missed_revised=still_missed,
        idle=sum(letter.idle for letter in letters),
        false_typed=false,
        false_revised=still_false,
    )
