"""Which flashes and letters of a subject are tested in which fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.models.letters import find_letters
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.speller.calibration import Calibration
from p300sda.speller.letter import Letter
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.spelling import Pace
from p300sda.study.validation.splits import Split, Timeline, make_folds
from p300sda.study.validation.uncertainty import SubjectAuc, subject_auc

INTERVAL_BLOCKS = 10
FEWEST_INTERVAL_BLOCKS = 5  # with fewer letters than this, blocks cut through letters


@dataclass(frozen=True, eq=False)
class Design:
    """How a subject is evaluated, whatever the method."""

    timeline: Timeline
    folds: list[Split]
    letters: list[tuple[Letter, int | None]]  # with the fold that holds each out; None if it has no labels
    pace: Pace | None
    notes: list[str]
    crossed: bool  # each fold's flashes train the other folds' models

    @classmethod
    def of(cls, trials: Trials, pipeline: Pipeline) -> Design:
        timeline = Timeline.of(trials, *(preprocessing for preprocessing, _ in pipeline.variants))
        folds = make_folds(timeline, pipeline.evaluation)
        crossed = pipeline.evaluation.scheme not in ("subjects", "chronological")
        if pipeline.speller is None or not (found := find_letters(trials)):
            return cls(timeline, folds, [], None, [], crossed)
        folds = [_with_whole_letters(fold, timeline) for fold in folds]
        tested_in = fold_numbers(folds, len(timeline.labels))
        letters: list[tuple[Letter, int | None]] = []
        divided = 0
        for letter in found:
            first, *others = np.unique(tested_in[letter.rows])
            divided += bool(others)
            if not others and (first or not letter.labelled):  # else it only ever trains
                letters.append((letter, first - 1 if first else None))
        notes = [f"{divided} of {len(found)} letters are not decoded: folds divide them"] if divided else []
        if unclear := sum(letter.labelled and letter.target is None and not letter.idle for letter in found):
            notes.append(
                f"the targets of {unclear} of {len(found)} letters fit no single item, and count in no "
                'accuracy. Check "speller" in the manifest.'
            )
        return cls(timeline, folds, letters, Pace.of(trials, found, pipeline.speller), notes, crossed)

    def auc(self, scores: Floats, one_model: bool = False) -> SubjectAuc:
        """Of scores from the folds' models, or from models that saw no label of these flashes."""
        timeline = self.timeline
        counts = np.isfinite(scores) & (timeline.labels != UNLABELLED)
        scored = np.flatnonzero(counts)
        if not timeline.has_both_classes(scored):
            return SubjectAuc(np.nan, np.nan, np.nan, np.nan)
        folds = [scored] if one_model else [fold.test[counts[fold.test]] for fold in self.folds]
        blocks = timeline.blocks(scored, INTERVAL_BLOCKS, FEWEST_INTERVAL_BLOCKS)
        return subject_auc(scores, timeline.labels, folds, blocks, self.crossed and not one_model)

    @property
    def beyond(self) -> list[Split]:
        """The split that scores the unlabelled flashes, if there are any and enough is left to train on."""
        untested = fold_numbers(self.folds, len(self.timeline.labels)) == 0
        rows = np.flatnonzero(untested & (self.timeline.labels == UNLABELLED))
        split = self.timeline.holding_out(rows)
        return [split] if len(rows) and self.timeline.has_both_classes(split.train) else []

    def calibrated(self, by_fold: Mapping[int | None, Calibration]) -> list[tuple[Letter, Calibration]]:
        return [(letter, by_fold[fold]) for letter, fold in self.letters if fold in by_fold]


def _with_whole_letters(fold: Split, timeline: Timeline) -> Split:
    """A letter's few unlabelled flashes are scored with its others, by the model that has not seen it."""
    unlabelled = np.flatnonzero(timeline.labels == UNLABELLED)
    letters = timeline.letters[unlabelled]
    extra = unlabelled[
        np.isin(letters, timeline.letters[fold.test]) & ~np.isin(letters, timeline.letters[fold.train])
    ]
    if len(extra) == 0:
        return fold
    return Split(np.intersect1d(fold.train, timeline.apart_from(extra)), np.union1d(fold.test, extra))


def fold_numbers(folds: Sequence[Split], flashes: int) -> Integers:
    """The fold that tests each flash, from 1, or 0."""
    numbers = np.zeros(flashes, np.int64)
    for number, fold in enumerate(folds, 1):
        numbers[fold.test] = number
    return numbers
