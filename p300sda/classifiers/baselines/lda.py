"""Linear discriminants for two classes, as plain functions of the training trials."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from p300sda.arrays import Floats
from p300sda.classifiers.covariance import ledoit_wolf, spread
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet, once

NEGLIGIBLE = 1e-10  # of a variance: what is left below this is rounding error


def shrinkage_lda(training: TrainingSet) -> Scorer:
    if not training.wide:
        return lda(training, shrunk_covariance(training))
    # Woodbury's identity needs only a matrix of trials x trials.
    residuals = _standard_residuals(training)
    products = residuals @ residuals.T / training.n
    shrinkage, level = ledoit_wolf(products, training.n * products.diagonal(), residuals.shape[1])
    difference = training.difference / spread(training)
    products = (1 - shrinkage) * products + shrinkage * level * np.eye(training.n)
    explained = (
        cho_solve(cho_factor(products), residuals @ difference) @ residuals * (1 - shrinkage) / training.n
    )
    return _midway(training, (difference - explained) / (shrinkage * level * spread(training)))


@once
def shrunk_covariance(training: TrainingSet) -> Floats:
    """The pooled covariance, shrunk towards a multiple of the features' variances."""
    scale, residuals = spread(training), _standard_residuals(training)
    sample = training.within_scatter / training.n
    squared_lengths = np.einsum("np,np->n", residuals, residuals)
    shrinkage, level = ledoit_wolf(sample / np.outer(scale, scale), squared_lengths, len(scale))
    return (1 - shrinkage) * sample + np.diag(shrinkage * level * scale**2)


def _standard_residuals(training: TrainingSet) -> Floats:
    residuals = training.class_means[training.labels]
    np.subtract(training.X, residuals, out=residuals)
    return np.divide(residuals, spread(training), out=residuals)


def lda(training: TrainingSet, covariance: Floats) -> Scorer:
    return _midway(training, cho_solve(cho_factor(covariance), training.difference))


def lda_along(training: TrainingSet, direction: Floats) -> Scorer:
    """A one-dimensional LDA on the trials' projections, which makes log-odds of them."""
    gap = training.difference @ direction
    if gap == 0:
        return _midway(training, np.zeros_like(direction))
    variance = np.var((training.all_trials @ direction)[training.rows] - gap * training.labels)
    return _midway(training, direction * gap / np.maximum(variance, NEGLIGIBLE * gap**2))


def _midway(training: TrainingSet, weights: Floats) -> Scorer:
    intercept = np.log(training.counts[1] / training.counts[0]) - weights @ training.class_means.mean(axis=0)
    return Scorer(weights[None], np.array([intercept]))
