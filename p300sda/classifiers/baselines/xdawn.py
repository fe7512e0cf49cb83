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
    features: int

    def __call__(self, trials: Floats) -> Floats:
        return self.pipeline.decision_function(trials / self.unit)


class XdawnTangent(Classifier):
    """xDAWN covariances, mapped to their tangent space, into logistic regression.

    It needs pyRiemann. The model has no `coef_`, and cannot be saved.

    Parameters
    ----------
    filters : int
        The number of spatial filters for each class.

    Attributes
    ----------
    classes_ : array, (2,)
        The labels, sorted. Scores are the log-odds of the second.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.classifiers import XdawnTangent
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> XdawnTangent(filters=2).fit(trials.data, trials.flashes["label"]).predict(trials.data).shape
    (360,)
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
            estimation.XdawnCovariances(self.filters, estimator=_oas, xdawn_estimator="oas"),
            tangent.TangentSpace(),
            LogisticRegression(max_iter=1000),
        )
        return cast(
            Scorer, _PipelineScorer(pipeline.fit(trials / unit, training.labels), unit, trials[0].size)
        )


def _oas(epochs: Floats) -> Floats:
    """scikit-learn's OAS covariance of each (rows, times) epoch, all at once: one by one takes 3x as long."""
    size, times = epochs.shape[-2:]
    centred = epochs - epochs.mean(axis=-1, keepdims=True)
    sample = centred @ centred.mT / times
    level = np.trace(sample, axis1=-2, axis2=-1)[..., None, None] / size
    square = np.mean(sample**2, axis=(-2, -1), keepdims=True)
    shrinkage = (square + level**2) / np.maximum((times + 1) * (square - level**2 / size), square + level**2)
    return (1 - shrinkage) * sample + shrinkage * level * np.eye(size)
