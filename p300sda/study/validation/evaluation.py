"""Cross-validate methods on one subject's trials."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.metrics import auc
from p300sda.errors import InputError
from p300sda.recordings.trials import Trials
from p300sda.speller.calibration import Calibration, calibrate_fold
from p300sda.study.method import Method
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.design import Design
from p300sda.study.validation.fitting import Fitted, Trainer
from p300sda.study.validation.splits import Split, calibration_splits, inner_splits, learning_splits
from p300sda.study.workers import Failure, Mapper, attempt

if TYPE_CHECKING:
    from p300sda.classifiers import Prior

Calibrations = dict[int | None, Calibration]  # by fold; under None, the one for unlabelled letters


@dataclass(frozen=True, eq=False)
class Tested:
    """A method fitted on a split's training flashes, with its scores of the test flashes."""

    split: Split
    fitted: Fitted
    scores: Floats


@dataclass(frozen=True, eq=False)
class Validated:
    """All that one method's cross-validation found."""

    folds: list[Tested]
    scores: Floats  # for each flash, from a model that did not train on it; NaN if none tested it
    calibrations: Calibrations
    by_flashes: dict[int, list[Tested]]  # the learning curve
    by_channels: dict[int, list[Tested]]


@dataclass(eq=False)
class CrossValidation:
    """Methods with the same trials and prior, which share their folds' moments.

    A method that fails goes into `failures` and is tried no more. The others go on.
    """

    trials: Trials
    trainer: Trainer
    design: Design
    pipeline: Pipeline
    methods: Sequence[Method]
    prior: Prior | None = None
    map_fits: Mapper = map
    failures: dict[str, Failure] = field(default_factory=dict, init=False)

    def run(self) -> dict[str, Validated]:
        stand_ins = {each.name: self._with_fewer_channels(each) for each in self.methods}
        by_fold = self.test(
            self.design.folds, "fold", [*(each for own in stand_ins.values() for each in own)]
        )
        beyond = self.test(self.design.beyond, "final fit")
        scores = {name: self.scores(by_fold[name] + beyond[name]) for name in beyond}
        calibrations, learning = self._calibrations(by_fold), self._learning_curves()
        return {
            name: Validated(
                by_fold[name],
                scores[name],
                calibrations[name],
                {size: tested[name] for size, tested in learning.items() if name in tested},
                {
                    each.best_channels or 0: by_fold[each.name]
                    for each in stand_ins[name]
                    if each.name in by_fold
                },
            )
            for name in scores
            if name not in self.failures
        }

    def test(
        self, splits: Sequence[Split], kind: str = "fit", further: Sequence[Method] = ()
    ) -> dict[str, list[Tested]]:
        """For each method that is left, an outcome for each split. It raises if none is left."""
        methods = {each.name: each for each in (*self.methods, *further) if each.name not in self.failures}
        outcomes = list(self.map_fits(partial(self._test_one, list(methods.values())), splits))
        for number, by_name in enumerate(outcomes, 1):
            for name, outcome in by_name.items():
                if isinstance(outcome, Failure):
                    self.failures.setdefault(
                        name, Failure(f"method {name}, {kind} {number}: {outcome.reason}")
                    )
        if all(each.name in self.failures for each in self.methods):
            raise InputError(self.failures[self.methods[0].name].reason)
        return {name: [each[name] for each in outcomes] for name in methods if name not in self.failures}

    def scores(self, outcomes: Sequence[Tested]) -> Floats:
        """A score for each flash, or NaN where none of the outcomes tested it."""
        scores = np.full(len(self.trials.data), np.nan)
        for outcome in outcomes:
            scores[outcome.split.test] = outcome.scores
        return scores

    def auc(self, outcome: Tested) -> float:
        return auc(outcome.scores, self.design.timeline.labels[outcome.split.test])

    def _test_one(self, methods: Sequence[Method], split: Split) -> dict[str, Tested | Failure]:
        fit, test_trials = self._fitter(split), self.trials.data[split.test]

        def tested(method: Method) -> Tested:
            return Tested(split, fitted := fit(method), fitted.score(test_trials))

        return {method.name: attempt(tested, method) for method in methods}

    def _fitter(self, split: Split) -> Callable[[Method], Fitted]:
        return self.trainer.fitter(split.train, self.prior)

    def _with_fewer_channels(self, method: Method) -> list[Method]:
        """The method at each number of channels of its curve. They share each fold's ranking."""
        if not (wanted := method.best_channels):
            return []
        counts = self.pipeline.evaluation.channel_curve
        if counts is None:
            counts = tuple(2**power for power in range((2 * wanted).bit_length()))
        return [
            method
            if count == min(wanted, len(self.trials.channels))
            else method.model_copy(update={"name": f"{method.name} at {count}", "best_channels": count})
            for count in sorted({min(count, len(self.trials.channels)) for count in (*counts, wanted)})
        ]

    def _calibrations(self, by_fold: dict[str, list[Tested]]) -> dict[str, Calibrations]:
        """For each method, a calibration for each fold.

        A decoder needs scores of flashes that their model has not seen. The other folds' scores will not do
        if their models have seen this fold's letters. So the fits are repeated with more held out.
        """
        timeline, folds = self.design.timeline, self.design.folds
        wanted = {fold for _, fold in self.design.letters if fold is not None or self.design.beyond}
        if not wanted - {None}:
            splits = []
        elif self.pipeline.evaluation.scheme == "chronological":
            splits = inner_splits(timeline, folds[0].train)
        else:
            splits = calibration_splits(timeline, folds)
        calibrations: dict[str, Calibrations] = {}
        for name, nested in self.test(splits, "calibration fit").items():
            unseen = {
                fold: self.scores(by_fold[name])
                if fold is None
                else self._scores_within(folds[fold], [*nested, *by_fold[name]])
                for fold in wanted
            }
            calibrations[name] = {
                fold: self.calibration(scores)
                for fold, scores in unseen.items()
                if timeline.has_both_classes(np.flatnonzero(np.isfinite(scores)))
            }
        return calibrations

    def calibration(self, scores: Floats) -> Calibration:
        assert self.pipeline.speller is not None
        letters = [letter for letter, _ in self.design.letters]
        return calibrate_fold(self.pipeline.speller.decoder, scores, self.trials.flashes, letters)

    def _scores_within(self, fold: Split, outcomes: Sequence[Tested]) -> Floats:
        """Scores of a fold's training flashes, from models that trained on nothing else."""
        allowed = np.zeros(len(self.trials.data), bool)
        allowed[fold.train] = True
        return np.where(
            allowed, self.scores([each for each in outcomes if allowed[each.split.train].all()]), np.nan
        )

    def _learning_curves(self) -> dict[int, dict[str, list[Tested]]]:
        curves = {}
        for size in sorted(set(self.pipeline.evaluation.learning_curve)):
            splits = learning_splits(self.design.timeline, size)
            if size:
                curves[size] = self.test(splits, f"learning curve at {size} flashes, placement")
            elif self.prior is not None:
                scores = self.prior.scorer(self.trials.data[splits[0].test])
                alone = Tested(splits[0], Fitted(self.prior.scorer), scores)
                curves[size] = {method.name: [alone] for method in self.methods}
        return curves
