"""The Riemannian baseline, from pyRiemann."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from p300sda.arrays import Floats
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError, import_extra


@dataclass(frozen=True, eq=False)
class _PipelineScorer:
    pipeline: Pipeline
    unit: float

    def __call__(self, trials: Floats) -> Floats:
        return self.pipeline.decision_function(trials / self.unit)


class XdawnTangent(Classifier):
    """xDAWN covariances, mapped to their tangent space, into logistic regression.

    `filters` is the number of spatial filters for each class. The model has no `coef_` and cannot be saved.
    """

    def __init__(self, filters: int = 4) -> None:
        self.filters = filters

    def _learn(self, training: TrainingSet) -> Scorer:
        if len(training.trial_shape) != 2:
            raise InputError("xDAWN needs trials of shape (trials, channels, times)")
        estimation = import_extra("pyriemann.estimation", "riemann")
        tangent = import_extra("pyriemann.tangentspace", "riemann")
        trials = training.X.reshape(-1, *training.trial_shape)
        unit = float(np.std(trials)) or 1.0
        # Shrinkage is needed: a short epoch has fewer samples than its covariance has rows.
        pipeline = make_pipeline(
            estimation.XdawnCovariances(self.filters, estimator="oas", xdawn_estimator="oas"),
            tangent.TangentSpace(),
            LogisticRegression(max_iter=1000),
        )
        return cast(Scorer, _PipelineScorer(pipeline.fit(trials / unit, training.labels), unit))

    def summary(self) -> dict[str, float | str]:
        return {"features": int(np.prod(self.trial_shape_))}
