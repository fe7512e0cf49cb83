"""What other subjects tell about a new one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.classifiers.baselines import BayesianLDA
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet


@dataclass(frozen=True, eq=False)
class Prior:
    weights: Floats  # (subjects, *trial shape)
    intercepts: Floats

    @property
    def trial_shape(self) -> tuple[int, ...]:
        return self.weights.shape[1:]

    @property
    def scorer(self) -> Scorer:
        """The model for a subject without calibration."""
        return Scorer(self.weights.mean(axis=0).reshape(1, -1), self.intercepts.mean(keepdims=True))


def summarise_subject(training: TrainingSet) -> Prior:
    scorer = BayesianLDA().fit_on(training).scorer_
    return Prior(scorer.coef.reshape(1, *training.trial_shape), scorer.intercept)


def pool_subjects(subjects: Sequence[Prior]) -> Prior:
    return Prior(
        np.concatenate([s.weights for s in subjects]), np.concatenate([s.intercepts for s in subjects])
    )


def fit_prior(subjects: Iterable[tuple[ArrayLike, ArrayLike]]) -> Prior:
    return pool_subjects([summarise_subject(TrainingSet.of(X, y)) for X, y in subjects])
