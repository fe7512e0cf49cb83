"""The scheme "subjects": models and calibrations that come from the other subjects alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from p300sda.arrays import Floats
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError
from p300sda.recordings.trials import Trials
from p300sda.speller.calibration import Calibration, calibrate
from p300sda.study.method import Method
from p300sda.study.pipeline import Pipeline
from p300sda.study.validation.cohort import Cohort
from p300sda.study.validation.evaluation import Calibrations, CrossValidation, Tested
from p300sda.study.validation.fitting import Fitted, Trainer, fit_on
from p300sda.study.validation.splits import Split
from p300sda.study.workers import Failure, Mapper, attempt

CALIBRATING_SUBJECTS = 5  # their scores fix a decoder's few numbers; more would make the cost quadratic


@dataclass(frozen=True, eq=False)
class Lent:
    """What the others give one subject, for one method."""

    fitted: Fitted
    calibration: Calibration | None


def lend_models(
    cohort: Cohort, names: Sequence[str], methods: Sequence[Method], pipeline: Pipeline, map_fits: Mapper
) -> Cohort:
    """From a cohort of labelled trials, one that holds a `Lent` or a `Failure` for each name and method.

    The fits are made here, where the trials are, since sending all of them to each job would cost far more.
    """
    members: dict[str, Trials] = cohort.members
    if len(members) < 2:
        return cohort
    joined, limits = _joined(list(members.values()), pipeline)

    def lend(name: str) -> dict[str, Lent | Failure]:
        others, place = cohort.others(name), list(members).index(name)
        training = joined.without_subject(place)
        usual = None if limits is None else np.median(np.delete(limits, place, axis=0), axis=0)
        fit = partial(fit_on, training, usual, None, {"n_train": training.n})
        spread = others[:: -(-len(others) // CALIBRATING_SUBJECTS)]
        calibrating = [members[other] for other in spread]
        return {each.name: attempt(partial(_lent, fit, calibrating, pipeline), each) for each in methods}

    wanted = [name for name in names if name in members]
    return replace(
        cohort, members=dict.fromkeys(members) | dict(zip(wanted, map_fits(lend, wanted), strict=True))
    )


def _joined(members: list[Trials], pipeline: Pipeline) -> tuple[TrainingSet, Floats | None]:
    """Each subject is cleaned by limits of their own, which are returned too if they winsorise."""
    cleaned = [
        Trainer.of(each, pipeline.artefacts).training_set(np.arange(len(each.data))) for each in members
    ]
    limits = [own for _, own in cleaned if own is not None]
    return TrainingSet.joined([training for training, _ in cleaned]), np.stack(limits) if limits else None


def _lent(fit: Callable[[Method], Fitted], others: list[Trials], pipeline: Pipeline, method: Method) -> Lent:
    fitted = fit(method)
    if pipeline.speller is None:
        return Lent(fitted, None)
    # These are training scores, but a model of so many trials hardly flatters them.
    scores = np.concatenate([fitted.score(each.data) for each in others])
    flashes = pd.concat([each.flashes for each in others], keys=range(len(others)), names=["member", None])
    flashes["letter"] = flashes.groupby(["member", "letter"], sort=False).ngroup()
    return Lent(fitted, calibrate(pipeline.speller.decoder, scores, flashes))


@dataclass(eq=False, kw_only=True)
class AcrossSubjects(CrossValidation):
    lent: Mapping[str, Lent | Failure]

    def _of(self, name: str) -> Lent:
        if isinstance(lent := self.lent[name], Failure):
            raise InputError(lent.reason)
        return lent

    def _fitter(self, split: Split) -> Callable[[Method], Fitted]:
        return lambda method: self._of(method.name).fitted

    def _with_fewer_channels(self, method: Method) -> list[Method]:
        return [method] if method.best_channels else []

    def _calibrations(self, by_fold: dict[str, list[Tested]]) -> dict[str, Calibrations]:
        lent = {name: self._of(name).calibration for name in by_fold}
        return {name: dict.fromkeys((0, None), each) if each else {} for name, each in lent.items()}
