"""Cross-validate methods on one subject's trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.metrics import auc
from p300sda.models.storage import Part, Rows
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.speller.decoding import Calibration, calibrate
from p300sda.study.pipeline import Method, Pipeline
from p300sda.study.validation.cohort import CohortTrials
from p300sda.study.validation.design import Design
from p300sda.study.validation.fitting import Fitted, Trainer
from p300sda.study.validation.maps import model_maps
from p300sda.study.validation.spelling import speller_tables
from p300sda.study.validation.splits import Split, calibration_splits, learning_splits
from p300sda.study.validation.statistics import auc_interval
from p300sda.study.workers import Mapper

if TYPE_CHECKING:
    from p300sda.classifiers import Prior

INTERVAL_BLOCKS = 10
FEWEST_INTERVAL_BLOCKS = 5  # with fewer letters than this, blocks cut through letters


@dataclass(frozen=True, eq=False)
class Tested:
    """A method fitted on a split's training flashes, with its scores of the test flashes."""

    split: Split
    fitted: Fitted
    scores: Floats


@dataclass(eq=False)
class CrossValidation:
    """Methods with the same trials and prior, which share their folds' moments."""

    trials: Trials
    trainer: Trainer
    design: Design
    pipeline: Pipeline
    methods: Sequence[Method]
    prior: Prior | None = None
    map_fits: Mapper = map

    def __post_init__(self) -> None:
        self.labels = self.design.timeline.labels

    def test(self, splits: Sequence[Split]) -> dict[str, list[Tested]]:
        """For each method, an outcome for each split."""
        outcomes = list(self.map_fits(self._test_one, splits))
        return {method.name: [outcome[method.name] for outcome in outcomes] for method in self.methods}

    def _test_one(self, split: Split) -> dict[str, Tested]:
        test_trials = self.trials.data[split.test]
        return {name: Tested(split, each, each.score(test_trials)) for name, each in self._fit(split).items()}

    def _fit(self, split: Split) -> dict[str, Fitted]:
        return self.trainer.fit(split.train, self.methods, self.prior)

    def scores(self, outcomes: Sequence[Tested]) -> Floats:
        """A score for each flash, or NaN where none of the outcomes tested it."""
        scores = np.full(len(self.labels), np.nan)
        for outcome in outcomes:
            scores[outcome.split.test] = outcome.scores
        return scores

    def run(self) -> dict[str, Part]:
        timeline = self.design.timeline
        unlabelled = np.flatnonzero(self.labels == UNLABELLED)
        by_fold = self.test(self.design.folds)
        beyond = self.test([timeline.holding_out(unlabelled)] if len(unlabelled) else [])
        scores = {name: self.scores(by_fold[name] + beyond[name]) for name in by_fold}
        calibrations, learning = self._calibrations(scores), self._learning_curves()
        return {
            name: self._part(by_fold[name], scores[name], calibrations[name], learning[name])
            for name in by_fold
        }

    def _part(
        self, folds: list[Tested], scores: Floats, calibrations: dict[Any, Calibration], learning: Rows
    ) -> Part:
        design, timeline = self.design, self.design.timeline
        rows = [
            {"fold": number, "auc": self._auc(fold), "n_test": len(fold.scores)} | fold.fitted.columns
            for number, fold in enumerate(folds, 1)
        ]
        blocks = timeline.blocks(timeline.labelled, INTERVAL_BLOCKS, FEWEST_INTERVAL_BLOCKS)
        low, high = auc_interval(scores, self.labels, [fold.test for fold in design.folds], blocks)
        means = {
            name: np.mean([row.get(name, np.nan) for row in rows]) for name in ("auc", "features", "seconds")
        }
        tables = {
            "folds": rows,
            "subjects": [means | {"auc_low": low, "auc_high": high, "folds": len(rows)}],
            "learning": learning,
        }
        if unsettled := sum(not row.get("converged", True) for row in rows):
            tables["notes"] = [
                {"note": f"its rule had no solution in {unsettled} of {len(rows)} folds, so GCV chose"}
            ]
        if calibrations and self.pipeline.speller and design.pace:
            letters = [
                (letter, calibrations[fold]) for letter, fold in design.letters if fold in calibrations
            ]
            tables |= speller_tables(self.trials, letters, scores, self.pipeline.speller, design.pace)
        surface, arrays = _surface(folds[0].fitted.surface)
        maps = model_maps(self.trainer, [fold.fitted.scorer for fold in folds])
        return Part({"tables": tables, "surface": surface}, {"scores": scores} | arrays | maps)

    def _auc(self, outcome: Tested) -> float:
        return auc(outcome.scores, self.labels[outcome.split.test])

    def _calibrations(self, scores: dict[str, Floats]) -> dict[str, dict[int | None, Calibration]]:
        """For each method, a calibration for each fold.

        A decoder needs scores of flashes that their model has not seen. The other folds' scores will not do:
        their models have seen this fold's letters. So the fits are repeated with more held out.
        """
        calibrations: dict[str, dict[int | None, Calibration]] = {name: {} for name in scores}
        if self.pipeline.speller is None:
            return calibrations
        letters = [letter for letter, _ in self.design.letters]
        wanted = {fold for _, fold in self.design.letters}
        nested = self.test(
            calibration_splits(self.design.timeline, self.design.folds) if wanted - {None} else []
        )
        for name, outcomes in nested.items():
            for fold in wanted:
                unseen = (
                    scores[name] if fold is None else self._scores_blind_to(self.design.folds[fold], outcomes)
                )
                if self.design.timeline.has_both_classes(np.flatnonzero(np.isfinite(unseen))):
                    calibrations[name][fold] = calibrate(
                        self.pipeline.speller.decoder, unseen, self.trials.flashes, letters
                    )
        return calibrations

    def _scores_blind_to(self, fold: Split, outcomes: Sequence[Tested]) -> Floats:
        scores = self.scores([each for each in outcomes if np.isin(fold.test, each.split.test).all()])
        return np.where(np.isin(np.arange(len(scores)), fold.train), scores, np.nan)

    def _learning_curves(self) -> dict[str, Rows]:
        curves: dict[str, Rows] = {method.name: [] for method in self.methods}
        for size in sorted(set(self.pipeline.evaluation.learning_curve)):
            splits = learning_splits(self.design.timeline, size)
            for name, outcomes in (self.test(splits) if size else self._test_prior_alone(splits[0])).items():
                curves[name] += [
                    {"flashes": size, "placement": placement, "auc": self._auc(outcome)}
                    for placement, outcome in enumerate(outcomes, 1)
                ]
        return curves

    def _test_prior_alone(self, split: Split) -> dict[str, list[Tested]]:
        if self.prior is None:
            return {}
        alone = Tested(split, Fitted(self.prior.scorer), self.prior.scorer(self.trials.data[split.test]))
        return {method.name: [alone] for method in self.methods}


@dataclass(eq=False, kw_only=True)
class AcrossSubjects(CrossValidation):
    """Models and calibrations come from the other subjects alone."""

    cohort_trials: CohortTrials
    name: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rows = self.cohort_trials.rows_without(self.name)
        self._fitted = self.cohort_trials.trainer.fit(self._rows, self.methods)

    def _fit(self, split: Split) -> dict[str, Fitted]:
        return self._fitted

    def _calibrations(self, scores: dict[str, Floats]) -> dict[str, dict[int | None, Calibration]]:
        if self.pipeline.speller is None or not self.design.letters:
            return {name: {} for name in scores}
        calibrations: dict[str, dict[int | None, Calibration]] = {}
        for name, fitted in self._fitted.items():
            # These are training scores, but a model of so many trials hardly flatters them.
            others = np.full(len(self.cohort_trials.flashes), np.nan)
            others[self._rows] = fitted.score(self.cohort_trials.trainer.data)[self._rows]
            calibrations[name] = dict.fromkeys(
                (0, None),
                calibrate(
                    self.pipeline.speller.decoder,
                    others,
                    self.cohort_trials.flashes,
                    self.cohort_trials.letters,
                ),
            )
        return calibrations


def _surface(surface: Any) -> tuple[dict[str, Any] | None, dict[str, Floats]]:
    """A criterion's surface as its scalars, and one array with a row for each of its columns."""
    if surface is None:
        return None, {}
    values = {each.name: getattr(surface, each.name) for each in fields(surface)}
    columns = [name for name, value in values.items() if np.ndim(value) == 1]
    scalars = {name: value for name, value in values.items() if name not in columns}
    return scalars | {"columns": columns}, {"surface": np.stack([values[name] for name in columns])}
