"""Sparse discriminant analysis with nothing to tune."""

from p300sda.classifiers.base import Classifier
from p300sda.classifiers.baselines import BayesianLDA
from p300sda.classifiers.prior import Prior
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet


class AutoSDA(Classifier):
    """First form: evidence ridge, averaged with the prior's model."""

    def __init__(self, prior: Prior | None = None) -> None:
        self.prior = prior

    def _learn(self, training: TrainingSet) -> Scorer:
        own = BayesianLDA().fit_on(training).scorer_
        if self.prior is None:
            return own
        other = self.prior.scorer
        return Scorer((own.coef + other.coef) / 2, (own.intercept + other.intercept) / 2)
