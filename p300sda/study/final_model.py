"""Train a model on all of one subject's labelled flashes."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.scorer import Scorer
from p300sda.errors import InputError
from p300sda.models.digests import recording_digests
from p300sda.models.matching import Witness
from p300sda.models.model import Model, ModelInfo
from p300sda.models.prior import SavedPrior
from p300sda.recordings import Subject, Trials, load_trials
from p300sda.speller.calibration import calibrate
from p300sda.speller.settings import Spelling
from p300sda.study.batch.fingerprints import versions
from p300sda.study.pipeline import Evaluation, Method, Pipeline
from p300sda.study.validation.cohort import Cohort
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation, Tested
from p300sda.study.validation.fitting import Fitted, Trainer
from p300sda.study.validation.splits import Split
from p300sda.study.workers import Mapper

if TYPE_CHECKING:
    from p300sda.classifiers import Prior

FOLDS = 5


class Fits(NamedTuple):
    """A method fitted on all labelled flashes, and in contiguous folds of them."""

    final: Fitted
    folds: list[Tested]
    design: Design

    def out_of_fold(self) -> tuple[Floats, float]:
        """A score for each flash, or NaN if it has no label, and the folds' mean AUC."""
        labels = self.design.timeline.labels
        scores = np.full(len(labels), np.nan)
        for fold in self.folds:
            scores[fold.split.test] = fold.scores
        return scores, float(np.mean([auc(fold.scores, labels[fold.split.test]) for fold in self.folds]))


def fit_with_folds(
    trials: Trials, pipeline: Pipeline, method: Method, prior: Prior | None, map_fits: Mapper
) -> Fits:
    """`pipeline` is as the method sees it. Its letters are found, whatever it says of the speller."""
    settings = {"evaluation": Evaluation(folds=FOLDS), "speller": pipeline.speller or Spelling()}
    design = Design.of(trials, pipeline := pipeline.model_copy(update=settings))
    trainer, labelled = Trainer.of(trials, pipeline.artefacts), design.timeline.labelled
    validation = CrossValidation(trials, trainer, design, pipeline, [method], prior, map_fits)
    final, *folds = validation.test([Split(labelled, labelled[:1]), *design.folds])[method.name]
    return Fits(final.fitted, folds, design)


def train_model(
    subject: Subject, pipeline: Pipeline, method: Method, lender: Cohort | SavedPrior | None, map_fits: Mapper
) -> Model:
    """The decoder is calibrated on out-of-fold scores, as those of training trials are too good."""
    unsavable = InputError(
        f'"{method.name}" is not made of plain arrays, so it cannot be saved. Choose another --method.'
    )
    witness = Witness(subject.entry.channel_names)
    settings, spelling = pipeline.preprocessing, Spelling(**dict(pipeline.speller or {}))
    if lender is None:
        trials, prior = load_trials(subject, settings, adapt=witness), None
    else:
        trials = lender.axes.load(subject, settings, lender.owner, witness)
        if isinstance(lender, SavedPrior):
            lender.require_apart(subject, trials)
        prior = lender.prior_for(subject)
    with subject.blamed():
        fits = fit_with_folds(trials, pipeline, method, prior, map_fits)
    if not isinstance(fits.final.scorer, Scorer):
        raise unsavable
    scores, mean_auc = fits.out_of_fold()
    calibration = calibrate(
        spelling.decoder, scores, trials.flashes, [letter for letter, _ in fits.design.letters]
    )

    labelled, accounting = fits.design.timeline.labelled, trials.accounting
    learnt_from = np.isin(
        np.arange(len(accounting)), np.repeat(np.arange(len(accounting)), accounting["used"])[labelled]
    )
    files = set(accounting["file"][learnt_from])
    info = ModelInfo(
        dataset=subject.dataset,
        subject=subject.name,
        method=method.name,
        prior=lender is not None,
        flashes=len(labelled),
        auc=mean_auc,
        notes=[*trials.notes, *(f"overruled, {finding}" for finding in trials.overruled)],
        files=recording_digests(
            replace(subject, runs=tuple(run for run in subject.runs if run.path.name in files))
        ),
        versions=versions(),
    )
    return Model.of(
        subject,
        trials,
        fits.final.scorer,
        calibration,
        settings,
        spelling,
        info,
        limits=fits.final.limits,
        stated=witness.stated,
        learnt_from=learnt_from,
    )
