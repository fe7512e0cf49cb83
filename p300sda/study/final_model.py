"""Train a model on all of one subject's labelled flashes."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.scorer import Scorer
from p300sda.errors import InputError
from p300sda.models.axes import Axes, in_channels
from p300sda.models.digests import recording_digests
from p300sda.models.matching import Witness
from p300sda.models.model import Model, ModelInfo
from p300sda.models.prior import SavedPrior
from p300sda.recordings import Subject, Trials, load_trials
from p300sda.speller.calibration import calibrate
from p300sda.speller.settings import Spelling
from p300sda.study.batch.fingerprints import versions
from p300sda.study.batch.job import Context, Prepared
from p300sda.study.pipeline import Evaluation, Method, Pipeline
from p300sda.study.validation.cohort import Cohort
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import Tested
from p300sda.study.validation.fitting import Fitted
from p300sda.study.validation.splits import Split
from p300sda.study.workers import Mapper

FOLDS = 5


class Fits(NamedTuple):
    """A method fitted on all labelled flashes, and in contiguous folds of them."""

    trials: Trials  # as it saw them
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


def as_only_method(subject: Subject, pipeline: Pipeline, method: Method) -> tuple[Subject, Pipeline]:
    """The method's own channels become the subject's, and its own settings the pipeline's."""
    plain = method.model_copy(update={"channels": (), "preprocessing": {}, "artefacts": {}})
    settings = {
        "methods": (plain,),
        "evaluation": Evaluation(folds=FOLDS),
        "speller": pipeline.speller or Spelling(),
    }
    return in_channels(subject, method.channels), pipeline.for_method(method).model_copy(update=settings)


def fit_with_folds(subject: Subject, loaded: Trials, context: Context) -> Fits:
    """The pipeline's one method is fitted as in a run."""
    [method] = context.pipeline.methods
    with subject.blamed():
        validation = Prepared.of(subject, context, [loaded]).validation([method])
        design, labelled = validation.design, validation.design.timeline.labelled
        outcomes = validation.test([Split(labelled, labelled[:1]), *design.folds])
    final, *folds = outcomes[method.name]
    return Fits(validation.trials, final.fitted, folds, design)


def train_model(
    subject: Subject, pipeline: Pipeline, method: Method, lender: Cohort | SavedPrior | None, map_fits: Mapper
) -> Model:
    """The decoder is calibrated on out-of-fold scores, as those of training trials are too good."""
    chosen, pipeline = as_only_method(subject, pipeline, method)
    settings, spelling = pipeline.preprocessing, pipeline.speller or Spelling()
    witness = Witness(subject.entry.channel_names)
    loaded = load_trials(chosen, settings, adapt=witness)
    fits = fit_with_folds(
        chosen, loaded, Context(pipeline, {method.name: lender} if lender else {}, map_fits)
    )
    if not isinstance(fits.final.scorer, Scorer):
        raise InputError(
            f'"{method.name}" is not made of plain arrays, so it cannot be saved. Choose another --method.'
        )
    trials = fits.trials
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
    axes = Axes.of(trials)
    if fits.final.channels is not None:
        axes = replace(axes, channels=tuple(axes.channels[row] for row in fits.final.channels))
    if len(axes.channels) < len(loaded.channels):
        # Loaded as a new recording will be, so that the model knows its amplitude and EEG in these channels.
        trials = axes.load(subject, settings, "the model")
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
