"""Which flashes and letters of a subject are tested in which fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Integers
from p300sda.models.letters import find_letters
from p300sda.recordings.trials import Trials
from p300sda.speller.decoding import Letter
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.spelling import Pace
from p300sda.study.validation.splits import Split, Timeline, make_folds


@dataclass(frozen=True, eq=False)
class Design:
    """How a subject is evaluated, whatever the method."""

    timeline: Timeline
    folds: list[Split]
    letters: list[tuple[Letter, int | None]]  # with the fold that holds each out; None if it has no labels
    pace: Pace | None
    notes: list[str]

    @classmethod
    def of(cls, trials: Trials, pipeline: Pipeline) -> Design:
        timeline = Timeline.of(trials, pipeline.preprocessing)
        folds = make_folds(timeline, pipeline.evaluation)
        if pipeline.speller is None or not (found := find_letters(trials)):
            return cls(timeline, folds, [], None, [])
        tested_in = fold_numbers(folds, len(timeline.labels))
        letters: list[tuple[Letter, int | None]] = []
        for letter in found:
            first, *others = np.unique(tested_in[letter.rows])
            if not others:
                letters.append((letter, first - 1 if first else None))
        notes = []
        if len(letters) < len(found):
            notes.append(
                f"{len(found) - len(letters)} of {len(found)} letters are not decoded: folds divide them"
            )
        if unclear := sum(letter.labelled and letter.target is None for letter in found):
            notes.append(
                f"the targets of {unclear} of {len(found)} letters fit no single item, and count in no "
                'accuracy. Check "speller" in the manifest.'
            )
        return cls(timeline, folds, letters, Pace.of(trials, found, pipeline.speller), notes)


def fold_numbers(folds: Sequence[Split], flashes: int) -> Integers:
    """The fold that tests each flash, from 1, or 0."""
    numbers = np.zeros(flashes, np.int64)
    for number, fold in enumerate(folds, 1):
        numbers[fold.test] = number
    return numbers
