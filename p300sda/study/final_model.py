"""Train a model on all of one subject's labelled flashes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from p300sda.classifiers.metrics import auc
from p300sda.classifiers.scorer import Scorer
from p300sda.errors import InputError
from p300sda.models.axes import Axes
from p300sda.models.digests import recording_digests
from p300sda.models.model import Model, amplitude_of
from p300sda.models.prior import SavedPrior
from p300sda.recordings import Subject, load_trials
from p300sda.speller.decoding import calibrate
from p300sda.study.batch.fingerprints import versions
from p300sda.study.pipeline import Evaluation, Method, Pipeline, Spelling
from p300sda.study.validation.cohort import Cohort
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer
from p300sda.study.validation.splits import Split
from p300sda.study.workers import Mapper

FOLDS = 5


def train_model(
    subject: Subject, pipeline: Pipeline, method: Method, lender: Cohort | SavedPrior | None, map_fits: Mapper
) -> Model:
    """The decoder is calibrated on out-of-fold scores, as those of training trials are too good."""
    settings = pipeline.preprocessing
    trials = lender.axes.load(subject, settings, lender.owner) if lender else load_trials(subject, settings)
    prior = lender.prior_for(subject) if lender else None
    spelling = pipeline.speller or Spelling()
    pipeline = pipeline.model_copy(update={"evaluation": Evaluation(folds=FOLDS), "speller": spelling})
    design = Design.of(trials, pipeline)
    labels, labelled = design.timeline.labels, design.timeline.labelled
    trainer = Trainer.of(trials, pipeline.artefacts)
    validation = CrossValidation(trials, trainer, design, pipeline, [method], prior, map_fits)
    final, *folds = validation.test([Split(labelled, labelled[:1]), *design.folds])[method.name]
    if not isinstance(final.fitted.scorer, Scorer):
        raise InputError(
            f'"{method.name}" is not made of plain arrays, so it cannot be saved. Choose another --method.'
        )

    letters = [letter for letter, _ in design.letters]
    trained_on = set(trials.flashes.iloc[labelled].groupby(["session", "run"]).groups)
    runs = tuple(run for run in subject.runs if (run.session, run.run) in trained_on)
    return Model(
        scorer=final.fitted.scorer,
        limits=final.fitted.limits,
        calibration=calibrate(spelling.decoder, validation.scores(folds), trials.flashes, letters),
        preprocessing=pipeline.preprocessing,
        axes=Axes.of(trials),
        amplitude=amplitude_of(trials.data),
        reading=subject.settings,
        confidence=spelling.confidence,
        info={
            "dataset": subject.dataset,
            "subject": subject.name,
            "method": method.name,
            "prior": lender is not None,
            "flashes": len(labelled),
            "auc": float(np.mean([auc(fold.scores, labels[fold.split.test]) for fold in folds])),
            "notes": list(trials.notes),
            "files": recording_digests(replace(subject, runs=runs)),
            "versions": versions(),
        },
    )
