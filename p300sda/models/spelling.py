"""A subject's letters as the rows of a table."""

from __future__ import annotations

from typing import TypedDict

from p300sda.recordings.trials import Trials
from p300sda.speller.decoding import Selection
from p300sda.speller.letter import Letter


class LetterRow(TypedDict):
    letter: int
    session: str
    run: str
    target: str  # empty unless the labels point to one item
    was_idle: bool  # by the labels
    spelled: str  # empty where no item seems to have been attended
    likeliest: str  # never empty
    confidence: float  # in `spelled`, empty or not


def letter_row(trials: Trials, letter: Letter, selection: Selection) -> LetterRow:
    assert trials.speller is not None
    items = trials.speller.items
    return LetterRow(
        letter=letter.number,
        session=trials.flashes["session"].iat[letter.rows[0]],
        run=trials.flashes["run"].iat[letter.rows[0]],
        target="" if letter.target is None else items[letter.target],
        was_idle=letter.idle,
        spelled="" if selection.idle else items[selection.likeliest],
        likeliest=items[selection.likeliest],
        confidence=selection.idleness if selection.idle else selection.confidence,
    )
